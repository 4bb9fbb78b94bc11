import { clamp, sumBy } from '../../base/numbers.ts';
import { lengthOf, type Interval } from '../../history/intervals.ts';
import { HELD } from '../../history/states.ts';
import { getMetric } from '../../model/metrics.ts';
import { judgeDevice, type JobGpu } from '../jobs.ts';
import { queryColumns, type Subject } from '../subject.ts';
import { addUsages, measureUse } from '../usage.ts';
import type { Verdict } from '../verdicts.ts';

export interface Phase {
  span: Interval;
  /** The span less the columns at its borders, which may hold some of its neighbours' work. */
  subject: Subject;
  verdicts: Verdict[];
}

const COLUMNS = { ms: 1000, max: 600 };
const MAX_PHASES = 10;
/** Two phases differ by this many points, in the signs below taken together. */
const MIN_DIFFERENCE = 12;
/** A single column is mostly the edge between two phases. */
const MIN_COLUMNS = 2;
/** How many times the scatter inside the phases a border must explain, lest a rhythm be cut up. */
const MIN_GAIN = 20;

/** What tells phases apart, and the points that one of its units counts for. */
const SIGNS = [
  ...['BUSY', 'SM_UTIL_CORRECTED', 'ANY_TENSOR_UTIL_CORRECTED', 'FP32_UTIL_CORRECTED'].map(
    (name) => [getMetric(name), 0.7] as const,
  ),
  [getMetric('DRAM_BW_UTIL'), 0.7],
  [getMetric('THROTTLED'), 0.1],
  [getMetric('SM_CLOCK_BUSY'), 0.05],
  [HELD, 30],
] as const;

/** A run of columns. A sign that is unknown there is NaN. */
interface Segment {
  first: number;
  count: number;
  signs: number[];
  /** To the next segment, once it has been worked out. */
  distance?: number | undefined;
}

const squaredDistance = (a: Segment, b: Segment) =>
  sumBy(a.signs, (sign, n) => (sign - (b.signs[n] ?? NaN)) ** 2 || 0);

function joined(a: Segment, b: Segment): Segment {
  const count = a.count + b.count;
  const signs = a.signs.map((sign, n) => {
    const other = b.signs[n] ?? NaN;
    const mean = (sign * a.count + other * b.count) / count;
    return [mean, sign, other].find(Number.isFinite) ?? NaN;
  });
  return { first: a.first, count, signs };
}

/** Joins neighbours, those that lose least by it first, until every border is a clear one. */
function segmented(segments: Segment[]): Segment[] {
  const columns = segments.length;
  for (let scatter = 0; ;) {
    let best: { at: number; cost: number; pair: [Segment, Segment] } | undefined;
    for (const [at, a] of segments.entries()) {
      const b = segments[at + 1];
      if (!b) break;
      const distance = (a.distance ??= squaredDistance(a, b));
      const cost = (distance * a.count * b.count) / (a.count + b.count);
      const isClear =
        segments.length <= MAX_PHASES &&
        Math.min(a.count, b.count) >= MIN_COLUMNS &&
        distance >= MIN_DIFFERENCE ** 2 &&
        cost >= (MIN_GAIN * scatter) / columns;
      if (!isClear && cost < (best?.cost ?? Infinity)) best = { at, cost, pair: [a, b] };
    }
    if (!best) return segments;
    scatter += best.cost;
    segments.splice(best.at, 2, joined(...best.pair));
    const before = segments[best.at - 1];
    if (before) before.distance = undefined;
  }
}

/** The span, cut where the load changes. `gpus` are the parts that jobs had of it. */
export function findPhases(subject: Subject, gpus: readonly JobGpu[]): Phase[] {
  const count = clamp(Math.round(lengthOf(subject) / COLUMNS.ms), 1, COLUMNS.max);
  const series = SIGNS.map(([measure, points]) =>
    queryColumns(subject, measure, count).map(({ mean }) => mean * points),
  );
  const columns = Array.from({ length: count }, (_, first) => ({
    first,
    count: 1,
    signs: series.map((values) => values[first] ?? NaN),
  }));
  const segments = segmented(columns.filter(({ signs }) => signs.some(Number.isFinite)));
  const timeOf = (column: number) => subject.fromMs + (lengthOf(subject) * column) / count;
  return segments.map(({ first }, n) => {
    const end = segments[n + 1]?.first ?? count;
    const span = { fromMs: timeOf(first), toMs: timeOf(end) };
    const margin = end - first > 2 ? 1 : 0;
    const core = {
      ...subject,
      fromMs: timeOf(first && first + margin),
      toMs: timeOf(end < count ? end - margin : end),
    };
    const inPhase = gpus.map((gpu) => ({
      ...gpu,
      usage: addUsages(gpu.uses.map((use) => measureUse(subject.timeline, use, [], core))),
      straggler: undefined,
    }));
    return { span, subject: core, verdicts: judgeDevice(core, inPhase).verdicts };
  });
}
