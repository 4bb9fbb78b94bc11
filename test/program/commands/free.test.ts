import { describe, expect, test } from 'vitest';
import { GIB, MIB, fakeDriver } from '../../support/driver.ts';
import { run, start, until } from '../../support/gpmtop.ts';

const IDLE = { memoryUsed: MIB };
const HIDDEN = { memoryUsed: 9 * GIB };

describe.concurrent('gpmtop free', () => {
  test("prints UUIDs that --visible takes, with an old driver's reserve", async () => {
    const { env } = fakeDriver({
      driverVersion: '470.1',
      gpus: [HIDDEN, IDLE, IDLE].map((gpu) => ({ ...gpu, gpm: false })),
    });
    const { status, stdout } = await run(['free', '--memory', '20G'], { env });
    expect(status).toBe(0);
    expect(stdout).toMatch(/^GPU-[\w-]+,GPU-[\w-]+\n$/);
    const shown = await run(['snapshot', '--visible', '--interval', '200'], {
      env: { ...env, CUDA_VISIBLE_DEVICES: stdout.trim() },
    });
    expect(JSON.parse(shown.stdout).devices.map(({ index }) => index)).toEqual([1, 2]);
  });

  test('prints none where there are too few, and says why', async () => {
    const driver = fakeDriver({ gpus: [IDLE, HIDDEN, { state: 'lost' }, IDLE] });
    const result = await run(['free', '--count', '2', '--gpu', '0-2'], driver);
    expect(result).toMatchObject({ status: 1, stdout: '' });
    expect(result.stderr).toMatch(
      /0: free\n.*1: 9.0G in use.*\n.*2: unhealthy.*\n.*1 of 3 free\n$/,
    );
  });

  test('gives up at its timeout', async () => {
    const result = await run(['free', '--wait', '--timeout', '2s'], fakeDriver({ gpus: [HIDDEN] }));
    expect(result).toMatchObject({ status: 1, stdout: '' });
    expect(result.stderr).toMatch(/timed out: too few were free within 2(\.0)? s\n$/);
  });

  test('waits for a slice', async () => {
    const driver = fakeDriver({ gpus: [{ slices: [{ gpuInstanceId: 3, ...HIDDEN }] }] });
    const waiter = start(['free', '--wait', '--timeout', '1h'], driver);
    await until(() => waiter.output.stderr.includes('; waiting\n'));
    driver.updateGpu(0, { slices: [{ gpuInstanceId: 3 }] });
    expect(await waiter.ended).toMatchObject({ status: 0, stdout: expect.stringMatching(/^MIG-/) });
  });
});
