import { afterEach, expect, it, vi } from 'vitest';
import { unknownDevice } from '../../../src/model/frame.ts';
import { Poller } from '../../../src/sampler/poller.ts';

const clock = vi.hoisted(() => ({ nowMs: 0 }));

vi.mock('../../../src/os/libc.ts', async (original) => ({
  ...(await original()),
  sleepUnlessDisturbed(durationMs: number) {
    clock.nowMs += Math.max(0, durationMs);
    return true;
  },
}));

afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

function simulateClock() {
  clock.nowMs = 0;
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  vi.spyOn(performance, 'now').mockImplementation(() => clock.nowMs);
  vi.spyOn(Date, 'now').mockImplementation(() => clock.nowMs);
}

/** Four windows of GPUs whose calls take so long. */
async function polled(gpus: number, { stepMs, readMs }) {
  simulateClock();
  const [steps, frames] = [Array.from({ length: gpus }, () => []), []];
  const open = (index: number) => ({
    step(nowMs: number) {
      steps[index].push(nowMs);
      clock.nowMs += stepMs;
      return 100;
    },
    read() {
      clock.nowMs += readMs;
      return unknownDevice({ index, vendor: 'NVIDIA', status: 'ok' }, 'unsupported');
    },
    restart: () => undefined,
  });
  const send = (frame) => frame && frames.push({ ...frame, sentMs: clock.nowMs });
  await new Poller({ deviceCount: gpus, open }, { intervalMs: 1000 }, send).start();
  while (frames.length <= 4) vi.runOnlyPendingTimers();
  return { steps, frames: frames.slice(1) };
}

it('steps every GPU at every latch, though a frame takes three to make', async () => {
  const { steps, frames } = await polled(64, { stepMs: 0.4, readMs: 4 });
  const latchesOf = (times: number[]) =>
    times.filter((ms) => ms >= 1000 && ms < 4000).map((ms) => Math.floor(ms / 100));
  const every = Array.from({ length: 30 }, (_, n) => 10 + n);
  expect(steps.map(latchesOf)).toEqual(steps.map(() => every));
  expect(frames.map(({ durationMs }) => durationMs)).toEqual([1000, 1000, 1000, 1000]);
});

it('still makes frames where the steps alone take all the time', async () => {
  const { frames } = await polled(64, { stepMs: 2, readMs: 4 });
  // One round of steps ends the window. Then 256 ms of reading, with a round after each half.
  for (const { sentMs, endTimeMs } of frames) expect(sentMs - endTimeMs).toBeLessThanOrEqual(640);
  expect(frames).toHaveLength(4);
});

it.each([
  ['no job', { utilizationPercent: 0, processes: [] }, [5, 9, 9]],
  [
    'an idle job',
    { utilizationPercent: 0, processes: [{ pid: 1, types: ['compute'] }] },
    [5, 5, 5],
  ],
  ['a steady load', { utilizationPercent: 90, processes: [] }, [5, 5, 5]],
  ['memory that grows', { utilizationPercent: 90, processes: [] }, [5, 1, 1], 2 ** 30],
])('fits the windows of a GPU to %s', async (_, readings, seconds, bytesEach = 0) => {
  simulateClock();
  const device = unknownDevice({ index: 0, vendor: 'NVIDIA', status: 'ok' }, 'unsupported');
  const open = () => ({
    isSteady: true,
    step: () => 1000,
    read: () => ({ ...device, ...readings, memory: { usedBytes: bytesEach * frames.length } }),
  });
  const frames = [];
  const settings = { intervalMs: 1000, adaptive: true };
  await new Poller(
    { deviceCount: 1, open },
    settings,
    (frame) => frame && frames.push(frame),
  ).start();
  while (frames.length <= 3) vi.runOnlyPendingTimers();
  expect(frames.slice(1).map(({ durationMs }) => durationMs / 1000)).toEqual(seconds);
});
