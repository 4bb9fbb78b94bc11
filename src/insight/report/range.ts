// A report on a range of timelines that are already in memory, such as the screen's, which keep no frames.
import { compareNaturally } from '../../base/text.ts';
import { HOUR_MS } from '../../base/units.ts';
import { intersect, IntervalLog, lengthOf, type Interval } from '../../history/intervals.ts';
import { addHours, type Hours } from '../../history/jobs.ts';
import type { Timeline } from '../../history/timeline.ts';
import type { Precision } from '../../model/cards.ts';
import { forPrecision } from '../../model/metrics.ts';
import { summarizeJobs, type JobSummary } from '../jobs.ts';
import { measureSpan, measureUse } from '../usage.ts';
import { explainEvent, findEvents } from './events.ts';
import { MAIN_METRICS, reportOnDevices, sumByUser, type Report } from './report.ts';

export interface RangeRequest {
  name: string;
  timelines: readonly Timeline[];
  /** In Unix time. */
  fromTimeMs: number;
  toTimeMs: number;
  precision: Precision | undefined;
}

/** A report sums energy and gaps from a timeline's start, so this one has only those of the range. */
function clip(timeline: Timeline, range: Interval): Timeline {
  const query: Timeline['query'] = (target, measure, span, columns) =>
    timeline.query(target, measure, (columns ?? 1) > 1 ? span : intersect(span, range), columns);
  const gaps = new IntervalLog();
  for (const gap of timeline.gaps.all.map((each) => intersect(each, range)))
    if (lengthOf(gap) > 0) gaps.add(gap);
  return new Proxy(timeline, {
    get(_, key) {
      const value: unknown =
        key === 'query' ? query : key === 'gaps' ? gaps : Reflect.get(timeline, key);
      return typeof value === 'function' ? (value.bind(timeline) as unknown) : value;
    },
  });
}

/** Jobs that shared a GPU have its time in equal parts, since the split by process is kept only in total. */
function countHours({ gpus }: JobSummary, rangeOf: (timeline: Timeline) => Interval): Hours {
  const parts = gpus.flatMap(({ timeline, track, uses }) =>
    uses.map((use) => {
      const span = intersect(use, rangeOf(timeline));
      const { totalMs = 0, busyMs = 0 } =
        measureSpan({ timeline, target: track.lastOk, ...span }) ?? {};
      const others = timeline.jobs
        .usesAt(span.toMs, Infinity)
        .filter((each) => each.track === track);
      const perMs = 1 / HOUR_MS / Math.max(1, others.length);
      return { held: totalMs * perMs, used: busyMs * perMs, idle: (totalMs - busyMs) * perMs };
    }),
  );
  return addHours(parts);
}

/** Undefined where the range holds no window. */
export function reportOnRange(request: RangeRequest): Report | undefined {
  const { name, timelines, fromTimeMs, toTimeMs, precision } = request;
  const ranges = new Map(
    timelines.flatMap((timeline): [Timeline, Interval][] => {
      const wanted = { fromMs: timeline.timeAt(fromTimeMs), toMs: timeline.timeAt(toTimeMs) };
      const range = intersect(wanted, { fromMs: 0, toMs: timeline.endMs });
      return lengthOf(range) > 0 ? [[clip(timeline, range), range]] : [];
    }),
  );
  const hosts = [...ranges.keys()].sort((a, b) => compareNaturally(a.host, b.host));
  if (hosts.length === 0) return undefined;
  const rangeOf = (host: Timeline) => ranges.get(host) ?? { fromMs: 0, toMs: 0 };
  const startOf = (host: Timeline) => host.wallTimeAt(rangeOf(host).fromMs);
  const startTimeMs = Math.min(...hosts.map(startOf));
  const offsetOf = (host: Timeline) => startOf(host) - startTimeMs - rangeOf(host).fromMs;
  const lengthMs = Math.max(...hosts.map((host) => offsetOf(host) + rangeOf(host).toMs));
  const metrics = forPrecision(MAIN_METRICS, precision);

  const measured = hosts.flatMap((timeline) =>
    timeline.jobs.all
      .flatMap(({ uses }) => uses)
      .filter((use) => lengthOf(intersect(use, rangeOf(timeline))) > 0)
      .map((use) => ({
        timeline,
        use,
        usage: measureUse(timeline, use, metrics, intersect(use, rangeOf(timeline))),
      })),
  );
  const jobs = summarizeJobs(measured)
    .map((job) => ({ ...job, hours: countHours(job, rangeOf) }))
    .sort((a, b) => b.hours.held - a.hours.held);
  const { devices, gpus, usage } = reportOnDevices(hosts, jobs, metrics, offsetOf, rangeOf);
  const events = findEvents({ hosts, devices, jobs, lengthMs, offsetOf }).flatMap((event) => {
    const range = rangeOf(event.host);
    if (event.kind === 'presence' || event.toMs < range.fromMs || event.fromMs > range.toMs)
      return [];
    const part = intersect(event, range);
    const laterMs = part.fromMs - event.fromMs;
    return {
      ...explainEvent(event),
      ...part,
      offsetMs: event.offsetMs + laterMs,
      timeMs: event.timeMs + laterMs,
    };
  });
  return {
    ...{
      name,
      hosts,
      startTimeMs,
      lengthMs,
      offsetOf,
      precision,
      metrics,
      jobs,
      devices,
      gpus,
      events,
    },
    endTimeMs: Math.max(...hosts.map((host) => host.wallTimeAt(rangeOf(host).toMs))),
    chosen: undefined,
    runs: [],
    usage,
    users: sumByUser(jobs, []),
    notes: [
      "Saved from the screen, whose history is coarser further back. A job's start, length and peak memory are of its whole life",
    ],
  };
}
