import { Struct, type ValueOf } from '../os/ffi/struct.ts';

/** A Level Zero struct, with the number by which most of them tell the driver what they are. */
export class Layout<const Members extends Record<string, string>> extends Struct<Members> {
  readonly stype: number | undefined;

  constructor(name: string, members: Members, stype?: number) {
    super(name, members);
    this.stype = stype;
  }

  /** Memory for the driver to fill. */
  blank(count = 1, stype = this.stype): Buffer {
    const buffer = this.alloc({}, count);
    for (let n = 0; n < count; n++) buffer.writeUInt32LE(stype ?? 0, n * this.size);
    return buffer;
  }
}

export type AnyLayout = Layout<Record<string, string>>;

export function tagged<const Members extends Record<string, string>>(
  name: string,
  stype: number,
  members: Members,
) {
  return new Layout(name, { stype: 'uint32_t', pNext: 'void *', ...members }, stype);
}

/** What a struct decodes to, where its members may be arrays or the structs named in `Inner`. */
export type Decoded<L extends AnyLayout, Inner = object> = {
  [Member in keyof L['members']]: L['members'][Member] extends keyof Inner
    ? Inner[L['members'][Member]]
    : L['members'][Member] extends `uint${number}_t[${number}]`
      ? ArrayLike<number>
      : ValueOf<L>[Member & keyof ValueOf<L>];
};

const PLACE = { onSubdevice: 'uint8_t', subdeviceId: 'uint32_t' } as const;

export const DRIVER = tagged('ze_driver_properties_t', 0x1, {
  uuid: 'uint8_t[16]',
  driverVersion: 'uint32_t',
});

export const CORE = tagged('ze_device_properties_t', 0x3, {
  type: 'uint32_t',
  vendorId: 'uint32_t',
  deviceId: 'uint32_t',
  flags: 'uint32_t',
  subdeviceId: 'uint32_t',
  coreClockRate: 'uint32_t',
  maxMemAllocSize: 'uint64_t',
  maxHardwareContexts: 'uint32_t',
  maxCommandQueuePriority: 'uint32_t',
  numThreadsPerEU: 'uint32_t',
  physicalEUSimdWidth: 'uint32_t',
  numEUsPerSubslice: 'uint32_t',
  numSubslicesPerSlice: 'uint32_t',
  numSlices: 'uint32_t',
  timerResolution: 'uint64_t',
  timestampValidBits: 'uint32_t',
  kernelTimestampValidBits: 'uint32_t',
  uuid: 'uint8_t[16]',
  name: 'char[256]',
});

export const COMPUTE = tagged('ze_device_compute_properties_t', 0x4, {
  maxTotalGroupSize: 'uint32_t',
  maxGroupSizeX: 'uint32_t',
  maxGroupSizeY: 'uint32_t',
  maxGroupSizeZ: 'uint32_t',
  maxGroupCountX: 'uint32_t',
  maxGroupCountY: 'uint32_t',
  maxGroupCountZ: 'uint32_t',
  maxSharedLocalMemory: 'uint32_t',
  numSubGroupSizes: 'uint32_t',
  subGroupSizes: 'uint32_t[8]',
});

export const MODULE = tagged('ze_device_module_properties_t', 0x5, {
  spirvVersionSupported: 'uint32_t',
  flags: 'uint32_t',
  fp16flags: 'uint32_t',
  fp32flags: 'uint32_t',
  fp64flags: 'uint32_t',
  maxArgumentsSize: 'uint32_t',
  printfBufferSize: 'uint32_t',
  nativeKernelSupported: 'uint8_t[16]',
});

export const CORE_MEMORY = tagged('ze_device_memory_properties_t', 0x7, {
  flags: 'uint32_t',
  maxClockRate: 'uint32_t',
  maxBusWidth: 'uint32_t',
  totalSize: 'uint64_t',
  name: 'char[256]',
});

export const BOARD = tagged('zes_device_properties_t', 0x1, {
  core: 'ze_device_properties_t',
  numSubdevices: 'uint32_t',
  serialNumber: 'char[64]',
  boardNumber: 'char[64]',
  brandName: 'char[64]',
  modelName: 'char[64]',
  vendorName: 'char[64]',
  driverVersion: 'char[64]',
});

export const PCI_ADDRESS = new Layout('zes_pci_address_t', {
  domain: 'uint32_t',
  bus: 'uint32_t',
  device: 'uint32_t',
  function: 'uint32_t',
});

export const PCI_SPEED = new Layout('zes_pci_speed_t', {
  gen: 'int32_t',
  width: 'int32_t',
  maxBandwidth: 'int64_t',
});

export const PCI = tagged('zes_pci_properties_t', 0x2, {
  address: 'zes_pci_address_t',
  maxSpeed: 'zes_pci_speed_t',
  haveBandwidthCounters: 'uint8_t',
  havePacketCounters: 'uint8_t',
  haveReplayCounters: 'uint8_t',
});

export const PROCESS = tagged('zes_process_state_t', 0x16, {
  processId: 'uint32_t',
  memSize: 'uint64_t',
  sharedSize: 'uint64_t',
  engines: 'uint32_t',
});

export const ENGINE = tagged('zes_engine_properties_t', 0x5, { type: 'uint32_t', ...PLACE });

export const ENGINE_STATS = new Layout('zes_engine_stats_t', {
  activeTime: 'uint64_t',
  timestamp: 'uint64_t',
});

export const FREQUENCY = tagged('zes_freq_properties_t', 0x9, {
  type: 'uint32_t',
  ...PLACE,
  canControl: 'uint8_t',
  isThrottleEventSupported: 'uint8_t',
  min: 'double',
  max: 'double',
});

export const FREQUENCY_STATE = tagged('zes_freq_state_t', 0x1b, {
  currentVoltage: 'double',
  request: 'double',
  tdp: 'double',
  efficient: 'double',
  actual: 'double',
  throttleReasons: 'uint32_t',
});

export const POWER = tagged('zes_power_properties_t', 0xd, {
  ...PLACE,
  canControl: 'uint8_t',
  isEnergyThresholdSupported: 'uint8_t',
  defaultLimit: 'int32_t',
  minLimit: 'int32_t',
  maxLimit: 'int32_t',
});

export const ENERGY = new Layout('zes_power_energy_counter_t', {
  energy: 'uint64_t',
  timestamp: 'uint64_t',
});

export const POWER_LIMIT = new Layout('zes_power_sustained_limit_t', {
  enabled: 'uint8_t',
  power: 'int32_t',
  interval: 'int32_t',
});

export const FIRMWARE = tagged('zes_firmware_properties_t', 0x8, {
  ...PLACE,
  canControl: 'uint8_t',
  name: 'char[64]',
  version: 'char[64]',
});

export const MEMORY = tagged('zes_mem_properties_t', 0xb, {
  type: 'uint32_t',
  ...PLACE,
  location: 'uint32_t',
  physicalSize: 'uint64_t',
  busWidth: 'int32_t',
  numChannels: 'int32_t',
});

export const MEMORY_STATE = tagged('zes_mem_state_t', 0x1e, {
  health: 'uint32_t',
  free: 'uint64_t',
  size: 'uint64_t',
});

export const PORT_ID = new Layout('zes_fabric_port_id_t', {
  fabricId: 'uint32_t',
  attachId: 'uint32_t',
  portNumber: 'uint8_t',
});

export const PORT_SPEED = new Layout('zes_fabric_port_speed_t', {
  bitRate: 'int64_t',
  width: 'int32_t',
});

export const PORT = tagged('zes_fabric_port_properties_t', 0x6, {
  model: 'char[256]',
  ...PLACE,
  portId: 'zes_fabric_port_id_t',
  maxRxSpeed: 'zes_fabric_port_speed_t',
  maxTxSpeed: 'zes_fabric_port_speed_t',
});

export const FAN = tagged('zes_fan_properties_t', 0x7, {
  ...PLACE,
  canControl: 'uint8_t',
  supportedModes: 'uint32_t',
  supportedUnits: 'uint32_t',
  maxRPM: 'int32_t',
  maxPoints: 'int32_t',
});

export const SENSOR = tagged('zes_temp_properties_t', 0x14, {
  type: 'uint32_t',
  ...PLACE,
  maxTemperature: 'double',
  isCriticalTempSupported: 'uint8_t',
  isThreshold1Supported: 'uint8_t',
  isThreshold2Supported: 'uint8_t',
});

interface Inner {
  ze_device_properties_t: Decoded<typeof CORE>;
  zes_pci_address_t: Decoded<typeof PCI_ADDRESS>;
  zes_pci_speed_t: Decoded<typeof PCI_SPEED>;
  zes_fabric_port_id_t: Decoded<typeof PORT_ID>;
}

export type Fields<L extends AnyLayout> = Decoded<L, Inner>;
