import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { frameSchema } from '../../src/model/frame-schema.ts';
import type { Frame } from '../../src/model/frame.ts';
import { ERROR, fakeDriver, type Fault } from '../support/driver.ts';
import { childrenOf, run, start, until } from '../support/gpmtop.ts';
import { compileIntelDriver, fakeIntelDriver, type Condition } from '../support/intel.ts';

beforeAll(compileIntelDriver);

const ALL = ['0 NVIDIA ok', '1 NVIDIA ok', '2 Intel ok', '3 Intel ok'];
const INTEL_FAILS: Condition = `init=${0x78000001}`;

function machine(conditions: Condition[] = [], faults: Fault[] = []) {
  const nvidia = fakeDriver({ gpus: [{ steady: 40 }, { steady: 70 }], faults });
  const intel = fakeIntelDriver('conda-forge', conditions, nvidia.env);
  return { nvidia, intel, env: intel.env };
}

function watch(options: { env: NodeJS.ProcessEnv }, ...args: string[]) {
  const log = start(['log', '--format', 'jsonl', '--interval', '300', ...args], options);
  onTestFinished(async () => void (await log.stop()));
  return log;
}

const buildRows = ({ devices }: Frame) =>
  devices.map(({ index, vendor, status }) => `${index} ${vendor} ${status}`);
const hasEveryFigure = ({ devices }: Frame) =>
  devices.length === 4 && devices.every(({ powerWatts }) => typeof powerWatts === 'number');

async function snapshot(options: { env: NodeJS.ProcessEnv }, ...args: string[]) {
  const { status, stdout, stderr } = await run(['snapshot', ...args], options);
  expect(status, stderr).toBe(0);
  return { rows: buildRows(frameSchema.parse(JSON.parse(stdout))), stderr };
}

test("both vendors share each frame, and NVIDIA's GPUs keep their indices", async () => {
  const log = watch(machine());
  await log.nextFrame(({ sequence }) => sequence >= 4);
  const frames = log.frames().map((frame) => frameSchema.parse(frame));
  expect(frames.map(({ sequence }) => sequence)).toEqual(frames.map((_, n) => n + 1));
  for (const frame of frames) {
    expect(buildRows(frame)).toEqual(ALL);
    const times = frame.devices.flatMap(({ clockPoints }) => clockPoints.map(({ atMs }) => atMs));
    expect(Math.max(...times)).toBeLessThan(frame.durationMs + 50);
  }
  const isSteady = ({ devices: [first, , , card] }: Frame) =>
    typeof first?.gpm === 'object' &&
    Math.round(Number(first.gpm.corrected.SM_UTIL)) === 40 &&
    card?.utilizationPercent === 60;
  expect(await log.nextFrame(isSteady)).toMatchObject({ driverVersion: '580.178.04' });
});

test('list has a driver for each vendor', async () => {
  const { stdout } = await run(['list'], machine());
  expect(stdout.match(/^(Driver|-- Device) #\d/gm)?.join()).toBe(
    'Driver #0,-- Device #0,-- Device #1,Driver #1,-- Device #2,-- Device #3',
  );
});

test('--gpu chooses from both vendors, by index or UUID', async () => {
  expect((await snapshot(machine(), '--gpu', '1,a18086')).rows).toEqual([ALL[1], ALL[3]]);
  const { status, stderr } = await run(['snapshot', '--gpu', '4'], machine());
  expect(status).toBe(2);
  expect(stderr).toContain('choose from 0, 1, 2, 3');
});

test('a vendor with no chosen GPU is not kept running', async () => {
  const log = watch(machine(), '--gpu', '3');
  expect(buildRows(await log.nextFrame())).toEqual([ALL[3]]);
  await until(() => childrenOf(log.child.pid).length === 1);
});

test('a machine with no Intel GPU starts no sampler for one', async () => {
  const { env } = machine(['hang']);
  const log = watch({ env: { ...env, ZE_ENABLE_ALT_DRIVERS: undefined } });
  expect(buildRows(await log.nextFrame())).toEqual(ALL.slice(0, 2));
  expect(childrenOf(log.child.pid)).toHaveLength(1);
});

describe('at the start', () => {
  const INTEL_ALONE = ['0 Intel ok', '1 Intel ok'];
  const NVIDIA_ALONE = ALL.slice(0, 2);
  const mismatch: Fault = { calls: 'nvmlInit*', does: { status: ERROR.VERSION_MISMATCH } };

  test('a missing library is no error', async () => {
    const { rows, stderr } = await snapshot(fakeIntelDriver('debian'));
    expect(rows).toEqual(INTEL_ALONE);
    expect(stderr).not.toContain('NVIDIA driver');
  });

  test.concurrent.for<[string, Condition[], Fault[], string[]]>([
    ['the Intel driver did not start', [INTEL_FAILS], [], NVIDIA_ALONE],
    ['Intel: the sampler crashed', ['crash'], [], NVIDIA_ALONE],
    ['Intel: the driver is not responding', ['hang'], [], NVIDIA_ALONE],
    ['the NVIDIA driver and library versions differ', [], [mismatch], INTEL_ALONE],
    ['NVIDIA: the driver is not responding', [], [{ does: 'hang' }], INTEL_ALONE],
  ])('"%s" hides nothing else', async ([message, conditions, faults, rows], { expect }) => {
    const found = await snapshot(machine(conditions, faults));
    expect(found.rows).toEqual(rows);
    expect(found.stderr).toContain(message);

    const doctor = await run(['doctor'], machine(conditions, faults));
    expect(doctor.status).toBe(1);
    expect(doctor.stdout).toContain(`  fail  ${message}`);
    expect(doctor.stdout).toContain('GPU 1: ');
  });

  test('a vendor that answers late joins in', async () => {
    const both = machine(['hang']);
    const log = watch(both);
    expect(buildRows(await log.nextFrame())).toEqual(NVIDIA_ALONE);
    both.intel.set();
    expect(buildRows(await log.nextFrame(hasEveryFigure))).toEqual(ALL);
  });

  test('with both hanging, a command times out', async () => {
    const { status, stderr } = await run(['list'], machine(['hang'], [{ does: 'hang' }]));
    expect(status).toBe(1);
    expect(stderr).toMatch(/timed out.*NVIDIA: .*Intel: /);
  });
});

describe('in the middle of a run', () => {
  test.for([
    ['Intel', 'hang', 'the driver is not responding'],
    ['Intel', 'crash', 'the sampler crashed'],
    ['NVIDIA', 'hang', 'the driver is not responding'],
    ['NVIDIA', 'crash', 'the sampler crashed'],
  ] as const)(
    "%s's %s leaves its figures unknown, and the rest fresh",
    async ([vendor, does, message]) => {
      const both = machine();
      const log = watch(both);
      await log.nextFrame(hasEveryFigure);
      if (vendor === 'Intel') both.intel.set(does);
      else both.nvidia.update({ faults: [{ does }] });

      const expected = ALL.map((row) => row.replace(`${vendor} ok`, `${vendor} lost`));
      const frame = await log.nextFrame((next) => buildRows(next).join() === expected.join());
      for (const device of frame.devices) {
        expect(device.name).not.toBeNull();
        expect(device.smClockMhz).toEqual(device.vendor === vendor ? 'lost' : expect.any(Number));
      }
      await log.nextFrame(({ sequence }) => sequence > frame.sequence + 1);
      expect(log.output.stderr).toContain(`${vendor}: ${message}`);

      both.intel.set();
      both.nvidia.update({ faults: [] });
      expect(buildRows(await log.nextFrame(hasEveryFigure))).toEqual(ALL);
    },
  );

  test('while both hang there are no frames, and the gap shows in the sequence', async () => {
    const both = machine();
    const log = watch(both);
    await log.nextFrame(hasEveryFigure);
    both.intel.set('hang');
    both.nvidia.update({ faults: [{ does: 'hang' }] });
    await until(() => /NVIDIA: .*; Intel: /.test(log.output.stderr));
    const count = log.frames().length;

    both.intel.set();
    both.nvidia.update({ faults: [] });
    await log.nextFrame(hasEveryFigure);
    const [before, after] = log.frames().slice(count - 1);
    expect(after?.sequence).toBeGreaterThan((before?.sequence ?? NaN) + 1);
  });
});
