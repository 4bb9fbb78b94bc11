import { sumKnown } from '../../../base/numbers.ts';
import { formatBytes } from '../../../base/units.ts';
import { compareNaturally, plural } from '../../../base/text.ts';
import { totalLoss, type JobSummary } from '../../../insight/jobs.ts';
import { listLabels } from '../../../insight/report/events.ts';
import { describeOwner, userName } from '../../../model/job.ts';
import { isLatest } from '../../feeds/feed.ts';
import { shortenCommand, totalCell, unknown } from '../../text/meters.ts';
import { dim, type Rich } from '../../text/spans.ts';
import { rankVerdicts, verdictCell } from '../gpus/state-words.ts';
import {
  labelPlace,
  PROCESS_FIELDS,
  type ProcessField,
  type ProcessGroup,
} from '../processes/rows.ts';

export interface JobRow extends ProcessGroup {
  key: string;
  /** A `member` is a process of the job above it. A lone `process` is in no job, as those of a desktop are. */
  kind: 'job' | 'member' | 'workers' | 'process';
  job: JobSummary | undefined;
  isOpen?: boolean;
}

const getJob = ({ kind, job }: JobRow) => (kind === 'job' ? job : undefined);

/** They are known only of the latest window, and only while the job's GPU loses time. */
export const getWorkers = ({ job, processes: [first] }: JobRow) =>
  !first || isLatest(first.host) ? job?.workers : undefined;

const getProcess = (row: JobRow) => {
  const job = getJob(row);
  return job ? job.gpus[0]?.uses[0]?.job.process : row.processes[0]?.process;
};

const listPlaces = (row: JobRow) =>
  [...new Set(getJob(row)?.gpus.map(({ label }) => label) ?? row.processes.map(labelPlace))].sort(
    compareNaturally,
  );

function gpusCell(row: JobRow, room: number): Rich {
  const [job, list] = [getJob(row), listLabels(listPlaces(row)).replaceAll(' ', '')];
  return job && (job.hosts.length > 1 || list.length > room)
    ? plural(job.gpus.length, 'GPU')
    : list;
}

const listHosts = (row: JobRow) =>
  getJob(row)?.hosts ?? row.processes.slice(0, 1).map(({ host }) => host.name);

function hostsCell(row: JobRow): Rich {
  const [first, ...others] = listHosts(row);
  return [first, others.length > 0 && dim(` +${others.length}`)];
}

const getUser = (row: JobRow) => {
  const process = getProcess(row);
  return (process && userName(process)) ?? undefined;
};

const getOwner = (row: JobRow) => {
  const process = row.kind === 'member' ? undefined : getProcess(row);
  return process && describeOwner(process)?.replace(/^job /, '');
};

const getCommand = (row: JobRow) => getJob(row)?.command ?? getProcess(row)?.command ?? undefined;

function commandCell(row: JobRow, room: number): Rich {
  const [command, rank] = [
    getCommand(row),
    row.kind === 'member' ? getProcess(row)?.rank : undefined,
  ];
  const lead = rank === undefined ? '' : `rank ${rank}  `;
  if (row.job && !getProcess(row)) return dim('hidden from here');
  return [
    lead,
    command === undefined ? unknown(undefined) : shortenCommand(command, room - lead.length),
  ];
}

/** The row of a job's workers, which use no GPU. */
export function describeWorkers(row: JobRow): { after: number; text: Rich } | undefined {
  const workers = row.kind === 'workers' && getWorkers(row);
  if (!workers) return undefined;
  const { count, cpuPercent } = workers;
  return {
    after: 1,
    text: `${plural(count, 'worker')} on the host, at ${(cpuPercent / count).toFixed(0)}% CPU each`,
  };
}

function userCell(row: JobRow): Rich {
  if (row.kind === 'member' || row.kind === 'workers') return dim('  └');
  return [
    dim(row.kind === 'process' ? '  ' : row.isOpen ? '▾ ' : '▸ '),
    getUser(row) ?? unknown(undefined),
  ];
}

/** A job whose processes cannot be seen still has its memory on the GPU. */
function withHiddenMemory(field: ProcessField): ProcessField<JobRow> {
  if (field.id !== 'GPU MEM') return field;
  const sum = (row: JobRow) =>
    row.processes.length > 0
      ? undefined
      : sumKnown(getJob(row)?.gpus.map(({ uses }) => uses.at(-1)?.bytes) ?? []);
  return {
    ...field,
    cell: (row, room) => (sum(row) ? totalCell(sum(row), formatBytes) : field.cell(row, room)),
    order: (row) => sum(row)?.value ?? field.order(row),
  };
}

export const HOSTS_ID = 'HOSTS';

// prettier-ignore
export const JOB_FIELDS: readonly ProcessField<JobRow>[] = [
  { id: 'USER', header: 'USER', width: 8, upTo: 14, cell: userCell, order: getUser },
  { id: 'OWNER', header: 'JOB', width: 6, upTo: 30, rank: 2, cell: getOwner, order: getOwner, isUsed: (row) => getOwner(row) !== undefined },
  { id: 'PID', header: 'PID', width: 7, align: 'right', rank: 5, cell: (row) => getProcess(row)?.pid.toString(), order: (row) => getProcess(row)?.pid },
  { id: HOSTS_ID, header: 'HOSTS', width: 8, upTo: 20, rank: 1, isDescending: true, cell: hostsCell, order: (row) => listHosts(row).length },
  { id: 'GPU', header: 'GPUS', width: 5, upTo: 12, cell: gpusCell, order: (row) => listPlaces(row)[0]?.replace(/\d+/g, (digits) => digits.padStart(4, '0')) },
  ...PROCESS_FIELDS.map(withHiddenMemory),
  { id: 'WORKERS', header: 'WORKERS', width: 7, align: 'right', rank: 6, isDescending: true, order: (row) => getWorkers(row)?.count,
    cell: (row) => row.kind === 'job' && (getWorkers(row)?.count.toString() ?? unknown(undefined)), isUsed: (row) => Boolean(getWorkers(row)?.count) },
  { id: 'STATE', header: 'STATE', width: 12, upTo: 20, rank: 2, isDescending: true,
    cell: (row, room) => row.kind === 'job' && verdictCell(row.job?.verdicts ?? [], room),
    order: ({ job }) => job && 1000 * rankVerdicts(job.verdicts) + totalLoss(job) },
  { id: 'COMMAND', header: 'COMMAND', width: 22, upTo: 4096, cell: commandCell, order: getCommand },
];
