import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, it, onTestFinished } from 'vitest';
import type { Process } from '../../../src/model/frame.ts';
import { readStat } from '../../../src/os/proc.ts';
import { ownersIn } from '../../../src/sampler/host/processes.ts';
import { signalProcesses } from '../../../src/ui/perform.ts';

it('signals a process only while its PID names the one that was seen', async () => {
  const job = spawn('sleep', ['100']);
  onTestFinished(() => void job.kill());
  const { startTicks, parentPid } = readStat(job.pid);
  expect(parentPid).toBe(process.pid);
  const seen = (ticks: Process['startTicks']) => ({ pid: job.pid, startTicks: ticks }) as Process;

  expect(signalProcesses([seen(startTicks - 1)], 'SIGKILL')).toContain('nothing was sent');
  expect(signalProcesses([seen('not-collected')], 'SIGKILL')).toContain('nothing was sent');
  expect(signalProcesses([seen(startTicks)], 'SIGINT')).toContain('Sent SIGINT');
  expect(await once(job, 'exit')).toEqual([null, 'SIGINT']);
  expect(signalProcesses([seen(startTicks)], 'SIGKILL')).toContain('nothing was sent');
});

const CONTAINER = 'ab12'.repeat(16);
const POD = '0f1e2d3c-4b5a-6978-8796-a5b4c3d2e1f0';

it.each([
  ['0::/user.slice/user-1000.slice/session-3.scope', {}],
  ['0::/system.slice/slurmstepd.scope/job_4242/step_0/user/task_0', { slurmJob: '4242' }],
  ['4:memory:/slurm/uid_1000/job_77/step_batch', { slurmJob: '77' }],
  [`0::/system.slice/docker-${CONTAINER}.scope`, { containerId: CONTAINER }],
  [`3:cpu:/kubepods/burstable/pod${POD}/${CONTAINER}`, { containerId: CONTAINER, podId: POD }],
  [
    `0::/kubepods.slice/kubepods-pod${POD.replaceAll('-', '_')}.slice/cri-containerd-${CONTAINER}.scope`,
    { containerId: CONTAINER, podId: POD },
  ],
])('finds the owners in %s', (cgroup, owners) => {
  const none = { slurmJob: null, containerId: null, podId: null };
  expect(ownersIn(`${cgroup}\n`)).toEqual({ ...none, ...owners });
});
