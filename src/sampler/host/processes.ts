import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { joined } from '../../base/joined.ts';
import { round } from '../../base/numbers.ts';
import type { DriverProcess, Source } from '../../model/driver.ts';
import type { Ancestor, Process } from '../../model/frame.ts';
import { valueOf } from '../../model/reading.ts';
import { maskArguments } from '../../model/secrets.ts';
import { PAGE_BYTES, sinceBootMs } from '../../os/libc.ts';
import {
  isInHostPidNamespace,
  MS_PER_TICK,
  readArguments,
  readOpenFiles,
  readProcFile,
  readStat,
  readUid,
  type Stat,
} from '../../os/proc.ts';

export type Owners = Pick<Process, 'slurmJob' | 'containerId' | 'podId'>;

const JOB_ID = /slurm.*\/job_(\d+)/;
/** Slurm 26.05 names a job's cgroup by its unique id: `s` and 13 digits of Crockford's base 32. */
const SLUID = /slurmstepd\.scope\/(s[\dA-HJKMNP-TV-Z]{13})(?:\/|$)/m;

/** The job, container and pod that the paths in /proc/PID/cgroup name, under cgroup v1 or v2. */
export function ownersIn(cgroups: string): Owners {
  return {
    slurmJob: (JOB_ID.exec(cgroups) ?? SLUID.exec(cgroups))?.[1] ?? null,
    // The innermost one, where containers are nested.
    containerId: /^.*[/:-]([\da-f]{64})(?:\.scope|\/|$)/m.exec(cgroups)?.[1] ?? null,
    // systemd writes a pod's UID with underscores.
    podId: /[/-]pod([\da-f_-]{32,36})/.exec(cgroups)?.[1]?.replaceAll('_', '-') ?? null,
  };
}

const MAX_LENGTH = 4096;

type ReadCommand = (pid: number, name: string) => string;

/** Reads command lines. One is cut only once it is masked, since a cut secret may not look like one. */
export function commandReader(isUnmasked = false): ReadCommand {
  return (pid, name) => {
    const argv = readArguments(pid).slice(0, MAX_LENGTH);
    const line = isUnmasked ? argv.join(' ') : maskArguments(argv);
    return line.slice(0, MAX_LENGTH).trim() || `[${name}]`;
  };
}

const LOOKUP_LIMIT_MS = 30_000;
/** A directory server that was down may be back, and a missing user may have been added. */
const RETRY_MS = 60_000;

/** User names from the system's own lookup, which knows LDAP too, and may be slow. */
export class UserNames {
  readonly #names = new Map<number, string>();
  readonly #nextTryMs = new Map<number, number>();
  #lookups: Promise<unknown> = Promise.resolve();

  /** The name if it is known by now. The first question starts the lookup. */
  get(uid: number): string | null {
    if (performance.now() >= (this.#nextTryMs.get(uid) ?? 0)) {
      this.#nextTryMs.set(uid, Infinity);
      this.#lookups = Promise.all([this.#lookups, this.#lookUp(uid)]);
    }
    return this.#names.get(uid) ?? null;
  }

  /** Resolves once every lookup so far has ended. */
  get settled(): Promise<unknown> {
    return this.#lookups;
  }

  async #lookUp(uid: number): Promise<void> {
    try {
      const options = { timeout: LOOKUP_LIMIT_MS, killSignal: 'SIGKILL' } as const;
      const { stdout } = await promisify(execFile)('getent', ['passwd', String(uid)], options);
      this.#names.set(uid, stdout.slice(0, stdout.indexOf(':')));
    } catch {
      // A uid with no name is common in containers, and is shown as a number.
      this.#nextTryMs.set(uid, performance.now() + RETRY_MS);
    }
  }
}

interface Identity extends Pick<Stat, 'name' | 'startTicks' | 'parentPid'> {
  uid: number | undefined;
  command: string;
  atMs: number;
}

/** Follows processes' parents as far up as they can be seen. */
export class Ancestors {
  readonly #users: UserNames;
  readonly #readCommand: ReadCommand;
  #known = new Map<number, Identity>();
  #processes = '';

  constructor(users: UserNames, readCommand: ReadCommand) {
    this.#readCommand = readCommand;
    this.#users = users;
  }

  of(processes: readonly Process[], nowMs: number): Ancestor[] {
    const before = this.#known;
    this.#known = new Map();
    const ancestors: Ancestor[] = [];
    // A process gets its job when it is first seen, so only then must its ancestors be fresh.
    const listed = processes.map(({ pid, parentPid }) => `${pid} ${parentPid}`).join();
    const isSame = listed === this.#processes;
    this.#processes = listed;
    // A set's loop also visits what is added on the way.
    const pids = new Set(processes.map(({ parentPid }) => valueOf(parentPid) ?? 0));
    for (const pid of pids) {
      const last = before.get(pid);
      const fresh = last && nowMs - last.atMs < RENAME_MS ? last : undefined;
      const identity = isSame && fresh ? fresh : this.#identify(pid, fresh, nowMs);
      if (!identity) continue;
      const { uid, command, parentPid } = identity;
      const user = uid === undefined ? null : (this.#users.get(uid) ?? String(uid));
      ancestors.push({ pid, parentPid, user, command });
      this.#known.set(pid, identity);
      pids.add(parentPid);
    }
    return ancestors;
  }

  #identify(pid: number, fresh: Identity | undefined, atMs: number): Identity | undefined {
    const stat = pid > 0 ? readStat(pid) : undefined;
    if (!stat) return undefined;
    const { name, startTicks, parentPid } = stat;
    if (fresh?.startTicks === startTicks && fresh.name === name) return { ...fresh, parentPid };
    const [uid, command] = [readUid(pid), this.#readCommand(pid, name)];
    return { name, startTicks, parentPid, uid, command, atMs };
  }
}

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

/** Programs rewrite their titles and drop privileges, but rarely. */
const RENAME_MS = 10_000;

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
