import { GPM_METRICS, SM_METRICS, type GpmMetric } from '../../model/gpm-metrics.ts';
import type { Reading } from '../../model/reading.ts';
import { isSpin } from '../../model/spin.ts';

const COLUMNS = new Map(SM_METRICS.map(({ name }, column) => [name, column]));
const BANDWIDTH = GPM_METRICS.filter(({ name }) => name === 'DRAM_BW_UTIL');
/** A step does the same as an earlier one if its figures are within this share of that one's. */
const ALIKE = 0.2;

/** Tells which steps are a wait. Memory traffic is expensive to ask for, so that is done last, and once for like steps. */
export class WaitFinder {
  #asked: { ratios: readonly number[]; bandwidth: Reading | undefined } | undefined;

  isWaiting(ratios: readonly number[], evaluate: (metrics: GpmMetric[]) => Reading[]): boolean {
    const before = this.#asked;
    this.#asked = undefined;
    return isSpin((name) => {
      const column = COLUMNS.get(name);
      if (column !== undefined) return ratios[column];
      const isAlike = before?.ratios.every(
        (ratio, n) => !(Math.abs((ratios[n] ?? NaN) - ratio) > ALIKE * ratio + 0.001),
      );
      this.#asked = isAlike ? before : { ratios, bandwidth: evaluate(BANDWIDTH)[0] };
      return this.#asked?.bandwidth;
    });
  }
}
