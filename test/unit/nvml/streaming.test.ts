import { expect, it } from 'vitest';
import type { Gpm } from '../../../src/model/frame.ts';
import { StreamingWatch } from '../../../src/nvml/activity.ts';

/** What becomes of a run of windows, each given as its SM activity and its utilization. */
function verdicts(windows: [number, number][], { isOff = true, durationMs = 1000 } = {}) {
  const watch = new StreamingWatch(() => isOff);
  return windows.map(([activity, utilization]) => {
    const gpm = watch.check({ raw: { SM_UTIL: activity } } as Gpm, () => utilization, durationMs);
    return typeof gpm === 'string' ? gpm : gpm.raw.SM_UTIL;
  });
}

const [IDLE, SILENT, COUNTING]: [number, number][] = [
  [0, 0],
  [0, 90],
  [40, 90],
];

it('blames streaming after two silent seconds under load, until the counters move', () => {
  expect(verdicts([IDLE, SILENT, SILENT, IDLE, COUNTING, IDLE])).toEqual([
    0,
    'not-collected',
    'streaming-off',
    'streaming-off',
    40,
    0,
  ]);
});

it('believes no zeros under load with streaming on, and blames the driver', () => {
  expect(verdicts([SILENT, SILENT, SILENT], { isOff: false })).toEqual([
    'not-collected',
    'failed',
    'failed',
  ]);
});

it('does not blame it for work that begins as a long window ends', () => {
  expect(verdicts([COUNTING, SILENT, COUNTING], { durationMs: 10_000 })).toEqual([40, 0, 40]);
});
