// The lanes of the chart: each has a title row with its figures, and a plot.
import { sumBy } from '../../../base/numbers.ts';
import { formatSeconds } from '../../../base/units.ts';
import { lengthOf } from '../../../history/intervals.ts';
import type { Summary } from '../../../history/series.ts';
import {
  isUpperBound,
  meanOver,
  meanUpToNow,
  measureSpeedLost,
  takeLast,
  valueAtEnd,
} from '../../../insight/subject.ts';
import { targetLabel } from '../../../model/frame.ts';
import { findCorrected, getMetric, type Metric } from '../../../model/metrics.ts';
import { THROTTLED_FROM } from '../../../model/metrics/speed.ts';
import { valueOf } from '../../../model/reading.ts';
import { describeThrottle } from '../../../model/throttle.ts';
import { plotSigned, type Row } from '../../chart/plot.ts';
import { isLine, plotSeries, type Axis } from '../../chart/series-plot.ts';
import type { ChartWindow } from '../../chart/window.ts';
import { bounded, chooseHue, formatAmount, reading } from '../../text/meters.ts';
import { dim, styled, type Rich } from '../../text/spans.ts';
import type { Style } from '../../text/theme.ts';
import type { TargetRow } from '../gpus/rows.ts';
import { chooseTarget } from '../metrics/rows.ts';

export interface Lane {
  title: () => Rich;
  /** How to read it, which is shown where there is room. */
  legend?: string | undefined;
  minRows: number;
  /** The share of the height that it keeps, even if later lanes are then left out. */
  minShare?: number;
  /** Its claim on the rows that are left over. */
  weight: number;
  plot: (height: number) => Row[];
}

/** What every lane shares. */
export interface Grid {
  window: ChartWindow;
  columns: number;
}

const [RAW, CORRECTED, CLOCK, THROTTLED] = [
  'SM_UTIL',
  'SM_UTIL_CORRECTED',
  'SM_CLOCK',
  'THROTTLED',
].map(getMetric) as [Metric, Metric, Metric, Metric];

/** A column is marked as throttled from this share of its time, in percent. */
const MARKED_FROM = 10;
/** In points: the least that the gap's axis covers, and the gap from which its cause is given. */
const GAP = { minRange: 10, explainedFrom: 3 };

const query = ({ target }: TargetRow, of: Metric, { window, columns }: Grid) =>
  window.timeline.query(chooseTarget(of, target), of, window, columns);

const findLimit = ({ target }: TargetRow, of: Metric) =>
  of.unit === '%' ? 100 : valueOf(of.top?.(chooseTarget(of, target)));

function drawMean(row: TargetRow, of: Metric, style: Style): Rich {
  const subject = { ...row, target: chooseTarget(of, row.target) };
  return reading(meanUpToNow(subject, of), (value) =>
    styled(style, bounded(value, isUpperBound(subject, of), formatAmount(value, of.unit))),
  );
}

/** A share or a rate is a mean over the span, as in the table, and a sensor has its reading. */
function drawFigures(row: TargetRow, of: Metric): Rich {
  const [corrected, style] = [findCorrected(of), `figure-${chooseHue(of)}` as const];
  if (corrected)
    return [
      dim('raw '),
      drawMean(row, of, 'dim'),
      dim('  corrected '),
      drawMean(row, corrected, style),
    ];
  const subject = { ...row, target: chooseTarget(of, row.target) };
  const limit = of.unit !== '%' && findLimit(row, of);
  const isReading = of.group === 'Sensors' && of.unit !== '%';
  return [
    isReading
      ? reading(valueAtEnd(subject, of) ?? meanOver(takeLast(subject, 1000), of), (value) =>
          styled(style, formatAmount(value, of.unit)),
        )
      : drawMean(row, of, style),
    limit ? dim(` of ${formatAmount(limit, of.unit)}`) : false,
    of.unit === 'MHz' && dim(' MHz'),
  ];
}

function describeThrottling(row: TargetRow, hasMarks: boolean): Rich {
  const lost = measureSpeedLost(row);
  if (!lost || lost.percent < THROTTLED_FROM) return hasMarks && styled('amber', '   ━ throttled');
  const cause = describeThrottle(lost.reasons) || 'a low clock';
  return [
    styled('amber', `   ━ ${cause}`),
    dim(` costs ${lost.sign}${lost.percent.toFixed(0)}% while busy`),
  ];
}

function findThrottling({ target: { device } }: TargetRow, of: Metric, { window, columns }: Grid) {
  const read = (count: number) => window.timeline.query({ device }, THROTTLED, window, count);
  return of === CLOCK && read(1)[0]?.max
    ? read(columns).map(({ mean }) => mean >= MARKED_FROM)
    : [];
}

function metricLane(row: TargetRow, of: Metric, grid: Grid): Lane {
  const scale = { unit: of.unit, hue: chooseHue(of), limit: findLimit(row, of) };
  let marks: boolean[] = [];
  return {
    title: () => [
      styled('strong', `${of.label}  `),
      drawFigures(row, of),
      of === CLOCK && describeThrottling(row, marks.includes(true)),
    ],
    legend: of === RAW ? 'corrected mean; faint: max' : undefined,
    minRows: isLine(scale) ? 3 : 2,
    minShare: of === RAW || of.name === 'UTILIZATION' ? 1 / 3 : 0,
    weight: of.unit === '%' ? 3.2 : isLine(scale) ? 2.1 : 0.8,
    plot(height) {
      const extent = query(row, findCorrected(of) ?? of, grid);
      marks = findThrottling(row, of, grid);
      return plotSeries(extent, { extent, ...scale }, height, (column) => marks[column] ?? false);
    },
  };
}

/** For each column, the mean over so many columns up to it. Their weights make that of raw one by cycles. */
function meanTrailing(columns: readonly Summary[], count: number): number[] {
  return columns.slice(count - 1).map((last, n) => {
    let [sum, total] = [0, 0];
    for (let at = n; at < n + count; at++) {
      const { mean, weight } = columns[at] ?? last;
      if (!(weight > 0)) continue;
      sum += mean * weight;
      total += weight;
    }
    return last.weight > 0 ? sum / total : NaN;
  });
}

/** The two differ only through averaging, so each column has their gap over the span up to it. */
function gapLane(row: TargetRow, { window, columns }: Grid): Lane {
  const columnMs = lengthOf(window) / columns;
  const count = Math.min(columns, Math.max(1, Math.round(lengthOf(row) / columnMs)));
  const wider = {
    window: { ...window, fromMs: window.fromMs - (count - 1) * columnMs },
    columns: columns + count - 1,
  };
  return {
    title() {
      const [raw = NaN, corrected = NaN] = [RAW, CORRECTED].map((of) =>
        valueOf(meanUpToNow(row, of)),
      );
      const points = Math.round(10 * (raw - corrected)) / 10;
      const cause =
        points > 0 ? 'high: the clock fell while idle' : 'low: the clock fell while busy';
      return [
        styled('strong', 'Raw minus corrected  '),
        reading(Number.isNaN(points) ? undefined : points, () =>
          styled(
            'figure-teal',
            `${points > 0 ? '+' : points < 0 ? '−' : ''}${Math.abs(points).toFixed(1)}`,
          ),
        ),
        dim(
          Math.abs(points) >= GAP.explainedFrom
            ? `  raw reads ${cause}`
            : ` points: the clock's effect over ${formatSeconds(lengthOf(row))}`,
        ),
      ];
    },
    minRows: 1,
    minShare: 1 / 8,
    weight: 1.4,
    plot(height) {
      const [raw = [], corrected = []] = [RAW, CORRECTED].map((of) =>
        meanTrailing(query(row, of, wider), count),
      );
      return plotSigned(
        raw.map((value, n) => value - (corrected[n] ?? NaN)),
        GAP.minRange,
        height,
      );
    },
  };
}

/** SM activity brings the lane of its gap. */
export const listLanes = (row: TargetRow, metrics: readonly Metric[], grid: Grid): Lane[] =>
  metrics.flatMap((of) => [metricLane(row, of, grid), ...(of === RAW ? [gapLane(row, grid)] : [])]);

/** The rows of each lane's plot. Those that do not fit are left out, the last first. */
export function shareRows(lanes: readonly Lane[], lines: number): number[] {
  let left = lines;
  const rows = lanes
    .map(({ minRows, minShare = 0 }) => Math.max(minRows, Math.floor(lines * minShare)))
    .filter((needed) => (left -= 1 + needed) >= 0);
  if (rows.length === 0) return lines > 1 && lanes.length > 0 ? [lines - 1] : [];
  const kept = lanes.slice(0, rows.length);
  for (let spare = lines - kept.length - sumBy(rows, Number); spare > 0; spare--) {
    const claims = kept.map(({ weight }, n) => weight / ((rows[n] ?? 0) + 0.5));
    const next = claims.indexOf(Math.max(...claims));
    rows[next] = (rows[next] ?? 0) + 1;
  }
  return rows;
}

/** One metric of several GPUs on one axis, each with its name and figure. */
export function comparePeers(peers: readonly TargetRow[], of: Metric, grid: Grid, height: number) {
  const series = peers.map((peer) => query(peer, findCorrected(of) ?? of, grid));
  const limit = Math.max(...peers.map((peer) => findLimit(peer, of) ?? 0));
  const axis: Axis = { unit: of.unit, hue: chooseHue(of), limit, extent: series.flat() };
  return peers.map((peer, n) => {
    const marks = findThrottling(peer, of, grid);
    return {
      name: `${peer.target.slice ? '' : 'GPU '}${targetLabel(peer.target.device.index, peer.target.slice)}`,
      figure: drawMean(peer, findCorrected(of) ?? of, 'strong'),
      rows: plotSeries(series[n] ?? [], axis, height, (column) => marks[column] ?? false),
    };
  });
}
