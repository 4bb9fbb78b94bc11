// The short form of a report on one GPU or slice. The summary of `run` is made of it too.
import {
  formatBytes,
  formatDuration,
  formatEnergy,
  formatLength,
  formatSeconds,
  MIB,
} from '../../base/units.ts';
import { lengthOf } from '../../history/intervals.ts';
import { whyNoGpm } from '../../insight/missing.ts';
import {
  isUpperBound,
  meanOver,
  measureEnergy,
  querySummary,
  type Subject,
} from '../../insight/subject.ts';
import { splitTime, type TimeSpent, type Usage } from '../../insight/usage.ts';
import type { Precision } from '../../model/cards.ts';
import type { Target } from '../../model/frame.ts';
import {
  findMainRates,
  findMetrics,
  getMetric,
  nameRate,
  speedMetrics,
} from '../../model/metrics.ts';
import { getGpm } from '../../model/metrics/metric.ts';
import { isKnown } from '../../model/reading.ts';
import { figure } from '../text/table.ts';

export type Row = [label: string, text: string | undefined];

const PIPES = findMetrics([
  ...['ANY_TENSOR', 'FP64', 'FP32', 'FP16', 'INTEGER'].map((pipe) => `${pipe}_UTIL_CORRECTED`),
  'DRAM_BW_UTIL',
]);
const SHOWN_PIPES = 3;
/** Less than this rounds to nothing. */
export const MIN_PERCENT = 0.05;
/** Figures that cover less of the span than this say so, unless a latch or two is all they lack. */
const WHOLE = { share: 0.98, slackMs: 300 };

const ACTIVITY = getMetric('SM_UTIL_CORRECTED');

const percent = (value: number | undefined) => figure(value, (known) => `${known.toFixed(1)}%`);
export const time = (ms: number) => (ms < 600_000 ? formatSeconds(ms) : formatDuration(ms));
const mean = (use: Subject, name: string) => meanOver(use, getMetric(name));
const atMost = (use: Subject, name: string) =>
  mean(use, name) !== undefined && isUpperBound(use, getMetric(name)) ? '≤' : '';
const hasActivity = (use: Subject) => querySummary(use, ACTIVITY) !== undefined;
const wholeGpu = (use: Subject): Subject => ({ ...use, target: { device: use.target.device } });

function activity(use: Subject): string {
  const gpm = getGpm(use.target);
  if (!hasActivity(use)) return whyNoGpm(isKnown(gpm) ? 'not-collected' : gpm, use.target);
  return `${percent(meanOver(use, ACTIVITY))} corrected, ${percent(mean(use, 'SM_UTIL'))} raw, ${atMost(use, 'SM_UTIL_OF_PEAK')}${percent(mean(use, 'SM_UTIL_OF_PEAK'))} of max SM cycles`;
}

function utilization(use: Subject): string | undefined {
  if (hasActivity(use)) return undefined;
  const share = percent(mean(use, 'UTILIZATION'));
  return isUpperBound(use, getMetric('UTILIZATION')) ? `at most ${share} (time awake)` : share;
}

function speed({ figures }: Usage): string | undefined {
  const [tensor, bandwidth] = speedMetrics(undefined).map((metric) => figures.get(metric));
  const gigabytes = figures.get(getMetric('DRAM_GB_PER_SEC'))?.mean;
  const parts = [
    tensor && `${tensor.isUpperBound ? '≤' : ''}${percent(tensor.mean)} of the tensor cores' peak`,
    bandwidth &&
      `${percent(bandwidth.mean)} of memory bandwidth${gigabytes ? ` (${gigabytes.toFixed(0)} GB/s)` : ''}`,
  ];
  return parts.filter(Boolean).join(', ') || undefined;
}

function arithmetic({ figures }: Usage, precision: Precision | undefined): string | undefined {
  const rates = findMainRates((rate) => figures.get(rate)?.mean, precision).flatMap(
    (rate) => figures.get(rate) ?? [],
  );
  const parts = rates.map(
    ({ metric, mean, isUpperBound }) =>
      `${isUpperBound ? '≤' : ''}${mean.toFixed(1)} ${nameRate(metric)}`,
  );
  return parts.join(', ').replace(/(?<=, \S+) TFLOP\/s/g, '') || undefined;
}

function busiestPipes({ figures }: Usage): string | undefined {
  const busiest = PIPES.flatMap((pipe) => figures.get(pipe) ?? [])
    .filter(({ mean }) => mean >= MIN_PERCENT)
    .sort((a, b) => b.mean - a.mean)
    .slice(0, SHOWN_PIPES);
  const name = (label: string) =>
    label.replace(', corrected', '').replace(/^[A-Z][a-z]/, (start) => start.toLowerCase());
  return (
    busiest.map(({ metric, mean }) => `${name(metric.label)} ${percent(mean)}`).join(', ') ||
    undefined
  );
}

function meanClock(use: Subject): string {
  const mhz = mean(use, 'SM_CLOCK_EFFECTIVE') ?? mean(wholeGpu(use), 'SM_CLOCK');
  return `${atMost(use, 'SM_CLOCK_EFFECTIVE')}${figure(mhz, (known) => known.toFixed(0))} of ${figure(use.target.device.maxSmClockMhz, String)} MHz`;
}

function peakMemory(use: Subject, peakOwnBytes: number): string {
  const { target } = use;
  const used = figure(querySummary(use, getMetric('MEMORY_USED'))?.max, (mib) =>
    formatBytes(mib * MIB),
  );
  const inAll = `${used} in use of ${figure((target.slice ?? target.device).memory.totalBytes, formatBytes)}`;
  return peakOwnBytes === 0 ? inAll : `${formatBytes(peakOwnBytes)} by the job, ${inAll}`;
}

function energy(use: Subject): string {
  const found = measureEnergy(use);
  if (!found) return '-';
  const { joules, watts, isEstimate } = found;
  return `${isEstimate ? 'about ' : ''}${formatEnergy(joules)}, a mean of ${watts.toFixed(0)} W${use.target.slice ? ', for the whole GPU' : ''}`;
}

/** The shares of working, throttled and idle time, each with its sign if it is a bound. */
export function timeShares({ working, throttled, idle, sign, isUpperBound }: TimeSpent): string[] {
  const opposite = { '': '', '≥': '≤', '≤': '≥', '~': '~' }[sign];
  return [
    (isUpperBound ? '≤' : opposite) + percent(working),
    sign + percent(throttled),
    (isUpperBound ? '≥' : '') + percent(idle),
  ];
}

export const nameIdle = (usage: Usage | undefined) =>
  usage && splitTime(usage).waiting >= 1 ? 'idle or waiting for a peer' : 'idle';

function timeSpent(usage: Usage): string {
  const [working = '', throttled = '', idle = ''] = timeShares(splitTime(usage));
  return `${working} working, ${throttled} lost to throttling, ${idle} ${nameIdle(usage)}`;
}

function coverage(use: Subject): string | undefined {
  const wallMs = use.toMs - use.fromMs;
  const covered = querySummary(use, ACTIVITY) ?? querySummary(wholeGpu(use), getMetric('SM_CLOCK'));
  const coveredMs = covered?.weight ?? 0;
  if (coveredMs >= WHOLE.share * wallMs - WHOLE.slackMs) return undefined;
  return `only ${time(coveredMs)} of the ${time(wallMs)}; the figures are for that part`;
}

/** The whole span first, and then the time that jobs had after their start-up. A row with no label is a heading. */
export function deviceRows(
  subject: Subject,
  usage: Usage | undefined,
  precision: Precision | undefined,
  peakOwnBytes = 0,
): Row[] {
  const whole: Row[] = [
    ['', `Over all ${formatLength(lengthOf(subject))}:`],
    ['measured', coverage(subject)],
    ['SM activity', activity(subject)],
    ['utilization', utilization(subject)],
    ['mean clock', meanClock(subject)],
    ['peak memory', peakMemory(subject, peakOwnBytes)],
    ['energy', energy(subject)],
  ];
  if (!usage) return whole;
  const lengthMs = usage.figures.get(getMetric('BUSY'))?.weight ?? usage.totalMs;
  return [
    ...whole,
    ['', `Over the ${formatLength(lengthMs)} after start-up:`],
    ['time', timeSpent(usage)],
    ['speed', speed(usage)],
    ['arithmetic', arithmetic(usage, precision)],
    ['busiest pipes', busiestPipes(usage)],
  ];
}

/** A row with nothing to say is left out. */
export const rowLines = (rows: readonly Row[]) =>
  rows.flatMap(([label, text]) =>
    text === undefined ? [] : `  ${label && `  ${label.padEnd(15)}`}${text}`,
  );

export const nameDevice = ({ device, slice }: Target) =>
  [device.name ?? 'unknown', ...(slice ? [`MIG ${slice.profile ?? 'slice'}`] : [])].join(', ');
