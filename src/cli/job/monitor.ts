import { errorText, UsageError } from '../../base/errors.ts';
import { withTimeout } from '../../base/timeout.ts';
import type { Frame, Run } from '../../model/frame.ts';
import { INTERVAL_MS } from '../../model/sampler-protocol.ts';
import type { FrameSource } from '../../sources/source.ts';
import type { RunMembers } from './members.ts';

/** A driver that is slow or stuck may hold up the job's start, and its summary, for this long. */
const TIMEOUT_MS = { start: 5000, end: 3000 };
/** The job's last work is in the counters by this long after its end. */
const SETTLE_MS = 150;

/** Watches the GPUs around one job. Whatever goes wrong here becomes a note, and no more. */
export class Monitor {
  readonly notes = new Set<string>();
  /** Frames are passed on, with this in them, from when it is set. */
  run: Run | undefined;
  readonly #source: FrameSource;
  readonly #members: RunMembers;
  readonly #onFrame: (frame: Frame) => void;
  #following: Promise<void> | undefined;

  constructor(source: FrameSource, members: RunMembers, onFrame: (frame: Frame) => void) {
    this.#source = source;
    this.#members = members;
    this.#onFrame = onFrame;
  }

  /** Resolves when the job should start, which is once the counters are being read. */
  async begin(): Promise<void> {
    const isReading = new Promise<void>((ready, refuse) => {
      this.#following = this.#follow(ready).catch((error: unknown) => {
        if (error instanceof UsageError) refuse(error);
        this.notes.add(`Not monitored: ${errorText(error)}`);
        ready();
      });
    });
    await withTimeout(TIMEOUT_MS.start, isReading);
  }

  /** Cuts the window in progress short, so that it counts too. */
  async end(run: Run): Promise<void> {
    this.run = run;
    this.#source.setInterval(INTERVAL_MS.least);
    await withTimeout(TIMEOUT_MS.end, this.#following);
    this.#source.stop();
  }

  async #follow(onReading: () => void): Promise<void> {
    for await (const event of this.#source.events()) {
      if ('trouble' in event) {
        this.notes.add(`Monitoring was interrupted: ${event.trouble}.`);
        continue;
      }
      const { run } = this;
      for (const warning of event.warnings ?? [])
        this.notes.add(`Not monitored in full: ${warning}`);
      const frame = this.#members.markFrame(event.frame, run !== undefined);
      if (run && frame.durationMs > 0) this.#onFrame(Object.assign(frame, { run }));
      onReading();
      if (frame.endTimeMs >= (run?.exit?.timeMs ?? Infinity) + SETTLE_MS) return;
    }
  }
}
