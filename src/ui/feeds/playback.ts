import { fitting } from '../../history/tiers.ts';
import { gapBetween, Timeline } from '../../history/timeline.ts';
import type { Frame } from '../../model/frame.ts';
import type { Recording } from '../../sources/recording/recording.ts';
import type { Host } from './feed.ts';

/** A longer gap in the recording is not waited out. */
export const LONGEST_GAP_MS = 1000;

/** A place in a recording: a timeline of what has been played of each host, and what follows. */
export class Playback {
  readonly timelines = new Map<string, Timeline>();
  shown: Frame | undefined;
  next: Frame | undefined;
  readonly #rest: AsyncGenerator<Frame>;
  readonly #options: ConstructorParameters<typeof Timeline>[0];

  constructor(frames: AsyncGenerator<Frame>, options?: ConstructorParameters<typeof Timeline>[0]) {
    this.#rest = frames;
    this.#options = options;
  }

  /** How long after the frame that is shown the next one is due. */
  get waitMs(): number {
    const { shown, next } = this;
    if (!shown || !next) return LONGEST_GAP_MS;
    if (shown.host === next.host)
      return next.durationMs + Math.min(gapBetween(shown, next), LONGEST_GAP_MS);
    return Math.min(Math.max(0, next.endTimeMs - shown.endTimeMs), next.durationMs);
  }

  /** Plays the next frame, if it has been read, and reads the one after it. */
  async advance(): Promise<this> {
    if (this.next) {
      const timeline = this.timelines.get(this.next.host) ?? new Timeline(this.#options);
      this.timelines.set(this.next.host, timeline);
      timeline.add((this.shown = this.next));
    }
    this.next = (await this.#rest.next()).value as Frame | undefined;
    return this;
  }

  async close(): Promise<void> {
    await this.#rest.return(undefined);
  }
}

const PROGRESS_EVERY_MS = 250;

/** A whole recording for the charts, read once beside the replay. */
export class Overview {
  readonly #recording: Recording;
  readonly #playback: Playback;
  #isStopped = false;

  constructor(recording: Recording, onNotice: (message: string) => void) {
    const { firstMs, lastMs = firstMs } = recording;
    const frames = recording.frames({ onNotice });
    this.#recording = recording;
    this.#playback = new Playback(frames, { tiers: fitting(lastMs - firstMs) });
  }

  of(host: string): Host['whole'] {
    const timeline = this.#playback.timelines.get(host);
    if (!timeline?.frame) return undefined;
    const { lastMs = 0 } = this.#recording;
    const unreadMs = this.#playback.next ? Math.max(0, lastMs - timeline.frame.endTimeMs) : 0;
    return { timeline, lengthMs: timeline.endMs + unreadMs };
  }

  async read(onProgress: () => void): Promise<void> {
    let reportedMs = performance.now();
    while ((await this.#playback.advance()).next && !this.#isStopped) {
      if (performance.now() - reportedMs < PROGRESS_EVERY_MS) continue;
      reportedMs = performance.now();
      onProgress();
    }
    onProgress();
  }

  stop(): void {
    this.#isStopped = true;
  }
}
