import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { errorText, Failure } from '../../base/errors.ts';
import { withTimeout } from '../../base/timeout.ts';
import { installedFile } from '../../installed.ts';
import type { Frame } from '../../model/frame.ts';
import { NODE_FLAGS } from '../../os/node-process.ts';
import { notice } from '../../os/output.ts';
import { chooseFormatName, type Flags } from '../flags.ts';
import type { Receipt, Request } from './recorder-main.ts';

type Kind = 'recording' | 'summary';

/** Frames wait for a stalled output up to this size in all, and later ones are left out. */
const MAX_BACKLOG_BYTES = 16 * 2 ** 20;
/** A file system that hangs may hold up the job's start, and its summary, for this long. */
const TIMEOUT_MS = { open: 5000, close: 2000 };

/** The flags of the writing process. */
function chooseFlags(kind: Kind, output: string, flags: Flags): Flags {
  const { force, precision, 'full-commands': isFull } = flags;
  const format = chooseFormatName({ output }, kind === 'summary' ? ['json'] : ['jsonl', 'csv']);
  if (kind === 'summary') return { summary: output, force };
  return {
    output,
    format,
    force,
    precision,
    ...(format === 'jsonl' && { 'full-commands': isFull }),
  };
}

/**
 * Writes a job's frames, or its summary, from another process. A FIFO or a file system that hangs would stop this
 * one's signals, and from a thread it would still stop its exit.
 */
export class Recorder {
  readonly #kind: Kind;
  readonly #path: string;
  readonly #child: ChildProcess;
  readonly #closed: Promise<unknown>;
  /** The sizes of the requests that have no receipt yet; 0 for all but frames and summaries. The first is the open. */
  readonly #backlog = [0];
  #backlogBytes = 0;
  #leftOut = 0;
  /** They wait for the summary, since nothing is written while the job runs. */
  readonly #notices: string[] = [];
  #failure: string | undefined;

  /** `descriptors` are those that the path may name, as `>(zstd)` does. */
  constructor(kind: Kind, output: string, flags: Flags, descriptors: readonly number[]) {
    this.#kind = kind;
    this.#path = output;
    const own = chooseFlags(kind, output, flags);
    const stdio = Array.from({ length: Math.max(2, ...descriptors) + 1 }, (_, fd) =>
      descriptors.includes(fd) ? fd : ('ignore' as const),
    );
    const args = [...NODE_FLAGS, installedFile('dist/recorder.js'), JSON.stringify(own)];
    this.#child = spawn(process.execPath, args, { detached: true, stdio: [...stdio, 'ipc'] });
    this.#child.on('message', ({ notices, failure }: Receipt) => {
      this.#backlogBytes -= this.#backlog.shift() ?? 0;
      this.#notices.push(...notices);
      this.#failure ??= failure;
    });
    this.#closed = once(this.#child, 'close').then(
      ([code, signal]) => {
        if (code !== 0) this.#failure ??= `its writer ended with ${String(signal ?? code)}`;
      },
      (error: unknown) => (this.#failure ??= errorText(error)),
    );
  }

  /** Fails for a file that cannot or may not be written. */
  async open(): Promise<void> {
    await withTimeout(TIMEOUT_MS.open, Promise.race([once(this.#child, 'message'), this.#closed]));
    if (this.#failure) throw new Failure(this.#failure);
    this.#notices.splice(0).forEach(notice);
  }

  /** Once the job has started, an earlier measurement must no longer pass for this one. */
  begin(): void {
    this.#send('begin');
  }

  add(frame: Frame): void {
    const text = JSON.stringify(frame);
    if (this.#backlogBytes + text.length > MAX_BACKLOG_BYTES) this.#leftOut++;
    else this.#send({ json: text }, text.length);
  }

  addSummary(json: string): void {
    this.#send({ json }, json.length);
  }

  /** Gives the backlog a moment. Returns what there is to say of the file. */
  async close(): Promise<string[]> {
    this.#send('end');
    await withTimeout(TIMEOUT_MS.close, this.#closed);
    const lost = this.#leftOut + this.#backlog.filter(Boolean).length;
    const lack = this.#kind === 'recording' ? `, and lacks ${lost} of the frames` : '';
    const stall = lost > 0 ? `${this.#path} stalled${lack}` : undefined;
    const flaw = this.#failure ?? stall;
    this.#child.kill('SIGKILL');
    return [
      ...this.#notices.map((text) => `The ${this.#kind}: ${text}.`),
      ...(flaw ? [`The ${this.#kind} is incomplete: ${flaw}.`] : []),
    ];
  }

  #send(request: Request, bytes = 0): void {
    if (this.#failure) return;
    this.#backlog.push(bytes);
    this.#backlogBytes += bytes;
    // A writer that has gone says why by its receipt or its end.
    this.#child.send(request, () => undefined);
  }
}
