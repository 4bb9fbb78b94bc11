// How a sliced GPU gets figures from its slices.
import { sumBy } from '../base/numbers.ts';
import { isMig, type Device, type Target } from './frame.ts';
import { isKnown, valueOf } from './reading.ts';

/** What is measured to know a target: itself, or the slices of a GPU with no figures of its own. */
export function measuredParts(target: Target): Target[] {
  const { device, slice } = target;
  if (slice || isKnown(device.gpm) || !device.slices.some(isMig)) return [target];
  return device.slices.map((each) => ({ device, slice: each }));
}

/** A slice is as much of its GPU as it has of the SMs, or else of the memory. */
export function shareOfGpu({ device, slice }: Target): number {
  if (!slice) return 1;
  const bySms = isKnown(slice.smCount);
  const size = ({ smCount, memory }: Pick<Device, 'smCount' | 'memory'>) =>
    valueOf(bySms ? smCount : memory.totalBytes) ?? 0;
  return (
    size(slice) / Math.max(size(device), sumBy(device.slices, size)) || 1 / device.slices.length
  );
}

/** Rates of slices add up, and their shares combine by their size. NaN if any is unknown. */
export function combineSlices(
  parts: readonly Target[],
  read: (part: Target, n: number) => number | undefined,
  how: 'mean' | 'sum' = 'mean',
): number {
  if (how === 'sum') return sumBy(parts, (part, n) => read(part, n) ?? NaN);
  return (
    sumBy(parts, (part, n) => (read(part, n) ?? NaN) * shareOfGpu(part)) / sumBy(parts, shareOfGpu)
  );
}
