import { describe, expect, it } from 'vitest';
import { simulate } from '../../support/simulate.ts';
import {
  mean,
  computeOfPeak,
  percentile,
  readLoads,
  readTrace,
  tracePath,
  truthOf,
  withLongPauses,
} from '../../support/trace.ts';

/** Timers fire up to 2 ms late. */
const lateness = (tick: number) => ((tick * 7919) % 13) / 6;

const CASES = [
  { trace: 'h100', windowMs: 1000, maxMhz: 1980, meanError: 0.5, maxError: 2 },
  { trace: 'h100', windowMs: 10_000, maxMhz: 1980, meanError: 0.5, maxError: 2 },
  { trace: 'laptop-simulated', windowMs: 1000, maxMhz: 2610, meanError: 0.8, maxError: 3 },
];

describe.each(CASES.flatMap((each) => ['its own', 'long'].map((pauses) => ({ ...each, pauses }))))(
  '$trace with $pauses pauses, in windows of $windowMs ms',
  ({ trace, pauses, windowMs, maxMhz, meanError, maxError }) => {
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
        maxError,
      );
      expect(Math.min(...raw.map(mean))).toBeGreaterThan(2);
    });

    it('gives the share of peak to within a point', () => {
      const ofPeak = errors(({ gpm, rows }) => gpm.ofPeakPercent - computeOfPeak(rows, maxMhz));
      expect(Math.max(...ofPeak.map(mean))).toBeLessThanOrEqual(1);
    });
  },
);

describe.each([1000, 10_000])('short kernels, in windows of %d ms', (windowMs) => {
  const rows = readTrace(tracePath('h100-short'));
  const runs = Array.from({ length: 20 }, (_, n) =>
    simulate(rows, { windowMs, phaseMs: n * (windowMs / 20 + 5.03), lateness }),
  );
  const errorOf = ({ gpm, rows }) => Math.abs(gpm.corrected.SM_UTIL - truthOf(rows));

  it('are 0.9 off at most on average, at every polling phase', () => {
    for (const windows of runs) {
      const working = windows.filter((window) => truthOf(window.rows) > 0);
      expect(mean(working.map(errorOf))).toBeLessThanOrEqual(0.9);
    }
  });

  // Each load lasts 5 s, so no longer window lies inside one.
  if (windowMs > 1000) return;
  it('are within 0.6 from 50 to 200 µs, and left alone when cold', () => {
    for (const windows of runs) {
      const errors = readLoads('h100-short').map(({ load, true_sm }) => {
        const inside = windows.filter(({ rows }) => rows.every((row) => row.true_sm === true_sm));
        const error = mean(inside.map(errorOf));
        if (/^burn:(50|200):/.test(load)) expect(error).toBeLessThanOrEqual(0.6);
        if (load.startsWith('spin')) expect(error).toBeLessThanOrEqual(0.1);
        return error;
      });
      expect(mean(errors)).toBeLessThanOrEqual(0.9);
    }
  });
});

it.each([10, 45, 80])(
  'knows the true clock of each real job that it watched start, at a phase of %i ms',
  (phaseMs) => {
    const rows = readTrace(tracePath('h100-jobs'));
    for (const [fromS, workS, endS] of [
      [175, 185, 194],
      [237, 248, 257],
      [372, 387, 406],
    ]) {
      const own = rows
        .filter((row) => row.visible_s > fromS && row.visible_s < endS)
        .map((row) => ({ ...row, visible_s: row.visible_s - fromS }));
      for (const { gpm, rows: counted } of simulate(own, { phaseMs }).filter(
        ({ startMs }) => startMs > 1000 * (workS - fromS),
      )) {
        const [cycles, latches] = ['sm_mcycles', 'latches'].map((column) =>
          counted.reduce((sum, row) => sum + row[column], 0),
        );
        expect(gpm.isClockUpperBound).toBe(false);
        expect(Math.abs(gpm.effectiveSmClockMhz / ((10 * cycles) / latches) - 1)).toBeLessThan(
          0.015,
        );
      }
    }
  },
);
