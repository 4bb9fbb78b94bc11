// What a job is, and what a desktop is. Every command goes by these rules; docs/internals/jobs.md lists them.
import { sumBy } from '../base/numbers.ts';
import { GIB } from '../base/units.ts';
import { processesOn, type Ancestor, type Device, type Process, type Target } from './frame.ts';
import { isKnown, valueOf } from './reading.ts';

/** They are part of a desktop however large or busy they get. */
const DISPLAY_SERVER = /^(X|Xorg|Xwayland|gnome-shell|kwin_\w+|plasmashell|sway|weston|Hyprland)$/;
/** Anything else that draws is a job from this size, or this share of the SMs. */
const DESKTOP_BELOW = { bytes: GIB, percent: 30 };
/** A GPU that has only a desktop is idle while it is busy for less of the time than this, in percent. */
export const DESKTOP_BUSY_BELOW = 10;
/** Memory that no listed process has. An older driver's own reserve is less than this. */
const HIDDEN_JOB_FROM_BYTES = GIB;

/** All that descends from one of these is one job. */
const LAUNCHER =
  /^(gpmtop|mpirun|mpiexec\S*|orted|prted|hydra_pmi_proxy|torchrun|pt_elastic|torch\.distributed\.\w+|accelerate|deepspeed)$/;
/** These start whatever they are asked to, so their children need have nothing in common. */
const SHELL =
  /^((ba|da|z|k|c|tc|fi|a)?sh|nu|tmux|screen|sshd\S*|systemd|\S*init|tini|supervisord|cron)$/;
const INTERPRETER = /^(python|pypy|julia|Rscript|node)[\d.]*$/;
const RANK_OPTION =
  /\s--?((local|node|global|machine)[-_])?(rank|process[-_]id|task[-_]index)[= ]\d/i;
/** Each kernel of a notebook server is somebody's own work. */
const NOTEBOOK_KERNEL = /ipykernel/;

export const isNotebook = (process: Process | undefined) =>
  NOTEBOOK_KERNEL.test(process?.command ?? '');

/** The first word after the program that is no option: an interpreter's script or module. */
const findScript = (command: string) =>
  command.split(' ').find((word, n) => n > 0 && !word.startsWith('-')) ?? '';

/** A title such as `sshd: alice@pts/0` also comes down to its program. A launcher in Python is one too. */
export function programName(command: string): string {
  const [first = ''] = command.split(/\s/, 1);
  if (command.startsWith('[')) return first;
  const [program, script] = [
    first.replace(/^-|.*\/|:$/g, ''),
    findScript(command).replace(/.*\//, ''),
  ];
  return INTERPRETER.test(program) && LAUNCHER.test(script) ? script : program;
}

export const userName = ({ user, uid }: Process) => user ?? valueOf(uid)?.toString() ?? null;

const drawsOnly = ({ types }: Process) => !types.includes('compute') && !types.includes('mps');

/** Whether a process is part of a desktop, which does not take the GPU from anybody. */
export function isDesktop(process: Process, device: Device): boolean {
  const { types, command, gpuMemoryBytes, smPercent } = process;
  // A client of AMD's or Intel's driver has no type until it uses an engine.
  if (types.length > 0 && !types.includes('graphics')) return false;
  if (process.runId ?? process.slurmJob ?? process.podId) return false;
  const program = programName(command ?? '');
  if (DISPLAY_SERVER.test(program)) return true;
  return (
    !INTERPRETER.test(program) &&
    (valueOf(gpuMemoryBytes) ?? 0) < DESKTOP_BELOW.bytes &&
    (valueOf(smPercent) ?? 0) < DESKTOP_BELOW.percent &&
    // Vulkan programs have a compute context too, but never come without the rest of a desktop.
    processesOn(device).some(drawsOnly)
  );
}

export const jobProcesses = ({ device, slice }: Target): Process[] =>
  processesOn(device, slice).filter((process) => !isDesktop(process, device));

/** The memory in use that no listed process has. Compute instances share their GPU instance's. */
export function unlistedBytes({ device, slice }: Target): number | undefined {
  const { usedBytes } = (slice ?? device).memory;
  const listed = processesOn(device).filter(
    (process) => !slice || process.slice?.gpuInstanceId === slice.gpuInstanceId,
  );
  // A job whose size is unknown may have all of it.
  const bytesOf = (process: Process) =>
    valueOf(process.gpuMemoryBytes) ?? (isDesktop(process, device) ? 0 : Infinity);
  return isKnown(usedBytes) ? Math.max(0, usedBytes - sumBy(listed, bytesOf)) : undefined;
}

/** Whether a job that cannot be seen, as from a container, has memory there. Shared memory may be a neighbour's. */
export function hasHiddenJob(target: Target): boolean {
  const { device, slice } = target;
  const sharing = device.slices.filter(
    ({ gpuInstanceId }) => gpuInstanceId === slice?.gpuInstanceId,
  );
  return sharing.length <= 1 && (unlistedBytes(target) ?? 0) > HIDDEN_JOB_FROM_BYTES;
}

export const isHeld = (target: Target) => jobProcesses(target).length > 0 || hasHiddenJob(target);

/** The launch that a process came from. */
export interface Launch {
  /** The same for all processes of the launch. */
  key: string;
  /**
   * `slurm` reaches across hosts. `ranks` holds only for processes that started together and run
   * together, and `process` for no other process.
   */
  kind: 'slurm' | 'pod' | 'launcher' | 'ranks' | 'process';
}

/** The program, and the script or module that it runs, without the numbers that tell ranks apart. */
function scriptName(command: string): string {
  const program = programName(command);
  return INTERPRETER.test(program)
    ? `${program} ${findScript(command)}`
    : program.replace(/\d+/g, '');
}

/** A process's parent, its parent, and so on, as far as the frame lists them. */
export function listAncestors(process: Process, ancestors: readonly Ancestor[] = []): Ancestor[] {
  const line: Ancestor[] = [];
  for (let pid = process.parentPid; ;) {
    const parent = ancestors.find((ancestor) => ancestor.pid === pid);
    if (!parent || line.includes(parent)) return line;
    line.push(parent);
    pid = parent.parentPid;
  }
}

export function findLaunch(process: Process, ancestry: readonly Ancestor[]): Launch {
  const { pid, parentPid, command, runId, slurmJob, podId } = process;
  // A run is a job of its own, also within a larger one.
  if (slurmJob) return { kind: 'slurm', key: `slurm ${slurmJob}${runId ? ' run' : ''}` };
  if (runId) return { kind: 'launcher', key: `run ${runId}` };
  if (podId) return { kind: 'pod', key: `pod ${podId}` };

  const programs = ancestry.map((ancestor) => programName(ancestor.command ?? ''));
  const launcher = ancestry[programs.findLastIndex((program) => LAUNCHER.test(program))];
  if (launcher) return { kind: 'launcher', key: `launcher ${launcher.pid}` };

  // Every orphan has the first process for a parent.
  const isFromShell = programs[0] === undefined ? Number(parentPid) <= 1 : SHELL.test(programs[0]);
  const mayBeRank = command && !isNotebook(process) && (!isFromShell || RANK_OPTION.test(command));
  if (!mayBeRank || !isKnown(parentPid)) return { kind: 'process', key: `pid ${pid}` };
  return { kind: 'ranks', key: `ranks ${parentPid} ${process.uid} ${scriptName(command)}` };
}

/** Ranks start within this time of each other. */
const TOGETHER_MS = 30_000;

/** Whether a launch of `ranks` takes in a process, by the times at which both started. */
export const startedTogether = (aMs: number, bMs: number) => !(Math.abs(aMs - bMs) > TOGETHER_MS);

/** A job's `id`, and what to call it, from its first process. */
export function nameJob({ slurmJob, podId, pod, pid }: Process): { id: string; label: string } {
  if (slurmJob) return { id: slurmJob, label: `job ${slurmJob}` };
  return podId
    ? { id: podId, label: `pod ${pod?.name ?? podId.slice(0, 8)}` }
    : { id: `${pid}`, label: `PID ${pid}` };
}

/** The Slurm job, pod or container that a process is in, if any. */
export function describeOwner({ slurmJob, podId, pod, containerId }: Process): string | undefined {
  if (slurmJob) return `job ${slurmJob}`;
  if (podId) return `pod ${pod ? `${pod.namespace}/${pod.name}` : podId}`;
  return containerId ? `container ${containerId.slice(0, 12)}` : undefined;
}
