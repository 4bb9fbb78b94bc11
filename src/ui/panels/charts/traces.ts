import { columnsOf, meanOver, summaryOf, type Subject } from '../../../insight/subject.ts';
import { correctedFormOf, quantity, type Quantity } from '../../../model/quantities.ts';
import { valueOf } from '../../../model/reading.ts';
import type { Summary } from '../../../timeline/series.ts';
import type { Chart } from '../../chart/chart.ts';
import type { Trace } from '../../chart/plot.ts';
import { legendWidth, type ChartWindow } from '../../chart/window.ts';
import { formatAmount, reading, styleOf } from '../../text/meters.ts';
import { spread, styled } from '../../text/spans.ts';
import type { Hue } from '../../text/theme.ts';
import type { TargetRow } from '../gpus/rows.ts';
import { readerOf } from '../metrics/rows.ts';
import { legendLines } from './legends.ts';

/** What every chart of a panel shares. */
export interface Canvas {
  window: ChartWindow;
  width: number;
  columns: number;
  cursor: number | undefined;
}

/** A lower chart has too few rows for a line, and is filled instead. */
const LINE_FROM_ROWS = 4;
const GPU_STYLES: Hue[] = ['corrected', 'clock', 'raw', 'memory', 'power', 'teal', 'olive', 'load'];

/** A subject over the charts' stretch of time. */
export const across = (
  { target, precision }: Subject,
  { timeline, fromMs, toMs }: ChartWindow,
): Subject => ({ timeline, target, precision, fromMs, toMs });

/** An idle GPU's clock is so low that beside it no throttling could be seen. */
function floorOf(of: Quantity, rows: readonly Subject[], { window }: Canvas): number | undefined {
  if (of.name !== 'SM_CLOCK') return undefined;
  const lows = rows.flatMap(
    (row) => summaryOf(across(row, window), quantity('SM_CLOCK_BUSY'))?.least ?? [],
  );
  return lows.length > 0 ? Math.min(...lows) : undefined;
}

export function tracesOf(columns: Summary[], style: Hue, height: number, raw?: Summary[]): Trace[] {
  if (height < LINE_FROM_ROWS) return [{ columns, style, pen: 'area' }];
  const dots: Trace[] = raw ? [{ columns: raw, style: 'raw', pen: 'sign' }] : [];
  return [{ columns, style, pen: 'band' }, ...dots, { columns, style, pen: 'line' }];
}

/** One quantity of one GPU or slice. A raw one is drawn with its corrected form. */
export function chartOf(row: Subject, of: Quantity, canvas: Canvas, height: number): Chart {
  const subject = { ...row, target: readerOf(of, row.target) };
  const query = (measure: Quantity) =>
    columnsOf(across(subject, canvas.window), measure, canvas.columns);
  const corrected = correctedFormOf(of);
  const [columns, style] = [query(corrected ?? of), styleOf(of)];
  const pointed = canvas.cursor === undefined ? undefined : columns[canvas.cursor];
  const named = corrected && of.name !== 'SM_UTIL' ? { ...corrected, label: of.label } : of;
  return {
    traces: tracesOf(columns, style, height, corrected && query(of)),
    unit: of.unit,
    top: valueOf(of.top?.(subject.target)),
    floor: floorOf(of, [subject], canvas),
    legend: legendLines({
      subject,
      of: named,
      style,
      pointed,
      width: legendWidth(canvas.width) - 2,
    }),
  };
}

/** One quantity of many GPUs. The chosen one is a line, and each other is drawn with its number. */
export function overlayOf(
  rows: readonly TargetRow[],
  chosen: number,
  of: Quantity,
  canvas: Canvas,
): Chart {
  const measure = correctedFormOf(of) ?? of;
  const traces = rows.map((row, n): Trace => ({
    columns: columnsOf(across(row, canvas.window), measure, canvas.columns),
    style: GPU_STYLES[n % GPU_STYLES.length] ?? 'load',
    pen: n === chosen ? 'line' : 'sign',
    sign: (row.target.device.index % 36).toString(36),
  }));
  const legend = rows.map((row, n) => {
    const { columns = [], style, sign = '' } = traces[n] ?? {};
    const value =
      canvas.cursor === undefined ? meanOver(row, measure) : columns[canvas.cursor]?.mean;
    return spread(
      styled(style, `${n === chosen ? '─' : sign} GPU ${row.target.device.index}`),
      reading(Number.isNaN(value) ? undefined : value, (known) => formatAmount(known, of.unit)),
      Math.min(16, legendWidth(canvas.width) - 2),
    );
  });
  // Like GPUs lie on each other, so each takes its turn along the line.
  const others = traces.filter(({ pen }) => pen === 'sign');
  const spaced = others.map((trace, n) => ({
    ...trace,
    columns: trace.columns.map((column, at) =>
      at % others.length === n ? column : { ...column, mean: NaN },
    ),
  }));
  const dots = others.map((trace) => ({ ...trace, sign: '·' }));
  const top = Math.max(...rows.map(({ target }) => valueOf(of.top?.(target)) ?? NaN));
  return {
    traces: [...dots, ...traces.slice(chosen, chosen + 1), ...spaced],
    unit: of.unit,
    top,
    floor: floorOf(of, rows, canvas),
    legend,
  };
}
