import { describe, expect, it } from 'vitest';
import { findFaults } from '../../../src/model/health.ts';
import { measureActivity, getGpm, logging, snapshotOf } from './logging.ts';

describe.concurrent('a sick GPU', () => {
  it('is lost while it fails every call, and is found by UUID once NVML starts again', async () => {
    const [a, b] = [
      { steady: 20, uuidNumber: 0 },
      { steady: 70, uuidNumber: 1 },
    ];
    await logging({ gpus: [a, b] }, async (log, driver) => {
      await log.nextFrame();
      driver.updateGpu(0, { sickUntilStart: 2 });
      await log.nextFrame(({ devices }) => devices[0].status === 'lost');
      await log.nextFrame(({ devices }) => measureActivity(devices[0]) === 20);
      expect(driver.journal().calls.nvmlInit_v2).toBe(2);
      expect(new Set(log.frames().map(({ devices }) => devices[1].powerWatts))).toEqual(
        new Set([135]),
      );

      expect(log.frames().map(({ devices }) => measureActivity(devices[1]))).not.toContain(
        'failed',
      );

      driver.update({ gpus: [b, a], faults: [{ does: { status: 28 } }] });
      await log.nextFrame(({ devices }) => devices.every(({ status }) => status === 'lost'));
      driver.update({ faults: [] });
      const { devices } = await log.nextFrame((frame) =>
        frame.devices.every((device) => typeof measureActivity(device) === 'number'),
      );
      expect(devices.map(measureActivity)).toEqual([20, 70]);
    });
  });

  it('says what repair it waits for, and takes the bare slowdown bit for no fault', async () => {
    const { devices } = await snapshotOf({
      gpus: [
        { rowRemapFailed: true },
        { pageRetirementPending: true },
        { recoveryAction: 2 },
        { clockEventMask: 0x48 },
        { clockEventMask: 0x8 },
      ],
    });
    const names = devices.map((device) => findFaults(device).map(({ name }) => name));
    expect(names).toEqual([['remap-failed'], ['retirement'], ['recovery'], ['slowdown'], []]);
  });

  it.each(['580.178.04', '470.256.02'])(
    'has links down, under driver %s',
    async (driverVersion) => {
      const { devices } = await snapshotOf({
        driverVersion,
        gpus: [
          { hasNvswitch: true, nvlinksDown: 2 },
          { hasNvswitch: true, pcieReplays: 900, nvlinkReplays: 900, pcieGeneration: 1 },
          { nvlinks: 12, nvlinksDown: 12 },
        ],
      });
      const names = devices.map((device) => findFaults(device).map(({ name }) => name));
      expect(names).toEqual([['nvlink-down'], [], []]);
    },
  );
});

describe.concurrent('Xids', () => {
  const faultsIn = ({ devices }) => devices.map((gpu) => findFaults(gpu).map(({ name }) => name));
  const eventsIn = (frames, gpu) =>
    frames.flatMap(({ devices }) => devices[gpu].events ?? []).map((e) => [e.code, e.count]);

  it("come once each, and only a device's own leaves a fault", async () => {
    const startMs = Date.now();
    const { frames } = await logging({ gpus: [{ xids: [79] }, {}] }, async (log, driver) => {
      await log.nextFrame();
      driver.update({ gpus: [{ xids: [79, 13, 13, 43, 999] }, { xids: [48] }] });
      await log.nextFrame(({ devices }) => devices[1].events);
      await log.nextFrame();
      await log.nextFrame();
    });
    expect(eventsIn(frames, 0).join(' ')).toBe('13,2 43,1 999,1');
    expect(eventsIn(frames, 1)).toEqual([[48, 1]]);
    expect(faultsIn(frames.at(-1))).toEqual([[], ['xid']]);
    const { faultEvent } = frames.at(-1).devices[1];
    expect(faultEvent).toMatchObject({ name: 'Xid 48', remedy: expect.stringContaining('reset') });
    expect(faultEvent.timeMs).toBeGreaterThan(startMs);
  });

  it('come from a lost GPU, and after NVML has started again', async () => {
    const { frames, driver } = await logging({ gpus: [{}, {}] }, async (log, driver) => {
      await log.nextFrame();
      driver.updateGpu(0, { sickUntilStart: 2, xids: [79] });
      await log.nextFrame(({ devices }) => devices[0].status === 'lost');
      await log.nextFrame(({ devices }) => devices[0].status === 'ok');
      driver.updateGpu(1, { xids: [31] });
      await log.nextFrame(({ devices }) => devices[1].events);
    });
    expect([eventsIn(frames, 0), eventsIn(frames, 1)]).toEqual([[[79, 1]], [[31, 1]]]);
    expect(faultsIn(frames.at(-1))).toEqual([['xid'], []]);
    expect(driver.journal().calls).toMatchObject({ nvmlInit_v2: 2, nvmlEventSetFree: 2 });
  });

  it('are unknown, and not absent, where the driver will not tell of them', async () => {
    const faults = [{ calls: '*RegisterEvents', does: { status: 3 } }];
    const { devices } = await snapshotOf({ gpus: [{ faults }, {}] });
    expect(devices.map(({ faultEvent }) => faultEvent)).toEqual(['unsupported', null]);
  });
});

describe.concurrent('false figures', () => {
  it('keeps the other metrics where one reads 115%', async () => {
    const gpus = [
      { steady: 115, dram: 12, tensor: 30 },
      { steady: 50, dram: 115, tensor: 30 },
    ];
    const [first, second] = (await snapshotOf({ gpus })).devices.map(getGpm);
    expect(first).toMatchObject({ raw: { SM_UTIL: 'failed', DRAM_BW_UTIL: 12 }, points: [] });
    expect(second.raw).toMatchObject({ SM_UTIL: 50, DRAM_BW_UTIL: 'failed', ANY_TENSOR_UTIL: 30 });
  });

  it("gives a GPU instance's DRAM activity once", async () => {
    const slices = [0, 1].map((computeInstanceId) => ({
      gpuInstanceId: 2,
      computeInstanceId,
      profile: '1c.3g.40gb',
    }));
    const { devices } = await snapshotOf({ gpus: [{ steady: 50, dram: 40, slices }] });
    expect(devices[0].slices.map((slice) => getGpm(slice).raw.DRAM_BW_UTIL)).toEqual([
      40,
      undefined,
    ]);
    expect(devices[0].slices.map(measureActivity)).toEqual([50, 50]);
  });
});
