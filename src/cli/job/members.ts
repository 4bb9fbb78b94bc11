import { randomUUID } from 'node:crypto';
import {
  isSameProcess,
  mapProcesses,
  processesOn,
  type Frame,
  type Process,
} from '../../model/frame.ts';
import { isKnown } from '../../model/reading.ts';
import { isInHostPidNamespace, readProcFile, readStat } from '../../os/proc.ts';

/** Gives the processes of `run`'s command its id, by which they are one job. */
export class RunMembers {
  readonly id = randomUUID();
  /** The PIDs that came during the job and tell nothing here, and so are taken for the job's. */
  readonly assumed = new Set<number>();
  readonly #hasHostPids: boolean;
  #known = new Map<number, { process: Process; isMember: boolean }>();

  constructor(hasHostPids = isInHostPidNamespace()) {
    this.#hasHostPids = hasHostPids;
  }

  /** An orphan loses its ancestry and keeps this variable. Ids add up where runs are nested. */
  markEnvironment(env: readonly string[]): string[] {
    const outer = env.find((entry) => entry.startsWith('GPMTOP_RUN='));
    if (!outer) return [...env, `GPMTOP_RUN=${this.id}`];
    return env.map((entry) => (entry === outer ? `${outer},${this.id}` : entry));
  }

  /** Looks at a frame's processes while they live. Those from before the job are not its own. */
  markFrame(frame: Frame, hasStarted: boolean): Frame {
    const before = this.#known;
    this.#known = new Map();
    for (const process of frame.devices.flatMap((device) => processesOn(device))) {
      const known = before.get(process.pid);
      const isSame = known && isSameProcess(known.process, process);
      this.#known.set(
        process.pid,
        isSame ? known : { process, isMember: hasStarted && this.#isMember(process) },
      );
    }
    return mapProcesses(frame, (all) =>
      all.map((process) =>
        this.#known.get(process.pid)?.isMember ? { ...process, runId: this.id } : process,
      ),
    );
  }

  #isMember({ pid, startTicks }: Process): boolean {
    if (!isKnown(startTicks) && this.#hasHostPids) return false;
    if (readStat(pid)?.startTicks !== startTicks) return Boolean(this.assumed.add(pid));
    for (let at = pid; at > 0; at = readStat(at)?.parentPid ?? 0) {
      if (at === process.pid || readProcFile(at, 'environ')?.includes(this.id)) return true;
    }
    return false;
  }
}
