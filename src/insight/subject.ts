import { clamp } from '../base/numbers.ts';
import type { Interval } from '../history/intervals.ts';
import { TICK_MS, type Summary } from '../history/series.ts';
import { FLAGGED, MEAN_POWER } from '../history/states.ts';
import type { Timeline } from '../history/timeline.ts';
import { GAP } from '../history/track.ts';
import { DEFAULT_PRECISION, reachesMaxClock, type Precision } from '../model/cards.ts';
import type { Target } from '../model/frame.ts';
import { getMetric, readAt, type Measure, type Metric } from '../model/metrics.ts';
import { isKnown, valueOf, type Reading } from '../model/reading.ts';
import { measuredParts } from '../model/slices.ts';
import type { ThrottleReason } from '../model/throttle.ts';

/** A GPU or slice over a span of its past: what every figure and verdict is about. */
export interface Subject extends Interval {
  timeline: Timeline;
  target: Target;
  precision?: Precision | undefined;
}

const CLOCK_IS_UPPER_BOUND = getMetric('CLOCK_IS_UPPER_BOUND');
const UTILIZATION_IS_UPPER_BOUND = getMetric('UTILIZATION_IS_UPPER_BOUND');

/** The same subject over the last part of its span, or further back. */
export const takeLast = (subject: Subject, lengthMs: number): Subject => ({
  ...subject,
  fromMs: subject.toMs - lengthMs,
});

/** A measure in equal columns of the span, at the subject's precision. */
export function queryColumns(
  subject: Subject,
  measure: Measure & Pick<Metric, 'factorAt'>,
  columns: number,
): Summary[] {
  const { timeline, target, precision = DEFAULT_PRECISION } = subject;
  const summaries = timeline.query(target, measure, subject, columns);
  const factor = measure.factorAt ? measure.factorAt(target.device, precision) : 1;
  if (factor === 1) return summaries;
  return summaries.map(({ mean, min, max, weight }) =>
    factor ? { mean: mean * factor, min: min * factor, max: max * factor, weight } : GAP,
  );
}

/** Undefined where nothing is known of the span. */
export function querySummary(subject: Subject, measure: Measure): Summary | undefined {
  const [summary] = queryColumns(subject, measure, 1);
  return summary?.weight ? summary : undefined;
}

export const meanOver = (subject: Subject, measure: Measure) =>
  querySummary(subject, measure)?.mean;

/** Whether a metric's figure for the span is only an upper bound. */
export function isUpperBound(subject: Subject, of: Metric): boolean {
  if (of.followsUtilization) return Boolean(querySummary(subject, UTILIZATION_IS_UPPER_BOUND)?.max);
  return Boolean(of.followsClock && querySummary(subject, CLOCK_IS_UPPER_BOUND)?.max);
}

const isPresent = ({ timeline, toMs }: Subject) => toMs >= timeline.endMs;

/** The span's mean, or why there is none. Earlier figures do not stand in for ones that have ceased. */
export function meanUpToNow(subject: Subject, of: Metric): Reading | undefined {
  const parts = of.ofSlices ? measuredParts(subject.target) : [subject.target];
  const lacking = parts.map((part) => of.read(part)).find((value) => typeof value === 'string');
  if (lacking && lacking !== 'not-collected' && isPresent(subject)) return lacking;
  return meanOver(subject, of) ?? lacking;
}

/** The reading at the span's end. */
export function valueAtEnd(subject: Subject, of: Metric): Reading | undefined {
  const latest = readAt(of, subject.target, subject.precision);
  if (isPresent(subject)) return latest;
  return meanOver(takeLast(subject, TICK_MS), of) ?? (isKnown(latest) ? 'not-collected' : latest);
}

/** A metric over some GPU time. */
export interface Figure extends Summary {
  metric: Metric;
  isUpperBound: boolean;
}

export function measureFigure(subject: Subject, of: Metric): Figure | undefined {
  const summary = querySummary(subject, of);
  return summary && { metric: of, isUpperBound: isUpperBound(subject, of), ...summary };
}

/** The whole GPU's, also for a slice. Without the energy counter it is estimated from readings. */
export function measureEnergy(subject: Subject) {
  const watts = querySummary(subject, MEAN_POWER);
  if (!watts) return undefined;
  const isEstimate = !isKnown(subject.target.device.energyJoules);
  return { joules: (watts.mean * watts.weight) / 1000, watts: watts.mean, isEstimate };
}

export interface SpeedLost {
  /** 1 - busy clock / top clock. */
  percent: number;
  /** `≥` where the clock is an upper bound, and `≤` where the top clock is one. */
  sign: '' | '≥' | '≤';
  busyMhz: number;
  topMhz: number;
  /** Every one that was flagged. A flag alone does not mean that speed was lost. */
  reasons: ThrottleReason[];
}

const BUSY_CLOCK = getMetric('SM_CLOCK_BUSY');

/** Undefined where the GPU was not busy. */
export function measureSpeedLost(subject: Subject): SpeedLost | undefined {
  const { device } = subject.target;
  const [busyMhz, maxMhz] = [meanOver(subject, BUSY_CLOCK), valueOf(device.maxSmClockMhz)];
  if (busyMhz === undefined || !maxMhz) return undefined;
  const reasons = [...FLAGGED].flatMap(([reason, flag]) =>
    querySummary(subject, flag)?.max ? reason : [],
  );
  const against = (topMhz: number, sign: SpeedLost['sign']) => ({
    percent: clamp(100 * (1 - busyMhz / topMhz), 0, 100),
    sign,
    busyMhz,
    topMhz,
    reasons,
  });
  const sign = isUpperBound(subject, BUSY_CLOCK) ? '≥' : '';
  if (reachesMaxClock(device)) return against(maxMhz, sign);

  // Such a card's real top is what it runs at with no reason flagged.
  if (reasons.length === 0) return against(busyMhz, '');
  const freeMhz = subject.timeline.getTrack({ device })?.freeMhz ?? 0;
  return freeMhz >= busyMhz ? against(freeMhz, sign) : against(maxMhz, '≤');
}
