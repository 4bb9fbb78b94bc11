import { sanitize } from '../../base/text.ts';
import { MIB } from '../../base/units.ts';
import type { Device, Frame } from '../../model/frame.ts';
import { isKnown, type Reading } from '../../model/reading.ts';

const integer = (reading: Reading, scale = 1) =>
  isKnown(reading) ? Math.round(reading * scale) : null;

function record(device: Device) {
  return {
    index: device.index,
    'utilization.gpu': integer(device.utilizationPercent),
    'utilization.memory': integer(device.memoryUtilizationPercent),
    'memory.total': integer(device.memory.totalBytes),
    'memory.free': integer(device.memory.freeBytes),
    'memory.used': integer(device.memory.usedBytes),
    'temperature.gpu': integer(device.temperatureCelsius),
    'temperature.memory': integer(device.memoryTemperatureCelsius),
    pstate: integer(device.pstate),
    'power.draw': integer(device.powerWatts, 1000),
    'enforced.power.limit': integer(device.powerLimitWatts, 1000),
    'clocks.current.sm': integer(device.smClockMhz),
    'clocks_throttle_reasons.active': integer(device.clockEventMask),
    'ecc.errors.uncorrected.aggregate.total': integer(device.eccErrors.uncorrectedAggregate),
    'ecc.errors.corrected.aggregate.total': integer(device.eccErrors.correctedAggregate),
  };
}

export function smitoolLines(frame: Frame): string {
  return frame.devices.map((device) => `${JSON.stringify(record(device))}\n`).join('');
}

const BANNER_FACTS = [
  'ECC',
  'Memory Max Clock Rate(MHz)',
  'Memory Bus Width',
  'Peak Memory Bandwidth(GB/s)',
];

/** The fixed facts of each GPU, which open the stream on stderr. */
export function smitoolBanner(frame: Frame): string {
  const lines = frame.devices.flatMap(({ index, name, pciBusId, memory, details }) => [
    `GPU ${index}: ${name ?? 'unknown'}`,
    `  PCI Bus: ${pciBusId ?? 'unknown'}`,
    `  Total Memory(MB): ${integer(memory.totalBytes, 1 / MIB) ?? 'unknown'}`,
    ...BANNER_FACTS.map(
      (wanted) =>
        `  ${wanted}: ${details?.facts.find(({ label }) => label === wanted)?.value ?? 'unknown'}`,
    ),
  ]);
  return lines.map((line) => `${sanitize(line)}\n`).join('');
}
