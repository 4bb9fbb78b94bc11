import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { DAY_MS } from '../../src/base/units.ts';
import { Series } from '../../src/history/series.ts';
import { MEAN_POWER } from '../../src/history/states.ts';
import { fitting, HALF_HOUR, ONE_DAY } from '../../src/history/tiers.ts';
import { Timeline } from '../../src/history/timeline.ts';
import { GPM_METRICS, SM_METRICS } from '../../src/model/gpm-metrics.ts';
import { getMetric } from '../../src/model/metrics.ts';
import { buildTimeline, deviceWith, frameWith, steadyGpm } from '../support/frames.ts';
import { total } from '../support/trace.ts';

const over = (timeline, device, name, fromMs, toMs, columns = 1) =>
  timeline.query({ device }, getMetric(name), { fromMs, toMs }, columns);
const whole = (timeline, device, name) => over(timeline, device, name, 0, timeline.endMs)[0];

/** Windows, gaps and settings of the wall clock. Lengths are in units of one tier's bucket. */
const anyRun = fc.array(
  fc.record({
    length: fc.integer({ min: 1, max: 3 }),
    gap: fc.constantFrom(0, 0, 0, 2, 7),
    jumpMs: fc.constantFrom(0, 0, 0, -3_600_000, 86_400_000),
    percent: fc.oneof(fc.constant(0), fc.integer({ min: 0, max: 100 })),
    mhz: fc.constantFrom(345, 1500, 1980),
    watts: fc.constantFrom(70, 70, 70, 700, 'failed'),
    hasGpm: fc.constantFrom(true, true, true, false),
  }),
  { minLength: 1, maxLength: 30 },
);

function play(run, unitMs: number) {
  const timeline = new Timeline();
  let [timeMs, wallMs, sequence] = [0, 1.8e12, 0];
  const windows = run.map((step, n) => {
    const [gapMs, durationMs] = [n && step.gap * unitMs, step.length * unitMs];
    // Across a gap the wall clock is all that tells its length.
    wallMs += gapMs + durationMs + (gapMs ? 0 : step.jumpMs);
    sequence += gapMs ? 2 : 1;
    const gpm = step.hasGpm ? steadyGpm(step.percent, step.mhz, { durationMs }) : 'failed';
    const device = deviceWith({ gpm, powerWatts: step.watts });
    timeline.add({ ...frameWith([device], sequence, durationMs), endTimeMs: wallMs });
    timeMs += gapMs + durationMs;
    return { ...step, durationMs, fromMs: timeMs - durationMs, toMs: timeMs, wallMs };
  });
  return { timeline, windows };
}

const FROM_FRAMES = {
  SM_UTIL: ({ hasGpm, percent, mhz }) => hasGpm && [percent, mhz],
  SM_UTIL_CORRECTED: ({ hasGpm, percent }) => hasGpm && [percent, 1],
  SM_OCCUPANCY: ({ hasGpm, percent, mhz }) => hasGpm && [percent / 2, mhz],
  POWER: ({ watts }) => watts !== 'failed' && [watts, 1],
};

describe.each([1000, 10_000, 60_000, 300_000])('with windows in units of %i ms', (unitMs) => {
  it('gives any span as its frames do, across gaps and changes of the clock', () => {
    const property = fc.property(anyRun, fc.nat(), fc.nat(), (run, a, b) => {
      const { timeline, windows } = play(run, unitMs);
      const units = timeline.endMs / unitMs;
      const [fromMs, toMs] = [a % units, b % units]
        .sort((x, y) => x - y)
        .map((n, end) => (n + end) * unitMs);
      for (const [name, read] of Object.entries(FROM_FRAMES)) {
        const parts = windows.flatMap((window) => {
          const insideMs = Math.min(toMs, window.toMs) - Math.max(fromMs, window.fromMs);
          const [value, rate] = (insideMs > 0 && read(window)) || [];
          return rate ? [{ value, weight: rate * insideMs }] : [];
        });
        const [found] = over(timeline, deviceWith({}), name, fromMs, toMs);
        if (parts.length === 0) expect(found).toMatchObject({ weight: 0, mean: NaN });
        else {
          const values = parts.map(({ value }) => value);
          const mean = total(parts, (p) => p.value * p.weight) / total(parts, (p) => p.weight);
          expect(found.mean).toBeCloseTo(mean, 2);
          expect(found.min).toBeCloseTo(Math.min(...values), 3);
          expect(found.max).toBeCloseTo(Math.max(...values), 3);
        }
      }
      for (const { toMs, wallMs } of windows) expect(timeline.wallTimeAt(toMs)).toBe(wallMs);
    });
    fc.assert(property, { seed: unitMs, numRuns: 60 });
  });
});

it('gives the same from any tiers as from a list of every tick, once rings have wrapped', () => {
  const tiers = [
    [1, 8],
    [4, 6],
    [16, 100],
  ] as const;
  const steps = fc.array(fc.tuple(fc.nat(9), fc.integer({ min: 1, max: 20 }), fc.nat(100)), {
    minLength: 1,
    maxLength: 40,
  });
  const property = fc.property(steps, fc.nat(), fc.nat(4), (all, start, back) => {
    const [series, ticks] = [new Series(tiers), []];
    for (const [gap, length, value] of all) {
      ticks.push(...Array(gap).fill(NaN), ...Array(length).fill(value));
      series.add(ticks.length - length, ticks.length, value, length);
    }
    const [from, to] = [16 * Math.floor((start % ticks.length) / 16), ticks.length - back];
    const known = ticks.slice(from, Math.max(0, to)).filter(Number.isFinite);
    const { mean, weight, max } = series.summary(from, to);
    expect(weight).toBeCloseTo(known.length, 2);
    if (known.length === 0) return;
    expect(mean).toBeCloseTo(total(known, Number) / known.length, 2);
    expect(max).toBe(Math.max(...known));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

it('cuts SM activity inside a window, raw by cycles and corrected by time', () => {
  const devices = [steadyGpm(100, 1500), steadyGpm(0, 500)].map((gpm) => deviceWith({ gpm }));
  const timeline = buildTimeline(devices.map((device, n) => frameWith([device], n)));
  const mean = (name, fromMs) => over(timeline, devices[1], name, fromMs, 2000)[0].mean;
  expect([mean('SM_UTIL', 0), mean('SM_UTIL_CORRECTED', 0), mean('SM_UTIL', 500)]).toEqual([
    75, 50, 60,
  ]);
});

it.each([
  ['into the half that had work', 20, 40],
  ['evenly, where others use that memory in the pause', 80, 80],
])("puts a window's memory traffic %s", (_, mean, max) => {
  const gpm = steadyGpm(50, 1980, { GRAPHICS_UTIL: 50, DRAM_BW_UTIL: mean });
  gpm.points.forEach((point, n) => (point.correctedPercent = n < 5 ? 100 : 0));
  const device = deviceWith({ gpm });
  const timeline = buildTimeline([frameWith([device], 1)]);
  expect(whole(timeline, device, 'DRAM_BW_UTIL')).toMatchObject({ mean, max, weight: 1000 });
});

it('keeps a stall of 100 ms in view for a day', () => {
  const stalled = steadyGpm(100, 1980);
  stalled.points[4].correctedPercent = 0;
  const timeline = buildTimeline([frameWith([deviceWith({ gpm: stalled })], 0)]);
  const device = deviceWith({ gpm: steadyGpm(100, 1980, { durationMs: 3_590_000 }) });
  for (let hour = 1; hour <= 24; hour++) timeline.add(frameWith([device], hour, 3_590_000));
  const columns = over(timeline, device, 'SM_UTIL_CORRECTED', 0, timeline.endMs, 100);
  expect(columns.map(({ min }) => min).slice(0, 2)).toEqual([0, 100]);
});

it('holds a day of 8 GPUs in 25 MB, with every metric of an H100 changing', () => {
  const names = GPM_METRICS.filter(({ id }) => id < 100 || (id >= 160 && id < 210)).map(
    (m) => m.name,
  );
  const timeline = new Timeline();
  for (let hour = 0; hour < 25; hour += 8) {
    const all = (list) => Object.fromEntries(list.map((name) => [name, 10 + hour]));
    const gpm = {
      ...steadyGpm(10 + hour, 1500 + hour, { durationMs: 3_600_000 }),
      raw: all(names),
      corrected: all(SM_METRICS.map(({ name }) => name)),
    };
    const fields = {
      gpm,
      ...all([
        'utilizationPercent',
        'memoryUtilizationPercent',
        'smClockMhz',
        'powerWatts',
        'memoryClockMhz',
      ]),
      ...all(['temperatureCelsius', 'memoryTemperatureCelsius', 'fanPercent', 'pstate']),
      memory: all(['usedBytes', 'freeBytes']),
      sensors: all(['ENCODER_UTIL', 'DECODER_UTIL', 'PCIE_GENERATION']),
      throttleReasons: hour % 16 ? ['power-cap'] : [],
      ...{ maxSmClockMhz: 1980, smCount: 132, computeCapability: '9.0', memoryBusBits: 5120 },
    };
    const devices = Array.from({ length: 8 }, (_, index) => deviceWith({ ...fields, index }));
    timeline.add(frameWith(devices, hour / 8, 8 * 3_600_000));
  }
  const bytes = total(timeline.tracks, (track) => track.bytes);
  expect(bytes).toBeGreaterThan(15e6);
  expect(bytes).toBeLessThan(25e6);
});

it('reads about as many buckets for a day as for a minute', () => {
  const readsFor = (spanMs: number) => {
    let reads = 0;
    const series = new Series(ONE_DAY({}));
    const end = DAY_MS / 100 + 12_345;
    series.add(0, end, 1, end);
    const min = Math.min;
    // Each bucket that is taken in is compared with the least so far.
    Math.min = (...values) => (reads++, min(...values));
    series.summary(end - spanMs / 100, end);
    Math.min = min;
    return reads;
  };
  expect(readsFor(60_000)).toBeGreaterThan(0);
  for (const spanMs of [60_000, 3_600_000, DAY_MS]) expect(readsFor(spanMs)).toBeLessThan(150);
});

it('sums up a job of weeks', () => {
  const timeline = new Timeline({ tiers: fitting(0) });
  for (let hour = 0; hour < 500; hour++)
    timeline.add(frameWith([deviceWith({ powerWatts: hour < 100 ? 600 : 100 })], hour, 3_600_000));
  expect(whole(timeline, deviceWith({}), 'POWER').mean).toBeCloseTo(200, 6);
});

it('follows a GPU by its UUID when the indices change', () => {
  const gpu = (index, uuid, powerWatts) => deviceWith({ index, uuid, powerWatts });
  const timeline = buildTimeline([
    frameWith([gpu(0, 'GPU-a', 100), gpu(1, 'GPU-b', 500)], 0),
    frameWith([gpu(0, 'GPU-b', 700)], 1),
  ]);
  expect(whole(timeline, gpu(0, 'GPU-b', 0), 'POWER').mean).toBe(600);
});

it('combines the slices of a GPU: shares by their SMs, and rates by adding', () => {
  const slice = (gpuInstanceId, smCount, percent) => ({
    gpuInstanceId,
    computeInstanceId: 0,
    smCount,
    memory: deviceWith({}).memory,
    gpm: steadyGpm(percent, 1000, { ANY_TENSOR_UTIL: 50 }),
  });
  const slices = [slice(1, 60, 100), slice(2, 20, 0)];
  const device = deviceWith({ slices, computeCapability: '9.0' });
  const timeline = buildTimeline([frameWith([device])]);
  expect(whole(timeline, device, 'SM_UTIL_CORRECTED').mean).toBe(75);
  expect(whole(timeline, device, 'TENSOR_TFLOPS_BF16').mean).toBeCloseTo((0.5 * 80 * 4096) / 1000);
});

it('never counts 0 W for a window with no energy reading before it', () => {
  const frames = [5000, 5300, 10, 310].map((energyJoules, n) =>
    frameWith([deviceWith({ energyJoules, powerWatts: 280 })], n + 1),
  );
  const columns = buildTimeline(frames).query(
    { device: deviceWith({}) },
    MEAN_POWER,
    { fromMs: 0, toMs: 4000 },
    4,
  );
  expect(columns.map(({ mean }) => mean)).toEqual([280, 300, 280, 300]);
});

it('keeps processes, faults and gaps as intervals', () => {
  const process = { pid: 7, slice: null, types: [], gpuMemoryBytes: 1, command: 'a' };
  const frames = [
    frameWith([deviceWith({ processes: [] })], 0),
    frameWith([deviceWith({ processes: [process], rowRemapPending: true })], 1),
    frameWith([deviceWith({ processes: [{ ...process, gpuMemoryBytes: 9 }] })], 2),
    frameWith([deviceWith({ processes: [] })], 6),
  ];
  const timeline = buildTimeline(frames);
  const [{ processes, faults }] = timeline.tracks;
  expect(timeline.gaps.all).toEqual([{ fromMs: 3000, toMs: 6000 }]);
  expect(faults.within(0, Infinity)).toMatchObject([
    { fromMs: 1000, toMs: 2000, value: { name: 'remap' } },
  ]);
  const [life] = processes.within(0, Infinity);
  expect(life).toMatchObject({ fromMs: 1000, toMs: 3000, isOver: true, isOlder: false });
  expect([1500, 2500].map((ms) => life.value.bytesAt(ms))).toEqual([1, 9]);
});

it('keeps a figure, its least and its most when it moves to other tiers and back', () => {
  const property = fc.property(anyRun, (run) => {
    const { timeline } = play(run, 5000);
    const device = deviceWith({});
    const figures = () => Object.keys(FROM_FRAMES).map((name) => whole(timeline, device, name));
    const before = figures();
    for (const tiers of [HALF_HOUR, ONE_DAY]) {
      timeline.retier(tiers);
      figures().forEach(({ mean, min, max }, n) => {
        expect([min, max]).toEqual([before[n].min, before[n].max]);
        expect(mean || 0).toBeCloseTo(before[n].mean || 0, 2);
      });
    }
  });
  fc.assert(property, { seed: 2, numRuns: 30 });
});
