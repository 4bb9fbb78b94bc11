import type { Growth } from '../history/growth.ts';
import { lengthOf, type Interval } from '../history/intervals.ts';
import type { GpuUse } from '../history/jobs.ts';
import { TICK_MS } from '../history/series.ts';
import { getMetric } from '../model/metrics.ts';

export interface Leak extends Growth {
  memory: 'gpu' | 'host';
  /** An estimate, from the end of the growth on. */
  fullInMs: number;
}

/**
 * Growth is a leak if it would fill the memory within so many times its own length. An allocator
 * warms up in a job's first minute, so growth that short must be far more urgent.
 */
const HORIZON = { shortMs: 60_000, short: 5, long: 200 };

/** In percent. A job that is less busy may be loading a model or its data, which takes minutes and then stops. */
const MIN_BUSY = 10;
const BUSY = getMetric('BUSY');

function isLoading({ track }: GpuUse, { fromMs, toMs }: Interval): boolean {
  return (
    track.reader(BUSY)(Math.round(fromMs / TICK_MS), Math.round(toMs / TICK_MS)).mean < MIN_BUSY
  );
}

/** A job's memory that still grows at the end of a span, on a GPU or on the host. */
export function findLeaks(use: GpuUse, span: Interval): Leak[] {
  const logs = { gpu: use.memory, host: use.job.hostMemory };
  return (['gpu', 'host'] as const).flatMap((memory) => {
    const growth = logs[memory].findGrowth(span);
    if (!growth || isLoading(use, growth)) return [];
    return toLeak(growth, memory, logs[memory].maxBytes - growth.toBytes) ?? [];
  });
}

function toLeak(growth: Growth, memory: Leak['memory'], freeBytes: number): Leak | undefined {
  const fullInMs = (1000 * Math.max(0, freeBytes)) / growth.bytesPerSec;
  const times = lengthOf(growth) < HORIZON.shortMs ? HORIZON.short : HORIZON.long;
  return fullInMs <= times * lengthOf(growth) ? { ...growth, memory, fullInMs } : undefined;
}
