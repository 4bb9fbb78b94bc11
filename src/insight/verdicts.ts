// Why a GPU or a job is not faster, as data. verdict-text.ts words it, and docs/verdicts.md has each rule.
import { maxBy, type Sign } from '../base/numbers.ts';
import { getMetric, type Metric } from '../model/metrics.ts';
import { IDLE_BELOW, THROTTLED_FROM } from '../model/metrics/speed.ts';
import type { ThrottleReason } from '../model/throttle.ts';
import { PIPES, type Usage } from './usage.ts';

/** A GPU that holds its job back. */
export interface Straggler {
  /** Such as `3`, or `node1:3` in a job of several hosts. */
  gpu: string;
  /** How much slower than the median it runs. */
  slowerPercent: number;
  /** The job's like GPUs, with this one. */
  gpuCount: number;
  reasons: ThrottleReason[];
}

/** Shares of the busy time. */
interface Limits {
  pipe: keyof typeof PIPES;
  pipePercent: number;
  bandwidthPercent: number | undefined;
}

/** The figures of each kind of verdict. */
export interface Figures {
  straggler: Straggler;
  holding: { idleMs: number; isLowerBound: boolean; memoryBytes: number | undefined };
  stalled: { count: number; longestMs: number };
  starved: { periodMs: number | undefined };
  throttled: { busyMhz: number; topMhz: number; reasons: ThrottleReason[] };
  'under-filled': { filledPercent: number };
  pausing: object;
  'compute-bound': Limits;
  'memory-bound': Limits;
  mixed: Limits;
  starting: object;
  idle: object;
  busy: object;
}

export type Kind = keyof Figures;

export interface VerdictOf<K extends Kind> {
  kind: K;
  /** The share of the time after start-up that it costs. No time is in two verdicts. */
  lossPercent: number;
  /** Where the loss is only a bound. */
  sign: Sign;
  figures: Figures[K];
}

export type Verdict = { [K in Kind]: VerdictOf<K> }[Kind];

/** From these shares on, in percent, each rule holds. */
const FROM = { starved: 15, stalled: 3, holding: 3, pausing: 25, bound: 60, filled: 60, loss: 1 };

const [BUSY, ACTIVITY, BANDWIDTH] = [
  getMetric('BUSY'),
  getMetric('SM_UTIL_CORRECTED'),
  getMetric('DRAM_BW_UTIL'),
];

interface Evidence {
  usage: Usage;
  straggler: Straggler | undefined;
  /** A part of the time, in percent. */
  percentOf: (ms: number) => number;
  /** Of the SMs, while busy. Undefined without GPM, or without work. */
  filledPercent: number | undefined;
  limits: Limits;
  isBound: boolean;
}

type Found<K extends Kind> = Pick<VerdictOf<K>, 'lossPercent' | 'figures'> & { sign?: Sign };
type Rule<K extends Kind> = (evidence: Evidence) => Found<K> | false | undefined;

/** The others wait for a straggler, which is its loss and not theirs. */
const starvedPercent = ({ usage, percentOf, straggler }: Evidence) =>
  percentOf(usage.starvedMs) - (straggler?.slowerPercent ?? 0);

const RULES: { [K in Exclude<Kind, 'starting' | 'idle' | 'busy'>]: Rule<K> } = {
  straggler: ({ straggler, usage, percentOf }) =>
    straggler && {
      lossPercent: (straggler.slowerPercent * percentOf(usage.busyMs + usage.starvedMs)) / 100,
      figures: straggler,
    },

  holding: ({ usage: { held, heldIdleMs }, percentOf }) =>
    percentOf(heldIdleMs) >= FROM.holding &&
    held && {
      lossPercent: percentOf(heldIdleMs),
      figures: { idleMs: held.idleMs, isLowerBound: held.isLowerBound, memoryBytes: held.bytes },
    },

  stalled: ({ usage: { stalls, stalledMs }, percentOf }) =>
    percentOf(stalledMs) >= FROM.stalled && { lossPercent: percentOf(stalledMs), figures: stalls },

  starved: (evidence) =>
    starvedPercent(evidence) >= FROM.starved && {
      lossPercent: starvedPercent(evidence),
      figures: { periodMs: evidence.usage.periodMs },
    },

  throttled({ usage: { speedLost, throttledMs }, percentOf, straggler }) {
    const lossPercent = percentOf(throttledMs);
    if (straggler || !speedLost || speedLost.percent < THROTTLED_FROM || lossPercent < FROM.loss)
      return false;
    const { sign, busyMhz, topMhz, reasons } = speedLost;
    return { lossPercent, sign, figures: { busyMhz, topMhz, reasons } };
  },

  'under-filled': ({ usage: { busyMs, throttledMs }, percentOf, filledPercent = 100, isBound }) =>
    filledPercent < FROM.filled &&
    !isBound && {
      lossPercent: percentOf(busyMs - throttledMs) * (1 - filledPercent / 100),
      figures: { filledPercent },
    },

  pausing({ usage: { totalMs, busyMs, heldIdleMs, stalledMs, starvedMs }, percentOf }) {
    const lossPercent = percentOf(totalMs - busyMs - heldIdleMs - stalledMs - starvedMs);
    return lossPercent > FROM.pausing && { lossPercent, figures: {} };
  },

  'compute-bound': ({ limits, isBound }) =>
    isBound &&
    limits.pipePercent >= (limits.bandwidthPercent ?? 0) && { lossPercent: 0, figures: limits },

  'memory-bound': ({ limits, isBound }) =>
    isBound &&
    limits.pipePercent < (limits.bandwidthPercent ?? 0) && { lossPercent: 0, figures: limits },

  mixed: ({ limits, isBound, filledPercent = 0 }) =>
    !isBound && filledPercent >= FROM.filled && { lossPercent: 0, figures: limits },
};

export const VERDICT_KINDS = [...Object.keys(RULES), 'starting', 'idle', 'busy'] as Kind[];

function gatherEvidence(usage: Usage, straggler: Straggler | undefined): Evidence {
  const busy = usage.figures.get(BUSY)?.mean ?? 0;
  const whileBusy = (of: Metric) => {
    const mean = busy >= IDLE_BELOW ? usage.figures.get(of)?.mean : undefined;
    return mean === undefined ? undefined : Math.min(100, Math.round((100 * mean) / busy));
  };
  const pipes = Object.keys(PIPES) as Limits['pipe'][];
  const pipe = maxBy(pipes, (name) => whileBusy(PIPES[name]) ?? 0) ?? 'tensor';
  const limits = {
    pipe,
    pipePercent: whileBusy(PIPES[pipe]) ?? 0,
    bandwidthPercent: whileBusy(BANDWIDTH),
  };
  return {
    usage,
    straggler,
    percentOf: (ms) => (100 * ms) / usage.totalMs,
    filledPercent: whileBusy(ACTIVITY),
    limits,
    isBound: Math.max(limits.pipePercent, limits.bandwidthPercent ?? 0) >= FROM.bound,
  };
}

export const IDLE: Verdict = { kind: 'idle', lossPercent: 0, sign: '', figures: {} };

/** The largest loss first. None where too little is known. */
export function judge(usage: Usage | undefined, straggler?: Straggler): Verdict[] {
  if (!usage) return [];
  if (usage.isStartup) return [{ ...IDLE, kind: 'starting' }];
  const isIdle = 100 * usage.busyMs < IDLE_BELOW * usage.totalMs;
  // Time awake can show that a GPU is idle, but not that it works.
  if (!isIdle && usage.figures.get(BUSY)?.isUpperBound) return [];
  const evidence = gatherEvidence(usage, straggler);
  const verdicts = Object.entries(RULES)
    .flatMap(([kind, rule]) => {
      const found = rule(evidence);
      return found ? ({ kind, sign: '', ...found } as Verdict) : [];
    })
    .sort((a, b) => b.lossPercent - a.lossPercent);
  if (isIdle && verdicts.every(({ kind }) => kind === 'pausing')) return [IDLE];
  return verdicts.length > 0 ? verdicts : [{ ...IDLE, kind: 'busy' }];
}
