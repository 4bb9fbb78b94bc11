import type { Reading } from '../model/reading.ts';
import { Library, type Argument } from '../os/ffi/library.ts';
import type { Handle } from '../os/ffi/struct.ts';
import { toReason, ZE } from './constants.ts';
import type { AnyLayout, Fields } from './structs.ts';

const ONE = 'void *, void *';
const LIST = 'void *, void *, void *';

/** The parameters of each function that gpmtop calls. */
export const FUNCTIONS = {
  zeInit: 'uint32_t',
  zeDriverGet: ONE,
  zeDriverGetApiVersion: ONE,
  zeDriverGetProperties: ONE,
  zeDeviceGet: LIST,
  zeDeviceGetSubDevices: LIST,
  zeDeviceGetProperties: ONE,
  zeDeviceGetComputeProperties: ONE,
  zeDeviceGetModuleProperties: ONE,
  zeDeviceGetMemoryProperties: LIST,
  zesInit: 'uint32_t',
  zesDriverGet: ONE,
  zesDeviceGet: LIST,
  zesDeviceGetProperties: ONE,
  zesDevicePciGetProperties: ONE,
  zesDeviceProcessesGetState: LIST,
  zesDeviceEnumEngineGroups: LIST,
  zesEngineGetProperties: ONE,
  zesEngineGetActivity: ONE,
  zesDeviceEnumFrequencyDomains: LIST,
  zesFrequencyGetProperties: ONE,
  zesFrequencyGetState: ONE,
  zesDeviceEnumPowerDomains: LIST,
  zesPowerGetProperties: ONE,
  zesPowerGetEnergyCounter: ONE,
  zesPowerGetLimits: 'void *, void *, void *, void *',
  zesDeviceEnumFirmwares: LIST,
  zesFirmwareGetProperties: ONE,
  zesDeviceEnumMemoryModules: LIST,
  zesMemoryGetProperties: ONE,
  zesMemoryGetState: ONE,
  zesDeviceEnumFabricPorts: LIST,
  zesFabricPortGetProperties: ONE,
  zesDeviceEnumFans: LIST,
  zesFanGetProperties: ONE,
  zesFanGetState: 'void *, uint32_t, void *',
  zesDeviceEnumTemperatureSensors: LIST,
  zesTemperatureGetProperties: ONE,
  zesTemperatureGetState: ONE,
} as const;

export type FunctionName = keyof typeof FUNCTIONS;

const HANDLE_BYTES = 8;
/** A list of processes can grow between the call that sizes it and the call that fills it. */
const SPARE_ENTRIES = 16;

/** Level Zero's calls by the kind of answer that they write. */
export class LevelZero extends Library<FunctionName> {
  /** What `read` finds in the call's output, or why the call failed. */
  answer<T>(name: FunctionName, values: Argument[], read: () => Reading<T>): Reading<T> {
    const status = this.call(name, ...values);
    return status === ZE.ZE_RESULT_SUCCESS ? read() : toReason(status);
  }

  int(name: FunctionName, ...inputs: Argument[]): Reading {
    const out = Buffer.alloc(4);
    return this.answer(name, [...inputs, out], () => out.readInt32LE());
  }

  double(name: FunctionName, handle: Handle): Reading {
    const out = Buffer.alloc(8);
    return this.answer(name, [handle, out], () => out.readDoubleLE());
  }

  struct<L extends AnyLayout>(
    name: FunctionName,
    handle: Handle,
    layout: L,
    stype?: number,
  ): Reading<Fields<L>> {
    const out = layout.blank(1, stype);
    return this.answer(name, [handle, out], () => layout.decode(out) as Fields<L>);
  }

  structs<L extends AnyLayout>(name: FunctionName, handle: Handle, layout: L) {
    return this.#list(
      name,
      [handle],
      (count) => layout.blank(count),
      (out, n) => layout.decode(out, n) as Fields<L>,
    );
  }

  handles(name: FunctionName, ...inputs: Handle[]): Reading<Handle[]> {
    return this.#list(
      name,
      inputs,
      (count) => Buffer.alloc(count * HANDLE_BYTES),
      (out, n) => ({ address: out.readBigUInt64LE(n * HANDLE_BYTES) }),
    );
  }

  #list<T>(
    name: FunctionName,
    inputs: Handle[],
    alloc: (count: number) => Buffer,
    entry: (out: Buffer, n: number) => T,
  ): Reading<T[]> {
    const count = Buffer.alloc(4);
    return this.answer<T[]>(name, [...inputs, count, null], () => {
      if (count.readUInt32LE() === 0) return [];
      const room = count.readUInt32LE() + SPARE_ENTRIES;
      const out = alloc(room);
      count.writeUInt32LE(room);
      return this.answer(name, [...inputs, count, out], () =>
        Array.from({ length: Math.min(room, count.readUInt32LE()) }, (_, n) => entry(out, n)),
      );
    });
  }
}
