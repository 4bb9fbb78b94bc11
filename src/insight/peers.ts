// What a job's GPUs and ranks tell of each other: which is slow, and which the others wait for.
import { groupBy, maxBy, median } from '../base/numbers.ts';
import { addSamples, toFigures } from '../history/host-log.ts';
import type { GpuUse } from '../history/jobs.ts';
import type { Timeline } from '../history/timeline.ts';
import type { Track } from '../history/track.ts';
import { getMetric } from '../model/metrics.ts';
import type { Usage } from './usage.ts';
import type { Peers, Straggler } from './verdicts.ts';

/** One of a job's GPUs or slices. */
export interface JobGpu {
  timeline: Timeline;
  track: Track;
  /** Such as `3` or `0:2.0`. */
  label: string;
  uses: GpuUse[];
  usage: Usage | undefined;
  straggler: Straggler | undefined;
  /** The rank that its job waits for, which may be on another GPU. */
  awaited?: Peers['awaited'];
}

const STRAGGLES_FROM = { percent: 10, gpus: 3 };
/** A GPU with less work than this, in percent, may lower its clock to save power. */
const MIN_BUSY = 30;
/** Clocks are rounded, so that a lag of just 10% can read a little under. */
const ROUNDING = 0.05;

const [BUSY, BUSY_CLOCK] = [getMetric('BUSY'), getMetric('SM_CLOCK_BUSY')];

const nameGpu = ({ label, timeline }: JobGpu, all: readonly JobGpu[]) =>
  all.some((other) => other.timeline !== timeline) ? `${label} of ${timeline.host}` : label;

/**
 * Marks the GPUs that hold their job back. Speed is the clock while busy: ranks that wait for each
 * other all do the same work a second, and the slow one only looks the busiest.
 */
export function markStragglers(gpus: readonly JobGpu[]): void {
  const mean = ({ usage }: JobGpu, of = BUSY_CLOCK) => usage?.figures.get(of)?.mean ?? NaN;
  const working = gpus.filter(
    (gpu) => !gpu.track.target.slice && mean(gpu, BUSY) >= MIN_BUSY && mean(gpu) > 0,
  );
  for (const team of groupBy(working, ({ track }) => track.lastOk.device.name)) {
    const medianMhz = median(team.map((gpu) => mean(gpu)));
    const medianBusy = median(team.map((gpu) => mean(gpu, BUSY)));
    for (const gpu of team.length >= STRAGGLES_FROM.gpus ? team : []) {
      const slowerPercent = 100 * (1 - mean(gpu) / medianMhz);
      // One that holds the others back is the busiest. One with less work may just save power.
      const hasLessWork = mean(gpu, BUSY) < medianBusy - STRAGGLES_FROM.percent;
      if (slowerPercent + ROUNDING < STRAGGLES_FROM.percent || hasLessWork) continue;
      const reasons = gpu.usage?.speedLost?.reasons ?? [];
      gpu.straggler = {
        gpu: nameGpu(gpu, gpus),
        slowerPercent,
        gpuCount: team.length,
        medianMhz,
        reasons,
      };
    }
  }
}

/** A rank does not spin if it does so for less than this share of the time that the others do. */
const SPINS_FROM = { gpu: 0.25, cpu: 0.7 };
/** A GPU that is idle for less of the time than this is late for its own work's sake. */
const MIN_IDLE_SHARE = 0.05;

const waitingShare = ({ usage }: JobGpu) =>
  usage ? Math.max(usage.waitingMs, usage.hang?.ms ?? 0) / usage.totalMs : NaN;

const listRanks = ({ usage }: JobGpu) => groupBy(usage?.host ?? [], ({ pid }) => pid);

/** The one that spins far less than all the others, if there is just one. */
function findOddOne<T>(all: readonly T[], spin: (each: T) => number, share: number): T | undefined {
  const [least, next] = all.toSorted((a, b) => spin(a) - spin(b));
  const isKnown = all.every((each) => !Number.isNaN(spin(each)));
  return isKnown && least && next && spin(least) < share * spin(next) ? least : undefined;
}

/** The rank that the others wait for is the one that does not spin: on its GPU or, where ranks share one, on its CPU. */
export function findAwaited(gpus: readonly JobGpu[]): Peers['awaited'] {
  if (!gpus.some((gpu) => waitingShare(gpu) > 0)) return undefined;
  const gpu = gpus.length > 1 ? findOddOne(gpus, waitingShare, SPINS_FROM.gpu) : gpus[0];
  if (!gpu?.usage) return undefined;
  const ranks = listRanks(gpu);
  const host =
    gpus.length > 1
      ? maxBy(ranks, (own) => addSamples(own).lostMs)
      : findOddOne(ranks, (own) => toFigures(addSamples(own)).mainCpu, SPINS_FROM.cpu);
  if (gpus.length === 1 && !host) return undefined;
  const { pid, rank } = host?.[0] ?? gpu.uses[0]?.processes[0] ?? {};
  // Where ranks share a GPU, its work is no sign of one of them.
  const isWorking = gpus.length > 1 && !gpu.usage.held;
  const isBusy = gpu.usage.busyMs > (1 - MIN_IDLE_SHARE) * gpu.usage.totalMs;
  return { gpu: nameGpu(gpu, gpus), pid, rank, host: isBusy ? undefined : (host ?? []), isWorking };
}

export const comparePeers = (gpus: readonly JobGpu[]): Peers => ({
  straggler: maxBy(gpus, ({ straggler }) => straggler?.slowerPercent ?? 0)?.straggler,
  awaited: gpus.find(({ awaited }) => awaited)?.awaited,
});
