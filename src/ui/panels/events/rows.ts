// What happened on a host: the report's events, with each job's start and end.
import { memoize } from '../../../base/memoize.ts';
import { groupBy } from '../../../base/numbers.ts';
import { formatLength } from '../../../base/units.ts';
import { lengthOf, type Interval } from '../../../history/intervals.ts';
import { TICK_MS } from '../../../history/series.ts';
import type { Timeline } from '../../../history/timeline.ts';
import { summarizeJobs, type JobSummary } from '../../../insight/jobs.ts';
import {
  explainEvent,
  findEvents,
  listLabels,
  type Event,
} from '../../../insight/report/events.ts';
import { targetLabel, type Target } from '../../../model/frame.ts';
import type { Mark } from '../../chart/time-axis.ts';
import type { Host } from '../../feeds/feed.ts';
import type { Style } from '../../text/theme.ts';
import { nameJobInFull } from '../gpus/state-words.ts';

export interface EventRow extends Interval {
  key: string;
  kind: string;
  /** Is worked out only for the rows in view. */
  describe: () => string;
  /** The GPUs and slices that it happened to. None, for the host's own. */
  targets: Target[];
}

interface Look {
  style: Style;
  /** On the time axis: for as long as it lasted, or where it began. */
  sign?: string;
  lasts?: boolean;
}

/** The least serious first, since a later mark covers an earlier one. */
const LOOKS: Partial<Record<string, Look>> = {
  stall: { style: 'amber', sign: '═', lasts: true },
  hang: { style: 'red', sign: '═', lasts: true },
  'memory-growth': { style: 'amber' },
  end: { style: 'dim', sign: '▼' },
  start: { style: 'good', sign: '▲' },
  error: { style: 'danger', sign: '!' },
  fault: { style: 'danger', sign: '!' },
};

export const getLook = ({ kind }: EventRow): Look => LOOKS[kind] ?? { style: 'dim' };

/** Like events of several GPUs are one if they begin within this time. */
const AT_ONCE_MS = 3000;
/** A shorter gap may only be the seconds that a recorder has not yet written. */
const MIN_GAP_MS = 15_000;
/** What builds up slowly, such as throttling, is looked for this often. */
const REFRESH_MS = 30_000;

function listJobEvents(job: JobSummary): Omit<EventRow, 'key'>[] {
  const uses = job.gpus.flatMap((gpu) => gpu.uses);
  const at = (kind: string, atMs: number, verb: string) => ({
    ...{ kind, fromMs: atMs, toMs: atMs, describe: () => `${verb} ${nameJobInFull(job)}` },
    targets: job.gpus.map(({ track }) => track.lastOk),
  });
  return [
    uses.some(({ isOlder }) => isOlder)
      ? []
      : at('start', Math.min(...uses.map(({ fromMs }) => fromMs)), 'started'),
    uses.every(({ isOver }) => isOver)
      ? at('end', Math.max(...uses.map(({ toMs }) => toMs)), 'ended')
      : [],
  ].flat();
}

const labelTarget = ({ device, slice }: Target) => targetLabel(device.index, slice);

/** The result may outlive its search, so it must hold nothing else of that. */
const describeLater = (event: Event) => memoize(() => explainEvent(event).text);

/** The latest first. A stall that is among the earlier rows keeps the cause that was found for it. */
function findRows(timeline: Timeline, earlier: readonly EventRow[] = []): EventRow[] {
  const uses = timeline.jobs.all.flatMap((job) => job.uses);
  const jobs = summarizeJobs(uses.map((use) => ({ timeline, use, usage: undefined })));
  const devices = timeline.tracks.map(({ lastOk: target, seen }) => ({
    ...{ label: labelTarget(target), hostLabel: '' },
    subject: { timeline, target, ...seen },
  }));
  // With no length, no stragglers are looked for. That is expensive, and the verdicts name them.
  const found = findEvents({ hosts: [timeline], devices, jobs, lengthMs: 0, offsetOf: () => 0 });
  const listed = found.filter(
    (event) => event.kind !== 'process' && (event.kind !== 'gap' || lengthOf(event) >= MIN_GAP_MS),
  );
  const rows: Omit<EventRow, 'key'>[] = jobs.flatMap(listJobEvents);
  for (const alike of groupBy(listed, ({ kind, text }) =>
    kind === 'error' || kind === 'fault' ? text : kind,
  )) {
    let last: (typeof rows)[number] | undefined;
    for (const event of alike) {
      const { kind, fromMs, toMs, device } = event;
      if (!last || fromMs - last.fromMs > AT_ONCE_MS) {
        const describe = describeLater({ ...event, device: undefined });
        rows.push((last = { kind, describe, fromMs, toMs, targets: [] }));
      }
      if (device) last.targets.push(device.subject.target);
    }
  }
  const stalls = new Map(earlier.flatMap((row) => (row.kind === 'stall' ? [[row.key, row]] : [])));
  return rows
    .map((row) => {
      const key = `${row.kind} ${row.fromMs} ${row.targets.map(labelTarget).join()}`;
      const known = stalls.get(key);
      return { key, ...row, describe: (known?.toMs === row.toMs ? known : row).describe };
    })
    .sort((a, b) => b.fromMs - a.fromMs);
}

/** Changes whenever something sudden has happened, and otherwise now and then. */
function summarizeChanges({ tracks, jobs, gaps, endMs }: Timeline, urgent: string): string {
  const counts = tracks.map(
    ({ detector, events, faults }) =>
      `${detector.stalls.all.at(-1)?.toMs} ${events.at(-1)?.atMs} ${faults.within(endMs - 1, endMs).length}`,
  );
  return [
    urgent,
    Math.floor(endMs / REFRESH_MS),
    jobs.all.at(-1)?.serial,
    jobs.open.length,
    gaps.all.length,
    counts,
  ].join();
}

/** A long past takes long to search, so the next search waits for this many times as long, up to the limit. */
const WAIT = { times: 500, maxMs: 60_000 };

const cache = new WeakMap<Timeline, { changes: string; rows: EventRow[]; dueMs: number }>();

export const getEventTimeline = (host: Host) => host.whole?.timeline ?? host.timeline;

/** A replay has those of its whole recording. `urgent` names the present verdicts that are events too. */
export function listEvents(host: Host, urgent: string): EventRow[] {
  const timeline = getEventTimeline(host);
  const changes = summarizeChanges(timeline, host.whole ? String(timeline.endMs) : urgent);
  const last = cache.get(timeline);
  if (!last || (last.changes !== changes && (host.whole ?? timeline.endMs >= last.dueMs))) {
    const startMs = performance.now();
    const rows = findRows(timeline, last?.rows);
    const waitMs = Math.min(WAIT.maxMs, WAIT.times * (performance.now() - startMs));
    cache.set(timeline, { changes, rows, dueMs: timeline.endMs + waitMs });
  }
  const rows = cache.get(timeline)?.rows ?? [];
  // A paused view does not know what has happened since.
  return host.whole ? rows : rows.filter(({ fromMs }) => fromMs <= host.endMs);
}

/** The moment on screen, on the timeline of the events. */
export const findMoment = (host: Host) =>
  host.whole?.timeline.timeAt(host.timeline.wallTimeAt(host.atMs)) ?? host.atMs;

/** Something that lasted is shown at its end, or this far into it, where its verdict has come. */
const MAX_INTO_MS = 45_000;

/** How far it is from the moment on screen to that of an event. */
export function measureDistance({ kind, fromMs, toMs }: EventRow, host: Host): number {
  // A job's start and its end are shown from within its life.
  const nudgeMs = { start: TICK_MS, end: -1000 }[kind] ?? 0;
  const atMs = Math.min(toMs, fromMs + MAX_INTO_MS) + nudgeMs;
  return atMs - findMoment(host);
}

export function describeEvent(row: EventRow, hasSeveralGpus: boolean): string {
  const place =
    hasSeveralGpus &&
    row.targets.length > 0 &&
    `GPU ${listLabels([...new Set(row.targets.map(labelTarget))])}: `;
  const length =
    getLook(row).lasts && lengthOf(row) > 0 ? ` for ${formatLength(lengthOf(row))}` : '';
  // The length comes early, where a narrow list still shows it.
  return `${place || ''}${row.describe().replace(/^(stalled|(maybe )?hung)/, `$1${length}`)}`;
}

/** Those of one GPU or slice, or of all. A slice has its GPU's too, and a GPU its slices'. */
export function listMarks(
  rows: readonly EventRow[],
  of: Target | undefined,
  shiftMs: number,
): Mark[] {
  const isOwn = (target: Target) =>
    !of ||
    (target.device.index === of.device.index &&
      (!of.slice || !target.slice || labelTarget(target) === labelTarget(of)));
  return Object.entries(LOOKS).flatMap(([name, look]) =>
    rows.flatMap(({ kind, targets, fromMs, toMs }) =>
      kind === name && look?.sign && targets.some(isOwn)
        ? {
            fromMs: fromMs + shiftMs,
            toMs: (look.lasts ? toMs : fromMs) + shiftMs,
            sign: look.sign,
            style: look.style,
          }
        : [],
    ),
  );
}
