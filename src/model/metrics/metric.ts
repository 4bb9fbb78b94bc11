import { sumBy } from '../../base/numbers.ts';
import type { Precision } from '../cards.ts';
import type { ActivityPoint, Device, Frame, Gpm, Target } from '../frame.ts';
import { valueOf, type Reading } from '../reading.ts';

/** What a window's value counts for in a mean. */
export type Weigh = (target: Target, frame: Frame) => number;

/** A value for a part of a window, which ends this long after the window's start. */
export interface Point {
  atMs: number;
  value: number;
  weight: number;
}

/** Anything that has a number in each window, and so can be kept in a timeline. */
export interface Measure {
  /** Undefined where it does not apply. `before` is the same target in the window before. */
  read: (
    target: Target,
    window?: { frame: Frame; before: Target | undefined },
  ) => Reading | undefined;
  weigh: Weigh;
  /** Finer than a window, for the few that are read about every 100 ms. */
  points?: (target: Target, frame: Frame) => Point[];
  /** It is 0 while the GPU is idle, so a window's value belongs to the parts of it that had work. */
  followsWork?: boolean;
  /** How a sliced GPU with no figures of its own gets one from its slices. */
  ofSlices?: 'mean' | 'sum' | undefined;
  /** One of very many, such as a single link's traffic, of which less history is kept. */
  isMinor?: boolean;
  /** It is a multiple of another, and needs no history of its own. */
  scaledFrom?: { base: Measure; factor: (device: Device) => number | undefined };
}

export type Unit =
  '%' | 'MiB' | 'MiB/s' | 'GB/s' | 'TFLOP/s' | 'TOP/s' | 'MHz' | 'W' | 'C' | '#' | 'C/R';

/** A measure that users can ask for by name. */
export interface Metric extends Measure {
  /** NVML's below 1000, and gpmtop's own from there. */
  id: number;
  name: string;
  label: string;
  unit: Unit;
  group: string;
  meaning: string;
  /** The GPM metrics that it is made from. */
  gpmMetrics: readonly string[];
  /** Whether it needs other readings too: on any GPU, or where they stand in for GPM. */
  needsSensors?: 'always' | 'without-gpm' | undefined;
  /** The quantities that are shown whenever it is. */
  companions?: readonly string[];
  /** The most that it can be, where that is known. */
  top?: (target: Target) => Reading | undefined;
  /** Whether it grows with the effective clock, and so is an upper bound while that is one. */
  followsClock?: boolean;
  /** Whether it may be the utilization, and so is an upper bound while that is one. */
  followsUtilization?: boolean;
  /** What its tensor work is, or is supposed to be. */
  precision?: { name: Precision; isDeclared: boolean };
}

export const getGpm = ({ device, slice }: Target): Reading<Gpm> => (slice ?? device).gpm;

const NO_POINTS: ActivityPoint[] = [];

export const activityPoints = (target: Target) => valueOf(getGpm(target))?.points ?? NO_POINTS;

export const BY_WINDOW: Weigh = (_, frame) => frame.durationMs;

/** The time that the counters cover, which is a whole number of their refreshes. */
export const BY_COUNTED_TIME: Weigh = (target, frame) =>
  sumBy(activityPoints(target), (point) => point.durationMs) || frame.durationMs;

/** As the driver would combine its own ratios of cycles. */
export const BY_CYCLES: Weigh = (target) =>
  sumBy(activityPoints(target), (point) => point.megacycles);
