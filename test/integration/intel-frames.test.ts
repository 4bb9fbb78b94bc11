import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { frameSchema } from '../../src/model/frame-schema.ts';
import { run, scratchFolder, start } from '../support/gpmtop.ts';
import {
  compileIntelDriver,
  fakeIntelDriver,
  type Condition,
  type Loader,
} from '../support/intel.ts';

beforeAll(compileIntelDriver);

const GIB = 2 ** 30;
const ERROR_UNKNOWN = 0x7ffffffe;

async function snapshot(loader: Loader, ...conditions: Condition[]) {
  const { stdout, status } = await run(['snapshot'], fakeIntelDriver(loader, conditions));
  expect(status).toBe(0);
  return frameSchema.parse(JSON.parse(stdout)).devices;
}

function watch() {
  const intel = fakeIntelDriver('conda-forge');
  const log = start(['log', '--format', 'jsonl', '--interval', '200'], intel);
  onTestFinished(async () => void (await log.stop()));
  return { intel, log };
}

describe.each(['debian', 'conda-forge'] as const)("through %s's loader", (loader) => {
  test('root sees everything', async () => {
    const [integrated, card] = await snapshot(loader);
    expect(integrated).toMatchObject({
      vendor: 'Intel',
      utilizationPercent: 30,
      memory: { totalBytes: 24 * GIB, usedBytes: 'unified' },
      powerWatts: 7.5,
      powerLimitWatts: 'unsupported',
      throttleReasons: [],
      processes: [],
    });
    expect(card).toMatchObject({
      uuid: 'a1808600-0000-0000-0000-000000000000',
      utilizationPercent: 60,
      memory: { totalBytes: 126 * GIB, usedBytes: 12 * GIB, freeBytes: 114 * GIB },
      smClockMhz: 1500,
      maxSmClockMhz: 1600,
      memoryClockMhz: 3200,
      throttleReasons: ['power-cap', 'thermal'],
      powerWatts: 450,
      powerLimitWatts: 550,
      energyJoules: 'not-collected',
      temperatureCelsius: 61,
      memoryTemperatureCelsius: 48,
      fanPercent: 45,
      gpm: 'other-vendor',
      slices: [
        { gpuInstanceId: 0, computeInstanceId: null, memory: { usedBytes: 10 * GIB } },
        { gpuInstanceId: 1, computeInstanceId: null, memory: { usedBytes: 2 * GIB } },
      ],
      processes: [
        {
          pid: process.pid,
          uid: process.getuid?.(),
          types: ['compute', 'media', 'copy'],
          gpuMemoryBytes: 770 * 2 ** 20,
          sharedMemoryBytes: 12 * 2 ** 20,
        },
      ],
    });
    expect(card?.clockPoints.at(-1)?.smClockMhz).toBe(1500);
  });

  test('what an ordinary user may not read is not 0', async () => {
    const denied = { utilizationPercent: 'needs-root', temperatureCelsius: 'needs-root' };
    expect(await snapshot(loader, 'user')).toMatchObject([
      { ...denied, powerWatts: 7.5 },
      { ...denied, powerWatts: 450, smClockMhz: 1500 },
    ]);
  });

  test("a driver that does not start is named, and NVIDIA's is not asked for", async () => {
    const { status, stderr } = await run(['list'], fakeIntelDriver(loader, [`init=${0x78000001}`]));
    expect(status).toBe(1);
    expect(stderr).toMatch(/^gpmtop: the Intel driver did not start(?!.*NVIDIA)/);
  });
});

test.each([
  ['board pci api_version subdevices compute module memories', { smClockMhz: 1500 }],
  ['properties', { smClockMhz: 1500, name: 'Intel(R) Data Center GPU Max 1550' }],
  ['engines frequencies powers firmwares modules ports fans sensors', { smClockMhz: 'failed' }],
  ['engine frequency power firmware memory port fan sensor', { powerWatts: 'failed' }],
  [
    'activity frequency_state energy limits memory_state fan_state temperature processes',
    { utilizationPercent: 'failed', memory: { usedBytes: 'failed' }, processes: 'failed' },
  ],
])('the program outlives failures of %s', async (calls, expected) => {
  const failures = calls.split(' ').map((call): Condition => `${call}=${ERROR_UNKNOWN}`);
  // The loader itself asks for a device's properties, and only Debian's does without them.
  const loader = calls === 'properties' ? 'debian' : 'conda-forge';
  expect((await snapshot(loader, ...failures)).at(-1)).toMatchObject(expected);
  const details = await run(['details'], fakeIntelDriver(loader, failures));
  expect(details.status).toBe(0);
  expect(details.stdout).toContain('GPU 1\n');
  expect(details.stdout).not.toMatch(/NaN\n|undefined/);
});

test('a card that is lost keeps its place and its name, and comes back', async () => {
  const { intel, log } = watch();
  const before = await log.nextFrame();
  intel.set('lost');
  const { devices } = await log.nextFrame((frame) => frame.devices[1]?.status === 'lost');
  expect(devices).toMatchObject([
    { status: 'ok' },
    { index: 1, name: before.devices[1]?.name, powerWatts: 'lost' },
  ]);
  intel.set();
  await log.nextFrame((frame) => frame.devices[1]?.utilizationPercent === 60);
});

test('counters that reset make no spike', async () => {
  const { intel, log } = watch();
  await log.nextFrame();
  intel.set('reset');
  await log.nextFrame((frame) => frame.devices[1]?.powerWatts === 'not-collected');
  await log.nextFrame((frame) => frame.devices[1]?.powerWatts === 450);
  const watts = log.frames().map((frame) => frame.devices[1]?.powerWatts);
  expect(new Set(watts)).toEqual(new Set([450, 'not-collected']));
});

test('an energy counter that dips and comes back makes no spike', async () => {
  const { intel, log } = watch();
  await log.nextFrame();
  intel.set('dip=1000');
  await log.nextFrame((frame) => frame.devices[1]?.powerWatts === 'not-collected');
  await log.nextFrame((frame) => typeof frame.devices[1]?.powerWatts === 'number');
  const watts = log.frames().map((frame) => frame.devices[1]?.powerWatts);
  expect(new Set(watts)).toEqual(new Set([450, 'not-collected']));
});

test('memory that all reads as free, without CAP_PERFMON, is unknown', async () => {
  const [, card] = await snapshot('conda-forge', 'no-perfmon');
  const unknown = { usedBytes: 'needs-root', freeBytes: 'needs-root' };
  expect(card).toMatchObject({
    memory: { totalBytes: 126 * GIB, ...unknown },
    slices: [{ memory: unknown }, { memory: unknown }],
  });
  const { stdout } = await run(['details'], fakeIntelDriver('conda-forge', ['no-perfmon']));
  expect(stdout).toMatch(/Free Memory\(MB\)\W+needs root/);
});

test('a list of processes that lacks even the sampler is no list', async () => {
  const [, card] = await snapshot('conda-forge', 'no-clients');
  expect(card?.processes).toBe('unsupported');
});

test.each([
  [7, ['power-cap']],
  [8, ['thermal']],
  [9, ['power-cap']],
  [10, []],
])('throttle bit %d reads as %j', async (bit, reasons) => {
  const [, card] = await snapshot('conda-forge', `throttle=${1 << bit}`);
  expect(card?.throttleReasons).toEqual(reasons);
});

test('a recording of Intel GPUs plays back', async () => {
  const { log } = watch();
  await log.nextFrame();
  const recording = join(scratchFolder(), 'intel.jsonl');
  writeFileSync(recording, (await log.stop()).stdout);
  const { status, stdout } = await run(['replay', recording, '--format', 'smitool']);
  expect(status).toBe(0);
  expect(stdout).toContain('"power.draw":450000');
});
