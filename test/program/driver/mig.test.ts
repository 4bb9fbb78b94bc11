import { describe, expect, it } from 'vitest';
import { ERROR, GIB, fakeDriver, type SliceSpec } from '../../support/driver.ts';
import { run } from '../../support/gpmtop.ts';
import { measureActivity, INVENTED_PID, logging, mergeProcesses, snapshotOf } from './logging.ts';

const shared = { gpuInstanceId: 2, profile: '1c.3g.40gb', memoryUsed: 7 * GIB };
const slices: SliceSpec[] = [
  { gpuInstanceId: 9, steady: 10, memoryUsed: GIB, processes: [{ pid: INVENTED_PID }] },
  { ...shared, index: 3, computeInstanceId: 0, steady: 40 },
  { ...shared, index: 6, computeInstanceId: 1, steady: 90, processes: [{ pid: INVENTED_PID + 1 }] },
];

describe.concurrent('MIG', () => {
  it('finds the slices past gaps, and measures each compute instance by itself', async () => {
    const [device] = (await snapshotOf({ gpus: [{ slices }] })).devices;
    expect(device.slices).toMatchObject([
      { gpuInstanceId: 9, computeInstanceId: 0, profile: '1g.10gb', smCount: 16 },
      { gpuInstanceId: 2, computeInstanceId: 0, memory: { usedBytes: 7 * GIB } },
      { gpuInstanceId: 2, computeInstanceId: 1, gpm: { corrected: { SM_UTIL: 90 } } },
    ]);
    expect(device.slices.map(measureActivity)).toEqual([10, 40, 90]);
    expect(device.utilizationPercent).toBe('unsupported');
  });

  it('needs no permission on the parent, and counts shared memory once', async () => {
    const faults = ['*MemoryInfo*', '*RunningProcesses*', 'nvmlGpmSampleGet'].map((calls) => ({
      calls,
      parentOnly: true,
      does: { status: ERROR.NO_PERMISSION },
    }));
    const scenario = { gpus: [{ slices, faults }] };
    const frame = await snapshotOf(scenario);
    expect(frame.devices[0].memory).toMatchObject({ usedBytes: 8 * GIB, totalBytes: 50 * GIB });
    expect(frame.devices[0].slices.map(measureActivity)).toEqual([10, 40, 90]);
    expect(mergeProcesses(frame)).toMatchObject([
      { pid: INVENTED_PID, slice: { gpuInstanceId: 9 }, smPercent: 'unsupported' },
      { pid: INVENTED_PID + 1, slice: { gpuInstanceId: 2, computeInstanceId: 1 } },
    ]);
    const { stdout } = await run(['metrics', '--interval', '400'], fakeDriver(scenario));
    expect(stdout).toMatch(/slice by slice[^]*GPU instance 2, compute instance 1[^]*SM_UTIL +90/);
  });

  it('starts afresh when the layout changes and ids are reused', async () => {
    const { frames, driver } = await logging({ gpus: [{ slices }] }, async (log, driver) => {
      await log.nextFrame();
      driver.updateGpu(0, { slices: [{ gpuInstanceId: 9, profile: '2g.20gb', steady: 65 }] });
      await log.nextFrame(({ devices }) => measureActivity(devices[0].slices[0]) === 65);
      driver.updateGpu(0, { slices: undefined });
      await log.nextFrame(({ devices }) => devices[0].slices.length === 0);
    });
    const figures = frames
      .flatMap(({ devices }) => devices[0].slices)
      .filter(({ profile }) => profile === '2g.20gb')
      .map(measureActivity);
    expect(new Set(figures)).toEqual(new Set(['not-collected', 65]));
    const { allocated, freed } = driver.journal();
    expect(allocated - freed).toBeLessThanOrEqual(5);
  });
});
