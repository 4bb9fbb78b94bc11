import { formatSeconds } from '../../../base/units.ts';
import { isUpperBound, meanUpToNow } from '../../../insight/subject.ts';
import { findCorrected, type Metric } from '../../../model/metrics.ts';
import { valueOf } from '../../../model/reading.ts';
import { countMetricLanes, type Area } from '../../layout.ts';
import { useViewModel } from '../../state/hooks.ts';
import { bar, bounded, chooseHue, formatAmount, reading } from '../../text/meters.ts';
import { dim, styled } from '../../text/spans.ts';
import type { Style } from '../../text/theme.ts';
import { panelTitle } from '../../widgets/panel.tsx';
import { TablePanel } from '../../widgets/table-panel.tsx';
import type { Column } from '../../widgets/table.ts';
import type { TargetRow } from '../gpus/rows.ts';
import { chooseTarget } from './rows.ts';

function metricColumns(row: TargetRow, metrics: readonly Metric[]): Column<Metric>[] {
  const mean = (of: Metric) => meanUpToNow({ ...row, target: chooseTarget(of, row.target) }, of);
  const figure = (of: Metric | undefined, style?: Style) =>
    of &&
    reading(mean(of), (value) =>
      styled(style, bounded(value, isUpperBound(row, of), formatAmount(value, of.unit))),
    );
  const meter = (of: Metric, width: number) => {
    const top = of.unit === '%' ? 100 : valueOf(of.top?.(chooseTarget(of, row.target)));
    const value = top && valueOf(mean(findCorrected(of) ?? of));
    return top && value !== undefined ? bar((100 * value) / top, width, chooseHue(of)) : false;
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
      header: hasCorrected ? 'RAW' : 'MEAN',
      width: 7,
      align: 'right',
      cell: (of) => figure(of, findCorrected(of) && 'dim'),
    },
    hasCorrected && {
      header: 'CORRECTED',
      width: 9,
      align: 'right',
      cell: (of) => figure(findCorrected(of)),
    },
    { header: '', width: 6, upTo: 40, rank: 1, cell: meter },
  ];
  return columns.filter((column) => column !== false);
}

/** The chosen metrics of the chosen GPU or slice, over the span. */
export function MetricsPanel({ area }: { area: Area }) {
  const { subject, metrics, ui } = useViewModel();
  return (
    <TablePanel
      area={area}
      title={panelTitle('metrics', 'Metrics')}
      note={dim(`mean of ${formatSeconds(ui.spanMs)}`)}
      columns={subject ? metricColumns(subject, metrics) : []}
      rows={subject ? metrics : []}
      cursor={Math.min(ui.metricRow, metrics.length - 1)}
      lanes={countMetricLanes(metrics.length, area)}
      mark={area.isFocused ? 'pointer' : undefined}
      isFaded={() => Boolean(subject?.host.trouble)}
      empty={subject && dim(' Press m to pick metrics.')}
      onSelect={(_, index) => ({ focus: 'metrics', metricRow: index })}
    />
  );
}
