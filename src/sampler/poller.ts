import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { round, sumBy } from '../base/numbers.ts';
import { Schedule, SLOW_STEP_MS } from '../base/schedule.ts';
import { MIB } from '../base/units.ts';
import type { DriverDevice, Probe, Source } from '../model/driver.ts';
import { FRAME_VERSION } from '../model/frame-limits.ts';
import { listProcesses, type Frame } from '../model/frame.ts';
import { isHeld } from '../model/job.ts';
import { busyPercent } from '../model/metrics/speed.ts';
import { mapReading, valueOf } from '../model/reading.ts';
import {
  findHeartbeatMs,
  findLongWindowMs,
  LONG_WINDOW_MS,
  type Control,
  type Settings,
} from '../model/sampler-protocol.ts';
import { sleepUnlessDisturbed } from '../os/libc.ts';
import { tuneForAdaptiveSampling } from '../os/v8-tuning.ts';
import { PodNames } from './host/kubelet.ts';
import { LoadMeter } from './host/load.ts';
import { Ancestors, commandReader, HostProcesses } from './host/processes.ts';
import { SleepGate } from './sleep-gate.ts';

/** A pause this long, or a jump of the wall clock, is a gap: nobody saw what the GPUs did. */
const STALL_MS = 2000;
/** How long the first frame waits for user names. Later frames never do. */
const NAMES_MS = 150;

/** Windows stay short for a while after memory has grown by so much, so that a fast leak is seen in time. */
const GROWTH = { bytes: 256 * MIB, watchedMs: 10_000 };

const now = () => performance.now();

/** The window must be a long one, after which a recorder has saved all, so that it never has 10 s unsaved. */
const isUnused = ({ durationMs, devices }: Frame) =>
  durationMs > 0.95 * LONG_WINDOW_MS.steady &&
  devices.every((device) => !valueOf(busyPercent({ device })) && !isHeld({ device }));

/** Steps a source's GPUs on schedule, and makes a frame of each window. */
export class Poller {
  readonly #source: Source;
  readonly #send: (frame?: Frame) => void;
  readonly #settings: Settings;
  readonly #host: HostProcesses;
  readonly #ancestors: Ancestors;
  readonly #pods = new PodNames();
  readonly #load = new LoadMeter();
  readonly #probes = new Map<number, Probe>();
  readonly #schedule: Schedule;
  #sequence = 0;
  #startMs: number;
  #sentMs = 0;
  #isUnused = false;
  #usedBytes = NaN;
  #grewMs = -Infinity;
  #tickMs: number;
  #tickWallMs: number;
  #timer: NodeJS.Timeout | undefined;

  /** `send` is called with no frame as a sign of life. */
  constructor(source: Source, settings: Settings, send: (frame?: Frame) => void) {
    if (settings.adaptive) tuneForAdaptiveSampling();
    this.#source = source;
    this.#settings = settings;
    this.#send = send;
    const readCommand = commandReader(settings.fullCommands);
    this.#host = new HostProcesses(source.driverFiles, readCommand);
    this.#ancestors = new Ancestors(this.#host.users, readCommand);
    for (let index = 0; index < source.deviceCount; index++) {
      if (settings.only?.includes(index) ?? true)
        this.#probes.set(index, new SleepGate(source.open(index)));
      send();
    }
    this.#startMs = this.#tickMs = now();
    this.#tickWallMs = Date.now();
    this.#schedule = new Schedule(this.#startMs, settings.firstWindowMs ?? settings.intervalMs);
  }

  async start(): Promise<void> {
    this.#schedule.tick([...this.#probes.values()], now);
    const devices = this.#readDevices();
    // Details are fixed and expensive, so only the first frame has them.
    this.#settings.details = false;
    this.#host.begin(this.#tickMs);
    this.#buildFrame(devices);
    await Promise.race([this.#host.users.settled, sleep(NAMES_MS)]);
    this.#report(this.#buildFrame(devices));
    this.#wait();
  }

  control({ intervalMs, windowMs, only, sensors }: Control): void {
    this.#settings.sensors = sensors ?? this.#settings.sensors;
    for (const [index, probe] of this.#probes) {
      if (!only || only.includes(index)) continue;
      probe.restart();
      this.#probes.delete(index);
    }
    this.#settings.intervalMs = intervalMs ?? this.#settings.intervalMs;
    const lengthMs = windowMs ?? intervalMs;
    if (lengthMs === undefined) return;
    this.#schedule.setInterval(lengthMs);
    clearTimeout(this.#timer);
    this.#wait();
  }

  get #waitMs(): number {
    return Math.min(this.#schedule.nextMs - now(), SLOW_STEP_MS);
  }

  #wait(): void {
    this.#timer = setTimeout(this.#run, this.#waitMs);
  }

  /** A timer costs twice the CPU of a plain sleep, so Node gets a turn only for input or after a report. */
  readonly #run = (): void => {
    const lastSentMs = this.#sentMs;
    do this.#tick();
    while (this.#sentMs === lastSentMs && sleepUnlessDisturbed(this.#waitMs));
    this.#wait();
  };

  #tick(): void {
    const [nowMs, wallMs] = [now(), Date.now()];
    const elapsedMs = nowMs - this.#tickMs;
    const { adaptive, intervalMs } = this.#settings;
    const pauseMs = elapsedMs - (adaptive ? SLOW_STEP_MS : 0);
    // The monotonic clock stands still while the machine sleeps, and the wall clock does not.
    const isGap = Math.max(pauseMs, Math.abs(wallMs - this.#tickWallMs - elapsedMs)) > STALL_MS;
    [this.#tickMs, this.#tickWallMs] = [nowMs, wallMs];

    const longestMs =
      adaptive && nowMs - this.#grewMs > GROWTH.watchedMs
        ? findLongWindowMs(this.#isUnused ? 'unused' : 'steady', intervalMs)
        : 0;
    if (isGap) this.#dropWindow();
    else if (this.#schedule.tick([...this.#probes.values()], now, longestMs)) {
      this.#host.begin(nowMs);
      this.#report(this.#buildFrame(this.#readDevices()));
      this.#schedule.setInterval(this.#settings.intervalMs);
    } else if (nowMs - this.#sentMs > findHeartbeatMs(this.#settings) + 100) {
      this.#sentMs = nowMs;
      this.#send();
    }
  }

  /** The number that it skips marks the gap. */
  #dropWindow(): void {
    const probes = [...this.#probes.values()];
    for (const probe of probes) probe.restart();
    this.#schedule.restart(this.#tickMs);
    this.#schedule.tick(probes, now);
    this.#sequence++;
    this.#startMs = this.#tickMs;
  }

  /** With many GPUs or processes, a frame takes longer to make than a step may wait. */
  #mapInStep<Item, Result>(items: Item[], work: (item: Item) => Result): Result[] {
    return items.map((item) => {
      const result = work(item);
      // The first frame is what a user waits for.
      if (this.#sequence > 0) this.#schedule.keepUp([...this.#probes.values()], now);
      return result;
    });
  }

  #readDevices(): DriverDevice[] {
    return this.#mapInStep([...this.#probes.values()], (probe) => probe.read(this.#settings));
  }

  #buildFrame(devices: DriverDevice[]): Frame {
    const frame: Frame = {
      gpmtopFrame: FRAME_VERSION,
      endTimeMs: this.#tickWallMs,
      durationMs: round(this.#tickMs - this.#startMs, 1),
      sequence: this.#sequence,
      host: hostname(),
      driverVersion: this.#source.driverVersion,
      cudaVersion: this.#source.cudaVersion,
      devices: this.#mapInStep(devices, (device) => ({
        ...device,
        processes: mapReading(device.processes, (all) =>
          all.map((one) => this.#host.describe(one)),
        ),
      })),
    };
    if (this.#settings.onlyMetrics) return frame;
    const processes = listProcesses(frame);
    this.#pods.addTo(processes, this.#tickMs);
    frame.ancestors = this.#ancestors.of(processes, this.#tickMs);
    return frame;
  }

  #report(frame: Frame): void {
    if (!this.#settings.onlyMetrics) frame.hostLoad = this.#load.read();
    this.#send(frame);
    this.#isUnused = isUnused(frame);
    const usedBytes = sumBy(frame.devices, ({ memory }) => valueOf(memory.usedBytes) ?? 0);
    if (usedBytes > this.#usedBytes + GROWTH.bytes) this.#grewMs = this.#tickMs;
    this.#usedBytes = usedBytes;
    this.#sequence++;
    this.#startMs = this.#sentMs = this.#tickMs;
  }
}
