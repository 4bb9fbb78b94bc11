import { errorText } from '../../base/errors.ts';
import { sanitize } from '../../base/text.ts';
import { maskFrame } from '../../model/secrets.ts';
import { readLines } from '../../os/lines.ts';
import { parseLine } from '../recording/parse.ts';
import {
  LEAN_INTERVAL_MS,
  SupervisedSource,
  type FrameSource,
  type SourceEvent,
} from '../source.ts';
import { controlLine, LEAN_METRICS, parseStatus, type AgentControl } from './protocol.ts';
import { ConnectLimiter, startSsh, type Ssh } from './ssh.ts';

interface RemoteOptions {
  program: string;
  intervalMs: number;
  gpus?: readonly string[] | undefined;
  fullCommands?: boolean | undefined;
  /** Whether a host that cannot be reached at first is tried again. */
  keepsTrying: boolean;
}

const SUPERVISION = { silenceMs: 5000, giveUpMs: 30_000, firstBackOffMs: 1000, retryText: '' };
/** For an sshd that has too many logins in progress. */
const RETRIES = { max: 6, firstWaitMs: 250 };
const MAX_MESSAGE_LENGTH = 300;

/** Any of the hosts may be behind the same jump host. */
const limiter = new ConnectLimiter();

const shorten = (text: string) => sanitize(text.slice(0, MAX_MESSAGE_LENGTH));

/** The frames of another machine, under our name for it. */
export class RemoteHost extends SupervisedSource implements FrameSource {
  readonly name: string;
  readonly #options: RemoteOptions;
  /** What each new agent is told. */
  readonly #control: AgentControl = {};
  #ssh: Ssh | undefined;

  constructor(name: string, options: RemoteOptions) {
    super({ ...SUPERVISION, maxFirstTries: options.keepsTrying ? Infinity : 1 });
    this.name = name;
    this.#options = { ...options };
  }

  setInterval(intervalMs: number): void {
    this.#options.intervalMs = intervalMs;
    this.#ssh?.stdin.write(controlLine({ intervalMs: this.#intervalMs }));
  }

  setSensors(sensors: string[]): void {
    this.#sendControl({ sensors });
  }

  /** Without full detail, frames are lean and less frequent. */
  setDetail(isFull: boolean): void {
    if (isFull === !this.#control.lean) return;
    this.#sendControl({ lean: isFull ? null : LEAN_METRICS });
    this.setInterval(this.#options.intervalMs);
  }

  protected disconnect(): void {
    this.#ssh?.kill();
  }

  protected async *connect(): AsyncGenerator<SourceEvent, string> {
    for (let tries = 1; ; tries++) {
      const leave = await limiter.enter(this.failures);
      let cause = '';
      try {
        if (!this.isStopped()) cause = yield* this.#listen(this.#start(), leave);
      } catch (error) {
        cause = errorText(error);
      } finally {
        leave();
        this.disconnect();
      }
      if (this.isStopped() || tries === RETRIES.max || !this.#ssh?.wasTurnedAway())
        return shorten(cause);
      await this.wait(RETRIES.firstWaitMs * 2 ** (tries - 1) * (1 - Math.random() / 2));
    }
  }

  get #intervalMs(): number {
    return Math.max(this.#options.intervalMs, this.#control.lean ? LEAN_INTERVAL_MS : 0);
  }

  #sendControl(control: AgentControl): void {
    Object.assign(this.#control, control);
    this.#ssh?.stdin.write(controlLine(control));
  }

  #start(): Ssh {
    const { program, gpus, fullCommands } = this.#options;
    const flags = [`--interval=${this.#intervalMs}`, ...(gpus ? [`--gpu=${gpus.join(',')}`] : [])];
    if (fullCommands) flags.push('--full-commands');
    this.#ssh = startSsh(this.name, [program, 'agent', ...flags]);
    this.#ssh.stdin.write(controlLine(this.#control));
    return this.#ssh;
  }

  async *#listen(ssh: Ssh, onAnswer: () => void): AsyncGenerator<SourceEvent, string> {
    const lines = readLines(ssh.stdout);
    let isGreeted = false;
    let lastTrouble: string | undefined;
    let warnings: string[] | undefined;
    for (;;) {
      const silence: string = isGreeted ? 'the host is not answering' : 'no answer yet';
      const line = yield* this.receive(lines.next(), silence);
      if (!line) return silence;
      onAnswer();
      if (line.done || line.value.end === 'cut')
        return lastTrouble ?? (await this.wait(undefined, ssh.ended)) ?? 'the connection ended';

      const status = parseStatus(line.value.bytes);
      lastTrouble = status?.trouble;
      warnings = status?.warnings?.map(shorten) ?? warnings;
      if (status && !isGreeted) ssh.forgetLogin();
      isGreeted ||= status !== undefined;
      if (lastTrouble) yield this.reportTrouble(shorten(lastTrouble));
      // What comes before the greeting is a login script's.
      if (!isGreeted || status) continue;
      const { frames, skipped } = parseLine(line.value);
      const [frame] = frames;
      if (skipped) yield this.reportTrouble(shorten(`left out ${skipped}`));
      if (!frame) continue;
      // Machines may all call themselves the same.
      frame.host = this.name;
      yield this.reportFrame(this.#options.fullCommands ? frame : maskFrame(frame), warnings);
      warnings = undefined;
    }
  }
}
