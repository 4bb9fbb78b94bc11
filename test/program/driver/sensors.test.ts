import { describe, expect, it } from 'vitest';
import { SENSORS } from '../../../src/nvml/sensors.ts';
import { fakeDriver } from '../../support/driver.ts';
import { probed } from './probing.ts';

const all = SENSORS.map(({ name }) => name);
const link = { PCIE_GENERATION: 1, PCIE_WIDTH: 8, PCIE_MAX_GENERATION: 2, PCIE_MAX_WIDTH: 16 };
// So slow a link cannot hide a wrap, however late a step is on a busy machine.
const gpu = { encoder: 30, decoder: 70, pcieGeneration: 1, pcieWidth: 8, pcieMaxGeneration: 2 };

describe.concurrent('sensors', () => {
  it('gives a card without GPM its traffic', async () => {
    const traffic = { pcieTx: 50, pcieRx: 6000, nvlinkTx: 200_000, nvlinkRx: 900 };
    const driver = fakeDriver({ gpus: [{ ...gpu, ...traffic, gpm: false }] });
    const collect = { onlyMetrics: [], sensorsWithoutGpm: all };
    const [first, second] = await probed(driver, collect, collect);
    expect(first.sensors.PCIE_RX_PER_SEC).toBe('not-collected');
    expect(second).toMatchObject({
      sensors: { ENCODER_UTIL: 30, DECODER_UTIL: 70, ...link },
      smCount: 108,
      computeCapability: '8.0',
      powerWatts: 135,
      processes: 'not-collected',
    });
    const rates = ['PCIE_TX', 'PCIE_RX', 'NVLINK_TOTAL_TX', 'NVLINK_TOTAL_RX'].map(
      (name) => second.sensors[`${name}_PER_SEC`] as number,
    );
    Object.values(traffic).forEach((mib, n) => expect(rates[n] / mib).toBeCloseTo(1, 0));
    expect(driver.journal().calls).toMatchObject({
      nvmlDeviceGetCurrPcieLinkGeneration: 1,
      nvmlDeviceGetNumGpuCores: 1,
    });
  });

  it('reads only what each window asks for, and leaves traffic to GPM', async () => {
    const driver = fakeDriver({ gpus: [gpu] });
    const none = { onlyMetrics: [], sensors: [], sensorsWithoutGpm: all };
    const [before, power, every, after] = await probed(
      driver,
      none,
      { ...none, sensors: ['POWER'] },
      { ...none, sensors: all },
      none,
    );
    expect([before.powerWatts, after.powerWatts]).toEqual(['not-collected', 'not-collected']);
    expect(power).toMatchObject({
      smCount: 132,
      computeCapability: '9.0',
      memoryBusBits: 5120,
      memoryClockMhz: 2619,
      maxSmClockMhz: 1980,
    });
    expect(power.sensors).toEqual({});
    expect(every.sensors).toEqual({ ENCODER_UTIL: 30, DECODER_UTIL: 70, ...link });
    const { calls } = driver.journal();
    expect(calls).toMatchObject({ nvmlDeviceGetEncoderUtilization: 1, nvmlDeviceGetPowerUsage: 2 });
    expect(Object.keys(calls).join()).not.toContain('Processes');
  });

  it('takes what an old driver or the card lacks for unsupported', async () => {
    const driver = fakeDriver({ driverVersion: '470.256.02', gpus: [{ gpm: false, nvlinks: 0 }] });
    expect((await probed(driver, { sensors: all }))[0]).toMatchObject({
      sensors: { PCIE_TX_PER_SEC: 'unsupported', NVLINK_TOTAL_RX_PER_SEC: 'unsupported' },
      smCount: 'unsupported',
    });
  });
});
