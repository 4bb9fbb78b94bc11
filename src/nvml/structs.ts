import { Struct } from '../os/ffi/struct.ts';

// Names and layouts are NVML's. scripts/check-nvml-header.ts holds them to its header.

export const MEMORY_V1 = new Struct('nvmlMemory_t', {
  total: 'uint64_t',
  free: 'uint64_t',
  used: 'uint64_t',
});

export const MEMORY_V2 = new Struct('nvmlMemory_v2_t', {
  version: 'uint32_t',
  total: 'uint64_t',
  reserved: 'uint64_t',
  free: 'uint64_t',
  used: 'uint64_t',
});

export const UTILIZATION = new Struct('nvmlUtilization_t', { gpu: 'uint32_t', memory: 'uint32_t' });

export const TEMPERATURE = new Struct('nvmlTemperature_t', {
  version: 'uint32_t',
  sensorType: 'uint32_t',
  temperature: 'int32_t',
});

export const PCI_INFO = new Struct('nvmlPciInfo_t', {
  busIdLegacy: 'char[16]',
  domain: 'uint32_t',
  bus: 'uint32_t',
  device: 'uint32_t',
  pciDeviceId: 'uint32_t',
  pciSubSystemId: 'uint32_t',
  busId: 'char[32]',
});

export const FIELD_VALUE = new Struct('nvmlFieldValue_t', {
  fieldId: 'uint32_t',
  scopeId: 'uint32_t',
  timestamp: 'int64_t',
  latencyUsec: 'int64_t',
  valueType: 'uint32_t',
  nvmlReturn: 'uint32_t',
  value: 'uint64_t',
});

export const ATTRIBUTES = new Struct('nvmlDeviceAttributes_t', {
  multiprocessorCount: 'uint32_t',
  sharedCopyEngineCount: 'uint32_t',
  sharedDecoderCount: 'uint32_t',
  sharedEncoderCount: 'uint32_t',
  sharedJpegCount: 'uint32_t',
  sharedOfaCount: 'uint32_t',
  gpuInstanceSliceCount: 'uint32_t',
  computeInstanceSliceCount: 'uint32_t',
  memorySizeMB: 'uint64_t',
});

export const PROCESS_INFO = new Struct('nvmlProcessInfo_t', {
  pid: 'uint32_t',
  usedGpuMemory: 'uint64_t',
  gpuInstanceId: 'uint32_t',
  computeInstanceId: 'uint32_t',
});

export const PROCESS_SAMPLE = new Struct('nvmlProcessUtilizationSample_t', {
  pid: 'uint32_t',
  timeStamp: 'uint64_t',
  smUtil: 'uint32_t',
  memUtil: 'uint32_t',
  encUtil: 'uint32_t',
  decUtil: 'uint32_t',
});

export const EVENT_DATA = new Struct('nvmlEventData_t', {
  device: 'uint64_t',
  eventType: 'uint64_t',
  eventData: 'uint64_t',
  gpuInstanceId: 'uint32_t',
  computeInstanceId: 'uint32_t',
});

export const REPAIR_STATUS = new Struct('nvmlRepairStatus_t', {
  version: 'uint32_t',
  bChannelRepairPending: 'uint32_t',
  bTpcRepairPending: 'uint32_t',
});

const FABRIC = {
  clusterUuid: 'uint8_t[16]',
  status: 'uint32_t',
  cliqueId: 'uint32_t',
  state: 'uint8_t',
} as const;

export const FABRIC_INFO = new Struct('nvmlGpuFabricInfo_t', FABRIC);

export const FABRIC_INFO_V2 = new Struct('nvmlGpuFabricInfo_v2_t', {
  version: 'uint32_t',
  ...FABRIC,
  healthMask: 'uint32_t',
});

export const GPM_SUPPORT = new Struct('nvmlGpmSupport_t', {
  version: 'uint32_t',
  isSupportedDevice: 'uint32_t',
});

export const GPM_METRIC = new Struct('nvmlGpmMetric_t', {
  metricId: 'uint32_t',
  nvmlReturn: 'uint32_t',
  value: 'double',
  /** Three pointers, of which the first is the metric's short name. */
  metricInfo: 'uint64_t[3]',
});

/** The head of the request. Its metrics follow, as many as the driver's own header allows. */
export const GPM_REQUEST = new Struct('nvmlGpmMetricsGet_t', {
  version: 'uint32_t',
  numMetrics: 'uint32_t',
  sample1: 'uint64_t',
  sample2: 'uint64_t',
});

/** NVML tells the versions of a struct apart by a number with the size folded in. */
export function structVersion(struct: { size: number }, version: number): number {
  return struct.size | (version << 24);
}
