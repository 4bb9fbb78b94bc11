import type { Metric } from '../../model/metrics.ts';
import { valueOf } from '../../model/reading.ts';
import { innerSize, type Area } from '../layout.ts';
import { metricsMatching } from '../state/press.ts';
import type { Scene } from '../state/scene.ts';
import { metricValue } from '../panels/metric-value.ts';
import { dim, styled } from '../text/spans.ts';
import type { Column } from '../widgets/columns.ts';
import { Panel } from '../widgets/panel.tsx';
import { scrollNote, tableLines } from '../widgets/table.ts';

/** The whole catalogue of GPM metrics, to choose from. */
export function Picker({
  area,
  scene,
  query,
  row,
}: {
  area: Area;
  scene: Scene;
  query: string;
  row: number;
}) {
  const { width, height } = innerSize(area);
  const rows = metricsMatching(query);
  const gpm = valueOf((scene.target?.slice ?? scene.target?.device)?.gpm);
  const columns: Column<Metric>[] = [
    {
      header: '',
      width: 3,
      cell: ({ name }) =>
        scene.view.metrics.includes(name) ? styled('correctedFigure', '[x]') : dim('[ ]'),
    },
    { header: 'METRIC', width: 27, cell: ({ name }) => name },
    {
      header: 'NOW',
      width: 8,
      align: 'right',
      rank: 2,
      cell: (metric) => metricValue(gpm?.raw[metric.name], metric),
    },
    { header: 'GROUP', width: 8, rank: 3, cell: ({ group }) => dim(group) },
    { header: 'MEANING', width: 32, upTo: 70, rank: 1, cell: ({ meaning }) => meaning },
  ];
  const table = { rows, height: height - 2, cursor: row };
  const lines = [
    [dim(' Filter: '), query, styled('selected', ' ')],
    [' ', rows[row] ? styled('strong', rows[row].meaning) : dim('No metric matches.')],
  ];
  return (
    <Panel
      area={area}
      title={[styled('accent', 'Pick GPM metrics'), dim(` · ${scene.metrics.length} chosen`)]}
      note={scrollNote(table)}
      lines={[...lines, ...tableLines({ ...table, width, columns, mark: 'bar' })]}
    />
  );
}
