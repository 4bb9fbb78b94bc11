import { formatSeconds } from '../../../base/units.ts';
import { isLatest } from '../../feeds/feed.ts';
import { innerSize } from '../../layout.ts';
import { select } from '../../state/binding.ts';
import { useViewModel } from '../../state/hooks.ts';
import { dim, styled, type Rich } from '../../text/spans.ts';
import { panelTitle, type PanelPlace } from '../../widgets/panel.tsx';
import { TablePanel } from '../../widgets/table-panel.tsx';
import { gpuColumns } from './columns.ts';
import type { TargetRow } from './rows.ts';

/** What a row says after its number and name, where it has no figures. */
function absence({
  host,
  target: { device },
}: TargetRow): { after: number; text: Rich } | undefined {
  if (device.status === 'ok' || !isLatest(host)) return undefined;
  const lost = [styled('alarm', '!lost'), ' the driver cannot reach this GPU'];
  return { after: 2, text: device.status === 'lost' ? lost : dim('no access') };
}

/** A row a GPU: whose it is, how fast it works, and why not faster. */
export function GpusPanel(place: PanelPlace) {
  const { gpus, host, notes, ui } = useViewModel();
  const [{ area }, { spanMs, precision }] = [place, ui];
  const { width } = innerSize(area);
  return (
    <TablePanel
      area={area}
      title={panelTitle(place, 'GPUs')}
      note={dim(`last ${formatSeconds(spanMs)} │ ${isLatest(host) ? 'now' : 'then'}`)}
      columns={gpuColumns(gpus.rows, width, precision)}
      mark={gpus.rows.length > 1 ? 'pointer' : undefined}
      override={absence}
      isFaded={(row) => Boolean(row.host.trouble)}
      empty={
        host.trouble
          ? styled('danger', ` ! ${host.trouble}`)
          : dim(' waiting for the first reading')
      }
      below={notes.map((note) => dim(` ${note}`))}
      onSelect={(row) => ({ focus: 'gpus', ...select(row) })}
      {...gpus}
    />
  );
}
