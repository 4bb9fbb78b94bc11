import { PRECISIONS } from '../../model/cards.ts';
import { rangeAfter } from '../chart/window.ts';
import { chartsInView, columnMsOf } from '../chrome.ts';
import { closeHost, FLEET_BINDINGS } from '../panels/hosts/keys.ts';
import {
  askToSignal,
  markJob,
  markProcess,
  openProcess,
  shiftCommands,
  sortBy,
} from '../panels/processes/keys.ts';
import { cycled, focusOn, moveCursor } from './binding.ts';
import type { Scene } from './scene.ts';
import { SPANS_MS, type Change } from './view.ts';

export interface Binding {
  keys: readonly string[];
  label: string;
  help: string;
  /** It works on a host's screen alone, unless this says otherwise. */
  on?: 'fleet' | 'both';
  act: (key: string, scene: Scene) => Change;
}

/** How far each key moves a cursor. */
// prettier-ignore
export const MOVES: Partial<Record<string, number>> = {
  up: -1, down: 1, pageup: -10, pagedown: 10, home: -Infinity, end: Infinity,
};
export const LETTER_MOVES: typeof MOVES = { ...MOVES, k: -1, j: 1 };

const JUMPS_MS: Record<string, number> = {
  '[': -60e3,
  ']': 60e3,
  '{': -3600e3,
  '}': 3600e3,
  g: -Infinity,
  G: Infinity,
};

/** Each charted quantity in turn, and then none. */
function nextOverlay({ view, gpus }: Scene): Change {
  if (gpus.rows.length < 2) return { message: 'There is only one GPU to chart.' };
  return { overlay: cycled([undefined, ...view.charts], view.overlay, 1) };
}

function stepBack({ view, feed }: Scene): Change {
  if (view.isZoomed) return { isZoomed: false };
  if (view.marked.length > 0) return { marked: [] };
  if (view.filter) return { filter: '' };
  return view.overlay || !view.openHost ? { overlay: undefined } : closeHost(feed);
}

const picker = (list: 'metrics' | 'charts'): Change => ({
  mode: { kind: 'picker', list, query: '', row: 0 },
});

/** The keys of the panels. The help screen is made from this table. */
// prettier-ignore
export const BINDINGS: readonly Binding[] = [
  { keys: ['tab', 'shift-tab', '1', '2', '3', '4', '5'], label: 'Tab 1-5', on: 'both', help: 'focus a panel',
    act: (key, scene) => /\d/.test(key)
      ? focusOn(scene, scene.panels[Number(key) - 1])
      : focusOn(scene, cycled(scene.panels, scene.view.focus, key === 'tab' ? 1 : -1)) },
  { keys: Object.keys(LETTER_MOVES), label: '↑ ↓ k j', on: 'both', help: 'move; also PgUp, PgDn, Home and End',
    act: (key, scene) => moveCursor(scene, LETTER_MOVES[key] ?? 0) },
  { keys: ['enter'], label: 'Enter', help: 'open a process; elsewhere, as f',
    act: (_, scene) => scene.view.focus === 'processes' ? openProcess(scene) : { isZoomed: !scene.view.isZoomed } },
  { keys: ['f'], label: 'f', on: 'both', help: 'give the panel the full screen, or take it back',
    act: (_, { view }) => ({ isZoomed: !view.isZoomed }) },
  { keys: ['z', 'Z'], label: 'z Z', help: 'zoom the charts out and in, from 10 s to 24 h',
    act: (key, scene) => ({ ...chartsInView(scene), ...rangeAfter(scene.host, scene.view.rangeMs, key === 'z' ? 1 : -1) }) },
  { keys: ['c'], label: 'c', help: 'pick what is charted', act: (_, scene) => ({ ...chartsInView(scene), ...picker('charts') }) },
  { keys: ['m'], label: 'm', help: 'pick the metrics', act: () => picker('metrics') },
  { keys: ['o'], label: 'o', help: 'overlay all GPUs, for each charted quantity in turn',
    act: (_, scene) => ({ ...chartsInView(scene), ...nextOverlay(scene) }) },
  { keys: ['w'], label: 'w', on: 'both', help: 'average over 1, 10 or 60 s',
    act: (_, { view }) => ({ spanMs: cycled(SPANS_MS, view.spanMs, 1) }) },
  { keys: ['p'], label: 'p', on: 'both', help: 'the precision that TFLOP/s assumes for tensor work',
    act: (_, { view }) => ({ precision: cycled(PRECISIONS, view.precision, 1) }) },
  { keys: ['+', '=', '-'], label: '+ -', on: 'both', help: 'refresh, or play, faster or slower',
    act: (key) => ({ effect: { type: 'change-pace', direction: key === '-' ? -1 : 1 } }) },
  { keys: [' '], label: 'Space', help: 'pause, which gives the charts a cursor; or go on',
    act: () => ({ effect: { type: 'toggle-pause' } }) },
  { keys: ['left', 'right'], label: 'Left Right', help: 'move the cursor, or a replay; among processes, scroll commands',
    act: (key, scene) => scene.view.focus === 'processes'
      ? shiftCommands(scene, key === 'left' ? -1 : 1)
      : { effect: { type: 'step', byMs: (key === 'left' ? -1 : 1) * columnMsOf(scene) } } },
  { keys: Object.keys(JUMPS_MS), label: '[ ] { } g G', help: 'move by a minute, by an hour, to either end',
    act: (key) => ({ effect: { type: 'jump', byMs: JUMPS_MS[key] ?? 0 } }) },
  { keys: ['/'], label: '/', help: 'filter processes',
    act: () => ({ mode: { kind: 'filter', text: 'filter' }, focus: 'processes' }) },
  { keys: ['<', '>'], label: '< >', help: 'sort processes by another column',
    act: (key, { view, processes }) =>
      sortBy(cycled(processes.fields.map(({ header }) => header), view.sort, key === '<' ? -1 : 1), view.isReversed) },
  { keys: ['r'], label: 'r', help: 'reverse that order',
    act: (_, { view }) => sortBy(view.sort, !view.isReversed) },
  { keys: ['t'], label: 't', help: 'show processes as a tree, with their ancestors',
    act: (_, { view }) => ({ isTree: !view.isTree, focus: 'processes' }) },
  { keys: ['s', 'a'], label: 's a', help: 'mark a process, or all of its job',
    act: (key, scene) => (key === 's' ? markProcess(scene) : markJob(scene)) },
  { keys: ['x', 'f9'], label: 'x F9', help: 'signal the marked processes, or the chosen one, after asking',
    act: (_, scene) => askToSignal(scene) },
  { keys: ['escape'], label: 'Esc', help: 'undo the full screen, marks, filter or overlay; or back to all hosts',
    act: (_, scene) => stepBack(scene) },
  ...FLEET_BINDINGS,
  { keys: ['?', 'h', 'f1'], label: '?', on: 'both', help: 'this help', act: () => ({ mode: { kind: 'help', row: 0 } }) },
  { keys: ['q', 'f10'], label: 'q Ctrl-C', on: 'both', help: 'quit', act: () => ({ effect: { type: 'quit' } }) },
];

export const bindingsOn = (isFleet: boolean) =>
  BINDINGS.filter(({ on }) => on === 'both' || (on === 'fleet') === isFleet);

export const isBound = (key: string) => BINDINGS.some(({ keys }) => keys.includes(key));
