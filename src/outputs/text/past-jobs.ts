// The list of past jobs, and its sums by user. Programs rely on the JSON and CSV: add fields, and change none.
import { stringify } from 'csv-stringify/sync';
import { sumBy } from '../../base/numbers.ts';
import { plural, sanitize, sanitizeJson, truncate } from '../../base/text.ts';
import { formatLength, localTime, localTimestamp } from '../../base/units.ts';
import type { Interval } from '../../history/intervals.ts';
import {
  countWastedHours,
  findMainCause,
  listVerdicts,
  nameLoss,
  type PastJob,
  type UserTotal,
} from '../../insight/past-jobs.ts';
import { listLabels } from '../../insight/report/events.ts';
import { verdictCell } from '../../insight/verdict-text.ts';
import { Spool, type Spooled } from '../../os/spool.ts';
import { textTable } from './table.ts';

interface Listing<Row> {
  range: Interval;
  /** Undefined where only the sums are wanted. */
  rows: Row[] | undefined;
  /** Of all jobs, also those that have no row. */
  users: UserTotal[];
}

/** A job becomes a row at once, which takes less memory. */
export interface PastJobFormat<Row = unknown> {
  defaultCount: number;
  /** The metrics that it shows, where it does not show all. */
  metrics?: string[];
  toRow: (job: PastJob) => Row;
  write(listing: Listing<Row>): Iterable<string>;
}

const MAX_COMMAND_LENGTH = 40;

const toMinute = (timeMs: number) => localTime(timeMs).slice(0, -3);
const hoursText = (hours: number) =>
  hours > 0 && hours < 0.005 ? '<0.01' : hours.toFixed(hours < 10 ? 2 : hours < 1000 ? 1 : 0);
const markEstimate = (text: string) => (/^\d/.test(text) ? `~${text}` : text);
const energyText = (kwh: number | null, isEstimate: boolean) =>
  kwh === null ? '-' : isEstimate ? markEstimate(hoursText(kwh)) : hoursText(kwh);

/** Where activity could not be read, nothing is known to be used or wasted. */
const splitText = (used: number, wasted: number) =>
  [used, wasted].map((hours) => (used + wasted > 0 ? hoursText(hours) : '-'));

const findCause = ({ verdicts }: PastJob) =>
  verdicts.map(nameLoss).find((name, n) => name !== verdicts[n]?.kind);

function describeVerdicts(job: PastJob): string {
  const cell = verdictCell(listVerdicts(job));
  return cell || (job.verdicts[0]?.kind ?? 'unknown');
}

function lengthText({ durationMs, isRunning, isEndSeen }: PastJob): string {
  return (isRunning || isEndSeen ? '' : '≥') + formatLength(durationMs);
}

const TEXT: PastJobFormat<string[]> = {
  defaultCount: 50,
  metrics: [],
  toRow: (job) => [
    job.key.includes('pod ') ? job.id.slice(0, 8) : job.id,
    job.user ?? 'unknown',
    (job.hosts.length > 1
      ? `${job.gpus.length} on ${job.hosts.length} hosts`
      : `${job.hosts.join()}: ${listLabels(job.gpus)}`) + (job.isShared ? ', shared' : ''),
    job.isRunning ? 'running' : toMinute(job.endTimeMs),
    lengthText(job),
    hoursText(job.heldHours),
    ...splitText(job.usedHours, countWastedHours(job)),
    energyText(job.energyKwh, job.isEnergyEstimate),
    describeVerdicts(job),
    truncate(job.command ?? 'no process was visible', MAX_COMMAND_LENGTH),
  ],

  *write({ range, rows, users }) {
    const count = sumBy(users, ({ jobCount }) => jobCount);
    const when = `${range.fromMs > 0 ? `from ${toMinute(range.fromMs)} ` : ''}to ${toMinute(range.toMs)}`;
    if (count === 0) {
      yield `No such job was recorded ${when}.\n`;
      return;
    }
    const hours = ['>Held', '>Used', '>Wasted', '>kWh'];
    const jobs = ['ID', 'User', 'GPUs', 'End', '>Length', ...hours, 'Verdict', 'Command'];
    const sums = textTable(
      ['User', '>Jobs', ...hours, 'Main cause'],
      users.map((total) => [
        total.user ?? 'unknown',
        String(total.jobCount),
        ...[hoursText(total.heldHours), ...splitText(total.usedHours, total.wastedHours)].map(
          (text) => (total.isProrated ? markEstimate(text) : text),
        ),
        energyText(total.energyKwh, total.isEnergyEstimate || total.isProrated),
        findMainCause(total) ?? '-',
      ]),
    );
    const leftOut = count - (rows?.length ?? count);
    const blocks = [
      `${plural(count, 'job')} ${when}. Held, used and wasted are GPU-hours.\n`,
      rows &&
        textTable(jobs, rows) +
          (leftOut > 0 ? `${leftOut} more are only in the sums; --count N lists N.\n` : ''),
      sums,
    ].filter((block) => block !== undefined);
    const legend = [
      rows?.some((row) => row[4]?.startsWith('≥')) &&
        '≥ before a length: the recorder stopped before the job did.\n',
      blocks.join().includes('~') &&
        `~ marks an estimate${users.some(({ isProrated }) => isProrated) ? '. In the sums, a job counts by its share of time in the range' : ', as of energy from readings of power'}.\n`,
    ].filter(Boolean);
    yield [...blocks, ...(legend.length > 0 ? [legend.join('')] : [])].join('\n');
  },
};

/** So that one write holds neither a single row nor all of them. */
function* inChunks<Row>(rows: Row[], write: (some: Row[], isFirst: boolean) => string) {
  for (let at = 0; at < rows.length; at += 500) yield write(rows.slice(at, at + 500), at === 0);
}

const withMainCause = (total: UserTotal) => ({ ...total, mainCause: findMainCause(total) ?? null });

/** A job takes some kilobytes as JSON, and all must be read before the first is printed. */
const spool = new Spool();

const JSON_FORMAT: PastJobFormat<Spooled> = {
  defaultCount: Infinity,
  toRow: (job) =>
    spool.add(
      sanitizeJson({
        ...job,
        ...{ gpmtopJob: undefined, key: undefined, savedMs: undefined },
        wastedHours: countWastedHours(job),
      }),
    ),
  *write({ range: { fromMs, toMs }, rows, users }) {
    yield `{"sinceMs":${fromMs},"untilMs":${toMs},\n"users":${sanitizeJson(users.map(withMainCause))}`;
    if (rows) {
      yield ',\n"jobs":[\n';
      yield* inChunks(
        rows,
        (some, isFirst) => (isFirst ? '' : ',\n') + some.map((row) => spool.read(row)).join(',\n'),
      );
      yield '\n]';
    }
    yield '}\n';
  },
};

type Cell = string | number | boolean | null | undefined;
type Columns<T> = Record<string, (row: T) => Cell>;

const csvLines = (rows: Cell[][]) =>
  stringify(rows, {
    escape_formulas: true,
    cast: {
      string: sanitize,
      boolean: String,
      number: (value) => String(Number(value.toFixed(5))),
    },
  });

const readMean = (name: string) => (job: PastJob) => job.quantities[name]?.mean as Cell;

const JOB_COLUMNS: Columns<PastJob> = {
  id: ({ id }) => id,
  user: ({ user }) => user,
  hosts: ({ hosts }) => hosts.join(' '),
  gpu_count: ({ gpus }) => gpus.length,
  start: ({ startTimeMs }) => localTimestamp(startTimeMs),
  end: ({ endTimeMs }) => localTimestamp(endTimeMs),
  is_running: ({ isRunning }) => isRunning,
  is_end_seen: ({ isEndSeen }) => isEndSeen,
  held_hours: ({ heldHours }) => heldHours,
  used_hours: ({ usedHours }) => usedHours,
  wasted_hours: countWastedHours,
  energy_kwh: ({ energyKwh }) => energyKwh,
  is_energy_estimate: ({ isEnergyEstimate }) => isEnergyEstimate,
  sm_percent: readMean('SM_UTIL_CORRECTED'),
  sm_raw_percent: readMean('SM_UTIL'),
  peak_memory_bytes: ({ peakMemoryBytes }) => peakMemoryBytes,
  verdict: ({ verdicts }) => verdicts[0]?.kind,
  loss_percent: ({ verdicts }) => verdicts[0]?.lossPercent,
  cause: findCause,
  command: ({ command }) => command,
};

const USER_COLUMNS: Columns<UserTotal> = {
  user: ({ user }) => user,
  job_count: ({ jobCount }) => jobCount,
  held_hours: ({ heldHours }) => heldHours,
  used_hours: ({ usedHours }) => usedHours,
  wasted_hours: ({ wastedHours }) => wastedHours,
  energy_kwh: ({ energyKwh }) => energyKwh,
  is_energy_estimate: ({ isEnergyEstimate }) => isEnergyEstimate,
  is_prorated: ({ isProrated }) => isProrated,
  main_cause: findMainCause,
};

const toCells = <T>(columns: Columns<T>, row: T) => Object.values(columns).map((read) => read(row));

const CSV: PastJobFormat<Cell[]> = {
  defaultCount: Infinity,
  metrics: ['SM_UTIL_CORRECTED', 'SM_UTIL'],
  toRow: (job) => toCells(JOB_COLUMNS, job),
  *write({ rows, users }) {
    yield csvLines([Object.keys(rows ? JOB_COLUMNS : USER_COLUMNS)]);
    yield* inChunks(rows ?? users.map((total) => toCells(USER_COLUMNS, total)), csvLines);
  },
};

export const PAST_JOB_FORMATS = { text: TEXT, json: JSON_FORMAT, csv: CSV };
