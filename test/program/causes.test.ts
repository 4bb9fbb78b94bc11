import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { fakeDriver } from '../support/driver.ts';
import { scratchFolder, start, until } from '../support/gpmtop.ts';
import { BLOCKED, HEALTHY, runJob, STARVED } from '../support/jobs.ts';

const WITH_WORKERS = (count: number, work: string) => `
def work():
    while os.getppid() == parent:
        ${work}

parent = os.getpid()
for _ in range(${count}):
    multiprocessing.get_context("fork").Process(target=work).start()
multiprocessing.Queue().get()
`;

describe.concurrent('the cause', () => {
  test('is cpu-limit for workers that share one core', async () => {
    // A process's allowed cores are cached, so they must be set before it is first read.
    const setup = 'os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\nos.nice(19)\n';
    const { verdict } = await runJob(WITH_WORKERS(3, 'pass'), STARVED, {
      setup,
      args: ['--no-stacks'],
    });
    expect(verdict.cause).toMatchObject({ kind: 'cpu-limit', figures: { cores: 1 } });
  });

  test('is loader-io for workers that sleep', async () => {
    const work = 'sum(range(30000)); time.sleep(0.05)';
    const { verdict } = await runJob(WITH_WORKERS(3, work), STARVED, { args: ['--no-stacks'] });
    expect(verdict.cause).toMatchObject({ kind: 'loader-io', figures: { workers: 3 } });
  });

  test('is blocked for a job that sleeps, and one line says how to get py-spy', async () => {
    const env = { GPMTOP_PY_SPY: '/nowhere/py-spy' };
    const { verdict, stderr } = await runJob(BLOCKED, STARVED, { env });
    expect(verdict).toMatchObject({ kind: 'starved', cause: { kind: 'blocked', lines: [] } });
    expect(stderr).toMatch(/Starved 85% of the time: the job sleeps in a call/);
    expect(stderr).toMatch(/^To see the line of Python: pip install py-spy$/m);
  });

  test('is not looked for in a healthy job', async () => {
    const { verdict, text } = await runJob(BLOCKED, HEALTHY);
    expect(verdict).toMatchObject({ kind: 'compute-bound', cause: null });
    expect(text).not.toMatch(/"activity"|"stacks"/);
  });
});

test("--on-event gets a fault of the job's own GPU once, on its stdin, and its failure harms nothing", async () => {
  const events = join(scratchFolder(), 'events');
  const driver = fakeDriver({ gpus: [HEALTHY, { rowRemapFailed: true }] });
  const hook = `cat >> '${events}'; echo noise; exit 3`;
  const job = start(
    ['run', '--interval', '200', '--on-event', hook, '--', 'sh', '-c', 'echo $$; read _'],
    driver,
  );
  const pid = await until(() => Number(job.output.stdout));
  driver.updateGpu(0, { rowRemapFailed: true, processes: [{ pid }] });
  await until(() => existsSync(events) && readFileSync(events, 'utf8').endsWith('\n'));
  await new Promise((resolve) => setTimeout(resolve, 1000));
  job.child.stdin.end('\n');
  const { status, stdout, stderr } = await job.ended;
  expect([status, stdout]).toEqual([0, `${pid}\n`]);
  expect(stderr).toContain('The --on-event command exited with status 3.');
  expect(JSON.parse(readFileSync(events, 'utf8'))).toMatchObject({ kind: 'fault', gpus: ['0'] });
});
