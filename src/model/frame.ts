import type * as z from 'zod';
import { joined } from '../base/joined.ts';
import type { frameSchema } from './frame-schema.ts';
import { isKnown, REASONS, valueOf, type Reading, type Reason } from './reading.ts';

export type Frame = z.infer<typeof frameSchema>;
export type Device = Frame['devices'][number];
export type HostLoad = NonNullable<Frame['hostLoad']>;
export type Ancestor = NonNullable<Frame['ancestors']>[number];
export type Run = NonNullable<Frame['run']>;
export type Mark = NonNullable<Frame['marks']>[number];
export type Memory = Device['memory'];
export type ClockPoint = Device['clockPoints'][number];
export type Slice = Device['slices'][number];
export type Gpm = Exclude<Device['gpm'], Reason>;
export type ActivityPoint = Gpm['points'][number];
export type Process = Exclude<Device['processes'], Reason>[number];
export type Activity = NonNullable<Process['activity']>;
export type Tasks = Activity['main'];
export type StackLine = NonNullable<Process['stacks']>[number];
export type SliceId = NonNullable<Process['slice']>;
export type DeviceEvent = NonNullable<Device['events']>[number];
export type Details = NonNullable<Device['details']>;
export type Fact = Details['facts'][number];

/** A reading as a line of the details. That root would see it is worth saying. */
export function fact<T>(
  label: string,
  reading: Reading<T>,
  format: (value: T) => string = String,
): Fact {
  if (isKnown(reading)) return { label, value: format(reading) };
  return { label, value: reading === 'needs-root' ? REASONS['needs-root'] : null };
}

export function unknownMemory(reason: Reason): Memory {
  return { totalBytes: reason, usedBytes: reason, freeBytes: reason };
}

type Identity = Pick<Device, 'index' | 'vendor' | 'name' | 'uuid' | 'pciBusId' | 'status'>;

/** A device of which nothing is known but which one it is. */
export function unknownDevice(identity: Identity, reason: Reason): Device {
  return joined(identity, {
    utilizationPercent: reason,
    memoryUtilizationPercent: reason,
    memory: unknownMemory(reason),
    smClockMhz: reason,
    maxSmClockMhz: reason,
    memoryClockMhz: reason,
    clockPoints: [],
    pstate: reason,
    throttleReasons: reason,
    clockEventMask: reason,
    powerWatts: reason,
    powerLimitWatts: reason,
    energyJoules: reason,
    temperatureCelsius: reason,
    memoryTemperatureCelsius: reason,
    fanPercent: reason,
    eccErrors: {
      uncorrectedVolatile: reason,
      uncorrectedAggregate: reason,
      correctedAggregate: reason,
    },
    rowRemapPending: reason,
    gpm: reason,
    slices: [],
    processes: reason,
  });
}

export function isSameSlice(a: SliceId | null | undefined, b: SliceId): boolean {
  return a?.gpuInstanceId === b.gpuInstanceId && a.computeInstanceId === b.computeInstanceId;
}

/** The other kind of slice, a subdevice, has no activity or processes of its own. */
export const isMig = (slice: SliceId): boolean => slice.computeInstanceId !== null;

/** The driver lists a process for a moment after the host has forgotten when it started. */
export const isSameProcess = (a: Process, b: Process): boolean =>
  a.pid === b.pid &&
  (a.startTicks === b.startTicks || !isKnown(a.startTicks) || !isKnown(b.startTicks));

/** The processes known to be on a device, or on one slice of it. */
export function processesOn(device: Device, slice?: SliceId): Process[] {
  const processes = valueOf(device.processes) ?? [];
  return slice ? processes.filter((process) => isSameSlice(process.slice, slice)) : processes;
}

/** One that is on several devices comes once for each. */
export const listProcesses = ({ devices }: Pick<Frame, 'devices'>): Process[] =>
  devices.flatMap((device) => processesOn(device));

/** The frame with other devices, and with the ancestors of their processes alone. */
export function withDevices(frame: Frame, devices: Device[]): Frame {
  if (!frame.ancestors?.length) return { ...frame, devices };
  const byPid = new Map(frame.ancestors.map((ancestor) => [ancestor.pid, ancestor]));
  const processes = listProcesses({ devices });
  const pids = new Set(processes.map(({ parentPid }) => valueOf(parentPid) ?? 0));
  for (const pid of pids) pids.add(byPid.get(pid)?.parentPid ?? 0);
  return { ...frame, devices, ancestors: [...pids].flatMap((pid) => byPid.get(pid) ?? []) };
}

/** A copy of the frame with each known list of processes changed. */
export function mapProcesses(frame: Frame, change: (processes: Process[]) => Process[]): Frame {
  const devices = frame.devices.map((device) =>
    Array.isArray(device.processes) ? { ...device, processes: change(device.processes) } : device,
  );
  return { ...frame, devices };
}

/** A whole GPU, or one slice of it: anything that has GPM metrics of its own. */
export interface Target {
  device: Device;
  slice?: Slice;
}

/** A device, then each of its slices. */
export function listTargets(device: Device): Target[] {
  return [{ device }, ...device.slices.map((slice) => ({ device, slice }))];
}

/** Whether a job runs on it as such: a MIG slice, or a GPU that has none. */
export const isLeaf = ({ device, slice }: Target): boolean =>
  slice ? isMig(slice) : !device.slices.some(isMig);

/** `0` for a GPU, and `0:3.1` for compute instance 1 of its GPU instance 3. */
export function targetLabel(index: number, slice?: SliceId | null): string {
  if (!slice) return String(index);
  const { gpuInstanceId, computeInstanceId } = slice;
  return `${index}:${gpuInstanceId}${computeInstanceId === null ? '' : `.${computeInstanceId}`}`;
}
