// The limits that a process's cgroups set, under v1 or v2. A limit may be on any level above it.
import { dirname } from 'node:path';
import { maxBy } from '../base/numbers.ts';
import { findCounter } from './proc.ts';
import { readText, sysfs } from './sysfs.ts';

/** `cgroups` is the text of /proc/PID/cgroup. A container mounts its own level as the root. */
function listLevels(cgroups: string, controller: string): string[] {
  const [, v1] =
    new RegExp(`^\\d+:(?:[^:]*,)?${controller}(?:,[^:]*)?:(/.*)`, 'm').exec(cgroups) ?? [];
  const root = sysfs(v1 ? `fs/cgroup/${controller}` : 'fs/cgroup');
  const own = v1 ?? /^0::(\/.*)/m.exec(cgroups)?.[1] ?? '/';
  // It is outside this container, whose limits are not its own.
  if (own.startsWith('/..')) return [];
  const levels = [root];
  for (let path = own; path !== '/'; path = dirname(path)) levels.push(root + path);
  return levels;
}

function findLowest(folders: string[], readLimit: (folder: string) => number) {
  const limits = folders.map((folder) => ({ folder, limit: readLimit(folder) }));
  return maxBy(
    limits.filter(({ limit }) => limit > 0),
    ({ limit }) => -limit,
  );
}

/** In cores. */
export const findCpuQuota = (cgroups: string) =>
  findLowest(listLevels(cgroups, 'cpu'), (folder) => {
    const [quota, period] =
      readText(`${folder}/cpu.max`)?.split(' ') ??
      ['quota', 'period'].map((name) => readText(`${folder}/cpu.cfs_${name}_us`));
    return Number(quota) / Number(period);
  });

/** How many periods of a quota there have been, and in how many it ran out. */
export function readQuotaHits(folder: string) {
  const text = readText(`${folder}/cpu.stat`);
  return { periods: findCounter(text, 'nr_periods'), hits: findCounter(text, 'nr_throttled') };
}

/** The bytes that are left under the limit, if there is one. The page cache gives way, so it is left out. */
export function readMemoryLeft(cgroups: string): number | undefined {
  const found = findLowest(listLevels(cgroups, 'memory'), (folder) =>
    Number(readText(`${folder}/memory.max`) ?? readText(`${folder}/memory.limit_in_bytes`)),
  );
  if (!found) return undefined;
  const text = readText(`${found.folder}/memory.stat`);
  const anonymous = findCounter(text, 'total_rss') ?? findCounter(text, 'anon');
  const shared = findCounter(text, 'total_shmem') ?? findCounter(text, 'shmem') ?? 0;
  return anonymous === undefined ? undefined : Math.max(0, found.limit - anonymous - shared);
}
