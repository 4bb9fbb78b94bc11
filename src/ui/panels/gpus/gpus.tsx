import { formatSeconds } from '../../../base/units.ts';
import { findWindow } from '../../chart/window.ts';
import { isLatest } from '../../feeds/feed.ts';
import type { Area } from '../../layout.ts';
import { useViewModel } from '../../state/hooks.ts';
import { dim, styled, type Rich } from '../../text/spans.ts';
import { panelTitle } from '../../widgets/panel.tsx';
import { TablePanel } from '../../widgets/table-panel.tsx';
import { gpuColumns } from './columns.ts';
import type { TargetRow } from './rows.ts';

/** What a row says after its number, where it has no figures. */
function absence({
  host,
  target: { device },
}: TargetRow): { after: number; text: Rich } | undefined {
  if (device.status === 'ok' || !isLatest(host)) return undefined;
  const lost = [styled('badge-red', '!lost'), ' the driver cannot reach this GPU'];
  return { after: 1, text: device.status === 'lost' ? lost : dim('no access') };
}

/** A row for each GPU and slice: whose it is, how fast it works, and why not faster. */
export function GpusPanel({ area }: { area: Area }) {
  const { targets, host, notes, ui } = useViewModel();
  const { spanMs, rangeMs, precision } = ui;
  const window = (columns: number) => findWindow(host, rangeMs, columns);
  return (
    <TablePanel
      area={area}
      title={panelTitle('gpus', 'GPUs')}
      note={dim(`mean of ${formatSeconds(spanMs)}`)}
      columns={gpuColumns(targets.rows, { width: area.width, precision, window })}
      mark={targets.rows.length > 1 ? 'pointer' : undefined}
      override={absence}
      isFaded={(row) => Boolean(row.host.trouble)}
      empty={
        host.trouble
          ? styled('danger', ` ! ${host.trouble}`)
          : dim(' Waiting for the first reading.')
      }
      below={notes.map((note) => dim(` ${note}`))}
      onSelect={({ key }) => ({ focus: 'gpus', target: key })}
      {...targets}
    />
  );
}
