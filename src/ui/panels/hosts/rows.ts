import { memoize } from '../../../base/memoize.ts';
import type { JobSummary } from '../../../insight/jobs.ts';
import type { Precision } from '../../../model/cards.ts';
import { processesOn } from '../../../model/frame.ts';
import { describeOwner, userName } from '../../../model/job.ts';
import { faultsAt, type Host } from '../../feeds/feed.ts';
import { arrangeRows, toList } from '../../state/table.ts';
import type { UiState } from '../../state/ui-state.ts';
import { listTargetRows, type TargetRow } from '../gpus/rows.ts';
import { recentEvent, verdictWords } from '../gpus/state-words.ts';
import { HOST_FIELDS, type HostRow } from './columns.ts';
import { DOWN_SEVERITY, summarizeGpu, sumTotals } from './gpu-summary.ts';

function buildHostRow(
  gpus: readonly TargetRow[],
  host: Host,
  precision: Precision | undefined,
): HostRow {
  const summaries = gpus.map((gpu) => summarizeGpu(gpu, precision));
  const worst = Math.max(0, ...summaries.map(({ status }) => status.trouble));
  // A GPU that was lost is still worth seeing, once its host has gone down too.
  const trouble = Math.max(worst, (host.trouble ?? host.warnings?.[0]) ? DOWN_SEVERITY : 0);
  return {
    key: host.name,
    host,
    summaries,
    totals: sumTotals(host.trouble ? [] : summaries),
    trouble,
  };
}

const summarizeFleet = memoize(
  (
    hosts: readonly Host[],
    jobs: readonly JobSummary[],
    spanMs: number,
    precision: Precision | undefined,
  ) => {
    const rows = hosts.map((host) =>
      buildHostRow(listTargetRows(host, jobs, spanMs).gpus, host, precision),
    );
    return {
      rows,
      totals: sumTotals(rows.flatMap((row) => (row.host.trouble ? [] : row.summaries))),
    };
  },
);

/** All that a filter finds a host by. */
const listTexts = ({ host, summaries }: HostRow) => [
  host.name,
  host.trouble && `down ${host.trouble}`,
  ...(host.warnings ?? []),
  ...(host.trouble ? [] : summaries).flatMap(({ gpu, statuses }) => [
    gpu.target.device.name,
    ...statuses.map(({ word }) => word),
    recentEvent(gpu)?.name,
    ...faultsAt(host, gpu.target.device).map(({ name }) => name),
    ...gpu.verdicts.map(verdictWords),
    ...processesOn(gpu.target.device).flatMap((each) => [
      userName(each),
      describeOwner(each),
      each.command,
    ]),
  ]),
];

/** Several hosts at a glance. The totals are of all that answer, whatever the filter. */
export function buildFleet(hosts: readonly Host[], jobs: JobSummary[], ui: UiState) {
  const { rows, totals } = summarizeFleet(hosts, jobs, ui.spanMs, ui.precision);
  const { hosts: state } = ui.tables;
  return {
    totals,
    hosts: {
      fields: HOST_FIELDS,
      ...toList(arrangeRows(rows, HOST_FIELDS, state, listTexts), state.cursor),
    },
  };
}

export type Fleet = ReturnType<typeof buildFleet>;
