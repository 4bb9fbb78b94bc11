// How a GPU or job stands, in a few words and a colour.
import { maxBy } from '../../../base/numbers.ts';
import { plural } from '../../../base/text.ts';
import type { JobSummary } from '../../../insight/jobs.ts';
import { describeVerdict, KINDS, orderForTelling } from '../../../insight/verdict-text.ts';
import type { Verdict } from '../../../insight/verdicts.ts';
import { isMig } from '../../../model/frame.ts';
import { programName } from '../../../model/job.ts';
import { faultsAt } from '../../feeds/feed.ts';
import { unknown } from '../../text/meters.ts';
import { dim, styled, type Rich } from '../../text/spans.ts';
import type { Hue } from '../../text/theme.ts';
import { isFreeAt, type TargetRow } from './rows.ts';

/** An error stays on the screen for this long. */
const EVENT_SHOWN_MS = 60_000;

export const SEVERITIES = {
  neutral: { rank: 1, hue: 'dim' },
  healthy: { rank: 2, hue: 'good' },
  warning: { rank: 3, hue: 'amber' },
  fault: { rank: 4, hue: 'red' },
} satisfies Record<string, { rank: number; hue: Hue }>;

/** Verdicts come with the worst first. */
export function rankVerdicts(verdicts: readonly Verdict[]): number {
  const [first] = orderForTelling(verdicts);
  return first ? SEVERITIES[KINDS[first.kind][0]].rank : 0;
}

export function recentEvent({ timeline, target: { device }, toMs }: TargetRow) {
  const events = timeline.getTrack({ device })?.events ?? [];
  return events.findLast(({ atMs }) => atMs <= toMs && atMs > toMs - EVENT_SHOWN_MS)?.event;
}

/** The GPU to look at first: one with a fault, then with the worst verdict, then with a job. */
export function findWorstGpu(rows: readonly TargetRow[]): TargetRow | undefined {
  return maxBy(rows, (row) => {
    if (faultsAt(row.host, row.target.device).length > 0) return SEVERITIES.fault.rank + 2;
    if (recentEvent(row)) return SEVERITIES.fault.rank + 1;
    return rankVerdicts(row.verdicts) + (row.holdsUp > 0 ? 0.6 : row.jobs.length > 0 ? 0.3 : 0);
  });
}

const SCRIPT = /[^\s/=]+\.(py|ipynb|jl|R|sh)(?=\s|$)|(?<=\s-m )\S+/;

/** Its Slurm job or pod, or else its script or program. */
export function nameJobBriefly({ label, command }: Pick<JobSummary, 'label' | 'command'>): string {
  if (!label.startsWith('PID ') || !command) return label.replace(/^(job|pod) /, '');
  return SCRIPT.exec(command)?.[0] ?? programName(command);
}

/** The same, with the arguments that tell one run from the next. */
export function nameJobInFull(job: Pick<JobSummary, 'label' | 'command'>): string {
  const { label, command } = job;
  const start = command?.search(SCRIPT) ?? -1;
  const words = start < 0 ? command?.replace(/^\S*\//, '') : command?.slice(start);
  return label.startsWith('PID ') ? (words ?? label) : `${nameJobBriefly(job)} ${words ?? ''}`;
}

/** Whose a GPU or slice is. */
export function jobCell(row: TargetRow): Rich {
  const { target, jobs } = row;
  const slices = target.slice ? [] : target.device.slices.filter(isMig);
  if (slices.length > 0) return dim(`${slices.length} slices`);
  const [job] = jobs;
  if (!job) return isFreeAt(row) ? dim('free') : unknown(undefined);
  const more = jobs.length > 1 && dim(`+${jobs.length - 1} `);
  return [more, job.user !== null && `${job.user} `, nameJobBriefly(job)];
}

/** Without its figure, where it would not fit with it. */
export function verdictCell(verdicts: readonly Verdict[], room: number): Rich {
  const [verdict] = orderForTelling(verdicts);
  if (!verdict) return unknown(undefined);
  const { short, label, severity } = describeVerdict(verdict);
  if (severity === 'healthy') return styled('good', 'healthy');
  const text = short.length > room ? label : short;
  return severity === 'neutral' ? dim(text) : styled(`figure-${SEVERITIES[severity].hue}`, text);
}

/** The worst fault, or else the main verdict. */
export function stateCell(row: TargetRow, room = Infinity): Rich {
  const { host, target } = row;
  if (host.trouble) return styled('badge-red', 'stale');
  if (target.device.isAsleep) return dim('asleep');
  const [worst, another] = target.slice ? [] : faultsAt(host, target.device);
  if (worst) return styled('badge-red', `!${worst.name}${another ? '+' : ''}`);
  const event = recentEvent(row);
  if (event) return styled('danger', event.name);
  if (isFreeAt(row)) return dim('idle');
  if (row.holdsUp === 0) return verdictCell(row.verdicts, room);
  const style = rankVerdicts(row.verdicts) === SEVERITIES.fault.rank ? 'danger' : 'warning';
  return styled(style, `holds up ${plural(row.holdsUp, 'GPU')}`);
}

/** What a filter finds a verdict by. */
export function verdictWords(verdict: Verdict): string {
  const { short, severity } = describeVerdict(verdict);
  return `${verdict.kind} ${short} ${severity === 'healthy' ? severity : ''}`;
}
