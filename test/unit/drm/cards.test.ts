import { renameSync } from 'node:fs';
import fc from 'fast-check';
import { beforeEach, describe, expect, it } from 'vitest';
import { openSource } from '../../../src/drm/source.ts';
import { drm } from '../../../src/drm/vendor.ts';
import { checkFrame } from '../../../src/model/frame-schema.ts';
import { findFaults } from '../../../src/model/health.ts';
import { GIB, HWMON, metricsTable, RADEON, under, XE } from '../../support/sysfs.ts';
import { open, sys } from './windows.ts';

it('lists only the three drivers, Intel first, and starts nothing without them', () => {
  sys.addCard('nvidia', '0000:01:00.0');
  expect(drm.isWorthTrying()).toBe(false);
  sys.addCard('amdgpu', '0000:c1:00.0');
  sys.addCard('amdgpu', '0000:0a:00.0');
  sys.addCard('i915', '0000:00:02.0');
  sys.addCard('xe', '0000:d0:00.0');
  expect(openSource().deviceCount).toBe(4);
  expect([0, 1, 2, 3].map((n) => open(n)()).map((gpu) => `${gpu.pciBusId} ${gpu.name}`)).toEqual([
    '0000:d0:00.0 Intel GPU 8086:fff2',
    '0000:00:02.0 Intel GPU 8086:fff1',
    '0000:0a:00.0 AMD GPU 1002:fff0',
    '0000:c1:00.0 AMD GPU 1002:fff0',
  ]);
});

describe('amdgpu', () => {
  const radeon = (files = {}) => sys.addCard('amdgpu', '0000:0a:00.0', { ...RADEON, ...files });

  it('reads a Radeon', () => {
    radeon();
    expect(open()()).toMatchObject({
      vendor: 'AMD',
      uuid: 'GPU-00c0ffee12345678',
      utilizationPercent: 73,
      memoryUtilizationPercent: 21,
      memory: { totalBytes: 16 * GIB, usedBytes: 3 * GIB, freeBytes: 13 * GIB },
      smClockMhz: 2200,
      maxSmClockMhz: 2500,
      memoryClockMhz: 1000,
      powerWatts: 187.5,
      powerLimitWatts: 255,
      temperatureCelsius: 61,
      memoryTemperatureCelsius: 66,
      fanPercent: 40,
      throttleReasons: ['power-cap'],
      sensors: {
        GTT_USED: 1024,
        JUNCTION_TEMPERATURE: 78,
        FAN_RPM: 1500,
        PCIE_GENERATION: 3,
        PCIE_WIDTH: 8,
        PCIE_MAX_GENERATION: 4,
      },
    });
  });

  it('believes the hotspot flag near the limit', () => {
    radeon({ [`${HWMON}/temp2_input`]: 106_000 });
    expect(open()().throttleReasons).toEqual(['power-cap', 'thermal']);
  });

  it("counts an APU's GTT as its memory", () => {
    radeon({ [`${HWMON}/in1_label`]: 'vddnb' });
    expect(open()().memory).toMatchObject({ totalBytes: 48 * GIB, usedBytes: 4 * GIB });
  });

  it.each([
    [undefined, 'unsupported'],
    ['', 'failed'],
    ['12 W', 'failed'],
    ['-5', 'failed'],
  ])('loses one figure to a file that holds %j', (text, reason) => {
    const card = radeon();
    const whole = open()();
    card.set({ mem_busy_percent: text });
    expect(open()()).toEqual({ ...whole, memoryUtilizationPercent: reason });
  });

  it('makes a valid frame whatever its files hold', () => {
    const cards = [radeon(), sys.addCard('xe', '0000:03:00.0', XE)];
    const text = fc.oneof(fc.string(), fc.bigInt().map(String), fc.constant(undefined));
    const names = fc.constantFrom(...Object.keys({ ...RADEON, ...XE }), 'ras/umc_err_count');
    const readers = [open(0), open(1)];
    fc.assert(
      fc.property(names, text, (name, content) => {
        for (const card of cards) card.set({ [name]: content });
        const host = {
          host: '',
          driverVersion: null,
          cudaVersion: 0,
          devices: readers.map((read) => read()),
        };
        const frame = { gpmtopFrame: 1, endTimeMs: 0, durationMs: 0, sequence: 0, ...host };
        expect(checkFrame(frame).error).toBeUndefined();
      }),
      { seed: 16, numRuns: 100 },
    );
  });

  it.each([
    [{ umc_err_count: 'ue: 0\nce: 7', gfx_err_count: 'ue: 0\nce: 1' }, []],
    [{ umc_err_count: 'ue: 2\nce: 0' }, ['ecc']],
    [{ gfx_err_count: 'ue: 1\nce: 0', sdma_err_count: '' }, ['ras']],
  ])('takes %j for the faults %j', (counts, faults) => {
    radeon(under('ras', counts));
    expect(findFaults(open()()).map(({ name }) => name)).toEqual(faults);
  });

  it('is lost while it is gone', () => {
    const { device } = radeon();
    const read = open();
    read();
    renameSync(device, `${device}-gone`);
    expect(read()).toMatchObject({ status: 'lost', name: 'Simulated Radeon', powerWatts: 'lost' });
    renameSync(`${device}-gone`, device);
    expect([read().status, read().powerWatts]).toEqual(['ok', 187.5]);
  });
});

describe('a partitioned Instinct', () => {
  beforeEach(() => {
    // ROCm numbers the card on the higher bus first.
    for (const bus of [0x80, 0x0a]) {
      sys.addCard('amdgpu', `0000:${bus.toString(16).padStart(2, '0')}:00.0`, {
        current_compute_partition: 'DPX',
        gpu_metrics: metricsTable('1.6', 1664, [[4, 70], [480, 40, 4], [484, 60, 4]]), // prettier-ignore
      });
      for (const partition of [0, 1]) sys.addKfdNode(bus, partition, 200 + bus + partition);
    }
    sys.addRocmJob(5e6, { vram_1003: 0, vram_1004: GIB, 'stats_1004/cu_occupancy': 10 });
  });

  it("has slices, with other users' jobs on them", () => {
    const { slices, processes, temperatureCelsius, smCount } = open(0, {})();
    expect([temperatureCelsius, smCount]).toEqual([70, 80]);
    expect(slices).toMatchObject([
      { profile: 'DPX 0', utilizationPercent: 'unsupported', memory: { usedBytes: 0 } },
      {
        profile: 'DPX 1',
        utilizationPercent: 50,
        smCount: 40,
        memory: { usedBytes: GIB, totalBytes: 48 * GIB },
      },
    ]);
    expect(processes).toMatchObject([
      {
        pid: 5e6,
        slice: { gpuInstanceId: 1 },
        types: ['compute'],
        gpuMemoryBytes: GIB,
        smPercent: 25,
      },
    ]);
  });

  it("does not give a part of a slice's memory in use for the whole", () => {
    sys.addRocmJob(5e6 + 1, { vram_1004: '' });
    expect(open(0)().slices.map(({ memory }) => memory.usedBytes)).toEqual([0, 'failed']);
  });

  function visible(env: object, others: object[] = []) {
    const devices = [...others, open(0)(), open(1)()];
    return drm
      .visibleOnly(
        env,
        () => undefined,
      )({ devices })
      .devices.flatMap(({ index, slices }) =>
        slices.map((slice) => `${index}:${slice.gpuInstanceId}`),
      );
  }

  it.each([
    [{ ROCR_VISIBLE_DEVICES: '1, 2' }, ['0:0', '1:1']],
    [{ ROCR_VISIBLE_DEVICES: '3,0', HIP_VISIBLE_DEVICES: '1' }, ['1:0']],
    [{ ROCR_VISIBLE_DEVICES: 'GPU-000000000000AB04' }, ['0:1']],
    [{ HIP_VISIBLE_DEVICES: '0,9,1', CUDA_VISIBLE_DEVICES: '2' }, ['1:0']],
    [{ CUDA_VISIBLE_DEVICES: '2' }, ['0:0']],
  ])('under %j shows %j', (env, shown) => {
    expect(visible(env)).toEqual(shown);
  });

  it("leaves CUDA's variable to NVIDIA's cards, and says when a list leaves nothing", () => {
    expect(visible({ CUDA_VISIBLE_DEVICES: '0' }, [{ vendor: 'NVIDIA' }])).toEqual([]);
    expect(() => visible({ ROCR_VISIBLE_DEVICES: '' })).toThrow('leaves no GPU visible');
  });
});
