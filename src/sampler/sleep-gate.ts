import type { CollectOptions, DriverDevice, Probe, RuntimePm, Source } from '../model/driver.ts';
import { unknownDevice, type Device } from '../model/frame.ts';
import { findFaults } from '../model/health.ts';
import { getMetric } from '../model/metrics.ts';
import { isKnown, valueOf } from '../model/reading.ts';
import type { DeferredDriver } from '../model/vendor.ts';
import { isSuspended, lightsADisplay, maySuspend, pciFolder, suspendDelayMs } from '../os/sysfs.ts';

/** Stands in for a library whose start would wake the cards, until something else wakes one. */
export function deferredSource(deferStart: DeferredDriver, onWaking: () => never): Source {
  const { vendor, cards, hasWoken, driverVersion } = deferStart;
  return {
    driverVersion,
    cudaVersion: 'not-collected',
    deviceCount: cards.length,
    open(index) {
      const { name = null, pciBusId = '' } = cards[index] ?? {};
      const identity = { index, vendor, name, uuid: null, pciBusId, status: 'ok' } as const;
      return {
        step: () => (hasWoken() ? onWaking() : WATCH_MS),
        read: () => ({
          ...unknownDevice(identity, 'not-collected'),
          isAsleep: isSuspended(pciFolder(pciBusId)),
        }),
        restart: () => undefined,
      };
    },
  };
}

/** How often the kernel is asked whether a card has woken. */
const WATCH_MS = 500;
/** Whether a card that cannot sleep now can, as when a laptop is unplugged, is asked this often. */
const RECHECK_MS = 10_000;
const IDLE = { belowPercent: 1, forMs: 5000 };
/** Where the kernel does not give its delay, amdgpu's is the longest. */
const REST_MS = { default: 5000, margin: 2000 };
/** Something else keeps awake a card that rested in vain, so it is tried less and less often. */
const RETRY_MS = { first: 30_000, max: 240_000 };

const BUSY = getMetric('BUSY');

/** Where a card does not say how busy it is, a clock that stays low stands in. */
function isIdle(read: DriverDevice, { isKeptAwakeByJobs }: RuntimePm): boolean {
  const device: Device = { ...read, processes: 'not-collected' };
  const hasJob = valueOf(read.processes)?.some(({ types }) => types.includes('compute'));
  if ((isKeptAwakeByJobs && hasJob) || findFaults(device).length > 0) return false;
  const busy = BUSY.read({ device });
  if (isKnown(busy)) return busy < IDLE.belowPercent;
  const topMhz = valueOf(device.maxSmClockMhz) ?? Infinity;
  return device.clockPoints.every(({ smClockMhz }) => smClockMhz <= topMhz / 2);
}

/**
 * Reading a GPU wakes it, and puts off its sleep. So one that sleeps is not read, and one that
 * idles is left alone for long enough to fall asleep. One that cannot sleep is read as ever.
 */
export class SleepGate implements Probe {
  readonly #probe: Probe;
  /** Undefined while the card cannot sleep. */
  #runtimePm: RuntimePm | undefined;
  #state: 'watched' | 'resting' | 'asleep' = 'watched';
  #nowMs = 0;
  #checkAtMs = -Infinity;
  #idle: { sinceMs: number; untilMs: number } | undefined;
  #restEndMs = 0;
  #retry: { everyMs: number; atWallMs: number } | undefined;
  #extras: CollectOptions = {};
  #lacksGpm = false;

  constructor(probe: Probe) {
    this.#probe = probe;
  }

  get isSteady(): boolean | undefined {
    return this.#state !== 'watched' || this.#probe.isSteady;
  }

  step(nowMs: number, endsWindow: boolean): number {
    this.#nowMs = nowMs;
    if (endsWindow && (this.#runtimePm || nowMs >= this.#checkAtMs)) {
      this.#checkAtMs = nowMs + RECHECK_MS;
      const { runtimePm } = this.#probe;
      this.#runtimePm = runtimePm && canSleep(runtimePm) ? runtimePm : undefined;
    }
    const [before, state] = [this.#state, this.#nextState()];
    this.#state = state;
    if (state !== 'watched') {
      if (before === 'watched') this.#leave();
      return WATCH_MS;
    }
    if (before !== 'watched') {
      // An empty window, so that the one in progress counts from here.
      this.#probe.step(nowMs, true);
      this.#probe.read({ ...this.#extras, details: false });
      if (!endsWindow) return 100;
    }
    return this.#probe.step(nowMs, endsWindow);
  }

  read(collect: CollectOptions): DriverDevice {
    this.#extras = collect;
    const runtimePm = this.#runtimePm;
    if (!runtimePm) return this.#probe.read(collect);
    if (this.#state !== 'watched') {
      const device = runtimePm.unread(collect);
      return {
        ...device,
        gpm: this.#lacksGpm ? 'unsupported' : device.gpm,
        isAsleep: this.#state === 'asleep',
        ...(this.#state === 'resting' && { isLeftToSleep: true }),
      };
    }
    const device = this.#probe.read(collect);
    this.#lacksGpm = device.gpm === 'unsupported';
    const idle = { sinceMs: this.#idle?.sinceMs ?? this.#nowMs, untilMs: this.#nowMs };
    this.#idle = isIdle(device, runtimePm) && !lightsADisplay(runtimePm.folder) ? idle : undefined;
    return { ...device, isAsleep: false };
  }

  restart(): void {
    if (this.#state === 'watched') this.#probe.restart();
  }

  #leave(): void {
    this.#idle = undefined;
    this.#probe.restart();
    this.#runtimePm?.letGo?.();
  }

  #nextState(): 'watched' | 'resting' | 'asleep' {
    const runtimePm = this.#runtimePm;
    if (!runtimePm) return 'watched';
    if (isSuspended(runtimePm.folder)) {
      this.#retry = undefined;
      return 'asleep';
    }
    if (this.#state === 'resting') {
      if (this.#nowMs < this.#restEndMs) return 'resting';
      // On the wall clock's beat, so that all samplers of a card come to rest together.
      const everyMs = Math.min(2 * (this.#retry?.everyMs ?? RETRY_MS.first / 2), RETRY_MS.max);
      this.#retry = { everyMs, atWallMs: everyMs * Math.ceil(Date.now() / everyMs) };
      return 'watched';
    }
    const idleMs = this.#idle ? this.#idle.untilMs - this.#idle.sinceMs : 0;
    if (idleMs < IDLE.forMs || Date.now() < (this.#retry?.atWallMs ?? 0)) return 'watched';
    const delayMs = runtimePm.delayMs ?? suspendDelayMs(runtimePm.folder) ?? REST_MS.default;
    this.#restEndMs = this.#nowMs + delayMs + REST_MS.margin;
    return 'resting';
  }
}

function canSleep({ folder, driverAllows }: RuntimePm): boolean {
  if (isSuspended(folder)) return true;
  return maySuspend(folder) && (suspendDelayMs(folder) ?? 0) >= 0 && (driverAllows?.() ?? true);
}
