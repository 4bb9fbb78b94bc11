import { expect, it } from 'vitest';
import { Schedule } from '../../../src/base/schedule.ts';

function windowEnds(schedule: Schedule, untilMs: number, lateMs: (dueMs: number) => number) {
  const [probes, ends] = [[{ step: () => 100 }], []];
  while (schedule.nextMs <= untilMs) {
    const nowMs = schedule.nextMs + lateMs(schedule.nextMs);
    if (schedule.tick(probes, () => nowMs)) ends.push(nowMs);
  }
  return ends;
}

it('does not drift, though every timer is late', () => {
  expect(windowEnds(new Schedule(0, 250), 100_000, () => 3).slice(-2)).toEqual([99_753, 100_003]);
});

it('returns to its beat after a stall, without a rush of short windows', () => {
  const ends = windowEnds(new Schedule(0, 1000), 6000, (dueMs) => (dueMs === 1200 ? 2700 : 0));
  expect(ends).toEqual([0, 1000, 3900, 5000, 6000]);
});

it('applies a new interval to the window in progress', () => {
  const schedule = new Schedule(0, 10_000);
  windowEnds(schedule, 300, () => 0);
  schedule.setInterval(500);
  expect(windowEnds(schedule, 1000, () => 0)).toEqual([500, 1000]);
});

it('lets a window go on only while every probe is steady, and wakes once a second for all', () => {
  const probe = (steadyFromMs: number, steadyToMs: number) => ({
    isSteady: false,
    step(nowMs: number) {
      this.isSteady = nowMs >= steadyFromMs && nowMs < steadyToMs;
      return this.isSteady ? 1000 : 100;
    },
  });
  const [probes, schedule] = [[probe(300, 9500), probe(1700, Infinity)], new Schedule(0, 1000)];
  const [ticks, ends] = [[], []];
  while (schedule.nextMs <= 11_000) {
    const nowMs = schedule.nextMs;
    ticks.push(nowMs);
    if (schedule.tick(probes, () => nowMs, 5000)) ends.push(nowMs);
  }
  expect(ends).toEqual([0, 1000, 6000, 10_000, 11_000]);
  expect(ticks.filter((ms) => ms > 1700 && ms <= 10_000)).toHaveLength(9);
  expect(ticks.filter((ms) => ms > 10_000)).toHaveLength(10);
});
