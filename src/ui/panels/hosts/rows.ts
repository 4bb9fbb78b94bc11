import { memoize } from '../../../base/memoize.ts';
import type { JobSummary } from '../../../insight/jobs.ts';
import type { Precision } from '../../../model/cards.ts';
import { processesOn } from '../../../model/frame.ts';
import { describeOwner, userName } from '../../../model/job.ts';
import { faultsAt, type Host } from '../../feeds/feed.ts';
import { arrangeRows, listOf } from '../../state/table.ts';
import type { View } from '../../state/view.ts';
import { listTargets, type TargetRow } from '../gpus/rows.ts';
import { recentEvent, verdictWords } from '../gpus/state-words.ts';
import { arrangeJobs } from '../jobs/rows.ts';
import { HOST_FIELDS, type HostRow } from './columns.ts';
import { DOWN_TROUBLE, glanceAt, totalsOf } from './gpu-summary.ts';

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

/** All that a filter finds a host by. */
const listTexts = ({ host, glances }: HostRow) => [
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
];

/** Several hosts at a glance. The totals are of all that answer, whatever the filter. */
export function fleetOf(hosts: readonly Host[], jobs: JobSummary[], view: View) {
  const { rows, totals } = surveyOf(hosts, jobs, view.spanMs, view.precision);
  const onlyJob = jobs.find(({ key }) => key === view.onlyJob);
  const ofJob = rows.filter(
    ({ host }) => onlyJob?.gpus.some(({ timeline }) => timeline === host.timeline) ?? true,
  );
  const { hosts: state } = view.tables;
  return {
    totals,
    hosts: {
      fields: HOST_FIELDS,
      ...listOf(arrangeRows(ofJob, HOST_FIELDS, state, listTexts), state.cursor),
    },
    jobs: arrangeJobs(jobs, view.tables.jobs),
    onlyJob,
  };
}

export type Fleet = ReturnType<typeof fleetOf>;
