// What jobs do on the host, read only while their GPUs lose time. insight/causes.ts judges it.
import { memoize } from '../../base/memoize.ts';
import { groupBy, round, sumBy } from '../../base/numbers.ts';
import { listProcesses, type Activity, type Frame, type Process } from '../../model/frame.ts';
import { listLosingProcesses } from '../../model/losing.ts';
import { isKnown, valueOf } from '../../model/reading.ts';
import { findCpuQuota, readMemoryLeft, readQuotaHits } from '../../os/cgroup.ts';
import { PAGE_BYTES } from '../../os/libc.ts';
import {
  findCounter,
  listPids,
  readAllowedCores,
  readCoreTicks,
  readProcFile,
} from '../../os/proc.ts';
import { findWorking, LOADER_NAME, sumTasks, TaskMeter } from './tasks.ts';
import { ProcessTree } from './tree.ts';

/** Reading goes on for this long after a loss, so that the next one is seen from its start. */
const LINGER_MS = 30_000;
/** What changes slowly is read this often: limits, memory, and a job that does nothing. */
const SLOW_MS = 10_000;
/** A process's threads are read one by one only while all but the main one use this much CPU. */
const THREADS_FROM_PERCENT = 50;
const RANK = /(?:^|\0)(?:RANK|OMPI_COMM_WORLD_RANK|PMI_RANK)=(\d{1,6})\0/;

type CoreTicks = ReturnType<typeof readCoreTicks>;

const increase = (now: number | undefined, before: number | undefined) =>
  now === undefined || before === undefined ? undefined : Math.max(0, now - before);

function countFreeCores(allowed: readonly number[], now: CoreTicks, before: CoreTicks) {
  const free = sumBy(allowed, (core) => {
    const [a, b] = [before.get(core), now.get(core)];
    return a && b ? 1 - (b.busy - a.busy) / (b.all - a.all) : NaN;
  });
  return Number.isFinite(free) ? round(Math.max(0, free), 1) : undefined;
}

/** A job's processes mostly share their cgroups, whose limits take many files to read. */
const cgroupReader = <T>(read: (cgroups: string) => T) => {
  const readOnce = memoize<[cgroups: string, atMs: number], T>(read);
  return (pid: number, atMs: number) => readOnce(readProcFile(pid, 'cgroup') ?? '', atMs);
};
const [readQuota, readRoom] = [cgroupReader(findCpuQuota), cgroupReader(readMemoryLeft)];

function readLimits(pid: number, cores: CoreTicks, atMs: number) {
  return {
    atMs,
    // The list may name cores that could be plugged in, and are not.
    allowed: readAllowedCores(pid).filter((core) => cores.has(core)),
    quota: readQuota(pid, atMs),
  };
}

/** Measures one GPU process, with its threads and its descendants. */
class ProcessMeter {
  readonly #pid: number;
  readonly #meters = { main: new TaskMeter(), threads: new TaskMeter(), workers: new TaskMeter() };
  #limits: ReturnType<typeof readLimits> | undefined;
  #before:
    | ({ atMs: number; cores: CoreTicks } & Partial<
        Record<'read' | 'written' | 'periods' | 'hits', number | undefined>
      >)
    | undefined;
  #latest: Activity | undefined;

  constructor(pid: number) {
    this.#pid = pid;
  }

  /** The last figures, where they are of a job that did nothing and still seems to. */
  findIdle({ cpuPercent }: Process, nowMs: number): Activity | undefined {
    if (this.#latest?.workers.count !== 0) return undefined;
    const { main } = this.#latest;
    const isIdle = main.cpuPercent + main.queuedPercent + main.inDisk + Number(cpuPercent) === 0;
    return isIdle && nowMs - (this.#before?.atMs ?? 0) < SLOW_MS ? this.#latest : undefined;
  }

  /** Undefined for the first window. */
  measure(process: Process, descendants: number[], cores: CoreTicks, atMs: number) {
    const [pid, before] = [this.#pid, this.#before];
    if (!this.#limits || atMs - this.#limits.atMs >= SLOW_MS)
      this.#limits = readLimits(pid, cores, atMs);
    const { allowed, quota } = this.#limits;
    const io = readProcFile(pid, 'io');
    const [read, written] = [findCounter(io, 'read_bytes'), findCounter(io, 'write_bytes')];
    const { periods, hits } = quota ? readQuotaHits(quota.folder) : {};
    this.#before = { atMs, cores, read, written, periods, hits };

    const elapsedMs = atMs - (before?.atMs ?? NaN);
    const [main] = this.#meters.main.measure([{ pid, tid: pid }], elapsedMs);
    const workers = findWorking(
      this.#meters.workers.measure(
        descendants.map((child) => ({ pid: child })),
        elapsedMs,
      ),
    );
    const hasBusyThreads =
      (valueOf(process.cpuPercent) ?? 0) - (main?.cpuPercent ?? Infinity) >= THREADS_FROM_PERCENT;
    const tids = hasBusyThreads ? listPids(pid).filter((tid) => tid !== pid) : [];
    const threads = findWorking(
      this.#meters.threads.measure(
        tids.map((tid) => ({ pid, tid })),
        elapsedMs,
      ),
    );
    if (!main || !before) return undefined;

    const perSecond = (count: number | undefined) =>
      count && Math.round((1000 * count) / elapsedMs);
    const hitShare =
      (increase(hits, before.hits) ?? NaN) / (increase(periods, before.periods) ?? NaN);
    // The kernel shows where a task sleeps to those who may read its `io`.
    const isOwner = io !== undefined;
    return (this.#latest = {
      main: sumTasks([main], isOwner),
      threads: threads.length > 0 ? sumTasks(threads, isOwner) : undefined,
      workers: sumTasks(workers, isOwner),
      isLoader: workers.some(({ name }) => name === LOADER_NAME),
      allowedCores: allowed.length,
      firstCore: allowed[0],
      freeCores: countFreeCores(allowed, cores, before.cores),
      quotaCores: quota && round(quota.limit, 2),
      quotaHitPercent: Number.isFinite(hitShare) ? Math.round(100 * hitShare) : undefined,
      readBytesPerSec: perSecond(increase(read, before.read)),
      writeBytesPerSec: perSecond(increase(written, before.written)),
      majorFaultsPerSec: perSecond(sumBy([main, ...workers], (task) => task.majorFaults)) ?? 0,
    });
  }
}

/** Pages of files are left out: a data set that is mapped into memory is no leak. */
function readAnonymousBytes(pid: number): number {
  const [, resident = 0, shared = 0] = readProcFile(pid, 'statm')?.split(' ').map(Number) ?? [];
  return Math.max(0, resident - shared) * PAGE_BYTES;
}

interface Watched {
  startTicks: number;
  rank: number | undefined;
  lostAtMs: number;
  meter: ProcessMeter | undefined;
}

/** Adds to each frame's processes what they and their descendants did on the host. */
export class ActivityReader {
  readonly #tree = new ProcessTree();
  #watched = new Map<number, Watched>();
  #memoryAtMs = -Infinity;

  addTo(frame: Frame, nowMs: number): void {
    const all = listProcesses(frame);
    const onGpus = new Set(all.map(({ pid }) => pid));
    const losing = new Set(listLosingProcesses(frame).map(({ process }) => process.pid));
    const isMemoryDue = nowMs - this.#memoryAtMs >= SLOW_MS && frame.durationMs > 0;
    if (isMemoryDue) this.#memoryAtMs = nowMs;
    let [isTreeFresh, cores] = [false, undefined as CoreTicks | undefined];
    const listDescendants = (pid: number) => {
      if (!isTreeFresh) this.#tree.refresh();
      isTreeFresh = true;
      return this.#tree.listDescendants(pid, onGpus);
    };

    const before = this.#watched;
    this.#watched = new Map();
    for (const entries of groupBy(all, ({ pid }) => pid)) {
      const [process] = entries;
      const { pid, startTicks } = process;
      // Without a start time, the PID may name some other process here.
      if (!isKnown(startTicks)) continue;
      const known = before.get(pid);
      const watched = known?.startTicks === startTicks ? known : startWatching(pid, startTicks);
      this.#watched.set(pid, watched);
      if (losing.has(pid)) watched.lostAtMs = nowMs;
      const meter = (watched.meter =
        nowMs - watched.lostAtMs < LINGER_MS
          ? (watched.meter ?? new ProcessMeter(pid))
          : undefined);
      const activity =
        meter?.findIdle(process, nowMs) ??
        meter?.measure(process, listDescendants(pid), (cores ??= readCoreTicks()), nowMs);
      const jobMemory = isMemoryDue ? readJobMemory(frame, pid, listDescendants(pid)) : undefined;
      for (const entry of entries)
        Object.assign(entry, { rank: watched.rank, activity, jobMemory });
    }
  }
}

/** The environment holds secrets, so nothing else is taken from it. */
function startWatching(pid: number, startTicks: number): Watched {
  const rank = RANK.exec(readProcFile(pid, 'environ', 'latin1') ?? '')?.[1];
  return {
    startTicks,
    rank: rank ? Number(rank) : undefined,
    lostAtMs: -Infinity,
    meter: undefined,
  };
}

function readJobMemory({ hostLoad, endTimeMs }: Frame, pid: number, descendants: number[]) {
  const freeBytes = Math.min(
    Number(hostLoad?.memoryTotalBytes) - Number(hostLoad?.memoryUsedBytes),
    readRoom(pid, endTimeMs) ?? Infinity,
  );
  const usedBytes = sumBy([pid, ...descendants], readAnonymousBytes);
  return freeBytes >= 0 ? { usedBytes, freeBytes } : undefined;
}
