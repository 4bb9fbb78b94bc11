import { weightedMean } from '../../base/numbers.ts';
import { SM_METRICS } from '../../model/gpm-metrics.ts';

/** The driver refreshes its counters this often, and not in between. */
export const LATCH_MS = 100;

/** No card works at a lower clock than this, so it is asleep in every slice. */
export const ASLEEP_MHZ = 500;

/** No latch holds a smaller share of the cycles of the one before, even as a card falls asleep. */
export const SLOWEST_LATCH = 0.1;

/** The span between two neighbouring samples. */
export interface Step {
  /** When it ended, on the host's clock. */
  endMs: number;
  /** How many refreshes of the counters it holds, which is its true length. */
  latches: number;
  /** The mean SM clock, in MHz. */
  clock: number;
  /** The higher of the clock readings at its two ends. */
  readingMhz: number;
  /** The driver's answer for each SM metric, SM_UTIL first. */
  ratios: readonly number[];
  /** The GPU only spun in it, as for a peer. */
  isWaiting?: boolean;
}

export const measureActivity = (step: Step): number => step.ratios[0] ?? 0;

/** The hottest work costs the clock a ninth of its activity, so this much costs half a percent. */
const LIGHT_PERCENT = 5;
/** A pipe that is used less than this is not in use. */
const UNUSED_PERCENT = 0.1;
/** Loops and addresses take this much of the integer pipe at most. A copy takes 6%. */
const BOOKKEEPING_PERCENT = 10;

/** Whether work plainly leaves the clock at its reading: there is little, or it does no arithmetic. */
export function isCool(ratios: readonly number[]): boolean {
  if ((ratios[0] ?? NaN) < LIGHT_PERCENT) return true;
  return SM_METRICS.every(({ name, group }, column) => {
    const max = name === 'INTEGER_UTIL' ? BOOKKEEPING_PERCENT : UNUSED_PERCENT;
    return (group !== 'Pipes' && name !== 'ANY_TENSOR_UTIL') || (ratios[column] ?? NaN) < max;
  });
}

/** The mean that a person expects. */
export function meanByTime(steps: readonly Step[], value: (step: Step, index: number) => number) {
  return weightedMean(steps, value, (step) => step.latches);
}

/** The mean that the driver takes. */
export function meanByCycles(steps: readonly Step[], value: (step: Step) => number) {
  return weightedMean(steps, value, (step) => step.latches * step.clock);
}
