import { readdirSync } from 'node:fs';
import { readProcFile } from '../../src/os/proc.ts';
import { sumBy } from '../../src/base/numbers.ts';
import { childrenOf } from '../../test/support/gpmtop.ts';

export const treeOf = (pid: number): number[] => [pid, ...childrenOf(pid).flatMap(treeOf)];

/** The CPU time of every thread of some processes, from the scheduler's own count. */
export function cpuMs(pids: number[]): number {
  return sumBy(pids, (pid) =>
    sumBy(
      readdirSync(`/proc/${pid}/task`),
      (thread) => parseInt(readProcFile(pid, `task/${thread}/schedstat`) ?? '0') / 1e6,
    ),
  );
}

/** Proportional memory, in MB. A page that two of the processes share is counted once. */
export function memoryMb(root: number): number {
  return sumBy(
    treeOf(root),
    (pid) =>
      (1024 * Number(/^Pss:\s+(\d+)/m.exec(readProcFile(pid, 'smaps_rollup') ?? '')?.[1])) / 1e6,
  );
}
