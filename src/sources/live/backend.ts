// One vendor's sampler, seen from its parent.
import { spawn, type ChildProcess } from 'node:child_process';
import type { Readable } from 'node:stream';
import { Failure, MissingLibraryError, NoGpuError } from '../../base/errors.ts';
import { installedFile } from '../../installed.ts';
import type { Frame } from '../../model/frame.ts';
import {
  findHeartbeatMs,
  REPORT_FD,
  type Control,
  type Report,
  type Settings,
} from '../../model/sampler-protocol.ts';
import type { Vendor } from '../../model/vendor.ts';
import { readLines } from '../../os/lines.ts';
import { NODE_FLAGS } from '../../os/node-process.ts';
import { SupervisedSource, type SourceError, type SourceEvent } from '../source.ts';

const NOT_RESPONDING = 'the driver is not responding';

/** A call that has not returned after a minute never will, but a new process may fare better. */
const SUPERVISION = {
  giveUpMs: 60_000,
  firstBackOffMs: 250,
  maxFirstTries: 3,
  retryText: '; starting it again',
};

/** One run of the sampler, seen from its parent. */
class SamplerProcess {
  /** Resolves, once it has ended, with the cause in words. */
  readonly ended: Promise<string>;
  readonly #child: ChildProcess;
  readonly #lines;

  constructor(settings: Settings) {
    const script = installedFile('dist/sampler.js');
    // In a session of its own, the keys that signal a terminal's programs do not reach it.
    this.#child = spawn(process.execPath, [...NODE_FLAGS, script, JSON.stringify(settings)], {
      detached: true,
      // Node parses these at its start, which can double it, and the sampler has no use for them.
      env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined },
      stdio: ['pipe', 'ignore', 'pipe', 'pipe'],
    });
    this.#lines = readLines(this.#child.stdio[REPORT_FD] as Readable);
    this.#child.stdin?.on('error', () => undefined);

    let complaint: string | undefined;
    this.#child.stderr?.on('data', (chunk: Buffer) => {
      complaint = /^\w*Error\b.*/m.exec(chunk.toString())?.[0] ?? complaint;
    });
    this.ended = new Promise((resolve) => {
      this.#child.on('error', (error) => {
        resolve(error.message);
      });
      this.#child.on('close', (code, signal) => {
        resolve(signal ?? complaint ?? `exit status ${String(code)}`);
      });
    });
  }

  async next(): Promise<Report | 'alive' | 'ended'> {
    const line = await this.#lines.next();
    if (line.done) return 'ended';
    const text = line.value.bytes.toString();
    try {
      return text ? (JSON.parse(text) as Report) : 'alive';
    } catch {
      // It died in the middle of a line.
      return 'ended';
    }
  }

  send(control: Control): void {
    this.#child.stdin?.write(`${JSON.stringify(control)}\n`);
  }

  kill(): void {
    const { pid, exitCode, signalCode } = this.#child;
    // The whole group, which may hold a slow lookup of a user's name.
    if (pid && exitCode === null && signalCode === null) process.kill(-pid, 'SIGKILL');
  }
}

/** Keeps a vendor's sampler running, and remembers what was last heard from it. */
export class Backend extends SupervisedSource {
  readonly vendor: Vendor;
  /** Its latest frame, which says what GPUs it has even once the figures are stale. */
  frame: Frame | undefined;
  trouble: SourceError | undefined;
  /** Why it never started. */
  failure: Failure | undefined;
  /** It has been asked to end its window, and has not yet. */
  isAsked = false;
  /** Its latest frame does not follow the one before: the sampler was stopped, or started again. */
  isAfterGap = false;
  readonly #settings: Settings;
  readonly #events = this.events();
  #child: SamplerProcess | undefined;
  #next: Promise<SourceEvent | undefined> | undefined;

  constructor(vendor: Vendor, settings: Omit<Settings, 'vendor'>) {
    super({
      ...SUPERVISION,
      silenceMs: findHeartbeatMs(settings) + (settings.adaptive ? 2000 : 1000),
    });
    this.vendor = vendor;
    this.#settings = { ...settings, vendor: vendor.name };
  }

  get isOpen(): boolean {
    return !this.isStopped();
  }

  get isHealthy(): boolean {
    return this.isOpen && this.frame !== undefined && !this.trouble;
  }

  /** Its library is not installed, which is no fault. */
  get isMissing(): boolean {
    return this.failure instanceof MissingLibraryError;
  }

  /** The next event, or undefined at the end. All who ask before it comes get the same one. */
  next(): Promise<SourceEvent | undefined> {
    return (this.#next ??= this.#pull());
  }

  control(control: Control): void {
    Object.assign(this.#settings, control);
    this.#child?.send(control);
  }

  askToEndWindow(): void {
    if (!this.isAsked) this.control({ windowMs: 1 });
    this.isAsked = true;
  }

  override stop(): void {
    this.trouble = undefined;
    super.stop();
  }

  protected disconnect(): void {
    this.#child?.kill();
  }

  protected async *connect(isSecondTry = false): AsyncGenerator<SourceEvent, string> {
    const child = (this.#child = new SamplerProcess({ ...this.#settings, isSecondTry }));
    for (;;) {
      const report = yield* this.receive(child.next(), NOT_RESPONDING);
      if (report === undefined || this.isStopped()) return NOT_RESPONDING;
      if (report === 'alive') continue;
      if (report === 'ended')
        return `the sampler crashed (${(await this.wait(undefined, child.ended)) ?? 'no status'})`;
      if ('startOver' in report) {
        child.kill();
        // What was said of sleeping cards does not show that their library works.
        if (report.startOver === 'woken') this.hasFrames = false;
        return yield* this.connect(report.startOver === 'second-try');
      }
      if ('failure' in report) {
        if (this.hasFrames) return report.failure.replace(/\.$/, '');
        throw new (report.isLibraryMissing ? MissingLibraryError : NoGpuError)(report.failure);
      }
      yield this.reportFrame(report);
    }
  }

  async #pull(): Promise<SourceEvent | undefined> {
    try {
      const result = await this.#events.next();
      if (!result.done && this.isOpen) return this.#remember(result.value);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      this.failure = error;
    } finally {
      this.#next = undefined;
    }
    this.stop();
    return undefined;
  }

  #remember(event: SourceEvent): SourceEvent {
    if ('frame' in event) {
      this.isAfterGap = event.frame.sequence - 1 !== this.frame?.sequence;
      [this.frame, this.trouble, this.isAsked] = [event.frame, undefined, false];
    } else this.trouble = event;
    return event;
  }
}
