// What a key is, and the moves that all panels share.
import { clamp } from '../../base/numbers.ts';
import { isSameSlice } from '../../model/frame.ts';
import type { Host } from '../feeds/feed.ts';
import type { Area, Focus, Layout } from '../layout.ts';
import { measureDistance, type EventRow } from '../panels/events/rows.ts';
import { targetKeyOn } from '../panels/gpus/rows.ts';
import type { JobRow } from '../panels/jobs/columns.ts';
import { changeTable, type List } from './table.ts';
import type { Change, UiState } from './ui-state.ts';
import { listEventRows, type ViewModel } from './view-model.ts';

/** What is on screen, and where. */
export interface KeyContext extends ViewModel {
  body: Area;
  layout: Layout;
}

/** The help screen and the line of hints are made from these. */
export interface Binding {
  keys: readonly string[];
  label: string;
  help: string;
  /** A narrow line drops the highest ranks. */
  hint?: { rank: number; keys?: string; text: (model: ViewModel) => string | false };
  act: (key: string, model: KeyContext) => Change;
}

/** How far each key moves a cursor. */
// prettier-ignore
export const MOVES: Partial<Record<string, number>> = {
  up: -1, down: 1, pageup: -10, pagedown: 10, home: -Infinity, end: Infinity,
};
export const LETTER_MOVES: typeof MOVES = { ...MOVES, k: -1, j: 1 };

/** The item some places after this one, round and round. */
export function cycled<T>(items: readonly T[], item: T, by: number): T {
  return items.length > 0 ? (items.at((items.indexOf(item) + by) % items.length) as T) : item;
}

export const movedIndex = (index: number, by: number, length: number) =>
  clamp(index + by, 0, Math.max(0, length - 1));

/** A text after a key is typed into it. Named keys are longer than one character. */
export function typed(text: string, key: string): string {
  if (key === 'backspace') return Array.from(text).slice(0, -1).join('');
  if (key === 'ctrl-u') return '';
  return Array.from(key).length === 1 ? text + key : text;
}

const moved = <Row>({ rows, cursor }: List<Row>, by: number) =>
  rows[movedIndex(cursor, by, rows.length)];

/** The screen is then about that host's worst GPU. */
export const selectHost = (ui: UiState, name: string | undefined): Change => ({
  ...changeTable(ui, 'hosts', { cursor: name }),
  target: undefined,
});

/** The answer and the charts follow it, to one of its GPUs. */
export function selectJob({ ui, fleet, subject }: ViewModel, row: JobRow | undefined): Change {
  const { tables = ui.tables } = changeTable(ui, 'jobs', { cursor: row?.key });
  const [first] = row?.processes ?? [];
  const isShown = row?.job && row.kind !== 'member' && subject?.jobs.includes(row.job);
  if (!first || isShown) return { focus: 'jobs', tables };
  const { host, device, process } = first;
  const slice = device.slices.find((each) => isSameSlice(process.slice, each));
  return {
    focus: 'jobs',
    tables: fleet ? { ...tables, hosts: { ...tables.hosts, cursor: host.name } } : tables,
    target: targetKeyOn(host, { device, slice }),
  };
}

export function goToEvent(row: EventRow | undefined, host: Host): Change {
  if (!row) return {};
  const [target] = row.targets;
  return {
    focus: 'events',
    event: row.key,
    ...(target && { target: targetKeyOn(host, target) }),
    effect: { type: 'point-at', byMs: measureDistance(row, host) },
  };
}

/** Moves the cursor of the panel in focus. The charts have no rows, so there it moves between GPUs. */
export function moveCursor(model: ViewModel, by: number): Change {
  const { ui, fleet, jobs, metrics, targets } = model;
  if (ui.focus === 'jobs') return selectJob(model, moved(jobs, by));
  if (ui.focus === 'hosts' && fleet) return selectHost(ui, moved(fleet.hosts, by)?.key);
  if (ui.focus === 'metrics') return { metricRow: movedIndex(ui.metricRow, by, metrics.length) };
  if (ui.focus === 'events') return { event: moved(listEventRows(model), by)?.key };
  return { target: moved(targets, by)?.key };
}

/** The jobs open on that of the GPU on screen. The row is then held on to, whatever the order does. */
export function focusOn(model: ViewModel, focus: Focus | undefined): Change {
  const { jobs, subject } = model;
  if (focus !== 'jobs') return focus ? { focus, event: undefined } : {};
  const isOwn = (row: JobRow | undefined) =>
    row?.job !== undefined && subject?.jobs.includes(row.job);
  const chosen = jobs.rows[jobs.cursor];
  return selectJob(
    model,
    isOwn(chosen) ? chosen : (jobs.rows.find(isOwn) ?? chosen ?? jobs.rows[0]),
  );
}
