import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ERROR, GIB, MIB, fakeDriver } from '../support/driver.ts';
import { eventually, freePort, startExporter } from '../support/exporter.ts';
import { scratchFolder } from '../support/gpmtop.ts';
import { startPrometheus, type Result } from '../support/prometheus.ts';

const inProject = (path: string) => resolve(import.meta.dirname, '../..', path);
const read = (name: string) => readFileSync(inProject(`deploy/${name}`), 'utf8');
const ran = (command: string, ...args: string[]) => spawnSync(command, args, { encoding: 'utf8' });

test('the alert rules pass their own tests', () => {
  expect(ran('promtool', 'check', 'rules', inProject('deploy/alerts.yml')).status).toBe(0);
  expect(ran('promtool', 'test', 'rules', inProject('deploy/alerts.test.yml'))).toMatchObject({
    status: 0,
    stderr: '',
  });
});

test('systemd finds nothing wrong with the unit', () => {
  const unit = join(scratchFolder(), 'gpmtop.service');
  writeFileSync(unit, read('gpmtop.service').replace('/usr/local/bin', inProject('bin')));
  const { status, stderr } = ran('systemd-analyze', 'verify', unit);
  expect([status, stderr.match(/.*gpmtop.*/g)]).toEqual([0, null]);
});

describe('a fleet', () => {
  const RANGE = '15s';
  // An idle process that is young would be starting, and not holding.
  const USER = execFileSync('stat', ['-c', '%U', '/proc/1'], { encoding: 'utf8' }).trim();
  const processes = [{ pid: 1 }];
  const working = {
    steady: 80,
    tensor: 40,
    dram: 50,
    memoryUsed: 8 * GIB,
    powerWatts: 600,
    processes,
  };
  const slices = [
    { gpuInstanceId: 1, processes },
    { gpuInstanceId: 2, processes, steady: 0 },
  ];
  const refusal = {
    calls: '*GpmSampleGet',
    parentOnly: true,
    does: { status: ERROR.NO_PERMISSION },
  };
  const drivers = {
    a: fakeDriver({
      gpus: [
        working,
        working,
        { ...working, clockMhz: 1584, clockEventMask: 0x20, temperature: 88 },
      ],
    }),
    b: fakeDriver({
      gpus: [
        { gpm: false, processes, memoryUsed: GIB },
        {
          gpm: false,
          steady: 50,
          clockMhz: 1410,
          clockEventMask: 0x20,
          memoryUsed: GIB,
          pcieTx: 100,
          pcieRx: 300,
          nvlinkTx: 2000,
          nvlinkRx: 1000,
        },
        { state: 'lost' },
      ],
    }),
    sliced: fakeDriver({
      gpus: [
        { ...working, slices, processes: [] },
        { ...working, slices, processes: [], faults: [refusal] },
      ],
    }),
    hung: fakeDriver({ gpus: [{}] }),
  };
  const stops: (() => unknown)[] = [];
  const hosts = new Map<string, string>();
  let prometheus: Awaited<ReturnType<typeof startPrometheus>>;
  let xidMs: number;

  beforeAll(async () => {
    for (const [name, driver] of Object.entries(drivers)) {
      const { address, stop } = await startExporter(driver, '--owners', '--dcgm');
      hosts.set(address, name);
      stops.push(stop);
    }
    hosts.set(`127.0.0.1:${await freePort()}`, 'down');
    prometheus = await startPrometheus({
      'prometheus.yml': JSON.stringify({
        global: { scrape_interval: '1s', evaluation_interval: '1s' },
        rule_files: ['alerts.yml'],
        scrape_configs: [{ job_name: 'gpmtop', static_configs: [{ targets: [...hosts.keys()] }] }],
      }),
      'alerts.yml': read('alerts.yml')
        .replaceAll('[5m]', `[${RANGE}]`)
        .replace(/for: \w+/g, 'for: 0s'),
    });
    stops.push(prometheus.stop);
    const scraped = (times: number) =>
      eventually(async () => {
        const enough = await prometheus.query(`count_over_time(gpmtop_driver_up[5m]) >= ${times}`);
        return enough.length === 4;
      });
    await scraped(2);
    drivers.hung.update({ faults: [{ does: 'hang' }] });
    await scraped(10);
    xidMs = Date.now();
    drivers.a.updateGpu(0, { xids: [13] });
    drivers.b.updateGpu(0, { xids: [48, 999] });
    await scraped(27);
  });

  afterAll(() => Promise.all(stops.map((stop) => stop())));

  const toKey = ({ alertname, instance, gpu, fault, xid, reason, user }: Result['metric']) =>
    [alertname, hosts.get(instance), gpu, fault, xid, reason, user].filter(Boolean).join(' ');
  const answer = async (promql: string) =>
    Object.fromEntries(
      (await prometheus.query(promql)).map(({ metric, value }) => [
        toKey(metric),
        Number(value[1]),
      ]),
    );
  /** Rates are measured in real time, on a machine that may be busy. */
  const about = (value: number) =>
    expect.toSatisfy((found) => Math.abs(found - value) <= 0.05 * value, `about ${value}`);

  // An H100 has 132 SMs of 4096 operations a cycle, and moves 5120 bits twice a cycle at 2619 MHz.
  const dram = about((0.5 * 5120 * 2 * 2619e6) / 8);
  const onA = (normal, slow = normal) => ({ 'a 0': normal, 'a 1': normal, 'a 2': slow });
  const onB = (idle, busy = idle) => ({ 'b 0': idle, 'b 1': busy });
  const justThen = expect.toSatisfy((ms) => ms >= xidMs && ms <= Date.now(), 'the time of the Xid');
  const ANSWERS = {
    GPUs: { '': 6 },
    'Busy GPUs': { '': 4 },
    'Held but idle': { '': 1 },
    'Faulty GPUs': { '': 2 },
    'Hung drivers': { '': 1 },
    'Exporters down': { '': 1 },
    'Tensor cores, of peak': { '': about((0.4 + 0.4 + 0.32) / 3) },
    'Total power': { '': 3 * 600 + 2 * 135 },
    Faults: { 'b 0 xid': 1, 'b 2 lost': 1 },
    'Xid errors': { 'a 0 13': justThen, 'b 0 48': justThen, 'b 0 999': justThen },
    'Held, by owner': { [USER]: 4 },
    'Idle, by owner': { [USER]: 1 },
    'SM activity, corrected': onA(about(0.8)),
    'SM activity, raw': onA(about(0.8)),
    'Busy time': { ...onA(about(1)), ...onB(0, about(1)) },
    'Tensor cores, share of peak': onA(about(0.4), about(0.32)),
    'Memory traffic': onA(dram),
    'Memory used': { ...onA(8 * GIB), ...onB(GIB) },
    'Clock while busy': { ...onA(about(1980e6), about(1584e6)), 'b 1': about(1410e6) },
    'Time throttled': { 'a 2 thermal': about(1), 'b 1 thermal': about(1) },
    Power: { ...onA(600), ...onB(135) },
    Temperature: { ...onA(41, 88), ...onB(41) },
    // The fake's GPM always counts 9 MiB/s out and 7 in.
    'PCIe traffic, both ways': { ...onA(about(16 * MIB)), ...onB(0, about(400 * MIB)) },
    'NVLink traffic, both ways': { ...onA(0), ...onB(0, about(3000 * MIB)) },
  };

  const { panels, templating } = JSON.parse(read('dashboard.json'));
  const queries = panels.flatMap(({ title, targets = [] }) =>
    targets.map(({ expr }) => [title, expr]),
  );
  const filled = (expr: string, instance: string) =>
    expr
      .replaceAll('$instance', instance)
      .replaceAll('$__rate_interval', RANGE)
      .replaceAll('$__range', '3h');

  const choice = (...names: string[]) =>
    [...hosts].flatMap(([address, name]) => (names.includes(name) ? address : [])).join('|');

  test.each(queries)('has the right answer in the panel %s', async (title, expr) => {
    expect(await answer(filled(expr, choice('a', 'b', 'hung', 'down')))).toEqual(ANSWERS[title]);
    expect(await answer(filled(expr, 'no such host'))).toEqual({});
  });

  test.each([
    ['GPUs', { '': 2 }],
    ['Held but idle', { '': 2 }],
    ['Held, by owner', { [USER]: 4 }],
    ['Idle, by owner', { [USER]: 2 }],
    // The whole first GPU, and the second's two slices of 16 SMs: the fake gives each its GPU's tensor activity.
  ])('counts each slice once in the panel %s', async (title, expected) => {
    const { [title]: expr } = Object.fromEntries(queries);
    expect(await answer(filled(expr, choice('sliced')))).toEqual(expected);
  });

  test("offers its hosts in the dashboard's menu", async () => {
    const [, series, label] = /^label_values\((.*), (\w+)\)$/.exec(templating.list[1].query)!;
    const offered = await prometheus.ask(`label/${label}/values`, { 'match[]': series });
    expect(offered.map((address) => hosts.get(address)).sort()).toEqual([
      'a',
      'b',
      'hung',
      'sliced',
    ]);
  });

  test('raises its alerts, and no others', async () => {
    expect(Object.keys(await answer('ALERTS{alertstate="firing"}')).sort()).toEqual([
      'GpuDriverHung hung',
      'GpuExporterDown down',
      'GpuFault b 0 xid',
      'GpuFault b 2 lost',
      'GpuHeldButIdle b 0',
      'GpuHeldButIdle sliced 0',
      'GpuHeldButIdle sliced 1',
      'GpuStraggler a 2',
      'GpuThrottled b 1 thermal',
      'GpuXid a 0 13',
      'GpuXid b 0 48',
      'GpuXid b 0 999',
    ]);
  });

  test('shows the first of a usual Xid to increase()', async () => {
    const risen = await answer('increase(gpmtop_xid_errors_total[5m]) > 0');
    expect(Object.keys(risen).sort()).toEqual(['a 0 13', 'b 0 48']);
  });

  test('answers queries that were written for dcgm-exporter', async () => {
    expect(await answer('DCGM_FI_DEV_SM_CLOCK{gpu="2"} * 1000000')).toEqual({ 'a 2': 1584e6 });
    expect(await answer('DCGM_FI_DEV_XID_ERRORS > 0')).toEqual({ 'a 0': 13, 'b 0': 999 });
    expect(
      await answer('rate(DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION{GPU_I_ID=""}[20s]) / 1000 > 400'),
    ).toEqual(onA(expect.toSatisfy((watts) => Math.abs(watts - 600) < 60)));
  });
});
