import type { Device } from './frame.ts';
import { isKnown, valueOf } from './reading.ts';
import type { ThrottleReason } from './throttle.ts';

/** The bare `hardware-slowdown` is left out: it also flickers at each change of P-state. */
const HARDWARE_SLOWDOWNS: ThrottleReason[] = ['hardware-thermal', 'power-brake'];

const RESEAT = 'shut the machine down, and reseat the card and any riser or cable';

export interface Fault {
  /** On the screen, and as the exporter's label. */
  name: string;
  meaning: string;
  /** Undefined where the device does not say. */
  isPresent: (device: Device) => boolean | undefined;
  /** Where it is not the vendor's way to reset a GPU. */
  remedy?: (device: Device) => string | undefined;
}

/** What makes a device unhealthy, worst first. A GPU that a scheduler withholds is not. */
export const FAULTS: readonly Fault[] = [
  {
    name: 'lost',
    meaning: 'the driver cannot reach it',
    isPresent: ({ status }) => (status === 'no-access' ? undefined : status === 'lost'),
  },
  {
    name: 'remap-failed',
    meaning: 'a memory row remap failed, so the card must be replaced',
    isPresent: (device) => valueOf(device.rowRemapFailed),
  },
  {
    name: 'recovery',
    meaning: 'the driver asks for a reset, a reboot or another step to recover',
    isPresent: ({ recoveryAction: action }) => (isKnown(action) ? action !== 0 : undefined),
  },
  {
    name: 'xid',
    meaning: 'the driver reported an error that calls for a reset or a repair',
    isPresent: ({ faultEvent: event }) => (isKnown(event) ? event !== null : undefined),
    remedy: ({ faultEvent }) => valueOf(faultEvent)?.remedy,
  },
  {
    name: 'ecc',
    meaning: 'uncorrected ECC errors since the driver was loaded',
    isPresent: ({ eccErrors: { uncorrectedVolatile: errors } }) =>
      typeof errors === 'number' ? errors > 0 : undefined,
  },
  {
    name: 'ras',
    meaning: 'uncorrected errors outside memory since the driver was loaded',
    isPresent: ({ sensors: { RAS_UNCORRECTED_ERRORS: errors } = {} }) =>
      isKnown(errors) ? errors > 0 : undefined,
  },
  {
    name: 'remap',
    meaning: 'a memory row remap waits for a GPU reset',
    isPresent: (device) => valueOf(device.rowRemapPending),
  },
  {
    name: 'retirement',
    meaning: 'bad memory pages wait for a GPU reset to be retired',
    isPresent: (device) => valueOf(device.pageRetirementPending),
  },
  {
    name: 'repair',
    meaning: 'a faulty memory channel or SM waits for a GPU reset to be replaced',
    isPresent: (device) => valueOf(device.repairPending),
  },
  {
    name: 'fabric',
    meaning: 'it has not joined the NVSwitch fabric, so CUDA cannot start',
    isPresent: (device) => valueOf(device.isFabricDown),
    remedy: () =>
      'see `systemctl status nvidia-fabricmanager`, whose version must match the driver',
  },
  {
    name: 'prohibited',
    meaning: 'its compute mode is Prohibited, so no job can use it',
    isPresent: (device) => valueOf(device.isComputeProhibited),
    remedy: ({ index }) => `sudo nvidia-smi -i ${index} -c DEFAULT`,
  },
  {
    name: 'no-instance',
    meaning: 'MIG is on and no instance is visible, so no job can use it',
    isPresent: ({ isMigEnabled: isOn, slices }) =>
      isKnown(isOn) ? isOn && slices.length === 0 : undefined,
    remedy: ({ index }) => `sudo nvidia-smi mig -i ${index} -cgi PROFILE -C`,
  },
  {
    name: 'slowdown',
    meaning: 'a hardware slowdown, for heat or power',
    isPresent: (device) =>
      valueOf(device.throttleReasons)?.some((reason) => HARDWARE_SLOWDOWNS.includes(reason)),
    remedy: () => 'check its cooling and power supply',
  },
  {
    name: 'nvlink-down',
    meaning: 'an NVLink that should be up is down',
    isPresent: ({ linkFaults }) => valueOf(linkFaults?.nvlinkDown),
  },
  {
    name: 'nvlink-errors',
    meaning: 'NVLink errors are rising',
    isPresent: ({ linkFaults }) => valueOf(linkFaults?.nvlinkErrors),
    remedy: () => 'see which link in `nvidia-smi nvlink -e`, and check its bridge or baseboard',
  },
  {
    name: 'pcie-width',
    meaning: 'the PCIe link has fewer lanes than it should',
    isPresent: ({ linkFaults }) => valueOf(linkFaults?.pcieNarrow),
    remedy: () => RESEAT,
  },
  {
    name: 'pcie-replays',
    meaning: 'PCIe replays are rising',
    isPresent: ({ linkFaults }) => valueOf(linkFaults?.pcieReplays),
    remedy: () => RESEAT,
  },
];

export function findFaults(device: Device): Fault[] {
  return FAULTS.filter((fault) => fault.isPresent(device));
}
