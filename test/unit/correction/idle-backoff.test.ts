import fc from 'fast-check';
import { expect, it } from 'vitest';
import { simulate } from '../../support/simulate.ts';
import { total, traceOf, truthOf } from '../../support/trace.ts';

const measureActivity = ({ gpm }) => gpm.points.map((point) => point.correctedPercent);

it('samples an idle card once a second after 5 s, and still gives a point for each latch', () => {
  const windows = simulate(traceOf([[95, 0, 345]]));
  expect(windows.map(({ samples }) => samples)).toEqual([10, 10, 10, 10, 10, 2, 1, 1, 1]);
  const { points, effectiveSmClockMhz } = windows.at(-1).gpm;
  expect(points.map(({ atMs }) => atMs)).toEqual([
    100, 200, 300, 400, 500, 600, 700, 800, 900, 1000,
  ]);
  expect(effectiveSmClockMhz).toBe(345);
});

it('samples it once a second within a long window too', () => {
  expect(simulate(traceOf([[205, 0, 345]]), { windowMs: 10_000 })[1].samples).toBe(10);
});

it('never rests while there is any activity, or while the clock moves', () => {
  const swings = Array.from({ length: 10 }, (_, n) => [10, 0, n % 2 ? 345 : 360]);
  for (const rows of [traceOf([[100, 0.01, 1980]]), traceOf(swings)]) {
    expect(new Set(simulate(rows).map(({ samples }) => samples))).toEqual(new Set([10]));
  }
});

it('puts the start of a job in its own latch, where the clock rises with it', () => {
  const window = simulate(
    traceOf([
      [85, 0, 210],
      [10, 60, 2600],
    ]),
  )[8];
  expect(window.samples).toBe(6);
  expect(measureActivity(window)).toEqual([0, 0, 0, 0, 60, 60, 60, 60, 60, 60]);
  expect(window.gpm.corrected.SM_UTIL).toBeCloseTo(36, 3);
});

it('counts work too short for any other reading to show, and then samples every latch', () => {
  const windows = simulate(
    traceOf([
      [83, 0, 1980],
      [1, 30, 1980],
      [20, 0, 1980],
    ]),
  );
  expect(windows[8].gpm.corrected.SM_UTIL).toBeCloseTo(3, 6);
  expect(windows.slice(8).map(({ samples }) => samples)).toEqual([1, 10]);
});

it('loses no work and no time, wherever a job starts after a rest', () => {
  const anyJob = fc.tuple(
    fc.integer({ min: 1, max: 25 }),
    fc.integer({ min: 1, max: 100 }),
    fc.constantFrom(345, 900, 1980),
  );
  const property = fc.property(
    fc.integer({ min: 60, max: 130 }),
    fc.constantFrom(345, 1980),
    anyJob,
    fc.constantFrom(200, 1000, 3000),
    (idleLatches, idleMhz, job, windowMs) => {
      const rows = traceOf([[10, 50, idleMhz], [idleLatches, 0, idleMhz], job, [40, 0, idleMhz]]);
      for (const { gpm, rows: own } of simulate(rows, { windowMs })) {
        expect(gpm.corrected.SM_UTIL).toBeCloseTo(truthOf(own), 1);
        expect(total(gpm.points, (point) => point.durationMs)).toBe(windowMs);
      }
    },
  );
  fc.assert(property, { seed: 1 });
});
