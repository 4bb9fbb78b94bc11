import { weightedMean } from '../../base/numbers.ts';
import { lengthOf } from '../../history/intervals.ts';
import { TICK_MS, type Summary } from '../../history/series.ts';
import { ticksToFit } from '../../history/tiers.ts';
import { findWorkers, nameRun, sureRate } from '../../insight/report/compare.ts';
import { namePlaces, type Event } from '../../insight/report/events.ts';
import type { DeviceReport, Report } from '../../insight/report/report.ts';
import { isUpperBound, queryColumns, querySummary } from '../../insight/subject.ts';
import { findCorrected, findMetrics, getMetric, type Metric } from '../../model/metrics.ts';
import { BY_CYCLES } from '../../model/metrics/metric.ts';
import type { Chart, Line, PageData, Values } from './page/data.ts';
import { timeZone } from './preface.ts';
import { unitText } from './tables.ts';

/** Columns of one line, and of all the lines of a chart together, which bounds the page's size. */
const MAX_COLUMNS = { line: 4000, chart: 32_000 };

const [ACTIVITY, RAW, BUSY] = [
  getMetric('SM_UTIL_CORRECTED'),
  getMetric('SM_UTIL'),
  getMetric('BUSY'),
];
/** Of each row, the first that a recording has. */
const DEFAULT = [
  ['ANY_TENSOR_UTIL_OF_PEAK', 'ANY_TENSOR_UTIL_CORRECTED'],
  ['DRAM_BW_UTIL'],
  ['SM_CLOCK'],
  ['POWER'],
  ['TEMPERATURE'],
  ['MEMORY_USED'],
  ['NVLINK_TOTAL_TX_PER_SEC'],
  ['PCIE_RX_PER_SEC'],
].map(findMetrics);

/** In words, also for a metric whose label is only NVML's name. */
export function nameMetric(metric: Metric): string {
  if (metric.label === metric.name) return metric.meaning;
  return findCorrected(metric) ? `${metric.label}, raw` : metric.label;
}

type Grid = Pick<PageData, 'stepS' | 'columns'>;

function gridFor(lengthMs: number, lines: number): Grid {
  const stepMs =
    TICK_MS * ticksToFit(lengthMs, Math.min(MAX_COLUMNS.line, MAX_COLUMNS.chart / lines));
  return { stepS: stepMs / 1000, columns: Math.ceil(lengthMs / stepMs) };
}

/** `--metrics`, or else the default ones that were ever above 0. */
function metricsFor(runs: readonly Report[]): Metric[] {
  const [first] = runs;
  // One line's title cannot name two precisions.
  const isShared = ({ precision }: Metric) =>
    !precision ||
    runs.length === 1 ||
    (precision.isDeclared && runs.every((run) => run.precision === precision.name));
  if (first?.chosen)
    return first.metrics.filter((each) => isShared(each) && !each.name.endsWith('_BOUND'));
  const rates = [first && sureRate(first)].filter((rate) => rate !== undefined).filter(isShared);
  const subjects = runs.flatMap(({ devices }) => devices.map(({ subject }) => subject));
  const haveGpm = subjects.map((subject) => querySummary(subject, ACTIVITY) !== undefined);
  return [
    haveGpm.includes(true) && ACTIVITY,
    // A single line has its raw form in the same chart.
    haveGpm.includes(true) && subjects.length > 1 && RAW,
    haveGpm.includes(false) && BUSY,
    ...[rates, ...DEFAULT].map((row) =>
      row.find((each) => subjects.some((subject) => querySummary(subject, each)?.max)),
    ),
  ].filter((each) => typeof each === 'object');
}

const columnsIn = ({ subject, startMs }: DeviceReport, of: Metric, { stepS, columns }: Grid) =>
  queryColumns(
    { ...subject, fromMs: -startMs, toMs: 1000 * stepS * columns - startMs },
    of,
    columns,
  );

const toValues = (numbers: number[]): Values =>
  numbers.map((value) =>
    Number.isFinite(value) ? Number(value.toFixed(value < 1000 ? 1 : 0)) : null,
  );

function valuesIn(device: DeviceReport, of: Metric, grid: Grid, hasRange: boolean) {
  const columns = columnsIn(device, of, grid);
  const all = (field: keyof Summary) => toValues(columns.map((column) => column[field]));
  return {
    mean: all('mean'),
    ...(of.weigh === BY_CYCLES && { weights: all('weight') }),
    ...(hasRange && { range: { min: all('min'), max: all('max') } }),
  };
}

/** A chart in MiB or MiB/s that goes above this is drawn in GiB. */
const MAX_MIB = 10_240;

function inGib({ mean, range, ...line }: Line): Line {
  const convert = (values: Values) => toValues(values.map((mib) => (mib ?? NaN) / 1024));
  return {
    ...line,
    mean: convert(mean),
    ...(range && { range: { min: convert(range.min), max: convert(range.max) } }),
  };
}

function buildChart(
  of: Metric,
  devices: DeviceReport[],
  all: Line[],
  name = nameMetric(of),
): Chart[] {
  const title = `${name}${devices.some(({ subject }) => isUpperBound(subject, of)) ? ', at most' : ''}`;
  const lines = all.filter(({ mean }) => mean.some((value) => value !== null));
  if (lines.length === 0) return [];
  const [unit, top] = [unitText(of.unit), of.unit === '%' ? 100 : null];
  const isLarge =
    unit.startsWith('MiB') && lines.some(({ mean }) => mean.some((mib) => (mib ?? 0) > MAX_MIB));
  return isLarge
    ? [{ title, unit: unit.replace('MiB', 'GiB'), top, lines: lines.map(inGib) }]
    : [{ title, unit, top, lines }];
}

/** A line for each GPU and slice. One alone also shows its min and max, and its raw activity. */
export function reportCharts(report: Report): PageData {
  const { devices, events } = report;
  const grid = gridFor(report.lengthMs, devices.length);
  const charts = metricsFor([report]).flatMap((of) => {
    const lines = devices.map((device, n) => ({
      label: namePlaces([device]),
      color: n,
      ...valuesIn(device, of, grid, devices.length === 1),
    }));
    const [only, line] = [devices[0], lines[0]];
    if (of !== ACTIVITY || !only || !line || devices.length > 1)
      return buildChart(of, devices, lines);
    const raw = { label: 'raw', color: 1, ...valuesIn(only, RAW, grid, false) };
    return buildChart(of, devices, [raw, { ...line, label: 'corrected' }], RAW.label);
  });
  const isSteady = events.every(({ kind }) => kind !== 'clock');
  const toSpan = (event: Event) => ({
    fromS: event.offsetMs / 1000,
    toS: (event.offsetMs + lengthOf(event)) / 1000,
  });
  const shades = events.filter(({ kind }) => kind === 'stall' || kind === 'hang').map(toSpan);
  const marks = events.flatMap((event) =>
    event.mark ? { ...toSpan(event), name: event.mark } : [],
  );
  const clock = isSteady ? { startS: report.startTimeMs / 1000, zone: timeZone() } : null;
  return { ...grid, clock, charts, shades, marks };
}

/** A line for each run, from its own start: the mean of its GPUs that worked. */
export function comparisonCharts(runs: readonly Report[]): PageData {
  const grid = gridFor(Math.max(...runs.map(({ lengthMs }) => lengthMs)), runs.length);
  const charts = metricsFor(runs).flatMap((of) => {
    const lines = runs.map((run, n): Line => {
      const all = findWorkers(run).map((gpu) => columnsIn(gpu, of, grid));
      const means = Array.from({ length: grid.columns }, (_, column) => {
        const known = all.flatMap((columns) => (columns[column]?.weight ? columns[column] : []));
        return weightedMean(
          known,
          ({ mean }) => mean,
          () => 1,
        );
      });
      return { label: nameRun(n), color: n, mean: toValues(means) };
    });
    return buildChart(of, runs.flatMap(findWorkers), lines);
  });
  return { ...grid, clock: null, charts, shades: [], marks: [] };
}
