import { valueAtEnd } from '../../../insight/subject.ts';
import type { Metric } from '../../../model/metrics.ts';
import type { Area } from '../../layout.ts';
import { useViewModel } from '../../state/hooks.ts';
import type { ModeOf } from '../../state/ui-state.ts';
import { formatAmount, reading } from '../../text/meters.ts';
import { dim, styled } from '../../text/spans.ts';
import { TablePanel } from '../../widgets/table-panel.tsx';
import type { Column } from '../../widgets/table.ts';
import { metricsMatching, toggled } from './keys.ts';

/** Every metric, to choose the charts or the metrics from. */
export function Picker({ area, mode }: { area: Area; mode: ModeOf<'picker'> }) {
  const { ui, subject } = useViewModel();
  const chosen = ui[mode.list];
  const rows = metricsMatching(mode.query);
  const columns: Column<Metric>[] = [
    {
      header: '',
      width: 3,
      cell: ({ name }) => (chosen.includes(name) ? styled('corrected', '[x]') : dim('[ ]')),
    },
    { header: 'METRIC', width: 21, rank: 1, cell: ({ label, name }) => label !== name && label },
    { header: 'NAME', width: 27, upTo: 32, cell: ({ name }) => name },
    {
      header: 'NOW',
      width: 7,
      align: 'right',
      rank: 2,
      cell: (of) =>
        reading(subject && valueAtEnd(subject, of), (value) => formatAmount(value, of.unit)),
    },
    { header: 'GROUP', width: 8, rank: 3, cell: ({ group }) => dim(group) },
    { header: 'MEANING', width: 32, upTo: 80, rank: 4, cell: ({ meaning }) => meaning },
  ];
  const meaning = rows[mode.row]?.meaning;
  return (
    <TablePanel
      area={area}
      title={[styled('accent', `Pick ${mode.list}`), dim(` · ${chosen.length} chosen`)]}
      above={[
        [dim(' Filter: '), mode.query, styled('selected', ' ')],
        [' ', meaning ? styled('strong', meaning) : dim('Nothing matches.')],
      ]}
      {...{ columns, rows }}
      cursor={mode.row}
      mark="bar"
      onSelect={({ name }, row) =>
        row === mode.row ? toggled(mode.list, ui, name) : { mode: { ...mode, row } }
      }
      onScroll={(of) => ({ mode: { ...mode, row: rows.indexOf(of) } })}
    />
  );
}
