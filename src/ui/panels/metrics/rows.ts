import { targetsOf, type Target } from '../../../model/frame.ts';
import {
  hasGpm,
  quantitiesNamed,
  quantity,
  USUAL_SENSORS,
  type Quantity,
} from '../../../model/quantities.ts';
import { gpmOf } from '../../../model/quantities/quantity.ts';
import { isKnown } from '../../../model/reading.ts';

/** The GPUs' table has these already. */
const IN_THE_TABLE = [
  'UTILIZATION',
  'MEMORY_USED',
  'POWER',
  'TEMPERATURE',
  'SM_CLOCK',
  'FAN_SPEED',
];
const IN_PLACE_OF_GPM = USUAL_SENSORS.filter(({ name }) => !IN_THE_TABLE.includes(name));

/** Whether GPM gives figures for a target or its slices, or is about to. */
function counts(target: Target): boolean {
  const parts = target.slice ? [target] : targetsOf(target.device);
  return parts.map(gpmOf).some((gpm) => isKnown(gpm) || gpm === 'not-collected');
}

/** A slice has its GPU's clock, power and the like. */
export function readerOf(of: Quantity, target: Target): Target {
  const { device } = target;
  return target.slice && of.group === 'Sensors' && of.read(target) === undefined
    ? { device }
    : target;
}

function has(target: Target, of: Quantity): boolean {
  if (!target.slice && of.ofSlices && target.device.slices.some(({ gpm }) => isKnown(gpm)))
    return true;
  const value = of.read(readerOf(of, target));
  return (
    value !== undefined &&
    value !== 'unsupported' &&
    value !== 'other-vendor' &&
    (isKnown(value) || counts(target) || of.needsSensors !== undefined)
  );
}

/** The chosen metrics that a target has. One without GPM has its sensors in their place. */
export function metricsOf(names: readonly string[], target: Target | undefined): Quantity[] {
  const chosen = quantitiesNamed(names);
  if (!target || target.device.status !== 'ok') return chosen;
  const all = hasGpm(target.device) && counts(target) ? chosen : [...IN_PLACE_OF_GPM, ...chosen];
  return [...new Set(all)].filter((each) => has(target, each));
}

/** Likewise for the charts, where utilization stands in for SM activity. */
export function chartsOf(names: readonly string[], target: Target): Quantity[] {
  const chosen = quantitiesNamed(names);
  if (target.device.status !== 'ok') return chosen;
  const all = chosen.map((each) =>
    each.name === 'SM_UTIL' && !counts(target) ? quantity('UTILIZATION') : each,
  );
  return [...new Set(all)].filter((each) => has(target, each));
}
