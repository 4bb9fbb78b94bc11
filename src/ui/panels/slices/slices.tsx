import { formatSeconds } from '../../../base/units.ts';
import type { Precision } from '../../../model/cards.ts';
import { isMig, targetLabel } from '../../../model/frame.ts';
import { getMetric } from '../../../model/metrics.ts';
import { innerSize } from '../../layout.ts';
import { select } from '../../state/binding.ts';
import { useViewModel } from '../../state/hooks.ts';
import { reading, unknown } from '../../text/meters.ts';
import { dim, styled } from '../../text/spans.ts';
import { panelTitle, type PanelPlace } from '../../widgets/panel.tsx';
import { TablePanel } from '../../widgets/table-panel.tsx';
import {
  anyHas,
  memoryColumn,
  NOW_RULE,
  spanColumns,
  usersColumn,
  type TargetColumn,
} from '../gpus/columns.ts';
import type { TargetRow } from '../gpus/rows.ts';

const label = ({ target }: TargetRow) => targetLabel(target.device.index, target.slice);
const kind = ({ target: { slice } }: TargetRow) => slice?.profile ?? slice?.name;

function sliceColumns(
  rows: TargetRow[],
  width: number,
  precision: Precision | undefined,
): TargetColumn[] {
  const widest = (text: (row: TargetRow) => string | null | undefined) =>
    Math.max(...rows.map((row) => text(row)?.length ?? 0));
  const hasOwn = rows.some(({ target: { slice } }) => slice && isMig(slice));
  const columns: (TargetColumn | false)[] = [
    {
      header: 'SLICE',
      width: Math.max(5, widest(label)),
      cell: (row) => styled('strong', label(row)),
    },
    {
      header: 'KIND',
      width: Math.max(4, Math.min(14, widest(kind))),
      upTo: widest(kind),
      rank: 5,
      cell: (row) => kind(row) ?? unknown(undefined),
    },
    hasOwn && {
      header: 'SMs',
      width: 3,
      align: 'right',
      rank: 9,
      cell: ({ target }) => reading(target.slice?.smCount, String),
    },
    hasOwn && usersColumn(rows),
    ...(anyHas(rows, getMetric('BUSY')) ||
    rows.some(({ target }) => target.slice?.gpm === 'not-collected')
      ? [...spanColumns(rows, width, precision), NOW_RULE]
      : []),
    memoryColumn(width >= 100 ? 31 : 0),
  ];
  return columns.filter((column) => column !== false);
}

/** A row for each MIG slice, partition or tile. */
export function SlicesPanel(place: PanelPlace) {
  const { slices, subject, ui } = useViewModel();
  const [{ area }, { spanMs, precision }] = [place, ui];
  // The chosen GPU's slices are kept in view.
  const gpu = subject?.target.device.index;
  const own = slices.rows.flatMap(({ target }, n) => (target.device.index === gpu ? n : []));
  const hasMig = slices.rows.some(({ target: { slice } }) => slice && isMig(slice));
  return (
    <TablePanel
      area={area}
      title={panelTitle(place, hasMig ? 'Slices' : 'Subdevices')}
      note={hasMig && dim(`last ${formatSeconds(spanMs)} │ now`)}
      columns={sliceColumns(slices.rows, innerSize(area).width, precision)}
      rows={slices.rows}
      cursor={slices.cursor >= 0 ? slices.cursor : (own[Math.floor(own.length / 2)] ?? 0)}
      mark={slices.cursor >= 0 ? 'pointer' : undefined}
      isFaded={({ host }) => Boolean(host.trouble)}
      onSelect={(row) => ({ focus: 'slices', ...select(row) })}
    />
  );
}
