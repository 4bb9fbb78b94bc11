import { expect, it } from 'vitest';
import { parseSize } from '../../../src/base/parse.ts';
import { GIB } from '../../../src/base/units.ts';
import { chooseForCuda } from '../../../src/insight/free.ts';
import { deviceWith, frameWith } from '../../support/frames.ts';

const mergeMemory = (gib: number) => ({
  totalBytes: gib * GIB,
  usedBytes: 0,
  freeBytes: gib * GIB,
});
const gpu = (uuid: string, fields = {}) =>
  deviceWith({ uuid, utilizationPercent: 0, memory: mergeMemory(80), processes: [], ...fields });
const slice = (gpuInstanceId: number, computeInstanceId: number) => ({
  gpuInstanceId,
  computeInstanceId,
  uuid: `MIG-${gpuInstanceId}${computeInstanceId}`,
  gpm: 'unsupported',
  memory: mergeMemory(10),
});
const SLICED = gpu('GPU-s', { slices: [slice(1, 0), slice(1, 1), slice(2, 0)] });
const choose = (devices, need = {}, driverVersion = '580.1') =>
  chooseForCuda({ ...frameWith(devices), driverVersion }, need);

it('gives all that are free or just so many, and a desktop last', () => {
  const processes = [{ types: ['graphics'], command: 'Xorg' }];
  const devices = [gpu('GPU-x', { processes }), gpu('GPU-a'), gpu('GPU-b')];
  expect(choose(devices)).toEqual(['GPU-a', 'GPU-b', 'GPU-x']);
  expect(choose(devices, { count: 1 })).toEqual(['GPU-a']);
});

it('gives no list that CUDA would cut short', () => {
  const devices = [SLICED, gpu('GPU-a')];
  expect(choose(devices)).toEqual(['GPU-a']);
  expect(choose(devices, { count: 2 })).toEqual(['MIG-10', 'MIG-20']);
  expect(choose(devices, { count: 3 }).summary).toContain('4 of 4 free, but CUDA');
  expect(choose([SLICED], {}, '550.1')).toEqual(['MIG-10']);
});

it('says why for each, and whether waiting could help', () => {
  const devices = [
    gpu('GPU-a', { memory: mergeMemory(16) }),
    gpu('GPU-b', { utilizationPercent: 50 }),
    gpu('GPU-c', { vendor: 'Intel' }),
    gpu('GPU-$(d)'),
    gpu('GPU-e', { memory: { ...mergeMemory(20), freeBytes: 19.5 * GIB } }),
  ];
  const { reasons, isHopeless } = choose(devices, { memoryBytes: 20 * GIB });
  expect(reasons.map((line) => line.slice('GPU 0: '.length))).toEqual([
    'too small, with 16.0G',
    'busy 50% of the time',
    'not for CUDA',
    'its UUID is unknown',
    'only 19.5G free',
  ]);
  expect(isHopeless).toBe(false);
  expect(choose(devices, { memoryBytes: 81 * GIB }).isHopeless).toBe(true);
});

it('reads sizes as people type them, and guesses at none', () => {
  for (const typed of ['20G', '20g', ' 20 GB', '20GiB', '20Gi', '20480M', '20.0G'])
    expect(parseSize(typed)).toBe(20 * GIB);
  for (const typed of ['20', '-1G', '1,5G', 'G', '20X']) expect(parseSize(typed)).toBeUndefined();
});
