import { mapReading, type Reading } from '../model/reading.ts';
import type { Handle } from '../os/ffi/struct.ts';
import { cached } from './cache.ts';
import { ARGUMENT, STATUS } from './constants.ts';
import { Nvlinks, PcieLink, type SwitchedLinks } from './links.ts';
import { orOlder, type Nvml } from './nvml.ts';
import { readMemory } from './readings.ts';
import { FABRIC_INFO, FABRIC_INFO_V2, REPAIR_STATUS, structVersion } from './structs.ts';

/** Whether unrelated readings all fail. A sick GPU need not say that it is lost. */
export function isSilent(nvml: Nvml, device: Handle): boolean {
  return [
    () => nvml.uint('nvmlDeviceGetClockInfo', device, ARGUMENT.NVML_CLOCK_SM),
    () => nvml.uint('nvmlDeviceGetPowerUsage', device),
    () => readMemory(nvml, device).usedBytes,
  ].every((read) => ['failed', 'lost'].includes(String(read())));
}

/** On a host with NVSwitches, CUDA cannot start until the GPU has joined their fabric. */
function readFabricDown(nvml: Nvml, device: Handle): Reading<boolean> {
  const version = structVersion(FABRIC_INFO_V2, 2);
  const fabric = orOlder<{ state: number; status: number }>(
    nvml.struct('nvmlDeviceGetGpuFabricInfoV', device, FABRIC_INFO_V2, { version }),
    () => nvml.struct('nvmlDeviceGetGpuFabricInfo', device, FABRIC_INFO),
  );
  return mapReading(fabric, ({ state, status }) => {
    if (
      state === ARGUMENT.NVML_GPU_FABRIC_STATE_NOT_SUPPORTED ||
      status === STATUS.NVML_ERROR_NOT_SUPPORTED
    )
      return 'unsupported';
    return state !== ARGUMENT.NVML_GPU_FABRIC_STATE_COMPLETED || status !== STATUS.NVML_SUCCESS;
  });
}

function readRepairPending(nvml: Nvml, device: Handle): Reading<boolean> {
  const repairs = nvml.struct('nvmlDeviceGetRepairStatus', device, REPAIR_STATUS, {
    version: structVersion(REPAIR_STATUS, 1),
  });
  return mapReading(
    repairs,
    ({ bChannelRepairPending, bTpcRepairPending }) => bChannelRepairPending + bTpcRepairPending > 0,
  );
}

/** Reads what repair a GPU waits for, and how its links are. */
export function healthReader(nvml: Nvml, device: Handle, switched: SwitchedLinks) {
  const readRemap = cached(() => {
    const out = Buffer.alloc(16);
    const outputs = [0, 4, 8, 12].map((at) => out.subarray(at, at + 4));
    return nvml.answer('nvmlDeviceGetRemappedRows', [device, ...outputs], () => ({
      corrected: out.readUInt32LE(0),
      uncorrected: out.readUInt32LE(4),
      isPending: out.readUInt32LE(8) !== 0,
      hasFailed: out.readUInt32LE(12) !== 0,
    }));
  });
  const readRetirement = cached(() => nvml.field(device, ARGUMENT.NVML_FI_DEV_RETIRED_PENDING));
  const readAction = cached(() => nvml.field(device, ARGUMENT.NVML_FI_DEV_GET_GPU_RECOVERY_ACTION));
  const readFabric = cached(() => readFabricDown(nvml, device));
  const readRepair = cached(() => readRepairPending(nvml, device));
  const readMode = cached(() => nvml.uint('nvmlDeviceGetComputeMode', device));
  const [pcieLink, nvlinks] = [new PcieLink(nvml, device), new Nvlinks(nvml, device, switched)];
  return (nowMs: number, pstate: Reading, isSteady: boolean) => {
    const remap = readRemap(nowMs);
    const [pcie, nvlink] = [pcieLink.read(nowMs, pstate), nvlinks.read(nowMs, isSteady)];
    return {
      faults: {
        rowRemapPending: mapReading(remap, ({ isPending }) => isPending),
        rowRemapFailed: mapReading(remap, ({ hasFailed }) => hasFailed),
        pageRetirementPending: mapReading(readRetirement(nowMs), Boolean),
        recoveryAction: readAction(nowMs),
        repairPending: readRepair(nowMs),
        isFabricDown: readFabric(nowMs),
        isComputeProhibited: mapReading(
          readMode(nowMs),
          (mode) => mode === ARGUMENT.NVML_COMPUTEMODE_PROHIBITED,
        ),
        linkFaults: {
          pcieNarrow: pcie.isNarrow,
          pcieReplays: pcie.isReplaying,
          nvlinkDown: nvlink.isDown,
          nvlinkErrors: nvlink.isErring,
        },
      },
      /** What the faults rest on, by the names of their metrics. */
      counts: {
        REMAPPED_CORRECTABLE_ROWS: mapReading(remap, ({ corrected }) => corrected),
        REMAPPED_UNCORRECTABLE_ROWS: mapReading(remap, ({ uncorrected }) => uncorrected),
        PCIE_REPLAYS: pcie.replays,
        NVLINKS_UP: nvlink.up,
        NVLINK_ERRORS: nvlink.errors,
      },
    };
  };
}
