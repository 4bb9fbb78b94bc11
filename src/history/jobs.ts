// Follows a host's jobs from frame to frame, by the rules in model/job.ts.
import { groupBy, sumBy } from '../base/numbers.ts';
import { HOUR_MS } from '../base/units.ts';
import {
  isLeaf,
  isMig,
  isSameProcess,
  isSameSlice,
  processesOn,
  type Device,
  type Frame,
  type Process,
  type Run,
} from '../model/frame.ts';
import {
  findLaunch,
  hasHiddenJob,
  isDesktop,
  listAncestors,
  startedTogether,
  userName,
  type Launch,
} from '../model/job.ts';
import { isKnown, valueOf } from '../model/reading.ts';
import { shareOfGpu } from '../model/slices.ts';
import { MemoryLog } from './growth.ts';
import { HostLog } from './host-log.ts';
import { lengthOf, type Interval } from './intervals.ts';
import type { Track } from './track.ts';
import type { Work } from './work.ts';

/** GPU-hours. Held is used and idle together, and any time in which activity was unknown. Waiting for a peer is idle. */
export interface Hours {
  held: number;
  used: number;
  idle: number;
}

export const addHours = (all: readonly Hours[]): Hours => ({
  held: sumBy(all, ({ held }) => held),
  used: sumBy(all, ({ used }) => used),
  idle: sumBy(all, ({ idle }) => idle),
});

/** One job on one host. */
export interface Job {
  /** Counts the host's jobs. */
  serial: number;
  /** Undefined for a job whose processes cannot be seen. */
  launch: Launch | undefined;
  /** The one that started first. */
  process: Process | undefined;
  /** When that started, which may be before the timeline did. NaN where it is not known. */
  startMs: number;
  run: Run | undefined;
  uses: GpuUse[];
  hours: Hours;
  /** Of all its processes on the host. */
  hostMemory: MemoryLog;
}

/** A job's start-up has done less work than this. */
const MAX_STARTUP_WORK_MS = 3000;
/** A job that is older than this at the first look may be long past its start-up. */
const YOUNG_MS = 60_000;
/** A young job is taken to be starting until it has done this much work, or has kept working for so long. */
const FIRST_WORK = { busyMs: 1000, lengthMs: 4000, bursts: 4 };

/** One job's stay on one GPU or slice. */
export class GpuUse implements Interval {
  readonly job: Job;
  readonly track: Track;
  fromMs: number;
  toMs: number;
  /** It was already there at the first look. */
  readonly isOlder: boolean;
  isOver = false;
  /** In the latest window. */
  processes: Process[] = [];
  bytes: number | undefined;
  peakBytes: number | undefined;
  /** The time with another job on the same GPU or slice. */
  sharedMs = 0;
  /** The GPU's busy time, in the windows in which this job worked. */
  busyMs = 0;
  lastWorkMs: number | undefined;
  readonly host: HostLog;
  readonly memory = new MemoryLog();
  /** Where its first spans of work begin, each with the busy time before it. */
  readonly #starts: { atMs: number; busyMs: number }[] = [];
  #maxBytes = 0;
  /** When its memory last passed that. */
  #grewMs = 0;
  #hasKeptWorking = false;

  constructor(job: Job, track: Track, { fromMs, toMs }: Interval, isOlder: boolean) {
    this.job = job;
    this.host = new HostLog(job);
    this.track = track;
    this.fromMs = fromMs;
    this.toMs = toMs;
    this.isOlder = isOlder;
  }

  /** When its start-up ended. Undefined if that was not seen, or if it has not worked. */
  get workStartMs(): number | undefined {
    const [first] = this.#starts;
    if (!first || this.lastWorkMs === undefined) return undefined;
    // Start-up does some work too, as in loading a model, but at under half the job's mean rate.
    // So it ends where the work done is furthest behind what that rate would have done.
    const rate = this.busyMs / (this.lastWorkMs - first.atMs || 1) / 2;
    const behind = ({ atMs, busyMs }: typeof first) => rate * atMs - busyMs;
    const { atMs } = this.#starts.reduce((best, start) =>
      behind(start) > behind(best) ? start : best,
    );
    const isSeen =
      !this.isOlder || (atMs > this.fromMs && this.fromMs - this.job.startMs < YOUNG_MS);
    return isSeen ? atMs : undefined;
  }

  /** Whether a moment is in its start-up, as far as can be told by now. */
  isStartingAt(atMs: number): boolean {
    const { startMs, run } = this.job;
    const ageMs = this.toMs - (this.isOlder ? startMs : this.fromMs);
    const isNew =
      !this.isOver &&
      !run?.exit &&
      ageMs < YOUNG_MS &&
      this.busyMs < Math.min(FIRST_WORK.busyMs, lengthOf(this) / 2) &&
      !this.#hasKeptWorking;
    return isNew || atMs <= (this.workStartMs ?? -Infinity);
  }

  /** A starved job takes long to add up a second of work. One that loads a model works in bursts too, but its memory grows. */
  #keepsWorking(): boolean {
    const bursts = this.#starts.filter(({ atMs }) => atMs >= this.#grewMs);
    const lengthMs = (this.lastWorkMs ?? NaN) - (bursts[0]?.atMs ?? NaN);
    return bursts.length >= FIRST_WORK.bursts && lengthMs >= FIRST_WORK.lengthMs;
  }

  /** Keeps what its processes did on the host, and its memory. */
  addWindow(window: Interval): void {
    const { target } = this.track;
    const { usedBytes, freeBytes } = (target.slice ?? target.device).memory;
    // The driver may list a job that has ended, and whose memory is free already.
    const bytes = this.bytes ?? (this.sharedMs > 0 ? undefined : valueOf(usedBytes));
    if (bytes && !(Number(usedBytes) < bytes / 2))
      this.memory.add(window, bytes, Number(freeBytes));
    if (bytes && bytes > this.#maxBytes) [this.#maxBytes, this.#grewMs] = [bytes, window.toMs];
    this.#hasKeptWorking ||= this.busyMs < FIRST_WORK.busyMs && this.#keepsWorking();
    for (const process of this.processes) this.host.add(process, target, window);
    if (this.host.isDue(window.toMs)) this.mergeHostLog(window.toMs);
  }

  mergeHostLog(toMs: number): void {
    const stalls = this.track.detector.listStalls(this.toMs);
    this.host.merge({ fromMs: this.workStartMs ?? 0, toMs }, stalls);
  }

  addWork({ fromMs, toMs, busyMs }: Work): void {
    if (this.busyMs < MAX_STARTUP_WORK_MS) this.#starts.push({ atMs: fromMs, busyMs: this.busyMs });
    this.busyMs += busyMs;
    this.lastWorkMs = toMs;
  }
}

/** Past this many, the smaller half of the jobs that have ended are forgotten. */
const MAX_JOBS = 2000;
/** A launch may leave the GPUs for this long, as between two steps, and still be the same job. */
const RETURNS_WITHIN_MS = { seen: HOUR_MS, hidden: 60_000 };

const lastSeenMs = ({ uses }: Job) => uses.at(-1)?.toMs ?? Infinity;

export class JobTracker {
  /** By their first sighting. */
  all: Job[] = [];
  /** The uses that are not over. */
  open: GpuUse[] = [];
  /** Those that the latest frame ended. */
  ended: GpuUse[] = [];
  /** The hours of the jobs that were forgotten, by user. */
  readonly forgotten = new Map<string | null, Hours>();
  /** The processes of the latest frame. One keeps its job for as long as it is listed. */
  #members = new Map<number, { job: Job; process: Process }>();
  /** The latest job of each launch, and the latest hidden job of each GPU or slice. */
  readonly #latest = new Map<string | Track, Job>();
  #count = 0;
  readonly #hasLooked = new WeakSet<Track>();

  /** The uses at a moment. At the timeline's end, that is the open ones. */
  usesAt(atMs: number, endMs: number): GpuUse[] {
    if (atMs >= endMs) return this.open;
    return this.all.flatMap(({ uses }) =>
      uses.filter((use) => use.fromMs < atMs && atMs <= use.toMs),
    );
  }

  /** The job of a process in the latest frame. One of a desktop has none. */
  getJob({ pid }: Process): Job | undefined {
    return this.#members.get(pid)?.job;
  }

  /** `tracks` are those of the frame's GPUs and slices, which have had the frame already. */
  add(frame: Frame, window: Interval, tracks: readonly Track[]): void {
    this.#assign(frame, window);
    const before = this.open;
    this.open = tracks.flatMap((track) => {
      const earlier = before.filter((use) => use.track === track);
      const uses = this.#findUses(track, earlier, window);
      // A job that left within the window is no longer listed at its end.
      const present = uses.length === 0 && track.detector.work?.length ? earlier : uses;
      if (track.target.device.status === 'ok') charge(present, track, window);
      return uses;
    });
    this.ended = before.filter((use) => !this.open.includes(use));
    for (const use of this.open) use.addWindow(window);
    for (const use of this.ended) {
      [use.isOver, use.processes] = [true, []];
      use.mergeHostLog(Infinity);
    }
    this.#addHostMemory(window);
    const ofRun = frame.run && this.all.findLast(({ run }) => run?.id === frame.run?.id);
    if (ofRun) ofRun.run = frame.run;
    if (this.all.length > MAX_JOBS) this.#forgetSmaller();
  }

  #addHostMemory({ toMs }: Interval): void {
    const read = [...this.#members.values()].filter(({ process }) => process.jobMemory);
    for (const own of groupBy(read, ({ job }) => job)) {
      const [{ job, process }] = own;
      const bytes = sumBy(own, (member) => member.process.jobMemory?.usedBytes ?? 0);
      job.hostMemory.addSinceLast(toMs, bytes, process.jobMemory?.freeBytes ?? NaN);
    }
  }

  /** Gives each process that is no part of a desktop its job. */
  #assign(frame: Frame, window: Interval): void {
    const before = this.#members;
    this.#members = new Map();
    const unplaced: Process[] = [];
    for (const device of frame.devices) {
      for (const process of processesOn(device)) {
        const known = before.get(process.pid);
        if (known && isSameProcess(known.process, process)) this.#join(known.job, process, window);
        else if (!isDesktop(process, device)) unplaced.push(process);
      }
    }
    for (const process of unplaced.sort((a, b) => a.pid - b.pid))
      this.#join(this.getJob(process) ?? this.#findJob(process, frame, window), process, window);
  }

  #findJob(process: Process, frame: Frame, window: Interval): Job {
    const ancestry = listAncestors(process, frame.ancestors);
    const launch = findLaunch(process, ancestry);
    const members = [...this.#members.values()];
    const startMs = findStartMs(process, window);
    let job = this.#latest.get(launch.key);
    if (launch.kind === 'ranks' || launch.kind === 'process') {
      // A job's descendants are its own, whichever of them comes to the GPU first.
      const pids = [process.parentPid, ...ancestry.map(({ pid }) => pid)];
      const kin = members.find(
        ({ process: other }) =>
          other.uid === process.uid &&
          (pids.includes(other.pid) || other.parentPid === process.pid),
      );
      const isRank = (other: Job) =>
        launch.kind === 'ranks' &&
        other.launch?.key === launch.key &&
        startedTogether(other.startMs, startMs);
      job = (kin ?? members.find((member) => isRank(member.job)))?.job;
    } else if (job && window.fromMs - lastSeenMs(job) > RETURNS_WITHIN_MS.seen) job = undefined;

    job ??= this.#create(launch.key, launch);
    if (frame.run && process.runId === frame.run.id) {
      job.run = frame.run;
      job.startMs = window.toMs - (frame.endTimeMs - frame.run.startTimeMs);
    }
    return job;
  }

  #create(key: string | Track, launch?: Launch): Job {
    const job = {
      serial: ++this.#count,
      launch,
      process: undefined,
      startMs: NaN,
      run: undefined,
      uses: [],
      hours: addHours([]),
      hostMemory: new MemoryLog(),
    };
    this.all.push(job);
    this.#latest.set(key, job);
    return job;
  }

  #join(job: Job, process: Process, window: Interval): void {
    this.#members.set(process.pid, { job, process });
    const first = job.process;
    const isEarlier = !first || Number(process.startTicks) < Number(first.startTicks);
    // Its user's name may come later, and its title may change.
    if (isEarlier || (process.pid === first.pid && process.command !== null)) job.process = process;
    if (isEarlier && !job.run) job.startMs = findStartMs(process, window);
  }

  #findUses(track: Track, earlier: GpuUse[], window: Interval): GpuUse[] {
    const { target } = track;
    const { device, slice } = target;
    // A list that could not be read says nothing of who has left.
    if (!isKnown(device.processes) && earlier.some(({ job }) => job.launch)) return earlier;
    const byJob = new Map<Job, Process[]>();
    for (const process of processesOn(device)) {
      const job = this.getJob(process);
      if (job && findSlice(device, process) === slice)
        byJob.set(job, [...(byJob.get(job) ?? []), process]);
    }
    // A job's memory and work may linger for a window after its processes.
    const isJustLeft = [...earlier, ...this.ended].some(
      (use) => use.track === track && use.job.launch,
    );
    const hidden = byJob.size === 0 && !isJustLeft && this.#findHiddenJob(track, earlier, window);
    if (hidden) byJob.set(hidden, []);

    const isOlder = !this.#hasLooked.has(track);
    if (lengthOf(window) > 0) this.#hasLooked.add(track);
    return [...byJob].map(([job, processes]) => {
      let use = earlier.find((each) => each.job === job);
      use ??= job.launch ? undefined : job.uses.at(-1);
      // A long window may have begun before the job did.
      const fromMs = Math.min(window.toMs, Math.max(window.fromMs, job.startMs || 0));
      if (!use) job.uses.push((use = new GpuUse(job, track, { ...window, fromMs }, isOlder)));
      [use.processes, use.isOver] = [processes, false];
      const bytes = job.launch
        ? sumBy(processes, ({ gpuMemoryBytes }) => valueOf(gpuMemoryBytes) ?? NaN)
        : valueOf((slice ?? device).memory.usedBytes);
      if (bytes) [use.bytes, use.peakBytes] = [bytes, Math.max(use.peakBytes ?? 0, bytes)];
      return use;
    });
  }

  #findHiddenJob(track: Track, earlier: GpuUse[], window: Interval): Job | undefined {
    const { target, detector } = track;
    const hasMemory = isLeaf(target) && hasHiddenJob(target);
    const works =
      isLeaf(target) &&
      detector.work?.length &&
      processesOn(target.device, target.slice).length === 0;
    if (!hasMemory && !works) return undefined;
    // One with little memory is seen only while it works, so it may come back after a pause.
    const last = this.#latest.get(track);
    const isBack =
      last && !hasMemory && window.fromMs - lastSeenMs(last) <= RETURNS_WITHIN_MS.hidden;
    return earlier[0]?.job ?? (isBack ? last : this.#create(track));
  }

  #forgetSmaller(): void {
    const ended = this.all.filter(({ uses }) => uses.every(({ isOver }) => isOver));
    const smaller = new Set(ended.sort((a, b) => b.hours.held - a.hours.held).slice(MAX_JOBS / 2));
    for (const { process, hours } of smaller) {
      const user = process ? userName(process) : null;
      this.forgotten.set(user, addHours([hours, this.forgotten.get(user) ?? addHours([])]));
    }
    this.all = this.all.filter((job) => !smaller.has(job));
    for (const [key, job] of this.#latest) if (smaller.has(job)) this.#latest.delete(key);
  }
}

const findStartMs = ({ runTimeMs }: Process, window: Interval) =>
  window.toMs - (valueOf(runTimeMs) ?? NaN);

/** The MIG slice that a process runs on. Other slices have no jobs of their own. */
const findSlice = (device: Device, process: Process) =>
  device.slices.find((slice) => isMig(slice) && isSameSlice(process.slice, slice));

/** Busy time goes by the driver's activity for each job, if it gives any. Idle time goes evenly. */
function charge(uses: readonly GpuUse[], track: Track, window: Interval): void {
  const { work } = track.detector;
  const activity = ({ processes }: GpuUse) =>
    sumBy(processes, ({ smPercent }) => valueOf(smPercent) ?? 0);
  const [total, hoursPerMs] = [sumBy(uses, activity), shareOfGpu(track.target) / HOUR_MS];
  const busyMs = track.detector.busyMs - track.detector.waitingMs;
  for (const use of uses) {
    const ownMs = busyMs * (total ? activity(use) / total : 1 / uses.length);
    const restMs = (lengthOf(window) - busyMs) / uses.length;
    const { hours } = use.job;
    hours.used += ownMs * hoursPerMs;
    hours.held += (ownMs + restMs) * hoursPerMs;
    if (work) hours.idle += restMs * hoursPerMs;
    if (ownMs > 0 || track.detector.waitingMs > 0) for (const part of work ?? []) use.addWork(part);
    use.toMs = window.toMs;
    if (uses.length > 1) use.sharedMs += lengthOf(window);
  }
}
