import fc from 'fast-check';
import { expect, test } from 'vitest';
import { asAddress } from '../../../src/cli/flags.ts';
import { describeXid } from '../../../src/nvml/xid-table.ts';
import { Exporter } from '../../../src/outputs/prometheus/exporter.ts';
import { SmoothCounter } from '../../../src/outputs/prometheus/smooth-counter.ts';
import { valueIn } from '../../support/exporter.ts';
import { deviceWith, frameWith } from '../../support/frames.ts';
import { gpu } from '../../support/runs.ts';

test('a counter has the right rate between scrapes that fall anywhere in a window', () => {
  const counter = new SmoothCounter();
  counter.add(0.6, 1000, 1000);
  const first = counter.valueAt(1900);
  counter.add(0.6, 1000, 2000);
  expect((counter.valueAt(2200) - first) / 0.3).toBeCloseTo(0.6, 9);
});

test('a counter keeps its rate where windows grow and shrink', async () => {
  const exporter = new Exporter();
  const ends = [1, 2, 3, 8, 17, 20, 21, 22, 27];
  const values = [];
  for (let second = 1; second <= 27; second++) {
    const n = ends.indexOf(second);
    const durationMs = 1000 * (second - (ends[n - 1] ?? 0));
    if (n >= 0) exporter.add({ frame: frameWith([gpu(60)], n, durationMs) }, 1000 * second);
    values.push(valueIn(await exporter.scrape(1000 * second), 'sm_active_seconds_total'));
  }
  values.forEach((value, n) => expect(value).toBeCloseTo(0.6 * Math.max(0, n - 8), 9));
});

test("DCGM's energy keeps the driver's total, and rises evenly through long windows", async () => {
  const exporter = new Exporter({ dcgm: true });
  for (const n of [0, 1, 2]) {
    const device = deviceWith({ vendor: 'NVIDIA', energyJoules: 7000 + 500 * n });
    exporter.add({ frame: frameWith([device], n, 5000) }, 5000 * n);
  }
  expect(await exporter.scrape(16_000)).toMatch(/^DCGM_FI_DEV_TOTAL_ENERGY.* 7700000$/m);
});

test('a counter never falls, and pays out all that it gains, however late its windows', () => {
  const window = fc.tuple(fc.double({ min: 0, max: 2, noNaN: true }), fc.nat(3000), fc.nat(7000));
  fc.assert(
    fc.property(fc.array(window), fc.constantFrom(0, 5000), (windows, lagMs) => {
      const counter = new SmoothCounter(lagMs);
      let [nowMs, total] = [0, 0];
      for (const [gain, waitMs, windowMs] of windows) {
        const before = counter.valueAt(nowMs);
        counter.add(gain, windowMs, nowMs);
        [nowMs, total] = [nowMs + waitMs, total + gain];
        expect(counter.valueAt(nowMs)).toBeGreaterThanOrEqual(before);
      }
      expect(counter.valueAt(nowMs + 7000)).toBeCloseTo(total, 9);
    }),
    { seed: 1 },
  );
});

test("a counter goes on where the driver's total starts again", () => {
  const counter = new SmoothCounter();
  [500, 600, 10, 40].forEach((total, n) => counter.update(total, 1000, 1000 * n));
  expect(counter.valueAt(9000)).toBe(130);
});

test('a total that is read every fifth window still rises evenly', () => {
  const counter = new SmoothCounter();
  const values = Array.from({ length: 16 }, (_, second) => {
    counter.update(500 * Math.floor(second / 5), 1000, 1000 * second);
    return counter.valueAt(1000 * second);
  });
  expect(values.slice(5)).toEqual(Array.from({ length: 11 }, (_, n) => 100 * n));
});

test("a slice's series go with it, and its counters ten minutes later", async () => {
  const gpm = { raw: {}, corrected: {}, ofPeakPercent: 0, effectiveSmClockMhz: 0, points: [] };
  const slice = { gpuInstanceId: 3, computeInstanceId: 0, memory: {}, gpm };
  const exporter = new Exporter();
  let minutes = 0;
  const secondsAfter = async (windows: number, slices: object[]) => {
    while (windows-- > 0) {
      const frame = frameWith([deviceWith({ slices })], ++minutes, 60_000);
      exporter.add({ frame }, minutes * 60_000);
    }
    const text = await exporter.scrape((minutes + 1) * 60_000);
    return valueIn(text, 'measured_seconds_total', 'gpu_instance="3"');
  };
  expect(await secondsAfter(2, [slice])).toBe(120);
  expect(await secondsAfter(1, [])).toBeUndefined();
  expect(await secondsAfter(1, [slice])).toBe(180);
  await secondsAfter(11, []);
  expect(await secondsAfter(1, [slice])).toBe(60);
});

/** Gives an exporter one GPU's window, and scrapes it. */
function scraper(choices = {}) {
  const exporter = new Exporter(choices);
  return (fields: object) => {
    exporter.add({ frame: frameWith([deviceWith(fields)]) }, 0);
    return exporter.scrape(0);
  };
}

test('Xids add up, and their fault outlives the sampler that saw it', async () => {
  const after = scraper();
  const xid = (code: number, count = 1) => ({ ...describeXid(code), count, timeMs: 5000 });
  const state = (text: string) => [
    ...['13', '79'].map((code) => valueIn(text, 'xid_errors_total', `xid="${code}"`)),
    valueIn(text, 'device_fault', '"xid"'),
  ];
  expect(state(await after({ faultEvent: 'unsupported' }))).toEqual(Array(3).fill(undefined));
  expect(state(await after({ faultEvent: null }))).toEqual([0, 0, 0]);
  expect(state(await after({ faultEvent: null, events: [xid(13, 2)] }))).toEqual([2, 0, 0]);
  await after({ faultEvent: xid(79), events: [xid(79), xid(13)] });
  const text = await after({ faultEvent: null });
  expect(state(text)).toEqual([3, 1, 1]);
  expect(valueIn(text, 'xid_last_timestamp_seconds', 'device_fault="true"', 'reboot')).toBe(5);
});

test('a GPU that sleeps has busy time, so that a query for idle GPUs finds it', async () => {
  const busy = async (fields) => valueIn(await scraper()(fields), 'busy_seconds_total');
  expect(await busy({ isAsleep: true })).toBe(0);
  expect(await busy({ isAsleep: false, isLeftToSleep: true })).toBeUndefined();
});

test('a GPU is not called free of jobs where neither processes nor memory are known', async () => {
  const held = async (fields) => valueIn(await scraper()(fields), 'held');
  expect(await held({ processes: 'no-permission' })).toBeUndefined();
  expect(await held({ processes: [] })).toBe(0);
  expect(await held({ processes: 'no-permission', memory: { usedBytes: 2 ** 33 } })).toBe(1);
});

test("an owner's processes add up, and its series goes when they do", async () => {
  const after = scraper({ owners: true });
  const slice = { gpuInstanceId: 3, computeInstanceId: 0 };
  const run = (gpuMemoryBytes, fields) => ({ gpuMemoryBytes, types: [], slice: null, ...fields });
  const job = { user: 'u"\n', slurmJob: '7' };
  const pod = run(8, { uid: 1001, podId: 'p', containerId: 'c', slice });
  const slices = [{ ...slice, memory: {}, gpm: 'unsupported' }];
  const owners = async (...processes) =>
    (await after({ processes, slices })).match(/(?<=^gpmtop_owner.*"Simulated",).*/gm);
  const podsSeries = 'gpu_instance="3",compute_instance="0",user="1001",pod="p",container="c"} 8';
  expect(await owners(run(1, job), run(2, job), run('unsupported', job), pod)).toEqual([
    String.raw`user="u\" ",slurm_job="7"} 3`,
    podsSeries,
  ]);
  expect(await owners(pod)).toEqual([podsSeries]);
  expect(await owners()).toBeNull();
});

test("pods have their names, and dcgm-exporter's series name a GPU's only one", async () => {
  const inPod = (name: string) => ({
    gpuMemoryBytes: 8,
    types: [],
    slice: null,
    podId: `uid of ${name}`,
    containerId: `id in ${name}`,
    pod: { name, namespace: 'ml', container: 'main' },
  });
  const scrape = (owners: boolean, ...names: string[]) =>
    scraper({ owners, dcgm: true })({
      vendor: 'NVIDIA',
      smClockMhz: 9,
      processes: names.map(inPod),
    });
  const text = await scrape(true, 'a', 'a');
  expect(text).toMatch(/^gpmtop_owner.*,pod="a",namespace="ml",container="main"} 16$/m);
  expect(text).toMatch(/^DCGM_FI_DEV_SM_CLOCK.*,container="main",namespace="ml",pod="a"} 9$/m);
  expect(await scrape(true, 'a', 'b')).not.toMatch(/^DCGM.*pod=/m);
  expect(await scrape(false, 'a')).not.toContain('pod=');
});

test('an address is a host and a port', () => {
  expect(['node:80', '[::1]:9877', ':1'].map(asAddress)).toEqual([
    { host: 'node', port: 80 },
    { host: '::1', port: 9877 },
    { host: undefined, port: 1 },
  ]);
  for (const bad of ['9877', 'node', 'node:65536', '::1:80', 'http://node:80'])
    expect(() => asAddress(bad)).toThrow('bad --listen');
});

test('a busy GPU with no clock reading has no counter of work, and an idle one has 0', async () => {
  const measureWork = async (utilizationPercent: number) => {
    const exporter = new Exporter();
    exporter.add({ frame: frameWith([deviceWith({ utilizationPercent })]) }, 1000);
    return valueIn(await exporter.scrape(3000), 'work_seconds_total');
  };
  expect([await measureWork(42), await measureWork(0)]).toEqual([undefined, 0]);
});

test("a sliced GPU's work goes by its slices' sizes, and is no more than its busy time", async () => {
  const slices = [
    [100, 16],
    [0, 112],
  ].map(([percent, smCount], gpuInstanceId) => {
    const { gpm, memory } = gpu(percent);
    return { gpuInstanceId, computeInstanceId: 0, smCount, memory, gpm };
  });
  const exporter = new Exporter();
  exporter.add({ frame: frameWith([gpu(0, { gpm: 'unsupported', slices })]) }, 0);
  const text = (await exporter.scrape(9000)).replace(/^.*gpu_instance.*\n/gm, '');
  expect(valueIn(text, 'work_seconds_total')).toBeCloseTo(16 / 128);
  expect(valueIn(text, 'busy_seconds_total')).toBeCloseTo(16 / 128);
});

test('a GeForce at its own top clock is not throttled, whatever its flags', async () => {
  const exporter = new Exporter();
  const geforce = {
    gpm: 'unsupported',
    utilizationPercent: 100,
    maxSmClockMhz: 3165,
    topSmClockMhz: undefined,
  };
  [
    [2805, []],
    [2790, ['power-cap']],
  ].forEach(([smClockMhz, throttleReasons], n) =>
    exporter.add(
      { frame: frameWith([gpu(0, { ...geforce, smClockMhz, throttleReasons })], n) },
      1000 * n,
    ),
  );
  expect(valueIn(await exporter.scrape(9000), 'throttled_seconds_total', 'power-cap')).toBe(0);
});
