import { clamp } from '../../../base/numbers.ts';
import { formatSeconds } from '../../../base/units.ts';
import type { Area } from '../../layout.ts';
import { selectHost } from '../../state/binding.ts';
import { useViewModel } from '../../state/hooks.ts';
import { tableProps } from '../../state/table.ts';
import { dim, measureWidth, styled, type Rich } from '../../text/spans.ts';
import { panelTitle } from '../../widgets/panel.tsx';
import { TablePanel } from '../../widgets/table-panel.tsx';
import type { Field } from '../../widgets/table.ts';
import { CELL_WIDTH, HOST_FIELDS, type HostRow } from './columns.ts';
import { GPU_STATUSES } from './gpu-summary.ts';

const LONGEST_NAME = 24;
/** What raw, corrected and the state need beside the names and cells. */
const OTHER_COLUMNS = 42;

const { free, held, straggler, hung, faulty } = GPU_STATUSES;
const LEGEND = [free, held, straggler, hung, faulty].map(({ style, sign, word }, n) => [
  n > 0 && '  ',
  styled(style, sign),
  dim(` ${word}`),
]);

/** Names and cells take the room that they need. */
function fieldsFor(rows: readonly HostRow[], width: number): Field<HostRow>[] {
  const max = (size: (row: HostRow) => number) => Math.max(4, ...rows.map(size));
  const name = clamp(
    max(({ key }) => measureWidth(key)),
    4,
    Math.min(LONGEST_NAME, Math.floor(width / 4)),
  );
  const bars = max(({ summaries }) => summaries.length);
  const figures = max(({ summaries }) => CELL_WIDTH * summaries.length - 1);
  const room = Math.max(8, width - name - OTHER_COLUMNS);
  const widths: Partial<Record<string, number>> = {
    HOST: name,
    GPUS: figures <= room ? figures : Math.min(bars, room),
  };
  return HOST_FIELDS.map((field) => ({ ...field, width: widths[field.header] ?? field.width }));
}

/** What a row says after its name, where it has no figures. */
function absence({ host, summaries }: HostRow): { after: number; text: Rich } | undefined {
  const faults = summaries.filter(({ status }) => status === faulty);
  const before = faults.map(({ gpu }) => gpu.target.device.index).join(', ');
  if (host.trouble)
    return {
      after: 1,
      text: [
        styled('danger', `! ${host.trouble}`),
        before && dim(` · GPU ${before} faulty before`),
      ],
    };
  return host.frame ? undefined : { after: 1, text: dim('connecting') };
}

/** A row a host, with a cell for each GPU. */
export function HostsPanel({ area }: { area: Area }) {
  const { fleet, ui } = useViewModel();
  if (!fleet) return null;
  const [{ hosts }, search, { width }] = [fleet, ui.tables.hosts.filter, area];
  return (
    <TablePanel
      area={area}
      title={[
        panelTitle('hosts', 'Hosts'),
        search && [dim(` · ${hosts.rows.length} match `), search],
      ]}
      note={[
        (!search || width >= 110) && LEGEND,
        width >= 110 && dim(`  mean of ${formatSeconds(ui.spanMs)}`),
      ]}
      {...tableProps(ui, 'hosts', fieldsFor(hosts.rows, width))}
      onSelect={(row) => ({ focus: 'hosts', ...selectHost(ui, row.key) })}
      mark="pointer"
      override={absence}
      empty={dim(' No host matches the filter.')}
      {...hosts}
    />
  );
}
