import { weightedMean } from '../../src/base/numbers.ts';
import { valueOf } from '../../src/model/reading.ts';
import { printTable } from '../markdown.ts';
import { SHORT } from './loads.ts';
import { record } from './record.ts';

/** KIND:KERNEL_US:PERIOD_US, and the most error in points. Some have no bound but the mean's. */
const LOADS: Record<string, number> = {
  'burn:20:40': Infinity,
  'burn:50:60': 0.6,
  'burn:50:100': 0.6,
  'burn:200:250': 0.6,
  'burn:200:400': 0.6,
  'burn:200:1000': 0.6,
  'burn:2000:2500': Infinity,
  'burn:2000:4000': Infinity,
  'burn:20000:40000': Infinity,
  'spin:200:400': 0.2,
};
const MAX_MEAN_ERROR = 0.9;
/** The counters show a load this long after it starts, at the latest. */
const LAG_MS = 200;

/** Prints true, raw and corrected activity under short kernels, and says if they are in bounds. */
export async function checkShortKernels(gpmtop: string): Promise<boolean> {
  const { frames, intervals } = await record(gpmtop, 'short', SHORT, ...Object.keys(LOADS));
  const results = intervals.map(({ name, startMs, endMs, figures: [truth = NaN] }) => {
    const inside = frames.filter(
      ({ endTimeMs, durationMs }) =>
        endTimeMs - durationMs >= startMs + LAG_MS && endTimeMs <= endMs,
    );
    const mean = (kind: 'raw' | 'corrected') =>
      weightedMean(
        inside,
        ({ devices }) => valueOf(valueOf(devices[0]?.gpm)?.[kind].SM_UTIL) ?? NaN,
        ({ durationMs }) => durationMs,
      );
    const [raw, corrected] = [mean('raw'), mean('corrected')];
    return { name, figures: [truth, raw, corrected], error: Math.abs(corrected - truth) };
  });
  printTable(
    ['Kernel : period, µs', 'True', 'Raw', 'Corrected'],
    results.map(({ name, figures }) => [name, ...figures.map((figure) => figure.toFixed(1))]),
  );
  const meanError = weightedMean(
    results,
    ({ error }) => error,
    () => 1,
  );
  console.log(`Mean error: ${meanError.toFixed(2)}\n`);
  return (
    meanError <= MAX_MEAN_ERROR && results.every(({ name, error }) => error <= (LOADS[name] ?? 0))
  );
}
