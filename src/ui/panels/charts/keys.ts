import { TICK_MS } from '../../../timeline/series.ts';
import { chartColumns, rangeAfter, windowOf } from '../../chart/window.ts';
import { innerSize } from '../../layout.ts';
import { cycled, type Binding, type KeyContext } from '../../state/binding.ts';
import type { Change } from '../../state/view.ts';
import { openPicker } from '../metrics/keys.ts';

const LEAST_LINES = 6;

const findArea = ({ layout }: KeyContext) =>
  layout.flat().find(({ name }) => name === 'charts')?.area;

/** A key for the charts brings them into focus, where they have no room otherwise. */
const inView = (scene: KeyContext, change: Change): Change =>
  (findArea(scene)?.height ?? 0) < LEAST_LINES ? { focus: 'charts', ...change } : change;

/** The time that a column of the charts covers, in whole ticks. */
export function columnMsOf(scene: KeyContext): number {
  const columns = chartColumns(innerSize(findArea(scene) ?? scene.body).width);
  const { fromMs, toMs } = windowOf(scene.host, scene.view.rangeMs, columns);
  return TICK_MS * Math.max(1, Math.round((toMs - fromMs) / columns / TICK_MS));
}

/** Each charted quantity in turn, and then none. */
function nextOverlay({ view, gpus }: KeyContext): Change {
  if (gpus.rows.length < 2) return { message: 'There is only one GPU to chart.' };
  return { overlay: cycled([undefined, ...view.charts], view.overlay, 1) };
}

// prettier-ignore
export const CHART_BINDINGS: readonly Binding[] = [
  { keys: ['z', 'Z'], label: 'z Z', help: 'zoom the charts out and in, from 10 s to 24 h', hint: { rank: 20, text: () => 'range' },
    act: (key, scene) => inView(scene, rangeAfter(scene.host, scene.view.rangeMs, key === 'z' ? 1 : -1)) },
  { keys: ['c'], label: 'c', help: 'pick what is charted', hint: { rank: 23, text: () => 'charts' },
    act: (_, scene) => inView(scene, openPicker('charts')) },
  { keys: ['o'], label: 'o', help: 'overlay all GPUs, for each charted quantity in turn',
    hint: { rank: 25, text: ({ gpus }) => gpus.rows.length > 1 && 'overlay' },
    act: (_, scene) => inView(scene, nextOverlay(scene)) },
];
