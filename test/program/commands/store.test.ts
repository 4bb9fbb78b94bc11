import { parse } from 'csv-parse/sync';
import { existsSync, readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { beforeAll, describe, expect, it } from 'vitest';
import { StoreReader } from '../../../src/store/reader.ts';
import { fakeDriver, GIB } from '../../support/driver.ts';
import { run, scratchFolder, start, until } from '../../support/gpmtop.ts';
import { fakeHosts, gpmtopOn } from '../../support/hosts.ts';
import { collect, gpuWith, newStore, readAllText, record, simulate } from '../../support/store.ts';

const busy = { steady: 97, tensor: 80, processes: [{ pid: process.pid, memory: 2 * GIB }] };
const inStore = (GPMTOP_STORE: string, more = {}) => ({
  env: { GPMTOP_STORE, TZ: 'UTC', ...more },
});
const readJson = async (args: string[], options) =>
  JSON.parse((await run([...args, '--format', 'json'], options)).stdout);

describe.concurrent('a recorder', () => {
  const hasSaved =
    (store: string, afterMs = 0) =>
    () => {
      try {
        const { jobs } = JSON.parse(
          readFileSync(join(store, 'v1', hostname(), 'running.json'), 'utf8'),
        );
        return jobs[0]?.job.endTimeMs > afterMs;
      } catch {
        return false;
      }
    };

  it('is alone in its store, loses little when it is killed, and goes on with the same job', async () => {
    const store = newStore();
    const options = inStore(store, fakeDriver({ gpus: [busy] }).env);
    const reader = new StoreReader(hostname(), [store]);
    const killed = start(['record'], options);
    await until(hasSaved(store));
    expect(await run(['record'], options)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('another gpmtop is already recording'),
    });
    expect(reader.isRecording()).toBe(true);
    const killedMs = Date.now();
    await killed.stop('SIGKILL');
    const frames = await collect(reader.readFrames({ fromMs: 0, toMs: killedMs }, Infinity));
    expect(killedMs - frames.at(-1).endTimeMs).toBeLessThan(10_000);

    // Under half a second would be no gap.
    await until(() => Date.now() > killedMs + 1000);
    const next = start(['serve', '--record', '--listen', '127.0.0.1:0'], options);
    await until(hasSaved(store, killedMs));
    const listening = /http:\S+/.exec(next.output.stderr)[0];
    expect(await (await fetch(listening)).text()).toContain('gpmtop_');
    expect((await next.stop()).status).toBe(0);
    expect(reader.isRecording()).toBe(false);
    const { jobs } = await readJson(['jobs', '--since', '1h'], options);
    expect(jobs).toMatchObject([
      { id: String(process.pid), isEndSeen: false, verdicts: [{ kind: 'compute-bound' }] },
    ]);
    expect(jobs[0].seenFromMs).toBeLessThan(killedMs);
    expect((await run(['report', '--since', '1h'], options)).stdout).toMatch(/\d gaps?, of/);
  });

  it('runs a command for a fault', async () => {
    const path = join(scratchFolder(), 'event.json');
    const driver = fakeDriver({ gpus: [{}] });
    const recorder = start(
      ['record', '--on-event', `cat >${path}.new; mv ${path}.new ${path}`],
      driver,
    );
    await until(() => recorder.output.stderr.includes('recording in'));
    driver.updateGpu(0, { state: 'lost' });
    await until(() => existsSync(path));
    expect(JSON.parse(readFileSync(path, 'utf8'))).toMatchObject({ kind: 'fault', gpus: ['0'] });
    expect((await recorder.stop()).status).toBe(0);
  });

  it('says where it looked, if there is no history', async () => {
    const { status, stderr } = await run(['jobs', '--since', '1d']);
    expect([status, stderr]).toEqual([
      1,
      expect.stringMatching(/nothing is recorded in .*store; `gpmtop record`/),
    ]);
  });
});

describe.concurrent('the past', () => {
  const RANGE = ['--since', '2027-01-15', '--until', '2027-01-16'];
  const stores = [newStore(), newStore()];
  const options = inStore(stores[0]);

  /** Job 42 stalls on GPU 0 of both hosts. On the first, bob then holds that GPU idle, while GPU 1 works. */
  beforeAll(async () => {
    const first = (second: number) =>
      second < 60
        ? gpuWith(second < 20 || second >= 30, [{ slurmJob: '42' }])
        : gpuWith(
            false,
            second < 150 ? [{ pid: 200, user: '=bob', uid: 1001, command: 'nap' }] : [],
          );
    const other = gpuWith(true, [{ pid: 300, user: 'carol', uid: 1002 }], { index: 1 });
    await record(
      stores[0],
      simulate(0, 160, (second) => [first(second), other]),
      { host: hostname() },
    );
    await record(
      stores[1],
      simulate(0, 62, (second) => [second < 60 ? first(second) : gpuWith(false, [])]),
      { host: hostname() },
    );
  });

  const listIds = async (...flags: string[]) =>
    (await readJson(['jobs', ...RANGE, ...flags], options)).jobs.map(({ id }) => id);

  it('is listed with sums by user', async () => {
    const { stdout } = await run(['jobs', ...RANGE, '--count', '2', '--sort', 'wasted'], options);
    expect(stdout).toMatch(/^3 jobs from 2027-01-15 00:00 to/);
    expect(stdout).toMatch(
      /^200 .* held idle .* nap\n42 +alice .* 08:01 +1 min .* stalled 17% .* python train\.py\n1 more/m,
    );
    expect(stdout).toMatch(
      /^=bob +1 +0\.0[23] +0\.00 +0\.0[23] +<0\.01 +holding\nalice .* stalled\ncarol .* -$/m,
    );
  });

  it('is sorted and filtered', async () => {
    expect(await listIds()).toEqual(['300', '200', '42']);
    expect(await listIds('--sort', 'used', '--user', 'alice,1002')).toEqual(['300', '42']);
    expect(await listIds('--verdict', 'Stalled')).toEqual(['42']);
    expect(await listIds('--since', '2027-01-15T08:02')).toEqual(['300', '200']);
  });

  it('is text in a spreadsheet', async () => {
    const csv = async (...flags: string[]) =>
      parse((await run(['jobs', ...RANGE, '--format', 'csv', ...flags], options)).stdout, {
        columns: true,
      });
    expect((await csv())[1]).toMatchObject({ id: '200', user: "'=bob", wasted_hours: '0.025' });
    expect((await csv('--by-user'))[1]).toMatchObject({ user: 'alice', main_cause: 'stalled' });
  });

  it.each([
    ['--job', '42'],
    ['--user', 'alice'],
  ])('has a report for %s, without the jobs beside and after it', async (...flags) => {
    const { jobs, devices } = await readJson(['report', ...RANGE, ...flags], options);
    expect(devices).toHaveLength(1);
    expect(jobs).toMatchObject([
      {
        id: '42',
        isRunning: false,
        verdicts: [{ kind: 'stalled', lossPercent: expect.closeTo(16.7, 0) }, {}],
      },
    ]);
  });

  it("has all of a job's first window in its report, though it began late in that", async () => {
    const store = newStore();
    const at = (second: number) => [
      gpuWith(
        second >= 9 && second < 30,
        second >= 8 && second < 30 ? [{ runTimeMs: 1000 * (second - 7) }] : [],
      ),
    ];
    const [first, ...rest] = simulate(8, 35, at);
    first.devices[0].gpm.points = [];
    await record(store, [{ ...first, durationMs: 9000 }, ...rest]);
    const { stdout } = await run(['report', ...RANGE, '--job', '100'], inStore(store));
    expect(stdout).toMatch(/^ +100 +alice .* healthy/m);
    expect(stdout).not.toContain('the figures are for that part');
  });

  it("leaves another job's work in that window out", async () => {
    const store = newStore();
    const next = { pid: 200, startTicks: 9 };
    const [before, last, ...rest] = simulate(0, 25, (second) => [
      gpuWith(second < 5, [second < 4 ? {} : { ...next, runTimeMs: 1000 * (second - 3.5) }]),
    ]).filter((_, second) => second === 0 || second >= 4);
    last.devices[0].gpm.points = [];
    const frames = [before, { ...last, durationMs: 4000 }, ...rest];
    await record(
      store,
      frames.map((frame, sequence) => ({ ...frame, sequence })),
    );
    const { jobs } = await readJson(['report', ...RANGE, '--job', '200'], inStore(store));
    expect(jobs).toMatchObject([{ id: '200', usedHours: 0 }]);
  });

  it('has a report on a range, also as a page', async () => {
    const path = join(scratchFolder(), 'night.html');
    expect((await run(['report', ...RANGE, '--gpu', '1', '-o', path], options)).status).toBe(0);
    expect(readFileSync(path, 'utf8')).toMatch(/^<!doctype html>(?![^]*alice)[^]*carol/);
  });

  it('joins a Slurm job across hosts, and names the hosts that fail', async () => {
    const [node1, node2, node3] = [...stores, newStore()].map((store) => gpmtopOn(inStore(store)));
    const env = fakeHosts({ node1, node2, node3 });
    const listed = await run(['jobs', ...RANGE, '--host', 'node[1-4]', '--job', '42'], { env });
    expect(listed.status).toBe(1);
    expect(listed.stderr).toMatch(/node3: nothing is recorded/);
    expect(listed.stderr).toMatch(/node4: gpmtop cannot be run there/);
    expect(listed.stdout).toMatch(/^42 +alice +2 on 2 hosts .* 0\.03 .* stalled 17%/m);
    const { jobs } = await readJson(['report', ...RANGE, '--host', 'node[1-2]', '--job', '42'], {
      env,
    });
    expect(jobs).toMatchObject([{ id: '42', hosts: ['node1', 'node2'] }]);
  });

  it('says which job it does not know', async () => {
    const { status, stderr } = await run(['report', '--job', '4'], options);
    expect([status, stderr]).toEqual([1, expect.stringContaining('no job 4 was recorded')]);
  });
});

it('opens a store of version 1', async () => {
  const store = fileURLToPath(new URL('../../fixtures/store', import.meta.url));
  const before = readAllText(store);
  const { jobs } = await readJson(
    ['jobs', '--since', '2026-01-01', '--until', '2027-01-01'],
    inStore(store),
  );
  expect(jobs.map(({ id, verdicts }) => `${id} ${verdicts[0].kind}`)).toEqual([
    '1289 starting',
    '845 starved',
    '773 waiting',
  ]);
  expect(jobs[0].isEndSeen).toBe(false);
  const report = await readJson(
    ['report', '--job', '845', '--until', '2027-01-01'],
    inStore(store),
  );
  expect(report.jobs[0].verdicts[0].lossPercent).toBeCloseTo(85, 0);
  const [reader] = StoreReader.ofAllHosts([store]);
  const range = { fromMs: Date.parse('2026-12-29T20:00Z'), toMs: Date.parse('2026-12-30T00:00Z') };
  const counts = [Infinity, 240, 24, 2].map(
    async (max) => (await collect(reader.readFrames(range, max))).length,
  );
  expect(await Promise.all(counts)).toEqual([56, 8, 1, 1]);
  expect(readAllText(store)).toBe(before);
});
