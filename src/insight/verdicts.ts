// Why a GPU or a job is not faster, as data. verdict-text.ts words it, and docs/internals/verdicts.md explains it.
import { memoize } from '../base/memoize.ts';
import { maxBy, type Sign } from '../base/numbers.ts';
import { toFigures, type HostSample } from '../history/host-log.ts';
import { getMetric, type Metric } from '../model/metrics.ts';
import { IDLE_BELOW, THROTTLED_FROM } from '../model/metrics/speed.ts';
import type { SpeedLost, ThrottleReason } from '../model/throttle.ts';
import { findCause, isSpinning, type Cause } from './causes.ts';
import type { Leak } from './leaks.ts';
import { PIPES, type Usage } from './usage.ts';

/** A GPU that holds its job back. */
export interface Straggler {
  /** Such as `3`, or `node1:3` in a job of several hosts. */
  gpu: string;
  /** How much slower than the median it runs. */
  slowerPercent: number;
  /** The job's like GPUs, with this one. */
  gpuCount: number;
  medianMhz: number;
  reasons: ThrottleReason[];
}

/** The rank that the others wait for. */
export interface Awaited {
  gpu: string;
  pid: number | undefined;
  rank: number | undefined;
}

/** What only a look at all of a job's GPUs can tell. */
export interface Peers {
  straggler?: Straggler | undefined;
  /** With what it did on the host, unless its GPU was busy. */
  awaited?: (Awaited & { host: HostSample[] | undefined; isWorking: boolean }) | undefined;
}

/** Shares of the busy time. */
interface Limits {
  pipe: keyof typeof PIPES;
  pipePercent: number;
  bandwidthPercent: number | undefined;
}

/** The figures of each kind of verdict. */
export interface Figures {
  hung: {
    forMs: number;
    /**
     * `spin` is certain. The others are suspicions: the awaited rank computes on the host, a busy
     * GPU draws next to no power, or the job uses nothing.
     */
    by: 'spin' | 'busy-peer' | 'power' | 'silence';
    awaited: Awaited | undefined;
    /** The process to look at first. */
    pid: number | undefined;
  };
  leaking: Pick<Leak, 'memory' | 'fromBytes' | 'toBytes' | 'bytesPerSec' | 'fullInMs'>;
  waiting: { awaited: Awaited | undefined };
  straggler: Straggler;
  holding: { idleMs: number; isLowerBound: boolean; memoryBytes: number | undefined };
  stalled: { count: number; longestMs: number };
  starved: { periodMs: number | undefined };
  throttled: { busyMhz: number; topMhz: number; reasons: ThrottleReason[] };
  'under-filled': { filledPercent: number };
  pausing: object;
  'compute-bound': Limits;
  'memory-bound': Limits;
  'video-bound': { videoPercent: number };
  mixed: Limits;
  starting: object;
  idle: object;
  busy: { videoPercent?: number };
}

export type Kind = keyof Figures;

export interface VerdictOf<K extends Kind> {
  kind: K;
  /** The share of the time after start-up that it costs. No time is in two verdicts. */
  lossPercent: number;
  /** Where the loss is only a bound. */
  sign: Sign;
  figures: Figures[K];
  /** Of the loss, or for a wait of the rank that the others wait for. */
  cause?: Cause | undefined;
}

export type Verdict = { [K in Kind]: VerdictOf<K> }[Kind];

/** From these shares on, in percent, each rule holds. */
const FROM = {
  waiting: 5,
  starved: 10,
  stalled: 3,
  holding: 3,
  pausing: 25,
  bound: 60,
  videoBound: 80,
  filled: 60,
  loss: 1,
};

const [BUSY, ACTIVITY] = [getMetric('BUSY'), getMetric('SM_UTIL_CORRECTED')];
/** A process that uses this share of a core, in percent, may be making progress. */
const COMPUTES_FROM = 50;

const WAITING = getMetric('WAITING');
const [BANDWIDTH, VIDEO] = [getMetric('DRAM_BW_UTIL'), getMetric('VIDEO_UTIL')];

/** What the rules look at. */
interface Evidence extends Peers {
  usage: Usage;
  /** The parts of the time, in percent. No time is in two. */
  time: Record<
    | 'hung'
    | 'waiting'
    | 'straggler'
    | 'holding'
    | 'stalled'
    | 'starved'
    | 'pausing'
    | 'throttled'
    | 'working',
    number
  >;
  speedLost: SpeedLost | undefined;
  /** Of the SMs, while busy. Undefined without GPM, or without work. */
  filledPercent: number | undefined;
  videoPercent: number;
  limits: Limits;
  /** The unit that is at its limit, if any is. */
  bottleneck: 'compute' | 'memory' | 'video' | undefined;
}

type Found<K extends Kind> = Pick<VerdictOf<K>, 'lossPercent' | 'figures' | 'cause'> & {
  sign?: Sign;
};
type Rule<K extends Kind> = (evidence: Evidence) => Found<K> | false | undefined;

/** Of the stalls and of the short pauses. Where they have one cause, they also have one gain. */
const findIdleCauses = memoize(({ usage: { host }, time }: Evidence) => {
  const [stalled, starved] = (['stalled', 'starved'] as const).map((kind) => {
    if (!host || time[kind] < FROM[kind]) return undefined;
    const own = host.filter(({ isInStall }) => isInStall === (kind === 'stalled'));
    // A rank that mostly spins for a peer says little of why another had no work.
    const idle = own.filter((sample) => !isSpinning(toFigures(sample)));
    return findCause(idle.length > 0 ? idle : own, time[kind]);
  });
  if (!host || !stalled || stalled.kind === 'unknown' || stalled.kind !== starved?.kind)
    return { stalled, starved };
  const both = findCause(host, time.stalled + time.starved);
  return both.kind === stalled.kind ? { stalled: both, starved: both } : { stalled, starved };
});

/** The others wait for a rank that plainly makes progress, as in an evaluation or a checkpoint. */
const isAwaitedAtWork = ({ awaited }: Peers) =>
  awaited !== undefined &&
  (awaited.isWorking || findCause(awaited.host ?? [], undefined).kind === 'disk');

function explainWait({ awaited }: Peers) {
  return {
    awaited: awaited && { gpu: awaited.gpu, pid: awaited.pid, rank: awaited.rank },
    cause: awaited?.host && findCause(awaited.host, undefined),
  };
}

/** Several may hold at once. Those with no loss exclude each other through `bottleneck`. */
const RULES: { [K in Exclude<Kind, 'starting' | 'idle' | 'busy'>]: Rule<K> } = {
  hung(evidence) {
    const { hang, held, isSilent, host = [] } = evidence.usage;
    if (hang) {
      const { awaited, cause } = explainWait(evidence);
      const isComputing =
        (cause?.host.processCpu ?? 0) + (cause?.host.workersCpu ?? 0) >= COMPUTES_FROM;
      const by = hang.isSuspected ? 'power' : isComputing ? 'busy-peer' : 'spin';
      return {
        lossPercent: evidence.time.hung,
        figures: { forMs: hang.lengthMs, by, awaited, pid: awaited?.pid ?? host[0]?.pid },
        cause,
      };
    }
    if (!isSilent || !held) return false;
    // The time is that of `holding`.
    const lastMs = Math.max(...host.map(({ toMs }) => toMs));
    const last = host.filter(({ toMs }) => toMs === lastMs);
    return {
      lossPercent: 0,
      figures: { forMs: held.idleMs, by: 'silence', awaited: undefined, pid: last[0]?.pid },
      cause: findCause(last, undefined),
    };
  },

  leaking({ usage }) {
    const leak = maxBy(usage.leaks, ({ fullInMs }) => -fullInMs);
    if (!leak) return false;
    const { memory, fromBytes, toBytes, bytesPerSec, fullInMs } = leak;
    return { lossPercent: 0, figures: { memory, fromBytes, toBytes, bytesPerSec, fullInMs } };
  },

  waiting(evidence) {
    const lossPercent = evidence.time.waiting;
    if (lossPercent < FROM.waiting) return false;
    const { awaited, cause } = explainWait(evidence);
    // A wait that is shorter than a refresh of the counters cannot be seen.
    return { lossPercent, sign: lossPercent < 99.5 ? '≥' : '', figures: { awaited }, cause };
  },

  straggler: ({ straggler, time }) =>
    straggler && { lossPercent: time.straggler, figures: straggler },

  holding: ({ usage: { held }, time }) =>
    time.holding >= FROM.holding &&
    held && {
      lossPercent: time.holding,
      figures: { idleMs: held.idleMs, isLowerBound: held.isLowerBound, memoryBytes: held.bytes },
    },

  stalled: (evidence) =>
    evidence.time.stalled >= FROM.stalled && {
      lossPercent: evidence.time.stalled,
      figures: evidence.usage.stalls,
      cause: findIdleCauses(evidence).stalled,
    },

  starved: (evidence) =>
    evidence.time.starved >= FROM.starved && {
      lossPercent: evidence.time.starved,
      figures: { periodMs: evidence.usage.periodMs },
      cause: findIdleCauses(evidence).starved,
    },

  throttled({ speedLost, time }) {
    if (!speedLost || speedLost.percent < THROTTLED_FROM || time.throttled < FROM.loss)
      return false;
    const { sign, busyMhz, topMhz, reasons } = speedLost;
    return { lossPercent: time.throttled, sign, figures: { busyMhz, topMhz, reasons } };
  },

  'under-filled': ({ time, filledPercent = 100, bottleneck }) =>
    filledPercent < FROM.filled &&
    !bottleneck && {
      lossPercent: time.working * (1 - filledPercent / 100),
      figures: { filledPercent },
    },

  pausing: ({ time }) => time.pausing > FROM.pausing && { lossPercent: time.pausing, figures: {} },

  'compute-bound': ({ limits, bottleneck }) =>
    bottleneck === 'compute' && { lossPercent: 0, figures: limits },

  'memory-bound': ({ limits, bottleneck }) =>
    bottleneck === 'memory' && { lossPercent: 0, figures: limits },

  'video-bound': ({ videoPercent, bottleneck }) =>
    bottleneck === 'video' && { lossPercent: 0, figures: { videoPercent } },

  mixed: ({ limits, bottleneck, filledPercent = 0 }) =>
    !bottleneck && filledPercent >= FROM.filled && { lossPercent: 0, figures: limits },
};

export const VERDICT_KINDS = [...Object.keys(RULES), 'starting', 'idle', 'busy'] as Kind[];

function splitLosses(usage: Usage, straggler: Straggler | undefined, hasVideo: boolean) {
  const percentOf = (ms: number) => (100 * ms) / usage.totalMs;
  const [busy, spinning, holding, stalled, unfed] = [
    usage.busyMs,
    usage.waitingMs,
    usage.heldIdleMs,
    usage.stalledMs,
    usage.starvedMs,
  ].map(percentOf) as [number, number, number, number, number];
  const hung = usage.hang?.isSuspected ? 0 : Math.min(spinning, percentOf(usage.hang?.ms ?? 0));
  // The others wait for a straggler, in their pauses or in their kernels. That is its loss, and not theirs.
  const lag = ((straggler?.slowerPercent ?? 0) * (busy + unfed + spinning - hung)) / 100;
  const waiting = Math.max(0, spinning - hung - lag);
  const starved = Math.max(0, unfed - Math.max(0, lag - (spinning - hung)));
  const atWork = busy + unfed + spinning - hung - lag - waiting - starved;
  // What is left is what the job would lose with all of its GPUs at the median.
  let { speedLost } = usage;
  if (speedLost && straggler) {
    const percent = Math.max(0, 100 * (1 - straggler.medianMhz / speedLost.topMhz));
    speedLost = { ...speedLost, percent, busyMhz: straggler.medianMhz };
  }
  const throttled = (atWork * (speedLost?.percent ?? 0)) / 100;
  // The SMs' pauses may be the video engines' work.
  const pauses = hasVideo
    ? { starved: 0, pausing: 0 }
    : { starved, pausing: 100 - busy - spinning - holding - stalled - unfed };
  return {
    speedLost,
    time: {
      hung,
      waiting,
      straggler: lag,
      holding,
      stalled,
      throttled,
      working: atWork - throttled,
      ...pauses,
    },
  };
}

function gatherEvidence(given: Usage, peers: Peers): Evidence {
  const usage = given.hang && isAwaitedAtWork(peers) ? { ...given, hang: undefined } : given;
  const busy = (usage.figures.get(BUSY)?.mean ?? 0) - (usage.figures.get(WAITING)?.mean ?? 0);
  const videoPercent = Math.round(usage.figures.get(VIDEO)?.mean ?? 0);
  const hasVideo = videoPercent >= IDLE_BELOW;
  const whileBusy = (of: Metric) => {
    const mean =
      busy >= (hasVideo ? FROM.bound : IDLE_BELOW) ? usage.figures.get(of)?.mean : undefined;
    return mean === undefined ? undefined : Math.min(100, Math.round((100 * mean) / busy));
  };
  const pipes = Object.keys(PIPES) as Limits['pipe'][];
  const pipe = maxBy(pipes, (name) => whileBusy(PIPES[name]) ?? 0) ?? 'tensor';
  const limits = {
    pipe,
    pipePercent: whileBusy(PIPES[pipe]) ?? 0,
    bandwidthPercent: whileBusy(BANDWIDTH),
  };
  const units = {
    compute: limits.pipePercent,
    memory: limits.bandwidthPercent ?? 0,
    video: videoPercent,
  };
  const busiest =
    maxBy(Object.keys(units) as (keyof typeof units)[], (unit) => units[unit]) ?? 'compute';
  return {
    usage,
    ...peers,
    ...splitLosses(usage, peers.straggler, hasVideo),
    filledPercent: whileBusy(ACTIVITY),
    videoPercent,
    limits,
    bottleneck:
      units[busiest] >= (busiest === 'video' ? FROM.videoBound : FROM.bound) ? busiest : undefined,
  };
}

export const IDLE: Verdict = { kind: 'idle', lossPercent: 0, sign: '', figures: {} };

const isUrgent = ({ kind }: Verdict) => Number(kind === 'hung' || kind === 'leaking');

/** A hang or a leak first, and then the largest loss. None where too little is known. */
export function judge(usage: Usage | undefined, peers: Peers = {}): Verdict[] {
  if (!usage) return [];
  if (usage.isStartup) return [{ ...IDLE, kind: 'starting' }];
  const evidence = gatherEvidence(usage, peers);
  const { videoPercent } = evidence;
  const isIdle =
    100 * (usage.busyMs + usage.waitingMs) < IDLE_BELOW * usage.totalMs &&
    videoPercent < IDLE_BELOW;
  // Time awake can show that a GPU is idle, but not that it works.
  if (!isIdle && usage.figures.get(BUSY)?.isUpperBound) return [];
  const verdicts = Object.entries(RULES)
    .flatMap(([kind, rule]) => {
      const found = rule(evidence);
      return found ? ({ kind, sign: '', ...found } as Verdict) : [];
    })
    .sort((a, b) => isUrgent(b) - isUrgent(a) || b.lossPercent - a.lossPercent);
  if (isIdle && verdicts.every(({ kind }) => kind === 'pausing')) return [IDLE];
  return verdicts.length > 0
    ? verdicts
    : [{ ...IDLE, kind: 'busy', figures: videoPercent < IDLE_BELOW ? {} : { videoPercent } }];
}
