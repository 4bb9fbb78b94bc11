import { sumBy } from '../base/numbers.ts';
import { isKnown, mapReading, valueOf, type Reading } from '../model/reading.ts';
import type { Handle } from '../os/ffi/struct.ts';
import { ZE } from './constants.ts';
import { isOnXe } from './kernel.ts';
import type { FunctionName, LevelZero } from './level-zero.ts';
import * as structs from './structs.ts';
import { BOARD, CORE, type AnyLayout, type Fields } from './structs.ts';

/** One GPU in both of Level Zero's APIs. */
interface Handles {
  sysman: Handle;
  core: Reading<{ driver: Handle; device: Handle }>;
}

export const toHex = (bytes: ArrayLike<number>) => Buffer.from(Array.from(bytes)).toString('hex');

function findDevices(ze: LevelZero, listDrivers: FunctionName, listDevices: FunctionName) {
  return (valueOf(ze.handles(listDrivers)) ?? []).flatMap((driver) =>
    (valueOf(ze.handles(listDevices, driver)) ?? []).map((device) => ({ driver, device })),
  );
}

/** Every GPU, without the NPUs that the loader lists too. One that does not answer is kept. */
export function discover(ze: LevelZero, hasOwnHandles: boolean): Handles[] {
  const cores = findDevices(ze, 'zeDriverGet', 'zeDeviceGet').map((core) => ({
    ...core,
    properties: valueOf(ze.struct('zeDeviceGetProperties', core.device, CORE)),
  }));
  const isGpu = (type: number | undefined) => !type || type === ZE.ZE_DEVICE_TYPE_GPU;
  if (!hasOwnHandles) {
    return cores
      .filter(({ properties }) => isGpu(properties?.type))
      .map((core) => ({ sysman: core.device, core }));
  }
  return findDevices(ze, 'zesDriverGet', 'zesDeviceGet').flatMap(({ device }): Handles[] => {
    const board = ze.struct('zesDeviceGetProperties', device, BOARD);
    if (!isKnown(board)) return [{ sysman: device, core: board }];
    const uuid = toHex(board.core.uuid);
    const core = cores.find(({ properties }) => properties && toHex(properties.uuid) === uuid);
    const type = core?.properties?.type ?? board.core.type;
    return isGpu(type) ? [{ sysman: device, core: core ?? 'unsupported' }] : [];
  });
}

const hex = (value: number, digits: number) => value.toString(16).padStart(digits, '0');

export function nameAndUuid(reading: Reading<Core>): { name: string | null; uuid: string | null } {
  const core = valueOf(reading);
  if (!core) return { name: null, uuid: null };
  return {
    name: core.name || null,
    uuid: toHex(core.uuid).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'),
  };
}

export function formatBusId(card: IntelCard): string | null {
  const at = valueOf(card.pci)?.address;
  return at ? `${hex(at.domain, 4)}:${hex(at.bus, 2)}:${hex(at.device, 2)}.${at.function}` : null;
}

export function readDriverVersion(card: IntelCard): string | null {
  const version = valueOf(card.driver)?.driverVersion;
  return version ? `${version >>> 24}.${(version >>> 16) & 0xff}.${version & 0xffff}` : null;
}

export const majorMinor = (version: number) => `${version >>> 16}.${version & 0xffff}`;

/** How to list each kind of part, and to ask one what it is. */
const PARTS = {
  engine: ['zesDeviceEnumEngineGroups', 'zesEngineGetProperties', structs.ENGINE],
  frequency: ['zesDeviceEnumFrequencyDomains', 'zesFrequencyGetProperties', structs.FREQUENCY],
  power: ['zesDeviceEnumPowerDomains', 'zesPowerGetProperties', structs.POWER],
  firmware: ['zesDeviceEnumFirmwares', 'zesFirmwareGetProperties', structs.FIRMWARE],
  memory: ['zesDeviceEnumMemoryModules', 'zesMemoryGetProperties', structs.MEMORY],
  port: ['zesDeviceEnumFabricPorts', 'zesFabricPortGetProperties', structs.PORT],
  fan: ['zesDeviceEnumFans', 'zesFanGetProperties', structs.FAN],
  sensor: ['zesDeviceEnumTemperatureSensors', 'zesTemperatureGetProperties', structs.SENSOR],
} as const;

type PartKind = keyof typeof PARTS;
export type PartOf<Kind extends PartKind> = Fields<(typeof PARTS)[Kind][2]> & Part;
export type Core = Fields<typeof structs.CORE>;

/** What does not change about a GPU. Each is asked once, or again after a failure that may pass. */
export class IntelCard {
  readonly ze: LevelZero;
  readonly handles: Handles;
  readonly #answers = new Map<string, unknown>();

  constructor(ze: LevelZero, handles: Handles) {
    this.ze = ze;
    this.handles = handles;
  }

  get board() {
    return this.#sysman('zesDeviceGetProperties', structs.BOARD);
  }

  get pci() {
    return this.#sysman('zesDevicePciGetProperties', structs.PCI);
  }

  get isOnXe(): boolean {
    return this.#once('xe', () => isOnXe(formatBusId(this)));
  }

  get driver() {
    return this.#once('driver', () =>
      mapReading(this.handles.core, ({ driver }) =>
        this.ze.struct('zeDriverGetProperties', driver, structs.DRIVER),
      ),
    );
  }

  get apiVersion(): Reading {
    return this.#once('api', () =>
      mapReading(this.handles.core, ({ driver }) => this.ze.int('zeDriverGetApiVersion', driver)),
    );
  }

  /** From API 1.2 on, a timer's resolution is given in clocks a second instead of nanoseconds. */
  get hasTimerInClocks(): boolean {
    return (valueOf(this.apiVersion) ?? Infinity) >= ZE.ZE_API_VERSION_1_2;
  }

  get core(): Reading<Core> {
    const stype = this.hasTimerInClocks ? ZE.ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 : undefined;
    return this.#once('core', () =>
      this.askCore((device) =>
        this.ze.struct('zeDeviceGetProperties', device, structs.CORE, stype),
      ),
    );
  }

  /** Sysman's copy of the core properties has the name and the ids, but not all of the rest. */
  get identity(): Reading<Core> {
    return valueOf(this.core) ?? mapReading(this.board, ({ core }) => core);
  }

  get coreMemories() {
    return this.#once('memories', () =>
      this.askCore((device) =>
        this.ze.structs('zeDeviceGetMemoryProperties', device, structs.CORE_MEMORY),
      ),
    );
  }

  /** The core properties of each subdevice. */
  get tiles(): Reading<Core>[] {
    const cores = this.#once('tiles', () =>
      mapReading(
        this.askCore((device) => this.ze.handles('zeDeviceGetSubDevices', device)),
        (all) =>
          allKnown(all.map((tile) => this.ze.struct('zeDeviceGetProperties', tile, structs.CORE))),
      ),
    );
    const length = valueOf(this.board)?.numSubdevices ?? valueOf(cores)?.length ?? 0;
    return Array.from({ length }, (_, tile) =>
      mapReading(cores, (all) => all[tile] ?? 'unsupported'),
    );
  }

  askCore<T>(ask: (device: Handle) => Reading<T>): Reading<T> {
    return mapReading(this.handles.core, ({ device }) => ask(device));
  }

  parts<Kind extends PartKind>(kind: Kind): Reading<PartOf<Kind>[]> {
    const [list, describe, layout] = PARTS[kind];
    const partOf = (handle: Handle) =>
      mapReading(this.ze.struct(describe, handle, layout), (fields) => ({
        ...fields,
        handle,
        tile: fields.onSubdevice ? fields.subdeviceId : null,
      })) as Reading<PartOf<Kind>>;
    return this.#once(kind, () =>
      mapReading(this.ze.handles(list, this.handles.sysman), (handles) => {
        // Drivers list parts that they then cannot describe, which must not hide the others.
        const parts = handles.map(partOf);
        const described = parts.filter((part) => part !== 'unsupported');
        return allKnown(described.some(isKnown) ? described : parts);
      }),
    );
  }

  #sysman<L extends AnyLayout>(name: FunctionName, layout: L): Reading<Fields<L>> {
    return this.#once(name, () => this.ze.struct(name, this.handles.sysman, layout));
  }

  #once<T>(key: string, ask: () => T): T {
    const answer = (this.#answers.get(key) as T | undefined) ?? ask();
    if (answer !== 'lost' && answer !== 'failed') this.#answers.set(key, answer);
    return answer;
  }
}

/** The number of a subdevice, or null for the card itself. */
export type Tile = number | null;

/** An engine, a clock, a sensor or the like. */
export interface Part {
  handle: Handle;
  tile: Tile;
}

/** Every value, or the first reason that one is missing. A part of a total would mislead. */
function allKnown<T>(readings: readonly Reading<T>[]): Reading<T[]> {
  const missing = readings.find((reading) => !isKnown(reading));
  return missing === undefined ? (readings as T[]) : (missing as Reading<never>);
}

export const total = (values: number[]) => sumBy(values, (value) => value);
export const mean = (values: number[]) => total(values) / values.length;
export const max = (values: number[]) => Math.max(...values);

/** One figure from some parts. With none, the GPU has no such figure. */
export function combine<P, T, U>(
  parts: Reading<P[]>,
  read: (part: P) => Reading<T>,
  merge: (values: T[]) => U,
): Reading<U> {
  return mapReading(parts, (all) =>
    all.length === 0 ? 'unsupported' : mapReading(allKnown(all.map(read)), merge),
  );
}

export function where<P>(parts: Reading<P[]>, accepts: (part: P) => boolean): Reading<P[]> {
  return mapReading(parts, (all) => all.filter(accepts));
}

/** The parts that cover the card once: its own where it has any, and else those of its tiles. */
export function covering<P extends Part>(parts: Reading<P[]>): Reading<P[]> {
  return mapReading(parts, (all) => {
    const own = all.filter(({ tile }) => tile === null);
    return own.length > 0 ? own : all;
  });
}

/** The parts of the card and of each tile, apart. */
export function byTile<P extends Part>(parts: Reading<P[]>): Reading<P[][]> {
  return mapReading(parts, (all) =>
    [...new Set(all.map(({ tile }) => tile))].map((tile) =>
      all.filter((part) => part.tile === tile),
    ),
  );
}
