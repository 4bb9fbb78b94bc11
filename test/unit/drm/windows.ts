import { afterEach, beforeEach, vi } from 'vitest';
import { openSource } from '../../../src/drm/source.ts';
import { simulatedSysfs } from '../../support/sysfs.ts';

/** A new one for each test. */
export let sys: ReturnType<typeof simulatedSysfs>;

beforeEach(() => {
  sys = simulatedSysfs();
  vi.stubEnv('GPMTOP_SYSFS', sys.root);
  vi.useFakeTimers({ toFake: ['performance'] });
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
});

/** Each call of the result reads a window of one second. */
export function open(index = 0, collect: object = { onlyMetrics: [] }) {
  const probe = openSource().open(index);
  return () => {
    vi.advanceTimersByTime(1000);
    probe.step(performance.now(), true);
    return probe.read(collect);
  };
}
