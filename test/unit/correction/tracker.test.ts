import fc from 'fast-check';
import { expect, it } from 'vitest';
import { MAX_POINTS } from '../../../src/model/frame-limits.ts';
import { GpmTracker } from '../../../src/nvml/correction/tracker.ts';
import { simulate, traceCounters } from '../../support/simulate.ts';
import { mean, total, traceOf, truthOf, weighted } from '../../support/trace.ts';

const anyIntervals = (mhz) =>
  fc.array(
    fc.tuple(
      fc.integer({ min: 3, max: 25 }),
      fc.oneof(fc.constant(0), fc.integer({ min: 0, max: 100 })),
      mhz,
    ),
    { minLength: 8, maxLength: 20 },
  );
const anyClock = fc.integer({ min: 210, max: 2600 });
const anyPolling = fc.record({
  windowMs: fc.constantFrom(200, 250, 1000, 1730),
  phaseMs: fc.integer({ min: 0, max: 99 }),
});

it('reads a 2 s job on a sleeping card as 20%, where the driver says 59%', () => {
  const [{ gpm }] = simulate(
    traceOf([
      [41, 0, 345],
      [20, 100, 1980],
      [50, 0, 345],
    ]),
    { windowMs: 10_000 },
  );
  expect(gpm.raw.SM_UTIL).toBeCloseTo((100 * 2 * 1980) / (2 * 1980 + 8 * 345), 6);
  expect(gpm.corrected.SM_UTIL).toBeCloseTo(20, 2);
  expect(gpm.corrected.SM_OCCUPANCY).toBeCloseTo(10, 2);
  expect(gpm.ofPeakPercent).toBeCloseTo(20, 2);
  expect(gpm.effectiveSmClockMhz).toBeCloseTo(672, 0);
});

it('leaves a throttled, always busy card at 100, and shows the loss in the share of peak', () => {
  const [{ gpm }] = simulate(traceOf([[15, 100, 1610]]));
  expect([gpm.raw.SM_UTIL, gpm.corrected.SM_UTIL]).toEqual([100, 100]);
  expect(gpm.ofPeakPercent).toBeCloseTo(81.3, 1);
});

it('finds the true clock where the reading overstates it under load', () => {
  const { gpm } = simulate(
    traceOf([
      [10, 50, 1980],
      [10, 0, 1980],
      [25, 100, 1650, 1800],
    ]),
  ).at(-1);
  expect(gpm.effectiveSmClockMhz / 1650).toBeCloseTo(1, 2);
});

it('does not count a repeated latch as idle time', () => {
  const rows = traceOf([
    [12, 0, 345],
    [6, 100, 1980],
    [14, 0, 345],
  ]);
  Object.assign(rows[14], { latches: 0, sm: 0, graphics: 0, sm_mcycles: 0, sys_cycles: 0 });
  Object.assign(rows[15], { latches: 2, sm_mcycles: 396, sys_cycles: 2 });
  expect(simulate(rows)[1].gpm.corrected.SM_UTIL).toBeCloseTo(60, 1);
});

it('has no figures for a window in which the counters never moved', () => {
  const rows = traceOf([
    [11, 50, 1980],
    [15, 0, 0, 1980],
  ]);
  expect(simulate(rows).map(({ gpm }) => gpm.raw?.SM_UTIL ?? gpm)).toEqual([50, 'not-collected']);
});

it('merges the points of a long window, and keeps their mean', () => {
  const [{ gpm }] = simulate(
    traceOf([
      [700, 0, 345],
      [300, 80, 1980],
      [300, 10, 900],
    ]),
    { windowMs: 120_000 },
  );
  expect(gpm.points.length).toBeLessThanOrEqual(MAX_POINTS);
  expect(weighted(gpm.points, 'rawPercent', 'megacycles')).toBeCloseTo(gpm.raw.SM_UTIL, 1);
  expect(total(gpm.points, (point) => point.durationMs)).toBe(120_000);
});

it('holds a few samples however long it runs, and none after a restart', () => {
  const counters = traceCounters(traceOf([[2000, 30, 1980]]));
  const tracker = new GpmTracker(counters);
  for (let step = 0; step < 2000; step++, counters.state.row++) {
    tracker.step(step * 100, 1980, () => false);
    if (step % 10 === 0) {
      tracker.endWindow();
      tracker.read(1980);
    }
    expect(counters.state.live).toBeLessThanOrEqual(4);
  }
  tracker.restart();
  expect(counters.state.live).toBe(0);
});

it('equals raw at a steady clock, whatever the load', () => {
  const steady = anyClock.chain((mhz) => anyIntervals(fc.constant(mhz)));
  const property = fc.property(steady, anyPolling, (intervals, polling) => {
    for (const { gpm } of simulate(traceOf(intervals), polling)) {
      expect(gpm.corrected.SM_UTIL).toBeCloseTo(gpm.raw.SM_UTIL, 9);
    }
  });
  fc.assert(property, { seed: 1 });
});

it('stays within 0 to 100 and near the truth, whatever the load and the clock', () => {
  const property = fc.property(anyIntervals(anyClock), anyPolling, (intervals, polling) => {
    const windows = simulate(traceOf(intervals), { ...polling, maxMhz: 2600 });
    for (const { gpm } of windows) {
      for (const percent of [...Object.values(gpm.corrected), gpm.ofPeakPercent]) {
        expect(percent).toBeGreaterThanOrEqual(0);
        expect(percent).toBeLessThanOrEqual(100);
      }
    }
    for (const { gpm } of windows)
      expect(gpm.ofPeakPercent).toBeLessThan(gpm.corrected.SM_UTIL + 1e-4);
    const errors = windows.map(({ gpm, rows }) => Math.abs(gpm.corrected.SM_UTIL - truthOf(rows)));
    expect(mean(errors)).toBeLessThan(0.5);
  });
  fc.assert(property, { seed: 2 });
});

it('gives a window the same figures when it is read some steps late', () => {
  const rows = traceOf([
    [8, 0, 345],
    [9, 100, 1980],
    [20, 30, 900],
  ]);
  const windowsRead = (stepsLate: number) => {
    const counters = traceCounters(rows);
    const tracker = new GpmTracker(counters);
    const windows = rows.flatMap(({ sm_mhz }, step) => {
      counters.state.row = step;
      tracker.step(100 * step, sm_mhz, () => false);
      if (step % 10 === 0) tracker.endWindow();
      return step % 10 === stepsLate ? [tracker.read(1980)] : [];
    });
    return { windows, samplesHeld: counters.state.live };
  };
  const prompt = windowsRead(0);
  expect(prompt.windows.slice(1).map(({ points }) => points.length)).toEqual([10, 10, 10]);
  expect(windowsRead(3)).toEqual(prompt);
});
