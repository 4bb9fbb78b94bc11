import koffi from 'koffi';
import { isKnown, type Reading } from '../model/reading.ts';
import { Library, type Argument } from '../os/ffi/library.ts';
import { textIn, type Handle, type Struct, type ValueOf } from '../os/ffi/struct.ts';
import { ARGUMENT, STATUS, toItemReason, toReason } from './constants.ts';
import { FIELD_VALUE } from './structs.ts';

import './structs.ts';

koffi.pointer('nvmlDevice_t', koffi.opaque());
koffi.pointer('nvmlEventSet_t', koffi.opaque());
koffi.pointer('nvmlGpmSample_t', koffi.opaque());

const DEVICE_NUMBER = 'nvmlDevice_t, uint32_t *';
const DEVICE_TEXT = 'nvmlDevice_t, char *, uint32_t';
const DEVICE_WIDE_NUMBER = 'nvmlDevice_t, unsigned long long *';
const DEVICE_CLOCK = 'nvmlDevice_t, uint32_t, uint32_t *';
const PROCESS_LIST = 'nvmlDevice_t, uint32_t *, nvmlProcessInfo_t *';

/** Every call that gpmtop makes, with its parameters. None of them changes a setting. */
export const FUNCTIONS = {
  nvmlInit_v2: 'void',
  nvmlShutdown: 'void',
  nvmlSystemGetDriverVersion: 'char *, uint32_t',
  nvmlSystemGetCudaDriverVersion: 'int *',
  nvmlDeviceGetCount_v2: 'uint32_t *',
  nvmlDeviceGetHandleByIndex_v2: 'uint32_t, nvmlDevice_t *',

  nvmlDeviceGetName: DEVICE_TEXT,
  nvmlDeviceGetUUID: DEVICE_TEXT,
  nvmlDeviceGetPciInfo_v3: 'nvmlDevice_t, nvmlPciInfo_t *',
  nvmlDeviceGetMaxClockInfo: DEVICE_CLOCK,
  nvmlDeviceGetSerial: DEVICE_TEXT,
  nvmlDeviceGetVbiosVersion: DEVICE_TEXT,
  nvmlDeviceGetNumGpuCores: DEVICE_NUMBER,
  nvmlDeviceGetMemoryBusWidth: DEVICE_NUMBER,
  nvmlDeviceGetCurrPcieLinkGeneration: DEVICE_NUMBER,
  nvmlDeviceGetCurrPcieLinkWidth: DEVICE_NUMBER,
  nvmlDeviceGetMaxPcieLinkGeneration: DEVICE_NUMBER,
  nvmlDeviceGetMaxPcieLinkWidth: DEVICE_NUMBER,
  nvmlDeviceGetCudaComputeCapability: 'nvmlDevice_t, int *, int *',
  nvmlDeviceGetEccMode: 'nvmlDevice_t, uint32_t *, uint32_t *',

  nvmlDeviceGetClockInfo: DEVICE_CLOCK,
  nvmlDeviceGetMemoryInfo: 'nvmlDevice_t, nvmlMemory_t *',
  nvmlDeviceGetMemoryInfo_v2: 'nvmlDevice_t, nvmlMemory_v2_t *',
  nvmlDeviceGetUtilizationRates: 'nvmlDevice_t, nvmlUtilization_t *',
  nvmlDeviceGetEncoderUtilization: 'nvmlDevice_t, uint32_t *, uint32_t *',
  nvmlDeviceGetDecoderUtilization: 'nvmlDevice_t, uint32_t *, uint32_t *',
  nvmlDeviceGetPerformanceState: DEVICE_NUMBER,
  nvmlDeviceGetCurrentClocksEventReasons: DEVICE_WIDE_NUMBER,
  nvmlDeviceGetCurrentClocksThrottleReasons: DEVICE_WIDE_NUMBER,
  nvmlDeviceGetPowerUsage: DEVICE_NUMBER,
  nvmlDeviceGetEnforcedPowerLimit: DEVICE_NUMBER,
  nvmlDeviceGetTotalEnergyConsumption: DEVICE_WIDE_NUMBER,
  nvmlDeviceGetTemperatureV: 'nvmlDevice_t, nvmlTemperature_t *',
  nvmlDeviceGetTemperature: 'nvmlDevice_t, uint32_t, uint32_t *',
  nvmlDeviceGetFanSpeed: DEVICE_NUMBER,
  nvmlDeviceGetFieldValues: 'nvmlDevice_t, int, nvmlFieldValue_t *',
  nvmlDeviceGetTotalEccErrors: 'nvmlDevice_t, uint32_t, uint32_t, unsigned long long *',
  nvmlDeviceGetRemappedRows: 'nvmlDevice_t, uint32_t *, uint32_t *, uint32_t *, uint32_t *',
  nvmlDeviceGetComputeMode: DEVICE_NUMBER,
  nvmlDeviceGetRepairStatus: 'nvmlDevice_t, nvmlRepairStatus_t *',
  nvmlDeviceGetGpuFabricInfo: 'nvmlDevice_t, nvmlGpuFabricInfo_t *',
  nvmlDeviceGetGpuFabricInfoV: 'nvmlDevice_t, nvmlGpuFabricInfo_v2_t *',
  nvmlDeviceGetPcieReplayCounter: DEVICE_NUMBER,
  nvmlDeviceGetNvLinkState: 'nvmlDevice_t, uint32_t, uint32_t *',
  nvmlDeviceGetNvLinkRemoteDeviceType: 'nvmlDevice_t, uint32_t, uint32_t *',

  nvmlEventSetCreate: 'nvmlEventSet_t *',
  nvmlEventSetFree: 'nvmlEventSet_t',
  nvmlDeviceRegisterEvents: 'nvmlDevice_t, unsigned long long, nvmlEventSet_t',
  nvmlEventSetWait_v2: 'nvmlEventSet_t, nvmlEventData_t *, uint32_t',

  nvmlDeviceGetComputeRunningProcesses_v2: PROCESS_LIST,
  nvmlDeviceGetComputeRunningProcesses_v3: PROCESS_LIST,
  nvmlDeviceGetGraphicsRunningProcesses_v2: PROCESS_LIST,
  nvmlDeviceGetGraphicsRunningProcesses_v3: PROCESS_LIST,
  nvmlDeviceGetMPSComputeRunningProcesses_v2: PROCESS_LIST,
  nvmlDeviceGetMPSComputeRunningProcesses_v3: PROCESS_LIST,
  nvmlDeviceGetProcessUtilization:
    'nvmlDevice_t, nvmlProcessUtilizationSample_t *, uint32_t *, unsigned long long',

  nvmlDeviceGetMigMode: 'nvmlDevice_t, uint32_t *, uint32_t *',
  nvmlDeviceGetMaxMigDeviceCount: DEVICE_NUMBER,
  nvmlDeviceGetMigDeviceHandleByIndex: 'nvmlDevice_t, uint32_t, nvmlDevice_t *',
  nvmlDeviceGetGpuInstanceId: DEVICE_NUMBER,
  nvmlDeviceGetComputeInstanceId: DEVICE_NUMBER,
  nvmlDeviceGetAttributes_v2: 'nvmlDevice_t, nvmlDeviceAttributes_t *',

  nvmlGpmQueryDeviceSupport: 'nvmlDevice_t, nvmlGpmSupport_t *',
  nvmlGpmQueryIfStreamingEnabled: DEVICE_NUMBER,
  nvmlGpmSampleAlloc: 'nvmlGpmSample_t *',
  nvmlGpmSampleFree: 'nvmlGpmSample_t',
  nvmlGpmSampleGet: 'nvmlDevice_t, nvmlGpmSample_t',
  nvmlGpmMigSampleGet: 'nvmlDevice_t, uint32_t, nvmlGpmSample_t',
  nvmlGpmMetricsGet: 'nvmlGpmMetricsGet_t *',
} as const;

export type FunctionName = keyof typeof FUNCTIONS;

const LONGEST_TEXT = 96;
const WIDE_TYPES: number[] = [
  ARGUMENT.NVML_VALUE_TYPE_UNSIGNED_LONG,
  ARGUMENT.NVML_VALUE_TYPE_UNSIGNED_LONG_LONG,
  ARGUMENT.NVML_VALUE_TYPE_SIGNED_LONG_LONG,
];

/** NVML's calls by the kind of answer that they write through their last argument. */
export class Nvml extends Library<FunctionName> {
  readonly #scratch = Buffer.alloc(8);

  /** What `read` finds in the call's output, or why the call failed. */
  answer<T>(name: FunctionName, values: Argument[], read: () => Reading<T>): Reading<T> {
    const status = this.call(name, ...values);
    return status === STATUS.NVML_SUCCESS ? read() : toReason(status);
  }

  uint(name: FunctionName, ...inputs: Argument[]): Reading {
    return this.#scalar(name, inputs, (out) => {
      const value = out.readUInt32LE();
      return value === 0xffffffff ? 'unsupported' : value;
    });
  }

  uint64(name: FunctionName, ...inputs: Argument[]): Reading {
    return this.#scalar(name, inputs, (out) => {
      const value = Number(out.readBigUInt64LE());
      return Number.isSafeInteger(value) ? value : 'unsupported';
    });
  }

  pair(name: FunctionName, device: Handle): Reading<[number, number]> {
    const outputs = [this.#scratch.subarray(0, 4), this.#scratch.subarray(4)];
    return this.answer(name, [device, ...outputs], (): [number, number] => [
      this.#scratch.readUInt32LE(0),
      this.#scratch.readUInt32LE(4),
    ]);
  }

  handle(name: FunctionName, ...inputs: Argument[]): Reading<Handle> {
    return this.#scalar(name, inputs, (out) => ({ address: out.readBigUInt64LE() }));
  }

  text(name: FunctionName, ...inputs: Argument[]): string | null {
    const out = Buffer.alloc(LONGEST_TEXT);
    return this.call(name, ...inputs, out, out.length) === STATUS.NVML_SUCCESS ? textIn(out) : null;
  }

  struct<S extends Struct<Record<string, string>>>(
    name: FunctionName,
    device: Handle,
    struct: S,
    inputs?: Parameters<S['alloc']>[0],
  ): Reading<ValueOf<S>> {
    const out = struct.alloc(inputs);
    return this.answer(name, [device, out], () => struct.decode(out) as ValueOf<S>);
  }

  /** One of the numbered fields that hold a whole number. `scopeId` picks a link, for some. */
  field(device: Handle, fieldId: number, scopeId = 0): Reading {
    const out = FIELD_VALUE.alloc({ fieldId, scopeId });
    return this.answer('nvmlDeviceGetFieldValues', [device, 1, out], () => {
      const status = out.readUInt32LE(FIELD_VALUE.offsetOf('nvmlReturn'));
      if (status) return toItemReason(status);
      const at = FIELD_VALUE.offsetOf('value');
      const isWide = WIDE_TYPES.includes(out.readUInt32LE(FIELD_VALUE.offsetOf('valueType')));
      if (!isWide) return out.readUInt32LE(at);
      const value = out.readBigInt64LE(at);
      return value < 0n ? 'unsupported' : Number(value);
    });
  }

  #scalar<T>(name: FunctionName, inputs: Argument[], read: (out: Buffer) => Reading<T>) {
    return this.answer(name, [...inputs, this.#scratch], () => read(this.#scratch));
  }
}

/** The newer call's answer; or the older call's, where a driver lacks or stubs the newer. */
export function orOlder<T>(newer: Reading<T>, older: () => Reading<T>): Reading<T> {
  return isKnown(newer) || newer === 'lost' ? newer : older();
}
