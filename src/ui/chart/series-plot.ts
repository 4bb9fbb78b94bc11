// Chooses how a metric is plotted, and its axis.
import { median } from '../../base/numbers.ts';
import type { Summary } from '../../history/series.ts';
import type { Unit } from '../../model/metrics/metric.ts';
import { formatAmount } from '../text/meters.ts';
import type { Hue } from '../text/theme.ts';
import { plotArea, plotLine, type Row } from './plot.ts';

export interface Axis {
  unit: Unit;
  hue: Hue;
  /** The most that the card allows, where there is such a limit. */
  limit: number | undefined;
  /** All that the axis must hold. Plots that are compared share it. */
  extent: readonly Summary[];
}

/** A line's rows are at least this share of its top apart at the top, so that noise stays flat. */
const MIN_SPREAD = 0.05;

const writeLabel = (value: number, unit: Unit) =>
  value === 0 ? '0' : formatAmount(value, unit).replace(/\.0(?=\D|$)/, '');

/** A clock is a line though it has a limit, since a fill from zero would hide its dips. */
export const isLine = ({ unit, limit }: Pick<Axis, 'unit' | 'limit'>) => unit === 'MHz' || !limit;

/**
 * The value of each row of a line. A clock's rows lie closer near the top, so that a dip of 5% moves
 * the line by a row even beside the fall to an idle clock.
 */
function listLevels(low: number, high: number, unit: Unit, height: number): number[] {
  const [spread, steps] = [Math.max(high - low, MIN_SPREAD * high), height - 1];
  const wanted = Math.log(spread / (MIN_SPREAD * high)) / Math.log(steps);
  const power = unit === 'MHz' && steps > 1 ? Math.max(1, wanted) : 1;
  return Array.from({ length: height }, (_, n) => high - spread * (1 - n / steps) ** power);
}

/** The index of the nearest of some rising values, or NaN for a gap. */
function findLevel(values: readonly number[], wanted: number): number {
  let level = 0;
  while (wanted > ((values[level] ?? NaN) + (values[level + 1] ?? NaN)) / 2) level++;
  return Number.isNaN(wanted) ? NaN : level;
}

export function plotSeries(
  columns: readonly Summary[],
  axis: Axis,
  height: number,
  isMarked: (column: number) => boolean = () => false,
): Row[] {
  const { unit, hue, limit, extent } = axis;
  if (limit && (!isLine(axis) || height < 2))
    return plotArea(columns, { top: limit, topLabel: writeLabel(limit, unit), hue }, height);

  const means = extent.map(({ mean }) => mean).filter((mean) => !Number.isNaN(mean));
  const high = Math.max(limit ?? 0, ...means) || 1;
  if (height < 2) return plotArea(columns, { top: high, topLabel: writeLabel(high, unit), hue }, 1);
  const values = listLevels(Math.min(high, ...means), high, unit, height);
  const levels = columns.map(({ mean }) => findLevel(values, mean));
  const rows = plotLine(levels, height, hue, isMarked);
  // Rows are coarse, so each is labelled with the median of what it shows.
  const shown = rows.map((): number[] => []);
  for (const mean of means) shown[findLevel(values, mean)]?.push(mean);
  rows.forEach((row, n) => {
    if (shown[n]?.length) row.label = writeLabel(median(shown[n]), unit);
    else if (n === height - 1) row.label = writeLabel(high, unit);
  });
  return rows;
}
