import { METRICS, type Metric } from '../../../model/metrics.ts';
import { movedIndex, MOVES, typed } from '../../state/binding.ts';
import { TO_PANELS, type Change, type ModeOf, type UiState } from '../../state/ui-state.ts';

/** The everyday ones first. A corrected form comes with its raw one. */
const CHOICES = METRICS.filter(({ name }) => !name.endsWith('_CORRECTED')).sort(
  (a, b) => Number(a.isMinor ?? false) - Number(b.isMinor ?? false),
);

/** The metrics that have the query in their label, name, group or meaning. */
export function metricsMatching(query: string): Metric[] {
  const wanted = query.toLowerCase();
  return CHOICES.filter(
    ({ id, name, label, group, meaning }) =>
      String(id) === wanted ||
      `${label} ${name} ${group} ${meaning}`.toLowerCase().includes(wanted),
  );
}

/** Adds a metric to the list that the picker is open on, or takes it out. */
export function toggled(
  list: ModeOf<'picker'>['list'],
  names: readonly string[],
  name: string,
): Change {
  const changed = names.includes(name) ? names.filter((other) => other !== name) : [...names, name];
  return { [list]: changed, metricRow: 0, effect: { type: 'save', config: { [list]: changed } } };
}

export const openPicker = (list: ModeOf<'picker'>['list']): Change => ({
  mode: { kind: 'picker', list, query: '', row: 0 },
});

export function inPicker(key: string, mode: ModeOf<'picker'>, ui: UiState): Change {
  if (key === 'escape' || key === 'enter') return TO_PANELS;
  const choices = metricsMatching(mode.query);
  const by = MOVES[key];
  if (by) return { mode: { ...mode, row: movedIndex(mode.row, by, choices.length) } };
  if (key !== ' ') return { mode: { ...mode, query: typed(mode.query, key), row: 0 } };

  const name = choices[mode.row]?.name;
  return name ? toggled(mode.list, ui[mode.list], name) : {};
}
