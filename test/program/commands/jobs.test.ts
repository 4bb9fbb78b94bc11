import { describe, expect, it } from 'vitest';
import { GIB, fakeDriver } from '../../support/driver.ts';
import { run } from '../../support/gpmtop.ts';

const busy = { steady: 97, tensor: 80, processes: [{ pid: process.pid, memory: 2 * GIB }] };
const jobs = (gpus, ...flags: string[]) =>
  run(['jobs', '--interval', '500', ...flags], fakeDriver({ gpus }));

describe.concurrent('gpmtop jobs', () => {
  it('has a line for each job, with its GPUs, speed and verdict', async () => {
    const { status, stdout } = await jobs([busy, {}, busy]);
    expect(status).toBe(0);
    expect(stdout).toMatch(
      new RegExp(`^${process.pid} +\\S+ +0, 2 +healthy, compute-bound .* 97\\.0 .*node`, 'm'),
    );
  });

  it('gives the same as JSON', async () => {
    expect(JSON.parse((await jobs([busy], '--format', 'json')).stdout).jobs).toMatchObject([
      {
        id: String(process.pid),
        gpus: ['0'],
        isRunning: true,
        verdicts: [{ kind: 'compute-bound', lossPercent: 0 }],
      },
    ]);
  });

  it('says so where there is none', async () => {
    expect(await jobs([{}])).toMatchObject({ status: 0, stdout: 'No job holds a GPU.\n' });
  });
});
