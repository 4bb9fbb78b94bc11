import { localTime } from '../../base/units.ts';
import type { Interval } from '../../history/intervals.ts';
import { blank, styled, type Rich } from '../text/spans.ts';
import type { Style } from '../text/theme.ts';
import { AXIS_WIDTH } from './plot.ts';
import type { ChartWindow } from './window.ts';

type Cell = [glyph: string, style: Style];

const STEPS_MS = [
  1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14_400, 43_200, 86_400,
].map((seconds) => 1000 * seconds);
const MIN_LABEL_COLUMNS = 14;
/** A longer range is labelled with the time of day. */
const LONGEST_RELATIVE_MS = 300_000;

/** Something that happened, as a sign in each column that it lasted. */
export interface Mark extends Interval {
  sign: string;
  style: Style;
}

export function columnAt({ fromMs, toMs }: ChartWindow, columns: number, timeMs: number): number {
  return Math.ceil(((timeMs - fromMs) * columns) / (toMs - fromMs) - 1e-6) - 1;
}

/** The axis's line, with what happened on it. A later mark covers an earlier one. */
function markedLine(window: ChartWindow, marks: readonly Mark[], columns: number): Cell[] {
  const cells = new Array<Cell>(columns).fill(['─', 'rule']);
  for (const { fromMs, toMs, sign, style } of marks) {
    const first = columnAt(window, columns, fromMs + 1);
    const end = 1 + Math.max(first, columnAt(window, columns, toMs));
    cells.fill([sign, style], Math.max(0, first), Math.max(0, end));
  }
  return cells;
}

/** Round times, each with its column. They count back from the end of a short, live range. */
function buildLabels(window: ChartWindow, columns: number, isLive: boolean): [number, string][] {
  const { timeline, fromMs, toMs } = window;
  const minMs = ((toMs - fromMs) * MIN_LABEL_COLUMNS) / columns;
  const stepMs = STEPS_MS.find((ms) => ms >= minMs) ?? minMs;
  const isRelative = isLive && toMs - fromMs <= LONGEST_RELATIVE_MS;
  const endMs = timeline.wallTimeAt(toMs);
  const pastRoundMs = isRelative
    ? 0
    : (endMs - 60_000 * new Date(endMs).getTimezoneOffset()) % stepMs;
  const labels: [number, string][] = [];
  for (let backMs = pastRoundMs; backMs < toMs - fromMs; backMs += stepMs) {
    const ago = stepMs < 60_000 ? `-${backMs / 1000}s` : `-${backMs / 60_000}m`;
    const clock = localTime(endMs - backMs).slice(11, stepMs < 60_000 ? 19 : 16);
    labels.push([
      columnAt(window, columns, toMs - backMs),
      !isRelative ? clock : backMs ? ago : 'now',
    ]);
  }
  return labels;
}

function mergeRuns(cells: readonly Cell[]): Rich[] {
  const runs: Cell[] = [];
  for (const [glyph, style] of cells) {
    const last = runs.at(-1);
    if (last?.[1] === style) last[0] += glyph;
    else runs.push([glyph, style]);
  }
  return runs.map(([text, style]) => styled(style, text));
}

/** The marks, and under them the times. On one line, a time gives way to a mark. */
export function timeAxis(
  window: ChartWindow,
  happened: readonly Mark[],
  { columns, height, isLive }: { columns: number; height: number; isLive: boolean },
): Rich[] {
  if (height === 0) return [];
  const marks = markedLine(window, happened, columns);
  const times = height > 1 ? new Array<Cell>(columns).fill([' ', 'dim']) : marks;
  for (const [column, label] of buildLabels(window, columns, isLive)) {
    const first = Math.min(column - Math.floor(label.length / 2), columns - label.length);
    const isFree = times
      .slice(first, first + label.length)
      .every(([glyph]) => ' ─'.includes(glyph));
    if (first >= 0 && isFree)
      times.splice(first, label.length, ...Array.from(label, (glyph): Cell => [glyph, 'dim']));
  }
  const rule = [blank(AXIS_WIDTH), mergeRuns(marks)];
  return height > 1 ? [rule, [blank(AXIS_WIDTH), mergeRuns(times)]] : [rule];
}
