// What diagnosing costs: `run` beside the fake driver, on 8 real ranks with 16 workers each.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { sumBy } from '../src/base/numbers.ts';
import { readAllowedCores, readProcFile } from '../src/os/proc.ts';
import compile from '../test/support/compile.ts';
import { fakeDriver } from '../test/support/driver.ts';
import { childrenOf, scratchFolder, start, until } from '../test/support/gpmtop.ts';
import { cpuMs } from './cost/usage.ts';
import { printTable } from './markdown.ts';

const [RANKS, WORKERS] = [8, 16];
/** A healthy job is read for its first half minute too, and V8 takes as long to settle. */
const [WARM_UP_MS, MEASURED_MS] = [35_000, 30_000];
/** A round holds at least one reading of the job, and a longer stop would be a gap. */
const ROUNDS = { pairs: 120, ms: 1000 };

// Given a file, one rank keeps its steps and CPU time there. Steps map memory, whose lock a reader of /proc takes.
const JOB = `
import mmap, os, sys, time
root, cores = os.getpid(), sorted(os.sched_getaffinity(0))
def fork(count):
    return next((n for n in range(count) if os.fork() == 0), None)
if sys.argv[1:]:
    os.sched_setaffinity(0, cores[:-1])
rank = fork(${RANKS})
if rank is not None and fork(${WORKERS}) is None:
    print(os.getpid(), flush=True)
    if sys.argv[1:] and rank == 0:
        os.sched_setaffinity(0, cores[-1:])
        counts = memoryview(mmap.mmap(os.open(sys.argv[1], os.O_RDWR), 16)).cast("d")
        while os.getppid() == root:
            mmap.mmap(-1, 4096)[0] = sum(range(10000)) % 256
            counts[0], counts[1] = counts[0] + 1, time.thread_time()
while os.path.exists(f"/proc/{root}"):
    sum(range(10000)); time.sleep(0.1)
`;

/** Gives gpmtop's own processes to `measure`, once it has settled on a job whose GPUs are so busy. */
async function withJob<T>(busy: number, args: string[], measure: (own: number[]) => Promise<T>) {
  const load = { steady: 0.95 * busy, graphics: busy, tensor: busy / 2, dram: busy / 4 };
  const driver = fakeDriver({ gpus: Array.from({ length: RANKS }, () => load) });
  const gpmtop = start(['run', '--no-stacks', '--', 'python3', '-c', JOB, ...args], driver);
  await until(() => gpmtop.output.stdout.split('\n').length > RANKS);
  const pids = gpmtop.output.stdout.trim().split('\n').map(Number);
  driver.update({ gpus: pids.map((pid) => ({ ...load, processes: [{ pid }] })) });
  await sleep(WARM_UP_MS);
  const { pid = NaN } = gpmtop.child;
  const isOwn = (child: number) => !readProcFile(child, 'comm')?.startsWith('python');
  const result = await measure([pid, ...childrenOf(pid).filter(isOwn)]);
  await gpmtop.stop();
  return result;
}

async function measureCpu(own: number[]): Promise<number> {
  const before = cpuMs(own);
  await sleep(MEASURED_MS);
  return (100 * (cpuMs(own) - before)) / MEASURED_MS;
}

/** The mean, and two standard errors. */
function summarize(values: number[]): string {
  const mean = sumBy(values, Number) / values.length;
  const variance = sumBy(values, (value) => (value - mean) ** 2) / (values.length - 1);
  return `${mean.toFixed(2)} ± ${(2 * Math.sqrt(variance / values.length)).toFixed(2)}`;
}

/** What the rank loses while gpmtop runs on the other cores, against rounds in which gpmtop is stopped. */
async function measureLosses(own: number[], counter: string) {
  const cores = readAllowedCores(process.pid).slice(0, -1).join();
  for (const pid of own) execFileSync('taskset', ['-apc', cores, String(pid)]);
  const read = () => ({ counts: readFileSync(counter), atMs: performance.now() });
  const ratesAfter = async (signal: NodeJS.Signals) => {
    const from = read();
    for (const pid of own) process.kill(pid, signal);
    await sleep(ROUNDS.ms);
    const to = read();
    const rate = (at: number) =>
      (to.counts.readDoubleLE(at) - from.counts.readDoubleLE(at)) / (to.atMs - from.atMs);
    return { steps: rate(0), time: rate(8) };
  };
  const losses = { steps: [] as number[], time: [] as number[] };
  for (let pair = 0; pair < ROUNDS.pairs; pair++) {
    const [stopped, running] = [await ratesAfter('SIGSTOP'), await ratesAfter('SIGCONT')];
    for (const of of ['steps', 'time'] as const)
      losses[of].push(100 * Math.log(stopped[of] / running[of]));
  }
  return losses;
}

compile();
const [healthy, starved] = await Promise.all([
  withJob(100, [], measureCpu),
  withJob(15, [], measureCpu),
]);
const counter = join(scratchFolder(), 'steps');
writeFileSync(counter, Buffer.alloc(16));
const losses = await withJob(15, [counter], (own) => measureLosses(own, counter));
printTable(
  ['gpmtop run', '%'],
  [
    ['CPU beside a healthy job, of a core', healthy.toFixed(2)],
    ['CPU beside a starved job', starved.toFixed(2)],
    ['Of that, the diagnosis', (starved - healthy).toFixed(2)],
    ['Time on its core that a starved rank loses', summarize(losses.time)],
    ['Steps that it loses', summarize(losses.steps)],
  ],
);
