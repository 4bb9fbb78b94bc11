import { round, sumBy, weightedMean } from '../base/numbers.ts';
import type { ActivityPoint } from './frame.ts';

/** One point with the same means and weights. */
export function joinPoints(points: ActivityPoint[]): ActivityPoint {
  const total = (field: keyof ActivityPoint) =>
    round(
      sumBy(points, (each) => each[field]),
      2,
    );
  const mean = (field: keyof ActivityPoint, weight: keyof ActivityPoint) =>
    round(
      weightedMean(
        points,
        (each) => each[field],
        (each) => each[weight],
      ) || 0,
      2,
    );
  return {
    atMs: points.at(-1)?.atMs ?? 0,
    durationMs: total('durationMs'),
    megacycles: total('megacycles'),
    rawPercent: mean('rawPercent', 'megacycles'),
    correctedPercent: mean('correctedPercent', 'durationMs'),
  };
}
