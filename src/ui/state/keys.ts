import { formatSeconds } from '../../base/units.ts';
import { listPrecisions } from '../../model/cards.ts';
import { CHART_BINDINGS, measureColumnMs } from '../panels/charts/keys.ts';
import { closeHost, FLEET_BINDINGS } from '../panels/hosts/keys.ts';
import { openPicker } from '../panels/metrics/keys.ts';
import { openProcess, PROCESS_BINDINGS, shiftCommands } from '../panels/processes/keys.ts';
import { activeTable, cycled, focusOn, LETTER_MOVES, moveCursor, type Binding } from './binding.ts';
import { changeTable } from './table.ts';
import { SPANS_MS, type Change } from './ui-state.ts';
import type { ViewModel } from './view-model.ts';

// prettier-ignore
const JUMPS_MS: Record<string, number> = {
  '[': -60e3, ']': 60e3, '{': -3600e3, '}': 3600e3, g: -Infinity, G: Infinity,
};

/** Undoes one thing at a time. */
function stepBack({ ui, feed, fleet, table }: ViewModel): Change | undefined {
  if (ui.isZoomed) return { isZoomed: false };
  if (fleet?.onlyJob) return { onlyJob: undefined };
  if (ui.marked.length > 0) return { marked: [] };
  if (ui.tables[table].filter) return changeTable(ui, table, { filter: '' });
  if (ui.overlay && !fleet) return { overlay: undefined };
  return ui.openHost === undefined ? undefined : closeHost(feed);
}

function sortByNext(model: ViewModel, by: number): Change {
  const { sort, isReversed } = model.ui.tables[model.table];
  const headers = activeTable(model).fields.map(({ header }) => header);
  return changeTable(model.ui, model.table, { sort: cycled(headers, sort, by), isReversed });
}

const inTable = (text: string) => (model: ViewModel) => model.ui.focus === model.table && text;

// prettier-ignore
export const BINDINGS: readonly Binding[] = [
  { keys: ['tab', 'shift-tab', '1', '2', '3', '4', '5'], label: 'Tab 1-5', on: 'both', help: 'focus a panel',
    hint: { rank: 2, keys: 'Tab', text: () => 'panel' },
    act: (key, model) => /\d/.test(key)
      ? focusOn(model, model.panels[Number(key) - 1])
      : focusOn(model, cycled(model.panels, model.ui.focus, key === 'tab' ? 1 : -1)) },
  { keys: Object.keys(LETTER_MOVES), label: '↑ ↓ k j', on: 'both', help: 'move; also PgUp, PgDn, Home and End',
    act: (key, model) => moveCursor(model, LETTER_MOVES[key] ?? 0) },
  ...FLEET_BINDINGS,
  { keys: ['enter'], label: 'Enter', help: 'open a process; elsewhere, as f', hint: { rank: 4, text: inTable('open') },
    act: (_, model) => model.ui.focus === 'processes' ? openProcess(model) : { isZoomed: !model.ui.isZoomed } },
  { keys: ['f'], label: 'f', on: 'both', help: 'give the panel the full screen, or take it back',
    hint: { rank: 32, text: ({ ui }) => !ui.isZoomed && 'full' },
    act: (_, { ui }) => ({ isZoomed: !ui.isZoomed }) },
  ...CHART_BINDINGS,
  { keys: ['m'], label: 'm', help: 'pick the metrics', hint: { rank: 24, text: () => 'metrics' },
    act: () => openPicker('metrics') },
  { keys: ['w'], label: 'w', on: 'both', help: 'average over 1, 10 or 60 s',
    hint: { rank: 30, text: ({ ui }) => `span ${formatSeconds(ui.spanMs)}` },
    act: (_, { ui }) => ({ spanMs: cycled(SPANS_MS, ui.spanMs, 1) }) },
  { keys: ['p'], label: 'p', on: 'both', help: 'declare the precision of tensor work, which shows TFLOP/s',
    hint: { rank: 31, text: ({ ui, hasGpm }) => hasGpm && (ui.precision ?? 'precision') },
    act: (_, { ui, feed }) => ({ precision: cycled([undefined, ...listPrecisions(feed.hosts.flatMap(({ frame }) => frame?.devices ?? []))], ui.precision, 1) }) },
  { keys: ['+', '=', '-'], label: '+ -', on: 'both', help: 'refresh, or play, faster or slower',
    hint: { rank: 33, text: () => 'rate' },
    act: (key) => ({ effect: { type: 'change-pace', direction: key === '-' ? -1 : 1 } }) },
  { keys: [' '], label: 'Space', help: 'pause, which gives the charts a cursor; or go on',
    hint: { rank: 21, text: ({ feed }) => (feed.isPaused ? 'go on' : 'pause') },
    act: () => ({ effect: { type: 'toggle-pause' } }) },
  { keys: ['left', 'right'], label: 'Left Right', help: 'move the cursor, or a replay; among processes, scroll commands',
    hint: { rank: 22, keys: '← →', text: ({ feed, ui }) => feed.banner !== undefined && ui.focus !== 'processes' && 'seek' },
    act: (key, model) => model.ui.focus === 'processes'
      ? shiftCommands(model, key === 'left' ? -1 : 1)
      : { effect: { type: 'step', byMs: (key === 'left' ? -1 : 1) * measureColumnMs(model) } } },
  { keys: Object.keys(JUMPS_MS), label: '[ ] { } g G', help: 'move by a minute, by an hour, to either end',
    act: (key) => ({ effect: { type: 'jump', byMs: JUMPS_MS[key] ?? 0 } }) },
  { keys: ['/'], label: '/', on: 'both', help: 'filter the table, by users, jobs, commands and the like',
    hint: { rank: 6, text: inTable('filter') },
    act: (_, { table }) => ({ mode: { kind: 'filter' }, focus: table }) },
  { keys: ['<', '>'], label: '< >', on: 'both', help: 'sort it by another column', hint: { rank: 10, text: inTable('sort') },
    act: (key, model) => sortByNext(model, key === '<' ? -1 : 1) },
  { keys: ['r'], label: 'r', on: 'both', help: 'reverse that order', hint: { rank: 11, text: inTable('reverse') },
    act: (_, { ui, table }) => changeTable(ui, table, { isReversed: !ui.tables[table].isReversed }) },
  ...PROCESS_BINDINGS,
  { keys: ['escape'], label: 'Esc', on: 'both', help: 'undo the full screen, marks, filter or overlay; or back to all hosts',
    hint: { rank: 3, text: (model) => stepBack(model) !== undefined && 'back' },
    act: (_, model) => stepBack(model) ?? {} },
  { keys: ['?', 'h', 'f1'], label: '?', on: 'both', help: 'this help', hint: { rank: 0, text: () => 'help' },
    act: () => ({ mode: { kind: 'help', row: 0 } }) },
  { keys: ['q', 'f10'], label: 'q Ctrl-C', on: 'both', help: 'quit', hint: { rank: 1, keys: 'q', text: () => 'quit' },
    act: () => ({ effect: { type: 'quit' } }) },
];

export const bindingsOn = ({ fleet }: ViewModel) =>
  BINDINGS.filter(({ on }) => on === 'both' || (on === 'fleet') === Boolean(fleet));
