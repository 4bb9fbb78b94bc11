import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { unknownDevice } from '../../../src/model/frame.ts';
import { Session } from '../../../src/nvml/session.ts';
import { SleepGate } from '../../../src/sampler/sleep-gate.ts';
import { simulatedSysfs } from '../../support/sysfs.ts';

beforeEach(() => vi.useFakeTimers({ now: 0 }));
afterEach(() => vi.useRealTimers());

const AUTO = { 'power/control': 'auto', 'power/autosuspend_delay_ms': 3000 };
const identity = { index: 0, vendor: 'V', name: null, uuid: null, pciBusId: null, status: 'ok' };

/** `run` gives a letter for each second: read, left to sleep, or asleep. */
function gated(files: object, readings: object = {}, rules: object = {}) {
  const { device: folder, set } = simulatedSysfs().addCard('amdgpu', '0000:01:00.0', files);
  const unread = () => unknownDevice(identity, 'not-collected');
  const probe = {
    runtimePm: { folder, unread, isKeptAwakeByJobs: true, ...rules },
    step: vi.fn(() => 100),
    read: vi.fn(() => ({ ...unread(), utilizationPercent: 0, ...readings })),
    restart: vi.fn(),
  };
  const gate = new SleepGate(probe);
  function second() {
    vi.advanceTimersByTime(1000);
    const touches = () => probe.step.mock.calls.length + probe.read.mock.calls.length;
    const before = touches();
    gate.step(Date.now(), true);
    const { isAsleep, isLeftToSleep } = gate.read({});
    expect(touches() === before).toBe(Boolean(isAsleep || isLeftToSleep));
    return isAsleep ? 'z' : isLeftToSleep ? '-' : 'r';
  }
  return { set, probe, run: (seconds: number) => Array.from({ length: seconds }, second).join('') };
}

test('an idle card is left for longer than its delay, stays asleep, and is read once it wakes', () => {
  const { run, set, probe } = gated(AUTO);
  expect(run(10)).toBe('rrrrrr----');
  expect(probe.restart).toHaveBeenCalledOnce();
  set({ 'power/runtime_status': 'suspended' });
  expect(run(20)).toBe('z'.repeat(20));
  set({ 'power/runtime_status': 'active' });
  expect(run(3)).toBe('rrr');
});

test("a card that stays awake is tried less and less often, on the wall clock's beat", () => {
  const pauses = [...gated(AUTO).run(490).matchAll(/-+/g)];
  expect(pauses.map(({ index }) => index + 1)).toEqual([7, 30, 60, 120, 240, 480]);
  expect(new Set(pauses.map(([pause]) => pause))).toEqual(new Set(['-----']));
});

test.each([
  ['control is on', {}, {}, {}],
  [
    'runtime power management is unsupported',
    { ...AUTO, 'power/runtime_status': 'unsupported' },
    {},
    {},
  ],
  ['its driver never idles it', AUTO, {}, { driverAllows: () => false }],
  ['it lights a display', { ...AUTO, 'drm/card0/card0-DP-1/enabled': 'enabled' }, {}, {}],
  ['it is busy', AUTO, { utilizationPercent: 4 }, {}],
  ['a job holds it', AUTO, { processes: [{ types: ['compute'] }] }, {}],
  [
    'its clock is high',
    AUTO,
    { utilizationPercent: 'needs-root', maxSmClockMhz: 2000, clockPoints: [{ smClockMhz: 1900 }] },
    {},
  ],
])('a card is read without pause where %s', (_, files, readings, rules) => {
  expect(gated(files, readings, rules).run(40)).toBe('r'.repeat(40));
});

test('NVML is shut down while every GPU does without it', () => {
  const calls: string[] = [];
  const session = new Session({ call: (name: string) => calls.push(name) }, null, 2);
  const [one, other] = [0, 1].map(() => ({ uuid: null, release: () => calls.push('release') }));
  session.members.push(one, other);
  session.doWithout(one);
  session.beforeStep(0, other);
  expect(calls).toEqual([]);
  session.doWithout(other);
  for (const member of [one, one, other]) session.beforeStep(0, member);
  expect(calls).toEqual(['release', 'release', 'nvmlShutdown', 'nvmlInit_v2']);
});
