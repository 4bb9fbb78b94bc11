import asciichart from 'asciichart';
import { clamp } from '../../base/numbers.ts';
import type { Summary } from '../../history/series.ts';
import type { Unit } from '../../model/metrics/metric.ts';
import { styled, type Span } from '../text/spans.ts';
import type { Hue, Style } from '../text/theme.ts';

export interface Scale {
  low: number;
  high: number;
  /** Whether some of the data lies below it. */
  isCut?: boolean;
}

/** A chart has few rows, so a light load is drawn larger. */
const PERCENT_TOPS = [20, 40, 60, 100];
/** An axis covers at least this share of its highest value, so that noise stays small. */
const MIN_SPREAD = 0.1;
/** A dip under the floor is drawn whole, unless it goes below this share of it. */
const CUT_BELOW = 0.5;

/** 1, 2 or 5 times a power of ten, and no more than this. */
function roundStep(max: number): number {
  const power = 10 ** Math.floor(Math.log10(max));
  return power * ([5, 2].find((step) => step * power <= max) ?? 1);
}

/** An axis that fits the data down to a floor. It reaches the most that is possible, if that is near. */
export function chooseScale(
  lines: readonly (readonly Summary[])[],
  unit: Unit,
  top = NaN,
  floor = NaN,
): Scale {
  let [min, max] = [Infinity, 0];
  for (const columns of new Set(lines)) {
    for (const column of columns) {
      if (column.min < min) min = column.min;
      if (column.max > max) max = column.max;
    }
  }
  if (unit === '%')
    return { low: 0, high: PERCENT_TOPS.find((high) => max > 0 && max <= high) ?? 100 };
  if (max === 0) return { low: 0, high: top || 1 };

  const from = min < CUT_BELOW * floor ? Math.min(floor, max) : min;
  const spread = Math.max(max - from, MIN_SPREAD * max);
  const binary = unit.startsWith('MiB') && max > 1024 ? 1024 : 1;
  const step = binary * roundStep(spread / binary / 3);
  const isNear = top - max <= spread && max <= 1.02 * top;
  const high = isNear ? top : Math.ceil(max / step) * step;
  const low = Math.floor(Math.min(from, high - spread) / step) * step;
  return low < high / 4 ? { low: Math.min(0, low), high } : { low, high, isCut: min < low };
}

export interface Trace {
  columns: readonly Summary[];
  pen: keyof typeof PENS;
  style: Hue;
  /** For the pen `sign`. */
  sign?: string;
}

/** A chart's cells from the bottom up, and a sparse list of the styles of those that are drawn. */
type Grid = { glyphs: string[]; styles: Style[] }[];
/** `heightOf` gives a value's place, from 0 at the bottom to 1 at the top. */
type Pen = (trace: Trace, grid: Grid, heightOf: (value: number) => number) => void;

/** In asciichart's order: two for its axis, two that it never uses, level, four corners, upright. */
const LINE = Array.from('    ─╰╭╮╯│') as asciichart.PlotConfig['symbols'];
const AXIS_COLUMNS = 2;
const EIGHTHS = ' ▁▂▃▄▅▆▇█';
/** Eighths of a row that a filled chart leaves between it and the one above. */
const HEADROOM = 2;

function put(grid: Grid, level: number, column: number, glyph: string, style: Style): void {
  const row = grid[level];
  if (!row) return;
  row.glyphs[column] = glyph;
  row.styles[column] = style;
}

const levelIn = (grid: Grid, height: number) => Math.round(height * (grid.length - 1));

/** Each column's min to max, where they are not on one row. */
const band: Pen = ({ columns, style }, grid, heightOf) => {
  columns.forEach(({ min, max }, column) => {
    const [low, high] = [levelIn(grid, heightOf(min)), levelIn(grid, heightOf(max))];
    if (high > low && heightOf(max) - heightOf(min) > 0.7 / grid.length)
      for (let level = low; level <= high; level++) put(grid, level, column, '░', style);
  });
};

/** The means, joined. asciichart knows no gaps, so they are filled and then left out. */
const line: Pen = ({ columns, style }, grid, heightOf) => {
  const levels = columns.map(({ mean }) => levelIn(grid, heightOf(mean)));
  // Each column joins the level before it to its own, and a line starts level after a gap.
  const filled = [NaN, ...levels].map((level, n) => (Number.isNaN(level) ? levels[n] || 0 : level));
  // asciichart draws just the levels that the line reaches, from the highest down.
  const peak = Math.max(...filled);
  const drawn = asciichart
    .plot(filled, { offset: AXIS_COLUMNS, format: () => ' ', symbols: LINE })
    .split('\n');
  levels.forEach((level, column) => {
    const before = filled[column] ?? level;
    for (let at = Math.min(level, before); at <= Math.max(level, before); at++)
      put(grid, at, column, drawn[peak - at]?.charAt(AXIS_COLUMNS + column) ?? ' ', style);
  });
};

const sign: Pen = ({ columns, style, sign: glyph = '•' }, grid, heightOf) => {
  columns.forEach(({ mean }, column) => {
    put(grid, levelIn(grid, heightOf(mean)), column, glyph, style);
  });
};

/** Filled up to the mean in eighths of a row, and shaded where it swung: for a low chart. */
const area: Pen = ({ columns, style }, grid, heightOf) => {
  columns.forEach(({ mean, min, max }, column) => {
    if (Number.isNaN(mean)) return;
    const [low, middle, high] = [min, mean, max].map(
      (value) => (8 * grid.length - HEADROOM) * heightOf(value),
    ) as [number, number, number];
    for (let level = 0; level < grid.length; level++) {
      const eighths = clamp(Math.max(1, Math.round(middle)) - 8 * level, 0, 8);
      const isSwung = high - low > 4 && low < 8 * level + 4 && high > 8 * level + 4;
      if (isSwung && eighths % 8 === 0) put(grid, level, column, '░', style);
      else if (eighths > 0) put(grid, level, column, EIGHTHS.charAt(eighths), `soft-${style}`);
    }
  });
};

const PENS = { band, line, sign, area };

/** A span for each run of one style, which takes in the blanks after it. */
function toSpans({ glyphs, styles }: Grid[number]): Span[] {
  const text = glyphs.join('');
  const spans: Span[] = [];
  let [from, current]: [number, Style | undefined] = [0, undefined];
  styles.forEach((style, column) => {
    if (style === current) return;
    spans.push(styled(current, text.slice(from, column)));
    from = column;
    current = style;
  });
  return [...spans, styled(current, text.slice(from))];
}

/** Rows of a chart. Later traces are drawn over earlier ones, and then the cursor. */
export function plot(
  traces: readonly Trace[],
  { low, high }: Scale,
  height: number,
  cursor?: number,
) {
  const width = traces[0]?.columns.length ?? 0;
  const grid: Grid = Array.from({ length: height }, () => ({
    glyphs: new Array<string>(width).fill(' '),
    styles: [],
  }));
  const heightOf = (value: number) => clamp((value - low) / (high - low), 0, 1);
  for (const trace of traces) PENS[trace.pen](trace, grid, heightOf);
  if (cursor !== undefined) {
    grid.forEach(({ glyphs }, level) => {
      if (' ░█'.includes(glyphs[cursor] ?? '-')) put(grid, level, cursor, '┊', 'strong');
    });
  }
  return grid.reverse().map(toSpans);
}
