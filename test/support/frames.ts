import fc from 'fast-check';
import { Timeline } from '../../src/history/timeline.ts';
import { FRAME_VERSION } from '../../src/model/frame-limits.ts';
import { unknownDevice } from '../../src/model/frame.ts';
import { REASONS } from '../../src/model/reading.ts';
import { THROTTLE_REASONS } from '../../src/model/throttle.ts';
import { toHost } from '../../src/ui/feeds/feed.ts';

const IDENTITY = {
  index: 0,
  vendor: 'NVIDIA',
  name: 'Simulated',
  uuid: null,
  pciBusId: null,
  status: 'ok',
} as const;

export const deviceWith = (fields) => ({ ...unknownDevice(IDENTITY, 'unsupported'), ...fields });

export const frameWith = (devices, sequence = 0, durationMs = 1000) => ({
  gpmtopFrame: FRAME_VERSION,
  endTimeMs: 1.8e12 + sequence * durationMs,
  durationMs,
  sequence,
  host: 'simulated',
  driverVersion: null,
  cudaVersion: 'unsupported',
  devices,
});

const AWKWARD = [
  '漢字',
  '\x1b[2J',
  '\x1b]0;title\x07',
  '\x9b31m',
  '👩‍🚀',
  '❤️',
  'e\u0301',
  '\u202e',
  '\r\n',
  '\t',
  '\ud800',
  'नमस्ते',
  ' ',
  'python',
];

export const anyText = fc
  .array(fc.oneof(fc.constantFrom(...AWKWARD), fc.string()), { maxLength: 6 })
  .map((parts) => parts.join(''));

const reason = fc.constantFrom(...Object.keys(REASONS));
const orReason = (value) =>
  fc.oneof({ arbitrary: value, weight: 5 }, { arbitrary: reason, weight: 1 });
const upTo = (max: number) => fc.integer({ min: 0, max: 1000 }).map((n) => (n * max) / 1000);
const percent = orReason(upTo(100));
const amount = orReason(fc.oneof(upTo(3000), upTo(9e15)));
const text = fc.option(anyText);
const memory = fc.record({ totalBytes: amount, usedBytes: amount, freeBytes: amount });
const few = (item, maxLength: number) => fc.array(item, { maxLength });

const smMetrics = { SM_UTIL: percent, ANY_TENSOR_UTIL: percent };
const gpm = orReason(
  fc.record({
    raw: fc.record({ ...smMetrics, GRAPHICS_UTIL: percent, PCIE_TX_PER_SEC: amount }),
    corrected: fc.record(smMetrics),
    ofPeakPercent: percent,
    effectiveSmClockMhz: amount,
    points: few(
      fc.record({
        atMs: upTo(1000),
        durationMs: upTo(200),
        megacycles: upTo(400),
        rawPercent: upTo(100),
        correctedPercent: upTo(100),
      }),
      4,
    ),
  }),
);

const sliceId = { gpuInstanceId: fc.nat(14), computeInstanceId: fc.option(fc.nat(2)) };
const slice = fc.record({
  ...sliceId,
  name: text,
  uuid: text,
  profile: text,
  smCount: amount,
  memory,
  gpm,
});

const process = fc.record({
  pid: fc.nat(),
  slice: fc.option(fc.record(sliceId)),
  types: fc.subarray(['compute', 'graphics', 'media', 'copy']),
  ...Object.fromEntries(
    [
      'gpuMemoryBytes',
      'sharedMemoryBytes',
      'uid',
      'cpuPercent',
      'hostMemoryBytes',
      'runTimeMs',
      'startTicks',
    ].map((field) => [field, amount]),
  ),
  ...Object.fromEntries(
    ['user', 'command', 'slurmJob', 'containerId', 'podId'].map((field) => [field, text]),
  ),
  smPercent: percent,
});

const device = fc.record({
  name: text,
  status: fc.constantFrom('ok', 'ok', 'ok', 'lost', 'no-access'),
  utilizationPercent: percent,
  memory,
  ...Object.fromEntries(
    [
      'smClockMhz',
      'maxSmClockMhz',
      'memoryClockMhz',
      'pstate',
      'powerWatts',
      'powerLimitWatts',
      'fanPercent',
    ].map((field) => [field, amount]),
  ),
  temperatureCelsius: percent,
  clockPoints: few(fc.record({ atMs: upTo(1000), smClockMhz: upTo(3000) }), 4),
  throttleReasons: orReason(fc.subarray(Object.keys(THROTTLE_REASONS))),
  rowRemapPending: orReason(fc.boolean()),
  gpm,
  slices: few(slice, 3),
  processes: orReason(few(process, 3)),
});

/** Any frame that the format allows, however unlikely. */
export const anyFrame = fc
  .tuple(few(device, 4), fc.nat(3), fc.constantFrom(0, 200, 1000, 60_000), anyText)
  .map(([devices, sequence, durationMs, host]) => ({
    ...frameWith(
      devices.map((fields, index) => deviceWith({ ...fields, index })),
      sequence,
      durationMs,
    ),
    host,
  }));

export function buildTimeline(frames) {
  const timeline = new Timeline();
  for (const frame of frames) timeline.add(frame);
  return timeline;
}

export const hostWith = (frames, name = '') => toHost(name, buildTimeline(frames));

/** A window's GPM figures under a steady load, with any further metrics. */
export function steadyGpm(percent: number, mhz: number, { durationMs = 1000, ...more } = {}) {
  const metrics = { SM_UTIL: percent, SM_OCCUPANCY: percent / 2, ...more };
  return {
    raw: { GRAPHICS_UTIL: percent && 100, ...metrics },
    corrected: metrics,
    effectiveSmClockMhz: mhz,
    ofPeakPercent: (percent * mhz) / 1980,
    points: Array.from({ length: 10 }, (_, n) => ({
      atMs: ((n + 1) * durationMs) / 10,
      durationMs: durationMs / 10,
      megacycles: (mhz * durationMs) / 10_000,
      rawPercent: percent,
      correctedPercent: percent,
    })),
  };
}
