import { Failure, MissingLibraryError, NoGpuError } from '../../base/errors.ts';
import { withTimeout } from '../../base/timeout.ts';
import { SamplerProcess } from './child-process.ts';
import type { Control, Settings } from '../../model/sampler-protocol.ts';
import type { SourceEvent } from '../source.ts';

export const NOT_RESPONDING = 'the driver is not responding';

const SILENCE_MS = 2000;
const REMINDER_MS = 1000;
/** A call that has not returned by now never will, but a new process may fare better. */
const GIVE_UP_MS = 60_000;
const BACK_OFF_MS = { first: 250, most: 30_000 };
/** A run this long shows that the crashes before it are over. */
const HEALTHY_MS = 30_000;
const TRIES_AT_START = 3;

/** Keeps a sampler running, and tells a hang or a crash from a long window. */
export class Supervisor {
  readonly #settings: Settings;
  #child: SamplerProcess | undefined;
  #hasFrames = false;
  readonly #stopping = new AbortController();
  #troubleSinceMs: number | undefined;

  constructor(settings: Settings) {
    this.#settings = { ...settings };
  }

  control(control: Control): void {
    Object.assign(this.#settings, control);
    this.#child?.send(control);
  }

  stop(): void {
    this.#stopping.abort();
    this.#child?.kill();
  }

  /** Runs until stopped. It throws only where there has never been a frame. */
  async *events(): AsyncGenerator<SourceEvent> {
    for (let failures = 0; this.#isRunning(); failures++) {
      const startMs = performance.now();
      const trouble = yield* this.#watch(new SamplerProcess(this.#settings));
      if (!this.#isRunning()) return;
      if (!this.#hasFrames && failures + 1 >= TRIES_AT_START) throw new Failure(trouble);
      if (performance.now() - startMs > HEALTHY_MS) failures = 0;

      let waitMs = Math.min(BACK_OFF_MS.first * 2 ** failures, BACK_OFF_MS.most);
      for (; waitMs > 0 && this.#isRunning(); waitMs -= REMINDER_MS) {
        yield this.#trouble(`${trouble}; starting it again`);
        await this.#within(Math.min(waitMs, REMINDER_MS));
      }
    }
  }

  /** Passes one child's frames on, and returns why it ended. */
  async *#watch(child: SamplerProcess): AsyncGenerator<SourceEvent, string> {
    this.#child = child;
    try {
      for (;;) {
        const next = child.next();
        let report = await this.#within(SILENCE_MS, next);
        for (let silentMs = SILENCE_MS; report === undefined; silentMs += REMINDER_MS) {
          if (!this.#isRunning() || silentMs >= GIVE_UP_MS) return NOT_RESPONDING;
          yield this.#trouble(NOT_RESPONDING, silentMs);
          report = await this.#within(REMINDER_MS, next);
        }
        if (report === 'alive') continue;
        if (report === 'ended') {
          return `the sampler crashed (${(await this.#within(REMINDER_MS, child.ended)) ?? 'no status'})`;
        }
        if ('startOver' in report) {
          if (!this.#isRunning()) return NOT_RESPONDING;
          // What was said of sleeping cards does not show that their library works.
          if (report.startOver === 'woken') this.#hasFrames = false;
          const isSecondTry = report.startOver === 'second-try';
          return yield* this.#watch(new SamplerProcess({ ...this.#settings, isSecondTry }));
        }
        if ('failure' in report) {
          if (this.#hasFrames) return report.failure.replace(/\.$/, '');
          throw new (report.isLibraryMissing ? MissingLibraryError : NoGpuError)(report.failure);
        }
        this.#hasFrames = true;
        // A sampler that dies before it ends a window has mended nothing.
        if (report.durationMs > 0) this.#troubleSinceMs = undefined;
        yield { frame: report };
      }
    } finally {
      child.kill();
    }
  }

  #isRunning(): boolean {
    return !this.#stopping.signal.aborted;
  }

  #trouble(trouble: string, forMs = 0): SourceEvent {
    this.#troubleSinceMs ??= performance.now() - forMs;
    return { trouble, sinceMs: this.#troubleSinceMs };
  }

  #within<T>(limitMs: number, promise?: Promise<T>): Promise<T | undefined> {
    return withTimeout(limitMs, promise, this.#stopping.signal);
  }
}
