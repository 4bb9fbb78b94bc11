import type { Measure } from '../model/metrics.ts';
import { TICK_MS, wider, type Tier } from './series.ts';

/** How much of a measure's past is kept, and how finely. The sizes must be alike for all. */
export type Tiers = (measure: Pick<Measure, 'points' | 'isMinor'>) => readonly Tier[];

const SECOND = 1000 / TICK_MS;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;

/** Each bucket's size, and how long it is kept: of what has points, of most, and of minor measures. */
// prettier-ignore
const KEPT = [
  [1,           2 * MINUTE,   15 * SECOND,  2 * SECOND],
  [SECOND,      15 * MINUTE,  15 * MINUTE,  90 * SECOND],
  [10 * SECOND, 2 * HOUR,     2 * HOUR,     5 * MINUTE],
  [MINUTE,      6 * HOUR,     6 * HOUR,     30 * MINUTE],
  [5 * MINUTE,  24 * HOUR,    24 * HOUR,    8 * HOUR],
  [HOUR,        24 * HOUR,    24 * HOUR,    24 * HOUR],
] as const;

/** The last 24 hours. Each tier has one bucket more, since its newest is only begun. */
export const ONE_DAY: Tiers = ({ points, isMinor }) =>
  KEPT.map(([ticks, fine, normal, minor]) => [
    ticks,
    (points ? fine : isMinor ? minor : normal) / ticks + 1,
  ]);

/** Just what the present verdicts need. */
export const LAST_SECONDS: Tiers = () => [[SECOND, 16]];

const ROUGH: readonly Tier[] = [
  [5 * SECOND, 14],
  [MINUTE, 31],
];

/** A minute, and roughly half an hour of what is not minor, for a host that is one of a hundred. */
export const HALF_HOUR: Tiers = ({ isMinor }) => (isMinor ? ROUGH.slice(0, 1) : ROUGH);

/**
 * The whole of a recording in so many buckets, and a quarter as many for minor measures. They widen
 * if it turns out longer, so the length may be a guess, or 0.
 */
export function fitting(lengthMs: number, buckets = 4000): Tiers {
  const ticks = ticksToFit(lengthMs, buckets);
  return ({ isMinor }) => [[ticks, isMinor ? Math.ceil(buckets / 4) : buckets, true]];
}

/** That, and the latest seconds in full, by which to measure a short job as it ends. */
export function fittingWithRecent(lengthMs: number, buckets: number): Tiers {
  const whole = fitting(lengthMs, buckets);
  return (measure) => [[SECOND, Math.ceil(buckets / 8)], ...whole(measure)];
}

/** The narrowest bucket of which so many hold a length. */
export function ticksToFit(lengthMs: number, buckets: number): number {
  let ticks = 1;
  while (ticks * buckets * TICK_MS < lengthMs) ticks = wider(ticks);
  return ticks;
}
