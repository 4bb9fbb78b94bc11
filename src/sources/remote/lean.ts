// The frames of a host that is one row among many, which are a fraction of the size.
import { meanOf, round, sumOf } from '../../base/numbers.ts';
import type { ActivityPoint, ClockPoint, Device, Frame } from '../../model/frame.ts';
import { mapReading } from '../../model/reading.ts';
import { withNameOnly } from '../../model/secrets.ts';

/** What the verdicts and the rates of work are made from. */
export const LEAN_METRICS = [
  'GRAPHICS_UTIL',
  'SM_UTIL',
  'SM_OCCUPANCY',
  'ANY_TENSOR_UTIL',
  'DFMA_TENSOR_UTIL',
  'DRAM_BW_UTIL',
  'FP64_UTIL',
  'FP32_UTIL',
  'FP16_UTIL',
  'INTEGER_UTIL',
  'PCIE_TX_PER_SEC',
  'PCIE_RX_PER_SEC',
  'NVLINK_TOTAL_TX_PER_SEC',
  'NVLINK_TOTAL_RX_PER_SEC',
];

/** One point stays, because it holds the weights of the window's figures. */
function asOnePoint(points: ActivityPoint[]): ActivityPoint[] {
  const total = (field: keyof ActivityPoint) =>
    round(
      sumOf(points, (each) => each[field]),
      2,
    );
  const mean = (field: keyof ActivityPoint, weight: keyof ActivityPoint) =>
    round(
      meanOf(
        points,
        (each) => each[field],
        (each) => each[weight],
      ) || 0,
      2,
    );
  return points.slice(-1).map(({ atMs }) => ({
    atMs,
    durationMs: total('durationMs'),
    megacycles: total('megacycles'),
    rawPercent: mean('rawPercent', 'megacycles'),
    correctedPercent: mean('correctedPercent', 'durationMs'),
  }));
}

function asOneClock(points: ClockPoint[]): ClockPoint[] {
  const smClockMhz = Math.round(sumOf(points, (each) => each.smClockMhz) / points.length);
  return points.slice(-1).map(({ atMs }) => ({ atMs, smClockMhz }));
}

/** With these GPM metrics alone, nothing finer than the window, and ancestors by name. */
export function leanFrame(frame: Frame, metrics: readonly string[]): Frame {
  const chosen = <T>(all: Record<string, T>) =>
    Object.fromEntries(Object.entries(all).filter(([name]) => metrics.includes(name)));
  const lean = <T extends Pick<Device, 'gpm'>>(target: T): T => ({
    ...target,
    gpm: mapReading(target.gpm, (gpm) => ({
      ...gpm,
      raw: chosen(gpm.raw),
      corrected: chosen(gpm.corrected),
      points: asOnePoint(gpm.points),
    })),
  });
  const devices = frame.devices.map((device) => ({
    ...lean(device),
    clockPoints: asOneClock(device.clockPoints),
    slices: device.slices.map(lean),
  }));
  return { ...frame, devices, ancestors: frame.ancestors?.map(withNameOnly) };
}
