// When a GPU loses time: while it idles, and while it only spins.
import { isLeaf, listTargets, type Frame, type Target } from './frame.ts';
import { jobProcesses } from './job.ts';
import { busyPercent, waitingPercent } from './metrics/speed.ts';
import { isKnown, valueOf } from './reading.ts';

/** From this share of a window on, in percent, it is worth asking the host why. */
const LOSING_FROM = 8;

/** The share of a window that was idle, or spent waiting for a peer. */
export function lostPercent(target: Target): number | undefined {
  const busy = busyPercent(target);
  return isKnown(busy) ? 100 - busy + (valueOf(waitingPercent(target)) ?? 0) : undefined;
}

/** The jobs' processes on each GPU or slice that loses time. */
export const listLosingProcesses = ({ devices }: Frame) =>
  devices
    .flatMap(listTargets)
    .filter((target) => isLeaf(target) && (lostPercent(target) ?? 0) >= LOSING_FROM)
    .flatMap((target) => jobProcesses(target).map((process) => ({ process, target })));
