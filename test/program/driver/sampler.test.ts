import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { readProcFile } from '../../../src/os/proc.ts';
import { fakeDriver, type Fault } from '../../support/driver.ts';
import { childrenOf, run, until } from '../../support/gpmtop.ts';
import { measureActivity, logging } from './logging.ts';

const gpus = [{ steady: 45 }];
const hang: Fault[] = [{ calls: '*ClockInfo', does: 'hang' }];
const crash: Fault[] = [{ calls: '*PowerUsage', does: 'crash' }];

const isRunning = (pid: number) => /^State:\s+[^ZX\s]/m.test(readProcFile(pid, 'status') ?? '');

describe.concurrent('a driver call that never returns', () => {
  it('times out every command that has an end', async () => {
    const driver = fakeDriver({ gpus, faults: hang });
    const commands = [[], ['metrics'], ['snapshot'], ['list'], ['log', '--duration', '1']];
    for (const result of await Promise.all(commands.map((args) => run(args, driver)))) {
      expect(result).toMatchObject({ status: 1, stdout: '' });
      expect(result.stderr).toMatch(/timed out.*not responding\n$/);
    }
  });

  it('stops the log until the driver is back', async () => {
    await logging({ gpus }, async (log, driver) => {
      await log.nextFrame();
      driver.update({ faults: hang });
      await until(() => log.output.stderr.includes('not responding'));
      const written = log.output.stdout;
      await sleep(1500);
      expect(log.output.stdout).toBe(written);
      driver.update({ faults: [] });
      await log.nextFrame(({ devices }) => measureActivity(devices[0]) === 45);
    });
  });

  it.each(['SIGTERM', 'SIGKILL'] as const)('leaves no child behind after %s', async (signal) => {
    await logging({ gpus, faults: hang }, async (log, driver) => {
      await until(() =>
        Object.keys(driver.journal().calls).some((name) => name.endsWith('ClockInfo')),
      );
      const children = childrenOf(log.child.pid);
      expect(children.map(isRunning)).toEqual([true]);
      await log.stop(signal);
      await until(() => !children.some(isRunning));
    });
  });
});

describe.concurrent('a driver that crashes the sampler', () => {
  it('gets a new one, and the gap stays a gap', async () => {
    let [downMs, upMs] = [0, 0];
    const { frames, stderr, status } = await logging({ gpus }, async (log, driver) => {
      await log.nextFrame();
      driver.update({ faults: crash });
      await until(() => log.output.stderr.includes('SIGSEGV'));
      downMs = Date.now();
      await until(() => driver.journal().calls.nvmlInit_v2 >= 4);
      // Three waits, each twice the last, lie behind the fourth start.
      expect(Date.now() - downMs).toBeGreaterThan(1000);
      upMs = Date.now();
      driver.update({ faults: [] });
      await log.nextFrame(({ devices }) => measureActivity(devices[0]) === 45);
    });
    const inGap = frames.filter(
      ({ endTimeMs, durationMs }) => endTimeMs > downMs && endTimeMs - durationMs < upMs - 500,
    );
    expect(inGap).toEqual([]);
    expect(stderr.match(/crashed/g)).toHaveLength(1);
    expect(status).toBe(0);
  });

  it('is given up on if there has never been a reading', async () => {
    const { status, stdout, stderr } = await run(
      ['log', '--format', 'jsonl'],
      fakeDriver({ gpus, faults: crash }),
    );
    expect({ status, stdout }).toEqual({ status: 1, stdout: '' });
    expect(stderr).toMatch(/crashed \(SIGSEGV\)\n$/);
  });
});
