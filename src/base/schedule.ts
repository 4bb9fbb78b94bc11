/** Anything that takes a step, and says how long to wait for the next. */
interface Stepper {
  step(nowMs: number, endsWindow: boolean): number;
  /** Nothing has changed of late, so its window may go on. */
  readonly isSteady?: boolean | undefined;
}

/** Steps this far apart fall on the beat of the windows, so that all share one wake-up. */
export const SLOW_STEP_MS = 1000;

/** Steps due within this much of each other share one wake-up. */
const SLACK_MS = 5;

/** Decides when each probe steps and each window ends. Times are absolute, so nothing drifts. */
export class Schedule {
  #windowEndMs: number;
  #dueMs = new Map<Stepper, number>();
  #intervalMs: number;
  #yieldsUntilMs = 0;
  /** How much longer than the interval the window in progress has been made. */
  #extendedMs = 0;

  constructor(startMs: number, intervalMs: number) {
    this.#windowEndMs = startMs;
    this.#intervalMs = intervalMs;
  }

  get nextMs(): number {
    return Math.min(this.#windowEndMs, ...this.#dueMs.values());
  }

  /** Applies to the window in progress too, which ends at once if it is already that long. */
  setInterval(intervalMs: number): void {
    this.#windowEndMs += intervalMs - this.#intervalMs;
    this.#intervalMs = intervalMs;
  }

  /** Starts the window in progress again, with the next tick. */
  restart(nowMs: number): void {
    this.#windowEndMs = nowMs;
    this.#dueMs.clear();
    this.#extendedMs = 0;
  }

  /**
   * Steps the probes that are due, or all of them where a window ends; and says if one did.
   * While all are steady a window goes on, by whole intervals, for up to `longestMs` in all.
   */
  tick(probes: readonly Stepper[], now: () => number, longestMs = 0): boolean {
    const horizonMs = now() + SLACK_MS;
    const endsWindow = this.#windowEndMs <= horizonMs;
    const areSteady = () => probes.every(({ isSteady }) => isSteady);
    if (endsWindow && this.#extendedMs + 2 * this.#intervalMs <= longestMs && areSteady()) {
      this.#step(probes, now, horizonMs, false);
      if (areSteady()) {
        const endMs = firstAfter(horizonMs, this.#windowEndMs, this.#intervalMs);
        this.#extendedMs += endMs - this.#windowEndMs;
        this.#windowEndMs = endMs;
        return false;
      }
    }
    this.#step(probes, now, horizonMs, endsWindow);
    if (endsWindow) {
      this.#extendedMs = 0;
      // After a stall, a window that would be under half its length joins the next.
      const soonestMs = horizonMs + this.#intervalMs / 2;
      this.#windowEndMs = firstAfter(soonestMs, this.#windowEndMs, this.#intervalMs);
    }
    return endsWindow;
  }

  /** For the pauses of a long job: takes the steps that are due, but never most of the job's time. */
  keepUp(probes: readonly Stepper[], now: () => number): void {
    const startMs = now();
    if (startMs < Math.max(this.#yieldsUntilMs, this.nextMs)) return;
    this.#step(probes, now, startMs + SLACK_MS, false);
    this.#yieldsUntilMs = 2 * now() - startMs;
  }

  #step(probes: readonly Stepper[], now: () => number, horizonMs: number, endsWindow: boolean) {
    const dueBefore = this.#dueMs;
    this.#dueMs = new Map();
    for (const probe of probes) {
      let dueMs = dueBefore.get(probe) ?? this.#windowEndMs;
      if (dueMs <= horizonMs || endsWindow) {
        const waitMs = probe.step(now(), endsWindow);
        if (waitMs >= SLOW_STEP_MS) dueMs = firstAfter(horizonMs, this.#windowEndMs, waitMs);
        else if (dueMs <= horizonMs) dueMs = firstAfter(horizonMs, dueMs, waitMs);
        // The end of a window, between two slow steps, may be what shows a change.
        else if (dueMs > horizonMs + SLOW_STEP_MS / 4) dueMs = Math.min(dueMs, horizonMs + waitMs);
      }
      this.#dueMs.set(probe, dueMs);
    }
  }
}

/** The first beat after `afterMs`, of those that follow `fromMs` every `everyMs`. */
function firstAfter(afterMs: number, fromMs: number, everyMs: number): number {
  return fromMs + everyMs * (Math.floor((afterMs - fromMs) / everyMs) + 1);
}
