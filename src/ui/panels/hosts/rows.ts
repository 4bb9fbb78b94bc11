import { memoize, memoizeEach } from '../../../base/memoize.ts';
import type { JobSummary } from '../../../insight/jobs.ts';
import { describeVerdict } from '../../../insight/verdict-text.ts';
import type { Verdict } from '../../../insight/verdicts.ts';
import type { Precision } from '../../../model/cards.ts';
import { processesOn } from '../../../model/frame.ts';
import { describeOwner, userName } from '../../../model/job.ts';
import { faultsAt, type Host } from '../../feeds/feed.ts';
import { hasWords, listOf, sortedBy, type List } from '../../state/table.ts';
import type { Order, View } from '../../state/view.ts';
import { listTargets, type TargetRow } from '../gpus/rows.ts';
import { recentEvent } from '../gpus/state-words.ts';
import { JOB_FIELDS } from '../jobs/rows.ts';
import { HOST_FIELDS, type HostRow } from './columns.ts';
import { DOWN_TROUBLE, glanceAt, totalsOf, type Totals } from './gpu-summary.ts';

/** Several hosts at a glance. */
export interface Fleet {
  /** Of the hosts that answer, whatever is searched for. */
  totals: Totals;
  hosts: List<HostRow>;
  jobs: List<JobSummary>;
  onlyJob: JobSummary | undefined;
}

function hostRowOf(gpus: readonly TargetRow[], host: Host): HostRow {
  const glances = gpus.map(glanceAt);
  const worst = Math.max(0, ...glances.map(({ standing }) => standing.trouble));
  // A GPU that was lost is still worth seeing, once its host has gone down too.
  const trouble = Math.max(worst, (host.trouble ?? host.warnings?.[0]) ? DOWN_TROUBLE : 0);
  return { key: host.name, host, glances, totals: totalsOf(host.trouble ? [] : glances), trouble };
}

const surveyOf = memoize(
  (hosts: readonly Host[], jobs: readonly JobSummary[], spanMs: number, precision: Precision) => {
    const rows = hosts.map((host) =>
      hostRowOf(listTargets(host, jobs, spanMs, precision).gpus, host),
    );
    return { rows, totals: totalsOf(rows.flatMap((row) => (row.host.trouble ? [] : row.glances))) };
  },
);

const verdictWords = (verdict: Verdict) => `${verdict.kind} ${describeVerdict(verdict).short}`;

/** All that a search finds a host by. */
const textOf = memoizeEach(({ host, glances }: HostRow) =>
  [
    host.name,
    host.trouble && `down ${host.trouble}`,
    ...(host.warnings ?? []),
    ...(host.trouble ? [] : glances).flatMap(({ gpu, standings }) => [
      gpu.target.device.name,
      ...standings.map(({ word }) => word),
      recentEvent(gpu)?.name,
      ...faultsAt(host, gpu.target.device).map(({ mark }) => mark),
      ...gpu.verdicts.map(verdictWords),
      ...processesOn(gpu.target.device).flatMap((each) => [
        userName(each),
        describeOwner(each),
        each.command,
      ]),
    ]),
  ].join(' '),
);

const hostsOf = memoize(
  (rows: HostRow[], job: JobSummary | undefined, search: string, order: Order) => {
    const ofJob = job
      ? rows.filter(({ host }) => job.gpus.some(({ timeline }) => timeline === host.timeline))
      : rows;
    const found = search ? ofJob.filter((row) => hasWords([textOf(row)], search)) : ofJob;
    return sortedBy(found, HOST_FIELDS, order);
  },
);

const jobsOf = memoize((jobs: JobSummary[], search: string, order: Order) => {
  const found = jobs.filter(({ user, label, owner, command, hosts, verdicts }) =>
    hasWords([user, label, owner, command, ...hosts, ...verdicts.map(verdictWords)], search),
  );
  return sortedBy(found, JOB_FIELDS, order);
});

export function fleetOf(hosts: readonly Host[], jobs: JobSummary[], view: View): Fleet {
  const { rows, totals } = surveyOf(hosts, jobs, view.spanMs, view.precision);
  const onlyJob = jobs.find(({ key }) => key === view.onlyJob);
  return {
    totals,
    hosts: listOf(hostsOf(rows, onlyJob, view.search, view.hostOrder), view.host),
    jobs: listOf(jobsOf(jobs, view.search, view.jobOrder), view.job),
    onlyJob,
  };
}
