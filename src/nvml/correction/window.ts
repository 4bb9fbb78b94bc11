import { joined } from '../../base/joined.ts';
import { clamp, round, sumBy, weightedMean } from '../../base/numbers.ts';
import { computeOfPeak } from '../../model/cards.ts';
import type { ActivityPoint, Gpm } from '../../model/frame.ts';
import { SM_METRICS } from '../../model/gpm-metrics.ts';
import { inBatches } from '../../model/points.ts';
import { mapReading, valueOf, type Reading } from '../../model/reading.ts';
import { burstGains } from './bursts.ts';
import { LATCH_MS, meanByCycles, meanByTime, measureActivity, type Step } from './step.ts';

export interface Window {
  startMs: number;
  steps: readonly Step[];
  /** The driver's answers from the first sample to the last. */
  raw: Gpm['raw'];
  /** The highest clock reading in the window, or just before it. */
  topMhz: number;
  isSlice: boolean;
  /** Whether the cycles were scaled on a reading that can be trusted. */
  isTrusted: boolean;
  isEstimate: boolean;
  maxMhz: Reading;
  /** Without a clock reading, cycles are right only against each other. */
  hasClock: boolean;
}

/** The recovered clock of a card that holds still wanders by about this share. */
const STEADY = 0.004;

function isSteady(steps: readonly Step[], meanMhz: number): boolean {
  return steps.every((step) => Math.abs(step.clock / meanMhz - 1) <= STEADY / 2);
}

function buildPoints({ steps, startMs }: Window, gains: readonly number[]): ActivityPoint[] {
  const gained = steps.map((step, index) => joined(step, { gain: gains[index] ?? 1 }));
  return inBatches(gained).map((batch) => {
    const corrected = weightedMean(
      batch,
      (step) => measureActivity(step) * step.gain,
      (step) => step.latches,
    );
    return {
      // The latches of a rest are counted back from its end, and may reach past the window's start.
      atMs: Math.max(0, Math.round((batch.at(-1)?.endMs ?? startMs) - startMs)),
      durationMs: sumBy(batch, (step) => step.latches * LATCH_MS),
      megacycles: round(
        sumBy(batch, (step) => (step.clock * step.latches * LATCH_MS) / 1000),
        2,
      ),
      rawPercent: round(Math.min(100, meanByCycles(batch, measureActivity)), 3),
      correctedPercent: round(Math.min(100, corrected), 3),
    };
  });
}

/** Turns one window's steps, of which there must be some, into its corrected figures. */
export function correctWindow(window: Window): Gpm {
  const { steps, raw, topMhz, maxMhz } = window;
  const meanMhz = meanByTime(steps, (step) => step.clock);
  const graphics = valueOf(raw.GRAPHICS_UTIL);
  // A slice's clock may be held down by its neighbours, in its gaps as much as in its work.
  const fastestMhz = steps.reduce((top, step) => Math.max(top, step.clock), 0);
  const gapMhz = window.isSlice ? Math.min(topMhz, fastestMhz) : topMhz;
  const gains = graphics === undefined ? [] : burstGains(steps, graphics, gapMhz);
  const isRaw = isSteady(steps, meanMhz) && gains.every((gain) => gain === 1);

  const corrected: Gpm['corrected'] = {};
  SM_METRICS.forEach(({ name }, column) => {
    const answer = raw[name];
    if (answer === undefined) return;
    const ratio = (step: Step) => step.ratios[column] ?? 0;
    // Only the shift comes from the steps, so a misjudged step cannot pull a steady load off raw.
    const byTime = meanByTime(steps, (step, index) => ratio(step) * (gains[index] ?? 1));
    const shift = isRaw ? 0 : round(byTime - meanByCycles(steps, ratio), 4);
    corrected[name] = Number.isNaN(shift)
      ? 'failed'
      : mapReading(answer, (value) => clamp(value + shift, 0, 100));
  });

  const activity = window.hasClock ? (raw.SM_UTIL ?? 'unsupported') : 'unsupported';
  const waitingPercent = round(
    meanByTime(steps, (step) => (step.isWaiting && measureActivity(step) > 0 ? 100 : 0)),
    1,
  );
  const ceiling = valueOf(corrected.SM_UTIL) ?? 100;
  return {
    raw,
    corrected,
    ofPeakPercent: mapReading(activity, (percent) =>
      mapReading(maxMhz, (max) => round(computeOfPeak(percent, ceiling, meanMhz, max), 4)),
    ),
    effectiveSmClockMhz: window.hasClock ? round(meanMhz, 1) : 'unsupported',
    isClockUpperBound: !window.isTrusted,
    points: buildPoints(window, gains),
    ...(waitingPercent > 0 && { waitingPercent }),
    ...(window.isEstimate && { isEstimate: true }),
  };
}
