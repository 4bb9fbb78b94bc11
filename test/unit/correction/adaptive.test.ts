import fc from 'fast-check';
import { expect, it } from 'vitest';
import { measureSampling } from '../../support/adaptive.ts';
import { simulate } from '../../support/simulate.ts';
import { readTrace, total, traceOf, tracePath, truthOf } from '../../support/trace.ts';

const adaptively = (intervals, polling = {}) =>
  simulate(traceOf(intervals), { adaptive: true, ...polling });
const secondsOf = ({ startMs, endMs }) => Math.round(endMs - startMs) / 1000;
const shapeOf = ({ gpm }) =>
  gpm.points.map((point) => [point.durationMs, Math.round(point.correctedPercent)]);

it('samples a steady load once a second after 3 s, in windows of 5 s', () => {
  const windows = adaptively([[185, 95, 1750]]);
  expect(windows.map(secondsOf)).toEqual([1, 1, 1, 5, 5, 5]);
  expect(windows.map(({ samples }) => samples)).toEqual([10, 10, 10, 5, 5, 5]);
  for (const { gpm } of windows) {
    expect(gpm.corrected.SM_UTIL).toBeCloseTo(95, 6);
    expect(gpm.isEstimate).toBeUndefined();
  }
});

it('keeps a length of window that was chosen', () => {
  const windows = adaptively([[105, 95, 1750]], { windowMs: 2000 });
  expect(windows.map(secondsOf)).toEqual([2, 2, 2, 2, 2]);
  expect(windows.at(-1).samples).toBe(2);
});

it('samples a sleeping card only as a window ends, and fast once it wakes', () => {
  const windows = adaptively([
    [145, 0, 345],
    [25, 0, 1980],
  ]);
  expect(windows.slice(3).map(secondsOf)).toEqual([5, 5, 2, 1]);
  expect(windows.slice(3).map(({ samples }) => samples)).toEqual([1, 1, 1, 10]);
});

it('finds where a throttled load ended, and marks that one window as an estimate', () => {
  const windows = adaptively([
    [10, 0, 1980],
    [65, 100, 1400],
    [30, 0, 1980],
  ]);
  const [cut, another] = windows.filter(({ gpm }) => gpm.isEstimate);
  expect(another).toBeUndefined();
  expect(Math.round(cut.endMs)).toBe(8050);
  expect(cut.gpm.corrected.SM_UTIL).toBeCloseTo(truthOf(cut.rows), 1);
  expect(truthOf(cut.rows) - cut.gpm.raw.SM_UTIL).toBeGreaterThan(4);
  expect(total(shapeOf(cut).slice(-2), ([ms, percent]) => (percent ? 0 : ms))).toBe(600);
});

it('does not take the spin after a load for idle time', () => {
  const windows = adaptively([
    [10, 0, 1980],
    [65, 88, 1550],
    [30, 18, 1980],
  ]);
  expect(shapeOf(windows.find(({ gpm }) => gpm.isEstimate)).at(-1)).toEqual([600, 18]);
});

it('stays fast while a GPU that is always busy swings between work and waiting', () => {
  const rows = readTrace(tracePath('h100-nccl'));
  const late = simulate(rows, { adaptive: true }).filter(
    ({ startMs, endMs }) => startMs > 41_000 && endMs < 53_000,
  );
  expect(late).toHaveLength(11);
  for (const { samples } of late) expect(samples).toBeGreaterThanOrEqual(10);
});

it('finds within a minute that a light load has begun to swing around the same mean', () => {
  const swings = Array.from({ length: 140 }, (_, n) => [5, n % 2 ? 100 : 0, 1980]);
  const windows = adaptively([[51, 50, 1980], ...swings]);
  expect(windows.find(({ startMs }) => startMs > 10_000).samples).toBe(5);
  expect(shapeOf(windows.find(({ startMs }) => startMs > 65_000))).toHaveLength(10);
});

it('loses no time, and is off by under a point, wherever a load ends', () => {
  const property = fc.property(
    fc.integer({ min: 35, max: 120 }),
    fc.integer({ min: 1, max: 100 }),
    fc.integer({ min: 1100, max: 1980 }),
    fc.integer({ min: 0, max: 99 }),
    (latches, activity, mhz, phaseMs) => {
      const load = [
        [5, 50, 1980],
        [10, 0, 1980],
        [latches, activity, mhz],
        [60, 0, 1980],
      ];
      for (const window of adaptively(load, { phaseMs })) {
        const { gpm, rows } = window;
        const error = Math.abs(gpm.corrected.SM_UTIL - truthOf(rows));
        expect(error * secondsOf(window)).toBeLessThan(1);
        expect(total(gpm.points, (point) => point.durationMs)).toBe(100 * rows.length);
      }
    },
  );
  fc.assert(property, { seed: 1 });
});

it.each([
  ['h100-work', 0.25, 2],
  ['h100-nccl', 0.4, 3.5],
])('is nearly as good as fast sampling on %s', (trace, meanError, endError) => {
  const result = measureSampling(readTrace(tracePath(trace)));
  expect(result.samplesPerSecond).toBeLessThan(7.5);
  expect(result.error).toBeLessThan(meanError);
  expect(result.clockError).toBeLessThan(0.5);
  expect(result.endError.max).toBeLessThan(endError);
  expect(result.stallOffMs.max).toBeLessThan(150);
  expect(result.stallSeenMs.max).toBeLessThan(1100);
});
