import type { Summary } from '../../../history/series.ts';
import { meanOver, queryColumns, querySummary, type Subject } from '../../../insight/subject.ts';
import { findCorrected, getMetric, type Metric } from '../../../model/metrics.ts';
import { valueOf } from '../../../model/reading.ts';
import type { Chart } from '../../chart/chart.ts';
import type { Trace } from '../../chart/plot.ts';
import { legendWidth, type ChartWindow } from '../../chart/window.ts';
import { chooseStyle, formatAmount, reading } from '../../text/meters.ts';
import { spread, styled } from '../../text/spans.ts';
import type { Hue } from '../../text/theme.ts';
import type { TargetRow } from '../gpus/rows.ts';
import { chooseTarget } from '../metrics/rows.ts';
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

/** A subject over the charts' interval of time. */
export const across = ({ target }: Subject, { timeline, fromMs, toMs }: ChartWindow): Subject => ({
  timeline,
  target,
  fromMs,
  toMs,
});

/** An idle GPU's clock is so low that beside it no throttling could be seen. */
function findFloor(of: Metric, rows: readonly Subject[], { window }: Canvas): number | undefined {
  if (of.name !== 'SM_CLOCK') return undefined;
  const lows = rows.flatMap(
    (row) => querySummary(across(row, window), getMetric('SM_CLOCK_BUSY'))?.min ?? [],
  );
  return lows.length > 0 ? Math.min(...lows) : undefined;
}

export function buildTraces(
  columns: Summary[],
  style: Hue,
  height: number,
  raw?: Summary[],
): Trace[] {
  if (height < LINE_FROM_ROWS) return [{ columns, style, pen: 'area' }];
  const dots: Trace[] = raw ? [{ columns: raw, style: 'raw', pen: 'sign' }] : [];
  return [{ columns, style, pen: 'band' }, ...dots, { columns, style, pen: 'line' }];
}

/** One metric of one GPU or slice. A raw one is drawn with its corrected form. */
export function buildChart(row: Subject, of: Metric, canvas: Canvas, height: number): Chart {
  const subject = { ...row, target: chooseTarget(of, row.target) };
  const query = (measure: Metric) =>
    queryColumns(across(subject, canvas.window), measure, canvas.columns);
  const corrected = findCorrected(of);
  const [columns, style] = [query(corrected ?? of), chooseStyle(of)];
  const pointed = canvas.cursor === undefined ? undefined : columns[canvas.cursor];
  const named = corrected && of.name !== 'SM_UTIL' ? { ...corrected, label: of.label } : of;
  return {
    traces: buildTraces(columns, style, height, corrected && query(of)),
    unit: of.unit,
    top: valueOf(of.top?.(subject.target)),
    floor: findFloor(of, [subject], canvas),
    legend: legendLines({
      subject,
      of: named,
      style,
      pointed,
      width: legendWidth(canvas.width) - 2,
    }),
  };
}

/** One metric of many GPUs. The chosen one is a line, and each other is drawn with its number. */
export function buildOverlay(
  rows: readonly TargetRow[],
  chosen: number,
  of: Metric,
  canvas: Canvas,
): Chart {
  const measure = findCorrected(of) ?? of;
  const traces = rows.map((row, n): Trace => ({
    columns: queryColumns(across(row, canvas.window), measure, canvas.columns),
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
    floor: findFloor(of, rows, canvas),
    legend,
  };
}
