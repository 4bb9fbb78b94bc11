import { joined } from '../../base/joined.ts';
import { sanitize } from '../../base/text.ts';
import type { Verdict } from '../../insight/verdicts.ts';
import type { Device, DeviceEvent, Frame, Target } from '../../model/frame.ts';
import type { Reading } from '../../model/reading.ts';

const toKey = ({ uuid, index }: Device) => uuid ?? index;

/** The events of each GPU since the exporter started. Samplers come and go, and forget theirs. */
export class EventTally {
  readonly #byGpu = new Map<string | number, DeviceEvent[]>();

  /** Counts a window's events, and gives the device back with any fault that still stands. */
  add(device: Device): Device {
    for (const event of device.events ?? []) {
      const known = this.of(device);
      const count = event.count + (known.find(({ code }) => code === event.code)?.count ?? 0);
      const others = known.filter(({ code }) => code !== event.code);
      this.#byGpu.set(toKey(device), [...others, { ...event, count }]);
    }
    const faultEvent = this.of(device).findLast(({ isDeviceFault }) => isDeviceFault);
    return faultEvent ? { ...device, faultEvent } : device;
  }

  /** The last event of each code, counting all of that code; the latest comes last. */
  of(device: Device): DeviceEvent[] {
    return this.#byGpu.get(toKey(device)) ?? [];
  }
}

export type Labels = Record<string, string>;
/** A value that is not known makes no series. */
export type Sample = [labels: Labels, value: Reading | undefined];

export interface Family {
  name: string;
  help: string;
  /**
   * A gauge and a count are shown as they are read. A rate reads what it gains a second, and a
   * total the driver's own sum; both become counters that start at 0 and rise smoothly. A
   * lifetime is a total that starts where the driver's stands.
   */
  kind: 'gauge' | 'count' | 'rate' | 'total' | 'lifetime';
  read: (
    device: Device,
    around: { frame: Frame; tally: EventTally; judge: (target: Target) => Verdict[] },
  ) => Sample[];
}

type LabelValues = Record<string, string | number | null | undefined>;

/** To Prometheus an empty label is no label. */
export function asLabels(values: LabelValues): Labels {
  return Object.fromEntries(
    Object.entries(values)
      .map(([name, value]): [string, string] => [name, sanitize(String(value ?? ''))])
      .filter(([, value]) => value),
  );
}

/** Dozens of series share the labels of a frame's GPU or slice. */
const labelled = new WeakMap<object, Labels>();

export function buildLabels(target: Target, extra?: LabelValues): Labels {
  const owner = target.slice ?? target.device;
  const labels = labelled.get(owner) ?? ownLabels(target);
  labelled.set(owner, labels);
  return extra ? joined(labels, asLabels(extra)) : labels;
}

const ownLabels = ({ device, slice }: Target) =>
  asLabels({
    gpu: device.index,
    uuid: device.uuid,
    model: device.name,
    gpu_instance: slice?.gpuInstanceId,
    compute_instance: slice?.computeInstanceId,
    mig_profile: slice?.profile,
    mig_uuid: slice?.uuid,
  });
