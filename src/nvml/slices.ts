import { joined } from '../base/joined.ts';
import type { Slice } from '../model/frame.ts';
import type { GpmMetric } from '../model/gpm-metrics.ts';
import type { Handle } from '../os/ffi/struct.ts';
import type { Activity, GpmAccess, WindowEnd } from './activity.ts';
import { cached } from './cache.ts';
import { listMigDevices, readMigEnabled, type MigDevice } from './mig.ts';
import type { Nvml } from './nvml.ts';
import { readMemory } from './readings.ts';

/** A compute instance has its own SMs. Memory, caches, video engines and links are shared. */
const isOwn = ({ isSm, group }: GpmMetric) => isSm || group === 'Activity' || group === 'Contexts';

const describeLayout = (devices: readonly MigDevice[]) =>
  JSON.stringify(devices.map(({ facts }) => facts));

/** The MIG slices of one GPU, followed through changes of layout. */
export class Slices {
  readonly #nvml: Nvml;
  readonly #parent: Handle;
  readonly #gpm: GpmAccess;
  readonly isEnabled = cached(() => readMigEnabled(this.#nvml, this.#parent));
  #open: (MigDevice & { activity: Activity })[] = [];

  constructor(nvml: Nvml, parent: Handle, gpm: GpmAccess) {
    this.#nvml = nvml;
    this.#parent = parent;
    this.#gpm = gpm;
  }

  get devices(): readonly MigDevice[] {
    return this.#open;
  }

  get activities(): Activity[] {
    return this.#open.map(({ activity }) => activity);
  }

  /** Ids are reused at once, so after any change no old sample is kept. Says if there was one. */
  refresh(nowMs: number): boolean {
    const isEnabled = this.isEnabled(nowMs) === true;
    const devices = isEnabled ? listMigDevices(this.#nvml, this.#parent) : [];
    const isSame = (device: MigDevice, n: number) =>
      device.handle.address === this.#open[n]?.handle.address;
    if (describeLayout(devices) === describeLayout(this.#open) && devices.every(isSame))
      return false;

    for (const activity of this.activities) activity.restart();
    this.#open = devices.map((device) => ({
      ...device,
      activity: device.fillsGpuInstance
        ? this.#gpm.forGpuInstance(device.facts)
        : this.#gpm.forHandle(device.handle),
    }));
    return true;
  }

  /** What compute instances share stands on the first of them alone, so that a sum counts it once. */
  read(end: WindowEnd): Slice[] {
    return this.#open.map(({ facts, handle, activity }, n) => {
      const first = this.#open.findIndex(
        (each) => each.facts.gpuInstanceId === facts.gpuInstanceId,
      );
      const own = n === first ? end : { ...end, metrics: end.metrics.filter(isOwn) };
      return joined(facts, { memory: readMemory(this.#nvml, handle), gpm: activity.read(own) });
    });
  }
}
