// What diagnosing costs: `run` beside the fake driver, on 8 real ranks with 16 workers each.
import { setTimeout as sleep } from 'node:timers/promises';
import { readProcFile } from '../src/os/proc.ts';
import compile from '../test/support/compile.ts';
import { fakeDriver } from '../test/support/driver.ts';
import { childrenOf, start, until } from '../test/support/gpmtop.ts';
import { cpuMs } from './cost/usage.ts';
import { printTable } from './markdown.ts';

const [RANKS, WORKERS] = [8, 16];
/** A healthy job is read for its first half minute too, and V8 takes as long to settle. */
const [WARM_UP_MS, MEASURED_MS] = [35_000, 30_000];

const JOB = `
import os, time
root = os.getpid()
def fork(count):
    return next((True for _ in range(count) if os.fork() == 0), False)
if fork(${RANKS}) and not fork(${WORKERS}):
    print(os.getpid(), flush=True)
while os.path.exists(f"/proc/{root}"):
    sum(range(10000)); time.sleep(0.1)
`;

async function measure(graphics: number): Promise<number> {
  const load = { steady: 0.95 * graphics, graphics, tensor: graphics / 2, dram: graphics / 4 };
  const driver = fakeDriver({ gpus: Array.from({ length: RANKS }, () => load) });
  const gpmtop = start(['run', '--no-stacks', '--', 'python3', '-c', JOB], driver);
  await until(() => gpmtop.output.stdout.split('\n').length > RANKS);
  const pids = gpmtop.output.stdout.trim().split('\n').map(Number);
  driver.update({ gpus: pids.map((pid) => ({ ...load, processes: [{ pid }] })) });
  await sleep(WARM_UP_MS);
  const { pid = NaN } = gpmtop.child;
  const own = [
    pid,
    ...childrenOf(pid).filter((child) => !readProcFile(child, 'comm')?.startsWith('python')),
  ];
  const before = cpuMs(own);
  await sleep(MEASURED_MS);
  const percent = (100 * (cpuMs(own) - before)) / MEASURED_MS;
  await gpmtop.stop();
  return percent;
}

compile();
const [healthy, starved] = await Promise.all([measure(100), measure(15)]);
printTable(
  ['Job', 'gpmtop run, % of a core'],
  [
    ['healthy', healthy.toFixed(2)],
    ['starved', starved.toFixed(2)],
    ['the diagnosis', (starved - healthy).toFixed(2)],
  ],
);
