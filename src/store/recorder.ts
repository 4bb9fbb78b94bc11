// Writes a host's frames and jobs to a store.
import { errorText, Failure } from '../base/errors.ts';
import { sanitizeJson } from '../base/text.ts';
import type { Timeline } from '../history/timeline.ts';
import type { PastJob } from '../insight/past-jobs.ts';
import type { Frame } from '../model/frame.ts';
import { LONG_WINDOW_MS } from '../model/sampler-protocol.ts';
import { roundedFrameLine } from '../outputs/text/jsonl.ts';
import { FULL, JOBS, LEVELS, type Level } from './layout.ts';
import { findMiddle, findStart, follows, LevelMerger, Renumbering } from './levels.ts';
import { redactFrame } from './redact.ts';
import { SegmentWriter, type Limits } from './segments.ts';
import { describeDamage, readState, type State } from './state.ts';
import { JobSummaries } from './summaries.ts';

/** With the window in progress, a kill loses less than 10 s. The longest windows follow a commit. */
const COMMIT_FROM_MS = 0.9 * LONG_WINDOW_MS.steady;
/** So many summaries wait for a full disk to have room. */
const MAX_WAITING_JOBS = 5000;

interface RecorderOptions extends Limits {
  host: string;
  notify: (message: string) => void;
}

export class StoreRecorder {
  readonly #host: string;
  readonly #writer: SegmentWriter;
  readonly #summaries: JobSummaries;
  readonly #notify: (message: string) => void;
  readonly #numbering = new Renumbering();
  /** By the level that feeds each. */
  readonly #mergers = new Map<Level, LevelMerger>();
  /** Full frames wait for others, with which they pack better. */
  #frames: Frame[] = [];
  #jobs: PastJob[] = [];
  #uncommittedMs = 0;
  #committing: Promise<void> | undefined;
  /** Why writes fail, and whether one has since the last commit. */
  #trouble: { message: string; isFresh: boolean } | undefined;

  private constructor(
    writer: SegmentWriter,
    summaries: JobSummaries,
    { host, notify }: RecorderOptions,
  ) {
    this.#host = host;
    this.#writer = writer;
    this.#summaries = summaries;
    this.#notify = notify;
    LEVELS.forEach((level, n) => {
      const finer = LEVELS[n - 1];
      const merger = new LevelMerger(level, (frame) => {
        this.#write(level, [frame]);
        this.#mergers.get(level)?.add(frame);
      });
      if (finer) this.#mergers.set(finer, merger);
    });
  }

  /** Takes up what the last recorder left: its running jobs, and the frames that it had not merged. */
  static async open(store: string, options: RecorderOptions): Promise<StoreRecorder> {
    const writer = new SegmentWriter(store, options, options.host);
    const state = readState(writer.folder, (path) => {
      options.notify(describeDamage(path));
    });
    let running = state?.jobs ?? [];
    if (running.length > 0) {
      const { checkPastJob } = await import('../insight/past-job-schema.ts');
      running = running.filter(({ job }) => checkPastJob(job));
    }
    const recorder = new StoreRecorder(writer, new JobSummaries(running), options);
    if (state ? !state.isStopped : writer.hasSegments) {
      const { readUnmerged } = await import('./frames.ts');
      for await (const { level, frame } of readUnmerged(writer.folder))
        recorder.#mergers.get(level)?.add(frame);
    }
    await recorder.commit();
    return recorder;
  }

  get folder(): string {
    return this.#writer.folder;
  }

  get timeline(): Timeline {
    return this.#summaries.timeline;
  }

  /** Returns whether it is time to commit, as when a job has ended whose report is waited for. */
  add(given: Frame): boolean {
    if (given.durationMs === 0) return false;
    // The machine may be renamed meanwhile, as by DHCP.
    const numbered = this.#numbering.apply({ ...given, host: this.#host });
    const ended = this.#summaries.add(numbered);
    this.#jobs = [...this.#jobs, ...ended].slice(-MAX_WAITING_JOBS);
    const frame = redactFrame(numbered, this.#summaries.findRunId);

    const last = this.#frames.at(-1);
    const findSpan = (of: Frame) => Math.floor(findMiddle(of) / FULL.spanMs);
    if (last && !(follows(last, frame) && findSpan(last) === findSpan(frame)))
      this.#write(FULL, this.#frames.splice(0));
    this.#frames.push(frame);
    this.#mergers.get(FULL)?.add(frame);
    return (this.#uncommittedMs += frame.durationMs) >= COMMIT_FROM_MS || ended.length > 0;
  }

  /** Puts all that was added on the disk. A failure is reported, and leaves a gap. */
  commit(isStopped = false): Promise<void> {
    this.#write(FULL, this.#frames.splice(0));
    this.#uncommittedMs = 0;
    // A disk that is slow to sync needs no queue of these.
    return (this.#committing ??= this.#commitJobs(isStopped).finally(() => {
      this.#committing = undefined;
    }));
  }

  /** Fails if the last writes did. */
  async close(): Promise<void> {
    for (const merger of this.#mergers.values()) merger.flush();
    await this.#committing;
    await this.commit(true);
    this.#writer.release();
    if (this.#trouble) throw new Failure(this.#trouble.message);
  }

  async #commitJobs(isStopped: boolean): Promise<void> {
    const [first] = this.#jobs;
    const state: State = { savedMs: Date.now(), isStopped, jobs: this.#summaries.listRunning() };
    try {
      if (first) {
        const lines = this.#jobs.map((job) => `${sanitizeJson(job)}\n`).join('');
        const atMs = this.#jobs.at(-1)?.savedMs ?? 0;
        this.#writer.append(JOBS, lines, { startMs: first.savedMs, atMs });
        this.#jobs = [];
      }
      await this.#writer.commit(sanitizeJson(state));
    } catch (error) {
      this.#fail(error);
    }
    if (this.#trouble?.isFresh) this.#trouble.isFresh = false;
    else if (this.#trouble) {
      this.#trouble = undefined;
      this.#notify('recording again, after a gap');
    }
  }

  #write(level: Level, frames: Frame[]): void {
    const [first] = frames;
    if (!first) return;
    try {
      const times = { startMs: findStart(first), atMs: findMiddle(first) };
      this.#writer.append(level, frames.map(roundedFrameLine).join(''), times);
    } catch (error) {
      this.#fail(error);
    }
  }

  #fail(error: unknown): void {
    const message = `cannot write to ${this.folder}: ${errorText(error).replace(/^cannot write .*: /, '')}`;
    if (!this.#trouble) this.#notify(`${message}; the history has a gap until that passes`);
    this.#trouble = { message, isFresh: true };
  }
}
