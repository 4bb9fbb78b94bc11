import { faultsAt, type Host } from '../../feeds/feed.ts';
import { unknown } from '../../text/meters.ts';
import { dim, fit, styled, type Rich } from '../../text/spans.ts';
import type { Field } from '../../widgets/table.ts';
import { shortName } from '../gpus/columns.ts';
import { findWorstGpu, recentEvent, stateCell } from '../gpus/state-words.ts';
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

const getKind = ({ gpu }: GpuSummary) =>
  faultsAt(gpu.host, gpu.target.device)[0]?.name ?? recentEvent(gpu)?.name ?? gpu.verdicts[0]?.kind;

/** That GPU's state, and which it is, or how many are like it. */
function state(row: HostRow): Rich {
  const gpu = findWorstGpu(row.summaries.map((summary) => summary.gpu));
  const worst = row.summaries.find((summary) => summary.gpu === gpu);
  const [warning] = row.host.warnings ?? [];
  if (warning && worst?.status !== GPU_STATUSES.faulty) return styled('danger', `! ${warning}`);
  if (!worst) return dim('no GPUs');
  if (worst.status === GPU_STATUSES.free) return dim('free');
  const alike = row.summaries.filter((summary) => getKind(summary) === getKind(worst)).length;
  const which =
    alike > 1 && worst.gpu.holdsUp === 0
      ? `${alike} GPUs `
      : row.summaries.length > 1 && `GPU ${worst.gpu.target.device.index} `;
  return [which && dim(which), stateCell(worst.gpu)];
}

const listUsers = ({ summaries }: HostRow) =>
  [...new Set(summaries.flatMap(({ gpu }) => gpu.jobs.flatMap(({ user }) => user ?? [])))].join(
    ',',
  );

function figure(
  header: string,
  width: number,
  rank: number,
  order: (totals: Totals) => number | undefined,
  cell: (totals: Totals) => Rich,
): Field<HostRow> {
  return {
    id: header,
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
  { id: 'HOST', header: 'HOST', width: 8, cell: ({ key }) => styled('strong', key),
    order: ({ key }) => key.replace(/\d+/g, (digits) => digits.padStart(12, '0')) },
  { id: 'GPUS', header: 'GPUS', width: 8, cell: cells, isDescending: true, order: ({ totals }) => totals.busy },
  figure('RAW', 5, 0, ({ raw }) => raw, ({ raw }) => percentCell(raw, 'dim')),
  figure('CORRECTED', 9, 0, ({ corrected }) => corrected, ({ corrected }) => percentCell(corrected, 'corrected')),
  figure('TENSOR', 6, 3, ({ tensor }) => tensor?.value, ({ tensor }) => shareCell(tensor)),
  figure('FREE', 4, 6, ({ free }) => free, ({ free }) => styled(free > 0 ? undefined : 'dim', String(free))),
  figure('kW', 5, 5, ({ watts }) => watts?.value, ({ watts }) => kilowattsCell(watts)),
  figure('TEMP', 4, 7, ({ hottest }) => hottest, ({ hottest }) => hottest === undefined ? unknown(undefined) : `${hottest.toFixed(0)}°C`),
  { id: 'STATE', header: 'STATE', width: 22, upTo: 30, rank: 1, cell: state, isDescending: true, order: ({ trouble }) => trouble },
  { id: 'CARD', header: 'CARD', width: 8, upTo: 12, rank: 8, cell: nameCards, order: (row) => nameCards(row, Infinity) },
  { id: 'USERS', header: 'USERS', width: 10, upTo: 40, rank: 4, cell: listUsers, order: (row) => listUsers(row) || undefined },
];
