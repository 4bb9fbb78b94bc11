import type { Interval } from '../history/intervals.ts';
import { TICK_MS, type Summary } from '../history/series.ts';
import { FLAGGED, MEAN_POWER } from '../history/states.ts';
import type { Timeline } from '../history/timeline.ts';
import type { Target } from '../model/frame.ts';
import { getMetric, type Measure, type Metric } from '../model/metrics.ts';
import { isKnown, valueOf, type Reading } from '../model/reading.ts';
import { measuredParts } from '../model/slices.ts';
import { findSpeedLost, type SpeedLost } from '../model/throttle.ts';

/** A GPU or slice over a span of its past: what every figure and verdict is about. */
export interface Subject extends Interval {
  timeline: Timeline;
  target: Target;
}

const CLOCK_IS_UPPER_BOUND = getMetric('CLOCK_IS_UPPER_BOUND');
const UTILIZATION_IS_UPPER_BOUND = getMetric('UTILIZATION_IS_UPPER_BOUND');

/** The same subject over the last part of its span, or further back. */
export const takeLast = (subject: Subject, lengthMs: number): Subject => ({
  ...subject,
  fromMs: subject.toMs - lengthMs,
});

/** A measure in equal columns of the span. */
export const queryColumns = (subject: Subject, measure: Measure, columns: number): Summary[] =>
  subject.timeline.query(subject.target, measure, subject, columns);

/** Undefined where nothing is known of the span. */
export function querySummary(subject: Subject, measure: Measure): Summary | undefined {
  const [summary] = queryColumns(subject, measure, 1);
  return summary?.weight ? summary : undefined;
}

export const meanOver = (subject: Subject, measure: Measure) =>
  querySummary(subject, measure)?.mean;

/** A bound is at most 10% high, so on this share of the work it moves a mean by 0.5%. */
const BOUND_FROM_SHARE = 0.05;

/** Whether a metric's figure for the span is only an upper bound. */
export function isUpperBound(subject: Subject, of: Metric): boolean {
  if (of.followsUtilization) return Boolean(querySummary(subject, UTILIZATION_IS_UPPER_BOUND)?.max);
  if (!of.followsClock) return false;
  // An idle slice has no work to weigh it by.
  return measuredParts(subject.target).some(
    (target) => (meanOver({ ...subject, target }, CLOCK_IS_UPPER_BOUND) ?? 0) > BOUND_FROM_SHARE,
  );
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
  const latest = of.read(subject.target);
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

const POWER = getMetric('POWER');

/** The whole GPU's, also for a slice. Without a sound energy counter it is estimated from readings. */
export function measureEnergy(subject: Subject) {
  const { device } = subject.target;
  const counted = isKnown(device.energyJoules) ? querySummary(subject, MEAN_POWER) : undefined;
  const read = querySummary({ ...subject, target: { device } }, POWER);
  // A span may end before a counter that is stuck has been found out.
  const watts = counted && counted.mean > (read?.mean ?? 0) / 2 ? counted : read;
  return (
    watts && {
      joules: (watts.mean * watts.weight) / 1000,
      watts: watts.mean,
      isEstimate: watts !== counted,
    }
  );
}

const [BUSY, BUSY_CLOCK] = [getMetric('BUSY'), getMetric('SM_CLOCK_BUSY')];

/** Undefined where the GPU was not busy. */
export function measureSpeedLost(subject: Subject): SpeedLost | undefined {
  const { device } = subject.target;
  const busyMhz = meanOver(subject, BUSY_CLOCK);
  if (busyMhz === undefined || !valueOf(device.maxSmClockMhz)) return undefined;
  const lost = findSpeedLost(device, {
    busyMhz,
    busyPercent: meanOver(subject, BUSY) ?? 0,
    meanMhz: meanOver(subject, getMetric('SM_CLOCK_EFFECTIVE')),
    maxWatts: querySummary({ ...subject, target: { device } }, POWER)?.max,
    reasons: [...FLAGGED].flatMap(([reason, flag]) =>
      querySummary(subject, flag)?.max ? reason : [],
    ),
  });
  if (lost.percent > 0 && isUpperBound(subject, BUSY_CLOCK)) lost.sign = lost.sign ? '~' : '≥';
  return lost;
}
