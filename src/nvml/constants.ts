import type { Reason } from '../model/reading.ts';

// The numbers in this file are NVML's. scripts/check-nvml-header.ts holds them to its header.

export const STATUS = {
  NVML_SUCCESS: 0,
  NVML_ERROR_INVALID_ARGUMENT: 2,
  NVML_ERROR_NOT_SUPPORTED: 3,
  NVML_ERROR_NO_PERMISSION: 4,
  NVML_ERROR_NOT_FOUND: 6,
  NVML_ERROR_INSUFFICIENT_SIZE: 7,
  NVML_ERROR_DRIVER_NOT_LOADED: 9,
  NVML_ERROR_FUNCTION_NOT_FOUND: 13,
  NVML_ERROR_GPU_IS_LOST: 15,
  NVML_ERROR_RESET_REQUIRED: 16,
  NVML_ERROR_OPERATING_SYSTEM: 17,
  NVML_ERROR_LIB_RM_VERSION_MISMATCH: 18,
} as const;

export const ARGUMENT = {
  NVML_CLOCK_SM: 1,
  NVML_CLOCK_MEM: 2,
  NVML_TEMPERATURE_GPU: 0,
  NVML_MEMORY_ERROR_TYPE_CORRECTED: 0,
  NVML_MEMORY_ERROR_TYPE_UNCORRECTED: 1,
  NVML_VOLATILE_ECC: 0,
  NVML_AGGREGATE_ECC: 1,
  NVML_FI_DEV_RETIRED_PENDING: 31,
  NVML_FI_DEV_MEMORY_TEMP: 82,
  NVML_FI_DEV_NVLINK_LINK_COUNT: 91,
  NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_TX: 138,
  NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_RX: 139,
  NVML_FI_DEV_NVLINK_ERROR_DL_REPLAY: 161,
  NVML_FI_DEV_NVLINK_ERROR_DL_RECOVERY: 162,
  NVML_FI_DEV_NVLINK_GET_STATE: 165,
  NVML_FI_DEV_C2C_LINK_COUNT: 170,
  NVML_FI_DEV_PCIE_COUNT_TX_BYTES: 197,
  NVML_FI_DEV_PCIE_COUNT_RX_BYTES: 198,
  NVML_FI_DEV_NVLINK_COUNT_RCV_ERRORS: 208,
  NVML_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_EVENTS: 215,
  NVML_FI_DEV_GET_GPU_RECOVERY_ACTION: 230,
  NVML_VALUE_TYPE_UNSIGNED_LONG: 2,
  NVML_VALUE_TYPE_UNSIGNED_LONG_LONG: 3,
  NVML_VALUE_TYPE_SIGNED_LONG_LONG: 4,
  NVML_COMPUTEMODE_PROHIBITED: 2,
  NVML_GPU_FABRIC_STATE_NOT_SUPPORTED: 0,
  NVML_GPU_FABRIC_STATE_COMPLETED: 3,
  NVML_NVLINK_STATE_INACTIVE: 0,
  NVML_NVLINK_DEVICE_TYPE_SWITCH: 2,
  nvmlEventTypeXidCriticalError: 8,
  NVML_GPM_SUPPORT_VERSION: 1,
  NVML_GPM_METRICS_GET_VERSION: 1,
  NVML_GPM_METRIC_MAX: 333,
} as const;

export const CLOCK_EVENT = {
  nvmlClocksEventReasonApplicationsClocksSetting: 0x2,
  nvmlClocksEventReasonSwPowerCap: 0x4,
  nvmlClocksThrottleReasonHwSlowdown: 0x8,
  nvmlClocksEventReasonSyncBoost: 0x10,
  nvmlClocksEventReasonSwThermalSlowdown: 0x20,
  nvmlClocksThrottleReasonHwThermalSlowdown: 0x40,
  nvmlClocksThrottleReasonHwPowerBrakeSlowdown: 0x80,
  nvmlClocksEventReasonDisplayClockSetting: 0x100,
} as const;

const REASON_OF_STATUS: Record<number, Reason> = {
  [STATUS.NVML_ERROR_NOT_SUPPORTED]: 'unsupported',
  [STATUS.NVML_ERROR_FUNCTION_NOT_FOUND]: 'unsupported',
  [STATUS.NVML_ERROR_NO_PERMISSION]: 'no-permission',
  [STATUS.NVML_ERROR_OPERATING_SYSTEM]: 'no-permission',
  [STATUS.NVML_ERROR_GPU_IS_LOST]: 'lost',
  [STATUS.NVML_ERROR_RESET_REQUIRED]: 'lost',
};

/** Why a call that failed with this status has no value. */
export function toReason(status: number): Reason {
  return REASON_OF_STATUS[status] ?? 'failed';
}

/** The same for one field or metric of a request, whose id may be newer than the driver. */
export function toItemReason(status: number): Reason {
  return status === STATUS.NVML_ERROR_INVALID_ARGUMENT ? 'unsupported' : toReason(status);
}
