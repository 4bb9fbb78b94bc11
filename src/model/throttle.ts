import { clamp, type Sign } from '../base/numbers.ts';
import { valueOf, type Reading } from './reading.ts';

/** What can hold a clock down, in words. An idle GPU is not a throttled one. */
const KNOWN = {
  'power-cap': 'power cap',
  thermal: 'temperature',
  'hardware-slowdown': 'hardware slowdown',
  'hardware-thermal': 'overheating',
  'power-brake': 'power brake',
  'clock-setting': 'clock setting',
  'sync-boost': 'sync boost',
  'display-clock': 'display clock',
} as const;

/** `unknown` stands for a later release's word. It is not listed, so it makes no series or field. */
export const THROTTLE_REASONS = Object.defineProperty(KNOWN, 'unknown', {
  value: 'unknown cause',
}) as typeof KNOWN & { unknown: string };

export type ThrottleReason = keyof typeof THROTTLE_REASONS;

export function describeThrottle(reasons: readonly ThrottleReason[]): string {
  return [...new Set(reasons)].map((reason) => THROTTLE_REASONS[reason]).join(', ');
}

/** What the rule below needs of a GPU. */
interface Limits {
  maxSmClockMhz: Reading;
  topSmClockMhz?: number | undefined;
  powerLimitWatts: Reading;
}

/** Clocks are rounded. */
export const isMaxClock = ({ maxSmClockMhz }: Limits, mhz = NaN) =>
  Math.abs(mhz / Number(maxSmClockMhz) - 1) <= 0.01;

/** A GPU that is busy for this much of the time, in percent, does not lack work. */
const ALWAYS_BUSY_FROM = 90;
/** Under this share of its limit, power holds nothing back. */
const AT_POWER_LIMIT = 0.85;

/** What was seen of a GPU over a window, or over a longer time. */
export interface ClockEvidence {
  busyPercent: number;
  busyMhz: number;
  /** Over busy and idle time alike. Only GPM measures it apart from the busy clock. */
  meanMhz: number | undefined;
  maxWatts: number | undefined;
  /** Every one that was flagged. A flag alone does not mean that speed was lost. */
  reasons: ThrottleReason[];
}

export interface SpeedLost extends Pick<ClockEvidence, 'busyMhz' | 'reasons'> {
  /** 1 - busy clock / top clock. */
  percent: number;
  sign: Sign;
  topMhz: number;
}

/** The one rule for every card and command. docs/internals/verdicts.md explains it. */
export function findSpeedLost(gpu: Limits, seen: ClockEvidence): SpeedLost {
  const { busyPercent, busyMhz, meanMhz, maxWatts = 0, reasons } = seen;
  const isAlwaysBusy = busyPercent >= ALWAYS_BUSY_FROM;
  // A card that is held back runs faster in its pauses. One that lacks work runs slower in them.
  const hasWork = isAlwaysBusy || (meanMhz ?? 0) >= busyMhz;
  const isHeldBack =
    reasons.length === 0
      ? hasWork && meanMhz !== undefined && isMaxClock(gpu, gpu.topSmClockMhz)
      : hasWork ||
        reasons.some((reason) => reason !== 'power-cap') ||
        maxWatts >= AT_POWER_LIMIT * Number(gpu.powerLimitWatts);
  if (!isHeldBack) return { percent: 0, sign: '', busyMhz, topMhz: busyMhz, reasons };

  // Many cards never reach their listed maximum.
  const { topSmClockMhz: seenMhz = 0 } = gpu;
  const isTopKnown = seenMhz >= 0.99 * busyMhz;
  const topMhz = isTopKnown ? seenMhz : (valueOf(gpu.maxSmClockMhz) ?? busyMhz);
  const percent = clamp(100 * (1 - busyMhz / topMhz), 0, 100);
  // Without GPM, the readings of the clock are partly those of the pauses.
  const isExact = isTopKnown && (isAlwaysBusy || meanMhz !== undefined);
  return { percent, sign: isExact ? '' : '≤', busyMhz, topMhz, reasons };
}
