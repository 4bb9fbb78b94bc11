import { TICK_MS } from '../../../history/series.ts';
import { chartColumns, findWindow, rangeAfter } from '../../chart/window.ts';
import { cycled, type Binding, type KeyContext } from '../../state/binding.ts';
import type { Change } from '../../state/ui-state.ts';
import { openPicker } from '../metrics/keys.ts';

/** A key for the charts brings them into focus, where they have no room otherwise. */
const inView = ({ layout }: KeyContext, change: Change): Change =>
  layout.charts ? change : { focus: 'charts', ...change };

const countColumns = ({ layout, body }: KeyContext) => chartColumns((layout.charts ?? body).width);

/** The time that a column of the charts covers, in whole ticks. */
export function measureColumnMs(model: KeyContext): number {
  const columns = countColumns(model);
  const { fromMs, toMs } = findWindow(model.host, model.ui.rangeMs, columns);
  return TICK_MS * Math.max(1, Math.round((toMs - fromMs) / columns / TICK_MS));
}

/** Each charted metric in turn, and then none. */
function compareNext({ ui, peers }: KeyContext): Change {
  if (peers.length < 2) return { message: 'There is only one GPU to chart.' };
  return { compared: cycled([undefined, ...ui.charts], ui.compared, 1) };
}

/** The range in view: of the open host, or of all in their overview. */
function saveReport(model: KeyContext): Change {
  const { host, fleet, feed, ui } = model;
  const { timeline, fromMs, toMs } = findWindow(host, ui.rangeMs, countColumns(model));
  // A paused view's timeline goes on past what is shown.
  const endMs = timeline === host.timeline ? Math.min(toMs, host.endMs) : toMs;
  const [fromTimeMs, toTimeMs] = [timeline.wallTimeAt(fromMs), timeline.wallTimeAt(endMs)];
  const timelines = (fleet ? feed.hosts : [host]).map(
    (each) => findWindow(each, ui.rangeMs, 1).timeline,
  );
  const name = feed.banner?.title ? `${feed.banner.badge}: ${feed.banner.title}` : 'The live view';
  const request = { name, timelines, fromTimeMs, toTimeMs, precision: ui.precision };
  return {
    message: 'Saving a report…',
    effect: { type: 'save-report', request },
  };
}

// prettier-ignore
export const CHART_BINDINGS: readonly Binding[] = [
  { keys: ['z', 'Z'], label: 'z Z', help: 'zoom the charts out and in, from 10 s to 24 h', hint: { rank: 21, text: () => 'range' },
    act: (key, model) => inView(model, rangeAfter(model.host, model.ui.rangeMs, key === 'z' ? 1 : -1)) },
  { keys: ['c'], label: 'c', help: 'pick what is charted', hint: { rank: 24, text: () => 'charts' },
    act: (_, model) => inView(model, openPicker('charts')) },
  { keys: ['o'], label: 'o', help: 'compare the GPUs, in each charted metric in turn',
    hint: { rank: 22, text: ({ peers }) => peers.length > 1 && 'compare' },
    act: (_, model) => compareNext(model) },
  { keys: ['s'], label: 's', help: 'save the range in view as a report, in this folder', hint: { rank: 25, text: () => 'save report' },
    act: (_, model) => saveReport(model) },
];
