import { formatSeconds } from '../../base/units.ts';
import { listPrecisions } from '../../model/cards.ts';
import { CHART_BINDINGS, measureColumnMs } from '../panels/charts/keys.ts';
import { JOB_BINDINGS, openJobRow } from '../panels/jobs/keys.ts';
import { openPicker, withMetric } from '../panels/metrics/keys.ts';
import { PANEL_KEYS } from '../widgets/panel.tsx';
import { cycled, focusOn, goToEvent, LETTER_MOVES, moveCursor, type Binding } from './binding.ts';
import { changeTable } from './table.ts';
import { SPANS_MS, type Change } from './ui-state.ts';
import { listEventRows, type ViewModel } from './view-model.ts';

// prettier-ignore
const JUMPS_MS: Record<string, number> = {
  '[': -60e3, ']': 60e3, '{': -3600e3, '}': 3600e3, g: -Infinity, G: Infinity,
};

/** Undoes one thing at a time. */
function stepBack({ ui, feed, filtered }: ViewModel): Change | undefined {
  if (ui.isZoomed) return { isZoomed: false };
  if (ui.tables[filtered].filter) return changeTable(ui, filtered, { filter: '' });
  if (ui.compared) return { compared: undefined };
  if (ui.openHost !== undefined) return { openHost: undefined, focus: 'hosts', target: undefined };
  return feed.isPaused ? { effect: { type: 'toggle-pause' } } : undefined;
}

/** What Enter does, for a hint. */
const OPENS = {
  hosts: 'open',
  jobs: 'open',
  events: 'go there',
  metrics: 'chart',
  gpus: false,
  charts: false,
} as const;

function open(model: ViewModel): Change {
  const { ui, fleet, host, metrics } = model;
  const metric = metrics[Math.min(ui.metricRow, metrics.length - 1)];
  switch (ui.focus) {
    case 'hosts':
      return fleet?.hosts.rows.length
        ? { ...moveCursor(model, 0), openHost: host.name, focus: 'gpus', isZoomed: false }
        : {};
    case 'jobs':
      return openJobRow(model);
    case 'events': {
      const { rows, cursor } = listEventRows(model);
      return { ...goToEvent(rows[cursor], host), isZoomed: false };
    }
    case 'metrics':
      return metric ? { ...withMetric('charts', ui, metric.name), isZoomed: false } : {};
    default:
      return { isZoomed: !ui.isZoomed };
  }
}

/** Sorting is of the hosts while they are in focus, and else of the jobs. */
function sortByNext({ ui, fleet, jobs }: ViewModel, by: number): Change {
  const [table, { fields }] =
    ui.focus === 'hosts' && fleet ? (['hosts', fleet.hosts] as const) : (['jobs', jobs] as const);
  const { sort, isReversed } = ui.tables[table];
  if (by === 0) return changeTable(ui, table, { isReversed: !isReversed });
  return changeTable(ui, table, {
    sort: cycled(
      fields.map(({ id }) => id),
      sort,
      by,
    ),
    isReversed,
  });
}

function focusByKey(key: string, model: ViewModel): Change {
  const panels = [model.fleet ? 'hosts' : 'gpus', 'charts', 'jobs', 'metrics', 'events'] as const;
  const numbered = panels.find((panel) => PANEL_KEYS[panel] === key);
  return focusOn(model, numbered ?? cycled(panels, model.ui.focus, key === 'tab' ? 1 : -1));
}

const inTable =
  (text: string) =>
  ({ ui: { focus } }: ViewModel) =>
    (focus === 'jobs' || focus === 'hosts') && text;

// prettier-ignore
export const BINDINGS: readonly Binding[] = [
  { keys: ['e'], label: 'e', help: 'explain the verdict, and raw and corrected', hint: { rank: 2, text: () => 'explain' },
    act: () => ({ mode: { kind: 'explain', row: 0 } }) },
  { keys: ['tab', 'shift-tab', '1', '2', '3', '4', '5'], label: 'Tab 1-5', help: 'focus GPUs, charts, jobs, metrics or events',
    hint: { rank: 23, keys: 'Tab', text: () => 'panel' }, act: focusByKey },
  { keys: Object.keys(LETTER_MOVES), label: '↑ ↓ k j', help: 'move; also PgUp, PgDn, Home and End',
    act: (key, model) => moveCursor(model, LETTER_MOVES[key] ?? 0) },
  { keys: ['enter'], label: 'Enter', help: 'open a host, a job or a process; go to an event; chart a metric',
    hint: { rank: 4, text: ({ ui }) => OPENS[ui.focus] }, act: (_, model) => open(model) },
  { keys: ['f'], label: 'f', help: 'give the panel the full screen, or take it back',
    hint: { rank: 32, text: ({ ui }) => !ui.isZoomed && 'full screen' },
    act: (_, { ui }) => ({ isZoomed: !ui.isZoomed }) },
  { keys: ['left', 'right'], label: '← →', help: 'move a cursor through time; every panel shows that moment',
    hint: { rank: 20, text: () => 'time' },
    act: (key, model) => ({ effect: { type: 'step', byMs: (key === 'left' ? -1 : 1) * measureColumnMs(model) } }) },
  { keys: Object.keys(JUMPS_MS), label: '[ ] { } g G', help: 'move by a minute, by an hour, to either end',
    act: (key) => ({ effect: { type: 'jump', byMs: JUMPS_MS[key] ?? 0 } }) },
  { keys: [' '], label: 'Space', help: 'pause, or go on',
    hint: { rank: 5, text: ({ feed }) => (feed.isPaused ? 'go on' : feed.banner !== undefined && 'pause') },
    act: () => ({ effect: { type: 'toggle-pause' } }) },
  ...CHART_BINDINGS,
  { keys: ['m'], label: 'm', help: 'pick the metrics', hint: { rank: 26, text: () => 'metrics' },
    act: () => openPicker('metrics') },
  { keys: ['w'], label: 'w', help: 'average over 1, 10 or 60 s',
    hint: { rank: 30, text: ({ ui }) => `mean of ${formatSeconds(ui.spanMs)}` },
    act: (_, { ui }) => ({ spanMs: cycled(SPANS_MS, ui.spanMs, 1) }) },
  { keys: ['p'], label: 'p', help: 'declare the precision of tensor work, for TFLOP/s',
    hint: { rank: 31, text: ({ ui, hasGpm }) => hasGpm && (ui.precision ?? 'precision') },
    act: (_, { ui, feed }) => ({ precision: cycled([undefined, ...listPrecisions(feed.hosts.flatMap(({ frame }) => frame?.devices ?? []))], ui.precision, 1) }) },
  { keys: ['+', '=', '-'], label: '+ -', help: 'refresh, or play, faster or slower',
    hint: { rank: 33, text: () => 'rate' },
    act: (key) => ({ effect: { type: 'change-pace', direction: key === '-' ? -1 : 1 } }) },
  { keys: ['/'], label: '/', help: 'filter jobs and hosts, by users, commands, verdicts and the like',
    hint: { rank: 6, text: inTable('filter') },
    act: (_, model) => ({ mode: { kind: 'filter' }, ...(!model.fleet && { focus: 'jobs' }) }) },
  { keys: ['<', '>', 'r'], label: '< > r', help: 'sort them by another column, or in reverse', hint: { rank: 10, keys: '< >', text: inTable('sort') },
    act: (key, model) => sortByNext(model, key === 'r' ? 0 : key === '<' ? -1 : 1) },
  ...JOB_BINDINGS,
  { keys: ['escape'], label: 'Esc', help: 'undo the full screen, a filter, a comparison, an open host or a pause',
    hint: { rank: 3, text: (model) => stepBack(model) !== undefined && !stepBack(model)?.effect && 'back' },
    act: (_, model) => stepBack(model) ?? {} },
  { keys: ['?', 'h', 'f1'], label: '?', help: 'this help', hint: { rank: 0, text: () => 'help' },
    act: () => ({ mode: { kind: 'help', row: 0 } }) },
  { keys: ['q', 'f10'], label: 'q Ctrl-C', help: 'quit', hint: { rank: 1, keys: 'q', text: () => 'quit' },
    act: () => ({ effect: { type: 'quit' } }) },
];
