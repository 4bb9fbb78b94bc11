// Reads the lines that `run`'s command appends to $GPMTOP_MARKS, and sums them for each window.
import { mkdtempSync, openSync, readSync, rmSync, watch } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { round } from '../../base/numbers.ts';
import { truncate } from '../../base/text.ts';
import { MAX_MARK_NAMES } from '../../model/frame-limits.ts';
import type { Frame, Mark } from '../../model/frame.ts';
import { maskSecrets } from '../../model/secrets.ts';
import { discardHead } from '../../os/libc.ts';

/** A line with no time of its own gets that of its reading, so it is at most this late. */
const READ_EVERY_MS = 50;
/** Each reading takes at most so many bytes, which is about 50,000 marks a second. */
const MAX_READ_BYTES = 64 * 1024;
const DISCARD_EVERY_BYTES = 2 ** 20;
const MAX_NAME_LENGTH = 60;
/** Marks wait for their window. With no frames, as while a driver hangs, only so many do. */
const MAX_PENDING = 200_000;

/** Sums marks by name. Each one lasts until the next. */
export class MarkCounter {
  #pending: { name: string; timeMs: number }[] = [];
  #latest: string | undefined;
  /** What each name that was written is kept as. */
  readonly #names = new Map<string, string>();

  /** A name, or a Unix time in seconds, a tab and a name. */
  addLine(line: string, nowMs: number): void {
    const [, seconds, text = ''] = /^(?:(\d+(?:\.\d*)?)\t)?(.*)$/s.exec(line) ?? [];
    const written = text.trim();
    if (!written || this.#pending.length >= MAX_PENDING) return;
    if (!this.#names.has(written) && this.#names.size < MAX_MARK_NAMES - 1)
      this.#names.set(written, truncate(maskSecrets(written), MAX_NAME_LENGTH));
    const timeMs = Math.min(nowMs, seconds ? 1000 * Number(seconds) : nowMs);
    this.#pending.push({ name: this.#names.get(written) ?? 'other', timeMs });
  }

  takeWindow({ endTimeMs, durationMs }: Pick<Frame, 'endTimeMs' | 'durationMs'>): Mark[] {
    const own = this.#pending.filter(({ timeMs }) => timeMs <= endTimeMs);
    this.#pending = this.#pending.filter(({ timeMs }) => timeMs > endTimeMs);
    const marks = new Map<string, Mark>();
    const getMark = (name: string) => {
      const mark = marks.get(name) ?? { name, count: 0, durationMs: 0 };
      marks.set(name, mark);
      return mark;
    };
    let sinceMs = endTimeMs - durationMs;
    const endLatest = (timeMs: number) => {
      if (this.#latest !== undefined)
        getMark(this.#latest).durationMs += Math.max(0, timeMs - sinceMs);
      sinceMs = Math.max(sinceMs, timeMs);
    };
    for (const { name, timeMs } of own.sort((a, b) => a.timeMs - b.timeMs)) {
      endLatest(timeMs);
      const mark = getMark((this.#latest = name));
      mark.count++;
      mark.lastTimeMs = round(timeMs, 1);
    }
    endLatest(endTimeMs);
    return [...marks.values()].map((mark) => ({ ...mark, durationMs: round(mark.durationMs, 1) }));
  }
}

/** A private file, which is removed when gpmtop ends. */
export class MarkFile {
  readonly path: string;
  readonly #fd: number;
  readonly #counter = new MarkCounter();
  readonly #decoder = new StringDecoder();
  readonly #buffer = Buffer.alloc(MAX_READ_BYTES);
  #offset = 0;
  #partialLine = '';

  constructor() {
    const folder = mkdtempSync(resolve(tmpdir(), 'gpmtop-'));
    this.remove = () => {
      rmSync(folder, { recursive: true, force: true });
    };
    process.once('exit', this.remove);
    this.path = join(folder, 'marks');
    this.#fd = openSync(this.path, 'wx+', 0o600);
    // A job that sets no mark costs nothing, and one that sets many does not wake gpmtop for each.
    const watcher = watch(this.path, { persistent: false }, () => {
      watcher.close();
      this.#read();
      setInterval(() => {
        this.#read();
      }, READ_EVERY_MS).unref();
    });
  }

  readonly remove: () => void;

  /** No mark lasts past the end of the command. */
  addTo(frame: Frame): void {
    this.#read();
    const lateMs = Math.max(0, frame.endTimeMs - (frame.run?.exit?.timeMs ?? Infinity));
    const durationMs = Math.max(0, frame.durationMs - lateMs);
    const marks = this.#counter.takeWindow({ endTimeMs: frame.endTimeMs - lateMs, durationMs });
    if (marks.length > 0) frame.marks = marks;
  }

  #read(): void {
    const length = readSync(this.#fd, this.#buffer, { position: this.#offset });
    if (length === 0) return;
    const text = this.#partialLine + this.#decoder.write(this.#buffer.subarray(0, length));
    const lines = text.split('\n');
    this.#partialLine = (lines.pop() ?? '').slice(0, MAX_READ_BYTES);
    for (const line of lines) this.#counter.addLine(line, Date.now());
    // A day of 1,000 marks a second is 2 GB.
    if ((this.#offset % DISCARD_EVERY_BYTES) + length >= DISCARD_EVERY_BYTES)
      discardHead(this.#fd, this.#offset);
    this.#offset += length;
  }
}
