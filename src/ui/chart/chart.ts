import type { Unit } from '../../model/metrics/metric.ts';
import { formatAmount } from '../text/meters.ts';
import { blank, dim, fit, type Rich } from '../text/spans.ts';
import { chooseScale, plot, type Trace } from './plot.ts';
import { AXIS_WIDTH, legendWidth } from './window.ts';

export interface Chart {
  traces: Trace[];
  unit: Unit;
  /** The max. */
  top?: number | undefined;
  /** The axis need not reach below this. */
  floor?: number | undefined;
  /** A line for each row from the top. Those that do not fit are left out. */
  legend: Rich[];
}

const GUTTER = 2;

const axisLabel = (value: number, unit: Unit) =>
  value === 0 ? '0' : formatAmount(value, unit).replace(/\.0(?=\D|$)/, '');

/** A chart between its axis and its legend. */
export function chartLines(chart: Chart, width: number, height: number, cursor?: number): Rich[] {
  const { traces, unit, top, floor, legend } = chart;
  const scale = chooseScale(
    traces.map(({ columns }) => columns),
    unit,
    top,
    floor,
  );
  const room = legendWidth(width) - GUTTER;
  return plot(traces, scale, height, cursor).map((row, n) => {
    const isLabelled = n === 0 || n === height - 1 || (height >= 7 && 2 * n === height - 1);
    const value = scale.high - ((scale.high - scale.low) * n) / Math.max(1, height - 1);
    const bound = scale.isCut && n === height - 1 ? '≤' : '';
    return [
      fit(isLabelled && dim(bound + axisLabel(value, unit)), AXIS_WIDTH - 1, 'right'),
      dim(isLabelled ? '┤' : '│'),
      row,
      room > 0 && [blank(GUTTER), fit(legend[n], room)],
    ];
  });
}
