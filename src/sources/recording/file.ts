import { createReadStream, fstatSync, statSync, type Stats } from 'node:fs';
import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { errorText, Failure } from '../../base/errors.ts';
import { HEADER_BYTES, isGzip, isMarked } from '../../os/gzip.ts';
import { readLines, type Line } from '../../os/lines.ts';
import { gunzipped } from './gunzip.ts';
import { Lookahead } from './lookahead.ts';

const CHUNK_BYTES = 256 * 1024;
const STDIN = '-';

/** A hole in a file may be longer than any line may. */
async function* withShortHoles(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  for await (const chunk of chunks) {
    if (!chunk.includes(0)) yield chunk;
    else yield Buffer.from(chunk.toString('latin1').replace(/\0+/g, '\0'), 'latin1');
  }
}

/** A file or pipe of lines, plain or gzipped. `-` is stdin. */
export class LineFile {
  readonly name: string;
  /** As on opening. What a file gains later is not read, since it may be our own output. */
  readonly stats: Stats;
  /** How much of the file the latest pass has read, from 0 to 1. */
  share = 0;
  readonly #path: string;
  #isGzip = false;

  constructor(path: string) {
    this.#path = path;
    this.name = path === STDIN ? 'stdin' : path;
    try {
      this.stats = path === STDIN ? fstatSync(0) : statSync(path);
      if (this.stats.isDirectory()) throw new Error('it is a folder');
    } catch (error) {
      throw this.#failure(error);
    }
  }

  get canReread(): boolean {
    return this.#path !== STDIN && this.stats.isFile();
  }

  /** Whether it can be read from the middle, as another program's gzip cannot. */
  async canEnter(): Promise<boolean> {
    const head = await buffer(createReadStream(this.#path, { end: HEADER_BYTES }));
    return !isGzip(head) || isMarked(head);
  }

  /** The lines that start after an offset in the file, or all. The first pass must be of all. */
  async *lines(offset = 0): AsyncGenerator<Line> {
    if (this.stats.isFile() && offset >= this.stats.size) return;
    const stream = this.#open(offset);
    try {
      const bytes = new Lookahead(this.#counted(stream, offset));
      if (offset === 0) this.#isGzip = isGzip(await bytes.peek(2));
      let isPartial = offset > 0 && !this.#isGzip;
      const text = this.#isGzip ? gunzipped(bytes, offset > 0) : bytes.rest();
      for await (const line of readLines(withShortHoles(text))) {
        if (!isPartial) yield line;
        isPartial = false;
      }
    } catch (error) {
      throw error instanceof Failure ? error : this.#failure(error);
    } finally {
      stream.destroy();
    }
  }

  #open(start: number): Readable {
    const options = { end: this.stats.size - 1, highWaterMark: CHUNK_BYTES };
    if (this.canReread) return createReadStream(this.#path, { ...options, start });
    if (this.#path !== STDIN) return createReadStream(this.#path);
    return this.stats.isFile() ? createReadStream('', { ...options, fd: 0 }) : process.stdin;
  }

  async *#counted(chunks: AsyncIterable<Buffer>, position: number): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      position += chunk.length;
      this.share = Math.min(1, position / this.stats.size);
      yield chunk;
    }
  }

  #failure(error: unknown): Failure {
    return new Failure(`cannot read ${this.name}: ${errorText(error)}`);
  }
}
