import { useViewModel } from '../../state/hooks.ts';
import { tableProps } from '../../state/table.ts';
import { dim } from '../../text/spans.ts';
import { panelTitle, type PanelPlace } from '../../widgets/panel.tsx';
import { TablePanel } from '../../widgets/table-panel.tsx';

/** Who holds the fleet's GPUs, and how well each job uses them. */
export function JobsPanel(place: PanelPlace) {
  const { fleet, ui } = useViewModel();
  if (!fleet) return null;
  const [{ jobs }, { filter }] = [fleet, ui.tables.jobs];
  return (
    <TablePanel
      area={place.area}
      title={[panelTitle(place, 'Jobs'), filter && [dim(` · ${jobs.rows.length} match `), filter]]}
      mark={place.area.isFocused ? 'bar' : undefined}
      empty={dim(filter ? ' No job matches the filter.' : ' No job holds a GPU.')}
      {...tableProps(ui, 'jobs', jobs.fields)}
      {...jobs}
    />
  );
}
