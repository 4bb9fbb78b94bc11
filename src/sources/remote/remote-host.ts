import { setTimeout as sleep } from 'node:timers/promises';
import { readLines } from '../../os/lines.ts';
import { errorText } from '../../base/errors.ts';
import { printable } from '../../base/text.ts';
import { withTimeout } from '../../base/timeout.ts';
import { maskFrame } from '../../model/secrets.ts';
import { parseLine } from '../recording/parse.ts';
import { LEAN_INTERVAL_MS, type FrameSource, type SourceEvent } from '../source.ts';
import { Gate } from './gate.ts';
import { LEAN_METRICS } from './lean.ts';
import { controlLine, parseStatus, type Wishes } from './protocol.ts';
import { startSsh, type Ssh } from './ssh.ts';

export interface RemoteOptions {
  program: string;
  intervalMs: number;
  gpus: readonly string[] | undefined;
  fullCommands?: boolean | undefined;
}

/** Waits are added up, and the clock not read, so that Ctrl-Z here costs only one of them. */
const SILENCE_MS = { toTell: 5000, toRemind: 1000, toGiveUp: 30_000 };
const BACK_OFF_MS = { first: 1000, most: 30_000 };
/** A connection that lasts this long shows that the failures before it are over. */
const HEALTHY_MS = 60_000;
/** For an sshd that has too many logins in progress. */
const KNOCKS = { most: 6, firstWaitMs: 250 };
const LONGEST_TROUBLE = 300;

/** Any of the hosts may be behind the same jump host. */
const gate = new Gate();

const tamed = (text: string) => printable(text.slice(0, LONGEST_TROUBLE));

/** The frames of another machine, under our name for it. What goes wrong is an event, never an error. */
export class RemoteHost implements FrameSource {
  readonly name: string;
  readonly #options: RemoteOptions;
  /** What each new agent is told. */
  readonly #wishes: Wishes = {};
  readonly #stopping = new AbortController();
  #ssh: Ssh | undefined;
  #failures = 0;
  #troubleSinceMs: number | undefined;

  constructor(name: string, options: RemoteOptions) {
    this.name = name;
    this.#options = { ...options };
  }

  setInterval(intervalMs: number): void {
    this.#options.intervalMs = intervalMs;
    this.#ssh?.stdin.write(controlLine({ intervalMs: this.#intervalMs }));
  }

  setSensors(sensors: string[]): void {
    this.#wish({ sensors });
  }

  /** Without full detail, frames are lean and seldom. An agent of release 0.1 only slows down. */
  setDetail(isFull: boolean): void {
    if (isFull === !this.#wishes.lean) return;
    this.#wish({ lean: isFull ? null : LEAN_METRICS });
    this.setInterval(this.#options.intervalMs);
  }

  stop(): void {
    this.#stopping.abort();
    this.#ssh?.kill();
  }

  /** Connects again and again, until stopped. */
  async *events(): AsyncGenerator<SourceEvent> {
    for (; !this.#isStopped(); this.#failures++) {
      const startMs = performance.now();
      yield* this.connect();
      if (performance.now() - startMs > HEALTHY_MS) this.#failures = 0;
      await this.#pause(Math.min(BACK_OFF_MS.first * 2 ** this.#failures, BACK_OFF_MS.most));
    }
  }

  /** The events of one connection. The last says why it ended, unless it was stopped. */
  async *connect(): AsyncGenerator<SourceEvent> {
    for (let knocks = 1; ; knocks++) {
      const leave = await gate.enter(this.#failures);
      let cause = '';
      try {
        if (!this.#isStopped()) cause = yield* this.#listen(this.#start(), leave);
      } catch (error) {
        cause = errorText(error);
      } finally {
        leave();
        this.#ssh?.kill();
      }
      if (this.#isStopped()) return;
      if (knocks === KNOCKS.most || !this.#ssh?.wasTurnedAway()) {
        yield this.#trouble(cause);
        return;
      }
      await this.#pause(KNOCKS.firstWaitMs * 2 ** (knocks - 1));
    }
  }

  get #intervalMs(): number {
    return Math.max(this.#options.intervalMs, this.#wishes.lean ? LEAN_INTERVAL_MS : 0);
  }

  #isStopped(): boolean {
    return this.#stopping.signal.aborted;
  }

  #wish(wishes: Wishes): void {
    Object.assign(this.#wishes, wishes);
    this.#ssh?.stdin.write(controlLine(wishes));
  }

  /** Hosts behind one jump host fail together, and should not all come back at once. */
  async #pause(mostMs: number): Promise<void> {
    const { signal } = this.#stopping;
    await sleep(mostMs * (1 - Math.random() / 2), undefined, { signal }).catch(() => undefined);
  }

  /** An agent refuses a flag that it does not know, but ignores such a line. */
  #start(): Ssh {
    const { program, gpus, fullCommands } = this.#options;
    const flags = [`--interval=${this.#intervalMs}`, ...(gpus ? [`--gpu=${gpus.join(',')}`] : [])];
    if (fullCommands) flags.push('--full-commands');
    this.#ssh = startSsh(this.name, [program, 'agent', ...flags]);
    this.#ssh.stdin.write(controlLine(this.#wishes));
    return this.#ssh;
  }

  async *#listen(ssh: Ssh, onAnswer: () => void): AsyncGenerator<SourceEvent, string> {
    const lines = readLines(ssh.stdout);
    let isGreeted = false;
    let lastWord: string | undefined;
    let warnings: string[] | undefined;
    for (;;) {
      const next = lines.next();
      let line = await withTimeout(SILENCE_MS.toTell, next);
      for (let silentMs = SILENCE_MS.toTell; !line; silentMs += SILENCE_MS.toRemind) {
        const silence = isGreeted ? 'the host is not answering' : 'no answer yet';
        if (silentMs >= SILENCE_MS.toGiveUp) return silence;
        yield this.#trouble(silence);
        line = await withTimeout(SILENCE_MS.toRemind, next);
      }
      onAnswer();
      if (line.done || line.value.end === 'cut') {
        const cause = lastWord ?? (await withTimeout(SILENCE_MS.toRemind, ssh.ended));
        return cause ?? 'the connection ended';
      }

      const status = parseStatus(line.value.bytes);
      lastWord = status?.trouble;
      warnings = status?.warnings?.map(tamed) ?? warnings;
      if (status && !isGreeted) ssh.forgetLogin();
      isGreeted ||= status !== undefined;
      if (lastWord) yield this.#trouble(lastWord);
      // What comes before the greeting is a login script's.
      if (!isGreeted || status) continue;
      const { frames, skipped } = parseLine(line.value);
      const [frame] = frames;
      if (skipped) yield this.#trouble(`left out ${skipped}`);
      if (!frame) continue;
      if (frame.durationMs > 0) this.#troubleSinceMs = undefined;
      // Machines may all call themselves the same.
      frame.host = this.name;
      yield {
        frame: this.#options.fullCommands ? frame : maskFrame(frame),
        ...(warnings && { warnings }),
      };
      warnings = undefined;
    }
  }

  #trouble(text: string): SourceEvent {
    this.#troubleSinceMs ??= performance.now();
    return { trouble: tamed(text), sinceMs: this.#troubleSinceMs };
  }
}
