import type { JobSummary } from '../../../insight/jobs.ts';
import { orderBy, sortableColumns, type List } from '../../state/table.ts';
import type { Order } from '../../state/view.ts';
import { dim } from '../../text/spans.ts';
import { memoised } from '../../widgets/memoised.ts';
import { panelTitle, type PanelPlace } from '../../widgets/panel.tsx';
import { TablePanel } from '../../widgets/table-panel.tsx';
import { JOB_FIELDS } from './rows.ts';

interface Props extends PanelPlace {
  jobs: List<JobSummary>;
  order: Order;
  search: string;
}

/** Who holds the fleet's GPUs, and how well each job uses them. */
export const JobsPanel = memoised(function JobsPanel(props: Props) {
  const { area, jobs, order, search } = props;
  return (
    <TablePanel
      area={area}
      title={[panelTitle(props, 'Jobs'), search && [dim(` · ${jobs.rows.length} match `), search]]}
      columns={sortableColumns(JOB_FIELDS, order)}
      mark={area.isFocused ? 'bar' : undefined}
      empty={dim(search ? ' No job matches the search.' : ' No job holds a GPU.')}
      onSelect={({ key }) => ({ focus: 'jobs', job: key })}
      onSort={(header) => ({ jobOrder: orderBy(header, order) })}
      {...jobs}
    />
  );
});
