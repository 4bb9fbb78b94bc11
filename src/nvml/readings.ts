import { joined } from '../base/joined.ts';
import { round } from '../base/numbers.ts';
import { unknownMemory, type Memory } from '../model/frame.ts';
import { isKnown, mapReading, valueOf, within, type Reading } from '../model/reading.ts';
import type { ThrottleReason } from '../model/throttle.ts';
import { decodeAmount, type Handle } from '../os/ffi/struct.ts';
import { ARGUMENT, CLOCK_EVENT } from './constants.ts';
import { orOlder, type Nvml } from './nvml.ts';
import { MEMORY_V1, MEMORY_V2, structVersion, TEMPERATURE, UTILIZATION } from './structs.ts';

/** The memory of a GPU or a slice. Only the newer call leaves the driver's reserve out of `used`. */
export function readMemory(nvml: Nvml, device: Handle): Memory {
  const memory = orOlder(
    nvml.struct('nvmlDeviceGetMemoryInfo_v2', device, MEMORY_V2, {
      version: structVersion(MEMORY_V2, 2),
    }),
    () => nvml.struct('nvmlDeviceGetMemoryInfo', device, MEMORY_V1),
  );
  // Only a GPU with no memory of its own, such as a GB10 or a Jetson, refuses both calls.
  if (!isKnown(memory)) return unknownMemory(memory === 'unsupported' ? 'unified' : memory);
  return {
    totalBytes: decodeAmount(memory.total),
    usedBytes: decodeAmount(memory.used),
    freeBytes: decodeAmount(memory.free),
  };
}

/** A sliced GPU's memory from its GPU instances, for when the parent may not be asked. */
export function sumMemory(parts: readonly Memory[]): Memory {
  const sum = (field: keyof Memory) =>
    parts
      .map((part) => part[field])
      .reduce(
        (total, bytes) => (!isKnown(total) ? total : isKnown(bytes) ? total + bytes : bytes),
        0,
      );
  return {
    totalBytes: sum('totalBytes'),
    usedBytes: sum('usedBytes'),
    freeBytes: sum('freeBytes'),
  };
}

const THROTTLE_BITS: [ThrottleReason, number][] = [
  ['power-cap', CLOCK_EVENT.nvmlClocksEventReasonSwPowerCap],
  ['thermal', CLOCK_EVENT.nvmlClocksEventReasonSwThermalSlowdown],
  ['hardware-slowdown', CLOCK_EVENT.nvmlClocksThrottleReasonHwSlowdown],
  ['hardware-thermal', CLOCK_EVENT.nvmlClocksThrottleReasonHwThermalSlowdown],
  ['power-brake', CLOCK_EVENT.nvmlClocksThrottleReasonHwPowerBrakeSlowdown],
  ['clock-setting', CLOCK_EVENT.nvmlClocksEventReasonApplicationsClocksSetting],
  ['sync-boost', CLOCK_EVENT.nvmlClocksEventReasonSyncBoost],
  ['display-clock', CLOCK_EVENT.nvmlClocksEventReasonDisplayClockSetting],
];

/** NVML's number for a performance state that it does not know is past the last real one. */
const LOWEST_PSTATE = 15;

const fromMilli = (reading: Reading) => mapReading(reading, (value) => value / 1000);

function readTemperature(nvml: Nvml, device: Handle): Reading {
  const sensorType = ARGUMENT.NVML_TEMPERATURE_GPU;
  const inputs = { version: structVersion(TEMPERATURE, 1), sensorType };
  const newer = nvml.struct('nvmlDeviceGetTemperatureV', device, TEMPERATURE, inputs);
  return orOlder(
    mapReading(newer, ({ temperature }) => temperature),
    () => nvml.uint('nvmlDeviceGetTemperature', device, sensorType),
  );
}

export function readUtilization(nvml: Nvml, device: Handle) {
  const utilization = nvml.struct('nvmlDeviceGetUtilizationRates', device, UTILIZATION);
  return {
    utilizationPercent: mapReading(utilization, ({ gpu }) => within(gpu, 0, 100)),
    memoryUtilizationPercent: mapReading(utilization, ({ memory }) => within(memory, 0, 100)),
  };
}

const readPower = (nvml: Nvml, device: Handle) =>
  fromMilli(nvml.uint('nvmlDeviceGetPowerUsage', device));

export const readEnergy = (nvml: Nvml, device: Handle) =>
  fromMilli(nvml.uint64('nvmlDeviceGetTotalEnergyConsumption', device));

/** The plain readings of a GPU at this moment. */
export function readPlain(nvml: Nvml, device: Handle) {
  const clockEventMask = orOlder(
    nvml.uint64('nvmlDeviceGetCurrentClocksEventReasons', device),
    () => nvml.uint64('nvmlDeviceGetCurrentClocksThrottleReasons', device),
  );
  const eccErrors = (type: number, counter: number) =>
    nvml.uint64('nvmlDeviceGetTotalEccErrors', device, type, counter);
  const {
    NVML_MEMORY_ERROR_TYPE_CORRECTED: corrected,
    NVML_MEMORY_ERROR_TYPE_UNCORRECTED: uncorrected,
  } = ARGUMENT;

  return joined(readUtilization(nvml, device), {
    memoryClockMhz: nvml.uint('nvmlDeviceGetClockInfo', device, ARGUMENT.NVML_CLOCK_MEM),
    pstate: within(nvml.uint('nvmlDeviceGetPerformanceState', device), 0, LOWEST_PSTATE),
    throttleReasons: mapReading(clockEventMask, (mask) =>
      THROTTLE_BITS.filter(([, bit]) => mask & bit).map(([reason]) => reason),
    ),
    clockEventMask,
    powerWatts: readPower(nvml, device),
    powerLimitWatts: fromMilli(nvml.uint('nvmlDeviceGetEnforcedPowerLimit', device)),
    temperatureCelsius: within(readTemperature(nvml, device), -100, 250),
    memoryTemperatureCelsius: within(nvml.field(device, ARGUMENT.NVML_FI_DEV_MEMORY_TEMP), 0, 250),
    eccErrors: {
      uncorrectedVolatile: eccErrors(uncorrected, ARGUMENT.NVML_VOLATILE_ECC),
      uncorrectedAggregate: eccErrors(uncorrected, ARGUMENT.NVML_AGGREGATE_ECC),
      correctedAggregate: eccErrors(corrected, ARGUMENT.NVML_AGGREGATE_ECC),
    },
  });
}

type Averaged = Pick<
  ReturnType<typeof readPlain>,
  'utilizationPercent' | 'memoryUtilizationPercent' | 'powerWatts'
>;

type Flags = Pick<ReturnType<typeof readPlain>, 'throttleReasons' | 'clockEventMask'>;

/** A reading of utilization covers from a sixth of a second to a whole one, by the card. */
const READ_EVERY_MS = { steady: 5050, withGpm: 1050, withoutGpm: 150 };

/** Makes the readings that cover only a moment into means over the window. */
export class WindowMeans {
  readonly #read: () => Averaged;
  #sums = new Map<keyof Averaged, { sum: number; weightMs: number }>();
  #lastMs: number | undefined;
  #last: Averaged | undefined;
  /** The flags at the end of the last window, and whether they hold for most of this one too. */
  #flags: Flags | undefined;
  #holdsFlags = false;

  constructor(nvml: Nvml, device: Handle) {
    this.#read = () =>
      joined(readUtilization(nvml, device), { powerWatts: readPower(nvml, device) });
  }

  /** GPM has the busy time itself, so there only a long window needs more readings. */
  step(nowMs: number, state: keyof typeof READ_EVERY_MS): void {
    if (nowMs - (this.#lastMs ?? nowMs) >= READ_EVERY_MS[state]) this.#add(nowMs, this.#read());
  }

  /** For when a steady load has changed: up to this time, the last readings still held. */
  holdUntil(atMs: number): void {
    if (!this.#last || atMs <= (this.#lastMs ?? atMs)) return;
    this.#add(atMs, this.#last);
    this.#holdsFlags = true;
  }

  end<T extends Averaged & Flags>(nowMs: number, last: T): T {
    const { throttleReasons, clockEventMask } = last;
    // The end of a throttled load takes its flag down, but the window was still throttled.
    if (this.#holdsFlags && valueOf(throttleReasons)?.length === 0)
      Object.assign(last, this.#flags);
    [this.#flags, this.#holdsFlags] = [{ throttleReasons, clockEventMask }, false];
    const hasMore = this.#sums.size > 0;
    this.#add(nowMs, { ...last });
    for (const [field, { sum, weightMs }] of this.#sums)
      if (hasMore && isKnown(last[field])) last[field] = round(sum / weightMs, 1);
    this.#sums = new Map();
    return last;
  }

  restart(): void {
    this.#holdsFlags = false;
    [this.#sums, this.#lastMs] = [new Map<keyof Averaged, never>(), undefined];
  }

  #add(nowMs: number, readings: Averaged): void {
    const spanMs = nowMs - (this.#lastMs ?? nowMs);
    [this.#lastMs, this.#last] = [nowMs, readings];
    for (const field of ['utilizationPercent', 'memoryUtilizationPercent', 'powerWatts'] as const) {
      const [value, { sum, weightMs } = { sum: 0, weightMs: 0 }] = [
        readings[field],
        this.#sums.get(field),
      ];
      if (isKnown(value) && spanMs > 0)
        this.#sums.set(field, { sum: sum + value * spanMs, weightMs: weightMs + spanMs });
    }
  }
}
