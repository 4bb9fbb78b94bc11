import { sumKnown } from '../../../base/numbers.ts';
import { formatBytes } from '../../../base/units.ts';
import { totalLoss, type JobSummary } from '../../../insight/jobs.ts';
import { getMetric } from '../../../model/metrics.ts';
import { arrangeRows, toList, type Field } from '../../state/table.ts';
import type { TableState } from '../../state/ui-state.ts';
import { shortenCommand, unknown } from '../../text/meters.ts';
import { dim, styled, type Rich } from '../../text/spans.ts';
import { verdictBadge, verdictWords } from '../gpus/state-words.ts';
import { shareCell, totalCell } from '../hosts/totals.ts';

const sumMemory = ({ gpus }: JobSummary) => sumKnown(gpus.map(({ uses }) => uses.at(-1)?.bytes));

function tensorShare({ usage }: JobSummary) {
  const figure = usage?.figures.get(getMetric('ANY_TENSOR_UTIL_OF_PEAK'));
  return sumKnown([figure?.mean], figure?.isUpperBound);
}

/** The first, and how many more. */
const hostsCell = ({ hosts: [first, ...others] }: JobSummary): Rich => [
  first,
  others.length > 0 && dim(` +${others.length}`),
];

// prettier-ignore
const JOB_FIELDS: readonly Field<JobSummary>[] = [
  { header: 'USER', width: 8, upTo: 12, cell: ({ user }) => user ?? unknown(undefined), order: ({ user }) => user ?? undefined },
  { header: 'JOB', width: 12, upTo: 22, cell: ({ label }) => label, order: ({ label }) => label },
  { header: 'GPUS', width: 4, align: 'right', isDescending: true,
    cell: ({ gpus }) => styled('strong', String(gpus.length)), order: ({ gpus }) => gpus.length },
  { header: 'VERDICT', width: 16, upTo: 20, rank: 1, isDescending: true, order: totalLoss,
    cell: ({ verdicts: [first] }, room) => first ? verdictBadge(first, room) : unknown(undefined) },
  { header: 'TENSOR', width: 7, align: 'right', rank: 2, isDescending: true,
    cell: (job) => shareCell(tensorShare(job)), order: (job) => tensorShare(job)?.value },
  { header: 'MEMORY', width: 7, align: 'right', rank: 4, isDescending: true,
    cell: (job) => totalCell(sumMemory(job), formatBytes, 'memory'), order: (job) => sumMemory(job)?.value },
  { header: 'HOSTS', width: 12, upTo: 20, rank: 3, isDescending: true, cell: hostsCell, order: ({ hosts }) => hosts.length },
  { header: 'COMMAND', width: 20, upTo: 4096, rank: 5,
    cell: ({ command }, room) => command === null ? unknown(undefined) : shortenCommand(command, room), order: ({ command }) => command ?? undefined },
];

const listTexts = ({ user, label, owner, command, hosts, verdicts }: JobSummary) => [
  user,
  label,
  owner,
  command,
  ...hosts,
  ...verdicts.map(verdictWords),
];

export const arrangeJobs = (jobs: readonly JobSummary[], state: TableState) => ({
  fields: JOB_FIELDS,
  ...toList(arrangeRows(jobs, JOB_FIELDS, state, listTexts), state.cursor),
});
