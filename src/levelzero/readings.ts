// What is read from an Intel GPU as it stands.
import type { DriverProcess } from '../model/driver.ts';
import { unknownMemory, type Device, type Memory, type Process } from '../model/frame.ts';
import { isKnown, mapReading, valueOf, within, type Reading } from '../model/reading.ts';
import type { ThrottleReason } from '../model/throttle.ts';
import { decodeAmount } from '../os/ffi/struct.ts';
import {
  combine,
  covering,
  max,
  mean,
  total,
  where,
  type IntelCard,
  type PartOf,
  type Tile,
} from './card.ts';
import { flagsIn, ZE } from './constants.ts';
import { FREQUENCY_STATE, MEMORY_STATE, PROCESS, type Fields } from './structs.ts';

type Domain = PartOf<'frequency'>;

const THROTTLE_BY_BIT: ThrottleReason[] = [
  'power-cap', // Average power.
  'power-cap', // Burst power.
  'power-cap', // Current.
  'thermal',
  'power-brake', // An alert from the power supply.
  'clock-setting', // The range that software has set.
  'clock-setting', // The range that the hardware allows.
  'power-cap', // Voltage.
  'thermal', // Newer cards give this and the next for any cause of their kind.
  'power-cap',
];

/** Level Zero writes a negative number for what it does not know. */
export function unlessNegative(value: number | bigint): Reading {
  return typeof value === 'number' && value >= 0 && value < Infinity ? value : 'unsupported';
}

export function listDomains(
  card: IntelCard,
  type: number = ZE.ZES_FREQ_DOMAIN_GPU,
): Reading<Domain[]> {
  return where(card.parts('frequency'), (domain) => domain.type === type);
}

export function readState(card: IntelCard, { handle }: Domain) {
  return card.ze.struct('zesFrequencyGetState', handle, FREQUENCY_STATE);
}

/** A sleeping GPU answers 0, and wakes at its lowest clock. */
export function actualMhz({ min }: Domain, { actual }: Fields<typeof FREQUENCY_STATE>): Reading {
  return mapReading(unlessNegative(actual), (mhz) => (mhz < min ? min : mhz));
}

/** The mean clock of the tiles, and whatever holds any of them down. */
export function readClock(
  card: IntelCard,
  type?: number,
): Pick<Device, 'smClockMhz' | 'throttleReasons'> {
  const states = combine(
    covering(listDomains(card, type)),
    (domain) => mapReading(readState(card, domain), (state) => ({ domain, state })),
    (all) => all,
  );
  return {
    smClockMhz: combine(
      states,
      ({ domain, state }) => actualMhz(domain, state),
      (all) => Math.round(mean(all)),
    ),
    throttleReasons: mapReading(states, (all) => [
      ...new Set(all.flatMap(({ state }) => flagsIn(state.throttleReasons, THROTTLE_BY_BIT))),
    ]),
  };
}

export function maxClockMhz(card: IntelCard): Reading {
  return combine(covering(listDomains(card)), ({ max }) => unlessNegative(max || -1), max);
}

/** What programs may allocate, which for an integrated GPU is a share of the host's memory. */
export function allocatableBytes(card: IntelCard): Reading {
  return combine(card.coreMemories, ({ totalSize }) => decodeAmount(totalSize), total);
}

/** To a process without CAP_PERFMON, the kernel says that all of the memory is free. */
export function readFreeBytes({ free, size }: Fields<typeof MEMORY_STATE>): Reading {
  return size > 0 && free === size ? 'needs-root' : decodeAmount(free);
}

export function readMemory(card: IntelCard, tile: Tile = null): Memory {
  if ((valueOf(card.identity)?.flags ?? 0) & ZE.ZE_DEVICE_PROPERTY_FLAG_INTEGRATED) {
    return { ...unknownMemory('unified'), totalBytes: allocatableBytes(card) };
  }
  const modules = where(
    card.parts('memory'),
    (part) => part.location === ZE.ZES_MEM_LOC_DEVICE && (tile === null || part.tile === tile),
  );
  const states = combine(
    covering(modules),
    ({ handle }) => card.ze.struct('zesMemoryGetState', handle, MEMORY_STATE),
    (all) => all,
  );
  const totalBytes = combine(states, ({ size }) => decodeAmount(size) || 'unsupported', total);
  if (!isKnown(totalBytes)) {
    const unknown = unknownMemory(totalBytes);
    return tile === null ? { ...unknown, totalBytes: allocatableBytes(card) } : unknown;
  }
  const freeBytes = within(combine(states, readFreeBytes, total), 0, totalBytes);
  return { totalBytes, usedBytes: mapReading(freeBytes, (free) => totalBytes - free), freeBytes };
}

/** A tile's sensor of that type; or the card's own, and failing that its hottest tile's. */
export function readTemperature(card: IntelCard, type: number, tile: Tile = null): Reading {
  const sensors = where(
    card.parts('sensor'),
    (sensor) => sensor.type === type && (tile === null || sensor.tile === tile),
  );
  return combine(
    covering(sensors),
    ({ handle }) => within(card.ze.double('zesTemperatureGetState', handle), -100, 250),
    max,
  );
}

export function readFanPercent(card: IntelCard): Reading {
  return combine(
    card.parts('fan'),
    ({ handle }) =>
      mapReading(
        card.ze.int('zesFanGetState', handle, ZE.ZES_FAN_SPEED_UNITS_PERCENT),
        unlessNegative,
      ),
    max,
  );
}

const TYPE_BY_BIT: Process['types'] = ['other', 'compute', 'graphics', 'media', 'copy', 'render'];

/** Starting the driver makes the sampler one of its clients, which is left out. */
export function listProcesses(card: IntelCard): Reading<DriverProcess[]> {
  const clients = card.ze.structs('zesDeviceProcessesGetState', card.handles.sysman, PROCESS);
  return mapReading(clients, (all) => {
    // A list without even the sampler is what a kernel that keeps none gives.
    if (all.length === 0) return 'unsupported';
    const others = all.filter(({ processId }) => processId !== process.pid);
    // On xe the driver looks through /proc, where other users' files are hidden.
    if (others.length === 0 && card.isOnXe && process.geteuid?.() !== 0) return 'needs-root';
    return others.map((state): DriverProcess => ({
      pid: state.processId,
      slice: null,
      types: flagsIn(state.engines, TYPE_BY_BIT),
      gpuMemoryBytes: decodeAmount(state.memSize),
      sharedMemoryBytes: decodeAmount(state.sharedSize),
      smPercent: 'unsupported',
    }));
  });
}
