import { NoGpuError } from '../base/errors.ts';
import { joined } from '../base/joined.ts';
import type { CollectOptions, DriverDevice, Probe, RuntimePm, Source } from '../model/driver.ts';
import { unknownDevice, type Device, type DeviceEvent } from '../model/frame.ts';
import {
  isKnown,
  mapReading,
  REASONS,
  valueOf,
  type Reading,
  type Reason,
} from '../model/reading.ts';
import type { Handle } from '../os/ffi/struct.ts';
import { LATCH_MS } from './correction/step.ts';
import { readDetails, sliceFacts } from './details.ts';
import { Gpu } from './gpu.ts';
import { isSilent } from './health.ts';
import { readIdentity } from './identity.ts';
import { findXids } from './kernel-log.ts';
import { loadNvml } from './load.ts';
import { Session } from './session.ts';
import { findRuntimePm } from './sleep.ts';
import { Xids } from './xids.ts';

const RETRY_MS = 5000;

/** One GPU, which keeps its first index whether or not it can be reached. */
class NvmlProbe implements Probe {
  readonly #session: Session;
  readonly #index: number;
  readonly #xids: Xids;
  #identity: Pick<Device, 'name' | 'uuid' | 'pciBusId'> = {
    name: null,
    uuid: null,
    pciBusId: null,
  };
  #gpu: Gpu | 'lost' | 'no-access';
  #retryAtMs: number | undefined;

  #earlierXids: Reading<DeviceEvent[]> | undefined;
  #isReleased = false;
  #collect: CollectOptions = {};
  #runtimePm: RuntimePm | undefined;

  constructor(session: Session, index: number) {
    this.#session = session;
    this.#index = index;
    this.#xids = new Xids(session.nvml);
    this.#gpu = this.#reach();
    session.members.push(this);
  }

  get uuid(): string | null {
    return this.#identity.uuid;
  }

  get runtimePm(): RuntimePm | undefined {
    const { pciBusId } = this.#identity;
    if (pciBusId === null) return undefined;
    return (this.#runtimePm ??= findRuntimePm(
      pciBusId,
      () =>
        unknownDevice(
          { index: this.#index, vendor: 'NVIDIA', ...this.#identity, status: 'ok' },
          'not-collected',
        ),
      () => {
        this.#session.doWithout(this);
      },
    ));
  }

  get isSteady(): boolean {
    return typeof this.#gpu === 'string' ? this.#gpu === 'no-access' : this.#gpu.isSteady;
  }

  release(): void {
    this.restart();
    this.#xids.release();
    this.#isReleased = true;
  }

  step(nowMs: number, endsWindow: boolean): number {
    this.#session.beforeStep(nowMs, this);
    this.#xids.step(nowMs);
    if (this.#isReleased) {
      this.#isReleased = false;
      this.#gpu = this.#reach();
      if (typeof this.#gpu !== 'string' && !endsWindow) {
        // An empty window, so that the one in progress counts as whole from here.
        this.#gpu.step(nowMs, true);
        this.#gpu.read(this.#collect);
        return LATCH_MS;
      }
    }
    if (typeof this.#gpu === 'string' && nowMs >= (this.#retryAtMs ??= nowMs + RETRY_MS)) {
      this.#retryAtMs = undefined;
      this.#gpu = this.#reach();
      if (this.#gpu === 'lost') this.#session.askToStartAgain();
    }
    if (typeof this.#gpu === 'string') return 10 * LATCH_MS;

    const waitMs = this.#gpu.step(nowMs, endsWindow);
    if (this.#gpu.isLost) {
      this.#gpu.restart();
      this.#gpu = 'lost';
    }
    return waitMs;
  }

  read(collect: CollectOptions): DriverDevice {
    this.#collect = collect;
    this.#session.noteWindowEnd();
    const gpu = this.#gpu;
    const status = typeof gpu === 'string' ? gpu : 'ok';
    const identity = { index: this.#index, vendor: 'NVIDIA', ...this.#identity, status } as const;
    if (typeof gpu === 'string') {
      const reason: Reason = gpu === 'lost' ? 'lost' : 'no-permission';
      const size = { smCount: reason, computeCapability: null, memoryBusBits: reason };
      return this.#withEarlierFault(
        joined(unknownDevice(identity, reason), joined(size, this.#xids.read())),
      );
    }
    const device: DriverDevice = Object.assign(
      unknownDevice(identity, 'not-collected'),
      gpu.read(collect),
      this.#xids.read(),
    );
    if (!collect.onlyMetrics) this.#withEarlierFault(device);
    if (!collect.details) return device;
    return {
      ...device,
      slices: device.slices.map((slice) => ({ ...slice, facts: sliceFacts(slice) })),
      details: {
        ...readDetails(this.#session.nvml, gpu.handle, device),
        earlierEvents: this.#readEarlierXids(),
      },
    };
  }

  restart(): void {
    if (typeof this.#gpu !== 'string') this.#gpu.restart();
  }

  #readEarlierXids(): Reading<DeviceEvent[]> {
    const { pciBusId } = this.#identity;
    return (this.#earlierXids ??= pciBusId
      ? mapReading(this.#session.kernelLog(), ({ text }) => findXids(text, pciBusId))
      : 'unsupported');
  }

  /** A reset leaves no line in the log, so a driver that says that no recovery is needed is believed. */
  #withEarlierFault(device: DriverDevice): DriverDevice {
    if (valueOf(device.faultEvent) || device.recoveryAction === 0 || device.status === 'no-access')
      return device;
    device.faultEvent =
      valueOf(this.#readEarlierXids())?.findLast(({ isDeviceFault }) => isDeviceFault) ??
      device.faultEvent;
    return device;
  }

  #reach(): Gpu | 'lost' | 'no-access' {
    const { nvml, driverVersion, switchedLinks } = this.#session;
    const handle = this.#find();
    if (!isKnown(handle)) return handle === 'no-permission' ? 'no-access' : 'lost';
    const identity = readIdentity(nvml, handle);
    // A lost GPU may still have a handle, but it no longer says its name.
    if (identity.name !== null || this.#identity.name === null) this.#identity = identity;
    this.#xids.watch(handle);
    return isSilent(nvml, handle) ? 'lost' : new Gpu(nvml, handle, driverVersion, switchedLinks);
  }

  /** Once NVML has started again, an index may name another GPU. */
  #find(): Reading<Handle> {
    const { nvml, members, deviceCount } = this.#session;
    const at = (index: number) => nvml.handle('nvmlDeviceGetHandleByIndex_v2', index);
    const readUuid = (handle: Reading<Handle>) =>
      isKnown(handle) ? nvml.text('nvmlDeviceGetUUID', handle) : null;
    const own = at(this.#index);
    if (!members.includes(this)) return own;

    const found = readUuid(own);
    if (this.uuid !== null && found === this.uuid) return own;
    const count = valueOf(nvml.uint('nvmlDeviceGetCount_v2')) ?? 0;
    if (this.uuid === null) {
      const isTaken = found !== null && members.some(({ uuid }) => uuid === found);
      return isTaken || count !== deviceCount ? 'lost' : own;
    }
    const handles = Array.from({ length: count }, (_, index) => at(index));
    return (
      handles.find((handle) => readUuid(handle) === this.uuid) ?? (isKnown(own) ? 'lost' : own)
    );
  }
}

export { deferStart } from './sleep.ts';

/** NVIDIA's GPUs, in NVML's order. */
export function openSource(): Source {
  const nvml = loadNvml();
  const deviceCount = nvml.uint('nvmlDeviceGetCount_v2');
  if (!isKnown(deviceCount) || deviceCount === 0) {
    const cause = isKnown(deviceCount) ? '' : ` (${REASONS[deviceCount]})`;
    throw new NoGpuError(`the NVIDIA driver reports no GPU${cause}. See what \`dmesg\` says.`);
  }
  const driverVersion = nvml.text('nvmlSystemGetDriverVersion');
  const session = new Session(nvml, driverVersion, deviceCount);
  return {
    driverVersion,
    cudaVersion: nvml.uint('nvmlSystemGetCudaDriverVersion'),
    deviceCount,
    // The second is WSL2's.
    driverFiles: /\/(nvidiactl|dxg)$/,
    open: (index) => new NvmlProbe(session, index),
  };
}
