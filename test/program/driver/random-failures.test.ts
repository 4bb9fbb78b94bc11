import fc from 'fast-check';
import { expect, it } from 'vitest';
import { frameSchema } from '../../../src/model/frame-schema.ts';
import { ERROR, fakeDriver, type GpuSpec } from '../../support/driver.ts';
import { jsonLines, run } from '../../support/gpmtop.ts';
import { measureActivity, manyProcesses } from './logging.ts';

const LOAD = 35;
const processes = [...manyProcesses(3), { pid: process.pid, sm: 20 }];
const kinds: GpuSpec[] = [
  { steady: LOAD, processes },
  { gpm: false, processes },
  {
    steady: LOAD,
    slices: [
      { gpuInstanceId: 1, processes },
      { gpuInstanceId: 2, profile: '1c.2g.20gb' },
    ],
  },
];
const gpus = [...kinds, ...kinds, ...kinds, ...kinds];

const failures = fc.record({
  seed: fc.integer({ min: 1, max: 2 ** 30 }),
  rate: fc.constantFrom(0.002, 0.01, 0.05, 0.2, 0.5),
  status: fc.constantFrom(undefined, undefined, undefined, ...Object.values(ERROR)),
});

it.concurrent.each(fc.sample(failures, { seed: 1, numRuns: 15 }))(
  'writes only valid, true frames when $rate of all calls fail with $status (seed $seed)',
  async (randomFailures) => {
    const driver = fakeDriver({ gpus, randomFailures });
    const args = ['log', '--format', 'jsonl', '--interval', '200', '--duration', '2'];
    const { status, stdout, stderr } = await run(args, driver);
    if (!driver.journal().calls.nvmlDeviceGetHandleByIndex_v2) {
      // One of the two calls without which there is nothing to show has failed.
      expect(status).toBe(1);
      expect(stderr).toMatch(/^gpmtop: .*driver.*\n$/);
      return;
    }
    expect(status).toBe(0);
    expect(stderr).not.toContain('crashed');
    const frames = jsonLines(stdout);
    expect(frames.length).toBeGreaterThan(0);
    for (const frame of frames) {
      expect(frameSchema.safeParse(frame).error).toBeUndefined();
      expect(frame.devices.map(({ index }) => index)).toEqual([...gpus.keys()]);
      for (const device of frame.devices) {
        const numbers = (...values: unknown[]) => values.filter((each) => typeof each === 'number');
        for (const watts of numbers(device.powerWatts)) expect(watts).toBe(135);
        for (const percent of numbers(...[device, ...device.slices].map(measureActivity))) {
          expect(percent).toBeCloseTo(LOAD, 6);
        }
      }
    }
    const { allocated, freed } = driver.journal();
    const counterSets = 16;
    expect(allocated - freed).toBeLessThanOrEqual(4 * counterSets + 1);
  },
);
