import { maxBy } from '../base/numbers.ts';
import type { Precision } from './cards.ts';
import type { CollectOptions } from './driver.ts';
import { listTargets, type Device } from './frame.ts';
import { FROM_GPM } from './metrics/gpm.ts';
import { OF_JOBS } from './metrics/job.ts';
import { getGpm, type Metric } from './metrics/metric.ts';
import { SENSORS } from './metrics/sensors.ts';
import { SPEED } from './metrics/speed.ts';
import { DECLARED_TFLOPS, TENSOR_TFLOPS, TENSOR_TFLOPS_IF, WORK } from './metrics/work.ts';

export type { Measure, Metric } from './metrics/metric.ts';

/** Every figure that gpmtop can show, chart, log or export. */
export const METRICS: readonly Metric[] = [...FROM_GPM, ...SPEED, ...WORK, ...SENSORS, ...OF_JOBS];

const BY_NAME_OR_ID = new Map(
  METRICS.flatMap((each) => [each.name, String(each.id)].map((key) => [key, each])),
);

/** Finds a metric by its id, or by its name in any case, with or without NVML's prefix. */
export function findMetric(nameOrId: string): Metric | undefined {
  const wanted = nameOrId
    .toUpperCase()
    .replaceAll('-', '_')
    .replace(/^NVML_GPM_METRIC_/, '');
  return BY_NAME_OR_ID.get(wanted);
}

/** For a name that is written in the code. */
export function getMetric(name: string): Metric {
  const found = BY_NAME_OR_ID.get(name);
  if (!found) throw new Error(`there is no metric ${name}`);
  return found;
}

/** Those of these names that the table has, in the order given. */
export function findMetrics(names: readonly string[]): Metric[] {
  return [...new Set(names.flatMap((name) => findMetric(name) ?? []))];
}

export const findCorrected = ({ name }: Metric) => BY_NAME_OR_ID.get(`${name}_CORRECTED`);

/** The chosen metrics, then their corrected forms, then their other companions. */
export function withCompanions(chosen: readonly Metric[]): Metric[] {
  const corrected = chosen.flatMap((each) => findCorrected(each) ?? []);
  const others = chosen.flatMap(({ companions = [] }) => companions.map(getMetric));
  return [...new Set([...chosen, ...corrected, ...others])];
}

/** `TENSOR_TFLOPS` becomes the figure at the declared precision, or else one figure for each. */
export function forPrecision(
  metrics: readonly Metric[],
  precision: Precision | undefined,
): Metric[] {
  const rates = DECLARED_TFLOPS.get(precision) ?? TENSOR_TFLOPS_IF;
  return [...new Set(metrics.flatMap((each) => (each === TENSOR_TFLOPS ? rates : each)))];
}

/** A tensor rate is never without its precision. */
export const fullUnit = ({ unit, precision }: Metric) =>
  precision ? `${unit} ${precision.isDeclared ? 'in' : 'if'} ${precision.name}` : unit;

/** Whether a GPU is of a kind that has GPM, even if it gives no figures now. */
export function hasGpm(device: Device): boolean {
  return listTargets(device)
    .map(getGpm)
    .some((gpm) => gpm !== 'unsupported' && gpm !== 'other-vendor');
}

/** What `log` prints of a GPU with GPM unless told otherwise. Scripts rely on this order. */
export const DEFAULT_METRICS = [
  'GRAPHICS_UTIL',
  'SM_UTIL',
  'SM_OCCUPANCY',
  'INTEGER_UTIL',
  'ANY_TENSOR_UTIL',
  'DFMA_TENSOR_UTIL',
  'HMMA_TENSOR_UTIL',
  'IMMA_TENSOR_UTIL',
  'DRAM_BW_UTIL',
  'FP64_UTIL',
  'FP32_UTIL',
  'FP16_UTIL',
  'PCIE_TX_PER_SEC',
  'PCIE_RX_PER_SEC',
].map(getMetric);

/** And of any other GPU. */
export const DEFAULT_SENSORS = [
  'UTILIZATION',
  'MEMORY_UTILIZATION',
  'MEMORY_USED',
  'POWER',
  'TEMPERATURE',
  'SM_CLOCK',
  'MEMORY_CLOCK',
  'FAN_SPEED',
  'ENCODER_UTIL',
  'DECODER_UTIL',
  'PCIE_TX_PER_SEC',
  'PCIE_RX_PER_SEC',
  'NVLINK_TOTAL_TX_PER_SEC',
  'NVLINK_TOTAL_RX_PER_SEC',
  'PCIE_GENERATION',
  'PCIE_WIDTH',
].map(getMetric);

/** The sensors that a driver must read for these metrics, on GPUs with GPM and without. */
export function sensorsFor(
  chosen: readonly Metric[],
  withoutGpm = chosen,
): Pick<CollectOptions, 'sensors' | 'sensorsWithoutGpm'> {
  const names = (list: readonly Metric[]) => list.map(({ name }) => name);
  return {
    sensors: names(chosen.filter(({ needsSensors }) => needsSensors === 'always')),
    sensorsWithoutGpm: names(withoutGpm.filter(({ needsSensors }) => needsSensors)),
  };
}

/** How fast a GPU works, in a table. The shares of peak need no precision, nor the card's rates. */
export const speedMetrics = (precision: Precision | undefined) => [
  ...findMetrics(['ANY_TENSOR_UTIL_OF_PEAK', 'DRAM_BW_UTIL']),
  ...(precision ? forPrecision([TENSOR_TFLOPS], precision) : []),
];

const OTHER_RATES = findMetrics(['TENSOR_INT8_TOPS', 'FP32_TFLOPS', 'FP64_TFLOPS']);

/** The rate of the pipe that does the most, or its rates if the precision is open. The others mostly do the work around it. */
export function findMainRates(
  read: (rate: Metric) => number | undefined,
  precision: Precision | undefined,
): Metric[] {
  const pipes = [forPrecision([TENSOR_TFLOPS], precision), ...OTHER_RATES.map((rate) => [rate])];
  const main = maxBy(pipes, ([first]) => (first && read(first)) ?? -1) ?? [];
  return main.filter((rate) => read(rate) !== undefined);
}

/** Such as `TFLOP/s in fp32`. */
export const nameRate = (rate: Metric) =>
  rate.precision
    ? fullUnit(rate)
    : `${rate.unit} in ${/FP\d+|INT8/.exec(rate.name)?.[0].toLowerCase() ?? ''}`;
