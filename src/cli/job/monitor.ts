import { setTimeout as sleep } from 'node:timers/promises';
import { errorText, UsageError } from '../../base/errors.ts';
import { targetsOf, type Frame } from '../../model/frame.ts';
import { INTERVAL_MS } from '../../model/sampler-protocol.ts';
import type { FrameSource } from '../../sources/source.ts';
import type { Family } from './family.ts';
import type { Use } from '../../outputs/job-summary.ts';
import { ONE_YEAR } from '../../timeline/tiers.ts';
import { targetKey, Timeline } from '../../timeline/timeline.ts';
import { Attendance } from './attendance.ts';

/** A driver that is slow or stuck may hold up the job's start, and its summary, for this long. */
const PATIENCE_MS = { start: 5000, end: 3000 };
/** The job's last work is in the counters by this long after its end. */
const SETTLE_MS = 150;
/** A sample holds the counters' last refresh, which is on average this old. */
const LAG_MS = 50;

/** Watches the GPUs around one job. Whatever goes wrong here becomes a note, and no more. */
export class Monitor {
  readonly notes = new Set<string>();
  readonly #source: FrameSource;
  readonly #family: Family;
  readonly #record: (frame: Frame) => void;
  readonly #timeline = new Timeline({ tiers: ONE_YEAR });
  readonly #attendances = new Map<string, Attendance>();
  /** When the timeline began, as its first and its latest frame have it. A gap may part the two. */
  readonly #originsMs: number[] = [];
  #following: Promise<void> | undefined;
  #startMs = Infinity;
  #endMs = Infinity;

  constructor(source: FrameSource, family: Family, record: (frame: Frame) => void) {
    this.#source = source;
    this.#family = family;
    this.#record = record;
  }

  /** Resolves when the job should start, which is once the counters are being read. */
  async begin(alsoAfter?: Promise<void>): Promise<void> {
    const isReading = new Promise<void>((ready, refuse) => {
      setTimeout(ready, PATIENCE_MS.start);
      this.#following = this.#follow(ready).catch((error: unknown) => {
        if (error instanceof UsageError) refuse(error);
        this.notes.add(`Not monitored: ${errorText(error)}`);
        ready();
      });
    });
    await Promise.all([isReading, alsoAfter]);
    this.#startMs = performance.now();
  }

  /** Cuts the window in progress short, so that it counts too. Returns the job's wall time. */
  async end(): Promise<number> {
    this.#endMs = performance.now();
    this.#source.setInterval(INTERVAL_MS.least);
    await Promise.race([this.#following, sleep(PATIENCE_MS.end)]);
    this.#source.stop();
    return this.#endMs - this.#startMs;
  }

  /** Each GPU and slice over the job's time. */
  get uses(): Use[] {
    const timeline = this.#timeline;
    const [fromMs = 0, toMs = 0] = [this.#startMs, this.#endMs].map(
      (timeMs, n) => timeMs + LAG_MS - (this.#originsMs[n] ?? 0),
    );
    return [...this.#attendances.values()].map(({ target, pids, peakOwnBytes }) => ({
      timeline,
      fromMs,
      toMs,
      target,
      pids,
      peakOwnBytes,
    }));
  }

  async #follow(onFrame: () => void): Promise<void> {
    for await (const event of this.#source.events()) {
      if ('trouble' in event) {
        this.notes.add(`Monitoring was interrupted: ${event.trouble}.`);
        continue;
      }
      const { frame, warnings = [] } = event;
      for (const warning of warnings) this.notes.add(`Not monitored in full: ${warning}`);
      // On the monotonic clock, which a long job needs.
      const frameEndMs = performance.now() - (Date.now() - frame.endTimeMs);
      this.#count(frame, frameEndMs - frame.durationMs);
      if (frame.durationMs > 0 && this.#startMs < Infinity) this.#record(frame);
      onFrame();
      if (frameEndMs >= this.#endMs + SETTLE_MS) return;
    }
  }

  #count(frame: Frame, windowStartMs: number): void {
    this.#family.meet(frame, this.#startMs < Infinity);
    const gaps = this.#timeline.gaps.length;
    this.#timeline.add(frame);
    if (this.#originsMs.length === 0) this.#originsMs.push(windowStartMs, windowStartMs);
    else if (this.#timeline.gaps.length > gaps)
      this.#originsMs[1] = windowStartMs + frame.durationMs - this.#timeline.endMs;
    const isInside =
      windowStartMs + frame.durationMs > this.#startMs && windowStartMs < this.#endMs;
    for (const target of frame.devices.flatMap(targetsOf)) {
      const attendance = this.#attendances.get(targetKey(target)) ?? new Attendance(target);
      this.#attendances.set(targetKey(target), attendance);
      attendance.target = target;
      if (isInside) attendance.take(this.#family);
    }
  }
}
