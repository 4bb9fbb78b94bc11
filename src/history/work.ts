// Where in a window the GPU worked.
import { sumBy } from '../base/numbers.ts';
import type { Target } from '../model/frame.ts';
import { getMetric } from '../model/metrics.ts';
import { activityPoints, type Point } from '../model/metrics/metric.ts';
import { IDLE_BELOW } from '../model/metrics/speed.ts';
import { lengthOf, type Interval } from './intervals.ts';

/** A span of work, and how much of it the GPU was busy. */
export interface Work extends Interval {
  busyMs: number;
}

const BANDWIDTH = getMetric('DRAM_BW_UTIL');

/** One busy SM of 132 reads higher than this. */
const IDLE_POINT_BELOW = 0.5;

/** The parts of a window that had work: all of a busy one, unless its points can tell. */
export function findWork(target: Target, window: Interval, busyPercent: number): Work[] {
  if (busyPercent < IDLE_BELOW || lengthOf(window) === 0) return [];
  const points = activityPoints(target);
  const parts: Interval[] = [];
  let fromMs = window.fromMs;
  points.forEach(({ atMs, correctedPercent }, n) => {
    const toMs = n === points.length - 1 ? window.toMs : Math.max(fromMs, window.fromMs + atMs);
    const last = parts.at(-1);
    if (correctedPercent >= IDLE_POINT_BELOW) {
      if (last?.toMs === fromMs) last.toMs = toMs;
      else parts.push({ fromMs, toMs });
    }
    fromMs = toMs;
  });
  const [busyMs, partsMs] = [(lengthOf(window) * busyPercent) / 100, sumBy(parts, lengthOf)];
  // Copies and the smallest kernels keep a GPU busy, and hardly show in the points.
  if (!(partsMs > busyMs / 2)) return [{ busyMs, ...window }];
  return parts.map((part) => ({ busyMs: (busyMs * lengthOf(part)) / partsMs, ...part }));
}

/**
 * Tiles a window with its work and its pauses, as the points of a measure whose mean and weight
 * are 1. Busy time that does not fit in the work goes to the pauses.
 */
export function splitByWork(target: Target, window: Interval, work: readonly Work[]): Point[] {
  const [totalMs, workMs] = [lengthOf(window), sumBy(work, lengthOf)];
  if (workMs === 0 || workMs >= totalMs) return [];
  const busyMs = sumBy(work, (part) => part.busyMs);
  // Copy engines, and other slices of its GPU instance, use its memory in its pauses too.
  if (Number(BANDWIDTH.read(target)) > (100 * busyMs) / totalMs) return [];
  const share = Math.min(1, workMs / busyMs);
  const inWork = (share * totalMs) / workMs;
  const inPauses = ((1 - share) * totalMs) / (totalMs - workMs);
  const ends = [...work.flatMap(({ fromMs, toMs }) => [fromMs, toMs]), window.toMs];
  return ends
    .map((toMs, n) => ({
      atMs: toMs - window.fromMs,
      value: n % 2 ? inWork : inPauses,
      weight: (toMs - (ends[n - 1] ?? window.fromMs)) / totalMs,
    }))
    .filter(({ weight }) => weight > 0);
}
