import type { Recording } from '../../sources/recording/recording.ts';
import { fitting } from '../../timeline/tiers.ts';
import type { Host } from './feed.ts';
import { Reel } from './reel.ts';

const TELL_EVERY_MS = 250;

/** A whole recording for the charts, read once beside the replay. */
export class Overview {
  readonly #recording: Recording;
  readonly #reel: Reel;
  #isStopped = false;

  constructor(recording: Recording, onNotice: (message: string) => void) {
    const { firstMs, lastMs = firstMs } = recording;
    const frames = recording.frames({ onNotice });
    this.#recording = recording;
    this.#reel = new Reel(frames, { tiers: fitting(lastMs - firstMs) });
  }

  of(host: string): Host['whole'] {
    const timeline = this.#reel.timelines.get(host);
    if (!timeline?.frame) return undefined;
    const { lastMs = 0 } = this.#recording;
    const unreadMs = this.#reel.next ? Math.max(0, lastMs - timeline.frame.endTimeMs) : 0;
    return { timeline, lengthMs: timeline.endMs + unreadMs };
  }

  async read(onProgress: () => void): Promise<void> {
    let toldMs = performance.now();
    while ((await this.#reel.advance()).next && !this.#isStopped) {
      if (performance.now() - toldMs < TELL_EVERY_MS) continue;
      toldMs = performance.now();
      onProgress();
    }
    onProgress();
  }

  stop(): void {
    this.#isStopped = true;
  }
}
