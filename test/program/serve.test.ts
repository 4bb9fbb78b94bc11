import { readFileSync } from 'node:fs';
import { describe, test } from 'vitest';
import { listDcgmFamilies } from '../../src/outputs/prometheus/dcgm.ts';
import { familiesFor } from '../../src/outputs/prometheus/families.ts';
import { GIB, fakeDriver } from '../support/driver.ts';
import { eventually, startExporter, valueIn } from '../support/exporter.ts';
import { childrenOf, run } from '../support/gpmtop.ts';

describe.concurrent('gpmtop serve', () => {
  test('exports what is known in base units, and nothing else', async (t) => {
    const shared = { gpuInstanceId: 1, profile: '1c.3g.40gb', memoryUsed: GIB };
    const exporter = await startExporter(
      fakeDriver({
        gpus: [
          { name: 'A "b"\\\n\x1b[2J', steady: 50, clockMhz: 1584, clockEventMask: 4 },
          { gpm: false, eccUncorrected: 2, processes: [{ pid: process.pid }] },
          { state: 'lost' },
          { state: 'no-access' },
          { slices: [0, 1].map((n) => ({ ...shared, computeInstanceId: n, steady: 10 + n })) },
          { steady: 90, clockEventMask: 4 },
        ],
      }),
    );
    t.onTestFinished(() => void exporter.stop());
    const text = await eventually(async () => {
      const text = await exporter.scrape();
      return (valueIn(text, 'measured_seconds_total', 'gpu="0"') ?? 0) > 1 ? text : undefined;
    });
    const of = (gpu: number, name: string, ...labels: string[]) =>
      valueIn(text, name, `gpu="${gpu}"`, ...labels);
    const share = (name: string, ...labels: string[]) =>
      Number(of(0, name, ...labels)) / Number(of(0, 'measured_seconds_total'));

    t.expect(share('sm_active_seconds_total')).toBeCloseTo(0.5);
    t.expect(share('sm_peak_seconds_total')).toBeCloseTo(0.4);
    t.expect(of(0, 'throttled_seconds_total', 'power-cap')).toBeGreaterThan(0.9);
    t.expect(of(0, 'throttled_seconds_total', '"thermal"')).toBe(0);
    // Its flag is up, but it runs at full speed.
    t.expect(of(5, 'throttled_seconds_total', 'power-cap')).toBe(0);
    t.expect(of(0, 'sm_clock_hertz')).toBe(1.584e9);
    t.expect(text).toContain(String.raw`model="A \"b\"\\ ?[2J"`);

    t.expect(of(1, 'sm_active_seconds_total')).toBeUndefined();
    t.expect(of(1, 'device_fault', '"ecc"')).toBe(1);
    t.expect([0, 1, 2, 3].map((gpu) => of(gpu, 'device_healthy'))).toEqual([1, 0, 0, undefined]);
    t.expect(of(2, 'power_watts')).toBeUndefined();
    t.expect(of(4, 'raw_activity_ratio', 'compute_instance="1"', '"SM_UTIL"')).toBeCloseTo(0.11, 4);
    t.expect(text.match(/^gpmtop_mig_memory_used_bytes.*/gm)).toEqual([
      t.expect.stringContaining(`gpu_instance="1"} ${GIB}`),
    ]);
    t.expect(text).not.toMatch(/pid=|user=|DCGM|NaN|undefined/i);
  });

  test('shows a hung driver, and keeps its counters through a new sampler', async (t) => {
    const driver = fakeDriver({ gpus: [{ steady: 100 }] });
    const exporter = await startExporter(driver);
    t.onTestFinished(() => void exporter.stop());
    const counters = async () => {
      const text = await exporter.scrape();
      const [active = 0, joules = 0] = ['sm_active_seconds_total', 'energy_joules_total'].map(
        (name) => valueIn(text, name),
      );
      return { active, joules };
    };
    await eventually(async () => (await counters()).active > 2);
    const before = await counters();

    driver.update({ faults: [{ does: 'hang' }] });
    await eventually(async () => (await exporter.get('/healthz')).status === 503);
    t.expect(await (await exporter.get('/healthz')).text()).toBe('the driver is not responding\n');
    t.expect((await exporter.scrape()).match(/^\w.*/gm)).toEqual(['gpmtop_driver_up 0']);

    process.kill(childrenOf(exporter.child.pid)[0], 'SIGKILL');
    driver.update({ faults: [] });
    await eventually(async () => (await counters()).active);
    const after = await counters();
    t.expect(after.active).toBeGreaterThanOrEqual(before.active);
    t.expect(after.joules).toBeGreaterThanOrEqual(before.joules);
    t.expect((await exporter.get('/healthz')).status).toBe(200);
  });

  test('says that the driver is up, at the start and after a hang, at any interval', async (t) => {
    const driver = fakeDriver({ gpus: [{ steady: 100 }] });
    const exporter = await startExporter(driver, '--interval', '1h');
    t.onTestFinished(() => void exporter.stop());
    const isUp = async () => valueIn(await exporter.scrape(), 'driver_up') === 1;
    t.expect(await isUp()).toBe(true);
    t.expect(exporter.output.stderr).toContain('windows will last 15 s');

    driver.update({ faults: [{ does: 'hang' }] });
    await eventually(async () => !(await isUp()));
    driver.update({ faults: [] });
    process.kill(childrenOf(exporter.child.pid)[0], 'SIGKILL');
    await eventually(isUp);
  });

  test('is read-only, refuses a port in use, and stops cleanly', async (t) => {
    const driver = fakeDriver({ gpus: [{}] });
    const exporter = await startExporter(driver);
    t.onTestFinished(() => void exporter.stop());
    t.expect((await exporter.get('/metrics', { method: 'POST' })).status).toBe(405);
    t.expect((await exporter.get('/other')).status).toBe(404);
    t.expect((await exporter.get('/metrics?x=1')).headers.get('content-type')).toContain('0.0.4');
    t.expect(await run(['serve', '--listen', exporter.address], driver)).toMatchObject({
      status: 1,
      stderr: t.expect.stringContaining(`cannot listen on ${exporter.address}: the port is in use`),
    });
    t.expect((await exporter.stop()).status).toBe(0);
  });

  test('has the metrics that its manual lists', ({ expect }) => {
    const manual = readFileSync(new URL('../../docs/reference.md', import.meta.url), 'utf8');
    expect(new Set(manual.match(/gpmtop_\w+/g))).toEqual(
      new Set(['gpmtop_driver_up', ...familiesFor({ owners: true }).map(({ name }) => name)]),
    );
  });

  test('has the names of dcgm-exporter that the manual lists', ({ expect }) => {
    const manual = readFileSync(
      new URL('../../docs/internals/migration.md', import.meta.url),
      'utf8',
    );
    const table = /^\| Names.*?\n\n/ms.exec(manual)![0];
    expect(new Set(table.match(/(DEV|PROF)_\w+/g)!.map((name) => `DCGM_FI_${name}`))).toEqual(
      new Set(listDcgmFamilies().map(({ name }) => name)),
    );
  });

  test("gives dcgm-exporter's units, types and labels with --dcgm", async (t) => {
    const shared = { gpuInstanceId: 2, profile: '1c.2g.20gb', memoryUsed: GIB };
    const worn = { pcieReplays: 7, remappedCorrected: 3, remappedUncorrected: 2 };
    const exporter = await startExporter(
      fakeDriver({
        gpus: [
          { ...worn, steady: 50, tensor: 30, dram: 20, memoryUsed: 2 * GIB, memoryTotal: 80 * GIB },
          { slices: [0, 1].map((n) => ({ ...shared, computeInstanceId: n, steady: 10 + 20 * n })) },
          { state: 'lost' },
        ],
      }),
      '--dcgm',
    );
    t.onTestFinished(() => void exporter.stop());
    const text = await eventually(async () => {
      const text = await exporter.scrape();
      return text.match(/^DCGM_FI_PROF_SM_ACTIVE/gm)?.length === 2 ? text : undefined;
    });
    const queryValues = (gpu: number) =>
      [...text.matchAll(new RegExp(`^DCGM_FI_(\\w+){gpu="${gpu}".*} (.*)`, 'gm'))].map(
        ([, name, value]) => [name, Number(Number(value).toFixed(3))],
      );
    t.expect(Object.fromEntries(queryValues(0))).toMatchObject({
      DEV_SM_CLOCK: 1980,
      DEV_GPU_TEMP: 41,
      DEV_POWER_USAGE: 135,
      DEV_GPU_UTIL: 100,
      DEV_FB_USED: 2048,
      DEV_FB_RESERVED: 480,
      DEV_FB_FREE: 81_920 - 2048 - 480,
      DEV_XID_ERRORS: 0,
      DEV_PCIE_REPLAY_COUNTER: 7,
      DEV_CORRECTABLE_REMAPPED_ROWS: 3,
      DEV_UNCORRECTABLE_REMAPPED_ROWS: 2,
      DEV_ROW_REMAP_FAILURE: 0,
      PROF_SM_ACTIVE: 0.5,
      PROF_PIPE_TENSOR_ACTIVE: 0.3,
      PROF_DRAM_ACTIVE: 0.2,
    });
    t.expect(queryValues(1).filter(([name]) => /FB_USED|SM_ACTIVE|GPU_UTIL/.test(name))).toEqual([
      ['DEV_FB_USED', 1024],
      ['PROF_SM_ACTIVE', 0.2],
    ]);
    t.expect(queryValues(2)).toEqual([]);
    t.expect(text).toContain('# TYPE DCGM_FI_DEV_PCIE_REPLAY_COUNTER counter');
    t.expect(text).toMatch(
      /^DCGM_FI_DEV_GPU_TEMP{gpu="1",UUID="GPU-[\w-]+",pci_bus_id="00000000:1B:00.0",device="nvidia1",modelName="Fake H100",GPU_I_PROFILE="2g.20gb",GPU_I_ID="2",Hostname="[^"]+",DCGM_FI_DRIVER_VERSION="580.178.04"} 41$/m,
    );
  });
});
