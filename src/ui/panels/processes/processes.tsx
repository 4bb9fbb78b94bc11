import { targetLabel, type Process } from '../../../model/frame.ts';
import { userName } from '../../../model/job.ts';
import { isKnown, REASONS } from '../../../model/reading.ts';
import type { Area } from '../../layout.ts';
import { useViewModel } from '../../state/hooks.ts';
import { tableProps } from '../../state/table.ts';
import type { ModeOf } from '../../state/ui-state.ts';
import type { ViewModel } from '../../state/view-model.ts';
import { shortenCommand, unknown } from '../../text/meters.ts';
import { dim, styled, type Rich } from '../../text/spans.ts';
import { panelTitle, type PanelPlace } from '../../widgets/panel.tsx';
import { TablePanel } from '../../widgets/table-panel.tsx';
import type { Column } from '../../widgets/table.ts';
import { identifyProcess, type ProcessField, type ProcessRow } from './rows.ts';

function commandCell(
  { process, device, branch = '' }: ProcessRow,
  room: number,
  shift: number,
): Rich {
  if (process.command === null) return [dim(branch), unknown(undefined)];
  const text =
    shift > 0
      ? `…${Array.from(process.command).slice(shift).join('')}`
      : shortenCommand(process.command, room - branch.length);
  return [dim(branch), styled(device ? undefined : 'dim', text)];
}

/** What a few columns need beyond their field. */
function customizeField(
  { header }: ProcessField,
  { frame, ui: { marked, commandShift } }: ViewModel,
): Partial<ProcessField> {
  if (header === 'COMMAND') return { cell: (row, room) => commandCell(row, room, commandShift) };
  if (header === 'PID') {
    const isMarked = ({ process }: ProcessRow) => marked.includes(identifyProcess(process));
    return {
      width: 8,
      cell: (row) =>
        styled(
          isMarked(row) ? 'badge' : undefined,
          `${isMarked(row) ? '*' : ''}${row.process.pid}`,
        ),
    };
  }
  if (header !== 'GPU') return {};
  const labels = (frame?.devices ?? []).flatMap(({ index, slices }) =>
    slices.map((slice) => targetLabel(index, slice)),
  );
  return { width: Math.max(3, ...labels.map(({ length }) => length)) };
}

function emptyText({ frame, processes, ui: { only } }: ViewModel): string {
  if (!frame) return '';
  if (processes.all.length > 0) return 'No process matches the filter.';
  const lists = frame.devices.map((device) => device.processes);
  const [first = 'not-collected'] = lists;
  if (!isKnown(first) && !lists.some(isKnown)) return `Processes are unknown: ${REASONS[first]}.`;
  return (only.user ?? only.pid) ? 'No process matches --user and --pid.' : 'No processes.';
}

/** The processes on the chosen host's GPUs. */
export function ProcessesPanel(place: PanelPlace) {
  const model = useViewModel();
  const { ui, host, processes } = model;
  const [{ marked, only }, { filter }, { area }] = [ui, ui.tables.processes, place];
  const { rows, cursor, all } = processes;
  const shown = rows.filter(({ device }) => device).length;
  const count = filter
    ? [dim(` · ${shown} of ${all.length} match `), filter]
    : shown > 0 && dim(` · ${shown}`);
  const whose = [only.user, only.pid].flatMap((list) => list?.join(',') ?? []).join(' ');
  return (
    <TablePanel
      area={area}
      title={[
        panelTitle(place, 'Processes'),
        whose && dim(` of ${whose}`),
        count,
        marked.length > 0 && styled('warning', ` · ${marked.length} marked`),
      ]}
      {...tableProps(
        ui,
        'processes',
        processes.fields.map((field) => ({ ...field, ...customizeField(field, model) })),
      )}
      {...{ rows, cursor }}
      mark={area.isFocused ? 'bar' : undefined}
      isFaded={() => Boolean(host.trouble)}
      empty={dim(` ${emptyText(model)}`)}
    />
  );
}

const COLUMNS: Column<Process>[] = [
  { header: 'PID', width: 7, align: 'right', cell: ({ pid }) => String(pid) },
  { header: 'USER', width: 8, upTo: 12, cell: (process) => userName(process) ?? '' },
  {
    header: 'COMMAND',
    width: 10,
    upTo: 4096,
    cell: ({ command }, room) => shortenCommand(command ?? '', room),
  },
];

/** The processes that a question is about, where there are several. */
export function Recipients({ area, mode }: { area: Area; mode: ModeOf<'signal'> }) {
  return (
    <TablePanel
      area={area}
      title={styled('danger', `${mode.signal} to ${mode.processes.length} processes`)}
      columns={COLUMNS}
      rows={mode.processes}
      cursor={mode.row}
      mark="pointer"
      onSelect={() => ({})}
    />
  );
}
