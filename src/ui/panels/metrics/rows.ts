import { listTargets, type Target } from '../../../model/frame.ts';
import {
  DEFAULT_SENSORS,
  findMetrics,
  forPrecision,
  getMetric,
  hasGpm,
  type Metric,
} from '../../../model/metrics.ts';
import { getGpm } from '../../../model/metrics/metric.ts';
import { isKnown } from '../../../model/reading.ts';
import type { UiState } from '../../state/ui-state.ts';

/** The GPUs' table has these already. */
const IN_THE_TABLE = [
  'UTILIZATION',
  'MEMORY_USED',
  'POWER',
  'TEMPERATURE',
  'SM_CLOCK',
  'FAN_SPEED',
];
const IN_PLACE_OF_GPM = DEFAULT_SENSORS.filter(({ name }) => !IN_THE_TABLE.includes(name));

/** Whether GPM gives figures for a target or its slices, or is about to. */
function counts(target: Target): boolean {
  const parts = target.slice ? [target] : listTargets(target.device);
  return parts.map(getGpm).some((gpm) => isKnown(gpm) || gpm === 'not-collected');
}

/** A slice has its GPU's clock, power and the like. */
export function chooseTarget(of: Metric, target: Target): Target {
  const { device } = target;
  return target.slice && of.group === 'Sensors' && of.read(target) === undefined
    ? { device }
    : target;
}

function has(target: Target, of: Metric): boolean {
  if (!target.slice && of.ofSlices && target.device.slices.some(({ gpm }) => isKnown(gpm)))
    return true;
  const value = of.read(chooseTarget(of, target));
  return (
    value !== undefined &&
    value !== 'unsupported' &&
    value !== 'other-vendor' &&
    (isKnown(value) || counts(target) || of.needsSensors !== undefined)
  );
}

/** The chosen metrics that a target has. One without GPM has its sensors in their place. */
export function listMetrics({ metrics, precision }: UiState, target: Target | undefined): Metric[] {
  const chosen = forPrecision(findMetrics(metrics), precision);
  if (!target || target.device.status !== 'ok') return chosen;
  const all = hasGpm(target.device) && counts(target) ? chosen : [...IN_PLACE_OF_GPM, ...chosen];
  return [...new Set(all)].filter((each) => has(target, each));
}

/** Likewise for the charts, where utilization stands in for SM activity. */
export function listCharts({ charts, compared, precision }: UiState, target: Target): Metric[] {
  const names = (compared ? [compared] : charts).map((name) =>
    name === 'TENSOR_TFLOPS' && !precision ? 'ANY_TENSOR_UTIL_OF_PEAK' : name,
  );
  const chosen = forPrecision(findMetrics(names), precision);
  if (target.device.status !== 'ok') return chosen;
  const all = chosen.map((each) =>
    each.name === 'SM_UTIL' && !counts(target) ? getMetric('UTILIZATION') : each,
  );
  return [...new Set(all)].filter((each) => has(target, each));
}
