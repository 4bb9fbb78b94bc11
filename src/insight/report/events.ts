// What happened in a recording, and when.
import { clamp, groupBy, median, sumBy } from '../../base/numbers.ts';
import { compareNaturally, plural, truncate } from '../../base/text.ts';
import { formatBytes, formatLength } from '../../base/units.ts';
import { intersect, lengthOf, type Interval } from '../../history/intervals.ts';
import type { GpuUse } from '../../history/jobs.ts';
import { TICK_MS } from '../../history/series.ts';
import { HUNG_FROM_MS, STALL } from '../../history/stalls.ts';
import type { Timeline } from '../../history/timeline.ts';
import { isSameSlice } from '../../model/frame.ts';
import { describeOwner, isDesktop, userName } from '../../model/job.ts';
import { describeThrottle } from '../../model/throttle.ts';
import { describeCause, nameLine } from '../cause-text.ts';
import { findCause, type Cause } from '../causes.ts';
import { summarizeJobs, type JobSummary } from '../jobs.ts';
import { findLeaks } from '../leaks.ts';
import { measureSpeedLost, type Subject } from '../subject.ts';
import { HELD_IDLE_FROM_MS, measureSpan, spanAfterStartup } from '../usage.ts';

/** A GPU or slice, as an event names it. */
export interface Place {
  label: string;
  hostLabel: string;
  subject: Subject;
}

/** At a time of its host's timeline. A moment has no length. */
interface Found extends Interval {
  text: string;
  /** What to do about it, or what it may lead to. */
  advice?: string | undefined;
  /** The name of a mark. */
  mark?: string;
  /** Of a stall. */
  cause?: Cause;
  /** Of a stall, until `explainEvent` has found its cause, which is expensive. */
  unexplained?: GpuUse | undefined;
  /** Of a process. */
  pid?: number;
  /** Of an error: whether it is the GPU's fault, and not the program's. */
  isDeviceFault?: boolean;
}

export interface Event extends Found {
  kind: keyof typeof OF_A_DEVICE | keyof typeof OF_A_HOST | 'straggler';
  host: Timeline;
  device: Place | undefined;
  /** Its start in the report, and by the wall clock. */
  offsetMs: number;
  timeMs: number;
}

const MAX_OF_A_KIND = 100;
const MAX_COMMAND_LENGTH = 100;

const moment = (atMs: number) => ({ fromMs: atMs, toMs: atMs });
const toInterval = ({ fromMs, toMs }: Interval) => ({ fromMs, toMs });
const longest = <T extends Interval>(spans: readonly T[]) =>
  spans.toSorted((a, b) => lengthOf(b) - lengthOf(a)).slice(0, MAX_OF_A_KIND);

/** The wall clock where something begins, which is after any jump at that moment. */
export const wallTimeFrom = (host: Timeline, fromMs: number) =>
  host.wallTimeAt(fromMs + TICK_MS) - TICK_MS;

const workingSpan = (use: GpuUse) => ({
  fromMs: spanAfterStartup(use).fromMs,
  toMs: use.lastWorkMs ?? 0,
});

/** Where a job stopped working for good, and yet kept the GPU. */
function findIdleEnd({ lastWorkMs = Infinity, toMs, isOver }: GpuUse): Found[] {
  const text = `stopped working, and was ${isOver ? 'held idle until its job left' : 'still held idle when last measured'}`;
  return toMs - lastWorkMs >= HELD_IDLE_FROM_MS ? [{ fromMs: lastWorkMs, toMs, text }] : [];
}

/** Jobs that share a GPU share its stalls, so of those that overlap only the longest stay counts. */
function withoutOverlaps(uses: readonly GpuUse[]): GpuUse[] {
  const kept: GpuUse[] = [];
  for (const use of uses
    .filter(({ job, bytes }) => job.launch ?? bytes)
    .sort((a, b) => lengthOf(b) - lengthOf(a)))
    if (
      use.sharedMs === 0 ||
      kept.every((other) => lengthOf(intersect(other, use)) < lengthOf(use) / 2)
    )
      kept.push(use);
  return kept;
}

export function explainEvent(event: Event): Event {
  const [use, stall] = [event.unexplained, toInterval(event)];
  if (!use) return event;
  // Samples that were merged over several stalls say nothing of one.
  const own = use.host
    .within(stall, [stall])
    .filter((sample) => lengthOf(intersect(sample, stall)) > lengthOf(sample) / 2);
  const cause = findCause(own, (100 * lengthOf(stall)) / lengthOf(spanAfterStartup(use)));
  const { label, text, advice } = describeCause(cause);
  const at = cause.lines[0] ? `, at ${nameLine(cause.lines[0])}` : '';
  const explained = `${event.text}${label && `: ${text}`}${at}`;
  return { ...event, text: explained, advice, cause, unexplained: undefined };
}

function findStalls(uses: readonly GpuUse[]): Found[] {
  return withoutOverlaps(uses).flatMap((use) => [
    ...longest(use.track.detector.stalls.all.map((stall) => intersect(stall, workingSpan(use))))
      .filter((stall) => lengthOf(stall) >= STALL.fromMs)
      .map((stall) => ({ text: 'stalled', unexplained: use, ...stall })),
    ...findIdleEnd(use),
  ]);
}

/** With those that are too short to be listed. */
export function countStalls(uses: readonly GpuUse[], range: Interval) {
  const parts = withoutOverlaps(uses).flatMap((use) => [
    use.track.detector.stalls.total(intersect(workingSpan(use), range)),
    ...findIdleEnd(use)
      .map((end) => lengthOf(intersect(end, range)))
      .map((totalMs) => ({ count: Math.sign(totalMs), totalMs })),
  ]);
  return {
    count: sumBy(parts, ({ count }) => count),
    totalMs: sumBy(parts, ({ totalMs }) => totalMs),
  };
}

function findHangs(uses: readonly GpuUse[]): Found[] {
  return withoutOverlaps(uses).flatMap((use) =>
    use.track.detector.hangs.all
      .map((hang) => ({
        ...intersect(hang, use),
        text: hang.isSuspected
          ? 'maybe hung: fully busy at next to no power'
          : 'hung, waiting for a peer',
      }))
      .filter((hang) => lengthOf(hang) >= HUNG_FROM_MS),
  );
}

const findGrowths = (uses: readonly GpuUse[]): Found[] =>
  longest(uses).flatMap((use) =>
    findLeaks(use, spanAfterStartup(use)).map((leak) => ({
      ...toInterval(leak),
      text: `${leak.memory === 'host' ? 'host ' : ''}memory kept growing, from ${formatBytes(leak.fromBytes)} to ${formatBytes(leak.toBytes)}`,
    })),
  );

const getTrack = ({ timeline, target }: Subject) => timeline.getTrack(target);

function findProcessEvents({
  timeline,
  target: { device, slice },
  fromMs,
  toMs,
}: Subject): Found[] {
  const lives = (timeline.getTrack({ device })?.processes.within(fromMs, toMs) ?? []).filter(
    ({ value: { process } }) =>
      !isDesktop(process, device) && (slice ? isSameSlice(process.slice, slice) : !process.slice),
  );
  const events = longest(lives).flatMap(({ value: { process }, ...life }) => {
    const { pid, command } = process;
    const about = [userName(process), describeOwner(process)].filter(Boolean).join(', ');
    const name = `${truncate(command ?? `PID ${pid}`, MAX_COMMAND_LENGTH)}${about && ` (${about})`}`;
    return [
      ...(life.isOlder ? [] : [{ ...moment(life.fromMs), text: `started: ${name}`, pid }]),
      ...(life.isOver ? [{ ...moment(life.toMs), text: `ended: ${name}`, pid }] : []),
    ];
  });
  // Where one follows another, the end comes first.
  return events.sort((a, b) => a.text.localeCompare(b.text));
}

const OF_A_DEVICE = {
  fault: (subject) =>
    (getTrack(subject)?.faults.within(0, Infinity) ?? []).map((fault) => ({
      ...toInterval(fault),
      text: `${fault.value.meaning}${fault.isOlder ? ', from the first window' : ''}`,
      advice: fault.value.remedy?.(subject.target.device),
      isDeviceFault: true,
    })),

  error: (subject) =>
    (getTrack(subject)?.events ?? []).map(({ atMs, event }) => ({
      ...moment(atMs),
      text: `${event.name}: ${event.meaning}`,
      advice: event.remedy,
      isDeviceFault: event.isDeviceFault,
    })),

  stall: (_, uses) => longest(findStalls(uses)),

  throttling: (subject) =>
    longest(getTrack(subject)?.detector.throttlings ?? []).map(({ fromMs, toMs, reasons }) => {
      const lost = measureSpeedLost({ ...subject, fromMs, toMs });
      const clock = lost ? ` to ${lost.busyMhz.toFixed(0)} of ${lost.topMhz.toFixed(0)} MHz` : '';
      return { fromMs, toMs, text: `throttled${clock} (${describeThrottle([...reasons].sort())})` };
    }),

  hang: (_, uses) => longest(findHangs(uses)),

  'memory-growth': (_, uses) => findGrowths(uses),

  process: findProcessEvents,

  presence: ({ fromMs, toMs, timeline }) => [
    ...(fromMs > 0 ? [{ ...moment(fromMs), text: 'first appears in the recording' }] : []),
    ...(toMs < timeline.endMs ? [{ ...moment(toMs), text: 'is gone from the recording' }] : []),
  ],
} satisfies Record<string, (subject: Subject, uses: GpuUse[]) => Found[]>;

/** A smaller step of the wall clock is not worth telling. */
const MIN_JUMP_MS = 2000;

const OF_A_HOST = {
  // One name alone tells no phases apart.
  mark: ({ marks }) =>
    longest(marks.totals.size > 1 ? marks.spans.all : []).map((span) => ({
      ...toInterval(span),
      text: `mark: ${span.name}`,
      mark: span.name,
    })),
  gap: ({ gaps }) =>
    longest(gaps.all).map((gap) => ({ ...gap, text: 'a gap: nothing was recorded' })),
  clock: ({ jumps }) =>
    jumps
      .filter(({ byMs }) => Math.abs(byMs) >= MIN_JUMP_MS)
      .map(({ atMs, byMs }) => ({
        ...moment(atMs),
        text: `the time jumps ${byMs < 0 ? 'back' : 'ahead'} by ${formatLength(Math.abs(byMs))}`,
      })),
} satisfies Record<string, (host: Timeline) => Found[]>;

/** Stragglers are looked for in so many parts of a recording, each at least this long. */
const PARTS = { max: 200, ms: 10_000 };

interface Recorded {
  hosts: Timeline[];
  devices: Place[];
  jobs: JobSummary[];
  lengthMs: number;
  offsetOf: (host: Timeline) => number;
}

/** When each GPU held its job back, by its subject's track. */
function findStraggling({ jobs, lengthMs, offsetOf }: Recorded) {
  const count = clamp(Math.floor(lengthMs / PARTS.ms), 1, PARTS.max);
  const gpus = jobs.flatMap((job) => (job.gpus.length > 2 ? job.gpus : []));
  const found = new Map<unknown, (Interval & { percents: number[] })[]>();
  for (let part = 0; part < count; part++) {
    const spanOn = (host: Timeline) => {
      const [fromMs = 0, toMs = 0] = [part, part + 1].map(
        (n) => (lengthMs * n) / count - offsetOf(host),
      );
      return { fromMs: Math.max(0, fromMs), toMs };
    };
    const measured = gpus.flatMap(({ timeline, track, uses }) =>
      uses.flatMap((use) => {
        const span = intersect(spanOn(timeline), use);
        return lengthOf(span) > 0
          ? { timeline, use, usage: measureSpan({ timeline, target: track.lastOk, ...span }) }
          : [];
      }),
    );
    for (const { timeline, track, straggler } of summarizeJobs(measured).flatMap(
      (job) => job.gpus,
    )) {
      if (!straggler) continue;
      const [span, own] = [spanOn(timeline), found.get(track) ?? []];
      found.set(track, own);
      const last = own.at(-1);
      // A pause of the whole job does not end it.
      if (last && span.fromMs - last.toMs <= 3.5 * lengthOf(span)) last.toMs = span.toMs;
      else own.push({ ...span, percents: [] });
      own.at(-1)?.percents.push(straggler.slowerPercent);
    }
  }
  return (subject: Subject): Found[] =>
    (found.get(getTrack(subject)) ?? []).map((span) => ({
      ...toInterval(span),
      text: `straggled, ${Math.round(median(span.percents))}% slower than the median of its job's GPUs`,
    }));
}

/** By time, and without the causes of stalls. */
export function findEvents(recorded: Recorded): Event[] {
  const place = (kind: string, all: Found[], host: Timeline, device?: Place) =>
    all.map((found): Event => ({
      offsetMs: recorded.offsetOf(host) + found.fromMs,
      timeMs: wallTimeFrom(host, found.fromMs),
      ...{ kind: kind as Event['kind'], host, device },
      ...found,
    }));
  const ofDevices = Object.entries({ ...OF_A_DEVICE, straggler: findStraggling(recorded) });
  const gpus = recorded.jobs.flatMap((job) => job.gpus);
  return [
    ...recorded.hosts.flatMap((host) =>
      Object.entries(OF_A_HOST).flatMap(([kind, find]) => place(kind, find(host), host)),
    ),
    ...recorded.devices.flatMap((device) => {
      const { subject } = device;
      const own = getTrack(subject);
      const uses = gpus.flatMap((gpu) => (gpu.track === own ? gpu.uses : []));
      return ofDevices.flatMap(([kind, find]) =>
        place(kind, find(subject, uses), subject.timeline, device),
      );
    }),
  ].sort((a, b) => a.offsetMs - b.offsetMs);
}

const MAX_HOSTS_NAMED = 3;

/** `0–4, 6`. */
export function listLabels(given: readonly string[]): string {
  const labels = given.toSorted(compareNaturally);
  const follows = (n: number) => Number(labels[n]) === Number(labels[n - 1]) + 1;
  const list = labels.map((label, n) => {
    if (follows(n)) return follows(n + 1) ? '' : `–${label}`;
    return n > 0 ? `, ${label}` : label;
  });
  return list.join('');
}

/** `GPU 3`, `GPUs 0–4, 6` or `node1 GPU 0; node2 GPU 0`. */
export function namePlaces(places: readonly Omit<Place, 'subject'>[]): string {
  const hosts = groupBy([...new Set(places)], ({ hostLabel }) => hostLabel);
  if (hosts.length > MAX_HOSTS_NAMED)
    return `${plural(hosts.flat().length, 'GPU')} on ${hosts.length} hosts`;
  const name = (own: (typeof hosts)[number]) =>
    `${own[0].hostLabel} ${own.length > 1 ? 'GPUs' : 'GPU'} ${listLabels(own.map(({ label }) => label))}`;
  return hosts.map((own) => name(own).trimStart()).join('; ');
}
