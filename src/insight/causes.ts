// Why a GPU had nothing to do, from what its job did on the host meanwhile. docs/verdicts.md has each rule.
import { groupBy, maxBy, sumBy } from '../base/numbers.ts';
import { addSamples, toFigures, type HostFigures, type HostSample } from '../history/host-log.ts';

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
    cpuPercent: number;
    /** Null without stacks. */
    isLoading: boolean | null;
    suggestedWorkers: number;
  };
  copies: { mibPerSec: number };
  disk: { readBytesPerSec: number | null; writeBytesPerSec: number | null; waitingPercent: number };
  blocked: { cpuPercent: number };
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
  queued: { percent: 30, share: 0.2 },
  quotaHit: 25,
  diskWait: 20,
  diskBytesPerSec: 50e6,
  workersWait: 40,
  pcieMibPerSec: 2000,
  copiesLost: 30,
  fetching: 50,
  lostMs: 400,
};
/** CPU time fits an explanation within so many points. */
const FITS_WITHIN = 12;
const MAX_WORKERS = 64;

interface Seen extends HostFigures {
  /** Undefined without stacks. */
  isFetching: boolean | undefined;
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

/** CUDA spins while it waits for the GPU, so CPU time counts only where the GPU's busy time cannot explain it. */
function findDoing(host: HostFigures): Seen['doing'] {
  const { lost, mainCpu, processCpu } = host;
  if (host.mainInCall + host.mainInPoll >= lost / 2) return 'sleeping';
  // PyTorch's main thread and its backward thread take turns.
  const takesTurns = mainCpu >= 25 && processCpu < 100 + FITS_WITHIN;
  const cpu = takesTurns ? Math.max(mainCpu, processCpu) : mainCpu;
  if (cpu >= 100 - 0.3 * lost) return 'computing';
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

function findCpuLimit(seen: Seen): Finding {
  const isQuota = seen.quotaHit >= FROM.quotaHit;
  const cores = isQuota ? seen.quotaCores : Math.round(seen.allowedCores);
  const busyCores = seen.allowedCores - (seen.freeCores || 0);
  const isOthers = seen.ownCores < 0.7 * busyCores;
  return {
    kind: 'cpu-limit',
    figures: {
      by: isQuota ? 'quota' : isOthers ? 'others' : 'affinity',
      cores,
      usedCores: seen.ownCores,
      queuedTasks: seen.queued / 100,
      neededCores: Math.ceil(seen.ownCores * seen.speedup),
    },
  };
}

/** The first that holds decides. */
const RULES: ((seen: Seen) => Finding | false)[] = [
  (seen) => {
    const { queued, mainCpu, processCpu, workersCpu } = seen;
    const isQueued =
      queued >= FROM.queued.percent &&
      queued >= FROM.queued.share * (queued + (processCpu || mainCpu) + workersCpu);
    return (isQueued || seen.quotaHit >= FROM.quotaHit) && !seen.isElsewhere && findCpuLimit(seen);
  },

  (seen) => {
    const { count, cpuPercent, isThreads } = findPool(seen);
    const isSaturated = count >= 1 && cpuPercent >= FROM.saturated;
    if (!isSaturated || seen.doing === 'computing' || seen.isElsewhere) return false;
    const needed = Math.ceil(count * seen.speedup);
    const suggestedWorkers = Math.min(needed, Math.floor(count + seen.spareCores - 1));
    if (!(suggestedWorkers > count)) return findCpuLimit(seen);
    const isLoader = seen.isLoader > 0.5 || seen.isFetching;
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
  ({ pcieMibPerSec, lost, waiting, doing }) =>
    pcieMibPerSec >= FROM.pcieMibPerSec &&
    lost >= FROM.copiesLost &&
    !(waiting > 0) &&
    doing !== 'sleeping' && { kind: 'copies', figures: { mibPerSec: Math.round(pcieMibPerSec) } },

  ({ doing, isFetching, mainCpu, processCpu, workers, speedup, spareCores }) => {
    // Python's threads run one at a time, so a loader made of them is one thread too.
    const isThreaded = isFetching && workers < 0.5 && Math.abs(processCpu - 105) < 20;
    return (
      (doing === 'computing' || isThreaded === true) && {
        kind: 'main-thread',
        figures: {
          cpuPercent: Math.round(Math.min(100, Math.max(mainCpu, processCpu || 0))),
          isLoading: isFetching ?? null,
          suggestedWorkers: Math.max(1, Math.min(Math.ceil(speedup), Math.floor(spareCores) || 1)),
        },
      }
    );
  },

  (seen) => {
    const { count, cpuPercent } = findPool(seen);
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
    // Workers that take turns, or a batch that is slow to arrive, leave each of them partly busy.
    return (areWaiting || cpuPercent < 50) && { kind: 'loader-io', figures };
  },

  (seen) =>
    seen.doing === 'sleeping' &&
    (seen.isElsewhere || (seen.workers < 0.5 && seen.processCpu < 100 - seen.lost / 2)) && {
      kind: 'blocked',
      figures: { cpuPercent: Math.round(seen.mainCpu) },
    },
];

interface Job {
  /** How many of its processes share the host's cores. */
  processes: number;
  /** The cores that all of them use. */
  usedCores: number;
  speedup: number;
}

function judgeSample(sample: HostSample, job: Job): Finding {
  const host = toFigures(sample);
  const stackMs = sumBy(sample.lines, ({ lostMs }) => lostMs);
  const fetchingMs = sumBy(sample.lines, (line) => (line.isFetching ? line.lostMs : 0));
  const isFetching =
    stackMs >= FROM.lostMs ? 100 * fetchingMs >= FROM.fetching * stackMs : undefined;
  const doing = findDoing(host);
  const isElsewhere =
    doing === 'sleeping' &&
    (isFetching === undefined ? host.mainInCall >= host.lost / 2 : !isFetching);
  const ownCores = Math.min(job.usedCores, host.allowedCores);
  const spareCores =
    Math.min(host.freeCores, (host.quotaCores || Infinity) - job.usedCores) / job.processes;
  const seen = {
    ...host,
    isFetching,
    doing,
    isElsewhere,
    speedup: job.speedup,
    spareCores,
    ownCores,
  };
  for (const rule of RULES) {
    const found = rule(seen);
    if (found) return found;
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

const usedCores = (sample: HostSample) => {
  const { processCpu, mainCpu, workersCpu } = toFigures(sample);
  return ((processCpu || mainCpu) + workersCpu) / 100;
};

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

  const byProcess = groupBy(samples, ({ pid }) => pid).map(addSamples);
  // Processes that follow one another do not share the cores.
  const together = byProcess.filter(
    ({ fromMs, toMs }) => fromMs < first.toMs && toMs > first.fromMs,
  );
  const job = {
    processes: together.length,
    usedCores: sumBy(together, usedCores),
    speedup: maxSpeedup ?? 2,
  };
  // Each process and each stall is judged alone, since a mean of two causes may look like a third.
  const byKind = groupBy(samples, (sample) => judgeSample(sample, job).kind);
  const main = maxBy(byKind, lostMs) ?? [first];
  if (lostMs(main) < MAIN_SHARE * lostMs(samples))
    return { ...unknown('several'), lines: listLines(addSamples([first, ...rest])) };
  const [sum, largest = first] = [addSamples(main), maxBy(main, (sample) => sample.lostMs)];
  const [ofSum, ofLargest] = [judgeSample(sum, job), judgeSample(largest, job)];
  const known = Object.entries(toFigures(sum)).filter(([, value]) => !Number.isNaN(value));
  return {
    ...(ofSum.kind === ofLargest.kind ? ofSum : ofLargest),
    ...{ maxSpeedup, lines: listLines(sum), host: Object.fromEntries(known) },
  };
}
