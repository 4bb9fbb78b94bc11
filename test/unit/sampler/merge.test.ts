import { expect, test } from 'vitest';
import { FRAME_VERSION } from '../../../src/model/frame-limits.ts';
import { unknownDevice, type Device, type Frame } from '../../../src/model/frame.ts';
import { merge, Numbering } from '../../../src/sources/live/merge.ts';
import { VENDORS } from '../../../src/vendors.ts';

function gpu(index: number): Device {
  const identity = { index, vendor: 'V', name: 'GPU', uuid: null, pciBusId: null };
  return {
    ...unknownDevice({ ...identity, status: 'ok' }, 'unsupported'),
    powerWatts: 100,
    clockPoints: [{ atMs: 100, smClockMhz: 900 }],
  };
}

const frameOf = (index: number, durationMs: number): Frame => ({
  gpmtopFrame: FRAME_VERSION,
  endTimeMs: 5000,
  durationMs,
  sequence: 0,
  host: 'host',
  driverVersion: null,
  cudaVersion: 'unsupported',
  devices: [gpu(index)],
});

test('the points of a shorter window keep their distance from its end', () => {
  const frames = [frameOf(0, 1000), frameOf(1, 400)];
  const merged = merge(
    frames.map((frame) => ({ frame, state: 'fresh' })),
    7,
  );
  expect(merged).toMatchObject({ durationMs: 1000, sequence: 7 });
  expect(merged?.devices.map(({ clockPoints }) => clockPoints[0]?.atMs)).toEqual([100, 700]);
});

test('only fresh figures are passed on', () => {
  const shares = (['in-trouble', 'stale', 'fresh'] as const).map((state, index) => ({
    frame: frameOf(index, 1000),
    state,
  }));
  expect(merge(shares, 1)?.devices).toMatchObject([
    { status: 'lost', powerWatts: 'lost', clockPoints: [] },
    { status: 'ok', powerWatts: 'not-collected', clockPoints: [] },
    { status: 'ok', powerWatts: 100 },
  ]);
  expect(merge(shares.slice(0, 2), 1)).toBeUndefined();
});

test.each([
  { inKernel: 2, early: [2], late: [0, 1] },
  { inKernel: 0, early: [0], late: [1, 2] },
])(
  'a late vendor with $inKernel GPUs in the kernel moves no index',
  ({ inKernel, early, late }) => {
    const nvidia = { ...VENDORS[0], countGpus: () => inKernel };
    const intel = { ...nvidia, name: 'Intel' };
    const numbering = new Numbering([
      { vendor: nvidia, devices: undefined },
      { vendor: intel, devices: [gpu(0)] },
    ]);
    expect([0, 1].map((index) => numbering.indexOf(nvidia, gpu(index)))).toEqual(late);
    expect([numbering.indexOf(intel, gpu(0))]).toEqual(early);
  },
);
