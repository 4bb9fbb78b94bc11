import { beforeAll, describe, expect, it } from 'vitest';
import {
  mean,
  computeOfPeak,
  percentile,
  readLoads,
  total,
  truthOf,
  weighted,
} from '../../support/trace.ts';
import { measure, type Window } from './measure.ts';

const SECONDS = 90;
/** Until the scale of cycles has met a still clock, windows' weights may be some percent off. */
const SETTLING_MS = 10_000;
const CASES = [
  { trace: 'h100', intervalMs: 1000, meanLimit: 0.5, p95Limit: 2 },
  { trace: 'h100', intervalMs: 10_000, meanLimit: 0.5, p95Limit: 2 },
  { trace: 'laptop-simulated', intervalMs: 1000, meanLimit: 0.8, p95Limit: 3 },
  // Kernels of milliseconds stay up to 3 points low, so raw is less far behind.
  { trace: 'h100-short', intervalMs: 1000, meanLimit: 0.9, p95Limit: 3, rawTimes: 2 },
  { trace: 'h100-short', intervalMs: 10_000, meanLimit: 0.9, p95Limit: 3, rawTimes: 2 },
].map((limits, n) => ({ rawTimes: 3, ...limits, n }));

let runs: Awaited<ReturnType<typeof measure>>[];

beforeAll(async () => {
  runs = await Promise.all(CASES.map((each) => measure(each.trace, each.intervalMs, SECONDS)));
});

/** Over the windows that hold any work, and whose truth the trace knows. */
const errorsOf = (windows: Window[], kind: 'raw' | 'corrected') =>
  windows
    .filter(({ rows }) => truthOf(rows) > 0)
    .map(({ gpm, rows }) => Math.abs(Number(gpm[kind].SM_UTIL) - truthOf(rows)));

describe.each(CASES)('$trace in windows of $intervalMs ms', (limits) => {
  const { trace, intervalMs, n } = limits;
  const title = `${trace}, ${intervalMs} ms:`;
  const windows = () => runs[n].phases.flat();

  it('has figures for its windows, and nothing to complain of', () => {
    const { phases, stderr } = runs[n];
    for (const phase of phases) {
      expect(phase.length).toBeGreaterThanOrEqual((0.85 * SECONDS * 1000) / intervalMs);
    }
    expect(stderr).not.toContain('SM figures');
  });

  it('corrects SM activity to near the truth, at every phase', () => {
    const errors = errorsOf(windows(), 'corrected');
    const byPhase = runs[n].phases.map((phase) => mean(errorsOf(phase, 'corrected')));
    const raw = mean(errorsOf(windows(), 'raw'));
    console.log(
      `${title} ${errors.length} windows; mean error ${mean(errors).toFixed(2)},`,
      `95% within ${percentile(errors, 0.95).toFixed(2)}; raw ${raw.toFixed(2)};`,
      `by phase ${byPhase.map((error) => error.toFixed(2)).join(' ')}`,
    );
    expect(raw).toBeGreaterThan(limits.rawTimes * mean(errors));
    expect(Math.max(...byPhase)).toBeLessThanOrEqual(limits.meanLimit);
    expect(percentile(errors, 0.95)).toBeLessThanOrEqual(limits.p95Limit);
  });

  it("passes on the driver's raw answers untouched", () => {
    for (const { gpm, rows } of windows()) {
      expect(gpm.raw.SM_UTIL).toBeCloseTo(weighted(rows, 'sm', 'sm_mcycles'), 6);
      expect(gpm.raw.ANY_TENSOR_UTIL).toBeCloseTo(weighted(rows, 'tensor', 'sm_mcycles'), 6);
      expect(gpm.raw.GRAPHICS_UTIL).toBeCloseTo(weighted(rows, 'graphics', 'sys_cycles'), 4);
      expect(gpm.raw.DRAM_BW_UTIL).toBeCloseTo(mean(rows.map((row) => row.dram)), 6);
    }
  });

  it.each([10, 60])("gives the driver's raw over %d s from settled frames' points", (seconds) => {
    const length = (1000 * seconds) / intervalMs;
    const settled = runs[n].phases.map((phase) => phase.slice(SETTLING_MS / intervalMs));
    const errors = settled.flatMap((phase) =>
      phase.slice(length - 1).map((_, first) => {
        const span = phase.slice(first, first + length);
        const points = span.flatMap(({ gpm }) => gpm.points);
        const raw =
          total(points, (point) => point.rawPercent * point.megacycles) /
          total(points, (point) => point.megacycles);
        const rows = span.flatMap((window) => window.rows);
        return Math.abs(raw - weighted(rows, 'sm', 'sm_mcycles'));
      }),
    );
    console.log(`${title} raw over ${seconds} s is at most ${Math.max(...errors).toFixed(3)} off`);
    expect(errors.length).toBeGreaterThan(0);
    expect(Math.max(...errors)).toBeLessThanOrEqual(1);
  });

  it('keeps every corrected figure within 0 to 100', () => {
    const figures = windows().flatMap(({ gpm }) => Object.values(gpm.corrected).map(Number));
    expect(Math.min(...figures)).toBeGreaterThanOrEqual(0);
    expect(Math.max(...figures)).toBeLessThanOrEqual(100);
  });

  it('gives activity as a share of peak', () => {
    const errors = windows()
      .filter(({ rows }) => rows.some((row) => row.sm > 0))
      .map(({ gpm, rows, maxMhz }) =>
        Math.abs(Number(gpm.ofPeakPercent) - computeOfPeak(rows, maxMhz)),
      );
    console.log(`${title} of-peak is ${mean(errors).toFixed(2)} off on average`);
    expect(mean(errors)).toBeLessThanOrEqual(1);
  });

  it('evaluates the two expensive metrics once a window, and bandwidth also where a spin begins', () => {
    const { frames, journal, phases } = runs[n];
    for (const id of [1, 10]) {
      const count = journal.evaluations.filter((evaluation) => evaluation.id === id).length;
      expect(count).toBeGreaterThanOrEqual(windows().length);
      expect(count).toBeLessThanOrEqual(
        (frames.length + 1) * phases.length + (id === 10 ? journal.samples.length / 10 : 0),
      );
    }
  });

  it('frees every sample but the few in use', () => {
    const { journal, phases } = runs[n];
    expect(journal.allocated).toBeGreaterThan(5 * SECONDS * phases.length);
    expect(journal.allocated - journal.freed).toBeLessThanOrEqual(4 * phases.length + 1);
  });
});

it('gives corrected equal to raw wherever the H100 held its clock', () => {
  const isSteady = ({ rows }: Window) =>
    rows.every((row) => Math.abs(row.sm_mcycles / rows[0].sm_mcycles - 1) < 0.001);
  const steady = runs[0].phases.flat().filter((window) => isSteady(window));
  const busy = steady.filter(({ gpm }) => Number(gpm.raw.SM_UTIL) > 0);
  expect(busy.length).toBeGreaterThan(20);
  for (const { gpm } of busy) expect(gpm.corrected.SM_UTIL).toBeCloseTo(Number(gpm.raw.SM_UTIL), 2);
});

it.each(readLoads('h100-short').filter(({ load }) => /^burn:(50|200):/.test(load)))(
  'corrects $load to within 0.6, at every phase',
  ({ true_sm }) => {
    for (const phase of runs[3].phases) {
      const inside = phase.filter(({ rows }) => rows.every((row) => row.true_sm === true_sm));
      expect(mean(errorsOf(inside, 'corrected'))).toBeLessThanOrEqual(0.6);
    }
  },
);
