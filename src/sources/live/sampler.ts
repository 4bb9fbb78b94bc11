import { Failure, NoGpuError, UsageError } from '../../base/errors.ts';
import { Schedule } from '../../base/schedule.ts';
import { checkPrecision, type Precision } from '../../model/cards.ts';
import type { CollectOptions } from '../../model/driver.ts';
import type { Device, Frame } from '../../model/frame.ts';
import { ReadingChecks } from '../../model/reading-checks.ts';
import type { Settings } from '../../model/sampler-protocol.ts';
import type { Narrow } from '../../model/vendor.ts';
import { tuneForAdaptiveSampling } from '../../os/v8-tuning.ts';
import { VENDORS } from '../../vendors.ts';
import { isIndex, resolveGpus, withGpus } from '../select.ts';
import {
  readFrames,
  TIMEOUT_MS,
  type FrameSource,
  type SourceError,
  type SourceEvent,
} from '../source.ts';
import { Backend } from './backend.ts';
import { merge, Numbering, type Share } from './merge.ts';

export interface SamplerOptions
  extends Pick<Settings, 'intervalMs' | 'firstWindowMs'>, CollectOptions {
  /** Indices or UUIDs. All GPUs where there are none. */
  gpus?: readonly string[] | undefined;
  /** For a choice that is finer than whole GPUs. */
  narrow?: Narrow | undefined;
  /** It is refused if the GPUs lack it. */
  precision?: Precision | undefined;
}

/** An interval so long that a window ends only when it is asked to. */
const ON_REQUEST_MS = 2 ** 40;
/** How long one vendor's GPUs wait for another's driver, which may take seconds to start. */
const START_MS = 6000;

const now = () => performance.now();

/** The frames of this machine's GPUs, of every vendor. */
export class Sampler implements FrameSource {
  readonly #options: SamplerOptions;
  readonly #backends: Backend[];
  readonly #checks = new ReadingChecks();
  #numbering = new Numbering([]);
  /** The indices of the chosen GPUs, where not all are. */
  #only: number[] | undefined;
  /** Who keeps time, once there is a first frame: the only vendor's sampler, or this for several. */
  #clock: Backend | Schedule | undefined;
  #wake: (() => void) | undefined;

  constructor({ gpus, narrow, precision, intervalMs, firstWindowMs, ...collect }: SamplerOptions) {
    this.#options = { gpus, narrow, precision, intervalMs, firstWindowMs };
    if (collect.adaptive) tuneForAdaptiveSampling();
    const vendors = VENDORS.filter((vendor) => vendor.isWorthTrying());
    const timing =
      vendors.length > 1 ? { intervalMs: ON_REQUEST_MS } : { intervalMs, firstWindowMs };
    const needsUuids = narrow !== undefined || !(gpus ?? []).every(isIndex);
    this.#backends = vendors.map(
      (vendor) => new Backend(vendor, { ...timing, ...collect, needsUuids }),
    );
  }

  /** What is wrong with each vendor that fails or is in trouble. */
  get warnings(): string[] {
    return this.#backends.flatMap((backend) => {
      const text =
        backend.trouble?.trouble ?? (backend.isMissing ? undefined : backend.failure?.message);
      return text === undefined ? [] : this.#withVendor(backend, text);
    });
  }

  /** What to install, for each vendor that has a GPU here and no library. */
  get missingDrivers(): string[] {
    return this.#backends.flatMap(({ isMissing, vendor, failure }) =>
      failure && isMissing && vendor.countGpus() > 0 ? failure.message : [],
    );
  }

  setInterval(intervalMs: number): void {
    this.#options.intervalMs = intervalMs;
    if (this.#clock instanceof Backend) this.#clock.control({ intervalMs });
    else this.#clock?.setInterval(intervalMs);
    this.#wake?.();
  }

  setSensors(sensors: string[]): void {
    for (const backend of this.#open) backend.control({ sensors });
  }

  stop(): void {
    for (const backend of this.#backends) backend.stop();
    this.#wake?.();
  }

  async *events(): AsyncGenerator<SourceEvent> {
    try {
      const first = yield* this.#start();
      const [only, another] = this.#open;
      if (first && only) yield* another ? this.#followAll(first) : this.#followOne(only, first);
      // A library that waited for a card to wake may fail to start only now.
      const failure = this.#failure;
      if (failure) throw failure;
    } finally {
      this.stop();
    }
  }

  get #open(): Backend[] {
    return this.#backends.filter(({ isOpen }) => isOpen);
  }

  get #healthy(): Backend[] {
    return this.#backends.filter(({ isHealthy }) => isHealthy);
  }

  /** The troubles of all as one, which began when the last of them did. */
  get #trouble(): SourceError | undefined {
    const all = this.#open.flatMap((backend) =>
      backend.trouble ? { ...backend.trouble, backend } : [],
    );
    if (all.length === 0) return undefined;
    return {
      trouble: all.map(({ backend, trouble }) => this.#withVendor(backend, trouble)).join('; '),
      sinceMs: Math.max(...all.map(({ sinceMs }) => sinceMs)),
    };
  }

  /** Why there is no GPU at all. Undefined where they were stopped before they could fail. */
  get #failure(): Failure | undefined {
    if (!this.#backends.every(({ failure }) => failure)) return undefined;
    // The lack of a library is no news on a machine whose GPUs are another vendor's.
    const present = this.#backends.filter(
      ({ isMissing, vendor }) => !isMissing || vendor.countGpus() > 0,
    );
    const message = (present.length > 0 ? present : this.#backends)
      .map((backend) => this.#withVendor(backend, backend.failure?.message ?? ''))
      .reduce((all, next) => `${all.replace(/\.$/, '')}. Also, ${next}`);
    const isNoGpu = this.#backends.every(({ failure }) => failure instanceof NoGpuError);
    return isNoGpu ? new NoGpuError(message) : new Failure(message);
  }

  /** Says whose a message is, where there could be a doubt. */
  #withVendor({ vendor }: Backend, message: string): string {
    const isAlone = this.#backends.every((other) => other.vendor === vendor || other.isMissing);
    return isAlone || message.includes(vendor.name) ? message : `${vendor.name}: ${message}`;
  }

  /** Waits for an event from any vendor, for a change of the interval, or until a time. */
  #waitForChange(untilMs?: number): Promise<void> {
    return new Promise((resolve, reject) => {
      const settle = () => {
        clearTimeout(timer);
        resolve();
      };
      const timer =
        untilMs === undefined ? undefined : setTimeout(settle, Math.max(0, untilMs - now()));
      this.#wake = settle;
      for (const backend of this.#open) backend.next().then(settle, reject);
    });
  }

  /** Waits for the vendors' first frames, and returns them as one; or nothing, if stopped first. */
  async *#start(): AsyncGenerator<SourceError, Frame | undefined> {
    const deadlineMs = now() + START_MS;
    while (this.#open.length > 0) {
      const isLate = now() >= deadlineMs;
      const isComplete = this.#open.every(({ frame }) => frame);
      const first = isComplete || isLate ? this.#tryToStart(isComplete) : undefined;
      if (first) return first;
      await this.#waitForChange(isLate ? undefined : deadlineMs);
      const trouble = this.#trouble;
      if (trouble) yield trouble;
    }
    return undefined;
  }

  /** A first frame from the vendors that have answered, if they have the GPUs that were asked for. */
  #tryToStart(isComplete: boolean): Frame | undefined {
    this.#numbering = new Numbering(
      this.#backends.map((backend) => ({
        vendor: backend.vendor,
        devices: this.#listDevices(backend),
      })),
    );
    const [first, { gpus }] = [this.#merge(this.#healthy, 0), this.#options];
    // Its only GPUs may be those of a library that has yet to answer.
    if (!isComplete && first?.devices.length === 0) return undefined;
    if (!first || !gpus) return first;
    try {
      this.#keepOnly(resolveGpus(first.devices, gpus));
      return withGpus(first, this.#only);
    } catch (error) {
      // The GPU may be one of a vendor that has yet to answer, or that has failed.
      if (!isComplete) return undefined;
      throw new UsageError([(error as UsageError).message, ...this.warnings].join('. Also, '));
    }
  }

  /** A vendor with no chosen GPU is stopped, so that its troubles do not matter. */
  #keepOnly(indices: number[]): void {
    this.#only = indices;
    for (const backend of this.#open) {
      const only = this.#listDevices(backend)
        .filter((device) => indices.includes(this.#numbering.indexOf(backend.vendor, device)))
        .map(({ index }) => index);
      if (only.length > 0) backend.control({ only });
      else backend.stop();
    }
  }

  /** A library that is still starting has the first claim to its cards, and to their indices. */
  #listDevices({ vendor, frame }: Backend): Device[] {
    const awaited = vendor.fallbackFor
      ? this.#open.flatMap((other) => (other.frame ? [] : other.vendor.name))
      : [];
    return (frame?.devices ?? []).filter((device) => !awaited.includes(device.vendor));
  }

  /** A vendor's latest frame, with its chosen GPUs under their indices among all. */
  #renumber(backend: Backend, frame: Frame): Frame {
    const devices = this.#numbering.apply(backend.vendor, this.#listDevices(backend));
    return withGpus({ ...frame, devices }, this.#only);
  }

  /** Every vendor's GPUs in one frame, with figures for those that have just ended a window. */
  #merge(fresh: readonly Backend[], sequence: number): Frame | undefined {
    const shares = this.#open.flatMap((backend): Share[] => {
      const state = fresh.includes(backend) ? 'fresh' : backend.trouble ? 'in-trouble' : 'stale';
      return backend.frame ? [{ frame: this.#renumber(backend, backend.frame), state }] : [];
    });
    return merge(shares, sequence);
  }

  #toEvent(read: Frame): SourceEvent {
    const [frame, { warnings }] = [this.#checks.check(read), this];
    checkPrecision(frame, this.#options.precision);
    return {
      frame: this.#options.narrow?.(frame) ?? frame,
      ...(warnings.length > 0 && { warnings }),
    };
  }

  /** Lets the only vendor that is left keep its own time. */
  async *#followOne(backend: Backend, first: Frame): AsyncGenerator<SourceEvent> {
    this.#clock = backend;
    // Asked for first, so that the frame which ends this window cannot come unseen.
    let next = backend.next();
    backend.control({
      intervalMs: this.#options.intervalMs,
      windowMs: this.#options.firstWindowMs,
    });
    yield this.#toEvent(first);
    for (let event; (event = await next); next = backend.next()) {
      if ('frame' in event) yield this.#toEvent(this.#renumber(backend, event.frame));
      else yield { ...event, trouble: this.#withVendor(backend, event.trouble) };
    }
  }

  /** Ends every vendor's window at one moment, so that their figures can share a frame. */
  async *#followAll(first: Frame): AsyncGenerator<SourceEvent> {
    yield this.#toEvent(first);
    const schedule = new Schedule(now(), this.#options.firstWindowMs ?? this.#options.intervalMs);
    schedule.tick([], now);
    this.#clock = schedule;
    // They started at different times, so what each has gathered so far is dropped.
    await this.#endWindows();
    // Whatever is not a frame is a gap, and uses up a number too.
    for (let sequence = 0; this.#open.length > 0;) {
      // A sampler that comes out of a hang answers this, and so shows that it is back.
      for (const backend of this.#open)
        if (backend.trouble && backend.frame) backend.askToEndWindow();
      await this.#waitForChange(schedule.nextMs);
      if (schedule.tick([], now)) {
        schedule.setInterval(this.#options.intervalMs);
        const frame = this.#merge(await this.#endWindows(), ++sequence);
        if (frame) yield this.#toEvent(frame);
      }
      const trouble = this.#healthy.length === 0 ? this.#trouble : undefined;
      if (!trouble) continue;
      sequence++;
      yield trouble;
    }
  }

  /** Returns the vendors whose windows are whole. */
  async #endWindows(): Promise<Backend[]> {
    let asked = this.#healthy;
    for (const backend of asked) backend.askToEndWindow();
    while (asked.some(({ isAsked }) => isAsked)) {
      await this.#waitForChange();
      asked = asked.filter(({ isHealthy }) => isHealthy);
    }
    return asked.filter(({ isAfterGap }) => !isAfterGap);
  }
}

/** It takes 2 s of silence to tell that GPM streaming is off. */
const UNDECIDED_MS = 2500;

/** Whether a window has GPM figures or the reason that there are none, or it is no use waiting for them. */
export const isDecided = ({ devices }: Frame, waitedMs: number) =>
  waitedMs >= UNDECIDED_MS ||
  !devices.some(({ gpm, isAsleep }) => gpm === 'not-collected' && !isAsleep);

async function readFirst(options: SamplerOptions, accepts: (frame: Frame) => boolean) {
  for await (const frame of readFrames(new Sampler(options), { timeoutMs: TIMEOUT_MS }))
    if (accepts(frame)) return frame;
  throw new Failure('the sampler stopped before its first reading');
}

/** One reading of this moment, which has no GPM figures and does not wait for them. */
export const readInstant = (options: SamplerOptions) => readFirst(options, () => true);

/** One whole window. */
export function readWindow(options: SamplerOptions): Promise<Frame> {
  let waitedMs = 0;
  return readFirst(
    options,
    (frame) => frame.durationMs > 0 && isDecided(frame, (waitedMs += frame.durationMs)),
  );
}
