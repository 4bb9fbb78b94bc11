import { readdirSync, readlinkSync, statSync } from 'node:fs';
import { errorCode } from '../base/errors.ts';
import { listFolder } from '../os/sysfs.ts';

/** The share of a core that each of the three kinds of work may take. */
const SHARE = 0.001;
/** Unused time is saved for this long. */
const SAVED_MS = 10_000;
/** The first look at every process takes this much of a window, or the sampler would seem hung. */
const FIRST_LOOK_MS = 500;
/** A program may load for a while before it opens the GPU. */
const YOUNG_MS = 60_000;
/** One file closed and another opened leave the count as it was, so every so often it is not trusted. */
const TRUSTED_SWEEPS = 16;

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** CPU time that builds up as time passes. Work that overruns it is paid for by waiting. */
class Allowance {
  #leftMs = 0;

  /** Calls `work` until it says that it is done, or the time is spent. */
  spend(elapsedMs: number, work: () => boolean): void {
    const maxMs = SHARE * Math.max(SAVED_MS, elapsedMs);
    const endMs = cpuMs() + Math.min(this.#leftMs + SHARE * elapsedMs, maxMs);
    while (cpuMs() < endMs && work());
    this.#leftMs = endMs - cpuMs();
  }
}

/** The name in /dev/dri of the file that a descriptor has open. */
export function findNode(pid: number, fd: string): string | undefined {
  try {
    const path = readlinkSync(`/proc/${pid}/fd/${fd}`);
    return path.startsWith('/dev/dri/') ? path.slice('/dev/dri/'.length) : undefined;
  } catch {
    return undefined;
  }
}

/** Since Linux 6.2 this is the folder's size, which is far cheaper than its list. Before, it is 0. */
function openFileCount(pid: number): number {
  try {
    return statSync(`/proc/${pid}/fd`, { throwIfNoEntry: false })?.size ?? 0;
  } catch {
    return 0;
  }
}

const listPids = () => listFolder('/proc').map(Number).filter(Boolean);

/**
 * Finds the descriptors that lead to GPUs. It starts with a look at every process. After that, the
 * cost is fixed whatever their number: new processes are looked at soon, and the rest in turn.
 */
export class ClientScan {
  /** The descriptors, by PID. */
  readonly found = new Map<number, string[]>();
  /** Some process was closed to us, so `found` may lack clients. */
  isPartial = false;
  readonly #allowances = [new Allowance(), new Allowance(), new Allowance()] as const;
  /** Every process, with its count of open files when it was last looked at. */
  #counts = new Map<number, number>();
  readonly #young = new Map<number, { bornMs: number; dueMs: number }>();
  #neverSeen: number[] | undefined;
  #unswept: number[] = [];
  #sweeps = 0;
  #lastMs = 0;

  get hasSeenAll(): boolean {
    return this.#neverSeen?.length === 0;
  }

  /** `likely` are processes that are known to use a GPU. */
  advance(nowMs: number, likely: readonly number[] = []): void {
    const elapsedMs = nowMs - this.#lastMs;
    this.#lastMs = nowMs;
    if (!this.hasSeenAll) {
      this.#lookFirst((this.#neverSeen ??= listPids()));
      return;
    }
    const [listing, newcomers, sweep] = this.#allowances;
    listing.spend(elapsedMs, () => this.#list(nowMs));

    const due = [...this.#young].filter(([, { dueMs }]) => dueMs <= nowMs).map(([pid]) => pid);
    due.push(...likely.filter((pid) => !this.found.has(pid)));
    newcomers.spend(elapsedMs, () => this.#lookAtYoung(due.pop(), nowMs));

    if (this.#unswept.length === 0) {
      this.#unswept = [...this.#counts.keys()];
      this.#sweeps++;
    }
    sweep.spend(elapsedMs, () => {
      const pid = this.#unswept.pop();
      if (pid) this.#look(pid, (pid + this.#sweeps) % TRUSTED_SWEEPS > 0);
      return this.#unswept.length > 0;
    });
  }

  /** From the highest PID, as jobs are younger than daemons. */
  #lookFirst(pids: number[]): void {
    const endMs = performance.now() + FIRST_LOOK_MS;
    for (let pid; performance.now() < endMs && (pid = pids.pop());) this.#look(pid);
  }

  #list(nowMs: number): false {
    const before = this.#counts;
    this.#counts = new Map();
    for (const pid of listPids()) {
      this.#counts.set(pid, before.get(pid) ?? 0);
      if (!before.has(pid)) this.#young.set(pid, { bornMs: nowMs, dueMs: nowMs });
    }
    for (const known of [this.#young, this.found])
      for (const pid of known.keys()) if (!this.#counts.has(pid)) known.delete(pid);
    return false;
  }

  /** The older it is, the longer until the next look. */
  #lookAtYoung(pid: number | undefined, nowMs: number): boolean {
    if (pid === undefined) return false;
    this.#look(pid, true);
    const young = this.#young.get(pid);
    if (young) young.dueMs = nowMs + (nowMs - young.bornMs) / 4;
    if (young && nowMs - young.bornMs > YOUNG_MS) this.#young.delete(pid);
    return true;
  }

  #look(pid: number, trustsCount = false): void {
    const count = openFileCount(pid);
    if (trustsCount && count > 0 && count === this.#counts.get(pid)) return;
    this.#counts.set(pid, count);
    this.found.delete(pid);
    try {
      const fds = readdirSync(`/proc/${pid}/fd`).filter((fd) => findNode(pid, fd));
      if (fds.length > 0) this.found.set(pid, fds);
    } catch (error) {
      if (errorCode(error) === 'EACCES') this.isPartial = true;
    }
  }
}
