import { maxBy } from '../base/numbers.ts';
import { DEFAULT_PRECISION } from './cards.ts';
import type { CollectOptions } from './driver.ts';
import { listTargets, type Device, type Target } from './frame.ts';
import { FROM_GPM } from './metrics/gpm.ts';
import { getGpm, type Metric } from './metrics/metric.ts';
import { SENSORS } from './metrics/sensors.ts';
import { SPEED } from './metrics/speed.ts';
import { WORK } from './metrics/work.ts';
import { isKnown, valueOf, type Reading } from './reading.ts';

export type { Measure, Metric } from './metrics/metric.ts';

/** Every figure that gpmtop can show, chart, log or export. */
export const METRICS: readonly Metric[] = [...FROM_GPM, ...SPEED, ...WORK, ...SENSORS];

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

/** One window's value. */
export function readAt(
  { read, factorAt }: Metric,
  target: Target,
  precision = DEFAULT_PRECISION,
): Reading | undefined {
  const value = read(target);
  if (!factorAt || !isKnown(value)) return value;
  const factor = factorAt(target.device, precision);
  return factor === undefined ? 'unsupported' : value * factor;
}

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

export const TENSOR_TFLOPS = getMetric('TENSOR_TFLOPS');
export const PIPE_TFLOPS = [TENSOR_TFLOPS, getMetric('FP32_TFLOPS'), getMetric('FP64_TFLOPS')];

/** The TFLOP/s of the pipe that does the most. The others mostly do the work around it. */
export function findMainPipe(read: (pipe: Metric) => Reading | undefined) {
  const pipe = maxBy(PIPE_TFLOPS, (each) => valueOf(read(each)) ?? -1) ?? TENSOR_TFLOPS;
  return { pipe, teraflops: read(pipe) };
}

/** What a pipe's TFLOP/s are of, with what they assume. */
export const describePipe = (pipe: Metric, precision = DEFAULT_PRECISION) =>
  pipe === TENSOR_TFLOPS
    ? `on tensor cores, if ${precision}`
    : `in ${pipe.name.slice(0, 4).toLowerCase()}`;
