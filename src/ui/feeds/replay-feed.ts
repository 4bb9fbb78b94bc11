import { clamp } from '../../base/numbers.ts';
import { formatDuration } from '../../base/units.ts';
import type { Frame } from '../../model/frame.ts';
import type { Recording } from '../../sources/recording/recording.ts';
import { Timeline } from '../../timeline/timeline.ts';
import { Feed, hostOf, nextOf, type FeedState, type Host } from './feed.ts';
import { Overview, Reel } from './playback.ts';

export interface ReplayOptions {
  badge: string;
  title: string;
  speed: number;
  /** It is shown as if it were live, with no view of the whole. */
  loops?: boolean;
  /** Why this is playing, where it was not the first choice. */
  excuse?: string | undefined;
}

/** A seek reads this much before its target, for the averages and the closest charts. */
export const LOOK_BACK_MS = 120_000;

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8, 16, 32, 64];
const ARROW_MS = 10_000;
const PROGRESS_EVERY_MS = 100;

interface Seek {
  toMs: number;
  share?: number;
}

/** Plays a recording. */
export class ReplayFeed extends Feed {
  readonly #recording: Recording;
  readonly #options: ReplayOptions;
  readonly #overview: Overview | undefined;
  #reel: Reel | undefined;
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
    const isOver = this.#reel && !this.#reel.next && !this.#options.loops;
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

  async start(): Promise<void> {
    this.#seek(this.#recording.firstMs);
    await this.#work;
    this.#overview
      ?.read(() => this.emit('change'))
      .catch((error: unknown) => this.emit('error', error));
  }

  togglePause(): void {
    this.#isPaused = !this.#isPaused;
    this.#settle();
  }

  step(columnMs: number): void {
    const windowMs = this.#reel?.shown?.durationMs ?? 0;
    if (!this.#isPaused) this.jump(Math.sign(columnMs) * Math.max(ARROW_MS, Math.abs(columnMs)));
    else if (columnMs > 0 && columnMs <= windowMs) this.#queue(async () => this.#reel?.advance());
    else this.jump(Math.sign(columnMs) * Math.max(windowMs, Math.abs(columnMs)));
  }

  jump(byMs: number): void {
    const { firstMs, lastMs = Number.MAX_SAFE_INTEGER } = this.#recording;
    const toMs = (this.#seeking?.toMs ?? this.#timeMs()) + byMs;
    this.#seek(clamp(toMs, firstMs, Math.max(firstMs, lastMs)));
  }

  changePace(direction: 1 | -1): void {
    this.#speed = nextOf(SPEEDS, this.#speed, direction);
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
    const timelines = this.#reel?.timelines ?? new Map([['', new Timeline()]]);
    return [...timelines].map(([name, timeline]) => ({
      whole: this.#overview?.of(name),
      ...hostOf(timelines.size > 1 ? name : '', timeline),
    }));
  }

  #timeMs(): number {
    return this.#reel?.shown?.endTimeMs ?? this.#recording.firstMs;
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
    const reel = this.#reel;
    if (this.#isPaused || this.#seeking || !reel || !(reel.next ?? this.#options.loops)) return;
    this.#timer = setTimeout(
      () => {
        if (reel.next) this.#queue(() => reel.advance());
        else this.#seek(this.#recording.firstMs);
      },
      Math.min(reel.waitMs / this.#speed, 2 ** 31 - 1),
    );
  }

  #seek(toMs: number): void {
    const seeking = (this.#seeking = { toMs });
    this.#queue(() => this.#load(seeking));
  }

  async #load(seeking: Seek): Promise<void> {
    let toldMs = performance.now();
    const onScan = (share: number) => {
      if (performance.now() - toldMs > PROGRESS_EVERY_MS) {
        [toldMs, seeking.share] = [performance.now(), share];
        this.emit('change');
      }
      return this.#seeking === seeking;
    };
    const onNotice = (message: string) => void this.emit('notice', message);
    const fromMs = seeking.toMs - LOOK_BACK_MS;
    const reel = await new Reel(this.#recording.frames({ fromMs, onNotice, onScan })).advance();

    // A target inside a gap lands on the frame before it going back, and after it going on.
    const isWanted = ({ endTimeMs, durationMs }: Frame) =>
      !reel.shown ||
      (seeking.toMs > this.#timeMs() && reel.shown.endTimeMs <= this.#timeMs()) ||
      endTimeMs <= seeking.toMs + durationMs / 2;
    while (reel.next && this.#seeking === seeking && isWanted(reel.next)) await reel.advance();
    if (this.#seeking !== seeking) return reel.close();

    this.#seeking = undefined;
    const { lastMs } = this.#recording;
    // Only now is it known where a recording ends that cannot be searched.
    if (!reel.shown && lastMs !== undefined && lastMs < seeking.toMs) {
      return this.#load((this.#seeking = { toMs: lastMs }));
    }
    await this.#reel?.close();
    this.#reel = reel;
  }
}
