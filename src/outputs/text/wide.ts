// A CSV for data frames: a row for each GPU or slice and window, and a column for each metric.
import { stringify } from 'csv-stringify/sync';
import { memoizeEach } from '../../base/memoize.ts';
import { round } from '../../base/numbers.ts';
import { sanitize } from '../../base/text.ts';
import { LAST_SECONDS } from '../../history/tiers.ts';
import { History } from '../../history/timeline.ts';
import {
  findJobGpus,
  judgeDevice,
  measureNow,
  NOW_MS,
  summarizeJobs,
  type JobSummary,
} from '../../insight/jobs.ts';
import { missingGpmNotes } from '../../insight/missing.ts';
import type { Subject } from '../../insight/subject.ts';
import { KEPT_FOR_VERDICTS } from '../../insight/usage.ts';
import { verdictLine } from '../../insight/verdict-text.ts';
import { declaredPrecision, type Precision } from '../../model/cards.ts';
import type { CollectOptions } from '../../model/driver.ts';
import { listTargets, type Frame } from '../../model/frame.ts';
import {
  forPrecision,
  getMetric,
  sensorsFor,
  withCompanions,
  type Metric,
} from '../../model/metrics.ts';
import { isKnown } from '../../model/reading.ts';
import { stateNotes, type Choice } from './table.ts';

const LABELS = [
  ...['timestamp', 'window_ms', 'host', 'device_id', 'device_name'],
  ...['gpu_instance_id', 'compute_instance_id', 'job', 'user', 'verdict', 'verdict_text'],
];

export const WIDE_OPENING = /^"?timestamp"?,"?window_ms/;

const DEFAULT = [
  ...['SM_UTIL', 'SM_UTIL_CORRECTED', 'SM_UTIL_OF_PEAK', 'ANY_TENSOR_UTIL_OF_PEAK', 'DRAM_BW_UTIL'],
  ...['UTILIZATION', 'POWER', 'MEMORY_USED', 'TEMPERATURE'],
].map(getMetric);

/** A bare number cannot say that it is a bound, so a column beside it does. */
function listMetrics({ metrics }: Choice, precision: Precision | undefined): Metric[] {
  const chosen = metrics ? forPrecision(withCompanions(metrics), precision) : DEFAULT;
  const flags = chosen.flatMap(({ followsClock, followsUtilization }) => [
    ...(followsClock ? ['CLOCK_IS_UPPER_BOUND'] : []),
    ...(followsUtilization ? ['UTILIZATION_IS_UPPER_BOUND'] : []),
  ]);
  return [...new Set([...chosen, ...flags.map(getMetric)])];
}

export function wideCollectOptions(choice: Choice): CollectOptions {
  const used = [...listMetrics(choice, choice.precision), ...KEPT_FOR_VERDICTS];
  return { metrics: used.flatMap(({ gpmMetrics }) => gpmMetrics), ...sensorsFor(used) };
}

export const wideNotes = (frame: Frame) => [...missingGpmNotes(frame), ...stateNotes(frame)];

/** The cells from `job` to `verdict_text`. A GPU that was not read has no verdict. */
function describeWork(subject: Subject, jobs: readonly JobSummary[]): string[] {
  const { status, isAsleep } = subject.target.device;
  if (status !== 'ok' || isAsleep)
    return ['', '', '', isAsleep ? 'asleep' : status.replace('-', ' ')];
  const parts = findJobGpus(jobs, subject);
  const own = jobs.filter(({ gpus }) => gpus.some((gpu) => parts.includes(gpu)));
  const { verdicts } = judgeDevice(subject, parts);
  return [
    own.map(({ label }) => label).join('; '),
    [...new Set(own.flatMap(({ user }) => user ?? []))].join('; '),
    verdicts[0]?.kind ?? '',
    verdictLine(verdicts),
  ];
}

/** Remembers its columns, and as much of each host's past as a verdict needs. */
class WideLog {
  readonly #choice: Choice;
  readonly #history = new History({ tiers: LAST_SECONDS, metrics: KEPT_FOR_VERDICTS, maxGone: 0 });
  /** The first window sets them, since a recording may declare its precision. */
  #columns: string[] | undefined;

  constructor(choice: Choice) {
    this.#choice = choice;
  }

  getHeader(frame: Frame): string {
    const columns = this.#getColumns(frame);
    return stringify([
      [...LABELS, ...columns, ...(columns.includes('TENSOR_TFLOPS') ? ['precision'] : [])],
    ]);
  }

  #getColumns(frame: Frame): string[] {
    const precision = this.#choice.precision ?? declaredPrecision(frame);
    return (this.#columns ??= [
      ...new Set(listMetrics(this.#choice, precision).map(({ name }) => name)),
    ]);
  }

  add(frame: Frame): string {
    const precision = this.#choice.precision ?? declaredPrecision(frame);
    const metrics = listMetrics(this.#choice, precision);
    const byName = new Map(metrics.map((each) => [each.name, each]));
    const columns = this.#getColumns(frame);
    const hasPrecision = columns.includes('TENSOR_TFLOPS');

    const timeline = this.#history.add(frame);
    const { endMs, frame: { devices } = frame } = timeline;
    const jobs = summarizeJobs(measureNow({ timeline, atMs: endMs }));
    const rows = devices.flatMap(listTargets).map((target) => [
      // In UTC, since pandas refuses a column whose offset changes with the season.
      new Date(frame.endTimeMs).toISOString(),
      Math.round(frame.durationMs),
      frame.host,
      target.device.index,
      target.device.name,
      target.slice?.gpuInstanceId,
      target.slice?.computeInstanceId,
      ...describeWork({ timeline, target, fromMs: endMs - NOW_MS, toMs: endMs }, jobs),
      ...columns.map((name) => {
        const value = byName.get(name)?.read(target);
        return isKnown(value) ? round(value, 2) : undefined;
      }),
      ...(hasPrecision ? [precision] : []),
    ]);
    return stringify(rows, { escape_formulas: true, cast: { string: sanitize } });
  }
}

/** Each writer has a choice of its own. */
const getLog = memoizeEach((choice: Choice) => new WideLog(choice));

export const wideHeader = (first: Frame, choice: Choice) => getLog(choice).getHeader(first);

/** One window's rows. An unknown figure is an empty cell. */
export const wideRows = (frame: Frame, choice: Choice) => getLog(choice).add(frame);
