// Each job with its figures and verdicts, for the present moment or for a whole recording.
import { memoizeEach } from '../base/memoize.ts';
import { groupBy, sumBy } from '../base/numbers.ts';
import { compareNaturally } from '../base/text.ts';
import { lengthOf, type Interval } from '../history/intervals.ts';
import { addHours, type GpuUse, type Hours } from '../history/jobs.ts';
import type { Cursor, Timeline } from '../history/timeline.ts';
import type { Track } from '../history/track.ts';
import { listTargets, targetLabel, type Process, type Run } from '../model/frame.ts';
import { describeOwner, DESKTOP_BUSY_BELOW, nameJob, userName } from '../model/job.ts';
import { getMetric, type Metric } from '../model/metrics.ts';
import { valueOf } from '../model/reading.ts';
import { measuredParts } from '../model/slices.ts';
import { comparePeers, findAwaited, markStragglers, type JobGpu } from './peers.ts';
import { queryColumns, type Subject } from './subject.ts';
import {
  addUsages,
  listHostSamples,
  measureSpan,
  measureUse,
  spanAfterStartup,
  type Usage,
} from './usage.ts';
import { IDLE, judge, type Verdict } from './verdicts.ts';

export type { JobGpu } from './peers.ts';

/** A job's stay on one GPU or slice, and what it came to. */
interface MeasuredUse {
  timeline: Timeline;
  use: GpuUse;
  usage: Usage | undefined;
  /** The span of a usage that was measured without what the job did on the host. */
  unexplained?: Interval | undefined;
}

type Parts = [MeasuredUse, ...MeasuredUse[]];

export interface JobSummary {
  /** The same from moment to moment, and unique among all hosts. */
  key: string;
  /** A Slurm job's number, a pod's UID, or the PID of its first process. */
  id: string;
  label: string;
  /** Null where its processes cannot be seen. */
  user: string | null;
  uid: number | undefined;
  command: string | null;
  /** Its Slurm job, pod or container, where it has one. */
  owner: string | undefined;
  run: Run | undefined;
  hosts: string[];
  gpus: JobGpu[];
  /** In Unix time. The start is that of its first process, which may be before it was first seen. */
  startTimeMs: number;
  endTimeMs: number;
  isRunning: boolean;
  /** From its start until it worked steadily. Undefined where that was not seen. */
  startupMs: number | undefined;
  /** The figures include the work of other jobs. */
  isShared: boolean;
  hours: Hours;
  usage: Usage | undefined;
  verdicts: Verdict[];
  /** Its worker processes, in the latest window. Undefined while they are not read. */
  workers: { count: number; cpuPercent: number } | undefined;
  /** What it was made from. */
  parts: Parts;
}

/** Present verdicts are of at least this long. Less could not tell a slow loader from one pause. */
export const NOW_MS = 10_000;

/** A process that is older than this when it takes a GPU, such as a notebook's, was not starting up. */
const MAX_WAIT_FOR_GPU_MS = 600_000;

const [BUSY, WAITING] = [getMetric('BUSY'), getMetric('WAITING')];

const labelTrack = ({ target: { device, slice } }: Track) => targetLabel(device.index, slice);

function addHostSamples(part: MeasuredUse): MeasuredUse {
  const { timeline, use, usage, unexplained } = part;
  if (!usage || !unexplained) return part;
  return { timeline, use, usage: { ...usage, host: listHostSamples(use, unexplained) } };
}

/** With its causes, if it was measured without. */
export const explainJob = ({ parts }: Pick<JobSummary, 'parts'>) =>
  summarizeJob(parts.map(addHostSamples) as Parts);

function summarizeJob(measured: Parts): JobSummary {
  const [{ timeline, use: firstUse }] = measured;
  const { process, launch, run } = firstUse.job;
  const hosts = [...new Set(measured.map((each) => each.timeline.host))];
  const gpus = groupBy(measured, ({ use }) => use.track)
    .map((own): JobGpu => ({
      timeline: own[0].timeline,
      track: own[0].use.track,
      label: labelTrack(own[0].use.track),
      uses: own.map(({ use }) => use),
      usage: addUsages(own.map(({ usage }) => usage)),
      straggler: undefined,
    }))
    .sort(
      (a, b) =>
        compareNaturally(a.timeline.host, b.timeline.host) || compareNaturally(a.label, b.label),
    );
  markStragglers(gpus);
  const awaited = findAwaited(gpus);
  for (const gpu of gpus) gpu.awaited = awaited;

  const wallTimes = (read: (use: GpuUse) => number | undefined) =>
    measured.flatMap((each) => {
      const timeMs = read(each.use);
      return timeMs === undefined || Number.isNaN(timeMs) ? [] : each.timeline.wallTimeAt(timeMs);
    });
  const firstSeenMs = Math.min(...wallTimes(({ fromMs }) => fromMs));
  const startTimeMs = Math.min(
    firstSeenMs,
    ...wallTimes(({ job }) => job.startMs).filter((ms) => ms > 0),
  );
  const jobs = [...new Set(measured.map(({ use }) => use.job))];
  // A job that was at work before the first look has later stays too, whose start says nothing of its own.
  const isStartSeen = jobs.every(
    ({ uses: [first] }) => !first?.isOlder || first.workStartMs !== undefined,
  );
  const workStartMs = isStartSeen ? Math.min(...wallTimes((use) => use.workStartMs)) : Infinity;
  const startupFromMs = firstSeenMs - startTimeMs > MAX_WAIT_FOR_GPU_MS ? firstSeenMs : startTimeMs;
  const usage = addUsages(gpus.map((gpu) => gpu.usage));
  const name = process
    ? nameJob(process)
    : { id: `hidden-${gpus[0]?.label ?? ''}`, label: 'hidden job' };
  return {
    key: launch?.kind === 'slurm' ? launch.key : `${timeline.host} ${firstUse.job.serial}`,
    ...name,
    user: process ? userName(process) : null,
    uid: valueOf(process?.uid),
    command: run?.command ?? process?.command ?? null,
    owner: process && describeOwner(process),
    run,
    hosts,
    gpus,
    startTimeMs,
    endTimeMs: run?.exit?.timeMs ?? Math.max(...wallTimes(({ toMs }) => toMs)),
    isRunning: !run?.exit && measured.some(({ use }) => !use.isOver),
    startupMs: Number.isFinite(workStartMs) ? Math.max(0, workStartMs - startupFromMs) : undefined,
    isShared: measured.some(({ use }) => use.sharedMs > 0.05 * lengthOf(use)),
    hours: addHours(jobs.map(({ hours }) => hours)),
    usage,
    verdicts: judge(usage, comparePeers(gpus)),
    workers: countWorkers(measured.flatMap(({ use }) => use.processes)),
    parts: measured,
  };
}

function countWorkers(processes: readonly Process[]): JobSummary['workers'] {
  const all = groupBy(processes, ({ pid }) => pid).flatMap(
    ([{ activity }]) => activity?.workers ?? [],
  );
  if (all.length === 0) return undefined;
  return {
    count: sumBy(all, ({ count }) => count),
    cpuPercent: sumBy(all, (each) => each.cpuPercent),
  };
}

/** The jobs that these stays belong to. A Slurm job reaches across hosts. */
export function summarizeJobs(measured: readonly MeasuredUse[]): JobSummary[] {
  const toKey = ({ use: { job } }: MeasuredUse) =>
    job.launch?.kind === 'slurm' ? job.launch.key : job;
  // Whether a wait is a hang depends on what the awaited rank does on its host.
  return groupBy(measured, toKey).map((parts) =>
    parts.some(({ usage }) => usage?.hang) ? explainJob({ parts }) : summarizeJob(parts),
  );
}

interface Wanted {
  metrics?: readonly Metric[];
  spanMs?: number;
  wantsCauses?: boolean;
}

/** So many seconds that are all work, or all waiting, are the present state, whatever came before. */
const STEADY_SECONDS = 3;
const STEADY_FROM_PERCENT = 95;

/** Where the present state began within a span, or else the span's start. */
function findSteadyStart(subject: Subject): number {
  const seconds = NOW_MS / 1000;
  const [busy, waiting] = [BUSY, WAITING].map((metric) => queryColumns(subject, metric, seconds));
  const states = (busy ?? []).map(({ mean }, n) => {
    const spinning = (waiting?.[n]?.mean ?? NaN) || 0;
    if (spinning >= STEADY_FROM_PERCENT) return 'waiting';
    return mean - spinning >= STEADY_FROM_PERCENT ? 'working' : undefined;
  });
  const first = states.findLastIndex((state) => !state || state !== states.at(-1)) + 1;
  return subject.fromMs + (seconds - first >= STEADY_SECONDS ? 1000 * first : 0);
}

/** One stay, over the span up to a moment. Causes are expensive, so what shows none does without them. */
function measureUseNow(
  { timeline, atMs }: Cursor,
  use: GpuUse,
  { metrics = [], spanMs = NOW_MS, wantsCauses = true }: Wanted,
): MeasuredUse {
  const span: Interval = { fromMs: atMs - Math.max(spanMs, NOW_MS), toMs: atMs };
  if (spanMs <= NOW_MS)
    span.fromMs = findSteadyStart({ timeline, target: use.track.lastOk, ...span });
  const usage = measureUse(timeline, use, metrics, span, wantsCauses);
  return { timeline, use, usage, unexplained: wantsCauses ? undefined : span };
}

/** The stays of a host at a moment. */
export const measureNow = (cursor: Cursor, wanted: Wanted = {}): MeasuredUse[] =>
  cursor.timeline.jobs
    .usesAt(cursor.atMs, cursor.timeline.endMs)
    .map((use) => measureUseNow(cursor, use, wanted));

const indexByTrack = memoizeEach(
  (jobs: readonly JobSummary[]) =>
    new Map(
      groupBy(
        jobs.flatMap(({ gpus }) => gpus),
        ({ track }) => track,
      ).map((own): [Track | undefined, JobGpu[]] => [own[0].track, own]),
    ),
);

/** The jobs' parts on a GPU or slice. A sliced GPU has those of its slices. */
export function findJobGpus(jobs: readonly JobSummary[], { timeline, target }: Subject): JobGpu[] {
  const parts = target.slice ? [target] : listTargets(target.device);
  return parts.flatMap((part) => indexByTrack(jobs).get(timeline.getTrack(part)) ?? []);
}

/** A GPU or slice is judged by the time that its jobs had it after their start-up. */
export function judgeDevice(
  subject: Subject,
  gpus: readonly JobGpu[],
): { usage?: Usage; verdicts: Verdict[] } {
  // A job that only sits beside another's work costs the GPU nothing.
  const working = gpus.filter(
    ({ usage, uses }) => !usage?.held || uses.every(({ sharedMs }) => sharedMs === 0),
  );
  const usage = addUsages((working.length > 0 ? working : gpus).map((gpu) => gpu.usage));
  if (usage) return { usage, verdicts: judge(usage, comparePeers(gpus)) };

  const whole = measureSpan(subject);
  const isQuiet = whole && 100 * whole.busyMs < DESKTOP_BUSY_BELOW * whole.totalMs;
  // The rules are about time, and a mean over slices is about space.
  const isSliced = measuredParts(subject.target).length > 1;
  return { verdicts: isQuiet ? [IDLE] : isSliced ? [] : judge(whole) };
}

/** Of a job on one host whose processes come and go, as a script's do: the time from one's work to the next's. */
export function measureBetweenSteps({ parts }: JobSummary): number {
  const spans = parts.map(({ use }) => spanAfterStartup(use)).sort((a, b) => a.fromMs - b.fromMs);
  // All before its first work is start-up.
  let [betweenMs, endMs] = [0, Math.min(...parts.map(({ use }) => use.workStartMs ?? Infinity))];
  for (const { fromMs, toMs } of spans) {
    betweenMs += Math.max(0, fromMs - endMs);
    endMs = Math.max(endMs, toMs);
  }
  return betweenMs;
}

/** The share of its time after start-up that a job lost, to all causes. */
export const totalLoss = ({ verdicts }: JobSummary) =>
  sumBy(verdicts, ({ lossPercent }) => lossPercent);
