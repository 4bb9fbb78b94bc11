import { groupBy } from '../../base/numbers.ts';
import { sanitize, wrap } from '../../base/text.ts';
import type { JobSummary } from '../../insight/jobs.ts';
import { nameRun, type Comparison } from '../../insight/report/compare.ts';
import { namePlaces } from '../../insight/report/events.ts';
import { explainJobs, isFault, listFindings, type Finding } from '../../insight/report/findings.ts';
import type { DeviceReport, Report } from '../../insight/report/report.ts';
import type { Precision } from '../../model/cards.ts';
import { textTable } from '../text/table.ts';
import { legendFor, listFacts, nameDenominator, sumTotals } from './preface.ts';
import { deviceRows, nameDevice, rowLines } from './rows.ts';
import * as tables from './tables.ts';

const MAX = { eventsOfAKind: 6, jobs: 20, users: 12 };
const MARKS = { fault: '!', error: '!', loss: '*', note: '-' };

function tableLines({ headers, rows, note }: tables.Table): string[] {
  if (rows.length === 0) return [];
  const lines = textTable(headers, rows).split('\n').slice(0, -1);
  return [...lines, ...(note ? [note] : [])].map((line) => `  ${line}`);
}

export const findingLines = (findings: readonly Finding[]) =>
  findings.flatMap(({ level, text, where = '', advice }) => [
    ...wrap(text, `  ${MARKS[level]} `),
    ...wrap(where, '    '),
    ...wrap(advice, '    '),
  ]);

const titled = (title: string, lines: string[]) => (lines.length > 0 ? [title, ...lines] : []);

function deviceBlocks(report: Report, device: DeviceReport): string[][] {
  const title = `${namePlaces([device])}: ${nameDevice(device.subject.target)}`;
  return [
    titled(title, rowLines(deviceRows(device.subject, device.usage, report.precision))),
    tableLines(tables.figuresTable(device)),
    device.phases.length > 1 ? tableLines(tables.phasesTable(report, device)) : [],
  ];
}

/** Blocks of lines, with an empty line between them, and what their marks mean. */
function joined(blocks: string[][]): string {
  const legend = legendFor(blocks.flat().join(' '));
  return [...blocks, legend]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map((line) => `${sanitize(line)}\n`).join(''))
    .join('\n');
}

export function reportText(report: Report): string {
  const totals = groupBy(sumTotals(report), ({ value, isSpeed }) =>
    isSpeed ? 'speed' : value.endsWith('%'),
  ).map((line) => line.map(({ value, label }) => `${value} ${label}`).join(', '));
  const findings = listFindings(report);
  const jobs = tables.jobsTable(tables.rankJobs(report.jobs, MAX.jobs), report.precision, report);
  const events = tables.eventsTable(report, tables.groupEvents(report, MAX.eventsOfAKind));
  return joined([
    [`Report on ${report.name}`, ...listFacts(report).flatMap((line) => wrap(line, '  '))],
    titled('Faults', findingLines(findings.filter(isFault))),
    titled(
      `Jobs${report.jobs.length > 1 ? ', the worst first' : ''}. Figures are of a job's time after start-up.`,
      tableLines(jobs),
    ),
    titled('Findings', findingLines(findings.filter((finding) => !isFault(finding)))),
    titled(
      nameDenominator(report),
      totals.flatMap((line) => wrap(line, '  ')),
    ),
    report.devices.length > 1
      ? titled('GPUs, after start-up', tableLines(tables.overviewTable(report)))
      : [],
    titled('Events', tableLines(events)),
    titled('GPU-hours', tableLines(tables.hoursTable(report, MAX.users))),
    ...report.devices.flatMap((device) => deviceBlocks(report, device)),
  ]);
}

export function jobsText(jobs: readonly JobSummary[], precision?: Precision): string {
  const { headers, rows } = tables.jobsTable(tables.rankJobs(jobs), precision);
  const lines = textTable(headers, rows).split('\n').slice(0, -1);
  return jobs.length > 0
    ? joined([lines, findingLines(explainJobs(tables.rankJobs(jobs, MAX.jobs)))])
    : 'No job holds a GPU.\n';
}

export function comparisonText(comparison: Comparison): string {
  const { runs, findings } = comparison;
  return joined([
    runs.flatMap((run, n) =>
      titled(
        `${nameRun(n)}: ${run.name}`,
        listFacts(run).flatMap((line) => wrap(line, '   ')),
      ),
    ),
    titled('Findings', findingLines(findings)),
    titled('Differences, the largest first', tableLines(tables.differencesTable(comparison))),
  ]);
}
