import { MIB } from '../../base/units.ts';
import type { Device, Memory, Target } from '../frame.ts';
import { mapReading, type Reading } from '../reading.ts';
import { BY_WINDOW, type Metric, type Unit } from './metric.ts';

const ofGpu =
  (read: (device: Device) => Reading | undefined) =>
  ({ device, slice }: Target) =>
    slice ? undefined : read(device);

const memory =
  (field: keyof Memory) =>
  ({ device, slice }: Target) =>
    mapReading((slice ?? device).memory[field], (bytes) => bytes / MIB);

const flag = (field: 'isAsleep' | 'isUtilizationUpperBound') =>
  ofGpu((gpu) => (gpu[field] === undefined ? undefined : Number(gpu[field])));

/** For a sensor that few GPUs have: the others keep no history of it, and show no row. */
const ifPresent = (name: string) => ofGpu(({ sensors }) => sensors?.[name]);

const clockPoints: Metric['points'] = ({ device, slice }, { durationMs }) =>
  (slice ? [] : device.clockPoints).map(({ atMs, smClockMhz }, _, all) => ({
    atMs,
    value: smClockMhz,
    weight: durationMs / all.length,
  }));

/** A row with no `read` is found by its name in the frame's `sensors`. */
type Row = [
  id: number,
  name: string,
  unit: Unit,
  label: string,
  meaning: string,
  read?: Metric['read'],
  more?: Partial<Metric>,
];

// prettier-ignore
const ROWS: Row[] = [
  [4000, 'UTILIZATION', '%', 'Utilization', 'The share of time in which any kernel ran', ({ device, slice }) => (slice ?? device).utilizationPercent, { followsUtilization: true }],
  [4001, 'MEMORY_USED', 'MiB', 'Memory', 'Device memory in use', memory('usedBytes'), { top: memory('totalBytes') }],
  [4002, 'POWER', 'W', 'Power', 'The power drawn', ofGpu((gpu) => gpu.powerWatts), { top: ({ device }) => device.powerLimitWatts }],
  [4003, 'TEMPERATURE', 'C', 'Temperature', "The GPU's temperature", ofGpu((gpu) => gpu.temperatureCelsius)],
  [4004, 'SM_CLOCK', 'MHz', 'SM clock', 'The SM clock', ofGpu((gpu) => gpu.smClockMhz), { points: clockPoints, top: ({ device }) => device.maxSmClockMhz }],
  [4005, 'MEMORY_UTILIZATION', '%', 'Memory activity', 'The share of time in which memory was read or written', ofGpu((gpu) => gpu.memoryUtilizationPercent)],
  [4006, 'MEMORY_TOTAL', 'MiB', 'Memory size', 'Device memory in all', memory('totalBytes')],
  [4007, 'MEMORY_FREE', 'MiB', 'Memory free', 'Device memory that can be allocated', memory('freeBytes')],
  [4008, 'MEMORY_CLOCK', 'MHz', 'Memory clock', 'The memory clock', ofGpu((gpu) => gpu.memoryClockMhz)],
  [4009, 'MEMORY_TEMPERATURE', 'C', 'Memory temperature', "The memory's temperature", ofGpu((gpu) => gpu.memoryTemperatureCelsius)],
  [4010, 'SM_CLOCK_MAX', 'MHz', 'Top SM clock', 'The maximum SM clock', ofGpu((gpu) => gpu.maxSmClockMhz)],
  [4011, 'POWER_LIMIT', 'W', 'Power limit', 'The power limit in force', ofGpu((gpu) => gpu.powerLimitWatts)],
  [4012, 'FAN_SPEED', '%', 'Fan', "The fan's speed, against its top speed", ofGpu((gpu) => gpu.fanPercent)],
  [4013, 'PSTATE', '#', 'P-state', 'The performance state, of which 0 is the fastest', ofGpu((gpu) => gpu.pstate)],
  [4014, 'ECC_UNCORRECTED_VOLATILE_ERRORS', '#', 'ECC errors', 'Uncorrected ECC errors since the driver was loaded', ofGpu((gpu) => gpu.eccErrors.uncorrectedVolatile)],
  [4015, 'ECC_UNCORRECTED_AGGREGATE_ERRORS', '#', 'ECC errors, ever', "Uncorrected ECC errors over the card's life", ofGpu((gpu) => gpu.eccErrors.uncorrectedAggregate)],
  [4016, 'ECC_CORRECTED_AGGREGATE_ERRORS', '#', 'ECC repairs, ever', "Corrected ECC errors over the card's life", ofGpu((gpu) => gpu.eccErrors.correctedAggregate)],
  [4017, 'ENCODER_UTIL', '%', 'Encoder', 'Activity of the video encoders'],
  [4018, 'DECODER_UTIL', '%', 'Decoder', 'Activity of the video decoders'],
  [4019, 'PCIE_GENERATION', '#', 'PCIe generation', "The PCIe link's generation, which drops while the GPU is idle"],
  [4020, 'PCIE_WIDTH', '#', 'PCIe lanes', "The PCIe link's lanes"],
  [4021, 'PCIE_MAX_GENERATION', '#', 'Top PCIe generation', 'The highest generation that the GPU and its slot share'],
  [4022, 'PCIE_MAX_WIDTH', '#', 'Top PCIe lanes', 'The most lanes that the GPU can use'],
  [4023, 'PCIE_REPLAYS', '#', 'PCIe replays', 'Packets that the PCIe link has had to send again'],
  [4024, 'NVLINKS_UP', '#', 'NVLinks up', 'The NVLinks that are active or asleep'],
  [4025, 'NVLINK_ERRORS', '#', 'NVLink errors', 'Replays and recoveries on all NVLinks'],
  [4026, 'REMAPPED_CORRECTABLE_ROWS', '#', 'Remapped rows, corrected', 'Memory rows replaced after corrected errors'],
  [4027, 'REMAPPED_UNCORRECTABLE_ROWS', '#', 'Remapped rows, uncorrected', 'Memory rows replaced after uncorrected errors'],
  [4100, 'ASLEEP', '#', 'Asleep', '1 while the GPU is powered down, and is not read', flag('isAsleep')],
  [4101, 'UTILIZATION_IS_UPPER_BOUND', '#', 'Utilization is a bound', '1 while utilization is the share of time awake, an upper bound', flag('isUtilizationUpperBound')],
  [4102, 'GTT_USED', 'MiB', 'GTT', 'Host memory that an AMD GPU has mapped', ifPresent('GTT_USED'), { top: ifPresent('GTT_TOTAL') }],
  [4103, 'GTT_TOTAL', 'MiB', 'GTT size', 'The most host memory that an AMD GPU may map', ifPresent('GTT_TOTAL')],
  [4104, 'JUNCTION_TEMPERATURE', 'C', 'Junction temperature', "The chip's hottest spot", ifPresent('JUNCTION_TEMPERATURE')],
  [4105, 'FAN_RPM', '#', 'Fan RPM', "The first fan's turns a minute", ifPresent('FAN_RPM')],
  [4106, 'RAS_UNCORRECTED_ERRORS', '#', 'RAS errors', "Uncorrected errors in an AMD GPU's blocks other than memory", ifPresent('RAS_UNCORRECTED_ERRORS')],
  [4107, 'RAS_CORRECTED_ERRORS', '#', 'RAS repairs', "Corrected errors in all of an AMD GPU's blocks", ifPresent('RAS_CORRECTED_ERRORS')],
];

/** The plain readings of a GPU, as they were at the end of a window. */
export const SENSORS = ROWS.map(([id, name, unit, label, meaning, read, more]): Metric => ({
  id,
  name,
  label,
  unit,
  group: 'Sensors',
  meaning,
  gpmMetrics: [],
  needsSensors: 'always',
  read: read ?? ofGpu(({ sensors }) => sensors?.[name] ?? 'not-collected'),
  weigh: BY_WINDOW,
  ...more,
}));
