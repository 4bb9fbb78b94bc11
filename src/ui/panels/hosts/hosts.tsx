import { clamp } from '../../../base/numbers.ts';
import { formatSeconds } from '../../../base/units.ts';
import { innerSize } from '../../layout.ts';
import { useViewModel } from '../../state/hooks.ts';
import { tableProps, type Field } from '../../state/table.ts';
import { dim, measureWidth, styled, type Rich } from '../../text/spans.ts';
import { panelTitle, type PanelPlace } from '../../widgets/panel.tsx';
import { TablePanel } from '../../widgets/table-panel.tsx';
import { CELL_WIDTH, HOST_FIELDS, type HostRow } from './columns.ts';
import { GPU_STATUSES } from './gpu-summary.ts';

const LONGEST_NAME = 24;
/** What raw, corrected and the state need beside the names and cells. */
const OTHER_COLUMNS = 36;

const { free, held, straggler, faulty } = GPU_STATUSES;
const LEGEND = [free, held, straggler, faulty].map(({ style, sign, word }, n) => [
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
  const before = faults.map(({ gpu }) => `#${gpu.target.device.index}`).join(' ');
  if (host.trouble)
    return {
      after: 1,
      text: [styled('danger', `! ${host.trouble}`), before && dim(` · ${before} faulty before`)],
    };
  return host.frame ? undefined : { after: 1, text: dim('connecting') };
}

/** A row a host, with a cell for each GPU. */
export function HostsPanel(place: PanelPlace) {
  const { fleet, ui } = useViewModel();
  if (!fleet) return null;
  const [{ area }, { hosts, onlyJob: job }, search] = [place, fleet, ui.tables.hosts.filter];
  const { width } = innerSize(area);
  const isNarrowed = Boolean(search || job);
  return (
    <TablePanel
      area={area}
      title={[
        panelTitle(place, 'Hosts'),
        job && [dim(' of '), [job.user, job.label].filter(Boolean).join(', ')],
        search && [dim(` · ${hosts.rows.length} match `), search],
      ]}
      note={[
        (!isNarrowed || width >= 110) && LEGEND,
        width >= 110 && dim(`  last ${formatSeconds(ui.spanMs)}`),
      ]}
      {...tableProps(ui, 'hosts', fieldsFor(hosts.rows, width))}
      mark="pointer"
      override={absence}
      empty={dim(' No host matches the filter.')}
      {...hosts}
    />
  );
}
