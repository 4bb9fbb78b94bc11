import { memoize } from '../../../base/memoize.ts';
import type { Job } from '../../../history/jobs.ts';
import type { JobSummary } from '../../../insight/jobs.ts';
import { describeOwner, isDesktop, userName } from '../../../model/job.ts';
import { isChosen, type ProcessChoice } from '../../../sources/select.ts';
import type { Host } from '../../feeds/feed.ts';
import { arrangeRows, toList } from '../../state/table.ts';
import type { TableState, UiState } from '../../state/ui-state.ts';
import { verdictWords } from '../gpus/state-words.ts';
import { groupByProcess, labelPlace, listProcesses, type GpuProcess } from '../processes/rows.ts';
import { getWorkers, HOSTS_ID, JOB_FIELDS, type JobRow } from './columns.ts';

/** The history knows the jobs of the latest processes. An earlier one goes by the jobs that its GPU had. */
function findJob(placed: GpuProcess, byJob: ReadonlyMap<Job, JobSummary>): JobSummary | undefined {
  const { host, device, process } = placed;
  const known = host.timeline.jobs.getJob(process);
  if (known && byJob.has(known)) return byJob.get(known);
  if (isDesktop(process, device)) return undefined;
  const there = [...byJob].filter(([, { gpus }]) =>
    gpus.some(({ timeline, label }) => timeline === host.timeline && label === labelPlace(placed)),
  );
  const find = (field: 'pid' | 'parentPid') =>
    there.find(([job]) => job.process?.[field] === process[field]);
  return (there.length === 1 ? there[0] : (find('pid') ?? find('parentPid')))?.[1];
}

/** A process's start tells it from a later one with its PID. */
const keyProcess = ({ host, process }: GpuProcess) =>
  `${host.name} ${process.pid} ${process.startTicks}`;

/** A row for each job of these hosts, and for each process that is in none, as far as the flags allow. */
const listTopRows = memoize(
  (
    all: readonly Host[],
    open: Host | undefined,
    jobs: readonly JobSummary[],
    only: ProcessChoice,
  ): JobRow[] => {
    const own = jobs.filter(
      ({ gpus }) => !open || gpus.some(({ timeline }) => timeline === open.timeline),
    );
    const byJob = new Map(
      own.flatMap((summary) =>
        summary.gpus.flatMap(({ uses }) => uses.map(({ job }) => [job, summary])),
      ),
    );
    const members = new Map<JobSummary | undefined, GpuProcess[]>();
    for (const placed of (open ? [open] : all.filter(({ trouble }) => !trouble)).flatMap((host) =>
      listProcesses(host),
    )) {
      if (!isChosen(placed.process, only)) continue;
      const job = findJob(placed, byJob);
      if (!members.get(job)?.push(placed)) members.set(job, [placed]);
    }
    const lone = open ? groupByProcess(members.get(undefined) ?? []) : [];
    return [
      ...own
        .filter((job) => members.has(job) || !(only.user ?? only.pid))
        .map((job) => ({
          key: job.key,
          kind: 'job' as const,
          job,
          processes: members.get(job) ?? [],
        })),
      ...lone.map((processes) => ({
        key: keyProcess(processes[0]),
        kind: 'process' as const,
        job: undefined,
        processes,
      })),
    ];
  },
);

const listTexts = ({ job, processes }: JobRow) => [
  ...(job ? [job.label, job.command, ...job.hosts, ...job.verdicts.map(verdictWords)] : []),
  ...processes.flatMap(({ process }) => [
    process.pid,
    userName(process),
    process.command,
    describeOwner(process),
    process.containerId,
    process.podId,
  ]),
];

/** A job's row, and under it those of its ranks and its workers. */
function openRow(row: JobRow): JobRow[] {
  const members = groupByProcess(row.processes).map((processes): JobRow => ({
    key: keyProcess(processes[0]),
    kind: 'member',
    job: row.job,
    processes,
  }));
  const workers: JobRow = {
    key: `${row.key} workers`,
    kind: 'workers',
    job: row.job,
    processes: [],
  };
  return [{ ...row, isOpen: true }, ...members, ...(getWorkers(row)?.count ? [workers] : [])];
}

/** Of the open host, or else of all. No row stands in for a chosen one that has gone. */
export function listJobRows(
  hosts: readonly Host[],
  open: Host | undefined,
  jobs: readonly JobSummary[],
  ui: UiState,
) {
  const all = listTopRows(hosts, open, jobs, ui.only);
  const state: TableState = {
    ...ui.tables.jobs,
    filter: ui.tables[open ? 'jobs' : 'hosts'].filter,
  };
  const top = arrangeRows(all, JOB_FIELDS, state, listTexts);
  const rows = top.flatMap((row) => (ui.openJobs.includes(row.key) ? openRow(row) : row));
  const fields = JOB_FIELDS.filter(({ id, isUsed, rank }) =>
    id === HOSTS_ID ? !open : !isUsed || !rank || all.some(isUsed),
  );
  return { all, top, fields, ...toList(rows, state.cursor, -1) };
}
