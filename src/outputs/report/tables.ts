// The tables that the text and the page share.
import { clamp, groupBy, maxBy, sumKnown, type Estimate } from '../../base/numbers.ts';
import { plural, truncate } from '../../base/text.ts';
import {
  clockFor,
  formatBytes,
  formatEnergy,
  formatLength,
  formatNumber,
  MIB,
} from '../../base/units.ts';
import { lengthOf } from '../../history/intervals.ts';
import { totalLoss, type JobSummary } from '../../insight/jobs.ts';
import { nameRun, type Change, type Comparison } from '../../insight/report/compare.ts';
import { listLabels, namePlaces, wallTimeFrom, type Event } from '../../insight/report/events.ts';
import type { DeviceReport, Report } from '../../insight/report/report.ts';
import { measureEnergy, measureFigure, querySummary, type Figure } from '../../insight/subject.ts';
import { splitTime, type Usage } from '../../insight/usage.ts';
import { verdictCell } from '../../insight/verdict-text.ts';
import type { Precision } from '../../model/cards.ts';
import { getMetric, speedMetrics } from '../../model/metrics.ts';
import { figure } from '../text/table.ts';
import { timeShares } from './rows.ts';

export interface Table {
  /** One that starts with `>` marks a column of numbers. */
  headers: string[];
  rows: string[][];
  /** Goes under it. */
  note?: string | undefined;
}

const MAX_COMMAND_LENGTH = 60;

/** Drops the columns of which nothing is known, as TFLOP/s in an old recording. */
function withoutUnknowns({ headers, rows }: Table): Table {
  const isKept = (_: string, column: number) => rows.some((row) => row[column] !== '-');
  return { headers: headers.filter(isKept), rows: rows.map((row) => row.filter(isKept)) };
}

export const unitText = (unit: string) => ({ C: '°C', '#': '' })[unit] ?? unit;

const numberText = (value: number, unit: string) =>
  unit === '%' || unit === 'TFLOP/s' ? value.toFixed(1) : formatNumber(value);

const figureText = (found: Figure | undefined, field: 'mean' | 'min' | 'max' = 'mean') =>
  found ? (found.isUpperBound ? '≤' : '') + numberText(found[field], found.metric.unit) : '-';

const workMetrics = (precision: Precision | undefined) => [
  getMetric('SM_UTIL_CORRECTED'),
  ...speedMetrics(precision),
];
const workHeaders = (precision: Precision | undefined) => [
  '>SM %',
  '>Tensor %',
  '>Bandwidth %',
  ...(precision ? [`>${precision} TFLOP/s`] : []),
];
const usageCells = (usage: Usage | undefined, precision: Precision | undefined) =>
  workMetrics(precision).map((metric) => figureText(usage?.figures.get(metric)));
const timeCells = (usage: Usage | undefined) =>
  usage ? timeShares(splitTime(usage)) : ['-', '-', '-'];

/** `0–3`, or `node1: 0–3`, or `32 on 4 hosts`. */
function gpusCell({ hosts, gpus }: JobSummary, namesHost: boolean): string {
  if (hosts.length > 1) return `${gpus.length} on ${hosts.length} hosts`;
  return `${namesHost ? `${hosts.join()}: ` : ''}${listLabels(gpus.map(({ label }) => label))}`;
}

/** The largest so many by GPU-hours, the worst first. */
export const rankJobs = (jobs: readonly JobSummary[], max = Infinity) =>
  jobs
    .toSorted((a, b) => b.hours.held - a.hours.held)
    .slice(0, max)
    .sort((a, b) => totalLoss(b) - totalLoss(a));

/** Of a report, or of the jobs that run now. Speeds are for one GPU. */
export function jobsTable(
  jobs: readonly JobSummary[],
  precision: Precision | undefined,
  report?: Report,
): Table {
  const namesHost = new Set(jobs.flatMap(({ hosts }) => hosts)).size > 1;
  const headers = [
    'ID',
    'User',
    'GPUs',
    'Verdict',
    '>Working',
    ...workHeaders(precision),
    '>Memory',
    '>Start-up',
    '>Length',
    'From',
    'Command',
  ];
  const rows = jobs.map((job) => {
    const bytes = sumKnown(
      job.gpus.map(({ uses }) => maxBy(uses, (use) => use.peakBytes ?? 0)?.peakBytes),
    );
    return [
      job.label.startsWith('pod ') ? job.label.slice(4) : job.id,
      job.user ?? 'unknown',
      gpusCell(job, namesHost) + (job.isShared ? ', shared' : ''),
      verdictCell(job.verdicts) || 'unknown',
      timeCells(job.usage)[0] ?? '-',
      ...usageCells(job.usage, precision),
      bytes ? bytes.sign + formatBytes(bytes.value) : '-',
      report ? figure(job.startupMs, formatLength) : '-',
      formatLength(job.endTimeMs - job.startTimeMs),
      report
        ? clockFor(Math.max(report.lengthMs, report.endTimeMs - job.startTimeMs))(job.startTimeMs)
        : '-',
      truncate(job.command ?? 'no process was visible', MAX_COMMAND_LENGTH),
    ];
  });
  const leftOut = (report?.jobs.length ?? 0) - jobs.length;
  const note =
    leftOut > 0 ? `${plural(leftOut, 'smaller job')} left out; --format json has more.` : undefined;
  return { ...withoutUnknowns({ headers, rows }), note };
}

export function overviewTable({ devices, precision }: Report): Table {
  const headers = [
    'GPU',
    '>Working',
    '>Throttled',
    '>Idle',
    ...workHeaders(precision),
    '>Energy',
    '>Peak memory',
    'Verdict',
  ];
  const rows = devices.map(({ hostLabel, label, subject, usage, verdicts }) => {
    const energy = subject.target.slice ? undefined : measureEnergy(subject);
    return [
      `${hostLabel} ${label}`.trimStart(),
      ...timeCells(usage),
      ...usageCells(usage, precision),
      energy ? (energy.isEstimate ? '~' : '') + formatEnergy(energy.joules) : '-',
      figure(querySummary(subject, getMetric('MEMORY_USED'))?.max, (mib) => formatBytes(mib * MIB)),
      verdictCell(verdicts) || '-',
    ];
  });
  return withoutUnknowns({ headers, rows });
}

export const figuresTable = ({ figures }: DeviceReport): Table => ({
  headers: ['Over the whole recording', '>Mean', '>Min', '>Max', 'Unit'],
  rows: figures.map((found) => [
    found.metric.label,
    ...(['mean', 'min', 'max'] as const).map((field) => figureText(found, field)),
    unitText(found.metric.unit),
  ]),
});

export function phasesTable(
  { lengthMs, precision }: Report,
  { subject: { timeline }, phases }: DeviceReport,
): Table {
  const rows = phases.map(({ span, subject, verdicts }) => [
    clockFor(lengthMs)(wallTimeFrom(timeline, span.fromMs)),
    formatLength(lengthOf(span)),
    figureText(measureFigure(subject, getMetric('BUSY'))),
    ...workMetrics(precision).map((metric) => figureText(measureFigure(subject, metric))),
    verdictCell(verdicts) || '-',
  ]);
  return withoutUnknowns({
    headers: ['From', '>Length', '>Busy %', ...workHeaders(precision), 'Verdict, of the phase'],
    rows,
  });
}

export function hoursTable({ users }: Report, max: number): Table {
  const decimals = clamp(3 - Math.floor(Math.log10(users[0]?.held ?? 1)), 0, 5);
  const rows = users
    .slice(0, max)
    .map(({ user, held, used, idle }) => [
      user ?? 'unknown',
      held.toFixed(decimals),
      ...[used, idle].map((hours) => (used + idle > 0 ? hours.toFixed(decimals) : '-')),
    ]);
  const note =
    users.length > max ? `${plural(users.length - max, 'other user')} left out.` : undefined;
  return { headers: ['User', '>Held', '>Used', '>Idle'], rows, note };
}

/** What happened to several GPUs at once. */
type EventGroup = [Event, ...Event[]];

/** Two GPUs' events are one if they start and end within this time, or this share of their length. */
const AT_ONCE = { ms: 3000, share: 0.1 };
/** The texts of these differ from GPU to GPU only in their figures. */
const MEASURED: Event['kind'][] = ['throttling', 'straggler', 'memory-growth'];

function isAtOnce(a: Event, b: Event): boolean {
  const slack = Math.max(AT_ONCE.ms, AT_ONCE.share * Math.min(lengthOf(a), lengthOf(b)));
  return Math.abs(a.offsetMs - b.offsetMs) <= slack && Math.abs(lengthOf(a) - lengthOf(b)) <= slack;
}

/** The longest so many of each kind, by time. The table of jobs says when processes came and left. */
export function groupEvents({ events }: Report, max: number) {
  const listed = events.filter(({ kind }) => kind !== 'process');
  const all = groupBy(listed, ({ kind, text, cause }) =>
    MEASURED.includes(kind) || cause ? kind : text,
  ).flatMap((alike) => {
    const groups: EventGroup[] = [];
    for (const event of alike) {
      const known = groups.findLast(
        ([first]) => isAtOnce(first, event) && first.device !== event.device,
      );
      if (!known?.push(event)) groups.push([event]);
    }
    return groups;
  });
  const shown = groupBy(all, ([{ kind }]) => kind)
    .flatMap((ofKind) => ofKind.sort(([a], [b]) => lengthOf(b) - lengthOf(a)).slice(0, max))
    .sort(([a], [b]) => events.indexOf(a) - events.indexOf(b));
  return { shown, leftOut: all.length - shown.length };
}

export function eventsTable(
  report: Report,
  { shown, leftOut }: ReturnType<typeof groupEvents>,
): Table {
  const rows = shown.map((group) => {
    const [first] = group;
    const lengthMs = Math.max(...group.map(lengthOf));
    const hosts = [...new Set(group.map(({ host }) => host.host))];
    const isAlike = group.every(({ text }) => text === first.text);
    return [
      clockFor(report.lengthMs)(first.timeMs),
      lengthMs > 0 ? formatLength(lengthMs) : '',
      namePlaces(group.flatMap(({ device }) => device ?? [])) ||
        (hosts.length > 1 ? `${hosts.length} hosts` : hosts.join()),
      first.text + (isAlike ? '' : ', and the others likewise'),
    ];
  });
  const note =
    leftOut > 0
      ? `${plural(leftOut, 'shorter event')} left out; --format json has more.`
      : undefined;
  return { headers: ['Time', '>Length', 'Where', 'What'], rows, note };
}

function changeText({ changePercent: percent, isSlight, isRough }: Change): string {
  if (Number.isNaN(percent) || isSlight) return '-';
  if (!Number.isFinite(percent)) return 'from 0';
  const size = Math.abs(percent).toFixed(Math.abs(percent) < 10 ? 1 : 0);
  const sign = Number(size) === 0 ? '' : percent < 0 ? '−' : '+';
  return `${isRough ? '~' : ''}${sign}${size}%`;
}

/** Each once. */
export const listDifferences = ({ differences }: Comparison) =>
  differences.filter(({ sameAs }) => !sameAs);

export function differencesTable(comparison: Comparison): Table {
  const letters = comparison.runs.map((_, n) => nameRun(n));
  const changes =
    letters.length > 2 ? letters.slice(1).map((letter) => `A to ${letter}`) : ['Change'];
  const cell = (found: Estimate | undefined, unit: string) => {
    if (!found) return '-';
    return found.sign + numberText(unit === 'kWh' ? 1000 * found.value : found.value, unit);
  };
  return {
    headers: ['Figure', ...[...letters, ...changes].map((header) => `>${header}`), 'Unit'],
    rows: listDifferences(comparison).map((row) => [
      row.label,
      ...row.values.map((value) => cell(value, row.unit)),
      ...row.changes.map(changeText),
      row.unit === 'kWh' ? 'Wh' : unitText(row.unit),
    ]),
    note: 'Rates and shares are for one GPU, after start-up. Slight or unknown figures get no change.',
  };
}
