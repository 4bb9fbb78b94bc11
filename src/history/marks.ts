// The marks of a host's runs: their totals by name, and the spans in which one of them held.
import { maxBy, weightedMean } from '../base/numbers.ts';
import { MAX_MARK_NAMES } from '../model/frame-limits.ts';
import { isLeaf, listTargets, processesOn, type Frame } from '../model/frame.ts';
import { getMetric } from '../model/metrics.ts';
import { valueOf } from '../model/reading.ts';
import { IntervalLog, lengthOf, type Interval } from './intervals.ts';

/** A window tells of a mark's SM activity only if the mark held for this share of it. */
const OWN_SHARE = 0.9;

const ACTIVITY = getMetric('SM_UTIL_CORRECTED');

export interface MarkTotal {
  name: string;
  count: number;
  totalMs: number;
  /** Of the windows that were its own: their length, and their SM activity weighted by that. */
  own: { ms: number; weightedActivity: number };
  /** From the last mark of its first window to its last mark, and how many came in that time. */
  repeats: (Interval & { count: number }) | undefined;
}

/** The mean of the GPUs and slices that the run's processes are on. */
function measureRunActivity({ devices }: Frame): number {
  const own = devices
    .flatMap(listTargets)
    .filter(
      (each) => isLeaf(each) && processesOn(each.device, each.slice).some(({ runId }) => runId),
    );
  return weightedMean(
    own,
    (target) => valueOf(ACTIVITY.read(target)) ?? NaN,
    () => 1,
  );
}

export class MarkLog {
  readonly totals = new Map<string, MarkTotal>();
  readonly spans = new IntervalLog<Interval & { name: string }>();

  add(frame: Frame, window: Interval): void {
    if (!frame.marks) return;
    for (const { name, count, durationMs, lastTimeMs } of frame.marks) {
      const total = this.totals.get(name) ?? {
        ...{ name, count: 0, totalMs: 0, repeats: undefined },
        own: { ms: 0, weightedActivity: 0 },
      };
      if (this.totals.size < MAX_MARK_NAMES) this.totals.set(name, total);
      total.count += count;
      total.totalMs += durationMs;
      const activity = durationMs >= OWN_SHARE * frame.durationMs ? measureRunActivity(frame) : NaN;
      if (!Number.isNaN(activity)) {
        total.own.ms += durationMs;
        total.own.weightedActivity += activity * durationMs;
      }
      if (lastTimeMs === undefined) continue;
      const toMs = window.toMs - (frame.endTimeMs - lastTimeMs);
      const { repeats } = total;
      total.repeats = repeats
        ? { fromMs: repeats.fromMs, toMs, count: repeats.count + count }
        : { fromMs: toMs, toMs, count: 0 };
    }

    const main = maxBy(frame.marks, ({ durationMs }) => durationMs);
    if (!main || main.durationMs <= lengthOf(window) / 2) return;
    const last = this.spans.all.at(-1);
    if (last?.name === main.name && last.toMs === window.fromMs) last.toMs = window.toMs;
    else this.spans.add({ name: main.name, ...window });
  }
}
