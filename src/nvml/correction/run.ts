import { IdleBackoff } from './idle-backoff.ts';
import { SteadyLoad } from './steady-load.ts';
import { StepMeter } from './step-meter.ts';
import type { Step } from './step.ts';

/** An old sample that each step is measured against. */
interface Anchor<Sample> {
  sample: Sample;
  sinceMs: number;
  cycles: number;
}

/** The samples in use, from the first that was taken until the counters break. */
export interface Run<Sample> {
  meter: StepMeter;
  rest: IdleBackoff;
  load: SteadyLoad;
  anchor: Anchor<Sample>;
  /** Takes over once it is old enough itself. */
  nextAnchor: Anchor<Sample>;
  /** SM_UTIL from the anchor to the last sample. */
  sinceAnchor: number;
  last: Sample;
  lastMs: number;
  /** How long since then the card has been seen to rest. */
  restedMs: number;
  start: Sample;
  startMs: number;
  /** Their clocks are in the meter's units. A guess came from a reading, and keeps its scale. */
  steps: { step: Step; guessScale: number | undefined }[];
  /** The load changed within one of its slow steps. */
  isEstimate: boolean;
  /** The clock readings of the window, and of the second before it. */
  readings: number[];
}

export function beginRun<Sample>(
  sample: Sample,
  nowMs: number,
  readingMhz: number,
  isSlice: boolean,
): Run<Sample> {
  const anchor = { sample, sinceMs: nowMs, cycles: 0 };
  return {
    meter: new StepMeter(isSlice),
    rest: new IdleBackoff(),
    load: new SteadyLoad(),
    anchor,
    nextAnchor: { ...anchor },
    sinceAnchor: 0,
    last: sample,
    lastMs: nowMs,
    restedMs: 0,
    start: sample,
    startMs: nowMs,
    steps: [],
    isEstimate: false,
    readings: [readingMhz],
  };
}
