// The three ways to draw a series: filled from zero, filled on either side of zero, and as a line.
import asciichart from 'asciichart';
import { clamp } from '../../base/numbers.ts';
import type { Summary } from '../../history/series.ts';
import { dim, fit, type Rich, type Span } from '../text/spans.ts';
import type { Hue, Style } from '../text/theme.ts';

/** The figures at the left of a plot, with the space after them. */
export const AXIS_WIDTH = 7;

/** One row of a plot. A blank cell has no style. */
export interface Row {
  label: string;
  glyphs: string[];
  styles: (Style | undefined)[];
}

const EIGHTHS = ' ▁▂▃▄▅▆▇█';
/** What hangs from the top of a cell, by eighths. Few fonts have more than these three. */
const HANGING = ' ▔▔▀▀▀███';

/** From the bottom up. */
const makeRows = (height: number, width: number): Row[] =>
  Array.from({ length: height }, () => ({
    label: '',
    glyphs: new Array<string>(width).fill(' '),
    styles: new Array<Style | undefined>(width).fill(undefined),
  }));

function put(row: Row | undefined, column: number, glyph: string, style: Style): void {
  if (!row) return;
  row.glyphs[column] = glyph;
  row.styles[column] = style;
}

function label(row: Row | undefined, text: string): void {
  if (row) row.label = text;
}

/** Solid up to each column's mean, and faint up to its max. A known zero is a baseline, and a gap is blank. */
export function plotArea(
  columns: readonly Summary[],
  { top, topLabel = '', hue }: { top: number; topLabel?: string; hue: Hue },
  height: number,
): Row[] {
  const rows = makeRows(height, columns.length);
  const [fill, shaded, faint] = [`fill-${hue}`, `shaded-${hue}`, `faint-${hue}`] as const;
  // The last eighth stays empty, so that a full plot does not run into the row above.
  const full = 8 * height - 1;
  const toEighths = (value: number) =>
    value < 0.005 * top ? 0 : clamp(Math.round((full * value) / top), 1, full);
  columns.forEach(({ mean, max }, column) => {
    if (Number.isNaN(mean)) return;
    const [solid, peak] = [toEighths(mean), toEighths(max)];
    if (solid === 0) put(rows[0], column, '▁', 'rule');
    const reach = peak - solid > 1 ? peak : solid;
    for (let level = 0; 8 * level < reach; level++) {
      const [own, behind] = [clamp(solid - 8 * level, 0, 8), reach - 8 * level];
      if (own === 0 && behind <= 8) put(rows[level], column, EIGHTHS.charAt(behind), faint);
      else put(rows[level], column, EIGHTHS.charAt(own), own < 8 && behind > 8 ? shaded : fill);
    }
  });
  // Beside a single row, either end of the axis would read as its value.
  if (height === 1) return rows;
  label(rows[0], '0');
  label(rows.at(-1), topLabel);
  return rows;
}

/** Bars up and down from zero. A single row has both, the negative ones hanging from its top. */
export function plotSigned(values: readonly number[], minRange: number, height: number): Row[] {
  const rows = makeRows(height, values.length);
  const known = values.filter((value) => !Number.isNaN(value));
  const [above, below] = [Math.max(0, ...known), -Math.min(0, ...known)];
  const hasBelow = height > 1 && below > Math.max(minRange / 20, above / (4 * height));
  const down = hasBelow ? clamp(Math.round((height * below) / (above + below)), 1, height - 1) : 0;
  const up = height - down;
  const perRow = Math.ceil(Math.max(minRange / height, above / up, below / Math.max(1, down)));
  values.forEach((value, column) => {
    if (Number.isNaN(value)) return;
    const eighths = Math.round((8 * Math.abs(value)) / perRow);
    if (eighths === 0 || (value < 0 && height > 1)) put(rows[down], column, '▁', 'rule');
    for (let level = 0; 8 * level < eighths; level++) {
      const part = Math.min(8, eighths - 8 * level);
      if (value > 0) put(rows[down + level], column, EIGHTHS.charAt(part), 'fill-teal');
      else if (height === 1) put(rows[0], column, HANGING.charAt(Math.min(part, 5)), 'fill-teal');
      else put(rows[down - 1 - level], column, HANGING.charAt(part), 'fill-teal');
    }
  });
  label(rows[down], '0');
  if (down > 0) label(rows[0], `−${down * perRow}`);
  label(rows.at(-1), `${height > 1 ? '+' : '±'}${up * perRow}`);
  return rows;
}

/** In asciichart's order: two for its axis, two that it never uses, level, four corners, upright. */
const LINE = Array.from('    ─╰╭╮╯│') as asciichart.PlotConfig['symbols'];
const AXIS_COLUMNS = 2;

/** Each column at its level, which is a row or NaN. Marked columns are heavy and amber. */
export function plotLine(
  levels: readonly number[],
  height: number,
  hue: Hue,
  isMarked: (column: number) => boolean,
): Row[] {
  const rows = makeRows(height, levels.length);
  // asciichart knows no gaps, so they are filled and then left out. A line starts level after one.
  const filled = [NaN, ...levels].map((level, n) => (Number.isNaN(level) ? levels[n] || 0 : level));
  // It draws just the levels that the line reaches, from the highest down.
  const peak = Math.max(...filled);
  const drawn = asciichart
    .plot(filled, { offset: AXIS_COLUMNS, format: () => ' ', symbols: LINE })
    .split('\n');
  levels.forEach((level, column) => {
    const before = filled[column] ?? level;
    for (let at = Math.min(level, before); at <= Math.max(level, before); at++) {
      const glyph = drawn[peak - at]?.charAt(AXIS_COLUMNS + column) ?? ' ';
      if (isMarked(column)) put(rows[at], column, glyph === '─' ? '━' : glyph, 'amber');
      else put(rows[at], column, glyph, hue);
    }
  });
  return rows;
}

/** A span for each run of one style. */
export function toSpans({ glyphs, styles }: Omit<Row, 'label'>): Span[] {
  const text = glyphs.join('');
  const spans: Span[] = [];
  let from = 0;
  for (let column = 1; column <= styles.length; column++) {
    const style = styles[from];
    // Blanks join the run before them, unless its background would show.
    const isSame = styles[column] === style || (!styles[column] && !style?.startsWith('shaded'));
    if (isSame && column < styles.length) continue;
    spans.push({ text: text.slice(from, column), style, width: column - from });
    from = column;
  }
  return spans;
}

/** A plot from the top down, with its axis, and the cursor's column if there is one. */
export function drawRows(rows: readonly Row[], cursor?: number): Rich[] {
  return rows.toReversed().map((row) => {
    const glyph = row.glyphs[cursor ?? -1];
    if (cursor !== undefined && (glyph === ' ' || glyph === '█')) {
      const style = row.styles[cursor];
      // In a fill it is inverse, so that the column keeps its height.
      const own = style?.replace('fill', 'badge') as Style | undefined;
      put(row, cursor, '┊', own && !own.startsWith('faint') ? own : 'strong');
    }
    return [fit(dim(row.label), AXIS_WIDTH - 1, 'right'), ' ', toSpans(row)];
  });
}
