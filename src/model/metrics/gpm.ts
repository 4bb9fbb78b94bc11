import { weightedMean } from '../../base/numbers.ts';
import type { ActivityPoint, Gpm, Target } from '../frame.ts';
import { GPM_METRICS, SM_METRICS, type GpmMetric } from '../gpm-metrics.ts';
import { isKnown, valueOf, type Reading } from '../reading.ts';
import {
  activityPoints,
  BY_COUNTED_TIME,
  BY_CYCLES,
  BY_WINDOW,
  getGpm,
  type Metric,
  type Point,
} from './metric.ts';

const CORRECTED_IDS = 1000;

/** The metrics that people watch. The rest are of single links and engines, and keep NVML's names. */
const LABELS: Partial<Record<string, string>> = {
  GRAPHICS_UTIL: 'Any work',
  SM_UTIL: 'SM activity',
  SM_OCCUPANCY: 'Warp occupancy',
  INTEGER_UTIL: 'Integer pipe',
  ANY_TENSOR_UTIL: 'Tensor cores',
  DFMA_TENSOR_UTIL: 'Tensor, fp64 FMA',
  HMMA_TENSOR_UTIL: 'Tensor, floats',
  DMMA_TENSOR_UTIL: 'Tensor, fp64 MMA',
  IMMA_TENSOR_UTIL: 'Tensor, integers',
  DRAM_BW_UTIL: 'Memory bandwidth',
  FP64_UTIL: 'FP64 pipe',
  FP32_UTIL: 'FP32 pipe',
  FP16_UTIL: 'FP16 pipe',
  PCIE_TX_PER_SEC: 'PCIe out',
  PCIE_RX_PER_SEC: 'PCIe in',
  NVLINK_TOTAL_RX_PER_SEC: 'NVLink in',
  NVLINK_TOTAL_TX_PER_SEC: 'NVLink out',
};

/** A GPU without GPM has these from other counters, under the same names. */
const TRAFFIC = /^(PCIE|NVLINK_TOTAL)_/;

/** Reads a target's GPM figures, and passes on why it has none. */
export function fromGpm(read: (gpm: Gpm, target: Target) => Reading | undefined) {
  return (target: Target) => {
    const gpm = getGpm(target);
    return isKnown(gpm) ? read(gpm, target) : gpm;
  };
}

/** Gives a window's value the shape of its points. Their mean is then exactly that value. */
export function shapedBy(
  read: (target: Target) => Reading | undefined,
  shape: (point: ActivityPoint) => number,
  weight: 'durationMs' | 'megacycles' = 'durationMs',
) {
  return (target: Target): Point[] => {
    const [whole, points] = [valueOf(read(target)), activityPoints(target)];
    const mean = weightedMean(points, shape, (point) => point[weight]);
    if (whole === undefined || !Number.isFinite(mean)) return [];
    return points.map((point) => ({
      atMs: point.atMs,
      value: mean > 0 ? (shape(point) * whole) / mean : whole,
      weight: point[weight],
    }));
  };
}

function defineRaw({ id, name, unit, group, meaning, isSm }: GpmMetric): Metric {
  const isTraffic = TRAFFIC.test(name);
  const own = fromGpm((gpm) => gpm.raw[name]);
  const isActivity = name === 'SM_UTIL';
  return {
    id,
    name,
    label: LABELS[name] ?? name,
    unit,
    group,
    meaning,
    gpmMetrics: [name],
    needsSensors: isTraffic ? 'without-gpm' : undefined,
    companions: [
      ...(isSm ? [`${name}_CORRECTED`] : []),
      ...(isActivity ? ['SM_UTIL_OF_PEAK', 'SM_CLOCK_EFFECTIVE', 'CLOCK_IS_UPPER_BOUND'] : []),
    ],
    read: isTraffic
      ? (target) => (target.slice ? undefined : target.device.sensors?.[name]) ?? own(target)
      : own,
    // The driver divides bytes by the time between its samples, whatever the counters cover.
    weigh: isSm ? BY_CYCLES : name === 'GRAPHICS_UTIL' ? BY_COUNTED_TIME : BY_WINDOW,
    ofSlices: unit === '%' ? 'mean' : undefined,
    isMinor: LABELS[name] === undefined,
    followsWork: name === 'DRAM_BW_UTIL',
    ...(isActivity && { points: shapedBy(own, (point) => point.rawPercent, 'megacycles') }),
  };
}

function defineCorrected({ id, name, group }: GpmMetric): Metric {
  const read = fromGpm((gpm) => gpm.corrected[name]);
  return {
    id: id + CORRECTED_IDS,
    name: `${name}_CORRECTED`,
    label: `${LABELS[name] ?? name}, corrected`,
    unit: '%',
    group,
    meaning: `${name} as a share of time, and not of cycles`,
    gpmMetrics: [name],
    read,
    weigh: BY_COUNTED_TIME,
    ofSlices: 'mean',
    followsWork: true,
    ...(name === 'SM_UTIL' && { points: shapedBy(read, (point) => point.correctedPercent) }),
  };
}

/** Each GPM metric as the driver gives it, and the corrected form of those that count SM cycles. */
export const FROM_GPM = [...GPM_METRICS.map(defineRaw), ...SM_METRICS.map(defineCorrected)];
