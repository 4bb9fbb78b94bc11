// Machines and input about which it would be easy to say something false.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { fakeDriver, MIB } from '../../support/driver.ts';
import { jsonLines, run, scratchFolder, start } from '../../support/gpmtop.ts';
import { fixturePath } from '../../support/runs.ts';

const RESNET = fixturePath('resnet-bf16');

describe.concurrent('a GPU that cannot run a job', () => {
  it('is neither free nor healthy', async () => {
    const kinds = [
      { fabricState: 2 },
      { fabricState: 3, fabricStatus: 999 },
      { computeMode: 2 },
      { slices: [] },
      { repairPending: true },
      { fabricState: 3 },
    ];
    const driver = fakeDriver({ gpus: kinds.map((kind) => ({ memoryUsed: MIB, ...kind })) });
    expect((await run(['free'], driver)).stdout).toMatch(/^GPU-00000005[\w-]+\n$/);
    const { status, stdout } = await run(['doctor'], driver);
    expect([status, ...stdout.match(/(?<=fail +)[\w-]+/g)]).toEqual([
      1,
      'fabric',
      'fabric',
      'prohibited',
      'no-instance',
      'repair',
    ]);
    expect(stdout).toMatch(/Xid in the kernel's log|Xids were not checked/);
  });

  it("on the old radeon driver is not sent to NVIDIA's", async () => {
    const sys = scratchFolder();
    mkdirSync(join(sys, 'class/drm/card0/device'), { recursive: true });
    writeFileSync(
      join(sys, 'class/drm/card0/device/uevent'),
      'DRIVER=radeon\nPCI_SLOT_NAME=0000:01:00.0\n',
    );
    const { stderr } = await run(['list'], { env: { GPMTOP_SYSFS: sys } });
    expect(stderr).toContain('the old `radeon` driver');
    expect(stderr).not.toContain('NVIDIA');
  });
});

it('gives a long window the mean of its utilization, and not the last reading', async () => {
  const driver = fakeDriver({ gpus: [{ gpm: false, steady: 100 }] });
  const log = start(['log', '--format', 'jsonl', '--interval', '2s', '--duration', '6'], driver);
  await log.nextFrame();
  await new Promise((resolve) => setTimeout(resolve, 1000));
  driver.updateGpu(0, { steady: 0 });
  const means = jsonLines((await log.ended).stdout).map(
    ({ devices }) => devices[0].utilizationPercent,
  );
  expect(means.some((mean) => mean > 0 && mean < 100)).toBe(true);
});

describe.concurrent('a rate of tensor work', () => {
  const rows = async (...flags: string[]) => [
    ...new Set(
      (
        await run(['replay', RESNET, '--format', 'csv', '--metrics', 'tensor_tflops', ...flags])
      ).stdout
        .match(/TENSOR.*/g)
        .map((row) => row.replace(/,.*,/, ' ')),
    ),
  ];

  it('has its precision, declared or not', async () => {
    expect(await rows()).toEqual([
      'TENSOR_TFLOPS_BF16 TFLOP/s if bf16',
      'TENSOR_TFLOPS_TF32 TFLOP/s if tf32',
      'TENSOR_TFLOPS_FP8 TFLOP/s if fp8',
    ]);
    expect(await rows('--precision', 'fp8')).toEqual(['TENSOR_TFLOPS TFLOP/s in fp8']);
  });

  it.for([
    [['report', RESNET, '--precision', 'fp4'], 'the GPU lacks it'],
    [['run', '--precision', 'fp4', '--', 'echo', 'ran'], 'the GPU lacks it'],
    [['report', RESNET, '--precision', 'tf32,bf16'], 'one for each recording'],
  ])('is refused for %j', async ([args, message]) => {
    expect(await run(args, fakeDriver({ gpus: [{}] }))).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
  });
});

it('takes 0:05 for a position', async () => {
  const { stdout } = await run(
    ['report', RESNET, '--from', '0:05', '--to', '0:15', '--format', 'json'],
    { env: { TZ: 'UTC' } },
  );
  expect(JSON.parse(stdout).durationMs).toBe(10_000);
});

describe.concurrent("an output's name", () => {
  it.for([
    ['log', 'x.parquet'],
    ['report', 'x.png', RESNET],
    ['report', 'x.csv', RESNET],
    ['run', 'x.html', 'true'],
  ])('is refused by %s as %s', async ([command, name, ...rest]) => {
    const { status, stderr } = await run(
      [command, '-o', join(scratchFolder(), name), ...rest],
      fakeDriver({ gpus: [{}] }),
    );
    expect([status, stderr]).toEqual([
      2,
      expect.stringContaining(`cannot write a .${name.slice(2)} file`),
    ]);
  });

  it('gives `run` a CSV', async () => {
    const path = join(scratchFolder(), 'r.csv');
    await run(['run', '-o', path, 'sleep', '1'], fakeDriver({ gpus: [{}] }));
    expect(readFileSync(path, 'utf8')).toMatch(/^timestamp,.*\n.*GRAPHICS_UTIL/);
  });
});
