import { MAX_POINTS } from './frame-limits.ts';
import type { ClockPoint } from './frame.ts';

/** Merges neighbours where there are too many, which keeps every mean over them as it was. */
export function inBatches<T>(items: readonly T[]): T[][] {
  const size = Math.ceil(items.length / MAX_POINTS);
  return Array.from({ length: Math.ceil(items.length / size) }, (_, n) =>
    items.slice(n * size, (n + 1) * size),
  );
}

/** A GPU's clock readings, window by window. */
export class ClockTrail {
  /** The last window that ended. */
  window = { durationMs: 0, clockPoints: [] as ClockPoint[] };
  #points: ClockPoint[] = [];
  #startMs: number | undefined;

  update(nowMs: number, smClockMhz: number | undefined, endsWindow: boolean): void {
    const durationMs = nowMs - (this.#startMs ?? nowMs);
    if (smClockMhz !== undefined && this.#startMs !== undefined)
      this.#points.push({ atMs: Math.round(durationMs), smClockMhz });
    if (!endsWindow) return;
    const clockPoints = inBatches(this.#points.splice(0)).flatMap((batch) => batch.slice(-1));
    this.window = { durationMs, clockPoints };
    this.#startMs = nowMs;
  }
}

/** A sample holds the counters' last refresh, which is on average this old. */
export const COUNTER_LAG_MS = 50;
