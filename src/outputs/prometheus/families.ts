import { MIB } from '../../base/units.ts';
import { VERDICT_KINDS } from '../../insight/verdicts.ts';
import type { Precision } from '../../model/cards.ts';
import {
  isLeaf,
  isSameSlice,
  listTargets,
  processesOn,
  type Device,
  type Target,
} from '../../model/frame.ts';
import { GPM_METRICS, SM_METRICS } from '../../model/gpm-metrics.ts';
import { FAULTS, findFaults } from '../../model/health.ts';
import { isHeld, userName } from '../../model/job.ts';
import { forPrecision, getMetric } from '../../model/metrics.ts';
import { fromGpm } from '../../model/metrics/gpm.ts';
import type { Unit } from '../../model/metrics/metric.ts';
import { SENSORS } from '../../model/metrics/sensors.ts';
import { MIN_WORK_PERCENT } from '../../model/metrics/speed.ts';
import { isKnown, valueOf, type Reading } from '../../model/reading.ts';
import { THROTTLE_REASONS, type ThrottleReason } from '../../model/throttle.ts';
import { listDcgmFamilies } from './dcgm.ts';
import { buildLabels, type Family, type Labels, type Sample } from './family.ts';
import { XID_FAMILIES } from './xids.ts';

const OWNERS: Family = {
  name: 'gpmtop_owner_memory_bytes',
  help: "The memory that an owner's processes hold on a GPU or slice.",
  kind: 'gauge',
  read(device) {
    const owners = new Map<string, [Labels, number]>();
    for (const process of processesOn(device)) {
      if (!isKnown(process.gpuMemoryBytes)) continue;
      const slice = device.slices.find((each) => isSameSlice(process.slice, each));
      const labels = buildLabels(
        { device, slice },
        {
          user: userName(process),
          slurm_job: process.slurmJob,
          pod: process.pod?.name ?? process.podId,
          namespace: process.pod?.namespace,
          container: process.pod?.container ?? process.containerId,
        },
      );
      const key = JSON.stringify(labels);
      owners.set(key, [labels, (owners.get(key)?.[1] ?? 0) + process.gpuMemoryBytes]);
    }
    return [...owners.values()];
  },
};

/** Prometheus wants base units: the suffix of a gauge's name, and how many of them a unit is. */
const BASE_UNITS: Record<Unit, [suffix: string, factor: number]> = {
  '%': ['_ratio', 0.01],
  MiB: ['_bytes', MIB],
  'MiB/s': ['_bytes_per_second', MIB],
  'GB/s': ['_bytes_per_second', 1e9],
  'TFLOP/s': ['_flops', 1e12],
  'TOP/s': ['_ops', 1e12],
  MHz: ['_hertz', 1e6],
  W: ['_watts', 1],
  C: ['_celsius', 1],
  '#': ['', 1],
  'C/R': ['', 1],
};

/** Dividing keeps 57% at 0.57, which multiplying by 0.01 does not. */
function inBaseUnit(reading: Reading | undefined, unit: Unit): number | undefined {
  if (!isKnown(reading)) return undefined;
  return unit === '%' ? reading / 100 : reading * BASE_UNITS[unit][1];
}

const flag = (state: boolean | undefined) => (state === undefined ? undefined : Number(state));

const ofGpu =
  (value: (device: Device) => Reading | undefined): Family['read'] =>
  (device) => [[buildLabels({ device }), value(device)]];

const ofGpuAndSlices =
  (value: (target: Target) => Reading | undefined, extra?: Labels): Family['read'] =>
  (device) =>
    listTargets(device).map((target) => [buildLabels(target, extra), value(target)]);

function ofMetric(name: string, extra?: Labels): Family['read'] {
  const chosen = getMetric(name);
  return ofGpuAndSlices((target) => inBaseUnit(chosen.read(target), chosen.unit), extra);
}

/** Compute instances share their GPU instance's memory, which must be counted once. */
const ofGpuInstances =
  (field: 'usedBytes' | 'totalBytes'): Family['read'] =>
  (device) =>
    [...new Map(device.slices.map(({ gpuInstanceId, memory }) => [gpuInstanceId, memory]))].map(
      ([id, memory]) => [buildLabels({ device }, { gpu_instance: String(id) }), memory[field]],
    );

const throttled: Family['read'] = (device) => {
  const share = inBaseUnit(getMetric('THROTTLED').read({ device }), '%');
  return (Object.keys(THROTTLE_REASONS) as ThrottleReason[]).map((reason) => [
    buildLabels({ device }, { reason }),
    share && (valueOf(device.throttleReasons)?.includes(reason) ? share : 0),
  ]);
};

const [BUSY, BUSY_CLOCK] = [getMetric('BUSY'), getMetric('SM_CLOCK_BUSY')];

/** A GPU that is powered down is not read, but is known to do no work. */
const busyShare = (target: Target) =>
  target.device.isAsleep ? 0 : inBaseUnit(BUSY.read(target), '%');

/** Only the processes or the memory can show that nothing holds a GPU. */
function held(part: Target): number | undefined {
  const { device, slice } = part;
  const isSeen = isKnown(device.processes) || isKnown((slice ?? device).memory.usedBytes);
  return isSeen ? flag(isHeld(part)) : undefined;
}

/** The share of a window that its busy clock counts for, times something of that clock. */
const ofWork =
  (factor: (hertz: number) => number): Family['read'] =>
  (device, { frame }) => {
    const hertz = inBaseUnit(BUSY_CLOCK.read({ device }), 'MHz');
    const share = BUSY_CLOCK.weigh({ device }, frame) / frame.durationMs / 100;
    // A GPU with next to no work has no busy clock either, and that is a true 0.
    const lacksClock = hertz === undefined && 100 * share >= MIN_WORK_PERCENT;
    if (lacksClock || !isKnown(BUSY.read({ device }))) return [];
    return [[buildLabels({ device }), hertz === undefined ? 0 : share * factor(hertz)]];
  };

type Row = [name: string, help: string, read: Family['read']];

/** A counter of what a metric comes to over time. */
const sumOver = (name: string, of: string, help = `${getMetric(of).meaning}.`): Row => [
  `${name}_total`,
  help,
  ofMetric(of),
];

const ratesAt = (precision: Precision | undefined): Row[] => [
  ...SM_METRICS.map(({ name, meaning }) =>
    sumOver(
      `${name.replace(/_UTIL$/, '_ACTIVE').toLowerCase()}_seconds`,
      `${name}_CORRECTED`,
      `${name} x time, corrected for the clock. ${meaning}.`,
    ),
  ),
  sumOver(
    'sm_peak_seconds',
    'SM_UTIL_OF_PEAK',
    'The time that the active SM cycles would have taken at the maximum clock.',
  ),
  sumOver(
    'dram_active_seconds',
    'DRAM_BW_UTIL',
    'DRAM_BW_UTIL x time. Device memory traffic, against peak bandwidth.',
  ),
  [
    'measured_seconds_total',
    'The time that the activity counters cover.',
    ofGpuAndSlices(fromGpm(() => 1)),
  ],
  ['throttled_seconds_total', 'Time spent busy and held below top speed, by reason.', throttled],
  [
    'busy_seconds_total',
    'Time with any work, which every GPU has: from GPM, or else from utilization.',
    ofGpuAndSlices(busyShare),
  ],
  ['work_seconds_total', 'SM activity, or else utilization, x time.', ofWork(() => 1)],
  [
    'work_cycles_total',
    'SM cycles in that time, so that the two give the clock while busy.',
    ofWork((hertz) => hertz),
  ],
  sumOver(
    'tensor_peak_seconds',
    'ANY_TENSOR_UTIL_OF_PEAK',
    'The time that the active tensor cycles would have taken at the maximum clock.',
  ),
  [
    'tensor_flops_total',
    `${getMetric('TENSOR_TFLOPS').meaning}.`,
    (device, around) =>
      forPrecision([getMetric('TENSOR_TFLOPS')], precision).flatMap((rate) =>
        ofGpuAndSlices((target) => inBaseUnit(rate.read(target), rate.unit), {
          precision: rate.precision?.name ?? '',
        })(device, around),
      ),
  ],
  sumOver('int8_ops', 'TENSOR_INT8_TOPS'),
  sumOver('fp32_flops', 'FP32_TFLOPS'),
  sumOver('fp64_flops', 'FP64_TFLOPS'),
  sumOver('dram_bytes', 'DRAM_GB_PER_SEC'),
  sumOver('pcie_sent_bytes', 'PCIE_TX_PER_SEC'),
  sumOver('pcie_received_bytes', 'PCIE_RX_PER_SEC'),
  sumOver('nvlink_sent_bytes', 'NVLINK_TOTAL_TX_PER_SEC'),
  sumOver('nvlink_received_bytes', 'NVLINK_TOTAL_RX_PER_SEC'),
];

/** To Prometheus a name with `total` in it is a counter's. */
const SENSOR_GAUGES = SENSORS.map(({ name, unit, meaning, read }): Row => [
  name.toLowerCase().replace('total', 'size') + BASE_UNITS[unit][0],
  `${meaning}.`,
  ofGpu((device) => inBaseUnit(read({ device }), unit)),
]);

const GAUGES: Row[] = [
  [
    'raw_activity_ratio',
    "The driver's own answer for the last window, not corrected for the clock.",
    (device, around) =>
      GPM_METRICS.filter(({ id }) => id <= 13).flatMap(({ name }) =>
        ofMetric(name, { metric: name })(device, around),
      ),
  ],
  [
    'clock_is_upper_bound',
    `${getMetric('CLOCK_IS_UPPER_BOUND').meaning}.`,
    ofMetric('CLOCK_IS_UPPER_BOUND'),
  ],
  ...SENSOR_GAUGES,
  ['mig_memory_used_bytes', "A GPU instance's memory in use.", ofGpuInstances('usedBytes')],
  ['mig_memory_size_bytes', "A GPU instance's memory in all.", ofGpuInstances('totalBytes')],
  [
    'held',
    '1 while a job has the slice, or the GPU if it has none, whether it works or not.',
    (device) =>
      listTargets(device)
        .filter(isLeaf)
        .map((part) => [buildLabels(part), held(part)]),
  ],
  [
    'verdict',
    '1 while this verdict holds for the last 10 s of the slice, or of the GPU if it has none.',
    (device, { judge }) =>
      listTargets(device)
        .filter(isLeaf)
        .flatMap((part) => {
          const kinds = device.status === 'ok' ? judge(part).map(({ kind }) => kind) : [];
          return kinds.length > 0
            ? VERDICT_KINDS.map((kind): Sample => [
                buildLabels(part, { kind }),
                Number(kinds.includes(kind)),
              ])
            : [];
        }),
  ],
  [
    'device_healthy',
    '1 if the GPU has no fault, and 0 if it has any.',
    ofGpu((gpu) => (gpu.status === 'no-access' ? undefined : flag(findFaults(gpu).length === 0))),
  ],
  [
    'device_fault',
    `1 if the GPU has this fault. ${FAULTS.map(({ name, meaning }) => `${name}: ${meaning}.`).join(' ')}`,
    (device) =>
      FAULTS.map(({ name, isPresent }) => [
        buildLabels({ device }, { fault: name }),
        flag(isPresent(device)),
      ]),
  ],
];

const TOTALS: Row[] = [['energy_joules_total', 'Energy used.', ofGpu((gpu) => gpu.energyJoules)]];

const families = (kind: Family['kind'], rows: Row[]) =>
  rows.map(([name, help, read]): Family => ({ name: `gpmtop_${name}`, help, kind, read }));

export interface Choices {
  precision?: Precision | undefined;
  owners?: boolean | undefined;
  dcgm?: boolean | undefined;
}

/** Every metric of a GPU that the exporter has. docs/reference.md lists them. */
export const familiesFor = ({ precision, owners, dcgm }: Choices) => [
  ...families('rate', ratesAt(precision)),
  ...families('total', TOTALS),
  ...families('gauge', GAUGES),
  ...XID_FAMILIES,
  ...(owners ? [OWNERS] : []),
  ...(dcgm ? listDcgmFamilies(owners) : []),
];
