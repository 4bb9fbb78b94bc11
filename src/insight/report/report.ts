// Turns a recording's frames, one by one, into all that a report says.
import { Failure } from '../../base/errors.ts';
import { clamp, groupBy, sumBy } from '../../base/numbers.ts';
import { compareNaturally } from '../../base/text.ts';
import { intersect, lengthOf, type Interval } from '../../history/intervals.ts';
import { addHours, type GpuUse, type Hours } from '../../history/jobs.ts';
import { HELD } from '../../history/states.ts';
import { fittingWithRecent } from '../../history/tiers.ts';
import { History, type Timeline } from '../../history/timeline.ts';
import type { Track } from '../../history/track.ts';
import { declaredPrecision, type Precision } from '../../model/cards.ts';
import { MAX_GPUS } from '../../model/frame-limits.ts';
import { listTargets, targetLabel, type Frame, type Run } from '../../model/frame.ts';
import {
  findMetrics,
  forPrecision,
  METRICS,
  withCompanions,
  type Metric,
} from '../../model/metrics.ts';
import { findJobGpus, judgeDevice, summarizeJobs, type JobSummary } from '../jobs.ts';
import {
  measureEnergy,
  measureFigure,
  querySummary,
  type Figure,
  type Subject,
} from '../subject.ts';
import { addUsages, measureSpan, measureUse, type Usage } from '../usage.ts';
import type { Verdict } from '../verdicts.ts';
import { countStalls, explainEvent, findEvents, type Event, type Place } from './events.ts';
import { findPhases, type Phase } from './phases.ts';

/** What a report shows unless `--metrics` says otherwise. */
export const MAIN_METRICS = findMetrics([
  ...['BUSY', 'SM_UTIL_CORRECTED', 'SM_UTIL', 'SM_UTIL_OF_PEAK', 'SM_OCCUPANCY_CORRECTED'],
  ...[
    'ANY_TENSOR_UTIL_CORRECTED',
    'ANY_TENSOR_UTIL_OF_PEAK',
    'TENSOR_TFLOPS',
    'TENSOR_INT8_TOPS',
    'FP32_TFLOPS',
    'FP64_TFLOPS',
  ],
  ...['DRAM_BW_UTIL', 'DRAM_GB_PER_SEC', 'PCIE_RX_PER_SEC', 'PCIE_TX_PER_SEC'],
  ...['NVLINK_TOTAL_RX_PER_SEC', 'NVLINK_TOTAL_TX_PER_SEC', 'UTILIZATION'],
  ...['SM_CLOCK', 'SM_CLOCK_EFFECTIVE', 'POWER', 'TEMPERATURE', 'MEMORY_USED'],
]);

export interface DeviceReport {
  /** Such as `3` or `0:2.0`. A later GPU or slice that took the place of another is `0 (2)`. */
  label: string;
  /** Empty where there is only one host. */
  hostLabel: string;
  track: Track;
  /** From when it was first seen to when it was last. */
  subject: Subject;
  /** Where its host's timeline begins in the report. */
  startMs: number;
  /** The time that has a window, which leaves out gaps. */
  recordedMs: number;
  /** Of all that time. */
  whole: Usage | undefined;
  figures: Figure[];
  /** Of the time that jobs had it after their start-up, which the verdicts are about. */
  usage: Usage | undefined;
  verdicts: Verdict[];
  /** All of them, and a job's idle end too. */
  stalls: { count: number; totalMs: number };
  phases: Phase[];
}

export interface Report {
  name: string;
  hosts: Timeline[];
  /** The earliest and latest Unix time. Where the clock jumped, they are not the length apart. */
  startTimeMs: number;
  endTimeMs: number;
  lengthMs: number;
  /** Where a host's timeline begins in the report. */
  offsetOf: (host: Timeline) => number;
  precision: Precision | undefined;
  /** Those of `--metrics`, if it was given; and those that are shown. */
  chosen: readonly Metric[] | undefined;
  metrics: readonly Metric[];
  /** The commands that `gpmtop run` recorded. */
  runs: Run[];
  /** By their GPU-hours, the largest first. */
  jobs: JobSummary[];
  /** The jobs' time after their start-up, on the GPUs that did any work; or else all the time. */
  usage: Usage | undefined;
  users: ({ user: string | null } & Hours)[];
  /** Each GPU, followed by its slices. */
  devices: DeviceReport[];
  /** The whole GPUs alone, which is what totals are made of. */
  gpus: DeviceReport[];
  events: Event[];
  /** What the reader had to say, such as of damage. */
  notes: readonly string[];
}

interface ReportOptions {
  metrics?: readonly Metric[] | undefined;
  precision?: Precision | undefined;
}

/** Buckets for each series: 4000 with up to 32 GPUs and slices, and fewer with more. */
const bucketsFor = (targets: number) =>
  clamp(128_000 / 2 ** Math.ceil(Math.log2(targets)), 125, 4000);

/** Its memory does not grow with the number of frames. */
export class ReportBuilder {
  readonly history: History;
  readonly #options: ReportOptions;
  /** A job is measured as it ends, while its past is still kept finely. */
  readonly #usages = new WeakMap<GpuUse, Usage | undefined>();
  #buckets = bucketsFor(1);

  constructor(options: ReportOptions) {
    this.#options = { ...options };
    // Of the very many minor metrics, only those that are chosen are kept.
    const metrics = METRICS.filter(
      (each) => !each.isMinor || each.name.endsWith('_BOUND') || this.#metrics.includes(each),
    );
    this.history = new History({
      tiers: fittingWithRecent(0, this.#buckets),
      metrics,
      maxGone: Infinity,
    });
  }

  get #metrics(): Metric[] {
    const { metrics, precision } = this.#options;
    return forPrecision(metrics ? withCompanions(metrics) : MAIN_METRICS, precision);
  }

  add(frame: Frame): void {
    if (frame.durationMs === 0 || frame.devices.length === 0) return;
    this.#options.precision ??= declaredPrecision(frame);
    const known = this.history.hosts.get(frame.host);
    const fresh = frame.devices.flatMap(listTargets).filter((target) => !known?.getTrack(target));
    if (fresh.length > 0) this.#makeRoom(fresh.length);
    const timeline = this.history.add(frame);
    for (const use of timeline.jobs.ended) this.#usages.set(use, this.#measure(timeline, use));
  }

  build(name: string, notes: readonly string[] = []): Report {
    const { metrics: chosen, precision } = this.#options;
    const hosts = [...this.history.hosts.values()].sort((a, b) => compareNaturally(a.host, b.host));
    const firstMs = Math.min(...hosts.map((host) => host.wallTimeAt(0)));
    const offsetOf = (host: Timeline) => host.wallTimeAt(0) - firstMs;
    const lengthMs = Math.max(...hosts.map((host) => offsetOf(host) + host.endMs));

    const measured = hosts.flatMap((timeline) =>
      timeline.jobs.all
        .flatMap(({ uses }) => uses)
        .map((use) => ({
          timeline,
          use,
          usage: use.isOver ? this.#usages.get(use) : this.#measure(timeline, use),
        })),
    );
    const jobs = summarizeJobs(measured).sort((a, b) => b.hours.held - a.hours.held);
    const { devices, gpus, usage } = reportOnDevices(hosts, jobs, this.#metrics, offsetOf);
    const report = {
      ...{ name, hosts, lengthMs, offsetOf, precision, chosen, jobs, devices, notes },
      startTimeMs: Math.min(...hosts.map(({ extent }) => extent.fromMs)),
      endTimeMs: Math.max(...hosts.map(({ extent }) => extent.toMs)),
      metrics: this.#metrics,
      runs: hosts.flatMap(({ runs }) => [...runs.values()]),
      users: sumByUser(jobs, hosts),
      gpus,
      usage,
    };
    return { ...report, events: findEvents(report).map(explainEvent) };
  }

  #measure(timeline: Timeline, use: GpuUse): Usage | undefined {
    const main = forPrecision(MAIN_METRICS, this.#options.precision);
    return measureUse(timeline, use, [...main, ...this.#metrics]);
  }

  /** The more GPUs there are, the more coarsely each is kept, so that memory stays within bounds. */
  #makeRoom(more: number): void {
    const targets = more + sumBy([...this.history.hosts.values()], ({ tracks }) => tracks.length);
    if (targets > MAX_GPUS)
      throw new Failure(
        `a report takes at most ${MAX_GPUS} GPUs and slices; choose some with --gpu, --from or --to`,
      );
    const buckets = bucketsFor(targets);
    if (buckets >= this.#buckets) return;
    this.#buckets = buckets;
    this.history.retier((lengthMs) => fittingWithRecent(lengthMs, buckets));
  }
}

const ALL_TIME = { fromMs: 0, toMs: Infinity };

/** Each GPU and slice that was there in a range of its host's time, and what their jobs' work came to. */
export function reportOnDevices(
  hosts: readonly Timeline[],
  jobs: readonly JobSummary[],
  metrics: readonly Metric[],
  offsetOf: Report['offsetOf'],
  rangeOf: (host: Timeline) => Interval = () => ALL_TIME,
): Pick<Report, 'devices' | 'gpus' | 'usage'> {
  const devices = hosts.flatMap((timeline) => {
    const range = rangeOf(timeline);
    const tracks = timeline.tracks.filter(({ seen }) => lengthOf(intersect(seen, range)) > 0);
    return labelTracks(tracks).map(({ track, label }): DeviceReport => {
      const subject = { timeline, target: track.lastOk, ...intersect(track.seen, range) };
      // From the range's start, so that no part of its first bucket is left out.
      const all = { ...subject, fromMs: range.fromMs };
      const own = findJobGpus(jobs, subject);
      const { usage, verdicts } = judgeDevice(subject, own);
      const uses = own.filter((gpu) => gpu.track === track).flatMap((gpu) => gpu.uses);
      return {
        ...{ label, track, subject, usage, verdicts },
        hostLabel: hosts.length > 1 ? timeline.host : '',
        startMs: offsetOf(timeline),
        recordedMs: querySummary(all, HELD)?.weight ?? 0,
        whole: measureSpan(all, metrics),
        figures: metrics.flatMap((each) => measureFigure(all, each) ?? []),
        stalls: countStalls(uses, range),
        phases: findPhases(subject, own),
      };
    });
  });
  const gpus = devices.filter(({ subject }) => !subject.target.slice);
  const working = jobs
    .flatMap((job) => job.gpus.map(({ usage }) => usage))
    .filter((usage) => usage?.busyMs);
  return { devices, gpus, usage: addUsages(working) ?? addUsages(gpus.map(({ whole }) => whole)) };
}

/** Only a run's own job and its GPUs, where that job was seen. A fault of another job's GPU is no news of this one. */
export function narrowToRun(report: Report, { id }: Run): Report {
  const job = report.jobs.find(({ run }) => run?.id === id);
  if (!job) return report;
  const indices = job.gpus.map(({ track }) => track.lastOk.device.index);
  const isOwn = ({ subject }: Place) => indices.includes(subject.target.device.index);
  return {
    ...report,
    ...{ jobs: [job], usage: job.usage, users: sumByUser([job], []) },
    devices: report.devices.filter(isOwn),
    gpus: report.gpus.filter(isOwn),
    events: report.events.filter(({ device }) => !device || isOwn(device)),
  };
}

function labelTracks(tracks: Track[]): { track: Track; label: string }[] {
  const byPlace = groupBy(
    tracks.toSorted((a, b) => a.seen.fromMs - b.seen.fromMs),
    ({ lastOk: { device, slice } }) => targetLabel(device.index, slice),
  );
  return byPlace
    .flatMap((own) =>
      own.map((track, n) => {
        const label = targetLabel(track.lastOk.device.index, track.lastOk.slice);
        return { track, label, shown: n > 0 ? `${label} (${n + 1})` : label };
      }),
    )
    .sort((a, b) => compareNaturally(a.label, b.label))
    .map(({ track, shown }) => ({ track, label: shown }));
}

export function sumByUser(
  jobs: readonly JobSummary[],
  hosts: readonly Timeline[],
): Report['users'] {
  const forgotten = hosts.flatMap((host) =>
    [...host.jobs.forgotten].map(([user, hours]) => ({ user, hours })),
  );
  return groupBy([...jobs, ...forgotten], ({ user }) => user)
    .map((own) => ({ user: own[0].user, ...addHours(own.map(({ hours }) => hours)) }))
    .sort((a, b) => b.held - a.held);
}

export function totalEnergy(gpus: readonly DeviceReport[]) {
  const known = gpus.flatMap(({ subject }) => measureEnergy({ ...subject, fromMs: 0 }) ?? []);
  if (known.length === 0) return undefined;
  const isEstimate = known.length < gpus.length || known.some((each) => each.isEstimate);
  return { kilowattHours: sumBy(known, ({ joules }) => joules) / 3.6e6, isEstimate };
}
