import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PodNames } from '../../../src/sampler/host/kubelet.ts';
import { ownersIn } from '../../../src/sampler/host/processes.ts';
import { scratchFolder } from '../../support/gpmtop.ts';

const [ID, OUTER] = ['3f'.repeat(32), 'a0'.repeat(32)];
const POD = '0b7e5c1a-9d42-4f6b-8a31-5c2d7e9f1a04';
const SLICE = `kubepods-burstable-pod${POD.replaceAll('-', '_')}.slice`;
const [container, pod] = [{ containerId: ID }, { containerId: ID, podId: POD }];

test.for<[string, object]>([
  ['0::/', {}],
  ['0::/user.slice/user-1000.slice/session-4.scope', {}],
  ['0::/system.slice/slurmd.service\n1:cpu:/job_5', {}],
  ['9:cpu:/\n4:devices:/slurm/uid_1000/job_4821/step_0/task_0', { slurmJob: '4821' }],
  ['4:freezer:/slurm_node1/uid_0/job_7/step_batch', { slurmJob: '7' }],
  ['0::/system.slice/slurmstepd.scope/job_4821/step_0/user/task_0', { slurmJob: '4821' }],
  ['0::/system.slice/slurmstepd.scope/sEKNKTV3WPV500/step_0', { slurmJob: 'sEKNKTV3WPV500' }],
  ['0::/system.slice/slurmstepd.scope/system', {}],
  [`3:memory:/docker/${ID}\n0::/`, container],
  [`0::/system.slice/docker-${ID}.scope`, container],
  [`0::/machine.slice/libpod-${ID}.scope/container`, container],
  [`3:memory:/docker/${OUTER}/docker/${ID}`, container],
  [`3:memory:/kubepods/besteffort/pod${POD}/${ID}`, pod],
  [`0::/kubepods.slice/kubepods-burstable.slice/${SLICE}/cri-containerd-${ID}.scope`, pod],
  [`0::/system.slice/containerd.service/${SLICE}:cri-containerd:${ID}`, pod],
  // As another pod's cgroup namespace shows them.
  [`0::/../../${SLICE}/crio-${ID}.scope`, pod],
  [`0::/../../pod${POD}/${ID}`, pod],
])('the owners in %j', ([cgroups, owners]) => {
  const none = { slurmJob: null, containerId: null, podId: null };
  expect(ownersIn(`${cgroups}\n`)).toEqual({ ...none, ...owners });
});

/** A kubelet's folder, whose links lead to logs that cannot be read. */
function kubelet() {
  const folder = join(scratchFolder(), 'containers');
  const names = new PodNames(folder);
  return {
    folder,
    link(file: string) {
      mkdirSync(folder, { recursive: true });
      symlinkSync('absent/0.log', join(folder, file));
    },
    podAt(nowMs: number, owners: object = pod) {
      const process = { ...owners };
      names.addTo([process], nowMs);
      return process.pod;
    },
  };
}

test.for([
  ['train-0.a', 'ml-team', 'main-deadbeef'],
  ['p'.repeat(150), 'n'.repeat(40), 'c'.repeat(40)],
])('a container is named by its log, also where that name is cut: %s', (names) => {
  const { link, podAt } = kubelet();
  for (const other of [`other_ns_c-${OUTER}.log`, `a_b-${ID}.log`, 'notes.txt']) link(other);
  link(`${`${names.join('_')}-${ID}`.slice(0, 251)}.log`);
  expect(podAt(0)).toEqual({ name: names[0], namespace: names[1], container: names[2] });
  expect(podAt(1, container)).toBeUndefined();
});

test('a log that comes late is found, and its names outlast it', () => {
  const { folder, link, podAt } = kubelet();
  expect(podAt(0)).toBeUndefined();
  link(`a_b_c-${ID}.log`);
  expect(podAt(10_000)?.name).toBe('a');
  rmSync(folder, { recursive: true });
  expect(podAt(60_000)?.name).toBe('a');
});
