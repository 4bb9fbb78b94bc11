// Makes one frame of several vendors' frames.
import {
  unknownDevice,
  withDevices,
  type Device,
  type Frame,
  type Memory,
} from '../../model/frame.ts';
import { isKnown, mapReading, valueOf, type Reading } from '../../model/reading.ts';
import type { Vendor } from '../../model/vendor.ts';

type Named = Pick<Device, 'index' | 'vendor' | 'pciBusId'>;

/** Gives each vendor's GPUs their indices among all GPUs, once for the run. */
export class Numbering {
  readonly #firstIndex = new Map<string, number>();
  readonly #given = new Map<string, number>();
  /** The indices of the cards that the libraries list. */
  readonly #byBusId = new Map<string | null, number>();

  /** A vendor that has not said how many GPUs it has keeps room for those the kernel lists. */
  constructor(vendors: readonly { vendor: Vendor; devices: readonly Device[] | undefined }[]) {
    let next = 0;
    for (const { vendor, devices } of vendors) {
      this.#firstIndex.set(vendor.name, next);
      next += this.apply(vendor, devices ?? []).length || vendor.countGpus();
    }
  }

  /** A card that two vendors read has one index. A latecomer that finds its own taken gets the next free one. */
  indexOf({ name, fallbackFor }: Vendor, device: Named): number {
    const shared = fallbackFor && this.#byBusId.get(device.pciBusId);
    if (shared !== undefined) return shared;
    const key = `${name} ${device.index}`;
    let index = this.#given.get(key);
    if (index === undefined) {
      const taken = new Set(this.#given.values());
      const first = this.#firstIndex.get(name) ?? 0;
      // One that stands in takes the room that was kept for the library.
      index = fallbackFor ? (this.#firstIndex.get(device.vendor) ?? first) : first + device.index;
      while (taken.has(index)) index++;
      this.#given.set(key, index);
    }
    if (!fallbackFor && device.pciBusId !== null) this.#byBusId.set(device.pciBusId, index);
    return index;
  }

  apply(vendor: Vendor, devices: readonly Device[]): Device[] {
    return devices.map((device) => ({ ...device, index: this.indexOf(vendor, device) }));
  }
}

const FIGURES = [
  'memoryUtilizationPercent',
  'smClockMhz',
  'maxSmClockMhz',
  'memoryClockMhz',
  'powerWatts',
  'powerLimitWatts',
  'temperatureCelsius',
  'memoryTemperatureCelsius',
  'fanPercent',
] as const;

/** Where neither knows, the library's reason stands, unless it was never asked. */
function either<T>(own: Reading<T>, spare: Reading<T>): Reading<T> {
  return !isKnown(own) && (isKnown(spare) || own === 'not-collected') ? spare : own;
}

function mergeMemory(own: Memory, spare: Memory): Memory {
  return own.totalBytes === 'not-collected' ? spare : own;
}

/** A library may list processes without saying how busy each is. */
function mergeProcesses(own: Device['processes'], spare: Device['processes']): Device['processes'] {
  if (!isKnown(own)) return either(own, spare);
  return mapReading(own, (all) =>
    all.map((process) => {
      const same = valueOf(spare)?.find(({ pid }) => pid === process.pid);
      return same ? { ...process, smPercent: either(process.smPercent, same.smPercent) } : process;
    }),
  );
}

/** One card as its library has it, with what that lacks taken from a second source. */
function filledIn(own: Device, spare: Device): Device {
  if (own.status !== 'ok' || spare.status !== 'ok') return own;
  const isRead = own.smClockMhz !== 'not-collected';
  const { isAsleep, isLeftToSleep } = isRead ? own : spare;
  // A figure that is missing for one window is not replaced by a bound, nor by another counter's total.
  const lacks = (reading: Reading) =>
    !isRead || (!isKnown(reading) && reading !== 'not-collected' && reading !== 'failed');
  const takesBound = lacks(own.utilizationPercent) && spare.utilizationPercent !== 'unsupported';
  return {
    ...own,
    ...Object.fromEntries(FIGURES.map((name) => [name, either(own[name], spare[name])])),
    ...(takesBound && {
      utilizationPercent: spare.utilizationPercent,
      isUtilizationUpperBound: spare.isUtilizationUpperBound,
    }),
    ...(lacks(own.energyJoules) && { energyJoules: either(own.energyJoules, spare.energyJoules) }),
    isAsleep,
    isLeftToSleep,
    name: own.name ?? spare.name,
    memory: mergeMemory(own.memory, spare.memory),
    clockPoints: isKnown(own.smClockMhz) ? own.clockPoints : spare.clockPoints,
    throttleReasons: either(own.throttleReasons, spare.throttleReasons),
    sensors: { ...spare.sensors, ...own.sensors },
    gpm: either(own.gpm, spare.gpm),
    processes: mergeProcesses(own.processes, spare.processes),
    details: own.details ?? spare.details,
  };
}

/** One vendor's last frame. A stale one only says which GPUs there are. */
export interface Share {
  frame: Frame;
  state: 'fresh' | 'stale' | 'in-trouble';
}

/** Moves a device's points into a window that began earlier than its own. */
function delayed(device: Device, byMs: number): Device {
  const later = <P extends { atMs: number }>(points: P[]) =>
    points.map((point) => ({ ...point, atMs: point.atMs + byMs }));
  const moved = <T extends Pick<Device, 'gpm'>>(target: T): T => ({
    ...target,
    gpm: mapReading(target.gpm, (gpm) => ({ ...gpm, points: later(gpm.points) })),
  });
  const { clockPoints, slices } = device;
  return { ...moved(device), clockPoints: later(clockPoints), slices: slices.map(moved) };
}

function listDevices({ frame, state }: Share, durationMs: number): Device[] {
  return frame.devices.map((device) => {
    if (state === 'fresh') return delayed(device, Math.floor(durationMs - frame.durationMs));
    const { index, vendor, name, uuid, pciBusId, status } = device;
    const identity = { index, vendor, name, uuid, pciBusId, status };
    if (state === 'stale') return unknownDevice(identity, 'not-collected');
    return unknownDevice({ ...identity, status: 'lost' }, 'lost');
  });
}

/** One frame from windows that ended together, or undefined if none is fresh. */
export function merge(shares: readonly Share[], sequence: number): Frame | undefined {
  const fresh = shares.filter(({ state }) => state === 'fresh').map(({ frame }) => frame);
  const [first] = shares;
  if (!first || fresh.length === 0) return undefined;
  const durationMs = Math.max(...fresh.map((frame) => frame.durationMs));
  const { hostLoad, ancestors } = fresh[0] ?? {};
  const whole = {
    ...first.frame,
    endTimeMs: Math.min(...fresh.map((frame) => frame.endTimeMs)),
    durationMs,
    sequence,
    ...(hostLoad && { hostLoad }),
    ...(ancestors && { ancestors: fresh.flatMap((frame) => frame.ancestors ?? []) }),
  };
  const byIndex = new Map<number, Device>();
  for (const device of shares.flatMap((share) => listDevices(share, durationMs))) {
    const listed = byIndex.get(device.index);
    byIndex.set(device.index, listed ? filledIn(listed, device) : device);
  }
  return withDevices(
    whole,
    [...byIndex.values()].sort((a, b) => a.index - b.index),
  );
}
