// Which GPUs and slices a new job may take, and which of those can go into one CUDA_VISIBLE_DEVICES.
import { plural, sanitize } from '../base/text.ts';
import { formatBytes, MIB } from '../base/units.ts';
import {
  isMig,
  processesOn,
  targetLabel,
  type Device,
  type Frame,
  type Process,
  type Target,
} from '../model/frame.ts';
import { findFaults } from '../model/health.ts';
import { DESKTOP_BUSY_BELOW, jobProcesses, unlistedBytes, userName } from '../model/job.ts';
import { getMetric } from '../model/metrics.ts';
import { IDLE_BELOW } from '../model/metrics/speed.ts';
import { isKnown, REASONS, valueOf } from '../model/reading.ts';

const [BUSY, VIDEO] = [getMetric('BUSY'), getMetric('VIDEO_UTIL')];

/** The memory that a desktop takes, and that the driver puts down to nobody. */
const DESKTOP_BYTES = 256 * MIB;

/** What reads as used on an idle card: so many bytes, or this share of a large one. */
const AT_REST = {
  plain: { bytes: 64 * MIB, share: 0.002 },
  withReserve: { bytes: 512 * MIB, share: 0.011 },
};

function whyHeld(holders: readonly Process[]): string | undefined {
  if (holders.length === 0) return undefined;
  const users = new Set(holders.flatMap((holder) => userName(holder) ?? []));
  const whose = users.size > 0 ? ` of ${sanitize([...users].join(', '))}` : '';
  return `held by ${plural(holders.length, 'process', 'processes')}${whose}`;
}

function whyBusy(target: Target, hasDesktop: boolean): string | undefined {
  const video = valueOf(VIDEO.read(target)) ?? 0;
  if (video >= DESKTOP_BUSY_BELOW) return `a video engine is ${Math.round(video)}% busy`;
  const percent = BUSY.read(target) ?? 'unsupported';
  if (isKnown(percent)) {
    const isIdle = percent < (hasDesktop ? DESKTOP_BUSY_BELOW : IDLE_BELOW);
    return isIdle ? undefined : `busy ${Math.round(percent)}% of the time`;
  }
  // Many slices never tell their activity, and nothing runs on one without taking memory.
  return target.slice ? undefined : `its activity is unknown (${REASONS[percent]})`;
}

function whyOccupied(target: Target, hasDesktop: boolean): string | undefined {
  const { device, slice } = target;
  const { totalBytes, usedBytes, freeBytes } = (slice ?? device).memory;
  if (!isKnown(usedBytes)) return `its memory use is unknown (${REASONS[usedBytes]})`;
  const total = valueOf(totalBytes) ?? 0;
  // Where used and free make up the whole, as with older drivers, the driver's reserve is in used.
  const hasReserve = !slice && total - usedBytes - (valueOf(freeBytes) ?? 0) < MIB;
  const { bytes, share } = hasReserve ? AT_REST.withReserve : AT_REST.plain;
  const neighbours = device.slices.filter((other) => other.gpuInstanceId === slice?.gpuInstanceId);
  if (neighbours.some((other) => processesOn(device, other).length > 0))
    return `${formatBytes(usedBytes)} in use by a slice that shares its memory`;
  const unlisted = unlistedBytes(target) ?? 0;
  if (unlisted <= Math.max(bytes, share * total) + (hasDesktop ? DESKTOP_BYTES : 0))
    return undefined;
  return `${formatBytes(unlisted)} in use by a process that cannot be seen`;
}

/** Why a new job should not take this GPU or slice. What is not known to be free is not. */
export function whyNotFree(target: Target): string | undefined {
  const { device, slice } = target;
  // A tile comes only with its card.
  if (slice && !isMig(slice)) return whyNotFree({ device });
  if (device.status === 'no-access') return 'no access';
  const [fault] = findFaults(device);
  if (fault) return `unhealthy: ${fault.meaning}`;
  if (!slice && device.slices.some(isMig)) return 'divided into slices';
  if (!isKnown(device.processes)) return `its processes are unknown (${REASONS[device.processes]})`;

  const held = whyHeld(jobProcesses(target));
  // One that sleeps is idle, and has no readings.
  if (held ?? device.isAsleep) return held;
  const hasDesktop = processesOn(device, slice).length > 0;
  return whyOccupied(target, hasDesktop) ?? whyBusy(target, hasDesktop);
}

export const isFree = (target: Target): boolean => whyNotFree(target) === undefined;

interface Need {
  /** All that are free, where it is not given. */
  count?: number | undefined;
  memoryBytes?: number | undefined;
}

export interface Shortage {
  summary: string;
  /** A line for each GPU and slice. */
  reasons: string[];
  /** There would be too few even if all were idle. */
  isHopeless: boolean;
}

/** From this driver on, a process may use several slices, though only one of each GPU instance. */
const SEVERAL_SLICES_FROM = 570;

function candidatesOn(device: Device): Target[] {
  const slices = device.slices.filter(isMig);
  return slices.length > 0 ? slices.map((slice) => ({ device, slice })) : [{ device }];
}

function whyNever({ device, slice }: Target, { memoryBytes = 0 }: Need): string | undefined {
  if (device.vendor !== 'NVIDIA') return 'not for CUDA';
  if (device.status === 'no-access') return 'no access';
  const total = valueOf((slice ?? device).memory.totalBytes) ?? Infinity;
  return total < memoryBytes ? `too small, with ${formatBytes(total)}` : undefined;
}

function whyNotNow(target: Target, { memoryBytes }: Need): string | undefined {
  const { uuid, memory } = target.slice ?? target.device;
  const why = whyNotFree(target);
  if (why) return why;
  // It goes into a command line, and may come from another machine.
  if (!/^(GPU|MIG)-[\w/-]+$/.test(uuid ?? '')) return 'its UUID is unknown';
  if (memoryBytes === undefined) return undefined;
  if (!isKnown(memory.freeBytes)) return 'its free memory is unknown';
  return memory.freeBytes < memoryBytes ? `only ${formatBytes(memory.freeBytes)} free` : undefined;
}

/** The sets that one process can use together, the better first. CUDA takes UUIDs of one kind. */
function setsAmong(targets: Target[], { driverVersion }: Frame): Target[][] {
  const hasDesktop = ({ device }: Target) => Number(processesOn(device).length > 0);
  const gpus = targets.filter(({ slice }) => !slice).sort((a, b) => hasDesktop(a) - hasDesktop(b));
  const slices = targets.filter(
    ({ device, slice }, n) =>
      slice &&
      n ===
        targets.findIndex(
          (other) => other.device === device && other.slice?.gpuInstanceId === slice.gpuInstanceId,
        ),
  );
  const takesSeveral = parseInt(driverVersion ?? '') >= SEVERAL_SLICES_FROM;
  return [gpus, takesSeveral ? slices : slices.slice(0, 1)];
}

/** The UUIDs that meet the need, or why there are too few. */
export function chooseForCuda(frame: Frame, need: Need): string[] | Shortage {
  const min = need.count ?? 1;
  const findEnough = (targets: Target[]) =>
    setsAmong(targets, frame).find(({ length }) => length >= min);
  const all = frame.devices.flatMap(candidatesOn);
  const whyNot = (target: Target) => whyNever(target, need) ?? whyNotNow(target, need);
  const free = all.filter((target) => !whyNot(target));
  const chosen = findEnough(free)?.slice(0, need.count);
  if (chosen) return chosen.flatMap(({ device, slice }) => (slice ?? device).uuid ?? []);

  const size = need.memoryBytes ? ` with ${formatBytes(need.memoryBytes)}` : '';
  const but =
    free.length >= min
      ? `, but CUDA takes GPUs or slices and not both, one slice of each GPU instance, and before driver ${SEVERAL_SLICES_FROM} one slice in all`
      : '';
  return {
    summary: `${plural(min, 'GPU')}${size} wanted, and ${free.length} of ${all.length} free${but}`,
    reasons: all.map(
      (each) => `GPU ${targetLabel(each.device.index, each.slice)}: ${whyNot(each) ?? 'free'}`,
    ),
    isHopeless: !findEnough(all.filter((target) => !whyNever(target, need))),
  };
}
