import type { Process } from '../../model/frame.ts';
import type { Area } from '../layout.ts';
import { userName } from '../../model/job.ts';
import type { ModeOf } from '../state/view.ts';
import { tellingPart } from '../text/command.ts';
import { styled } from '../text/spans.ts';
import type { Column } from '../widgets/columns.ts';
import { TablePanel } from '../widgets/table-panel.tsx';

const COLUMNS: Column<Process>[] = [
  { header: 'PID', width: 7, align: 'right', cell: ({ pid }) => String(pid) },
  { header: 'USER', width: 8, upTo: 12, cell: (process) => userName(process) ?? '' },
  {
    header: 'COMMAND',
    width: 10,
    upTo: 4096,
    cell: ({ command }, room) => tellingPart(command ?? '', room),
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
