// What a key is, and the moves that all panels share.
import { clamp } from '../../base/numbers.ts';
import type { Area, Layout, PanelName } from '../layout.ts';
import { targetKeyOn, type TargetRow } from '../panels/gpus/rows.ts';
import { changeTable, type List } from './table.ts';
import type { Change } from './ui-state.ts';
import type { ViewModel } from './view-model.ts';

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
  /** It works on a host's screen alone, unless this says otherwise. */
  on?: 'fleet' | 'both';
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

/** Makes a GPU or slice the one that the charts and metrics are about. */
export function select(row: TargetRow | undefined): Change {
  if (!row) return {};
  const { device, slice } = row.target;
  return { gpu: targetKeyOn(row.host, { device }), slice: slice && row.key };
}

export const activeTable = ({
  table,
  fleet,
  processes,
}: ViewModel): List<{ key: string }> & { fields: readonly { header: string }[] } =>
  fleet && table !== 'processes' ? fleet[table] : processes;

/** Moves the cursor of the panel in focus. The charts have no rows, so there it moves between GPUs. */
export function moveCursor(model: ViewModel, by: number, focus = model.ui.focus): Change {
  const { ui, table } = model;
  if (focus === table)
    return changeTable(ui, table, { cursor: moved(activeTable(model), by)?.key });
  if (focus === 'metrics') return { metricRow: movedIndex(ui.metricRow, by, model.metrics.length) };
  return select(moved(focus === 'slices' ? model.slices : model.gpus, by));
}

/** The row that is highlighted on arrival is then held on to, whatever the order does. */
export function focusOn(model: ViewModel, focus: PanelName | undefined): Change {
  if (!focus) return {};
  const { slices, subject } = model;
  const own = slices.rows.find(({ target }) => target.device === subject?.target.device);
  return {
    focus,
    ...(focus === 'processes' && moveCursor(model, 0, focus)),
    ...(focus === 'slices' && slices.cursor < 0 && select(own ?? slices.rows[0])),
  };
}
