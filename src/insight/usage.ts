// What some GPU time came to. Usages add up, so one rule judges a GPU, a job and a whole recording.
import { clamp, maxBy, sumBy, weightedMean } from '../base/numbers.ts';
import { toFigures, type HostSample } from '../history/host-log.ts';
import { intersect, lengthOf, type Interval } from '../history/intervals.ts';
import type { GpuUse } from '../history/jobs.ts';
import { HUNG_FROM_MS, STALL } from '../history/stalls.ts';
import { HELD } from '../history/states.ts';
import type { Timeline } from '../history/timeline.ts';
import { PERIODS } from '../history/track.ts';
import { isNotebook } from '../model/job.ts';
import { findMetrics, getMetric, type Metric } from '../model/metrics.ts';
import { IDLE_BELOW, THROTTLED_FROM } from '../model/metrics/speed.ts';
import { shareOfGpu } from '../model/slices.ts';
import type { SpeedLost, ThrottleReason } from '../model/throttle.ts';
import { findLeaks, type Leak } from './leaks.ts';
import {
  meanOver,
  measureFigure,
  measureSpeedLost,
  queryColumns,
  querySummary,
  type Figure,
  type Subject,
} from './subject.ts';

/** Times are GPU time: those of a slice count for its share of the GPU, and those of two GPUs add up. */
export interface Usage {
  /** It is all start-up, which is not judged. */
  isStartup?: boolean;
  totalMs: number;
  /** Without the time in which it only spun, which is `waitingMs`. */
  busyMs: number;
  waitingMs: number;
  /** The busy time that the same work would not have taken at top speed. */
  throttledMs: number;
  /** Of the idle time: in stalls, in pauses that keep coming, and since the last work. */
  stalledMs: number;
  starvedMs: number;
  heldIdleMs: number;
  stalls: { count: number; longestMs: number };
  /** Where the pauses that keep coming have a rhythm. */
  periodMs: number | undefined;
  /** For how long the job has done nothing, which may reach back before this usage. */
  held: { idleMs: number; isLowerBound: boolean; bytes: number | undefined } | undefined;
  /** The clock while busy, where it counts as throttled. */
  speedLost: SpeedLost | undefined;
  /** A wait that has lasted without a break. `ms` is its part in this usage, and `lengthMs` all of it. */
  hang: { ms: number; lengthMs: number; isSuspected: boolean } | undefined;
  /** The job had worked, and now uses neither its GPU nor a CPU. */
  isSilent: boolean;
  leaks: Leak[];
  /** What the job did on the host while it lost time. Undefined where that was not asked for. */
  host: HostSample[] | undefined;
  figures: Map<Metric, Figure>;
}

export const PIPES = {
  tensor: getMetric('ANY_TENSOR_UTIL_CORRECTED'),
  fp32: getMetric('FP32_UTIL_CORRECTED'),
  fp16: getMetric('FP16_UTIL_CORRECTED'),
  fp64: getMetric('FP64_UTIL_CORRECTED'),
  integer: getMetric('INTEGER_UTIL_CORRECTED'),
};

const [BUSY, VIDEO, WAITING] = [getMetric('BUSY'), getMetric('VIDEO_UTIL'), getMetric('WAITING')];
const VERDICT_METRICS = [
  ...Object.values(PIPES),
  ...findMetrics(['BUSY', 'SM_UTIL_CORRECTED', 'DRAM_BW_UTIL', 'SM_CLOCK_BUSY', 'VIDEO_UTIL']),
  WAITING,
];
/** What a timeline must keep for the verdicts. */
export const KEPT_FOR_VERDICTS = [
  ...VERDICT_METRICS,
  ...findMetrics([
    'CLOCK_IS_UPPER_BOUND',
    'UTILIZATION_IS_UPPER_BOUND',
    'SM_CLOCK_EFFECTIVE',
    'POWER',
    'PCIE_RX_PER_SEC',
    'PCIE_TX_PER_SEC',
  ]),
];

/** Every job takes a while to exit, so only a longer idle end is held against it. */
export const HELD_IDLE_FROM_MS = 10_000;
/** Pauses keep coming if each third of a span has this much idle time, in percent. */
const IDLE_IN_EACH_THIRD = 8;
const MIN_STARVED_SPAN_MS = 2500;
/** A rhythm is named where like periods fill this share of the span. */
const REGULAR_SHARE = 0.5;
/** Pauses are a job's own only where it is known to have held the GPU for this share of the span. */
const HELD_SHARE = 0.8;

/** A span of a GPU or slice, with no word on whose its idle time is. Undefined where activity is unknown. */
export function measureSpan(subject: Subject, metrics: readonly Metric[] = []): Usage | undefined {
  if (lengthOf(subject) <= 0) return undefined;
  const figures = new Map<Metric, Figure>();
  for (const each of [...VERDICT_METRICS, ...metrics]) {
    const figure = figures.get(each) ?? measureFigure(subject, each);
    if (figure) figures.set(each, figure);
  }
  const busy = figures.get(BUSY);
  if (!busy) return undefined;

  const lost = measureSpeedLost(subject);
  // With no reason flagged, a clock a little under the top is only the ramp after each pause.
  const speedLost =
    lost && lost.percent >= (lost.reasons.length > 0 ? Number.MIN_VALUE : THROTTLED_FROM)
      ? lost
      : undefined;
  const totalMs = busy.weight * shareOfGpu(subject.target);
  const waitingMs = (totalMs * Math.min(busy.mean, figures.get(WAITING)?.mean ?? 0)) / 100;
  const busyMs = (totalMs * busy.mean) / 100 - waitingMs;
  return {
    totalMs,
    busyMs,
    waitingMs,
    throttledMs: (busyMs * (speedLost?.percent ?? 0)) / 100,
    stalledMs: 0,
    starvedMs: 0,
    heldIdleMs: 0,
    stalls: { count: 0, longestMs: 0 },
    periodMs: undefined,
    held: undefined,
    hang: undefined,
    isSilent: false,
    leaks: [],
    host: undefined,
    speedLost,
    figures,
  };
}

/** The part of a job's stay on a GPU by which it is judged: all but its start-up and its exit. */
export function spanAfterStartup(use: GpuUse): Interval {
  const { lastWorkMs = -Infinity, toMs, isOver } = use;
  const isExit = isOver && toMs - lastWorkMs < HELD_IDLE_FROM_MS;
  return { fromMs: use.workStartMs ?? use.fromMs, toMs: isExit ? lastWorkMs : toMs };
}

/** The stalls of a job's stay, up to its last work, and one that is still going on. */
function countStalls(use: GpuUse, span: Interval) {
  const { detector } = use.track;
  const stalls = detector.stalls.total(intersect(span, { fromMs: 0, toMs: use.lastWorkMs ?? 0 }));
  const open = use.isOver ? undefined : detector.openStall(use.toMs);
  const openMs = open ? lengthOf(intersect(open, span)) : 0;
  if (!open || openMs === 0) return stalls;
  const longestMs = Math.max(stalls.longestMs, lengthOf(open));
  return { count: stalls.count + 1, totalMs: stalls.totalMs + openMs, longestMs };
}

/** Since when the job has done nothing at the end of a span, if that is long enough to say so. */
function findIdleStart(use: GpuUse, subject: Subject, isAllIdle: boolean): number | undefined {
  const { lastWorkMs = use.fromMs } = use;
  if (lastWorkMs < subject.toMs && (isAllIdle || subject.toMs - lastWorkMs >= HELD_IDLE_FROM_MS))
    return lastWorkMs;
  if (!isAllIdle) return undefined;
  const stall = use.track.detector.stalls.all.findLast(({ fromMs }) => fromMs <= subject.fromMs);
  return stall && stall.toMs >= subject.toMs ? Math.max(use.fromMs, stall.fromMs) : subject.fromMs;
}

/** A single pause that is no stall is short: it lies in one third of a span, and touches at most three of its seconds. */
function hasManyPauses(span: Subject, idleMs: number): boolean {
  if (idleMs > 1.5 * STALL.fromMs) return true;
  const listIdle = (columns: number) =>
    queryColumns(span, BUSY, columns)
      .map(({ mean }) => 100 - mean)
      .filter((idle) => idle >= IDLE_IN_EACH_THIRD);
  const seconds = clamp(Math.floor(lengthOf(span) / 1000), 1, 30);
  // A coarse past repeats one figure in several seconds.
  return listIdle(3).length === 3 || new Set(listIdle(seconds)).size > 3;
}

/** A job that did less work than this may never have begun, and one that uses less CPU is silent. */
const SILENT = { workMs: 3000, cpuPercent: 2 };

/** A notebook is silent between its cells. */
function isSilent(use: GpuUse, idle: Interval): boolean {
  if (lengthOf(idle) < HUNG_FROM_MS || use.busyMs < SILENT.workMs || isNotebook(use.job.process))
    return false;
  const lately = { fromMs: idle.toMs - HUNG_FROM_MS / 2, toMs: idle.toMs };
  const figures = use.host.within(lately, []).map(toFigures);
  return (
    figures.length > 0 &&
    figures.every(({ processCpu, workersCpu }) => processCpu + workersCpu < SILENT.cpuPercent)
  );
}

export const listHostSamples = (use: GpuUse, within: Interval) =>
  use.host.within(
    intersect(spanAfterStartup(use), within),
    use.track.detector.listStalls(use.toMs),
  );

/** A job's stay on a GPU or slice, or the part of that within a span: after its start-up, if that is over. */
export function measureUse(
  timeline: Timeline,
  use: GpuUse,
  metrics: readonly Metric[],
  within: Interval = use,
  wantsCauses = true,
): Usage | undefined {
  const target = use.track.lastOk;
  const isStartup = use.isStartingAt(within.toMs);
  const span = intersect(isStartup ? use : spanAfterStartup(use), within);
  const subject = { timeline, target, ...span };
  const usage = measureSpan(subject, metrics);
  const busy = usage?.figures.get(BUSY);
  if (!usage || !busy) return undefined;
  if (isStartup) return { ...usage, isStartup };
  const { detector } = use.track;
  const share = shareOfGpu(target);
  // A job that went on working afterwards had only waited.
  const hang = detector.hangs.all.findLast(
    (each) => lengthOf(intersect(each, span)) > 0 && span.toMs - each.toMs < HELD_IDLE_FROM_MS,
  );
  usage.hang = hang && {
    ms: share * lengthOf(intersect(hang, span)),
    lengthMs: lengthOf(intersect(hang, { fromMs: use.fromMs, toMs: span.toMs })),
    isSuspected: hang.isSuspected,
  };
  // At a moment of the past, it may not have lasted long enough yet.
  if (usage.hang && usage.hang.lengthMs < HUNG_FROM_MS) usage.hang = undefined;
  usage.leaks = findLeaks(use, { fromMs: spanAfterStartup(use).fromMs, toMs: span.toMs });
  if (wantsCauses) usage.host = listHostSamples(use, span);
  if (!use.job.launch && (meanOver(subject, HELD) ?? 0) < HELD_SHARE) return usage;

  const hasVideo = (usage.figures.get(VIDEO)?.max ?? 0) >= IDLE_BELOW;
  const isShared = use.sharedMs > 0;
  const isAllIdle =
    (busy.max < IDLE_BELOW && !hasVideo) || (isShared && use.lastWorkMs === undefined);
  const idleFromMs = findIdleStart(use, subject, isAllIdle);
  const working = { ...subject, toMs: Math.max(subject.fromMs, idleFromMs ?? subject.toMs) };
  if (idleFromMs !== undefined) {
    const isLowerBound = use.isOlder && idleFromMs <= use.fromMs;
    usage.held = { idleMs: subject.toMs - idleFromMs, isLowerBound, bytes: use.bytes };
    usage.isSilent = isSilent(use, { fromMs: idleFromMs, toMs: subject.toMs });
    // The counters are the whole GPU's, so from then on they show only other jobs' work.
    if (isShared) {
      const {
        busyMs = 0,
        waitingMs = 0,
        throttledMs = 0,
        speedLost,
        figures = new Map<Metric, Figure>(),
      } = measureSpan(working, metrics) ?? {};
      Object.assign(usage, { busyMs, waitingMs, throttledMs, speedLost, figures });
    }
    const idle = querySummary({ ...subject, fromMs: working.toMs }, BUSY);
    usage.heldIdleMs = Math.min(
      usage.totalMs - usage.busyMs - usage.waitingMs,
      share * (idle?.weight ?? 0),
    );
  }
  const idleMs = usage.totalMs - usage.busyMs - usage.waitingMs;
  const { count, totalMs, longestMs } = countStalls(use, working);
  usage.stalls = { count, longestMs };
  usage.stalledMs = Math.min(idleMs - usage.heldIdleMs, share * totalMs);

  const restMs = idleMs - usage.heldIdleMs - usage.stalledMs;
  if (lengthOf(working) < MIN_STARVED_SPAN_MS || !hasManyPauses(working, restMs / share))
    return usage;
  usage.starvedMs = restMs;
  const { mean = 0, weight: periods = 0 } = querySummary(working, PERIODS) ?? {};
  if (periods >= 2 && mean * periods >= REGULAR_SHARE * lengthOf(working)) usage.periodMs = mean;
  return usage;
}

function addFigures(usages: readonly Usage[]): Usage['figures'] {
  const figures = new Map<Metric, Figure>();
  for (const figure of usages.flatMap((usage) => [...usage.figures.values()])) {
    const sum = figures.get(figure.metric);
    figures.set(
      figure.metric,
      !sum
        ? figure
        : {
            metric: figure.metric,
            isUpperBound: sum.isUpperBound || figure.isUpperBound,
            mean: weightedMean(
              [sum, figure],
              ({ mean }) => mean,
              ({ weight }) => weight,
            ),
            min: Math.min(sum.min, figure.min),
            max: Math.max(sum.max, figure.max),
            weight: sum.weight + figure.weight,
          },
    );
  }
  return figures;
}

/** Over all the busy time, so that its percent is the throttled time's share of that. */
function addSpeedLost(usages: readonly Usage[]): SpeedLost | undefined {
  const all = usages.flatMap(({ speedLost }) => speedLost ?? []);
  const worst = maxBy(usages, ({ throttledMs }) => throttledMs)?.speedLost;
  if (!worst) return undefined;
  const percent =
    (100 * sumBy(usages, ({ throttledMs }) => throttledMs)) /
      sumBy(usages, ({ busyMs }) => busyMs) || 0;
  return {
    percent,
    sign: all.find(({ sign }) => sign)?.sign ?? '',
    busyMhz: worst.topMhz * (1 - percent / 100),
    topMhz: worst.topMhz,
    reasons: [...new Set<ThrottleReason>(all.flatMap(({ reasons }) => reasons))],
  };
}

/** A figure of the sum is the mean for one GPU or slice. */
export function addUsages(given: readonly (Usage | undefined)[]): Usage | undefined {
  const all = given.filter((usage) => usage !== undefined);
  const isStartup = all.every((usage) => usage.isStartup);
  const usages = all.filter((usage) => isStartup || !usage.isStartup);
  if (usages.length <= 1) return usages[0];
  const sum = (field: keyof Usage & `${string}Ms`) => sumBy(usages, (usage) => usage[field] ?? 0);
  const periodMs = maxBy(usages, ({ starvedMs }) => starvedMs)?.periodMs;
  const isInStep = usages.every(
    (usage) =>
      usage.starvedMs === 0 || Math.abs((usage.periodMs ?? 0) / (periodMs ?? NaN) - 1) < 0.2,
  );
  const held = maxBy(usages, (usage) => usage.held?.idleMs ?? -1)?.held;
  const hang = maxBy(usages, (usage) => usage.hang?.lengthMs ?? -1)?.hang;
  return {
    isStartup,
    totalMs: sum('totalMs'),
    busyMs: sum('busyMs'),
    waitingMs: sum('waitingMs'),
    throttledMs: sum('throttledMs'),
    stalledMs: sum('stalledMs'),
    starvedMs: sum('starvedMs'),
    heldIdleMs: sum('heldIdleMs'),
    stalls: {
      // The GPUs of a job stall together.
      count: Math.max(...usages.map(({ stalls }) => stalls.count)),
      longestMs: Math.max(...usages.map(({ stalls }) => stalls.longestMs)),
    },
    periodMs: isInStep ? periodMs : undefined,
    held: held && {
      ...held,
      bytes: sumBy(usages, (usage) => (usage.held ? (usage.held.bytes ?? NaN) : 0)) || undefined,
    },
    hang: hang && { ...hang, ms: sumBy(usages, (usage) => usage.hang?.ms ?? 0) },
    isSilent: usages.every((usage) => usage.isSilent),
    leaks: usages.flatMap(({ leaks }) => leaks),
    host: usages.some(({ host }) => host) ? usages.flatMap(({ host = [] }) => host) : undefined,
    speedLost: addSpeedLost(usages),
    figures: addFigures(usages),
  };
}

/** Where the time went, in percent. The three add up to 100. */
export interface TimeSpent {
  working: number;
  throttled: number;
  idle: number;
  /** The part of `idle` in which the GPU spun, waiting for a peer. */
  waiting: number;
  /** Of `throttled`, where it is a bound. */
  sign: SpeedLost['sign'];
  /** Whether the busy time is an upper bound. */
  isUpperBound: boolean;
}

export function splitTime(usage: Usage): TimeSpent {
  const { totalMs, busyMs, waitingMs, throttledMs, speedLost, figures } = usage;
  return {
    working: (100 * (busyMs - throttledMs)) / totalMs,
    throttled: (100 * throttledMs) / totalMs,
    idle: (100 * (totalMs - busyMs)) / totalMs,
    waiting: (100 * waitingMs) / totalMs,
    sign: speedLost?.sign ?? '',
    isUpperBound: figures.get(BUSY)?.isUpperBound ?? false,
  };
}
