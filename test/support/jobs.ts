// Real processes beside the fake driver, which only says how busy their GPU is.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fakeDriver } from './driver.ts';
import { run, scratchFolder, start, until } from './gpmtop.ts';

export const STARVED = { steady: 15, graphics: 15, tensor: 10, dram: 5 };
export const HEALTHY = { steady: 97, graphics: 99, tensor: 80, dram: 30 };

/** Runs a script until the test has seen enough of it. `setup` runs before it is listed on its GPU. */
export async function runJob(
  script: string,
  load = STARVED,
  { args = [], env = {}, setup = '' } = {},
) {
  const folder = scratchFolder();
  const [path, recording] = [join(folder, 'train.py'), join(folder, 'run.jsonl')];
  writeFileSync(
    path,
    `import multiprocessing, os, time\n${setup}print(os.getpid(), flush=True)\n${script}`,
  );
  const driver = fakeDriver({ gpus: [load] });
  const job = start(['run', '--interval', '500', '-o', recording, ...args, '--', 'python3', path], {
    env: { ...driver.env, ...env },
  });
  const pid = await until(() => Number(job.output.stdout));
  driver.updateGpu(0, { processes: [{ pid }] });
  const countFrames = () => readFileSync(recording, 'utf8').split(`"pid":${pid},`).length - 1;
  await until(() => existsSync(recording) && countFrames() >= 12);
  const { stderr } = await job.stop('SIGTERM');
  const { jobs } = JSON.parse((await run(['report', recording, '--format', 'json'])).stdout);
  return { stderr, verdict: jobs[0].verdicts[0], text: readFileSync(recording, 'utf8') };
}

export const BLOCKED = `
def upload_metrics():
    password = "hunter2"
    time.sleep(0.2)

while True:
    upload_metrics()
`;
