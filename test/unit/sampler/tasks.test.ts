import { expect, test, vi } from 'vitest';
import { findWorking, TaskMeter } from '../../../src/sampler/host/tasks.ts';

const task = vi.hoisted(() => ({ state: 'R', ranMs: 0, queuedMs: 0 }));
vi.mock('../../../src/os/proc.ts', () => ({
  MS_PER_TICK: 10,
  readStat: () => ({
    ...{ name: 'python', startTicks: 1, majorFaults: 0 },
    ...{ state: task.state, cpuTicks: Math.floor(task.ranMs / 10) },
  }),
  readProcFile: () => `${task.ranMs * 1e6} ${task.queuedMs * 1e6} 1`,
}));

/** What the meter makes of each second between these looks at a task. */
function measure(looks: [state: string, ranMs: number, queuedMs: number][]) {
  const meter = new TaskMeter();
  return looks.flatMap(([state, ranMs, queuedMs]) => {
    Object.assign(task, { state, ranMs, queuedMs });
    return meter.measure([{ pid: 7 }], 1000);
  });
}

const listQueued = (looks) => measure(looks).map(({ queuedPercent }) => queuedPercent);

test('a task that never gets a core is a worker, queued all the time', () => {
  const windows = measure([
    ['R', 5, 0],
    ['R', 5, 0],
  ]);
  expect(findWorking(windows)).toMatchObject([{ cpuPercent: 0, queuedPercent: 100 }]);
});

test('a long wait is not counted again when the kernel adds it', () => {
  const looks = [
    ['R', 5, 0],
    ['R', 5, 0],
    ['R', 5, 0],
    ['R', 505, 2500],
    ['R', 1405, 2600],
  ];
  expect(listQueued(looks)).toEqual([100, 100, 50, 10]);
});

test('a task that has only just woken was not queued', () => {
  const looks = [
    ['S', 5, 0],
    ['S', 5, 0],
    ['R', 5, 0],
  ];
  expect(listQueued(looks)).toEqual([0, 0]);
});
