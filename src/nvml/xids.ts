import type { Device, DeviceEvent } from '../model/frame.ts';
import { isKnown, type Reading } from '../model/reading.ts';
import type { Handle } from '../os/ffi/struct.ts';
import { ARGUMENT, STATUS, toReason } from './constants.ts';
import type { Nvml } from './nvml.ts';
import { EVENT_DATA } from './structs.ts';
import { describeXid } from './xid-table.ts';

/** How exact an event's time is, within a long window. */
const LOOK_EVERY_MS = 1000;
const RETRY_MS = 10_000;
/** The rest of a storm waits in the driver's queue, so that sampling goes on. */
const MAX_AT_ONCE = 256;

/** The Xid errors of one GPU. The driver queues them, so nothing ever waits for one. */
export class Xids {
  readonly #nvml: Nvml;
  readonly #data = EVENT_DATA.alloc();
  #device: Handle | undefined;
  #set: Reading<Handle> = 'not-collected';
  #nowMs = 0;
  #lookAtMs = 0;
  readonly #unread = new Map<number, DeviceEvent>();
  #fault: DeviceEvent | undefined;

  constructor(nvml: Nvml) {
    this.#nvml = nvml;
  }

  /** It goes on while the GPU is lost, since the Xid that says why comes just then. */
  watch(device: Handle): void {
    this.#device = device;
    if (!isKnown(this.#set)) this.#set = this.#register(device);
  }

  /** For before NVML is shut down. What it has seen is kept. */
  release(): void {
    this.#collect();
    if (isKnown(this.#set)) this.#nvml.call('nvmlEventSetFree', this.#set);
    [this.#set, this.#device] = ['not-collected', undefined];
  }

  step(nowMs: number): void {
    this.#nowMs = nowMs;
    if (nowMs < this.#lookAtMs) return;
    if (this.#set === 'failed' && this.#device) this.watch(this.#device);
    this.#collect();
  }

  /** Each event is given once. */
  read(): Pick<Device, 'events' | 'faultEvent'> {
    if (isKnown(this.#set)) this.#collect();
    const faultEvent = this.#fault ?? (isKnown(this.#set) ? null : this.#set);
    if (this.#unread.size === 0) return { faultEvent };
    const events = [...this.#unread.values()];
    this.#unread.clear();
    return { faultEvent, events };
  }

  #register(device: Handle): Reading<Handle> {
    const set = this.#nvml.handle('nvmlEventSetCreate');
    if (!isKnown(set)) return set;
    const type = ARGUMENT.nvmlEventTypeXidCriticalError;
    const status = this.#nvml.call('nvmlDeviceRegisterEvents', device, type, set);
    if (status === STATUS.NVML_SUCCESS) return set;
    this.#nvml.call('nvmlEventSetFree', set);
    return toReason(status);
  }

  #collect(): void {
    const set = this.#set;
    this.#lookAtMs = this.#nowMs + (isKnown(set) ? LOOK_EVERY_MS : RETRY_MS);
    for (let n = 0; isKnown(set) && n < MAX_AT_ONCE; n++) {
      if (this.#nvml.call('nvmlEventSetWait_v2', set, this.#data, 0) !== STATUS.NVML_SUCCESS) break;
      const code = Number(EVENT_DATA.decode(this.#data).eventData);
      const event = this.#unread.get(code) ?? {
        timeMs: Date.now(),
        count: 0,
        ...describeXid(code),
      };
      event.count++;
      this.#unread.set(code, event);
      if (event.isDeviceFault) this.#fault = event;
    }
  }
}
