import { afterEach, expect, test, vi } from 'vitest';
import type { IntelCard } from '../../../src/levelzero/card.ts';
import { listProcesses } from '../../../src/levelzero/readings.ts';

afterEach(() => vi.restoreAllMocks());

test.each([
  { isOnXe: true, uid: 1000, listed: 'needs-root' },
  { isOnXe: true, uid: 0, listed: [] },
  { isOnXe: false, uid: 1000, listed: [] },
])('the sampler alone, on xe $isOnXe for user $uid, reads $listed', ({ isOnXe, uid, listed }) => {
  vi.spyOn(process, 'geteuid').mockReturnValue(uid);
  const card = { isOnXe, handles: {}, ze: { structs: () => [{ processId: process.pid }] } };
  expect(listProcesses(card as unknown as IntelCard)).toEqual(listed);
});
