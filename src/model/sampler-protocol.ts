import type { CollectOptions } from './driver.ts';
import type { Frame } from './frame.ts';

/** Libraries print warnings on stdout, so the child reports on a descriptor of its own. */
export const REPORT_FD = 3;

export const SAMPLER_TITLE = 'gpmtop-sampler';

export const INTERVAL_MS = { min: 200, default: 1000, max: 3_600_000 };

/** Under `adaptive`, for how long a window goes on: while every GPU is steady, and while none has a job. */
export const LONG_WINDOW_MS = { steady: 5000, unused: 9000 };

/** Only a window of the default length goes on. A chosen length is kept. */
export const findLongWindowMs = (
  state: keyof typeof LONG_WINDOW_MS,
  intervalMs = INTERVAL_MS.default,
) => (intervalMs === INTERVAL_MS.default ? LONG_WINDOW_MS[state] : 0);

/** The child sends an empty line if it has sent nothing for this long. Each one wakes the parent. */
export const findHeartbeatMs = ({ adaptive }: CollectOptions) =>
  adaptive ? LONG_WINDOW_MS.steady : 1000;

/** A line on the child's stdin. */
export interface Control extends Pick<CollectOptions, 'sensors'> {
  intervalMs?: number;
  /** The length of the window in progress alone, which ends at once if it is that long. */
  windowMs?: number;
  /** The indices of the only GPUs that are still wanted. */
  only?: number[];
}

/** The child's one argument. */
export interface Settings extends Control, CollectOptions {
  vendor: string;
  /** An earlier child asked to start over. */
  isSecondTry?: boolean;
  /** GPUs are chosen by UUID, which a library gives only once it has started and woken them. */
  needsUuids?: boolean;
  intervalMs: number;
  /** A shorter first window puts figures on the screen sooner. */
  firstWindowMs?: number;
}

/** A line from the child. Its first frame is an instant reading, with no window behind it. */
export type Report =
  Frame | { failure: string; isLibraryMissing: boolean } | { startOver: 'second-try' | 'woken' };
