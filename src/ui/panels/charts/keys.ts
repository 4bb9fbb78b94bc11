import { TICK_MS } from '../../../history/series.ts';
import { chartColumns, findWindow, rangeAfter } from '../../chart/window.ts';
import { innerSize } from '../../layout.ts';
import { cycled, type Binding, type KeyContext } from '../../state/binding.ts';
import type { Change } from '../../state/ui-state.ts';
import { openPicker } from '../metrics/keys.ts';

const MIN_LINES = 6;

const findArea = ({ layout }: KeyContext) =>
  layout.flat().find(({ name }) => name === 'charts')?.area;

/** A key for the charts brings them into focus, where they have no room otherwise. */
const inView = (model: KeyContext, change: Change): Change =>
  (findArea(model)?.height ?? 0) < MIN_LINES ? { focus: 'charts', ...change } : change;

/** The time that a column of the charts covers, in whole ticks. */
export function measureColumnMs(model: KeyContext): number {
  const columns = chartColumns(innerSize(findArea(model) ?? model.body).width);
  const { fromMs, toMs } = findWindow(model.host, model.ui.rangeMs, columns);
  return TICK_MS * Math.max(1, Math.round((toMs - fromMs) / columns / TICK_MS));
}

/** Each charted metric in turn, and then none. */
function nextOverlay({ ui, gpus }: KeyContext): Change {
  if (gpus.rows.length < 2) return { message: 'There is only one GPU to chart.' };
  return { overlay: cycled([undefined, ...ui.charts], ui.overlay, 1) };
}

// prettier-ignore
export const CHART_BINDINGS: readonly Binding[] = [
  { keys: ['z', 'Z'], label: 'z Z', help: 'zoom the charts out and in, from 10 s to 24 h', hint: { rank: 20, text: () => 'range' },
    act: (key, model) => inView(model, rangeAfter(model.host, model.ui.rangeMs, key === 'z' ? 1 : -1)) },
  { keys: ['c'], label: 'c', help: 'pick what is charted', hint: { rank: 23, text: () => 'charts' },
    act: (_, model) => inView(model, openPicker('charts')) },
  { keys: ['o'], label: 'o', help: 'overlay all GPUs, for each charted metric in turn',
    hint: { rank: 25, text: ({ gpus }) => gpus.rows.length > 1 && 'overlay' },
    act: (_, model) => inView(model, nextOverlay(model)) },
];
