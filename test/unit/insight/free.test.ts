import { expect, it } from 'vitest';
import { GIB, MIB } from '../../../src/base/units.ts';
import { isFree, whyNotFree } from '../../../src/insight/free.ts';
import { deviceWith } from '../../support/frames.ts';

const mergeMemory = (usedMib: number, reserveMib = 480, totalBytes = 80 * GIB) => ({
  totalBytes,
  usedBytes: usedMib * MIB,
  freeBytes: totalBytes - (usedMib + reserveMib) * MIB,
});
const idle = (fields) =>
  deviceWith({ utilizationPercent: 0, memory: mergeMemory(1), processes: [], ...fields });
const job = { types: ['compute'], user: 'ml', command: 'python', gpuMemoryBytes: GIB, slice: null };
const xorg = { ...job, types: ['graphics'], command: '/usr/lib/xorg/Xorg vt2' };

it.each([
  ['an idle card', {}],
  ['one that sleeps', { isAsleep: true, utilizationPercent: 'not-collected' }],
  ["an older driver's reserve", { memory: mergeMemory(480, 0) }],
  ['a desktop', { processes: [xorg], memory: mergeMemory(1100), utilizationPercent: 4 }],
])('takes %s for free', (_, fields) => {
  expect(whyNotFree({ device: idle(fields) })).toBeUndefined();
});

it.each([
  [{ status: 'no-access' }, 'no access'],
  [{ status: 'lost' }, 'unhealthy'],
  [{ rowRemapPending: true }, 'unhealthy'],
  [{ processes: [job, { ...job, user: '\x1b[2J' }] }, 'held by 2 processes of ml, ?[2J'],
  [{ processes: [{ ...xorg, command: 'python render.py Xorg' }] }, 'held by 1 process'],
  [{ processes: 'no-permission' }, 'processes are unknown'],
  [{ memory: mergeMemory(480) }, '480M in use by a process that cannot be seen'],
  [{ memory: mergeMemory(1000, 0) }, 'cannot be seen'],
  [{ memory: mergeMemory(2048), processes: [xorg] }, '1.0G in use'],
  [{ memory: { ...mergeMemory(0), usedBytes: 'failed' } }, 'memory use is unknown'],
  [{ utilizationPercent: 4 }, 'busy 4%'],
  [{ utilizationPercent: 'failed' }, 'activity is unknown'],
])('does not take %j for free', (fields, why) => {
  expect(whyNotFree({ device: idle(fields) })).toContain(why);
});

it('judges slices one by one, and never offers their parent', () => {
  const sliceAt = (gpuInstanceId: number, computeInstanceId: number, usedMib: number) => ({
    gpuInstanceId,
    computeInstanceId,
    gpm: 'unsupported',
    memory: mergeMemory(usedMib, 0, 10 * GIB),
  });
  const slices = [sliceAt(1, 0, 13), sliceAt(2, 0, 900), sliceAt(2, 1, 900), sliceAt(3, 0, 200)];
  const processes = [{ ...job, slice: slices[1] }];
  const device = idle({ slices, processes, utilizationPercent: 'unsupported' });
  expect(isFree({ device })).toBe(false);
  expect(slices.map((slice) => whyNotFree({ device, slice }))).toEqual([
    undefined,
    'held by 1 process of ml',
    '900M in use by a slice that shares its memory',
    '200M in use by a process that cannot be seen',
  ]);
});
