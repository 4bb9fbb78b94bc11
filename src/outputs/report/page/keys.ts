import type uPlot from 'uplot';
import type { View } from './view.ts';

/** With Shift, an arrow moves by this share of the range. */
const LONG_STEP = 0.1;

const readLegend = (plot: uPlot) =>
  [...plot.root.querySelectorAll('.u-series:not(.edge, .u-off)')]
    .map((row) => [...row.children].map(({ textContent }) => textContent).join(' '))
    .join(', ');

/** A chart is a slider over time, so that a screen reader speaks its values as it moves. */
export function bindKeys(plot: uPlot, view: View): void {
  const { over } = plot;
  Object.assign(over, {
    tabIndex: 0,
    role: 'slider',
    ariaLabel: plot.root.querySelector('.u-title')?.textContent,
    ariaValueMin: view.whole.min,
    ariaValueMax: view.whole.max,
    ariaValueNow: view.whole.min,
  });
  (plot.hooks.setLegend ??= []).push(() => {
    over.ariaValueNow = String(view.pinnedS ?? view.shown.min);
    over.ariaValueText = view.pinnedS === undefined ? 'No moment is pinned' : readLegend(plot);
  });

  function step(direction: number, isLong: boolean): void {
    const { pinnedS = NaN, shown } = view;
    const [first, last] = [plot.valToIdx(shown.min), plot.valToIdx(shown.max)];
    const points = isLong ? Math.ceil(LONG_STEP * (last - first + 1)) : 1;
    const isShown = pinnedS >= shown.min && pinnedS <= shown.max;
    const start = direction > 0 ? first : last;
    pinPoint(isShown ? plot.valToIdx(pinnedS) + direction * points : start);
  }

  function pinPoint(index: number): void {
    const [times] = plot.data;
    view.pin(times[Math.max(0, Math.min(times.length - 1, index))]);
  }

  over.addEventListener('keydown', (event) => {
    const { key, shiftKey, ctrlKey, metaKey, altKey } = event;
    if (ctrlKey || metaKey || altKey) return;
    if (key === 'ArrowLeft' || key === 'ArrowRight') step(key === 'ArrowLeft' ? -1 : 1, shiftKey);
    else if (key === 'Home' || key === 'End') pinPoint(key === 'Home' ? 0 : Infinity);
    else if (['+', '=', '-'].includes(key)) view.scale(key === '-' ? 2 : 0.5);
    else if (key === '0') view.zoom(view.whole);
    else if (key === 'Escape') view.pin(undefined);
    else return;
    event.preventDefault();
  });
}

/** Lets the keyboard reach and click what is not a button. */
export function makeClickable(element: HTMLElement): void {
  element.tabIndex = 0;
  element.addEventListener('keydown', (event) => {
    if (event.key !== 'Enter' && event.key !== ' ') return;
    event.preventDefault();
    element.click();
  });
}
