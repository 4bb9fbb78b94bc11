import { describe, expect, it } from 'vitest';
import { simulate } from '../../support/simulate.ts';
import {
  mean,
  ofPeakOf,
  percentile,
  readTrace,
  tracePath,
  truthOf,
  withLongPauses,
} from '../../support/trace.ts';

/** Timers fire up to 2 ms late. */
const lateness = (tick: number) => ((tick * 7919) % 13) / 6;

const CASES = [
  { trace: 'h100', windowMs: 1000, maxMhz: 1980, meanError: 0.5, mostError: 2 },
  { trace: 'h100', windowMs: 10_000, maxMhz: 1980, meanError: 0.5, mostError: 2 },
  { trace: 'laptop-simulated', windowMs: 1000, maxMhz: 2610, meanError: 0.8, mostError: 3 },
];

describe.each(CASES.flatMap((each) => ['its own', 'long'].map((pauses) => ({ ...each, pauses }))))(
  '$trace with $pauses pauses, in windows of $windowMs ms',
  ({ trace, pauses, windowMs, maxMhz, meanError, mostError }) => {
    const recorded = readTrace(tracePath(trace));
    const rows = pauses === 'long' ? withLongPauses(recorded) : recorded;
    // They fall all over the window and all over a latch, its edge included.
    const phases = Array.from({ length: 50 }, (_, n) => n * (windowMs / 50 + 2.03));
    const runs = phases.map((phaseMs) =>
      simulate(rows, { windowMs, phaseMs, maxMhz, lateness }).filter(
        (window) => truthOf(window.rows) > 0,
      ),
    );
    const errors = (error) =>
      runs.map((windows) => windows.map((window) => Math.abs(error(window))));

    it('corrects to within the bounds at every polling phase, where raw does not', () => {
      const corrected = errors(({ gpm, rows }) => gpm.corrected.SM_UTIL - truthOf(rows));
      const raw = errors(({ gpm, rows }) => gpm.raw.SM_UTIL - truthOf(rows));
      expect(Math.max(...corrected.map(mean))).toBeLessThanOrEqual(meanError);
      expect(Math.max(...corrected.map((run) => percentile(run, 0.95)))).toBeLessThanOrEqual(
        mostError,
      );
      expect(Math.min(...raw.map(mean))).toBeGreaterThan(2);
    });

    it('gives the share of peak to within a point', () => {
      const ofPeak = errors(({ gpm, rows }) => gpm.ofPeakPercent - ofPeakOf(rows, maxMhz));
      expect(Math.max(...ofPeak.map(mean))).toBeLessThanOrEqual(1);
    });
  },
);
