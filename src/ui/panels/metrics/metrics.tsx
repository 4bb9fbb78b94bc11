import { formatSeconds } from '../../../base/units.ts';
import { isUpperBound, meanUpToNow, queryColumns } from '../../../insight/subject.ts';
import { findCorrected, type Metric } from '../../../model/metrics.ts';
import { innerSize, lanesFor, METRIC_LANE_WIDTH } from '../../layout.ts';
import { useViewModel } from '../../state/hooks.ts';
import { chooseStyle, formatAmount, reading, sparkline } from '../../text/meters.ts';
import { dim, styled } from '../../text/spans.ts';
import type { Style } from '../../text/theme.ts';
import { panelTitle, type PanelPlace } from '../../widgets/panel.tsx';
import { TablePanel } from '../../widgets/table-panel.tsx';
import type { Column } from '../../widgets/table.ts';
import type { TargetRow } from '../gpus/rows.ts';
import { chooseTarget } from './rows.ts';

/** The history has a mark for each second. */
const MARK_MS = 1000;

function metricColumns(row: TargetRow, metrics: readonly Metric[]): Column<Metric>[] {
  const subjectFor = (of: Metric) => ({ ...row, target: chooseTarget(of, row.target) });
  const figure = (of: Metric | undefined, style?: Style) =>
    of &&
    reading(meanUpToNow(subjectFor(of), of), (value) =>
      styled(style, `${isUpperBound(row, of) ? '≤' : ''}${formatAmount(value, of.unit)}`),
    );
  const history = (of: Metric, width: number) => {
    const past = { ...subjectFor(of), fromMs: row.toMs - width * MARK_MS };
    const columns = queryColumns(past, findCorrected(of) ?? of, width);
    const top = of.unit === '%' ? 100 : Math.max(1, ...columns.map(({ max }) => max || 0));
    return sparkline(columns, top, chooseStyle(of));
  };
  const hasCorrected = metrics.some(findCorrected);
  const columns: (Column<Metric> | false)[] = [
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
      cell: (of) => figure(of, findCorrected(of) && 'raw'),
    },
    hasCorrected && {
      header: styled('corrected', 'CORR'),
      width: 6,
      align: 'right',
      cell: (of) => figure(findCorrected(of), 'corrected'),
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
  const { subject, metrics, ui } = useViewModel();
  const { area } = place;
  return (
    <TablePanel
      area={area}
      title={panelTitle(place, 'Metrics')}
      note={subject && dim(`mean of ${formatSeconds(subject.toMs - subject.fromMs)}`)}
      columns={subject ? metricColumns(subject, metrics) : []}
      rows={subject ? metrics : []}
      cursor={ui.metricRow}
      lanes={lanesFor(metrics.length, innerSize(area), METRIC_LANE_WIDTH)}
      mark={area.isFocused ? 'pointer' : undefined}
      isFaded={() => Boolean(subject?.host.trouble)}
      empty={subject && dim(' Press m to pick metrics.')}
      onSelect={(_, index) => ({ focus: 'metrics', metricRow: index })}
    />
  );
}
