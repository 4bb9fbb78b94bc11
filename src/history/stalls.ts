import type { Target } from '../model/frame.ts';
import { isHeld } from '../model/job.ts';
import { getMetric } from '../model/metrics.ts';
import { IDLE_BELOW } from '../model/metrics/speed.ts';
import { valueOf } from '../model/reading.ts';
import type { ThrottleReason } from '../model/throttle.ts';
import { IntervalLog, lengthOf, type Interval } from './intervals.ts';
import { findWork, type Work } from './work.ts';

interface Throttling extends Interval {
  reasons: Set<ThrottleReason>;
}

/**
 * A stall is a pause that breaks a load's rhythm: it comes next to steady work, or is far longer
 * than the pause before it. A slow loader's pauses come between bursts, and are all alike.
 */
export const STALL = { fromMs: 2000, steadyMs: 2000, timesLonger: 4, alwaysFromMs: 30_000 };
export const HUNG_FROM_MS = 30_000;

interface Hang extends Interval {
  /** Without GPM: the GPU is fully busy, at a small part of the power that it drew before. */
  isSuspected: boolean;
}

/** A window that is this much waiting, in percent, is nothing else. */
export const ALL_WAITING_FROM = 95;
/** Public reports of hangs show 14 to 22% of the power limit. */
const SPIN_POWER = { ofLimit: 0.25, ofWorking: 0.5, meanOverMs: 60_000 };

/** A shorter pause does not interrupt steady work. */
const MIN_PAUSE_MS = 500;
/** Work at top speed soon ends a span of throttling. A pause, as for a checkpoint, does not. */
const THROTTLING = { fromMs: 2000, endedBy: { workMs: 10_000, pauseMs: 300_000 } };

const [BUSY, WAITING, THROTTLED, VIDEO] = [
  getMetric('BUSY'),
  getMetric('WAITING'),
  getMetric('THROTTLED'),
  getMetric('VIDEO_UTIL'),
];

/** Times the work, stalls and throttling of a GPU or slice, more finely than a long series could. */
export class StallDetector {
  /** In the latest window. Undefined where it is not known. */
  work: Work[] | undefined;
  busyMs = 0;
  /** The part of that which was spent waiting for a peer. */
  waitingMs = 0;
  /** The spans of `HUNG_FROM_MS` or more in which it did nothing else. The last may go on. */
  readonly hangs = new IntervalLog<Hang>();
  #hang: Hang | undefined;
  /** The power that it drew in its last minute of work. */
  #workingWatts = 0;
  /** The stalls that have ended. Whether a job held the GPU through one is for the reader to ask. */
  readonly stalls = new IntervalLog();
  readonly #throttlings = new IntervalLog<Throttling>();
  /** When the work since the last pause began, and when it was last seen. */
  #steady: Interval | undefined;
  /** The last pause, while it may yet turn out to be a stall. */
  #undecided: Interval | undefined;
  #lastPauseMs = Infinity;
  #throttling: Throttling | undefined;
  /** The work since the last throttled window. */
  #unthrottledMs = 0;

  get throttlings(): Throttling[] {
    const open = this.#throttling;
    return [
      ...this.#throttlings.all,
      ...(open && lengthOf(open) >= THROTTLING.fromMs ? [open] : []),
    ];
  }

  /** The stall in progress at the end of the latest window, if the pause is already one. */
  openStall(endMs: number): Interval | undefined {
    const pause = this.#steady && { fromMs: this.#steady.toMs, toMs: endMs };
    return pause && this.#isStall(pause) ? pause : undefined;
  }

  add(target: Target, window: Interval, isAfterGap: boolean): void {
    const busy = valueOf(BUSY.read(target));
    if (isAfterGap || busy === undefined) this.#steady = this.#undecided = undefined;
    if (isAfterGap) this.#endThrottling();
    const video = valueOf(VIDEO.read(target)) ?? 0;
    this.busyMs = (lengthOf(window) * Math.max(busy ?? 0, video)) / 100;
    if (video >= IDLE_BELOW) this.work = [{ busyMs: this.busyMs, ...window }];
    else this.work = busy === undefined ? undefined : findWork(target, window, busy);
    if (this.work) this.#steady ??= { fromMs: window.fromMs, toMs: window.fromMs };
    for (const work of this.work ?? []) this.#addWork(work);
    this.#timeWaiting(target, window, isAfterGap);

    if (!target.slice && valueOf(THROTTLED.read(target))) this.#throttle(target, window);
    else if ((busy ?? 100) >= IDLE_BELOW) this.#unthrottledMs += lengthOf(window);
  }

  /** The stalls that have ended, and any that goes on. */
  listStalls(endMs: number): Interval[] {
    const open = this.openStall(endMs);
    return open ? [...this.stalls.all, open] : this.stalls.all;
  }

  #timeWaiting(target: Target, window: Interval, isAfterGap: boolean): void {
    const waiting = valueOf(WAITING.read(target));
    this.waitingMs = Math.min(this.busyMs, (lengthOf(window) * (waiting ?? 0)) / 100);
    const isSuspected = waiting === undefined && this.#drawsAsIfSpinning(target, window);
    const isStuck = isSuspected || (waiting ?? 0) >= ALL_WAITING_FROM;
    if (isAfterGap || !isStuck) this.#hang = undefined;
    if (!isStuck) return;
    const hang = (this.#hang ??= { isSuspected, ...window });
    hang.toMs = window.toMs;
    if (lengthOf(hang) >= HUNG_FROM_MS && this.hangs.all.at(-1) !== hang) this.hangs.add(hang);
  }

  #drawsAsIfSpinning({ device, slice }: Target, window: Interval): boolean {
    const watts = Number(device.powerWatts);
    // The next work may be another job's.
    if (!isHeld({ device })) this.#workingWatts = 0;
    if (slice || !(watts > 0) || this.busyMs < lengthOf(window) / 2) return false;
    const isSpinning =
      device.utilizationPercent === 100 &&
      !device.isUtilizationUpperBound &&
      device.memoryUtilizationPercent === 0 &&
      watts < SPIN_POWER.ofLimit * Number(device.powerLimitWatts) &&
      watts < SPIN_POWER.ofWorking * this.#workingWatts;
    const weight = this.#workingWatts ? Math.min(1, lengthOf(window) / SPIN_POWER.meanOverMs) : 1;
    if (!isSpinning) this.#workingWatts += weight * (watts - this.#workingWatts);
    return isSpinning;
  }

  #isStall(pause: Interval): boolean {
    const lengthMs = lengthOf(pause);
    const isAfterSteady = this.#steady !== undefined && lengthOf(this.#steady) >= STALL.steadyMs;
    const isUnlike =
      lengthMs >= Math.min(STALL.alwaysFromMs, STALL.timesLonger * this.#lastPauseMs);
    return lengthMs >= STALL.fromMs && (isAfterSteady || isUnlike);
  }

  #addWork({ fromMs, toMs }: Interval): void {
    let steady = this.#steady ?? { fromMs, toMs: fromMs };
    const pause = { fromMs: steady.toMs, toMs: fromMs };
    if (lengthOf(pause) >= MIN_PAUSE_MS) {
      const isStall = this.#isStall(pause);
      if (isStall) this.stalls.add(pause);
      else this.#lastPauseMs = lengthOf(pause);
      this.#undecided = !isStall && lengthOf(pause) >= STALL.fromMs ? pause : undefined;
      steady = { fromMs, toMs };
    }
    steady.toMs = toMs;
    this.#steady = steady;
    if (!this.#undecided || lengthOf(steady) < STALL.steadyMs) return;
    this.stalls.add(this.#undecided);
    this.#undecided = undefined;
  }

  #throttle({ device }: Target, window: Interval): void {
    const { workMs, pauseMs } = THROTTLING.endedBy;
    if (this.#unthrottledMs > workMs || window.fromMs - (this.#throttling?.toMs ?? 0) > pauseMs)
      this.#endThrottling();
    this.#unthrottledMs = 0;
    const throttling = (this.#throttling ??= { reasons: new Set(), ...window });
    throttling.toMs = window.toMs;
    for (const reason of valueOf(device.throttleReasons) ?? []) throttling.reasons.add(reason);
  }

  #endThrottling(): void {
    if (this.#throttling && lengthOf(this.#throttling) >= THROTTLING.fromMs)
      this.#throttlings.add(this.#throttling);
    this.#throttling = undefined;
  }
}
