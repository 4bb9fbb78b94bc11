import { clamp } from '../../../base/numbers.ts';
import type { Process } from '../../../model/frame.ts';
import { userName } from '../../../model/job.ts';
import { isKnown, REASONS } from '../../../model/reading.ts';
import type { Area } from '../../layout.ts';
import { selectJob } from '../../state/binding.ts';
import { useViewModel } from '../../state/hooks.ts';
import { tableProps } from '../../state/table.ts';
import type { ModeOf } from '../../state/ui-state.ts';
import type { ViewModel } from '../../state/view-model.ts';
import { shortenCommand } from '../../text/meters.ts';
import { dim, measureWidth, styled } from '../../text/spans.ts';
import { panelTitle } from '../../widgets/panel.tsx';
import { TablePanel } from '../../widgets/table-panel.tsx';
import type { Column } from '../../widgets/table.ts';
import { describeWorkers } from './columns.ts';

function explainEmpty({ host, fleet, jobs, ui: { only } }: ViewModel): string {
  if (jobs.all.length > 0) return 'No job matches the filter.';
  const lists = fleet ? [] : (host.frame?.devices ?? []).map((device) => device.processes);
  const [first] = lists;
  if (typeof first === 'string' && !lists.some(isKnown))
    return `Processes are unknown: ${REASONS[first]}.`;
  return (only.user ?? only.pid) ? 'No process matches --user and --pid.' : 'No job holds a GPU.';
}

/** Columns of words are measured on this many rows. */
const MAX_MEASURED = 50;

/** Who holds the GPUs, and how well each job uses them. */
export function JobsPanel({ area }: { area: Area }) {
  const model = useViewModel();
  const { ui, host, fleet, jobs } = model;
  const { filter } = ui.tables[model.filtered];
  const { rows, cursor, all, top } = jobs;
  const whose = [ui.only.user, ui.only.pid].flatMap((list) => list?.join(',') ?? []).join(' ');
  // Words take no more room than they need, so that the command has the rest.
  const fields = jobs.fields.map((field) => {
    const { id, upTo, width, cell } = field;
    if (id === 'PID' && rows.some(({ isOpen }) => isOpen)) return { ...field, rank: 1 };
    if (!upTo || id === 'COMMAND') return field;
    const widest = Math.max(
      ...rows.slice(0, MAX_MEASURED).map((row) => measureWidth(cell(row, upTo))),
    );
    const needed = clamp(widest, width, upTo);
    return { ...field, upTo: needed, ...((id === 'STATE' || id === 'GPU') && { width: needed }) };
  });
  return (
    <TablePanel
      area={area}
      title={[
        panelTitle('jobs', 'Jobs'),
        whose && dim(` of ${whose}`),
        filter && [dim(` · ${top.length} of ${all.length} match `), filter],
      ]}
      {...tableProps(ui, 'jobs', fields)}
      {...{ rows, cursor }}
      mark={area.isFocused ? 'bar' : undefined}
      override={describeWorkers}
      isFaded={() => !fleet && Boolean(host.trouble)}
      empty={dim(` ${explainEmpty(model)}`)}
      onSelect={(row) => selectJob(model, row)}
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
