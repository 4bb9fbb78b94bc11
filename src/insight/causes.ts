// Why a GPU had nothing to do, from what its job did on the host meanwhile. docs/internals/verdicts.md has each rule.
import { joined } from '../base/joined.ts';
import { groupBy, maxBy, sumBy } from '../base/numbers.ts';
import {
  addSamples,
  listKnownFigures,
  toFigures,
  type HostFigures,
  type HostSample,
} from '../history/host-log.ts';

/** The evidence for each kind of cause. CPU is in percent of a core. */
export interface CauseFigures {
  'loader-cpu': {
    workers: number;
    /** `loader` where they are known to be a data loader's. */
    are: 'loader' | 'processes' | 'threads';
    cpuPercent: number;
    freeCores: number;
    /** How many would feed the GPU, as far as the free cores allow. */
    suggestedWorkers: number;
  };
  'cpu-limit': {
    by: 'quota' | 'affinity' | 'others';
    cores: number;
    usedCores: number;
    queuedTasks: number;
    neededCores: number;
  };
  /** Null where the workers are threads. */
  'loader-io': {
    workers: number | null;
    cpuPercent: number | null;
    suggestedWorkers: number | null;
  };
  'main-thread': {
    /** With the threads that help it, as BLAS's do. */
    cpuPercent: number;
    /** Null without stacks. */
    isLoading: boolean | null;
    suggestedWorkers: number;
  };
  copies: { mibPerSec: number };
  disk: { readBytesPerSec: number | null; writeBytesPerSec: number | null; waitingPercent: number };
  blocked: { cpuPercent: number; isOnQueue: boolean };
  unknown: { why: 'not-read' | 'too-short' | 'several' | 'all-asleep' | 'undecided' };
}

export type CauseKind = keyof CauseFigures;

/** A line of Python, and its share of the lost time that has stacks. */
export interface Line {
  file: string;
  line: number;
  function: string;
  percent: number;
}

type Finding = { [K in CauseKind]: { kind: K; figures: CauseFigures[K] } }[CauseKind];

export type Cause = Finding & {
  /** The most by which the job could speed up without this loss. Undefined where that has no bound. */
  maxSpeedup: number | undefined;
  /** The largest share first. */
  lines: Line[];
  /** What the host did, of which a figure that is unknown is left out. */
  host: Partial<HostFigures>;
};

/** From these on, each sign counts. In percent, where no unit is named. */
const FROM = {
  saturated: 80,
  queued: { percent: 25, share: 0.2 },
  mainQueued: 10,
  quotaHit: 25,
  diskWait: 20,
  diskBytesPerSec: 50e6,
  workersWait: 40,
  pcieMibPerSec: 2000,
  /** A copy to new host memory also faults its pages in, and reaches only about 1,500. */
  netPcieOutMibPerSec: 1000,
  copiesLost: 30,
  fetching: 50,
  lostMs: 400,
};
/** CPU time fits an explanation within so many points. */
const FITS_WITHIN = 12;
const MAX_WORKERS = 64;

interface Seen extends HostFigures {
  /** It asks an iterator for data, or waits on a queue that workers feed. Undefined without stacks. */
  isFetching: boolean | undefined;
  isIterating: boolean;
  isOnQueue: boolean;
  /** What the job's own thread does while the GPU loses time. */
  doing: 'computing' | 'sleeping' | undefined;
  /** It sleeps, and not for want of data. */
  isElsewhere: boolean;
  speedup: number;
  /** The free cores that fall to each of the job's processes. */
  spareCores: number;
  /** Of the cores that it may run on, those that its job uses. */
  ownCores: number;
}

/** A rank that spins for a peer uses its CPU for that too. */
export const isSpinning = ({ waiting, lost }: HostFigures) => waiting > 0.3 * lost;

/** CUDA spins while it waits for the GPU, so CPU time counts only where the GPU's busy time cannot explain it. */
function findDoing(host: HostFigures, isFetching: boolean | undefined): Seen['doing'] {
  const { lost, mainCpu, processCpu } = host;
  if (host.mainInCall + host.mainInPoll >= lost / 2) return 'sleeping';
  // A thread that waits for a core uses little CPU, and is not asleep.
  if (host.mainQueued >= FROM.mainQueued && host.mainQueued > mainCpu / 2) return undefined;
  if (isFetching && host.workers >= 0.5 && mainCpu < FROM.saturated) return 'sleeping';
  // PyTorch's main and backward threads take turns. Busy workers keep a third one busy, which pins memory.
  const takesTurns =
    mainCpu >= 25 &&
    processCpu < 100 + FITS_WITHIN &&
    (isFetching === false || host.workersCpu < 50);
  const cpu = takesTurns ? Math.max(mainCpu, processCpu) : mainCpu;
  if (cpu >= 100 - 0.3 * lost) return isSpinning(host) ? undefined : 'computing';
  if (Math.max(cpu, Math.min(processCpu, 2 * cpu) || 0) < lost / 2) return 'sleeping';
  // The share of waiting is only a lower bound, so nothing can be fitted to it.
  if (host.waiting > 0) return undefined;
  const onlySpins = Math.abs(processCpu - (100 - lost)) < FITS_WITHIN;
  // JAX sleeps while it waits for the GPU.
  const neverSpins = Math.abs(cpu - lost) < FITS_WITHIN;
  return onlySpins === neverSpins ? undefined : onlySpins ? 'sleeping' : 'computing';
}

/** The worker processes, or else a pool of threads that leaves the main one little to do. */
function findPool({ workers, workersCpu, threads, threadsCpu, mainCpu, processCpu }: Seen) {
  const isThreads = threads >= 1.5 && processCpu - mainCpu > workersCpu + 100 && mainCpu < 35;
  const [count, cpu] = isThreads ? [threads, threadsCpu] : [workers, workersCpu];
  return { isThreads, count: Math.round(count), cpuPercent: Math.round(cpu / count) };
}

const orNull = (value: number) => (Number.isNaN(value) ? null : Math.round(value));

function findCpuLimit(seen: Seen): Finding | false {
  const isQuota = seen.quotaHit >= FROM.quotaHit;
  const cores = isQuota ? seen.quotaCores : Math.round(seen.allowedCores);
  const busyCores = seen.allowedCores - (seen.freeCores || 0);
  const by = isQuota ? 'quota' : seen.ownCores < 0.7 * busyCores ? 'others' : 'affinity';
  const neededCores = Math.ceil(seen.ownCores * seen.speedup);
  const figures = {
    by,
    cores,
    usedCores: seen.ownCores,
    queuedTasks: seen.queued / 100,
    neededCores,
  } as const;
  return (by === 'others' || neededCores > cores) && { kind: 'cpu-limit', figures };
}

/** The first that holds decides. */
const RULES: ((seen: Seen) => Finding | false)[] = [
  (seen) => {
    const { queued, mainCpu, processCpu, workersCpu } = seen;
    const isQueued =
      seen.queuedEach >= FROM.queued.percent &&
      queued >= FROM.queued.share * (queued + (processCpu || mainCpu) + workersCpu);
    return (isQueued || seen.quotaHit >= FROM.quotaHit) && !seen.isElsewhere && findCpuLimit(seen);
  },

  (seen) => {
    const { count, cpuPercent, isThreads } = findPool(seen);
    const isSaturated = count >= 1 && cpuPercent >= FROM.saturated;
    // A loader's workers rest once their queue is full, so saturated ones are being waited for.
    const isOwnWork = seen.doing === 'computing' && seen.isLoader < 0.5;
    if (!isSaturated || isOwnWork || seen.isElsewhere) return false;
    const needed = Math.ceil(count * seen.speedup);
    const suggestedWorkers = Math.min(needed, Math.floor(count + seen.spareCores - 1));
    if (!(suggestedWorkers > count)) return findCpuLimit(seen);
    const isLoader = seen.isLoader > 0.5 || seen.isIterating;
    return {
      kind: 'loader-cpu',
      figures: {
        workers: count,
        are: isThreads ? 'threads' : isLoader ? 'loader' : 'processes',
        ...{ cpuPercent, freeCores: Math.floor(seen.freeCores), suggestedWorkers },
      },
    };
  },

  ({ mainInDisk, readBytesPerSec, writeBytesPerSec, lost, doing, isFetching }) =>
    (mainInDisk >= (FROM.diskWait * lost) / 100 + 5 ||
      (writeBytesPerSec >= FROM.diskBytesPerSec && !isFetching) ||
      (readBytesPerSec >= FROM.diskBytesPerSec && doing !== 'computing' && !isFetching)) && {
      kind: 'disk',
      figures: {
        readBytesPerSec: orNull(readBytesPerSec),
        writeBytesPerSec: orNull(writeBytesPerSec),
        waitingPercent: Math.round(mainInDisk),
      },
    },

  // A GPU that is mostly busy may have this traffic from its collectives.
  ({ pcieMibPerSec, netPcieOutMibPerSec, lost, waiting, doing }) =>
    (pcieMibPerSec >= FROM.pcieMibPerSec || netPcieOutMibPerSec >= FROM.netPcieOutMibPerSec) &&
    lost >= FROM.copiesLost &&
    !(waiting > 0) &&
    doing !== 'sleeping' && { kind: 'copies', figures: { mibPerSec: Math.round(pcieMibPerSec) } },

  ({ doing, isFetching, isOnQueue, mainCpu, processCpu, workers, speedup, spareCores }) => {
    // Python's threads run one at a time, so a loader made of them is one thread too.
    const isThreaded =
      (isFetching === true || isOnQueue) && workers < 0.5 && Math.abs(processCpu - 105) < 20;
    return (
      (doing === 'computing' || isThreaded) && {
        kind: 'main-thread',
        figures: {
          cpuPercent: Math.round(Math.max(mainCpu, processCpu || 0)),
          isLoading: isFetching ?? null,
          suggestedWorkers: Math.max(1, Math.min(Math.ceil(speedup), Math.floor(spareCores) || 1)),
        },
      }
    );
  },

  (seen) => {
    const { count, cpuPercent, isThreads } = findPool(seen);
    // Workers also sleep when their queue is full, so it takes a sign that the job waits for them.
    const areWaiting =
      count >= 2 && seen.workersInDisk + (seen.workersInCall || 0) >= FROM.workersWait;
    const isWaitedFor = seen.isFetching ?? areWaiting;
    if (seen.doing !== 'sleeping' || seen.isElsewhere || !isWaitedFor) return false;
    // Threads that mostly sleep are not read one by one, so their number is unknown.
    if (count === 0 && seen.processCpu < 100 - seen.lost / 2)
      return {
        kind: 'loader-io',
        figures: { workers: null, cpuPercent: null, suggestedWorkers: null },
      };
    const byCores = Math.floor((100 * seen.spareCores) / Math.max(1, cpuPercent)) || Infinity;
    const more = Math.min(Math.ceil(count * seen.speedup), count + byCores, MAX_WORKERS);
    const figures = { workers: count, cpuPercent, suggestedWorkers: Math.max(more, count + 1) };
    // Other workers may be idle because they take turns.
    const isLoader = !isThreads && (seen.isLoader > 0.5 || seen.isIterating);
    return (areWaiting || (isLoader && cpuPercent < 50)) && { kind: 'loader-io', figures };
  },

  ({ doing, isElsewhere, isOnQueue, workers, mainCpu, processCpu, lost, waiting }) =>
    doing === 'sleeping' &&
    (isElsewhere || workers < 0.5) &&
    // Another thread may be the one that drives the GPU. Beside a wait for a peer, it is NCCL's.
    (processCpu < 100 - lost / 2 || waiting > 0) && {
      kind: 'blocked',
      figures: { cpuPercent: Math.round(mainCpu), isOnQueue },
    },
];

/** A process over all of its samples. */
interface Sharer extends Pick<HostSample, 'owner' | 'fromMs' | 'toMs'> {
  firstCore: number;
  usedCores: number;
}

interface Job {
  processes: Sharer[];
  speedup: number;
}

function toSharer(sample: HostSample): Sharer {
  const { owner, fromMs, toMs } = sample;
  const { processCpu, mainCpu, workersCpu, firstCore } = toFigures(sample);
  const usedCores = ((processCpu || mainCpu) + workersCpu) / 100;
  return { owner, fromMs, toMs, firstCore, usedCores };
}

/** What its job's processes on its host use, and what that leaves to each of them. */
function shareCores(sample: HostSample, processes: readonly Sharer[]) {
  const { firstCore, allowedCores, freeCores, quotaCores } = toFigures(sample);
  const [beside, sharing] = [
    { count: 0, cores: 0 },
    { count: 0, cores: 0 },
  ];
  for (const other of processes) {
    if (other.owner !== sample.owner || other.fromMs >= sample.toMs || other.toMs <= sample.fromMs)
      continue;
    beside.count++;
    beside.cores += other.usedCores;
    if (Math.abs(other.firstCore - firstCore) > 0.5) continue;
    sharing.count++;
    sharing.cores += other.usedCores;
  }
  return {
    ownCores: Math.min(sharing.cores, allowedCores),
    spareCores: Math.min(
      freeCores / sharing.count,
      ((quotaCores || Infinity) - beside.cores) / beside.count,
    ),
  };
}

function judgeSample(sample: HostSample, { processes, speedup }: Job): Finding {
  const host = toFigures(sample);
  const stackMs = sumBy(sample.lines, ({ lostMs }) => lostMs);
  const isMostly = (sign: 'isFetching' | 'isOnQueue') =>
    100 * sumBy(sample.lines, (line) => (line[sign] ? line.lostMs : 0)) > FROM.fetching * stackMs;
  const [isIterating, isOnQueue] = [isMostly('isFetching'), isMostly('isOnQueue')];
  const isFetching =
    stackMs >= FROM.lostMs ? isIterating || (isOnQueue && host.workers >= 0.5) : undefined;
  const doing = findDoing(host, isFetching);
  const isElsewhere =
    doing === 'sleeping' &&
    (isFetching === undefined ? host.mainInCall >= host.lost / 2 : !isFetching);

  const { ownCores, spareCores } = shareCores(sample, processes);
  const found = { isFetching, isIterating, isOnQueue, doing, isElsewhere };
  const seen = Object.assign(host, found, { speedup, spareCores, ownCores });
  for (const rule of RULES) {
    const finding = rule(seen);
    if (finding) return finding;
  }
  const isAllAsleep = doing === 'sleeping' && host.workers >= 0.5;
  return { kind: 'unknown', figures: { why: isAllAsleep ? 'all-asleep' : 'undecided' } };
}

const MAX_LINES = 5;
/** A cause must hold for this share of the lost time. */
const MAIN_SHARE = 0.6;

function listLines({ lines }: HostSample): Line[] {
  const totalMs = sumBy(lines, ({ lostMs }) => lostMs);
  return groupBy(totalMs >= FROM.lostMs ? lines : [], ({ file, line }) => `${file} ${line}`)
    .map((alike) => {
      const [{ file, line, function: name }] = alike;
      const percent = Math.round((100 * sumBy(alike, ({ lostMs }) => lostMs)) / totalMs);
      return { file, line, function: name, percent };
    })
    .sort((a, b) => b.percent - a.percent)
    .slice(0, MAX_LINES);
}

/** `lossPercent` bounds the gain, and is undefined where it is itself a lower bound. */
export function findCause(samples: readonly HostSample[], lossPercent: number | undefined): Cause {
  const maxSpeedup =
    lossPercent === undefined || lossPercent > 99 ? undefined : 100 / (100 - lossPercent);
  const unknown = (why: CauseFigures['unknown']['why']) =>
    ({ kind: 'unknown', figures: { why }, maxSpeedup, lines: [], host: {} }) satisfies Cause;
  const lostMs = (some: readonly HostSample[]) => sumBy(some, (sample) => sample.lostMs);
  const [first, ...rest] = samples;
  if (!first) return unknown('not-read');
  if (lostMs(samples) < FROM.lostMs) return unknown('too-short');

  const processes = groupBy(samples, ({ owner }) => owner)
    .flatMap((own) => groupBy(own, ({ pid }) => pid))
    .map((own) => toSharer(addSamples(own)));
  const job = { processes, speedup: maxSpeedup ?? 2 };
  // Each process and each stall is judged alone, since a mean of two causes may look like a third.
  const byKind = groupBy(samples, (sample) => judgeSample(sample, job).kind);
  const main = maxBy(byKind, lostMs) ?? [first];
  if (lostMs(main) < MAIN_SHARE * lostMs(samples))
    return { ...unknown('several'), lines: listLines(addSamples([first, ...rest])) };
  const [sum, largest = first] = [addSamples(main), maxBy(main, (sample) => sample.lostMs)];
  const ofLargest = judgeSample(largest, job);
  // The sum of several ranks has the mean of their cores, which is none of theirs.
  const ofSum = processes.length === 1 && main.length > 1 ? judgeSample(sum, job) : ofLargest;
  const finding = ofSum.kind === ofLargest.kind ? ofSum : ofLargest;
  return joined(finding, { maxSpeedup, lines: listLines(sum), host: listKnownFigures(sum) });
}
