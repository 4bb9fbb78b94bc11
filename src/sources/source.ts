// A source of live frames, whether a local child or an ssh connection, and how it is kept running.
import { Failure } from '../base/errors.ts';
import { withTimeout } from '../base/timeout.ts';
import type { Frame } from '../model/frame.ts';
import { notice } from '../os/output.ts';

/** No frames are coming, for this reason. It is said again about every second. */
export interface SourceError {
  trouble: string;
  sinceMs: number;
}

/** A frame's `warnings` say what is wrong with a vendor whose figures it lacks. */
export type SourceEvent = { frame: Frame; warnings?: string[] } | SourceError;

/** The shortest window of a machine that is not looked at closely. */
export const LEAN_INTERVAL_MS = 3000;

/** The frames of one machine, as they are made. */
export interface FrameSource {
  events(): AsyncIterable<SourceEvent>;
  setInterval(intervalMs: number): void;
  /** Names the sensors in use from now on, since expensive ones are read only on request. */
  setSensors(names: string[]): void;
  /** Where frames are expensive to receive, says whether this machine is looked at closely. */
  setDetail?(isFull: boolean): void;
  stop(): void;
}

interface Supervision {
  /** A connection is reported after this much silence, and replaced after that much. */
  silenceMs: number;
  giveUpMs: number;
  firstBackOffMs: number;
  /** Where there has never been a frame, the source fails after so many connections. */
  maxFirstTries: number;
  /** Ends a message about a connection that will be made again. */
  retryText: string;
}

const REMINDER_MS = 1000;
const MAX_BACK_OFF_MS = 30_000;
/** A connection that lasts this long shows that the failures before it are over. */
const HEALTHY_MS = 60_000;

/** Connects again and again until stopped, and tells a hang or a crash from a long window. */
export abstract class SupervisedSource {
  /** Since the last healthy connection. */
  protected failures = 0;
  protected hasFrames = false;
  readonly #supervision: Supervision;
  readonly #stopping = new AbortController();
  #troubleSinceMs: number | undefined;

  constructor(supervision: Supervision) {
    this.#supervision = supervision;
  }

  /** Passes one connection's events on, and returns why it ended. */
  protected abstract connect(): AsyncGenerator<SourceEvent, string>;
  protected abstract disconnect(): void;

  stop(): void {
    this.#stopping.abort();
    this.disconnect();
  }

  async *events(): AsyncGenerator<SourceEvent> {
    const { maxFirstTries, firstBackOffMs, retryText } = this.#supervision;
    for (; !this.isStopped(); this.failures++) {
      const startMs = performance.now();
      let cause: string;
      try {
        cause = yield* this.connect();
      } finally {
        this.disconnect();
      }
      if (this.isStopped()) return;
      if (!this.hasFrames && this.failures + 1 >= maxFirstTries) throw new Failure(cause);
      if (performance.now() - startMs > HEALTHY_MS) this.failures = 0;

      // Hosts behind one jump host fail together, and should not all come back at once.
      let waitMs =
        Math.min(firstBackOffMs * 2 ** this.failures, MAX_BACK_OFF_MS) * (1 - Math.random() / 2);
      for (; waitMs > 0 && !this.isStopped(); waitMs -= REMINDER_MS) {
        yield this.reportTrouble(cause + retryText);
        await this.wait(Math.min(waitMs, REMINDER_MS));
      }
    }
  }

  protected isStopped(): boolean {
    return this.#stopping.signal.aborted;
  }

  /** The promise's value, or undefined if the time runs out or the source is stopped first. */
  protected wait<T>(limitMs = REMINDER_MS, promise?: Promise<T>): Promise<T | undefined> {
    return withTimeout(limitMs, promise, this.#stopping.signal);
  }

  /** The connection's next message, or undefined once it has been silent for too long. */
  protected async *receive<T>(
    next: Promise<T>,
    silence: string,
  ): AsyncGenerator<SourceError, T | undefined> {
    const { silenceMs, giveUpMs } = this.#supervision;
    let message = await this.wait(silenceMs, next);
    for (let silentMs = silenceMs; message === undefined; silentMs += REMINDER_MS) {
      if (this.isStopped() || silentMs >= giveUpMs) break;
      yield this.reportTrouble(silence, silentMs);
      message = await this.wait(REMINDER_MS, next);
    }
    return message;
  }

  protected reportFrame(frame: Frame, warnings?: string[]): SourceEvent {
    this.hasFrames = true;
    // A sampler that dies before it ends a window has fixed nothing.
    if (frame.durationMs > 0) this.#troubleSinceMs = undefined;
    return warnings ? { frame, warnings } : { frame };
  }

  protected reportTrouble(trouble: string, forMs = 0): SourceError {
    this.#troubleSinceMs ??= performance.now() - forMs;
    return { trouble, sinceMs: this.#troubleSinceMs };
  }
}

/** How long a command that has an end waits for a source in trouble. */
export const TIMEOUT_MS = 10_000;

interface ReadOptions {
  /** It fails after this long in trouble. */
  timeoutMs?: number;
  /** It ends if it is in trouble this long after the first event. */
  durationMs?: number;
  notify?: (message: string) => void;
}

/** A source's frames for a plain command, with each trouble and warning reported once. */
export async function* readFrames(
  source: Pick<FrameSource, 'events'>,
  { timeoutMs = Infinity, durationMs = Infinity, notify = notice }: ReadOptions,
): AsyncGenerator<Frame> {
  let reported: string[] = [];
  let endMs: number | undefined;
  for await (const event of source.events()) {
    const nowMs = performance.now();
    endMs ??= nowMs + durationMs;
    if ('trouble' in event && nowMs - event.sinceMs >= timeoutMs - REMINDER_MS / 2)
      throw new Failure(`timed out after ${timeoutMs / 1000} s: ${event.trouble}`);
    const news = 'frame' in event ? (event.warnings ?? []) : [event.trouble];
    for (const each of news) if (!reported.includes(each)) notify(each);
    reported =
      'frame' in event && event.frame.durationMs > 0 ? news : [...new Set([...reported, ...news])];
    if ('frame' in event) yield event.frame;
    else if (nowMs >= endMs) return;
  }
}
