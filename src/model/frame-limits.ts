// Apart from the schema, so that the sampler need not load its validator.

export const FRAME_VERSION = 1;

/** In a window of over a minute, neighbouring points are merged to stay within this. */
export const MAX_POINTS = 600;

/** The limit for one frame, and for one report. */
export const MAX_GPUS = 1024;

/** The different names of marks in one run. Later ones count as one, `other`. */
export const MAX_MARK_NAMES = 200;
