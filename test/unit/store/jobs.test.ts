import { describe, expect, it } from 'vitest';
import { findMainCause, UserTotals } from '../../../src/insight/past-jobs.ts';
import { ReportBuilder } from '../../../src/insight/report/report.ts';
import { reportJson } from '../../../src/outputs/report/json.ts';
import { joinJobs } from '../../../src/store/jobs.ts';
import { StoreReader } from '../../../src/store/reader.ts';
import { fixtureFrames } from '../../support/runs.ts';
import {
  ALWAYS,
  collect,
  gpuWith,
  newStore,
  record,
  simulate,
  START_MS,
} from '../../support/store.ts';

const inSeconds = (hours: number) => Math.round(hours * 3600);
/** Its GPU idles from second 20 to 30 of every minute. */
const stalling = (process) => (second: number) => [
  gpuWith(second % 60 < 20 || second % 60 >= 30, [process]),
];
const empty = () => [gpuWith(false, [])];

it('sums up real jobs as a report on their recording does', async () => {
  const frames = fixtureFrames('thirteen-jobs');
  const builder = new ReportBuilder({});
  for (const frame of frames) builder.add(frame);
  const expected = JSON.parse(reportJson(builder.build(''))).jobs.filter(
    (job) => job.durationMs > 10_000,
  );
  const stored = await collect((await record(newStore(), frames)).readJobs(ALWAYS));
  expect([expected.length, stored.length]).toEqual([13, 14]);
  for (const job of expected) {
    const { verdicts, heldHours, isEndSeen } = stored.find(({ id }) => id === job.id);
    expect([verdicts[0].kind, isEndSeen]).toEqual([job.verdicts[0].kind, true]);
    expect(Math.abs(verdicts[0].lossPercent - job.verdicts[0].lossPercent)).toBeLessThan(2);
    expect(heldHours).toBeCloseTo(job.heldHours, 5);
  }
});

describe("across a recorder's restart", () => {
  it('a job stays one, with the hours and losses of both parts', async () => {
    const store = newStore();
    await record(store, simulate(0, 60, stalling({})));
    await record(store, simulate(120, 180, stalling({})));
    const reader = await record(store, [
      ...simulate(240, 300, stalling({})),
      ...simulate(300, 305, empty),
    ]);
    // A range that holds only its last part.
    const jobs = await collect(reader.readJobs({ ...ALWAYS, fromMs: START_MS + 290_000 }));
    expect(jobs).toMatchObject([
      {
        ...{
          seenFromMs: START_MS,
          endTimeMs: START_MS + 300_000,
          isRunning: false,
          isEndSeen: true,
        },
        verdicts: [
          { kind: 'stalled', text: 'stalled 17% of the time, in 3 pauses of up to 10 s' },
          { kind: 'compute-bound' },
        ],
        energyKwh: expect.closeTo((150 * 600 + 30 * 100) / 3.6e6, 5),
      },
    ]);
    expect([jobs[0].heldHours, jobs[0].usedHours].map(inSeconds)).toEqual([180, 150]);
  });

  it('a job that ended meanwhile has no known end, and one with its PID is another', async () => {
    const store = newStore();
    await record(store, simulate(0, 20, stalling({})));
    const reader = await record(store, [
      ...simulate(60, 80, stalling({ startTicks: 8 })),
      ...simulate(80, 82, empty),
    ]);
    const jobs = await collect(reader.readJobs(ALWAYS));
    expect(jobs.map(({ isEndSeen, isRunning }) => [isEndSeen, isRunning]).sort()).toEqual([
      [false, false],
      [true, false],
    ]);
  });
});

it('counts a Slurm job once, though it leaves the GPU between steps and spans hosts', async () => {
  const store = newStore();
  const step = (pid: number) => () => [gpuWith(true, [{ pid, slurmJob: '42' }])];
  await record(
    store,
    [
      ...simulate(0, 20, step(1)),
      ...simulate(20, 30, empty),
      ...simulate(30, 50, step(2)),
      ...simulate(50, 52, empty),
    ],
    { host: 'node1' },
  );
  await record(
    store,
    [...simulate(0, 60, stalling({ slurmJob: '42' })), ...simulate(60, 62, empty)],
    { host: 'node2' },
  );
  const streams = StoreReader.ofAllHosts([store]).flatMap((host) => host.readRecords(ALWAYS));
  const jobs = await collect(joinJobs(streams, ALWAYS));
  expect(jobs).toMatchObject([{ id: '42', hosts: ['node1', 'node2'], gpus: ['0', '0'] }]);
  expect(inSeconds(jobs[0].heldHours)).toBe(100);
  expect(jobs[0].verdicts[0]).toMatchObject({
    kind: 'stalled',
    lossPercent: expect.closeTo(10, 0),
    lossIs: 'estimate',
  });
});

it('sums a job by its share of the range, and splits the energy of a shared GPU', async () => {
  const both = (second: number) => [
    gpuWith(second < 20 || second >= 30, [{}, { pid: 200, user: 'bob', uid: 1001 }]),
  ];
  const reader = await record(newStore(), [...simulate(0, 60, both), ...simulate(60, 62, empty)]);
  const totals = new UserTotals({ ...ALWAYS, fromMs: START_MS + 30_000 });
  for (const job of await collect(reader.readJobs(ALWAYS))) totals.add(job);
  const energyKwh = expect.closeTo((50 * 600 + 10 * 100) / 4 / 3.6e6, 5);
  expect(totals.all).toMatchObject(
    [0, 1].map(() => ({ jobCount: 1, isProrated: true, energyKwh })),
  );
  expect([inSeconds(totals.all[0].heldHours), findMainCause(totals.all[0])]).toEqual([
    15,
    'stalled',
  ]);
});

it('loses no hour of a job with many steps, or of one that comes back after many others', async () => {
  const step = (process) => (second: number) => [
    second % 4 < 3 ? gpuWith(true, [{ pid: 100 + (second >> 2), ...process }]) : gpuWith(false, []),
  ];
  const reader = await record(newStore(), [
    ...simulate(0, 400, step({ slurmJob: '42' })),
    ...simulate(400, 480, step({})),
    ...simulate(480, 488, step({ slurmJob: '42' })),
  ]);
  const jobs = await collect(reader.readJobs(ALWAYS));
  const { heldHours, seenFromMs } = jobs.find(({ id }) => id === '42');
  expect([jobs.length, inSeconds(heldHours), seenFromMs]).toEqual([21, 306, START_MS]);
});
