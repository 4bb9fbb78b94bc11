/** Lines wait for at most this long, and until they come to this size. docs/frames.md says why. */
const MAX = { waitMs: 5000, length: 512 * 1024 };
/** A window that is shorter, as of three GPUs, packs well enough alone. */
const ALONE_BELOW = 16 * 1024;

type WriteBatch = (lines: string, windows: number) => Promise<void>;

/** Gathers large windows on their way to a compressed file, where each write spells out every name. */
export class Batcher {
  readonly #write: WriteBatch;
  #waiting: string[] = [];
  #length = 0;
  #hasWritten = false;
  #timer: NodeJS.Timeout | undefined;
  #written = Promise.resolve();

  constructor(write: WriteBatch) {
    this.#write = write;
  }

  /** The first window goes at once, so that a file that cannot be written says so early. */
  add(lines: string): Promise<void> {
    this.#waiting.push(lines);
    this.#length += lines.length;
    const isDue = !this.#hasWritten || this.#length < ALONE_BELOW || this.#length >= MAX.length;
    if (isDue) return this.flush();
    this.#timer ??= setTimeout(() => void this.flush().catch(() => undefined), MAX.waitMs).unref();
    return this.#written;
  }

  /** Writes what waits. After a failure, this and `add` keep rejecting with it. */
  flush(): Promise<void> {
    clearTimeout(this.#timer);
    const waiting = this.#waiting;
    [this.#waiting, this.#length, this.#timer] = [[], 0, undefined];
    if (waiting.length === 0) return this.#written;
    this.#hasWritten = true;
    return (this.#written = this.#written.then(() =>
      this.#write(waiting.join(''), waiting.length),
    ));
  }
}
