/** Anything that takes a step, and says how long to wait for the next. */
interface Stepper {
  step(nowMs: number, endsWindow: boolean): number;
}

/** Steps due within this much of each other share one wake-up. */
const SLACK_MS = 5;

/** Decides when each probe steps and each window ends. Times are absolute, so nothing drifts. */
export class Schedule {
  #windowEndMs: number;
  #dueMs = new Map<Stepper, number>();
  #intervalMs: number;
  #yieldsUntilMs = 0;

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
  }

  /** Steps the probes that are due, or all of them where a window ends; and says if one did. */
  tick(probes: readonly Stepper[], now: () => number): boolean {
    const horizonMs = now() + SLACK_MS;
    const endsWindow = this.#windowEndMs <= horizonMs;
    this.#step(probes, now, horizonMs, endsWindow);
    if (endsWindow) {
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
      if (dueMs <= horizonMs) dueMs = firstAfter(horizonMs, dueMs, probe.step(now(), endsWindow));
      else if (endsWindow) probe.step(now(), endsWindow);
      this.#dueMs.set(probe, dueMs);
    }
  }
}

/** The first beat after `afterMs`, of those that follow `fromMs` every `everyMs`. */
function firstAfter(afterMs: number, fromMs: number, everyMs: number): number {
  return fromMs + everyMs * (Math.floor((afterMs - fromMs) / everyMs) + 1);
}
