import { expect, it } from 'vitest';
import { fitting } from '../../src/history/tiers.ts';
import { Timeline } from '../../src/history/timeline.ts';
import { getMetric } from '../../src/model/metrics.ts';
import { deviceWith, frameWith } from '../support/frames.ts';

it.each([0, 60_000, 1_003_000, 1e9])('keeps all of 1003 s in tiers fitted to %i ms', (lengthMs) => {
  const timeline = new Timeline({ tiers: fitting(lengthMs, 40) });
  const watts = Array.from({ length: 1003 }, (_, n) => (n < 300 ? 100 : 50 + (n % 97)));
  watts.forEach((powerWatts, n) => timeline.add(frameWith([deviceWith({ powerWatts })], n)));
  const span = { fromMs: 0, toMs: timeline.endMs };
  const [whole] = timeline.query({ device: deviceWith({}) }, getMetric('POWER'), span);
  expect(whole.mean).toBeCloseTo(watts.reduce((a, b) => a + b) / 1003, 3);
  expect(whole).toMatchObject({ min: 50, max: 146, weight: expect.closeTo(1_003_000, 0) });
});
