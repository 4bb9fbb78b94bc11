import { jobProcesses, userName } from '../../../model/job.ts';
import { faultsAt, type Host } from '../../feeds/feed.ts';
import type { Field } from '../../state/table.ts';
import { unknown } from '../../text/meters.ts';
import { dim, fit, styled, type Rich } from '../../text/spans.ts';
import { shortName } from '../gpus/columns.ts';
import { recentEvent, stateCell } from '../gpus/state-words.ts';
import { GPU_STATUSES, type GpuSummary, type Totals } from './gpu-summary.ts';
import { kilowattsCell, percentCell, shareCell } from './totals.ts';

export interface HostRow {
  key: string;
  host: Host;
  summaries: GpuSummary[];
  totals: Totals;
  /** That of its worst status. */
  trouble: number;
}

const LEVELS = '▁▂▃▄▅▆▇';
/** With the gap before it. */
export const CELL_WIDTH = 4;

function gpuCell({ status, corrected, busy }: GpuSummary, width: number): Rich {
  const percent = corrected ?? busy;
  if (status.sign)
    return styled(status.style, status === GPU_STATUSES.faulty && width > 1 ? ' ! ' : status.sign);
  if (percent === undefined) return unknown(undefined);
  const level = LEVELS.charAt(Math.round((Math.min(100, percent) / 100) * (LEVELS.length - 1)));
  return styled(status.style, width > 1 ? percent.toFixed(0) : level);
}

/** A figure for each GPU, or a bar where figures do not fit. */
function cells({ summaries }: HostRow, room: number): Rich {
  const width = CELL_WIDTH * summaries.length - 1 <= room ? CELL_WIDTH - 1 : 1;
  return summaries.map((summary, n) => [
    n > 0 && width > 1 && ' ',
    fit(gpuCell(summary, width), width, 'right'),
  ]);
}

/** The GPU to look at first: the one in most trouble, and then the one that loses most. */
export function findWorst({ summaries }: HostRow): GpuSummary | undefined {
  const weight = ({ gpu, status }: GpuSummary) =>
    1e6 * status.trouble +
    (gpu.verdicts[0]?.lossPercent ?? 0) +
    Number(status !== GPU_STATUSES.free);
  return summaries.reduce<GpuSummary | undefined>(
    (worst, summary) => (worst && weight(worst) >= weight(summary) ? worst : summary),
    undefined,
  );
}

const getKind = ({ gpu }: GpuSummary) =>
  faultsAt(gpu.host, gpu.target.device)[0]?.name ?? recentEvent(gpu)?.name ?? gpu.verdicts[0]?.kind;

/** That GPU's state, and which it is, or how many are like it. */
function state(row: HostRow): Rich {
  const worst = findWorst(row);
  const [warning] = row.host.warnings ?? [];
  if (warning && worst?.status !== GPU_STATUSES.faulty) return styled('danger', `! ${warning}`);
  if (!worst) return dim('no GPUs');
  if (worst.status === GPU_STATUSES.free) return styled('corrected', 'free');
  const alike = row.summaries.filter((summary) => getKind(summary) === getKind(worst)).length;
  const which =
    alike > 1 ? `${alike}× ` : row.summaries.length > 1 && `#${worst.gpu.target.device.index} `;
  return [which && dim(which), stateCell(worst.gpu)];
}

function listUsers({ summaries }: HostRow): string {
  const processes = summaries.flatMap(({ gpu }) => jobProcesses(gpu.target));
  const users = processes.flatMap((each) => userName(each) ?? []);
  return [...new Set(users)].join(',');
}

function figure(
  header: string,
  width: number,
  rank: number,
  order: (totals: Totals) => number | undefined,
  cell: (totals: Totals) => Rich,
): Field<HostRow> {
  return {
    header,
    width,
    rank,
    align: 'right',
    isDescending: true,
    order: (row) => order(row.totals),
    cell: (row) => cell(row.totals),
  };
}

const nameCards = ({ summaries }: HostRow, room: number) =>
  [...new Set(summaries.map(({ gpu }) => shortName(gpu.target.device, room)))].join(',');

// prettier-ignore
export const HOST_FIELDS: readonly Field<HostRow>[] = [
  { header: 'HOST', width: 8, cell: ({ key }) => styled('strong', key),
    order: ({ key }) => key.replace(/\d+/g, (digits) => digits.padStart(12, '0')) },
  { header: 'GPUS', width: 8, cell: cells, isDescending: true, order: ({ totals }) => totals.busy },
  figure('RAW', 5, 1, ({ raw }) => raw, ({ raw }) => percentCell(raw, 'raw')),
  figure('CORR', 5, 1, ({ corrected }) => corrected, ({ corrected }) => percentCell(corrected, 'correctedFigure')),
  figure('TENSOR', 6, 3, ({ tensor }) => tensor?.value, ({ tensor }) => shareCell(tensor)),
  figure('FREE', 4, 6, ({ free }) => free, ({ free }) => styled(free > 0 ? 'corrected' : 'dim', String(free))),
  figure('kW', 5, 5, ({ watts }) => watts?.value, ({ watts }) => kilowattsCell(watts)),
  figure('TEMP', 4, 7, ({ hottest }) => hottest, ({ hottest }) => hottest === undefined ? unknown(undefined) : `${hottest.toFixed(0)}°C`),
  { header: 'STATE', width: 20, upTo: 30, cell: state, isDescending: true, order: ({ trouble }) => trouble },
  { header: 'CARD', width: 8, upTo: 12, rank: 8, cell: nameCards, order: (row) => nameCards(row, Infinity) },
  { header: 'USERS', width: 10, upTo: 40, rank: 4, cell: listUsers, order: (row) => listUsers(row) || undefined },
];
