import { expect, test, vi } from 'vitest';
import { UserNames } from '../../../src/sampler/host/processes.ts';

test('a failed lookup is tried again after a minute', async () => {
  const users = new UserNames();
  const ask = async () => {
    users.get(0);
    await users.settled;
    return users.get(0);
  };
  vi.stubEnv('PATH', '/nowhere');
  expect(await ask()).toBeNull();
  vi.unstubAllEnvs();
  expect(await ask()).toBeNull();
  const clock = vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 60_000);
  expect(await ask()).toBe('root');
  clock.mockRestore();
});
