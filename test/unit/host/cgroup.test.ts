import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterEach, expect, it, vi } from 'vitest';
import { findCpuQuota, readMemoryLeft, readQuotaHits } from '../../../src/os/cgroup.ts';
import { scratchFolder } from '../../support/gpmtop.ts';

afterEach(() => vi.unstubAllEnvs());

function mount(files: Record<string, string>) {
  const root = scratchFolder();
  vi.stubEnv('GPMTOP_SYSFS', root);
  for (const [name, text] of Object.entries(files)) {
    const path = join(root, 'fs/cgroup', name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, `${text}\n`);
  }
}

it('finds the limits on a level above the process, under v2', () => {
  mount({
    'job/cpu.max': '250000 100000',
    'job/cpu.stat': 'nr_periods 40\nnr_throttled 30',
    'job/memory.max': '1000',
    'job/memory.stat': 'anon 300\nfile 600\nshmem 50\nanon_thp 7',
    'job/step/cpu.max': 'max 100000',
    'job/step/memory.max': 'max',
  });
  const quota = findCpuQuota('0::/job/step\n');
  expect([quota.limit, readQuotaHits(quota.folder)]).toEqual([2.5, { periods: 40, hits: 30 }]);
  expect(readMemoryLeft('0::/job/step\n')).toBe(650);
  expect([findCpuQuota('0::/\n'), readMemoryLeft('0::/\n')]).toEqual([undefined, undefined]);
});

it("finds a container's own limits at the root, under v1", () => {
  mount({
    'cpu/cpu.cfs_quota_us': '50000',
    'cpu/cpu.cfs_period_us': '100000',
    'memory/memory.limit_in_bytes': '1000',
    'memory/memory.stat': 'rss 1\ntotal_rss 400\ntotal_shmem 0',
  });
  const cgroups = '5:cpuset:/other\n4:memory:/docker/a\n2:cpu,cpuacct:/docker/a\n0::/\n';
  expect([findCpuQuota(cgroups).limit, readMemoryLeft(cgroups)]).toEqual([0.5, 600]);
  expect(findCpuQuota('2:cpu,cpuacct:/../other\n')).toBeUndefined();
});
