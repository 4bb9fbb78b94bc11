import { maxBy } from '../base/numbers.ts';
import { USUAL_PRECISION } from './cards.ts';
import type { Extras } from './driver.ts';
import { targetsOf, type Device, type Target } from './frame.ts';
import { GPM_QUANTITIES } from './quantities/gpm.ts';
import { gpmOf, type Quantity } from './quantities/quantity.ts';
import { SENSORS } from './quantities/sensors.ts';
import { SPEED } from './quantities/speed.ts';
import { WORK } from './quantities/work.ts';
import { isKnown, valueOf, type Reading } from './reading.ts';

export type { Measure, Quantity } from './quantities/quantity.ts';

/** Every figure that gpmtop can show, chart, log or export. */
export const QUANTITIES: readonly Quantity[] = [...GPM_QUANTITIES, ...SPEED, ...WORK, ...SENSORS];

const BY_NAME_OR_ID = new Map(
  QUANTITIES.flatMap((each) => [each.name, String(each.id)].map((key) => [key, each])),
);

/** Finds a quantity by its id, or by its name in any case, with or without NVML's prefix. */
export function findQuantity(nameOrId: string): Quantity | undefined {
  const wanted = nameOrId
    .toUpperCase()
    .replaceAll('-', '_')
    .replace(/^NVML_GPM_METRIC_/, '');
  return BY_NAME_OR_ID.get(wanted);
}

/** For a name that is written in the code. */
export function quantity(name: string): Quantity {
  const found = BY_NAME_OR_ID.get(name);
  if (!found) throw new Error(`there is no quantity ${name}`);
  return found;
}

/** Those of these names that the table has, in the order given. */
export function quantitiesNamed(names: readonly string[]): Quantity[] {
  return [...new Set(names.flatMap((name) => findQuantity(name) ?? []))];
}

export const correctedFormOf = ({ name }: Quantity) => BY_NAME_OR_ID.get(`${name}_CORRECTED`);

/** The chosen quantities, then their corrected forms, then their other companions. */
export function withCompanions(chosen: readonly Quantity[]): Quantity[] {
  const corrected = chosen.flatMap((each) => correctedFormOf(each) ?? []);
  const others = chosen.flatMap(({ companions = [] }) => companions.map(quantity));
  return [...new Set([...chosen, ...corrected, ...others])];
}

/** One window's value. */
export function readAt(
  { read, factorAt }: Quantity,
  target: Target,
  precision = USUAL_PRECISION,
): Reading | undefined {
  const value = read(target);
  if (!factorAt || !isKnown(value)) return value;
  const factor = factorAt(target.device, precision);
  return factor === undefined ? 'unsupported' : value * factor;
}

/** Whether a GPU is of a kind that has GPM, even if it gives no figures now. */
export function hasGpm(device: Device): boolean {
  return targetsOf(device)
    .map(gpmOf)
    .some((gpm) => gpm !== 'unsupported' && gpm !== 'other-vendor');
}

/** What `log` prints of a GPU with GPM unless told otherwise. Scripts rely on this order. */
export const USUAL_METRICS = [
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
].map(quantity);

/** And of any other GPU. */
export const USUAL_SENSORS = [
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
].map(quantity);

/** The sensors that a driver must read for these quantities, on GPUs with GPM and without. */
export function sensorsFor(
  chosen: readonly Quantity[],
  withoutGpm = chosen,
): Pick<Extras, 'sensors' | 'sensorsWithoutGpm'> {
  const names = (list: readonly Quantity[]) => list.map(({ name }) => name);
  return {
    sensors: names(chosen.filter(({ needsSensors }) => needsSensors === 'always')),
    sensorsWithoutGpm: names(withoutGpm.filter(({ needsSensors }) => needsSensors)),
  };
}

export const TENSOR_TFLOPS = quantity('TENSOR_TFLOPS');
export const PIPE_TFLOPS = [TENSOR_TFLOPS, quantity('FP32_TFLOPS'), quantity('FP64_TFLOPS')];

/** The TFLOP/s of the pipe that does the most. The others mostly do the work around it. */
export function findMainPipe(read: (pipe: Quantity) => Reading | undefined) {
  const pipe = maxBy(PIPE_TFLOPS, (each) => valueOf(read(each)) ?? -1) ?? TENSOR_TFLOPS;
  return { pipe, teraflops: read(pipe) };
}

/** What a pipe's TFLOP/s are of, with what they assume. */
export const describePipe = (pipe: Quantity, precision = USUAL_PRECISION) =>
  pipe === TENSOR_TFLOPS
    ? `on tensor cores, if ${precision}`
    : `in ${pipe.name.slice(0, 4).toLowerCase()}`;
