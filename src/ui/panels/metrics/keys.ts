import { METRICS, type Metric } from '../../../model/metrics.ts';
import { movedIndex, MOVES, typed } from '../../state/binding.ts';
import { TO_PANELS, type Change, type ModeOf, type UiState } from '../../state/ui-state.ts';

/** The everyday ones first. A corrected form comes with its raw one. */
const CHOICES = METRICS.filter(({ name }) => !name.endsWith('_CORRECTED')).sort(
  (a, b) => Number(a.isMinor ?? false) - Number(b.isMinor ?? false),
);

/** The metrics that have each word of the query. Those that are called so come first. */
export function metricsMatching(query: string): Metric[] {
  const wanted = query.trim().toLowerCase();
  const has = (text: string) =>
    wanted.split(' ').every((word) => text.toLowerCase().includes(word));
  const rate = ({ id, name, label, group, meaning }: Metric) =>
    [
      [String(id), label.toLowerCase(), name.toLowerCase()].includes(wanted),
      label.toLowerCase().startsWith(wanted),
      has(`${label} ${name}`),
      has(`${label} ${name} ${group} ${meaning}`),
    ].indexOf(true);
  return CHOICES.filter((each) => rate(each) >= 0).sort((a, b) => rate(a) - rate(b));
}

type ListName = ModeOf<'picker'>['list'];

const changeList = (list: ListName, names: readonly string[]): Change => ({
  [list]: names,
  effect: { type: 'save', config: { [list]: names } },
});

/** A chart goes first, where it is sure to have room. */
export function withMetric(list: ListName, ui: UiState, name: string): Change {
  const others = ui[list].filter((other) => other !== name);
  return changeList(list, list === 'charts' ? [name, ...others] : [...others, name]);
}

/** Adds a metric to a list, or takes it out. */
export function toggled(list: ListName, ui: UiState, name: string): Change {
  if (!ui[list].includes(name)) return withMetric(list, ui, name);
  return changeList(
    list,
    ui[list].filter((other) => other !== name),
  );
}

export const openPicker = (list: ListName): Change => ({
  mode: { kind: 'picker', list, query: '', row: 0 },
});

/** Space toggles until a filter is typed, which may then hold spaces. */
export function inPicker(key: string, mode: ModeOf<'picker'>, ui: UiState): Change {
  if (key === 'escape') return TO_PANELS;
  const { list, query, row } = mode;
  const choices = metricsMatching(query);
  const [by, name] = [MOVES[key], choices[row]?.name];
  if (by) return { mode: { ...mode, row: movedIndex(row, by, choices.length) } };
  if (key === 'enter')
    return {
      ...TO_PANELS,
      ...(name && !mode.hasToggled && (query || row > 0) && withMetric(list, ui, name)),
    };
  if (key === 'tab' || (key === ' ' && !query))
    return name ? { mode: { ...mode, hasToggled: true }, ...toggled(list, ui, name) } : {};
  return { mode: { ...mode, query: typed(query, key), row: 0, hasToggled: false } };
}
