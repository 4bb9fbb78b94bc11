import { sumOf } from '../../base/numbers.ts';
import type { Target } from '../../model/frame.ts';
import { quantity } from '../../model/quantities.ts';
import { activityPoints } from '../../model/quantities/quantity.ts';
import { valueOf } from '../../model/reading.ts';
import type { ThrottleReason } from '../../model/throttle.ts';
import { isHeld } from '../../timeline/states.ts';
import { lengthOf, type Span } from '../../timeline/timeline.ts';
import { IDLE_BELOW } from '../idleness.ts';
import { Stretches } from './stretches.ts';

/** A job that had been working did nothing, and kept the device. */
export interface Stall extends Span {
  /** What ended it: more work, the job's leaving, or the end of what is known. */
  until: 'work' | 'release' | 'unknown';
}

export interface Throttling extends Span {
  reasons: Set<ThrottleReason>;
}

/** Every job takes a while to exit, so a stall from which it does not return must be longer. */
const STALL_FROM_MS = { work: 2000, release: 10_000, unknown: 10_000 };
/** Work at top speed soon ends a stretch of throttling. A pause, as for a checkpoint, does not. */
const THROTTLING = { fromMs: 2000, endedBy: { workMs: 10_000, pauseMs: 300_000 } };
/** One busy SM of 132 reads higher than this. */
const IDLE_POINT_BELOW = 0.5;

const [BUSY, THROTTLED] = [quantity('BUSY'), quantity('THROTTLED')];

/** Times the stalls and throttling of a GPU or slice, more finely than a long timeline could. */
export class Watch {
  /** As last seen in working order. */
  target: Target;
  readonly seen: Span;
  /** From its first work to its last. */
  worked: Span | undefined;
  readonly stalls = new Stretches<Stall>();
  readonly throttlings = new Stretches<Throttling>();
  /** When the job that holds it last worked. */
  #workedUntilMs: number | undefined;
  #throttling: Throttling | undefined;
  /** The work since the last throttled window. */
  #unthrottledMs = 0;

  constructor(target: Target, fromMs: number) {
    this.target = target;
    this.seen = { fromMs, toMs: fromMs };
  }

  take(target: Target, window: Span): void {
    if (target.device.status === 'ok') this.target = target;
    if (window.fromMs > this.seen.toMs) this.#interrupt();
    const busy = valueOf(BUSY.read(target));
    if (busy === undefined) this.#endStall(window.fromMs, 'unknown');
    else if (busy >= IDLE_BELOW) for (const work of workIn(target, window, busy)) this.#work(work);
    if (!isHeld(target)) this.#endStall(window.fromMs, 'release');
    if (!target.slice && valueOf(THROTTLED.read(target))) this.#throttle(target, window);
    else if ((busy ?? 100) >= IDLE_BELOW) this.#unthrottledMs += lengthOf(window);
    this.seen.toMs = window.toMs;
  }

  finish(): void {
    this.#interrupt();
  }

  #interrupt(): void {
    this.#endStall(this.seen.toMs, 'unknown');
    this.#endThrottling();
  }

  #work({ fromMs, toMs }: Span): void {
    this.#endStall(fromMs, 'work');
    this.#workedUntilMs = toMs;
    this.worked = { fromMs: this.worked?.fromMs ?? fromMs, toMs };
  }

  #endStall(toMs: number, until: Stall['until']): void {
    const fromMs = this.#workedUntilMs ?? toMs;
    if (toMs - fromMs >= STALL_FROM_MS[until]) this.stalls.add({ fromMs, toMs, until });
    this.#workedUntilMs = undefined;
  }

  #throttle({ device }: Target, window: Span): void {
    const { workMs, pauseMs } = THROTTLING.endedBy;
    if (this.#unthrottledMs > workMs || window.fromMs - (this.#throttling?.toMs ?? 0) > pauseMs)
      this.#endThrottling();
    this.#unthrottledMs = 0;
    const throttling = (this.#throttling ??= { ...window, reasons: new Set() });
    throttling.toMs = window.toMs;
    for (const reason of valueOf(device.throttleReasons) ?? []) throttling.reasons.add(reason);
  }

  #endThrottling(): void {
    if (this.#throttling && lengthOf(this.#throttling) >= THROTTLING.fromMs)
      this.throttlings.add(this.#throttling);
    this.#throttling = undefined;
  }
}

/** The parts of a busy window that had work: all of it, unless its points can tell. */
function workIn(target: Target, window: Span, busyPercent: number): Span[] {
  const points = activityPoints(target);
  const timeOf = (n: number) =>
    n === points.length - 1 ? window.toMs : window.fromMs + Math.max(0, points[n]?.atMs ?? 0);
  const parts = points.flatMap(({ correctedPercent }, n) =>
    correctedPercent < IDLE_POINT_BELOW ? [] : { fromMs: timeOf(n - 1), toMs: timeOf(n) },
  );
  // Copies and the smallest kernels keep a GPU busy, and hardly show in the points.
  const isTelling = sumOf(parts, lengthOf) >= (lengthOf(window) * busyPercent) / 200;
  return isTelling ? parts : [window];
}
