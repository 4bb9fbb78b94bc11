import { joined } from '../../base/joined.ts';
import { MIB } from '../../base/units.ts';
import {
  processesOn,
  type Device,
  type Frame,
  type Memory,
  type Slice,
} from '../../model/frame.ts';
import { getMetric } from '../../model/metrics.ts';
import { isKnown, mapReading, valueOf, type Reading } from '../../model/reading.ts';
import { combineSlices } from '../../model/slices.ts';
import { asLabels, type Family, type Labels } from './family.ts';

/** A whole GPU, or a GPU instance with its compute instances. */
interface Entity {
  device: Device;
  slices: Slice[];
}

/** As in dcgm-exporter, a sliced GPU has no series but those of its GPU instances. */
function listEntities(device: Device): Entity[] {
  if (device.vendor !== 'NVIDIA') return [];
  if (device.slices.length === 0) return [{ device, slices: [] }];
  return [...new Set(device.slices.map(({ gpuInstanceId }) => gpuInstanceId))].map((id) => ({
    device,
    slices: device.slices.filter(({ gpuInstanceId }) => gpuInstanceId === id),
  }));
}

/** Where several containers share it, none is named: a series for each would count its work twice. */
function buildPodLabels({ device, slices: [slice] }: Entity) {
  const pods = processesOn(device).filter(
    (process) => process.podId && process.slice?.gpuInstanceId === slice?.gpuInstanceId,
  );
  const isOne = pods.every(({ containerId }) => containerId === pods[0]?.containerId);
  const pod = isOne ? pods[0]?.pod : undefined;
  return { container: pod?.container, namespace: pod?.namespace, pod: pod?.name };
}

const buildGpuLabels = ({ device, slices: [slice] }: Entity, frame: Frame) => ({
  gpu: device.index,
  UUID: device.uuid,
  pci_bus_id: device.pciBusId?.toUpperCase().padStart('00000000:00:00.0'.length, '0'),
  device: `nvidia${device.index}`,
  modelName: device.name,
  GPU_I_PROFILE: slice?.profile?.replace(/^\d+c\./, ''),
  GPU_I_ID: slice?.gpuInstanceId,
  // Newer releases of dcgm-exporter write `hostname`, and some stores drop a series that has both.
  Hostname: frame.host,
  DCGM_FI_DRIVER_VERSION: frame.driverVersion,
});

type Read = (entity: Entity) => Reading | undefined;

const ofGpu = (name: string): Read => {
  const { read } = getMetric(name);
  return ({ device }) => read({ device });
};

const mebibytes =
  (bytesOf: (memory: Memory) => Reading): Read =>
  ({ device, slices }) =>
    mapReading(bytesOf((slices[0] ?? device).memory), (bytes) => Math.floor(bytes / MIB));

function reservedBytes({ totalBytes: total, usedBytes: used, freeBytes: free }: Memory): Reading {
  return isKnown(total) && isKnown(used) && isKnown(free) ? total - used - free : 'unsupported';
}

/** Uncorrected, since DCGM's are ratios of cycles too. */
const profiled = (name: string): Read => {
  const { read, unit } = getMetric(name);
  return ({ device, slices }) => {
    const parts = slices.length > 0 ? slices.map((slice) => ({ device, slice })) : [{ device }];
    const known = parts.filter((part) => isKnown(read(part)));
    const value = combineSlices(known, (part) => valueOf(read(part)));
    return unit === '%' ? value / 100 : Math.round(value * MIB);
  };
};

// prettier-ignore
const ROWS: [field: string, kind: Family['kind'], help: string, read: Read][] = [
  ['DEV_SM_CLOCK', 'gauge', 'The SM clock, in MHz', ofGpu('SM_CLOCK')],
  ['DEV_MEM_CLOCK', 'gauge', 'The memory clock, in MHz', ofGpu('MEMORY_CLOCK')],
  ['DEV_GPU_TEMP', 'gauge', "The GPU's temperature, in C", ofGpu('TEMPERATURE')],
  ['DEV_MEMORY_TEMP', 'gauge', "The memory's temperature, in C", ofGpu('MEMORY_TEMPERATURE')],
  ['DEV_POWER_USAGE', 'gauge', 'The power drawn, in W', ofGpu('POWER')],
  ['DEV_TOTAL_ENERGY_CONSUMPTION', 'lifetime', 'Energy used since the driver was loaded, in mJ', ({ device }) => mapReading(device.energyJoules, (joules) => Math.round(joules * 1000))],
  ['DEV_GPU_UTIL', 'gauge', 'Time in which any kernel ran, in %', ofGpu('UTILIZATION')],
  ['DEV_MEM_COPY_UTIL', 'gauge', 'Time in which memory was read or written, in %', ofGpu('MEMORY_UTILIZATION')],
  ['DEV_ENC_UTIL', 'gauge', 'Activity of the video encoders, in %', ofGpu('ENCODER_UTIL')],
  ['DEV_DEC_UTIL', 'gauge', 'Activity of the video decoders, in %', ofGpu('DECODER_UTIL')],
  ['DEV_FB_USED', 'gauge', 'Memory in use, in MiB', mebibytes((memory) => memory.usedBytes)],
  ['DEV_FB_FREE', 'gauge', 'Memory that can be allocated, in MiB', mebibytes((memory) => memory.freeBytes)],
  ['DEV_FB_RESERVED', 'gauge', 'Memory that the driver keeps, in MiB', mebibytes(reservedBytes)],
  ['DEV_PCIE_REPLAY_COUNTER', 'count', 'Packets sent again over PCIe', ofGpu('PCIE_REPLAYS')],
  ['DEV_CORRECTABLE_REMAPPED_ROWS', 'count', 'Memory rows replaced after corrected errors', ofGpu('REMAPPED_CORRECTABLE_ROWS')],
  ['DEV_UNCORRECTABLE_REMAPPED_ROWS', 'count', 'Memory rows replaced after uncorrected errors', ofGpu('REMAPPED_UNCORRECTABLE_ROWS')],
  ['DEV_ROW_REMAP_FAILURE', 'gauge', '1 if a memory row could not be replaced', ({ device }) => mapReading(device.rowRemapFailed ?? 'not-collected', Number)],
  ['DEV_ECC_DBE_VOL_TOTAL', 'count', 'Uncorrected ECC errors since the driver was loaded', ofGpu('ECC_UNCORRECTED_VOLATILE_ERRORS')],
  ['DEV_ECC_DBE_AGG_TOTAL', 'count', "Uncorrected ECC errors over the card's life", ofGpu('ECC_UNCORRECTED_AGGREGATE_ERRORS')],
  ['DEV_ECC_SBE_AGG_TOTAL', 'count', "Corrected ECC errors over the card's life", ofGpu('ECC_CORRECTED_AGGREGATE_ERRORS')],
  ['PROF_GR_ENGINE_ACTIVE', 'gauge', 'Time with any work, from 0 to 1', profiled('GRAPHICS_UTIL')],
  ['PROF_SM_ACTIVE', 'gauge', 'Active SM cycles, from 0 to 1', profiled('SM_UTIL')],
  ['PROF_SM_OCCUPANCY', 'gauge', 'Warp occupancy, from 0 to 1', profiled('SM_OCCUPANCY')],
  ['PROF_PIPE_TENSOR_ACTIVE', 'gauge', 'Active tensor cycles, from 0 to 1', profiled('ANY_TENSOR_UTIL')],
  ['PROF_PIPE_FP64_ACTIVE', 'gauge', 'Active FP64 cycles, from 0 to 1', profiled('FP64_UTIL')],
  ['PROF_PIPE_FP32_ACTIVE', 'gauge', 'Active FP32 cycles, from 0 to 1', profiled('FP32_UTIL')],
  ['PROF_PIPE_FP16_ACTIVE', 'gauge', 'Active FP16 cycles, from 0 to 1', profiled('FP16_UTIL')],
  ['PROF_DRAM_ACTIVE', 'gauge', 'Memory bandwidth in use, from 0 to 1', profiled('DRAM_BW_UTIL')],
  ['PROF_PCIE_TX_BYTES', 'gauge', 'Bytes a second sent over PCIe', profiled('PCIE_TX_PER_SEC')],
  ['PROF_PCIE_RX_BYTES', 'gauge', 'Bytes a second received over PCIe', profiled('PCIE_RX_PER_SEC')],
];

/** dcgm-exporter's names, types, units and labels. docs/internals/migration.md lists the differences. */
export function listDcgmFamilies(namesPods = false): Family[] {
  const labelled = new WeakMap<Device, [Entity, Labels][]>();
  /** Every family has the same ones. */
  function listLabelled(device: Device, frame: Frame): [Entity, Labels][] {
    const entities =
      labelled.get(device) ??
      listEntities(device).map((entity) => [
        entity,
        asLabels(joined(buildGpuLabels(entity, frame), namesPods ? buildPodLabels(entity) : {})),
      ]);
    labelled.set(device, entities);
    return entities;
  }

  const lastXid: Family = {
    name: 'DCGM_FI_DEV_XID_ERRORS',
    help: "The last Xid's number, or 0.",
    kind: 'gauge',
    read(device, { frame, tally }) {
      const last = tally.of(device).at(-1);
      if (!last && !isKnown(device.faultEvent)) return [];
      const { code = 0, meaning = 'No Error' } = last ?? {};
      const error = asLabels({ err_code: code, err_msg: meaning });
      return listLabelled(device, frame).map(([, labels]) => [joined(labels, error), code]);
    },
  };
  const fields = ROWS.map(([field, kind, help, read]): Family => ({
    name: `DCGM_FI_${field}`,
    help: `${help}.`,
    kind,
    read: (device, { frame }) =>
      listLabelled(device, frame).map(([entity, labels]) => [labels, read(entity)]),
  }));
  return [...fields, lastXid];
}
