import { describe, expect, it } from 'vitest';
import { meanUpToNow, measureSpeedLost } from '../../../src/insight/subject.ts';
import { describeVerdict, verdictLine } from '../../../src/insight/verdict-text.ts';
import { getMetric } from '../../../src/model/metrics.ts';
import { buildTimeline, deviceWith, frameWith, steadyGpm } from '../../support/frames.ts';
import { GIB, verdictsAfter } from '../../support/runs.ts';

const job = (more = {}) => ({
  pid: 50,
  slice: null,
  types: ['compute'],
  command: 'train',
  gpuMemoryBytes: 40 * GIB,
  ...more,
});

function gpu(percent, { mhz = 1980, metrics = {}, ...fields } = {}) {
  return deviceWith({
    gpm: steadyGpm(percent, mhz, metrics),
    maxSmClockMhz: 1980,
    topSmClockMhz: 1980,
    throttleReasons: [],
    processes: [job()],
    memory: { usedBytes: 40 * GIB },
    ...fields,
  });
}
const plain = (utilizationPercent, smClockMhz, fields = {}) =>
  gpu(0, { gpm: 'unsupported', utilizationPercent, smClockMhz, ...fields });

/** One GPU over the last 10 s, from its state in each second. */
function subjectOf(devices, spanMs = 10_000) {
  const timeline = buildTimeline(devices.map((device, n) => frameWith([device], n)));
  const toMs = timeline.endMs;
  return { timeline, target: { device: timeline.frame.devices[0] }, fromMs: toMs - spanMs, toMs };
}
const times = (count, device) => Array(count).fill(device);
const lineOf = (devices) =>
  verdictLine(verdictsAfter(devices.map((device, n) => frameWith([device], n))));
const DESKTOP = {
  processes: [job({ types: ['graphics'], gpuMemoryBytes: GIB / 2 })],
  memory: { usedBytes: GIB / 2 },
};
const HALF = '(only 50% of the SMs work while it is busy)';
const CAPPED = { throttleReasons: ['power-cap'] };

it.each([
  [deviceWith({}), ''],
  [gpu(0, { ...CAPPED, processes: [], memory: { usedBytes: 0 } }), 'idle'],
  [gpu(0, DESKTOP), 'idle'],
  [gpu(0), 'holding 40.0G, idle for ≥0:10'],
  [gpu(12), 'under-filled 88% (only 12% of the SMs work while it is busy)'],
  [
    gpu(97, { metrics: { ANY_TENSOR_UTIL: 85, DRAM_BW_UTIL: 60 } }),
    'healthy: compute-bound (tensor cores 85% while busy)',
  ],
  [gpu(97, { metrics: { FP64_UTIL: 70 } }), 'healthy: compute-bound (FP64 pipe 70% while busy)'],
  [
    gpu(97, { metrics: { DRAM_BW_UTIL: 88 } }),
    'healthy: memory-bound (88% of bandwidth while busy)',
  ],
  [
    gpu(97, { ...CAPPED, metrics: { ANY_TENSOR_UTIL: 38, DRAM_BW_UTIL: 54 } }),
    'healthy: well filled, with no one unit at its limit (tensor cores 38%, bandwidth 54% while busy)',
  ],
  [
    gpu(50, { ...CAPPED, mhz: 1584 }),
    `under-filled 40% ${HALF}; throttled 20% (power cap, 1584 of 1980 MHz while busy)`,
  ],
  [
    gpu(50, { ...CAPPED, mhz: 594 }),
    `throttled 70% (power cap, 594 of 1980 MHz while busy); under-filled 15% ${HALF}`,
  ],
  [
    gpu(50, { mhz: 1782 }),
    `under-filled 45% ${HALF}; slowed 10% (no reason flagged, 1782 of 1980 MHz while busy)`,
  ],
  [plain(100, 1980), 'busy'],
  [plain(100, 1584, CAPPED), 'throttled 20% (power cap, 1584 of 1980 MHz while busy)'],
  [plain(40, 990), 'starved 60% of the time'],
  [plain(40, 1980, DESKTOP), 'idle 60% of the time'],
  [plain(0, 210), 'holding 40.0G, idle for ≥0:10'],
])('gives a steady GPU its verdict (%#)', (device, line) => {
  expect(lineOf(times(10, device))).toBe(line);
});

it('does not call a job starved that began, ended or paused once', () => {
  const [on, off] = [plain(100, 1980), plain(0, 1980)];
  const after = (marks: string) => lineOf([...marks].map((mark) => (mark === '1' ? on : off)));
  expect(['1100000011', '1111100000'].map(after)).toEqual([
    'stalled 60% of the time, in 1 pause of 6 s',
    'stalled 50% of the time, in 1 pause of 5 s',
  ]);
  // The verdict follows the load within seconds.
  expect(['0000011111', '1110000111'].map(after)).toEqual(['busy', 'busy']);
  expect(after('1001001001')).toMatch(/^starved 60%/);
});

it('says for how long memory has been held idle', () => {
  expect(lineOf([...times(5, gpu(90)), ...times(312, gpu(0))])).toBe(
    'holding 40.0G, idle for 5:12',
  );
});

it('does not pass earlier figures off for ones that have ceased', () => {
  const after = (gpm) => meanUpToNow(subjectOf([gpu(50), gpu(0, { gpm })]), getMetric('SM_UTIL'));
  expect([after('streaming-off'), after('not-collected')]).toEqual(['streaming-off', 50]);
});

describe('a clock under the listed maximum', () => {
  const card =
    (maxSmClockMhz) =>
    (busy, mhz, fields = {}) =>
      plain(busy, mhz, { maxSmClockMhz, topSmClockMhz: undefined, ...fields });
  const [geforce, radeon] = [card(3165), card(2700)];
  const lost = (...devices) => measureSpeedLost(subjectOf(devices, 1000));

  it.each([
    ['a GeForce', geforce(100, 2805)],
    ['an RX 6600', radeon(100, 2491)],
    [
      'a GB10',
      gpu(97, {
        mhz: 2400,
        maxSmClockMhz: 3003,
        topSmClockMhz: undefined,
        smClockMhz: 2400,
        gpm: { ...steadyGpm(97, 2400), ofPeakPercent: (97 * 2400) / 3003 },
      }),
    ],
    [
      'a Radeon that lacks work, with the power flag up',
      radeon(25, 700, { ...CAPPED, powerWatts: 35, powerLimitWatts: 186 }),
    ],
  ])('is no loss on %s', (_, device) => {
    expect(lost(device).percent).toBe(0);
    expect(lineOf(times(10, device))).not.toMatch(/slowed|throttled/);
  });

  it('is counted from the clock that the card has reached, or else is an upper bound', () => {
    expect(lost(geforce(100, 2800), geforce(100, 2520, CAPPED))).toMatchObject({
      percent: expect.closeTo(10),
      sign: '',
    });
    expect(lost(geforce(100, 2520, CAPPED)).sign).toBe('≤');
  });

  it('is a loss in bursts that reach the power limit', () => {
    expect(
      lost(radeon(60, 2000, { ...CAPPED, powerWatts: 180, powerLimitWatts: 186 })).percent,
    ).toBeGreaterThan(20);
  });
});

it.each([
  [8, 100, 'healthy: limited by a video encoder or decoder (100% busy)'],
  [1, 12, 'busy, with a video engine at 12%'],
])('counts the work of an encoder, at a utilization of %i', (busy, ENCODER_UTIL, line) => {
  expect(lineOf(times(30, plain(busy, 1980, { sensors: { ENCODER_UTIL } })))).toBe(line);
  const process = job({ types: ['media'], gpuMemoryBytes: 2 * GIB, smPercent: ENCODER_UTIL });
  expect(lineOf(times(30, plain(busy, 1980, { processes: [process] })))).toBe(line);
});

describe('a sliced GPU', () => {
  const slice = (gpuInstanceId, computeInstanceId, percent, usedGib) => ({
    ...{ gpuInstanceId, computeInstanceId, smCount: 26, gpm: steadyGpm(percent, 1980) },
    memory: { usedBytes: usedGib * GIB },
  });
  function kindsOn(slices, processes) {
    const frames = times(12, gpu(0, { gpm: 'unsupported', slices, processes })).map((device, n) =>
      frameWith([device], n),
    );
    return [undefined, ...slices.keys()].map((n) =>
      verdictsAfter(frames, 0, n)
        .map(({ kind }) => kind)
        .join(),
    );
  }

  it('is not starved for its empty slices', () => {
    const slices = [97, 0, 0, 0, 0].map((percent, n) => slice(n, 0, percent, percent && 16));
    expect(kindsOn(slices, [job({ slice: slices[0] })]).slice(0, 3)).toEqual([
      'mixed',
      'mixed',
      'idle',
    ]);
  });

  it.each([true, false])(
    "has no compute instance hold its neighbour's memory, seen (%s) or not",
    (isSeen) => {
      const slices = [slice(1, 0, 97, 16.5), slice(1, 1, 0, 16.5)];
      expect(
        kindsOn(slices, isSeen ? [job({ slice: slices[0], gpuMemoryBytes: 16 * GIB })] : []),
      ).toEqual(['mixed', 'mixed', 'idle']);
    },
  );
});

describe('stragglers', () => {
  function named(clocks, owner = (n) => ({ pid: 100 + n, parentPid: 99 }), fields = () => ({})) {
    const devices = clocks.map((mhz, index) =>
      gpu(90, { index, mhz, processes: [job(owner(index))], ...fields(index) }),
    );
    return devices.flatMap((_, index) => {
      const [first] = verdictsAfter([frameWith(devices)], index);
      return first.kind === 'straggler' ? [[index, describeVerdict(first).short]] : [];
    });
  }
  const ONE_SLOW = [1800, 1790, 1500, 1830];
  const FOUND = [[2, 'straggler 16%']];

  it('are named within a job', () => {
    expect(named(ONE_SLOW)).toEqual(FOUND);
    expect(named(ONE_SLOW, (n) => ({ pid: n + 5, slurmJob: '7' }))).toEqual(FOUND);
  });

  it('are not named among healthy GPUs, two GPUs, unlike GPUs or separate jobs', () => {
    expect(named([1800, 1700, 1850, 1760])).toEqual([]);
    expect(named([1800, 1200])).toEqual([]);
    expect(named(ONE_SLOW, undefined, (n) => ({ name: n === 2 ? 'other' : 'like' }))).toEqual([]);
    expect(named(ONE_SLOW, (n) => ({ pid: n + 5, parentPid: 1 }))).toEqual([]);
  });
});
