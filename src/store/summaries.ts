// Follows a host's jobs for months, and says what each came to.
import { sumBy, weightedMean } from '../base/numbers.ts';
import { HOUR_MS } from '../base/units.ts';
import { MemoryLog } from '../history/growth.ts';
import { lengthOf } from '../history/intervals.ts';
import { addHours, GpuUse, type Job } from '../history/jobs.ts';
import type { Tier } from '../history/series.ts';
import { Timeline } from '../history/timeline.ts';
import { summarizeJobs } from '../insight/jobs.ts';
import { joinParts, type PastJob } from '../insight/past-jobs.ts';
import { MAIN_METRICS } from '../insight/report/report.ts';
import { measureEnergy } from '../insight/subject.ts';
import { KEPT_FOR_VERDICTS, measureUse } from '../insight/usage.ts';
import type { Frame, Process } from '../model/frame.ts';
import { forPrecision } from '../model/metrics.ts';
import { jobsJson } from '../outputs/report/json.ts';
import { withoutArguments } from './redact.ts';

/** Each is 8 times as coarse as the last, so a job's first bucket is at most 3% of its length. */
const TIERS: Tier[] = [10, 80, 640, 5120, 40_960, 327_680].map((ticks, n, all) => [
  ticks,
  260,
  n === all.length - 1,
]);

/** Only the last jobs that ended are kept whole, in case they come back, and none with too many stays. */
const MAX = { ended: 16, stays: 64 };

const SHOWN = forPrecision(MAIN_METRICS, undefined);

/** A job that is running, with the processes by which the next recorder will know it. */
export interface RunningJob {
  job: PastJob;
  members: string[];
}

const listMembers = ({ uses, launch }: Job): string[] =>
  uses.flatMap(({ isOver, processes, track: { target } }) => {
    if (isOver) return [];
    if (!launch) return `${target.device.index} ${target.slice?.uuid ?? 'hidden'}`;
    return processes.map(({ pid, startTicks }) => `${pid} ${startTicks}`);
  });

/** The tracker remembers thousands of jobs, and needs of each only when it was last seen. */
function forgetStays(job: Job): void {
  job.uses = job.uses.slice(-1).map(({ track, toMs }) => {
    const moment = new GpuUse(job, track, { fromMs: toMs, toMs }, false);
    return Object.assign(moment, { isOver: true });
  });
  [job.hours, job.hostMemory] = [addHours([]), new MemoryLog()];
}

export class JobSummaries {
  readonly timeline = new Timeline({
    tiers: () => TIERS,
    metrics: [...new Set([...SHOWN, ...KEPT_FOR_VERDICTS])],
  });
  /** A stay is measured as it ends, while its past is still kept finely. */
  readonly #measured = new WeakMap<GpuUse, ReturnType<JobSummaries['measure']>>();
  /** What a job came to before its present stays, as under an earlier recorder. */
  readonly #earlier = new WeakMap<Job, PastJob>();
  readonly #keys = new WeakMap<Job, string>();
  /** The jobs that ran when the last recorder stopped, and that have not been seen since. */
  #awaited: RunningJob[];
  readonly #ended = new Set<Job>();

  constructor(awaited: RunningJob[]) {
    this.#awaited = awaited;
  }

  /** Returns the jobs that have ended. One that comes back to the GPUs is returned again later. */
  add(frame: Frame): PastJob[] {
    this.timeline.add(frame);
    const { ended, open } = this.timeline.jobs;
    for (const use of ended) this.#measured.set(use, this.measure(use));
    const gone = this.#awaited.length > 0 ? this.#claimAwaited(frame) : [];
    const over = [...new Set(ended.map(({ job }) => job))].filter((job) =>
      open.every((use) => use.job !== job),
    );
    for (const { job } of open) this.#ended.delete(job);
    return [...gone, ...over.flatMap((job) => this.#end(job))];
  }

  listRunning(): RunningJob[] {
    const jobs = [...new Set(this.timeline.jobs.open.map(({ job }) => job))];
    return [
      ...this.#awaited,
      ...jobs.flatMap((job) =>
        this.#summarize(job).map((summary) => ({ job: summary, members: listMembers(job) })),
      ),
    ];
  }

  /** For a process of the latest frame, if its job is known only by its ranks' arguments. */
  readonly findRunId = (process: Process): string | undefined => {
    const job = this.timeline.jobs.getJob(process);
    return job?.launch?.kind === 'ranks' ? this.#getKey(job) : undefined;
  };

  measure(use: GpuUse) {
    const { timeline } = this;
    const { fromMs, toMs, track } = use;
    const energy = measureEnergy({ timeline, target: track.lastOk, fromMs, toMs });
    return { timeline, use, usage: measureUse(timeline, use, SHOWN), energy };
  }

  #end(job: Job): PastJob[] {
    const summaries = this.#summarize(job);
    if (summaries[0] && job.uses.length > MAX.stays) {
      this.#earlier.set(job, summaries[0]);
      forgetStays(job);
    }
    for (const oldest of this.#ended.add(job)) {
      if (this.#ended.size <= MAX.ended) break;
      // If it does come back, readers join the new part to the one that is saved.
      this.#ended.delete(oldest);
      this.#earlier.delete(oldest);
      forgetStays(oldest);
    }
    return summaries;
  }

  /** Returns those that ended while nothing recorded. */
  #claimAwaited(frame: Frame): PastJob[] {
    for (const job of new Set(this.timeline.jobs.open.map((use) => use.job))) {
      const members = listMembers(job);
      const same = this.#awaited.find((each) => each.members.some((one) => members.includes(one)));
      if (!same) continue;
      this.#earlier.set(job, same.job);
      this.#keys.set(job, same.job.key);
      this.#awaited = this.#awaited.filter((each) => each !== same);
    }
    const savedMs = frame.endTimeMs;
    return this.#awaited.splice(0).map(({ job }) => ({ ...job, savedMs, isRunning: false }));
  }

  /** Any recorder of the host gives a job the same key. */
  #getKey(job: Job): string {
    const { launch, process, uses } = job;
    const [first] = uses;
    const identity = process
      ? `${process.pid} ${process.startTicks}`
      : `hidden ${first?.track.target.device.index ?? ''} ${Math.round(this.timeline.wallTimeAt(first?.fromMs ?? 0))}`;
    const isNamed = launch?.kind === 'slurm' || launch?.kind === 'pod';
    const key = this.#keys.get(job) ?? (isNamed ? launch.key : `${this.timeline.host} ${identity}`);
    this.#keys.set(job, key);
    return key;
  }

  #summarize(job: Job): PastJob[] {
    const { timeline } = this;
    const uses = job.uses.filter((use) => lengthOf(use) > 0);
    const measured = uses.map(
      (use) => (use.isOver ? this.#measured.get(use) : undefined) ?? this.measure(use),
    );
    const powered = measured.flatMap(({ use, energy }) => (energy ? { use, ...energy } : []));
    // Its hours count a slice, or a GPU that it shared, as a part of the whole.
    const watts = weightedMean(
      powered,
      (each) => each.watts,
      ({ use }) => lengthOf(use),
    );
    return summarizeJobs(measured).map((summary) => {
      const { usage, isRunning, isShared, hours, gpus } = summary;
      const command = summary.command && withoutArguments(summary.command);
      const [json] = (JSON.parse(jobsJson([{ ...summary, command }])) as { jobs: [PastJob] }).jobs;
      const own: PastJob = {
        ...{ gpmtopJob: 1, key: this.#getKey(job), savedMs: timeline.frame?.endTimeMs ?? 0 },
        ...(json as object as Omit<PastJob, 'key'>),
        // With the figures of its evidence, so that a report can word a cause again.
        verdicts: json.verdicts.map((verdict, n) => ({
          ...verdict,
          cause: verdict.cause && { ...verdict.cause, host: summary.verdicts[n]?.cause?.host },
        })),
        uid: summary.uid ?? null,
        seenFromMs: Math.round(timeline.wallTimeAt((uses[0]?.fromMs ?? 0) + 1) - 1),
        isEndSeen: !isRunning,
        judgedHours: usage && !usage.isStartup ? usage.totalMs / HOUR_MS : 0,
        energyKwh: powered.length > 0 ? (watts * hours.held) / 1000 : null,
        isEnergyEstimate:
          isShared ||
          gpus.some(({ track }) => track.target.slice) ||
          sumBy(powered, ({ isEstimate }) => Number(!isEstimate)) < measured.length,
      };
      const earlier = this.#earlier.get(job);
      return earlier ? { ...joinParts([earlier, own]), isRunning } : own;
    });
  }
}
