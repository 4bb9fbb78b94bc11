import { meanOf } from '../../base/numbers.ts';
import { mainPipeIn, findWorkers } from '../../insight/report/compare.ts';
import type { DeviceReport, Report } from '../../insight/report/report.ts';
import { namePlaces } from '../../insight/report/events.ts';
import { columnsOf, isUpperBound, summaryOf } from '../../insight/subject.ts';
import {
  quantitiesNamed,
  quantity,
  TENSOR_TFLOPS,
  withCompanions,
  type Quantity,
} from '../../model/quantities.ts';
import { BY_CYCLES } from '../../model/quantities/quantity.ts';
import { TICK_MS, type Summary } from '../../timeline/series.ts';
import { ticksToFit } from '../../timeline/tiers.ts';
import { lengthOf } from '../../timeline/intervals.ts';
import type { Chart, Line, PageData, Values } from './page/data.ts';
import { timeZone } from './preface.ts';
import { unitText } from './tables.ts';

/** Columns of one line, and of all the lines of a chart together, which bounds the page's size. */
const MOST_COLUMNS = { line: 4000, chart: 32_000 };

const [ACTIVITY, RAW, BUSY] = [
  quantity('SM_UTIL_CORRECTED'),
  quantity('SM_UTIL'),
  quantity('BUSY'),
];
/** Of each row, the first that a recording has. */
const USUAL = [
  ['DRAM_GB_PER_SEC', 'DRAM_BW_UTIL'],
  ['SM_CLOCK'],
  ['POWER'],
  ['TEMPERATURE'],
  ['MEMORY_USED'],
  ['NVLINK_TOTAL_TX_PER_SEC'],
  ['PCIE_RX_PER_SEC'],
].map(quantitiesNamed);
const TENSOR_ACTIVITY = quantity('ANY_TENSOR_UTIL_CORRECTED');

type Grid = Pick<PageData, 'stepS' | 'columns'>;

function gridFor(lengthMs: number, lines: number): Grid {
  const stepMs =
    TICK_MS * ticksToFit(lengthMs, Math.min(MOST_COLUMNS.line, MOST_COLUMNS.chart / lines));
  return { stepS: stepMs / 1000, columns: Math.ceil(lengthMs / stepMs) };
}

/** `--metrics`, or else the usual ones that were ever above 0. */
function quantitiesFor(runs: readonly Report[]): Quantity[] {
  const chosen = runs[0]?.chosen;
  if (chosen) return withCompanions(chosen).filter(({ name }) => !name.endsWith('_BOUND'));
  const subjects = runs.flatMap(({ devices }) => devices.map(({ subject }) => subject));
  const haveGpm = subjects.map((subject) => summaryOf(subject, ACTIVITY) !== undefined);
  return [
    haveGpm.includes(true) && ACTIVITY,
    haveGpm.includes(false) && BUSY,
    ...[[mainPipeIn(runs) ?? TENSOR_ACTIVITY], ...USUAL].map((row) =>
      row.find((each) => subjects.some((subject) => summaryOf(subject, each)?.most)),
    ),
  ].filter((each) => typeof each === 'object');
}

const columnsIn = ({ subject, startMs }: DeviceReport, of: Quantity, { stepS, columns }: Grid) =>
  columnsOf({ ...subject, fromMs: -startMs, toMs: 1000 * stepS * columns - startMs }, of, columns);

const valuesOf = (numbers: number[]): Values =>
  numbers.map((value) =>
    Number.isFinite(value) ? Number(value.toFixed(value < 1000 ? 1 : 0)) : null,
  );

function valuesIn(device: DeviceReport, of: Quantity, grid: Grid, hasRange: boolean) {
  const columns = columnsIn(device, of, grid);
  const all = (field: keyof Summary) => valuesOf(columns.map((column) => column[field]));
  return {
    mean: all('mean'),
    ...(of.weigh === BY_CYCLES && { weights: all('weight') }),
    ...(hasRange && { range: { least: all('least'), most: all('most') } }),
  };
}

function chartOf(of: Quantity, devices: DeviceReport[], lines: Line[]): Chart[] {
  const notes = [
    of === TENSOR_TFLOPS && `if ${devices[0]?.subject.precision ?? ''}`,
    devices.some(({ subject }) => isUpperBound(subject, of)) && 'at most',
  ];
  const title = [of.label, ...notes].filter(Boolean).join(', ');
  const known = lines.filter(({ mean }) => mean.some((value) => value !== null));
  const top = of.unit === '%' ? 100 : null;
  return known.length > 0 ? [{ title, unit: unitText(of.unit), top, lines: known }] : [];
}

/** A line for each GPU and slice. One alone also shows its least and most, and its raw activity. */
export function reportCharts(report: Report): PageData {
  const { devices, events } = report;
  const grid = gridFor(report.lengthMs, devices.length);
  const charts = quantitiesFor([report]).flatMap((of) => {
    const lines = devices.map((device, n) => ({
      label: namePlaces([device]),
      color: n,
      ...valuesIn(device, of, grid, devices.length === 1),
    }));
    const [only, line] = [devices[0], lines[0]];
    if (of !== ACTIVITY || !only || !line || devices.length > 1) return chartOf(of, devices, lines);
    const raw = { label: 'raw', color: 1, ...valuesIn(only, RAW, grid, false) };
    return chartOf({ ...of, label: RAW.label }, devices, [raw, { ...line, label: 'corrected' }]);
  });
  const isSteady = events.every(({ kind }) => kind !== 'clock');
  const shades = events
    .filter(({ kind }) => kind === 'stall')
    .map((event) => ({
      fromS: event.offsetMs / 1000,
      toS: (event.offsetMs + lengthOf(event)) / 1000,
    }));
  const clock = isSteady ? { startS: report.startTimeMs / 1000, zone: timeZone() } : null;
  return { ...grid, clock, charts, shades };
}

/** A line for each run, from its own start: the mean of its GPUs that worked. */
export function comparisonCharts(runs: readonly Report[]): PageData {
  const grid = gridFor(Math.max(...runs.map(({ lengthMs }) => lengthMs)), runs.length);
  const charts = quantitiesFor(runs).flatMap((of) => {
    const lines = runs.map((run, n): Line => {
      const all = findWorkers(run).map((gpu) => columnsIn(gpu, of, grid));
      const means = Array.from({ length: grid.columns }, (_, column) => {
        const known = all.flatMap((columns) => (columns[column]?.weight ? columns[column] : []));
        return meanOf(
          known,
          ({ mean }) => mean,
          () => 1,
        );
      });
      return { label: n ? 'B' : 'A', color: n, mean: valuesOf(means) };
    });
    return chartOf(of, runs.flatMap(findWorkers), lines);
  });
  return { ...grid, clock: null, charts, shades: [] };
}
