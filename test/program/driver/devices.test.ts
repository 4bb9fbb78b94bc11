import { describe, expect, it } from 'vitest';
import { ERROR, GIB, fakeDriver } from '../../support/driver.ts';
import { jsonLines, run } from '../../support/gpmtop.ts';
import { measureActivity, logging, snapshotOf } from './logging.ts';

describe.concurrent('GPUs', () => {
  it('reports what the driver says of each', async () => {
    const gpu = {
      steady: 40,
      graphics: 80,
      dram: 12,
      clockMhz: 1485,
      memoryUsed: 3 * GIB,
      powerWatts: 312.5,
      temperature: 67,
      fanPercent: 55,
      clockEventMask: 0x45,
      eccUncorrected: 2,
      rowRemapPending: true,
    };
    const frame = await snapshotOf({ gpus: [{}, gpu] });
    expect(frame).toMatchObject({ driverVersion: '580.178.04', cudaVersion: 13000 });
    expect(frame.devices[0].fanPercent).toBe('unsupported');
    expect(frame.devices[1]).toMatchObject({
      index: 1,
      name: 'Fake H100',
      pciBusId: '0000:1b:00.0',
      status: 'ok',
      utilizationPercent: 80,
      memoryUtilizationPercent: 12,
      memory: { usedBytes: 3 * GIB, totalBytes: 85_520_809_984 },
      smClockMhz: 1485,
      maxSmClockMhz: 1980,
      powerWatts: 312.5,
      powerLimitWatts: 700,
      temperatureCelsius: 67,
      fanPercent: 55,
      throttleReasons: ['power-cap', 'hardware-thermal'],
      eccErrors: { uncorrectedVolatile: 2, uncorrectedAggregate: 3 },
      rowRemapPending: true,
      gpm: { raw: { SM_UTIL: 40 }, corrected: { SM_UTIL: 40 }, ofPeakPercent: 30 },
    });
  });

  it('keeps 64 apart', async () => {
    const loads = Array.from({ length: 64 }, (_, n) => n + 1);
    const { devices } = await snapshotOf({ gpus: loads.map((steady) => ({ steady })) });
    expect(devices.map(measureActivity)).toEqual(loads);
  });

  it('keeps the place of one whose lookup fails, or that is withheld, in every output', async () => {
    const driver = fakeDriver({
      gpus: [{ state: 'lost' }, { state: 'no-access' }, { steady: 30, fp32: 1 }],
    });
    const output = async (line: string) => {
      const { stdout, status } = await run(line.split(' ').filter(Boolean), driver);
      expect(status).toBe(0);
      return stdout;
    };
    const [{ devices }] = jsonLines(await output('snapshot --interval 400'));
    expect(devices.map((device) => [device.index, device.status, measureActivity(device)])).toEqual(
      [
        [0, 'lost', 'lost'],
        [1, 'no-access', 'no-permission'],
        [2, 'ok', 30],
      ],
    );
    expect(await output('--interval 400')).toMatch(
      /^0 .* lost .*\n1 .* no access .*\n2 .* 30\.0 .* ok .* under-filled 70%$/m,
    );
    expect(await output('list')).toMatch(/#0: .*\(lost\)\n.*#1: .*\(no access\)\n.*#2: Fake/);
    expect(await output('metrics --interval 400')).toMatch(/lost[^]*GPU 2[^]*SM_UTIL +30\.00/);

    const csv = await output('log --duration 0.4 --interval 400');
    expect(csv).toContain(',2,Fake H100,,,2,SM_UTIL,30.00,%');
    expect(csv).not.toMatch(/^[^,]+,[01],/m);
    const smitool = jsonLines(await output('log --format smitool --duration 0.5'));
    expect(smitool.map((line) => line['utilization.gpu'])).toEqual([null, null, 100]);
    const { gpu } = JSON.parse(await output('snapshot --format cudamemstat'));
    expect(gpu).toEqual([{ device: 0 }, { device: 1 }, expect.objectContaining({ gpuutil: 100 })]);
  });

  it('marks one that falls off the bus, frees its samples, and takes it back', async () => {
    await logging({ gpus: [{ steady: 20 }, { steady: 70 }] }, async (log, driver) => {
      await log.nextFrame();
      driver.updateGpu(0, { state: 'lost' });
      const { devices } = await log.nextFrame((frame) => frame.devices[0].status === 'lost');
      expect(devices[0]).toMatchObject({ name: 'Fake H100', powerWatts: 'lost', gpm: 'lost' });
      await log.nextFrame((frame) => measureActivity(frame.devices[1]) === 70);

      driver.updateGpu(1, { state: 'lost' });
      await log.nextFrame((frame) => frame.devices[1].status === 'lost');
      const { allocated, freed } = driver.journal();
      expect(freed).toBe(allocated);

      driver.updateGpu(0, { state: undefined });
      await log.nextFrame((frame) => measureActivity(frame.devices[0]) === 20);
    });
  });

  it('shows all else of one with unified memory', async () => {
    const faults = [{ calls: '*MemoryInfo*', does: { status: ERROR.NOT_SUPPORTED } }];
    const scenario = { gpus: [{ steady: 25, faults }] };
    const { devices } = await snapshotOf(scenario);
    expect(devices[0]).toMatchObject({ memory: { usedBytes: 'unified' }, powerWatts: 135 });
    expect((await run([], fakeDriver(scenario))).stdout).toMatch(/25\.0 +100 +unified/);
  });

  it('gives one whose name is not UTF-8 a readable one', async () => {
    const { devices } = await snapshotOf({
      gpus: [
        { name: Buffer.from('f895a0818ef89180818af8918081', 'hex') },
        { name: Buffer.from('Fake RTX\xff\xfe', 'latin1') },
      ],
    });
    expect(devices.map(({ name }) => name)).toEqual(['NVIDIA GPU', 'Fake RTX']);
  });

  it('recovers from calls that failed only at the start', async () => {
    const faults = ['*MaxClockInfo', '*QueryDeviceSupport'].map((calls) => ({
      calls,
      does: { status: ERROR.UNKNOWN },
    }));
    await logging({ gpus: [{ steady: 50 }], faults }, async (log, driver) => {
      expect((await log.nextFrame()).devices[0].maxSmClockMhz).toBe('failed');
      driver.update({ faults: [] });
      await log.nextFrame(({ devices }) => devices[0].maxSmClockMhz === 1980);
      await log.nextFrame(({ devices }) => measureActivity(devices[0]) === 50);
    });
  });

  it('chooses some by index or UUID', async () => {
    const driver = fakeDriver({ gpus: [{}, {}, {}] });
    const { stdout } = await run(['list', '--gpu', '0,GPU-00000002'], driver);
    expect(stdout.match(/Device #\d/g)).toEqual(['Device #0', 'Device #2']);
  });
});
