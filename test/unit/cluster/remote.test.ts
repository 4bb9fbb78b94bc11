import { afterEach, expect, it, vi } from 'vitest';
import { checkFrame } from '../../../src/model/frame-schema.ts';
import { getMetric } from '../../../src/model/metrics.ts';
import { LEAN_METRICS, leanFrame } from '../../../src/sources/remote/protocol.ts';
import { ConnectLimiter } from '../../../src/sources/remote/ssh.ts';
import { buildTimeline, deviceWith, frameWith, steadyGpm } from '../../support/frames.ts';

afterEach(() => void vi.useRealTimers());

it('lets six in at once, waits a second for dead ones, and puts retries last', async () => {
  vi.useFakeTimers();
  const gate = new ConnectLimiter();
  const leaves = await Promise.all(Array.from({ length: 6 }, () => gate.enter(0)));
  const entered: number[] = [];
  for (const failures of [2, 0, 1]) void gate.enter(failures).then(() => entered.push(failures));
  await vi.advanceTimersByTimeAsync(500);
  expect(entered).toEqual([]);
  leaves[0]();
  leaves[0]();
  await vi.advanceTimersByTimeAsync(499);
  expect(entered).toEqual([0]);
  await vi.advanceTimersByTimeAsync(1);
  expect(entered).toEqual([0, 1, 2]);
});

it('gets the same means from lean frames as from whole ones', () => {
  const clockPoints = [900, 1100].map((smClockMhz, n) => ({ atMs: 500 * (n + 1), smClockMhz }));
  const whole = [steadyGpm(80, 1980), steadyGpm(20, 600, { NVDEC_0_UTIL: 1, NVDEC_1_UTIL: 0 })].map(
    (gpm, n) => frameWith([deviceWith({ gpm, clockPoints, maxSmClockMhz: 1980 })], n),
  );
  const lean = whole.map((frame) => leanFrame(frame, LEAN_METRICS));
  expect(checkFrame(lean[1]).error).toBeUndefined();
  expect(lean[1].devices[0].gpm.raw).toHaveProperty('NVDEC_0_UTIL', 1);
  expect(lean[1].devices[0].gpm.raw).not.toHaveProperty('NVDEC_1_UTIL');
  expect(lean[1].devices[0].clockPoints).toEqual([{ atMs: 1000, smClockMhz: 1000 }]);
  for (const name of ['SM_UTIL', 'SM_UTIL_CORRECTED', 'SM_OCCUPANCY', 'SM_CLOCK_BUSY']) {
    const [expected, got] = [whole, lean].map((frames) => {
      const target = { device: frames[1].devices[0] };
      return buildTimeline(frames).query(target, getMetric(name), { fromMs: 0, toMs: 2000 })[0]
        .mean;
    });
    expect(got).toBeCloseTo(expected, 1);
  }
});
