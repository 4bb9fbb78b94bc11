import { setTimeout as sleep } from 'node:timers/promises';
import { clamp } from '../../base/numbers.ts';
import { formatDuration } from '../../base/units.ts';
import { Timeline } from '../../history/timeline.ts';
import type { Frame } from '../../model/frame.ts';
import type { Recording } from '../../sources/recording/recording.ts';
import { Feed, LOOK_BACK_MS, stepThrough, toHost, type FeedState, type Host } from './feed.ts';
import { Overview, Playback } from './playback.ts';

export interface ReplayOptions {
  badge: string;
  title: string;
  speed: number;
  /** It is shown as if it were live, with no view of the whole. */
  loops?: boolean;
  /** Why this is playing, where it was not the first choice. */
  fallbackReason?: string | undefined;
}

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8, 16, 32, 64];
const ARROW_MS = 10_000;
const PROGRESS_EVERY_MS = 100;
const MAX_OPENING_MS = 1000;
/** A loop begins this far in, so that it has a past to fill the charts with. */
const LOOP_FROM_MS = 63_000;

interface Seek {
  toMs: number;
  share?: number;
}

/** Plays a recording. */
export class ReplayFeed extends Feed {
  readonly #recording: Recording;
  readonly #options: ReplayOptions;
  readonly #overview: Overview | undefined;
  #playback: Playback | undefined;
  #speed: number;
  #isPaused = false;
  #timer: NodeJS.Timeout | undefined;
  /** The seek in progress. A later one takes its place. */
  #seeking: Seek | undefined;
  #work = Promise.resolve();

  constructor(recording: Recording, options: ReplayOptions) {
    super();
    this.#recording = recording;
    this.#options = options;
    this.#speed = options.speed;
    const onNotice = (message: string) => void this.emit('notice', message);
    this.#overview = options.loops ? undefined : new Overview(recording, onNotice);
  }

  get state(): FeedState {
    const { firstMs, lastMs } = this.#recording;
    const playedMs = this.#timeMs() - firstMs;
    const length = lastMs === undefined ? '' : ` / ${formatDuration(lastMs - firstMs + 500)}`;
    const scanned = this.#seeking?.share;
    const isOver = this.#playback && !this.#playback.next && !this.#options.loops;
    const status = this.#isPaused ? 'paused ' : isOver ? 'end ' : '';
    return {
      hosts: this.#hosts(),
      isPaused: this.#isPaused,
      pace: `speed ${this.#speed}×`,
      canSignal: false,
      hasWhole: this.#overview !== undefined,
      banner: {
        ...this.#options,
        place:
          scanned === undefined
            ? `${status}${formatDuration(playedMs + 500)}${length}`
            : `seeking, ${Math.round(100 * scanned)}% read`,
        share: scanned ?? (lastMs === undefined ? undefined : playedMs / (lastMs - firstMs || 1)),
      },
    };
  }

  /** Resolves once the charts are full, or a long recording has been read for a moment. */
  async start(): Promise<void> {
    const read = this.#overview
      ?.read(() => this.emit('change'))
      .catch((error: unknown) => this.emit('error', error));
    await Promise.race([read, sleep(MAX_OPENING_MS, undefined, { ref: false })]);
    this.#rewind();
    await this.#work;
  }

  togglePause(): void {
    this.#isPaused = !this.#isPaused;
    this.#settle();
  }

  step(columnMs: number): void {
    const windowMs = this.#playback?.shown?.durationMs ?? 0;
    if (!this.#isPaused) this.jump(Math.sign(columnMs) * Math.max(ARROW_MS, Math.abs(columnMs)));
    else if (columnMs > 0 && columnMs <= windowMs)
      this.#queue(async () => this.#playback?.advance());
    else this.jump(Math.sign(columnMs) * Math.max(windowMs, Math.abs(columnMs)));
  }

  jump(byMs: number): void {
    const { firstMs, lastMs = Number.MAX_SAFE_INTEGER } = this.#recording;
    const toMs = (this.#seeking?.toMs ?? this.#timeMs()) + byMs;
    this.#seek(clamp(toMs, firstMs, Math.max(firstMs, lastMs)));
  }

  changePace(direction: 1 | -1): void {
    this.#speed = stepThrough(SPEEDS, this.#speed, direction);
    this.#settle();
  }

  stop(): void {
    this.#isPaused = true;
    this.#seeking = undefined;
    this.#overview?.stop();
    clearTimeout(this.#timer);
  }

  /** Only where there are several do they need their names. */
  #hosts(): Host[] {
    const timelines = this.#playback?.timelines ?? new Map([['', new Timeline()]]);
    return [...timelines].map(([name, timeline]) => ({
      whole: this.#overview?.of(name),
      ...toHost(timelines.size > 1 ? name : '', timeline),
    }));
  }

  #timeMs(): number {
    return this.#playback?.shown?.endTimeMs ?? this.#recording.firstMs;
  }

  /** Reads happen one after another, however fast the keys come. */
  #queue(task: () => Promise<unknown>): void {
    clearTimeout(this.#timer);
    this.#work = this.#work.then(task).then(
      () => {
        this.#settle();
      },
      (error: unknown) => void this.emit('error', error),
    );
  }

  /** Shows the present state, and waits for the next frame's turn. */
  #settle(): void {
    clearTimeout(this.#timer);
    this.emit('change');
    const playback = this.#playback;
    if (this.#isPaused || this.#seeking || !playback || !(playback.next ?? this.#options.loops))
      return;
    this.#timer = setTimeout(
      () => {
        if (playback.next) this.#queue(() => playback.advance());
        else this.#rewind();
      },
      Math.min(playback.waitMs / this.#speed, 2 ** 31 - 1),
    );
  }

  #rewind(): void {
    const { firstMs, lastMs = Infinity } = this.#recording;
    this.#seek(
      firstMs + (this.#options.loops ? Math.min(LOOP_FROM_MS, (lastMs - firstMs) * 0.75) : 0),
    );
  }

  #seek(toMs: number): void {
    const seeking = (this.#seeking = { toMs });
    this.#queue(() => this.#load(seeking));
  }

  async #load(seeking: Seek): Promise<void> {
    let reportedMs = performance.now();
    const onScan = (share: number) => {
      if (performance.now() - reportedMs > PROGRESS_EVERY_MS) {
        [reportedMs, seeking.share] = [performance.now(), share];
        this.emit('change');
      }
      return this.#seeking === seeking;
    };
    const onNotice = (message: string) => void this.emit('notice', message);
    const fromMs = seeking.toMs - LOOK_BACK_MS;
    const playback = await new Playback(
      this.#recording.frames({ fromMs, onNotice, onScan }),
    ).advance();

    // A target inside a gap lands on the frame before it going back, and after it going on.
    const isWanted = ({ endTimeMs, durationMs }: Frame) =>
      !playback.shown ||
      (seeking.toMs > this.#timeMs() && playback.shown.endTimeMs <= this.#timeMs()) ||
      endTimeMs <= seeking.toMs + durationMs / 2;
    while (playback.next && this.#seeking === seeking && isWanted(playback.next))
      await playback.advance();
    if (this.#seeking !== seeking) return playback.close();

    this.#seeking = undefined;
    const { lastMs } = this.#recording;
    // Only now is it known where a recording ends that cannot be searched.
    if (!playback.shown && lastMs !== undefined && lastMs < seeking.toMs) {
      return this.#load((this.#seeking = { toMs: lastMs }));
    }
    await this.#playback?.close();
    this.#playback = playback;
  }
}
