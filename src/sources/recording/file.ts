import { createReadStream, fstatSync, statSync, type Stats } from 'node:fs';
import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { constants, createGunzip } from 'node:zlib';
import { errorText, Failure } from '../../base/errors.ts';
import * as gzip from '../../os/gzip.ts';
import { HEADER_BYTES, isGzip, isMarked } from '../../os/gzip.ts';
import { readLines, type Line } from '../../os/lines.ts';

/** A stream of bytes that can be looked at before they are taken. */
class Lookahead {
  readonly #chunks: AsyncIterator<Buffer>;
  #ahead: Buffer = Buffer.alloc(0);

  constructor(chunks: AsyncIterable<Buffer>) {
    this.#chunks = chunks[Symbol.asyncIterator]();
  }

  /** At least this many of the next bytes, or all that are left. */
  async peek(length: number): Promise<Buffer> {
    const parts = [this.#ahead];
    for (let have = this.#ahead.length; have < length;) {
      const next = await this.#chunks.next();
      if (next.done) break;
      parts.push(next.value);
      have += next.value.length;
    }
    if (parts.length > 1) this.#ahead = Buffer.concat(parts);
    return this.#ahead;
  }

  /** Takes bytes that have been looked at. */
  take(length: number): Buffer {
    const taken = this.#ahead.subarray(0, length);
    this.#ahead = this.#ahead.subarray(length);
    return taken;
  }

  async *rest(): AsyncGenerator<Buffer> {
    while ((await this.peek(1)).length > 0) yield this.take(Infinity);
  }
}

/** With this flush, a stream that breaks off yields what it has instead of an error. */
const GUNZIP = { chunkSize: 64 * 1024, finishFlush: constants.Z_SYNC_FLUSH };
/** Input goes in pieces this small, since each may unpack to a thousand times its size. */
const PIECE_BYTES = 32 * 1024;
/** What cannot be unpacked reads as a plain file's hole does, and is reported alike. */
const HOLE = Buffer.from('\0\n');

/** Takes one byte, and then all up to the next member or the end. */
async function* untilNextMember(bytes: Lookahead): AsyncGenerator<Buffer> {
  let ahead = await bytes.peek(gzip.PROBE_BYTES);
  do {
    // A piece ends wherever a member may start, so that an error there loses no text before it.
    const next = ahead.indexOf(gzip.GZIP_MAGIC, 1);
    const searched = Math.max(1, ahead.length - gzip.GZIP_MAGIC.length);
    yield bytes.take(Math.min(PIECE_BYTES, next < 0 ? searched : next));
    ahead = await bytes.peek(gzip.PROBE_BYTES);
  } while (ahead.length > 0 && !gzip.startsMember(ahead));
}

async function skipToNextMember(bytes: Lookahead): Promise<void> {
  const skipped = untilNextMember(bytes);
  while (!(await skipped.next()).done);
}

/** Another program's member. A stream's own iterator would drop the text that precedes an error. */
async function* unpackForeign(bytes: Lookahead): AsyncGenerator<Buffer> {
  const text: Buffer[] = [];
  let onStep: (() => void) | undefined;
  const gunzip = createGunzip(GUNZIP)
    .on('data', (chunk: Buffer) => text.push(chunk))
    .on('error', () => onStep?.());
  let [readBytes, dataBytes] = [0, 0];
  try {
    for await (const piece of untilNextMember(bytes)) {
      const last = piece.findLastIndex(Boolean);
      if (last >= 0) dataBytes = readBytes + last + 1;
      // zlib takes a NUL after a member for the end, whatever follows.
      if (!gunzip.errored && gunzip.bytesWritten === readBytes) {
        await new Promise<void>((resolve) => {
          onStep = resolve;
          gunzip.write(piece, () => setImmediate(resolve));
        });
      }
      readBytes += piece.length;
      yield* text.splice(0);
    }
    if (gunzip.errored || dataBytes > gunzip.bytesWritten) yield HOLE;
  } finally {
    gunzip.destroy();
  }
}

/** The text of a gzip file, or of all from its next member on. Damage costs those it touches. */
async function* gunzipped(bytes: Lookahead, isMidway: boolean): AsyncGenerator<Buffer> {
  if (isMidway && !gzip.isMarked(await bytes.peek(gzip.HEADER_BYTES)))
    await skipToNextMember(bytes);
  for (let head; (head = await bytes.peek(gzip.HEADER_BYTES)).length > 0;) {
    const length = gzip.memberLength(head);
    const text = gzip.unpackMember(await bytes.peek(length));
    if (text) {
      bytes.take(length);
      yield text;
    } else if (gzip.isForeign(head)) {
      yield* unpackForeign(bytes);
    } else {
      await skipToNextMember(bytes);
      yield HOLE;
    }
  }
}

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
    this.#isGzip = isGzip(head);
    return !this.#isGzip || isMarked(head);
  }

  /** The lines that start after an offset in the file, or all. Call `canEnter` before giving an offset. */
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
