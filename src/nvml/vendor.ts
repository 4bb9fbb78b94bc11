import { plural } from '../base/text.ts';
import { localTime } from '../base/units.ts';
import type { Device } from '../model/frame.ts';
import { isKnown, REASONS, valueOf, type Reason } from '../model/reading.ts';
import { fail, note, ok, type Diagnosis, type Examined, type Vendor } from '../model/vendor.ts';
import { listFolder } from '../os/sysfs.ts';
import { visibleOnly } from './visible.ts';
import { EXPECTED_XIDS } from './xid-table.ts';

const GPM_NEEDS = 'a Hopper or newer GPU, and driver 520 or later';

export function whyNoGpm(reason: Reason): string {
  if (reason === 'unsupported') return `GPM needs ${GPM_NEEDS}.`;
  if (reason === 'streaming-off') return 'GPM streaming is off. Run `nvidia-smi gpm -s 1` as root.';
  if (reason === 'failed') return 'GPM fails or gives only zeros under load, as it may under vGPU.';
  return `${REASONS[reason]}.`;
}

function gpmFindings({ device, details, gpm }: Examined): Diagnosis[] {
  if (gpm === 'unsupported') return [note(`no GPM: it needs ${GPM_NEEDS}`)];

  const streaming = valueOf(details?.gpmStreaming);
  const state = `streaming is ${streaming === undefined ? 'unknown' : streaming ? 'on' : 'off'}`;
  const turnOn = `sudo nvidia-smi gpm -s 1 -i ${device.index}`;
  if (gpm === 'no-permission') return [note('GPM needs more privileges', 'sudo gpmtop')];
  if (!isKnown(gpm)) {
    const remedy = streaming === false ? turnOn : "under vGPU, ask the host's admin to enable GPM";
    return [fail(`GPM is supported but gives no figures (${REASONS[gpm]}); ${state}`, remedy)];
  }
  if (streaming !== false || valueOf(gpm.raw.GRAPHICS_UTIL)) return [ok(`GPM works; ${state}`)];
  return [
    note(
      `GPM answers; ${state}, and an idle GPU does not show whether it must be on`,
      `if the figures stay unknown under load: ${turnOn}`,
    ),
  ];
}

function migFindings({ device, details }: Examined): Diagnosis[] {
  if (!valueOf(details?.migEnabled)) return details?.migEnabled === false ? [ok('MIG is off')] : [];
  if (device.slices.length === 0) return [];
  return [
    note(
      `MIG is on, with ${plural(device.slices.length, 'slice')}; the driver gives no utilization or process SM% under MIG`,
    ),
  ];
}

function xidFindings({ details }: Examined): Diagnosis[] {
  const events = details?.earlierEvents;
  if (events === undefined) return [];
  if (!isKnown(events))
    return [
      note("earlier Xids were not checked: the kernel's log cannot be read", 'sudo gpmtop doctor'),
    ];
  if (events.length === 0) return [ok("no Xid in the kernel's log")];
  return events.map(({ name, meaning, timeMs }) =>
    note(`${name} at ${localTime(timeMs)}: ${meaning}`),
  );
}

export function diagnose(gpu: Examined): Diagnosis[] {
  return [...gpmFindings(gpu), ...migFindings(gpu), ...xidFindings(gpu)];
}

/** NVML's nvmlDeviceGpuRecoveryAction_t. */
const RECOVERY = { reboot: 2, drain: 3, drainAndReset: 4, imex: 5 };

/** The strongest that the card's state calls for, since a weaker one would not fix it. */
export function remedyFor({ index, rowRemapFailed, recoveryAction }: Device): string {
  if (rowRemapFailed === true) return 'replace the card: a reset does not fix a failed row remap';
  if (recoveryAction === RECOVERY.reboot) return 'reboot the machine: a reset is not enough';
  if (recoveryAction === RECOVERY.imex)
    return 'recover the IMEX domain, on all of its nodes: a reset of the GPU does not fix it';
  const drain = 'stop all peer-to-peer traffic to it';
  if (recoveryAction === RECOVERY.drain) return `${drain}, then run \`gpmtop doctor\` again`;
  // The driver refuses a reset while any process has NVML open.
  const reset = `stop its jobs and every monitor (gpmtop, \`gpmtop serve\`, DCGM), which block a reset; then sudo nvidia-smi --gpu-reset -i ${index}`;
  return recoveryAction === RECOVERY.drainAndReset ? `${drain}; ${reset}` : reset;
}

export const nvidia: Vendor = {
  name: 'NVIDIA',
  // WSL2 and sandboxes have working GPUs that the kernel does not list.
  isWorthTrying: () => true,
  countGpus: () => listFolder('/proc/driver/nvidia/gpus').length,
  importDriver: () => import('./source.ts'),
  whyNoGpm,
  diagnose,
  remedyFor,
  expectedEvents: EXPECTED_XIDS,
  visibleOnly: (env, notify) =>
    env.CUDA_VISIBLE_DEVICES === undefined ? undefined : visibleOnly(env, notify),
  brand: /^(NVIDIA|Tesla) (GeForce )?/,
};
