import type { Reason } from '../model/reading.ts';

/** Each has the name that the headers give it, and a test compares the values. */
export const ZE = {
  ZE_RESULT_SUCCESS: 0,
  ZE_RESULT_ERROR_DEVICE_LOST: 0x70000001,
  ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET: 0x70000006,
  ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS: 0x70010000,
  ZE_RESULT_ERROR_NOT_AVAILABLE: 0x70010001,
  ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE: 0x70020000,
  ZE_RESULT_ERROR_UNSUPPORTED_FEATURE: 0x78000003,
  ZE_INIT_FLAG_GPU_ONLY: 1,
  ZE_API_VERSION_1_2: 0x10002,
  ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2: 0x20006,
  ZE_DEVICE_TYPE_GPU: 1,
  ZE_DEVICE_PROPERTY_FLAG_INTEGRATED: 1,
  ZES_ENGINE_GROUP_ALL: 0,
  ZES_FREQ_DOMAIN_GPU: 0,
  ZES_FREQ_DOMAIN_MEMORY: 1,
  ZES_MEM_LOC_DEVICE: 1,
  ZES_TEMP_SENSORS_GPU: 1,
  ZES_TEMP_SENSORS_MEMORY: 2,
  ZES_FAN_SPEED_UNITS_PERCENT: 1,
} as const;

const REASON_OF: Record<number, Reason> = {
  [ZE.ZE_RESULT_ERROR_DEVICE_LOST]: 'lost',
  [ZE.ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET]: 'lost',
  [ZE.ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS]: 'needs-root',
  [ZE.ZE_RESULT_ERROR_NOT_AVAILABLE]: 'unsupported',
  [ZE.ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE]: 'unsupported',
  [ZE.ZE_RESULT_ERROR_UNSUPPORTED_FEATURE]: 'unsupported',
};

export function toReason(status: number): Reason {
  return REASON_OF[status] ?? 'failed';
}

/** The entries of a table, in order of bits, whose bit is set. */
export function flagsIn<T>(mask: number, byBit: readonly T[]): T[] {
  return byBit.filter((_, bit) => mask & (1 << bit));
}
