import type { Interval } from '../../history/intervals.ts';
import type { Timeline } from '../../history/timeline.ts';
import { LOOK_BACK_MS, stepThrough, type Host } from '../feeds/feed.ts';
import { RANGES_MS, type Change } from '../state/ui-state.ts';
import { AXIS_WIDTH } from './plot.ts';

export const chartColumns = (width: number) => Math.max(1, width - AXIS_WIDTH - 1);

/** The interval of time that the charts show, and the moment on screen, on one timeline. */
export interface ChartWindow extends Interval {
  timeline: Timeline;
  atMs: number;
}

export function findWindow(host: Host, rangeMs: number, columns: number): ChartWindow {
  const { whole, endMs } = host;
  if (whole && rangeMs > LOOK_BACK_MS) {
    const { timeline, lengthMs } = whole;
    const atMs = timeline.timeAt(host.timeline.wallTimeAt(host.atMs));
    const pageMs = Math.min(rangeMs, lengthMs) || 1;
    const fromMs = Math.min(Math.max(0, Math.ceil(atMs / pageMs) - 1) * pageMs, lengthMs - pageMs);
    return { timeline, atMs, fromMs, toMs: fromMs + pageMs };
  }
  const { timeline, atMs } = host;
  const pageMs = Number.isFinite(rangeMs) ? rangeMs : Math.max(1000, endMs);
  // Columns keep their edges as time passes, so that the past does not shimmer.
  const columnMs = pageMs / columns;
  const lastMs = Math.ceil(endMs / columnMs - 1e-6) * columnMs;
  const toMs = lastMs - Math.floor((lastMs - atMs) / pageMs) * pageMs;
  return { timeline, atMs, fromMs: toMs - pageMs, toMs };
}

/** One step out or in. A recording's widest range is all of it, and is not saved. */
export function rangeAfter({ whole }: Host, presentMs: number, direction: 1 | -1): Change {
  const ranges = whole ? [...RANGES_MS.filter((ms) => ms < whole.lengthMs), Infinity] : RANGES_MS;
  const rangeMs = stepThrough(ranges, presentMs, direction);
  if (whole || rangeMs === presentMs) return { rangeMs };
  return { rangeMs, effect: { type: 'save', config: { rangeSeconds: rangeMs / 1000 } } };
}
