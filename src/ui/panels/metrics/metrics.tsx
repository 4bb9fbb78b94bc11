import { formatSeconds } from '../../../base/units.ts';
import { columnsOf, isUpperBound, meanUpToNow } from '../../../insight/subject.ts';
import { correctedFormOf, type Quantity } from '../../../model/quantities.ts';
import { innerSize, lanesFor, METRIC_LANE_WIDTH } from '../../layout.ts';
import { useScene } from '../../state/hooks.ts';
import { formatAmount, reading, sparkline, styleOf } from '../../text/meters.ts';
import { dim, styled } from '../../text/spans.ts';
import type { Style } from '../../text/theme.ts';
import { panelTitle, type PanelPlace } from '../../widgets/panel.tsx';
import { TablePanel } from '../../widgets/table-panel.tsx';
import type { Column } from '../../widgets/table.ts';
import type { TargetRow } from '../gpus/rows.ts';
import { readerOf } from './rows.ts';

/** The history has a mark for each second. */
const MARK_MS = 1000;

function metricColumns(row: TargetRow, metrics: readonly Quantity[]): Column<Quantity>[] {
  const subjectFor = (of: Quantity) => ({ ...row, target: readerOf(of, row.target) });
  const figure = (of: Quantity | undefined, style?: Style) =>
    of &&
    reading(meanUpToNow(subjectFor(of), of), (value) =>
      styled(style, `${isUpperBound(row, of) ? '≤' : ''}${formatAmount(value, of.unit)}`),
    );
  const history = (of: Quantity, width: number) => {
    const past = { ...subjectFor(of), fromMs: row.toMs - width * MARK_MS };
    const columns = columnsOf(past, correctedFormOf(of) ?? of, width);
    const top = of.unit === '%' ? 100 : Math.max(1, ...columns.map(({ most }) => most || 0));
    return sparkline(columns, top, styleOf(of));
  };
  const hasCorrected = metrics.some(correctedFormOf);
  const columns: (Column<Quantity> | false)[] = [
    {
      header: '',
      width: 16,
      upTo: Math.max(...metrics.map(({ label }) => label.length)),
      cell: ({ label }) => label,
    },
    {
      header: hasCorrected ? styled('raw', 'RAW') : 'MEAN',
      width: 7,
      align: 'right',
      cell: (of) => figure(of, correctedFormOf(of) && 'raw'),
    },
    hasCorrected && {
      header: styled('corrected', 'CORR'),
      width: 6,
      align: 'right',
      cell: (of) => figure(correctedFormOf(of), 'corrected'),
    },
    {
      header: (room) => dim(`last ${room} s`),
      width: 9,
      upTo: 60,
      align: 'right',
      rank: 1,
      cell: history,
    },
  ];
  return columns.filter((column) => column !== false);
}

/** The chosen metrics of the chosen GPU or slice, over the span. */
export function MetricsPanel(place: PanelPlace) {
  const { subject, metrics, view } = useScene();
  const { area } = place;
  return (
    <TablePanel
      area={area}
      title={panelTitle(place, 'Metrics')}
      note={subject && dim(`mean of ${formatSeconds(subject.toMs - subject.fromMs)}`)}
      columns={subject ? metricColumns(subject, metrics) : []}
      rows={subject ? metrics : []}
      cursor={view.metricRow}
      lanes={lanesFor(metrics.length, innerSize(area), METRIC_LANE_WIDTH)}
      mark={area.isFocused ? 'pointer' : undefined}
      isFaded={() => Boolean(subject?.host.trouble)}
      empty={subject && dim(' Press m to pick metrics.')}
      onSelect={(_, index) => ({ focus: 'metrics', metricRow: index })}
    />
  );
}
