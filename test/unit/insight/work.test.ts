import { readFileSync } from 'node:fs';
import { parse } from 'csv-parse/sync';
import { describe, expect, it } from 'vitest';
import { isUpperBound, meanOver } from '../../../src/insight/subject.ts';
import { describeVerdict } from '../../../src/insight/verdict-text.ts';
import { findMainRates, forPrecision, getMetric } from '../../../src/model/metrics.ts';
import { buildTimeline, deviceWith, frameWith, steadyGpm } from '../../support/frames.ts';
import { processWith, verdictsAfter } from '../../support/runs.ts';
import { simulate, traceFrames } from '../../support/simulate.ts';
import { readTrace, tracePath, weighted } from '../../support/trace.ts';

const rows = readTrace(tracePath('h100-work'));
const LOADS = parse(readFileSync(tracePath('h100-work-truth')), { columns: true, cast: true });
const KINDS = {
  bf16: 'throttled compute-bound',
  fp32: 'compute-bound',
  decode: 'memory-bound',
  copy: 'memory-bound',
  llama: 'throttled mixed',
  starved: 'starved throttled mixed',
};

describe.each([10, 45, 80])('PyTorch work on an H100, polled at a phase of %i ms', (phaseMs) => {
  const windows = traceFrames(rows, { phaseMs }, { processes: [processWith()] });

  /** With a margin, since the counters show work a little late. */
  function subjectOf({ load, start_s, end_s }, marginS = 0) {
    const timeline = buildTimeline(
      windows.filter(({ startS }) => startS < end_s + 1.2).map(({ frame }) => frame),
    );
    const [fromMs, toMs] = [start_s - marginS, end_s + marginS].map(
      (s) => 1000 * (s - windows[0].startS),
    );
    const precision = ['tf32', 'fp8'].includes(load) ? load : 'bf16';
    return { timeline, target: { device: timeline.frame.devices[0] }, fromMs, toMs, precision };
  }

  it.each(LOADS)('has the rates of $load', (truth) => {
    const subject = subjectOf(truth, 1.2);
    const ofWork = (subject.toMs - subject.fromMs) / 1000 / (truth.end_s - truth.start_s);
    if (truth.dram_gbs) {
      const rate = meanOver(subjectOf(truth, -1.2), getMetric('DRAM_GB_PER_SEC'));
      expect(Math.abs(rate / truth.dram_gbs - 1)).toBeLessThan(0.01);
    } else {
      const [pipe] = findMainRates((each) => meanOver(subject, each), subject.precision);
      const teraflops = meanOver(subject, pipe);
      expect(Math.abs((teraflops * ofWork) / truth.tflops - 1)).toBeLessThan(0.03);
      expect(isUpperBound(subject, pipe)).toBe(false);
    }
  });

  it.each(LOADS.filter(({ load }) => load in KINDS))('has the verdicts of $load', (truth) => {
    const own = windows.filter(
      ({ startS, endS }) => startS > truth.start_s + 0.3 && endS < truth.end_s,
    );
    const verdicts = verdictsAfter(own.map(({ frame }) => frame));
    expect(verdicts.map(({ kind }) => kind).join(' ')).toBe(KINDS[truth.load]);
    if (truth.load === 'starved')
      expect(describeVerdict(verdicts[0]).text).toMatch(
        /^starved (5[4-9]|6[01])% of the time, idle 0\.3[3-8] s in every 0\.6\d? s$/,
      );
  });
});

it.each([10, 60])(
  "gives the driver's own raw answer for the last %i s, at every second",
  (seconds) => {
    const windows = simulate(readTrace(tracePath('h100')));
    const timeline = buildTimeline([]);
    windows.forEach(({ gpm }, n) => {
      const device = deviceWith({ gpm });
      timeline.add(frameWith([device], n));
      if (n + 1 < seconds) return;
      const span = { fromMs: timeline.endMs - 1000 * seconds, toMs: timeline.endMs };
      const raw = meanOver({ timeline, target: { device }, ...span }, getMetric('SM_UTIL'));
      const own = windows.slice(n + 1 - seconds, n + 1).flatMap((window) => window.rows);
      expect(Math.abs(raw - weighted(own, 'sm', 'sm_mcycles'))).toBeLessThan(1);
    });
  },
);

describe('one window', () => {
  const H100 = { smCount: 100, computeCapability: '9.0', maxSmClockMhz: 2000 };
  const read = (name, metrics, fields = {}, precision = 'bf16') =>
    forPrecision([getMetric(name)], precision)[0].read({
      device: deviceWith({ ...H100, gpm: steadyGpm(90, 1000, metrics), ...fields }),
    });
  const HALF = { ANY_TENSOR_UTIL: 50 };

  it('is read at any precision that the card has', () => {
    expect(read('TENSOR_TFLOPS', HALF)).toBeCloseTo(204.8);
    expect(read('TENSOR_TFLOPS', HALF, {}, 'fp8')).toBeCloseTo(409.6);
    expect(read('TENSOR_TFLOPS', HALF, {}, 'fp4')).toBe('unsupported');
  });

  it('gives integer work a rate of its own', () => {
    const integers = { ...HALF, IMMA_TENSOR_UTIL: 50 };
    expect(read('TENSOR_TFLOPS', integers)).toBe(0);
    expect(read('TENSOR_INT8_TOPS', integers)).toBeCloseTo(409.6);
    expect(read('TENSOR_TFLOPS', integers, {}, 'int8')).toBeCloseTo(409.6);
  });

  it('does not take double precision on tensor cores for the declared one', () => {
    const doubles = { ...HALF, DFMA_TENSOR_UTIL: 50, FP64_UTIL: 0 };
    expect(read('TENSOR_TFLOPS', doubles)).toBe(0);
    expect(read('FP64_TFLOPS', doubles)).toBeCloseTo(12.8);
  });

  it.each([{ computeCapability: '12.0' }, { name: 'NVIDIA H20' }, { smCount: undefined }])(
    'has a share of peak and no TFLOP/s for %j',
    (fields) => {
      expect(read('TENSOR_TFLOPS', HALF, fields)).toBeTypeOf('string');
      expect(read('ANY_TENSOR_UTIL_OF_PEAK', HALF, fields)).toBe(25);
    },
  );

  it("gives a slice its own share of the card's bandwidth", () => {
    const slice = {
      gpuInstanceId: 1,
      computeInstanceId: 0,
      memory: { totalBytes: 19.6 },
      gpm: steadyGpm(90, 1000, { DRAM_BW_UTIL: 50 }),
    };
    const rate = (totalBytes) =>
      getMetric('DRAM_GB_PER_SEC').read({
        device: deviceWith({
          memory: { totalBytes },
          memoryClockMhz: 2500,
          memoryBusBits: 5120,
          slices: [slice],
        }),
        slice,
      });
    expect([rate(79.6), rate(19.6)]).toEqual([400, 'no-permission']);
  });
});

describe('waiting for a peer, on an H100', () => {
  function measureWaiting(trace: string) {
    const all = readTrace(tracePath(trace));
    const names = parse(readFileSync(tracePath(trace)), { columns: true }).map(({ load }) => load);
    const loadOf = new Map(all.map((row, n) => [row, names[n]]));
    const windows = simulate(all, {});
    return Object.fromEntries(
      [...new Set(names)]
        .filter((name) => name && name !== 'lead')
        .map((name) => {
          const own = windows.filter(({ rows }) => rows.every((row) => loadOf.get(row) === name));
          const sum = own.reduce((total, { gpm }) => total + (gpm.waitingPercent ?? 0), 0);
          return [name, Math.round(sum / own.length)];
        }),
    );
  }

  it('is all of a hang, and the whole steps that a late rank costs', () => {
    expect(measureWaiting('h100-nccl')).toEqual({
      'hang-nccl': expect.closeTo(100, -1),
      'late-nccl': expect.closeTo(37, -1),
    });
  });

  it('is none of any other job', () => {
    const waiting = Object.entries(measureWaiting('h100-jobs')).filter(([, percent]) => percent);
    expect(waiting).toEqual([['hang', expect.closeTo(77, -1)]]);
  });
});
