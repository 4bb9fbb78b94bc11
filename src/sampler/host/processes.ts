import type { Process } from '../../model/frame.ts';
import { joined } from '../../base/joined.ts';
import { round } from '../../base/numbers.ts';
import type { DriverProcess, Source } from '../../model/driver.ts';
import { ownersIn, type Owners } from './cgroup.ts';
import { PAGE_BYTES, sinceBootMs } from '../../os/libc.ts';
import {
  isInHostPidNamespace,
  MS_PER_TICK,
  readOpenFiles,
  readProcFile,
  readStat,
  readUid,
  type Stat,
} from '../../os/proc.ts';
import type { ReadCommand } from './command.ts';
import { UserNames } from './users.ts';

type HostFacts = Omit<Process, keyof DriverProcess>;

const NOT_HERE: HostFacts = {
  uid: 'not-collected',
  user: null,
  command: null,
  cpuPercent: 'not-collected',
  hostMemoryBytes: 'not-collected',
  runTimeMs: 'not-collected',
  startTicks: 'not-collected',
  slurmJob: null,
  containerId: null,
  podId: null,
};

/** Programs rewrite their titles and drop privileges, but seldom. */
export const RENAME_MS = 10_000;

interface Seen {
  stat: Stat;
  atMs: number;
  /** Undefined where the PID names some other process here. */
  identity: (Owners & { uid: number; command: string }) | undefined;
  identifiedAtMs: number;
  /** The PID passed to a new process while the driver went on listing it. */
  isReused: boolean;
  facts: HostFacts;
}

/** Adds what the host knows to the processes that a driver lists. */
export class HostProcesses {
  readonly users = new UserNames();
  readonly #driverFiles: Source['driverFiles'];
  readonly #readCommand: ReadCommand;
  readonly #hasHostPids = isInHostPidNamespace();
  /** Null for a PID that was listed and named no process. */
  #before = new Map<number, Seen | null>();
  #seen = new Map<number, Seen | null>();
  #nowMs = 0;
  #uptimeMs = 0;

  constructor(driverFiles: Source['driverFiles'], readCommand: ReadCommand) {
    this.#readCommand = readCommand;
    this.#driverFiles = driverFiles;
  }

  /** Starts a window's round of `describe`. A process left out of a round is forgotten. */
  begin(nowMs: number): void {
    [this.#before, this.#seen] = [this.#seen, new Map<number, Seen | null>()];
    this.#nowMs = nowMs;
    this.#uptimeMs = sinceBootMs();
  }

  describe(process: DriverProcess): Process {
    const seen = this.#seen.get(process.pid) ?? this.#look(process.pid);
    this.#seen.set(process.pid, seen);
    const described = joined(process, seen?.facts ?? NOT_HERE);
    if (seen?.identity) described.user = this.users.get(seen.identity.uid);
    return described;
  }

  #look(pid: number): Seen | null {
    const stat = readStat(pid);
    if (!stat) return null;
    const listed = this.#before.get(pid);
    const before = listed?.stat.startTicks === stat.startTicks ? listed : undefined;
    const isReused = before ? before.isReused : listed !== undefined;
    const isFresh =
      before?.stat.name === stat.name && this.#nowMs - before.identifiedAtMs < RENAME_MS;
    const identity = isFresh ? before.identity : this.#identify(pid, stat, isReused);

    const facts: HostFacts = !identity
      ? NOT_HERE
      : joined(identity, {
          user: null,
          cpuPercent: before ? cpuPercent(before, stat, this.#nowMs) : 'not-collected',
          hostMemoryBytes: stat.residentPages * PAGE_BYTES,
          runTimeMs: Math.max(0, Math.round(this.#uptimeMs - stat.startTicks * MS_PER_TICK)),
          startTicks: stat.startTicks,
          parentPid: stat.parentPid,
        });
    const identifiedAtMs = isFresh ? before.identifiedAtMs : this.#nowMs;
    return { stat, atMs: this.#nowMs, identity, identifiedAtMs, isReused, facts };
  }

  #identify(pid: number, stat: Stat, isReused: boolean): Seen['identity'] {
    // In a container the driver may give the machine's PIDs, which name other processes here.
    const needsProof = isReused || (!this.#hasHostPids && this.#usesDriver('self'));
    const uid = needsProof && !this.#usesDriver(pid) ? undefined : readUid(pid);
    if (uid === undefined) return undefined;
    const owners = ownersIn(readProcFile(pid, 'cgroup') ?? '');
    return { uid, command: this.#readCommand(pid, stat.name), ...owners };
  }

  /** The sampler uses the driver too, but is never one of a GPU's processes. */
  #usesDriver(pid: number | 'self'): boolean {
    if (pid === process.pid) return false;
    return (readOpenFiles(pid) ?? []).some((path) => this.#driverFiles?.test(path));
  }
}

function cpuPercent(before: Seen, stat: Stat, nowMs: number): Process['cpuPercent'] {
  if (nowMs === before.atMs) return 'not-collected';
  const usedMs = Math.max(0, stat.cpuTicks - before.stat.cpuTicks) * MS_PER_TICK;
  return round((100 * usedMs) / (nowMs - before.atMs), 1);
}
