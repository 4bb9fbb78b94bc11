import { describe, expect, it } from 'vitest';
import { simulate } from '../../support/simulate.ts';
import { readLoads, readTrace, total, traceOf, tracePath, type Row } from '../../support/trace.ts';

const work = readTrace(tracePath('h100-work'));
const short = readTrace(tracePath('h100-short'));

const between = (rows: Row[], fromS: number, toS: number) =>
  rows.filter((row) => row.visible_s >= fromS && row.visible_s < toS);
const retimed = (rows: Row[]) => rows.map((row, n) => ({ ...row, visible_s: n / 10 }));
const looped = (rows: Row[], length: number) =>
  Array.from({ length }, (_, n) => rows[n % rows.length]);
/** The effective clock against the true one. */
const excessOf = ({ gpm, rows }) =>
  (gpm.effectiveSmClockMhz * total(rows, (row) => row.latches)) /
  total(rows, (row) => 10 * row.sm_mcycles);
const boundsOf = (windows) => windows.map(({ gpm }) => gpm.isClockUpperBound);

describe('TFLOP/s from the effective clock', () => {
  const windows = simulate(work);
  const truths = Object.fromEntries(readLoads('h100-work').map((truth) => [truth.load, truth]));

  it.each([
    ['bf16', 'ANY_TENSOR_UTIL', 4096],
    ['tf32', 'ANY_TENSOR_UTIL', 2048],
    ['fp8', 'ANY_TENSOR_UTIL', 8192],
    ['fp32', 'FP32_UTIL', 256],
    ['attention', 'ANY_TENSOR_UTIL', 4096],
    ['llama', 'ANY_TENSOR_UTIL', 4096],
    ['starved', 'ANY_TENSOR_UTIL', 4096],
  ])('is within 3%% for %s', (load, pipe, flops) => {
    const { start_s, end_s, tflops } = truths[load];
    const own = windows.filter(
      ({ endMs }) => endMs > 1000 * start_s && endMs < 1000 * end_s + 1300,
    );
    const megacycles = total(own, ({ gpm }) => (gpm.raw[pipe] / 100) * gpm.effectiveSmClockMhz);
    const ours = (megacycles * 132 * flops) / 1e6 / (end_s - start_s);
    expect(Math.abs(ours / tflops - 1)).toBeLessThan(0.03);
    expect(boundsOf(own)).not.toContain(true);
  });
});

it('is an upper bound after a start under training, and exact after the first pause', () => {
  const windows = simulate(retimed(between(work, 106, 116)));
  expect(boundsOf(windows)).toEqual([true, true, true, true, true, false, false, false, false]);
  for (const window of windows.slice(0, 5)) expect(excessOf(window)).toBeGreaterThan(1.04);
  for (const window of windows.slice(5)) expect(excessOf(window)).toBeCloseTo(1, 2);
});

it('does not trust a clock that stands still under short hot kernels', () => {
  const windows = simulate(retimed(between(short, 40.5, 45)));
  expect(boundsOf(windows)).toEqual([true, true, true, true]);
});

it('trusts an idle card, and one whose work does no arithmetic', () => {
  expect(boundsOf(simulate(traceOf([[25, 0, 345]])))).toEqual([false, false]);
  for (const rows of [between(short, 70, 73), between(work, 72, 75)]) {
    expect(boundsOf(simulate(retimed(rows)))).toEqual([false, false]);
  }
});

it('does not trust a moment of idleness, whose length it could only guess', () => {
  const rows = traceOf([
    [6, 0, 1980],
    [20, 90, 1800, 1980],
  ]);
  expect(boundsOf(simulate(rows))).toEqual([true, true]);
});

it.each([
  ['training', between(work, 106, 111)],
  ['short kernels', between(short, 26, 30)],
  ['an exactly constant load', traceOf([[1, 100, 1650, 1815]])],
])('keeps its scale through an hour of %s, where the reading is high', (_, load) => {
  const rows = retimed([...traceOf([[30, 0, 1980]]), ...looped(load, 36_000)]);
  const last = simulate(rows, { windowMs: 10_000 }).at(-1);
  expect(last.gpm.isClockUpperBound).toBe(false);
  expect(excessOf(last)).toBeCloseTo(1, 2);
});

describe('a slice', () => {
  const asSlice = (intervals) => simulate(traceOf(intervals), { isSlice: true });

  it('does not take its own idleness for that of the card', () => {
    const windows = asSlice([
      [10, 50, 1800, 1980],
      [30, 0, 1800, 1980],
    ]);
    expect(boundsOf(windows)).toEqual([true, true, true]);
  });

  it('keeps the least bound that it has seen, when a neighbour heats the card', () => {
    const last = asSlice([
      [10, 50, 1980],
      [10, 0, 1980],
      [300, 0, 1800, 1980],
    ]).at(-1);
    expect(excessOf(last)).toBeGreaterThanOrEqual(1);
    expect(excessOf(last)).toBeLessThan(1.011);
  });

  it('trusts a sleeping card, and does not blame its own gaps for the loss of a neighbour', () => {
    const load = traceOf([[40, 40, 1800, 1980]]).map((row) => ({ ...row, graphics: 40 }));
    const rows = retimed([
      ...traceOf([
        [10, 50, 1980],
        [10, 0, 345],
      ]),
      ...load,
    ]);
    const last = simulate(rows, { isSlice: true }).at(-1);
    expect(last.gpm.isClockUpperBound).toBe(false);
    expect(excessOf(last)).toBeCloseTo(1, 3);
    expect(last.gpm.corrected.SM_UTIL).toBeCloseTo(40, 6);
  });
});
