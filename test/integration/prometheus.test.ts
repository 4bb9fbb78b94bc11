import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { fakeDriver } from '../support/driver.ts';
import { eventually, startExporter } from '../support/exporter.ts';
import { startPrometheus } from '../support/prometheus.ts';
import { readTrace, tracePath, truthOf, weighted } from '../support/trace.ts';

const MANUAL = readFileSync(new URL('../../docs/prometheus.md', import.meta.url), 'utf8');
const blocks = (language: string) =>
  [...MANUAL.matchAll(new RegExp(`\`\`\`${language}\n([^\`]*)`, 'g'))].map(([, text]) => text);

const TRACE = 'laptop-simulated';
const RANGE_S = 55;
/** How far the counters run behind. */
const LAG_S = 9;
const traced = fakeDriver({ gpus: [{ trace: TRACE }], journal: true });
const stops: (() => unknown)[] = [];
let exporters: Awaited<ReturnType<typeof startExporter>>[];
let query: Awaited<ReturnType<typeof startPrometheus>>['query'];

beforeAll(async () => {
  const steady = fakeDriver({
    gpus: [
      {},
      { steady: 60, clockMhz: 1584, clockEventMask: 4 },
      { steady: 30, eccUncorrected: 1 },
      { slices: [{ gpuInstanceId: 1, steady: 20 }], steady: 20 },
      { gpm: false, processes: [{ pid: process.pid }] },
    ],
  });
  exporters = await Promise.all([startExporter(traced), startExporter(steady, '--owners')]);
  stops.push(...exporters.map(({ stop }) => stop));

  const config = blocks('yaml')[0]
    .replace('15s', '1s')
    .replace(/node(\d):9877/g, (_, n) => exporters[n - 1].address);
  const prometheus = await startPrometheus({ 'prometheus.yml': config, 'alerts.yml': '' });
  stops.push(prometheus.stop);
  ({ query } = prometheus);
  const enough = `count_over_time(gpmtop_driver_up[5m]) > ${RANGE_S + LAG_S + 1}`;
  await eventually(async () => (await query(enough)).length === 2);
});

afterAll(() => Promise.all(stops.map((stop) => stop())));

test('promtool finds nothing wrong', async () => {
  for (const exporter of exporters) {
    const input = await exporter.scrape();
    const checked = spawnSync('promtool', ['check', 'metrics'], { input, encoding: 'utf8' });
    expect(checked).toMatchObject({ status: 0, stdout: '', stderr: '' });
  }
});

test("rate() is within a point of the trace's truth, where the raw figure is not", async () => {
  const series = `gpmtop_sm_active_seconds_total{instance="${exporters[0].address}"}`;
  const [{ values }] = await query(`${series}[5m]`);
  const endS = values.at(-1)![0];
  const [{ value }] = await query(`100 * rate(${series}[${RANGE_S}s500ms])`, endS);

  // The journal says which row each moment saw, on the driver's clock.
  const lags = [];
  for (; lags.length < 20; await sleep(35))
    lags.push(Date.now() - traced.journal().samples.at(-1)!.atMs);
  const [originMs, { samples }] = [Math.min(...lags), traced.journal()];
  const rowAt = (unixS: number) =>
    samples.findLast(({ atMs }) => originMs + atMs <= 1000 * (unixS - LAG_S))!.row;
  const startS = values.find(([time]) => time >= endS - RANGE_S - 0.5)![0];
  const rows = readTrace(tracePath(TRACE));
  const span = [...rows, ...rows].slice(rowAt(startS) + 1, rowAt(endS) + 1);
  expect(Math.abs(Number(value[1]) - truthOf(span))).toBeLessThan(1);
  expect(Math.abs(weighted(span, 'sm', 'sm_mcycles') - truthOf(span))).toBeGreaterThan(3);
});

test("the manual's queries give what it says", async () => {
  const answers = await Promise.all(
    // The history here is shorter than their ranges.
    blocks('promql').map(async (promql) => {
      await query(promql);
      const results = await query(promql.replace(/(?<=\[|offset )\d+[mhd]/g, '30s'));
      const own = results.filter(({ metric }) => metric.instance === exporters[1].address);
      return Object.fromEntries(
        own.map(({ metric, value }) => [
          [metric.gpu, metric.gpu_instance, metric.fault, metric.user].filter(Boolean).join(':'),
          Number(value[1]),
        ]),
      );
    }),
  );
  expect(answers).toHaveLength(6);
  const [activity, idle, speedLost, energy, faulty, owned] = answers;
  expect(Math.abs(activity['1'] - 60)).toBeLessThan(1);
  expect(Math.abs(activity['3:1'] - 20)).toBeLessThan(1);
  expect(idle).toEqual({ 0: 0, 4: 0 });
  expect(speedLost['1']).toBeCloseTo(20, 0);
  expect(speedLost['2']).toBeCloseTo(0, 0);
  expect(speedLost['0']).toBeUndefined();
  expect((energy[''] * 3.6e6) / (5 * 135 * 30)).toBeCloseTo(1, 1);
  expect(faulty).toEqual({ '2:ecc': 1 });
  expect(owned).toEqual({ [`4:${userInfo().username}`]: 0 });
});
