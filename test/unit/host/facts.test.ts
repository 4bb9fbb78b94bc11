import { expect, it } from 'vitest';
import { readCpuTicks, readMemoryBytes } from '../../../src/os/proc.ts';
import { Ancestors, commandReader, UserNames } from '../../../src/sampler/host/processes.ts';
import { merge } from '../../../src/sources/live/merge.ts';
import { withGpus } from '../../../src/sources/select.ts';
import { deviceWith, frameWith } from '../../support/frames.ts';

it('counts neither waiting as busy, nor guests twice, nor the cache as used', () => {
  expect(readCpuTicks('cpu  100 10 20 800 60 3 5 2 50 5\ncpu0 1')).toEqual({
    all: 1000,
    busy: 140,
  });
  const meminfo = 'MemTotal:  1000 kB\nMemFree:  100 kB\nMemAvailable:  700 kB\n';
  expect(readMemoryBytes(meminfo)).toEqual({ total: 1_024_000, used: 307_200 });
  expect([readCpuTicks(''), readMemoryBytes('')]).toEqual([undefined, undefined]);
});

it('follows parents to the top, and lists each once', () => {
  const child = { parentPid: process.pid };
  const found = new Ancestors(new UserNames(), commandReader()).of([child, child, {}], 0);
  expect(found[0]).toMatchObject({ pid: process.pid, parentPid: process.ppid });
  expect(found.map(({ parentPid }) => parentPid)).toEqual([
    ...found.slice(1).map(({ pid }) => pid),
    0,
  ]);
});

const shareOf = (index: number, parentPid: number, state = 'fresh') => ({
  state,
  frame: {
    ...frameWith([deviceWith({ index, processes: [{ pid: parentPid + 1, parentPid }] })]),
    hostLoad: { cpuPercent: parentPid },
    ancestors: [
      { pid: parentPid, parentPid: 1 },
      { pid: 1, parentPid: 0 },
    ],
  },
});
const pidsIn = ({ ancestors }) => ancestors.map(({ pid }) => pid).sort();

it("keeps the ancestors of the GPUs that are left, and no stale vendor's facts", () => {
  const frame = merge([shareOf(0, 10, 'stale'), shareOf(1, 20), shareOf(2, 30)], 1);
  expect(frame.hostLoad.cpuPercent).toBe(20);
  expect(pidsIn(frame)).toEqual([1, 20, 30]);
  expect(pidsIn(withGpus(frame, [2]))).toEqual([1, 30]);
});
