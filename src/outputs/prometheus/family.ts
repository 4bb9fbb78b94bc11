import { joined } from '../../base/joined.ts';
import { printable } from '../../base/text.ts';
import type { Verdict } from '../../insight/verdicts.ts';
import type { Device, Frame, Target } from '../../model/frame.ts';
import type { Reading } from '../../model/reading.ts';
import type { EventTally } from './event-tally.ts';

export type Labels = Record<string, string>;
/** A value that is not known makes no series. */
export type Sample = [labels: Labels, value: Reading | undefined];

export interface Family {
  name: string;
  help: string;
  /**
   * A gauge and a count are shown as they are read. A rate reads what it gains a second, and a
   * total the driver's own sum; both become counters that start at 0 and rise smoothly.
   */
  kind: 'gauge' | 'count' | 'rate' | 'total';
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
      .map(([name, value]): [string, string] => [name, printable(String(value ?? ''))])
      .filter(([, value]) => value),
  );
}

/** Dozens of series share the labels of a frame's GPU or slice. */
const labelled = new WeakMap<object, Labels>();

export function labelsOf(target: Target, extra?: LabelValues): Labels {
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
