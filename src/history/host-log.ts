// What a job's processes did on the host while their GPU lost time.
import { groupBy } from '../base/numbers.ts';
import type { Activity, Process, StackLine, Target, Tasks } from '../model/frame.ts';
import { lostPercent } from '../model/losing.ts';
import { getMetric } from '../model/metrics.ts';
import { waitingPercent } from '../model/metrics/speed.ts';
import { intersect, lengthOf, type Interval } from './intervals.ts';

const [PCIE_IN, PCIE_OUT] = [getMetric('PCIE_RX_PER_SEC'), getMetric('PCIE_TX_PER_SEC')];

const share = (tasks: Tasks | undefined, field: 'inDisk' | 'inPoll' | 'inCall') =>
  tasks && (100 * Number(tasks[field])) / tasks.count;

/** Each figure, from one window. One that is no number is unknown. Shares are in percent. */
const FIGURES = {
  lost: (_, __, target) => lostPercent(target),
  waiting: (_, __, target) => waitingPercent(target),
  pcieMibPerSec: (_, __, target) => Number(PCIE_IN.read(target)) + Number(PCIE_OUT.read(target)),
  /** Collectives send as much as they receive. */
  netPcieOutMibPerSec: (_, __, target) =>
    Number(PCIE_OUT.read(target)) - Number(PCIE_IN.read(target)),
  processCpu: (_, process) => process.cpuPercent,
  mainCpu: ({ main }) => main.cpuPercent,
  mainQueued: ({ main }) => main.queuedPercent,
  mainInDisk: ({ main }) => share(main, 'inDisk'),
  mainInPoll: ({ main }) => share(main, 'inPoll'),
  mainInCall: ({ main }) => share(main, 'inCall'),
  threads: ({ threads }) => threads?.count,
  threadsCpu: ({ threads }) => threads?.cpuPercent,
  workers: ({ workers }) => workers.count,
  workersCpu: ({ workers }) => workers.cpuPercent,
  workersInDisk: ({ workers }) => share(workers, 'inDisk'),
  workersInCall: ({ workers }) => share(workers, 'inCall'),
  isLoader: ({ isLoader }) => Number(isLoader),
  queued: ({ main, workers, threads }) =>
    main.queuedPercent + workers.queuedPercent + (threads?.queuedPercent ?? 0),
  /** Of one task, in the group that has the most. */
  queuedEach: ({ main, workers, threads = main }) =>
    Math.max(...[main, workers, threads].map((tasks) => tasks.queuedPercent / tasks.count || 0)),
  firstCore: (activity) => activity.firstCore,
  allowedCores: (activity) => activity.allowedCores,
  freeCores: (activity) => activity.freeCores,
  quotaCores: (activity) => activity.quotaCores,
  quotaHit: (activity) => activity.quotaHitPercent,
  readBytesPerSec: (activity) => activity.readBytesPerSec,
  writeBytesPerSec: (activity) => activity.writeBytesPerSec,
  majorFaultsPerSec: (activity) => activity.majorFaultsPerSec,
} satisfies Record<string, (activity: Activity, process: Process, target: Target) => unknown>;

const NAMES = Object.keys(FIGURES) as (keyof typeof FIGURES)[];

/** Means, weighted by the time that the GPU lost. NaN is unknown. */
export type HostFigures = Record<keyof typeof FIGURES, number>;

/** One process over some windows. */
export interface HostSample extends Interval {
  /** The same for all samples of one job on one host. */
  owner: object;
  pid: number;
  rank: number | undefined;
  lostMs: number;
  /** For each figure, its weighted sum and its weight. */
  sums: number[];
  lines: readonly StackLine[];
  /** Set once it is old enough for that to be certain. */
  isInStall: boolean | undefined;
}

/** Has a getter for each figure, since a rule reads only a few of them. */
class Means {
  readonly #sums: readonly number[];

  constructor(sums: readonly number[]) {
    this.#sums = sums;
  }

  static {
    NAMES.forEach((name, n) => {
      Object.defineProperty(this.prototype, name, {
        get(this: Means) {
          return (this.#sums[2 * n] ?? NaN) / (this.#sums[2 * n + 1] ?? NaN);
        },
      });
    });
  }
}

export const toFigures = ({ sums }: HostSample) => new Means(sums) as Means & HostFigures;

/** Those that are known, as plain data. */
export function listKnownFigures(sample: HostSample): Partial<HostFigures> {
  const figures = toFigures(sample);
  const known = NAMES.filter((name) => !Number.isNaN(figures[name]));
  return Object.fromEntries(known.map((name) => [name, figures[name]]));
}

const makeSums = () => new Array<number>(2 * NAMES.length).fill(0);

const MAX_LINES = 16;

export function addSamples(samples: readonly [HostSample, ...HostSample[]]): HostSample {
  if (samples.length === 1) return samples[0];
  const sum = { ...samples[0] };
  [sum.lostMs, sum.sums] = [0, makeSums()];
  for (const { fromMs, toMs, lostMs, sums } of samples) {
    sum.fromMs = Math.min(sum.fromMs, fromMs);
    sum.toMs = Math.max(sum.toMs, toMs);
    sum.lostMs += lostMs;
    for (let n = 0; n < sums.length; n++) sum.sums[n] = (sum.sums[n] ?? 0) + (sums[n] ?? 0);
  }
  sum.lines = groupBy(
    samples.flatMap(({ lines }) => lines),
    ({ file, line, isFetching, isOnQueue }) => `${file} ${line} ${isFetching} ${isOnQueue}`,
  )
    .map((alike) => ({ ...alike[0], lostMs: alike.reduce((ms, { lostMs }) => ms + lostMs, 0) }))
    .sort((a, b) => b.lostMs - a.lostMs)
    .slice(0, MAX_LINES);
  return sum;
}

/** The latest windows are kept one by one. Older ones are merged into so many, in stalls and between them. */
const KEPT = { recentMs: 40_000, inStalls: 100, between: 24 };

const findStall = (sample: Interval, stalls: readonly Interval[]) =>
  stalls.findLast((stall) => lengthOf(intersect(stall, sample)) > lengthOf(sample) / 2);

/** Merges neighbours in time, until there are few enough for each process. */
function thin(samples: HostSample[], max: number): HostSample[] {
  let kept = samples;
  const room = max * new Set(samples.map(({ pid }) => pid)).size;
  for (let bucketMs = 10_000; kept.length > room; bucketMs *= 2)
    kept = groupBy(kept, ({ pid, fromMs }) => `${pid} ${Math.floor(fromMs / bucketMs)}`).map(
      addSamples,
    );
  return kept;
}

/** Past this many, the oldest are forgotten, as where a job keeps starting new processes. */
const MAX_SAMPLES = 2000;

export class HostLog {
  readonly #owner: object;
  #older: HostSample[] = [];
  #recent: HostSample[] = [];

  constructor(owner: object) {
    this.#owner = owner;
  }

  /** Whether the oldest of the recent windows are due to be merged. */
  isDue(nowMs: number): boolean {
    return nowMs - (this.#recent[0]?.toMs ?? nowMs) > 1.5 * KEPT.recentMs;
  }

  add(process: Process, target: Target, { fromMs, toMs }: Interval): void {
    const { pid, rank, activity, stacks: lines = [] } = process;
    const lostMs = activity ? ((toMs - fromMs) * (lostPercent(target) ?? 0)) / 100 : 0;
    if (!activity || !(lostMs > 0)) return;
    const sums = makeSums();
    NAMES.forEach((name, n) => {
      const value = FIGURES[name](activity, process, target);
      if (typeof value !== 'number' || !Number.isFinite(value)) return;
      sums[2 * n] = value * lostMs;
      sums[2 * n + 1] = lostMs;
    });
    const owner = this.#owner;
    this.#recent.push({
      fromMs,
      toMs,
      owner,
      pid,
      rank,
      lostMs,
      sums,
      lines,
      isInStall: undefined,
    });
  }

  /** Merges what is no longer recent at a time, and drops what came before `fromMs`, which is start-up. */
  merge({ fromMs, toMs }: Interval, stalls: readonly Interval[]): void {
    const old = this.#recent.filter((sample) => toMs - sample.toMs > KEPT.recentMs);
    this.#recent = this.#recent.slice(old.length);
    const all = [...this.#older, ...old].filter((sample) => sample.toMs > fromMs);
    for (const sample of old) sample.isInStall = findStall(sample, stalls) !== undefined;
    const inStalls = groupBy(
      all.filter(({ isInStall }) => isInStall),
      (sample) => `${sample.pid} ${(findStall(sample, stalls) ?? sample).fromMs}`,
    ).map(addSamples);
    const between = all.filter(({ isInStall }) => !isInStall);
    this.#older = [...thin(inStalls, KEPT.inStalls), ...thin(between, KEPT.between)].slice(
      -MAX_SAMPLES,
    );
  }

  /** For each process: one sample of each stall in a span, and one of all between them. */
  within(span: Interval, stalls: readonly Interval[]): HostSample[] {
    const isInside = ({ fromMs, toMs }: Interval) =>
      2 * (Math.min(toMs, span.toMs) - Math.max(fromMs, span.fromMs)) >=
      Math.min(toMs - fromMs, lengthOf(span));
    const near = stalls.filter(({ fromMs, toMs }) => toMs > span.fromMs && fromMs < span.toMs);
    const groups = new Map<
      string,
      { isInStall: boolean; samples: [HostSample, ...HostSample[]] }
    >();
    const recent = this.#recent.slice(
      this.#recent.findLastIndex(({ toMs }) => toMs < span.fromMs) + 1,
    );
    for (const sample of [...this.#older.filter(isInside), ...recent.filter(isInside)]) {
      const stall = sample.isInStall === false ? undefined : findStall(sample, near);
      const isInStall = sample.isInStall ?? stall !== undefined;
      const key = `${sample.pid} ${isInStall && (stall ?? sample).fromMs}`;
      if (!groups.get(key)?.samples.push(sample)) groups.set(key, { isInStall, samples: [sample] });
    }
    return [...groups.values()].map(({ isInStall, samples }) => ({
      ...addSamples(samples),
      isInStall,
    }));
  }
}
