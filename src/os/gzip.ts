// gpmtop writes a gzip file as many members, one for each batch of lines. Such a file is whole after
// every write, and a mark in each header lets a reader enter it anywhere. docs/internals/frames.md has the layout.
import { constants, gunzipSync, gzipSync } from 'node:zlib';

/** A gzip header with one extra field, `GT`. The member's length follows, in four bytes. */
export const MEMBER_MARK = Buffer.from('1f8b0804000000000003080047540400', 'hex');
export const HEADER_BYTES = MEMBER_MARK.length + 4;
/** Twice the longest line, packed or not. A member that claims more is damaged. */
export const LARGEST_MEMBER_BYTES = 64 * 2 ** 20;
const PLAIN_HEADER_BYTES = 10;
const MAX_CHUNK_BYTES = 2 ** 20;

export const isGzip = (bytes: Buffer) => bytes[0] === 0x1f && bytes[1] === 0x8b;
export const isMarked = (bytes: Buffer) =>
  MEMBER_MARK.equals(bytes.subarray(0, MEMBER_MARK.length));

/** Another program's member. What is left of a torn header of gpmtop's does not count. */
export function isForeign(bytes: Buffer): boolean {
  const differsAt = MEMBER_MARK.findIndex((byte, at) => byte !== bytes[at]);
  return isGzip(bytes) && differsAt >= 0 && bytes.subarray(differsAt, HEADER_BYTES).some(Boolean);
}

/** The bytes with which every member starts. Compressed data has them too, about once in 16 MiB. */
export const GZIP_MAGIC = Buffer.from('1f8b08', 'hex');
/** Enough of a member to tell it from chance: its header, any file name, and some text. */
export const PROBE_BYTES = 1024;

/** Whether a member of gpmtop's, or another program's member of text, starts at these bytes. */
export function startsMember(bytes: Buffer): boolean {
  if (!isGzip(bytes)) return false;
  if (isMarked(bytes)) return true;
  try {
    const text = gunzipSync(bytes.subarray(0, PROBE_BYTES), {
      finishFlush: constants.Z_SYNC_FLUSH,
    });
    return /^[\P{Cc}\s]{16}/u.test(text.toString('utf8', 0, 64));
  } catch {
    return false;
  }
}

/** Some lines as a gzip file of their own. Any number of these, end to end, are one too. */
export function gzipMember(lines: string): Buffer {
  // Less memory means shorter blocks, so that a frame's names and its digits get codes of their own.
  const options = { level: 9, memLevel: 5, strategy: constants.Z_FILTERED };
  const body = gzipSync(lines, options).subarray(PLAIN_HEADER_BYTES);
  const member = Buffer.concat([MEMBER_MARK, Buffer.alloc(4), body]);
  member.writeUInt32LE(member.length, MEMBER_MARK.length);
  return member;
}

export const isGzipName = (path: string) => /\.gz$/i.test(path);

/** The length that the member at the start of these bytes claims, or 0 if it has none. */
export function memberLength(bytes: Buffer): number {
  const hasHeader = bytes.length >= HEADER_BYTES && isMarked(bytes);
  const length = hasHeader ? bytes.readUInt32LE(MEMBER_MARK.length) : 0;
  return length > HEADER_BYTES && length <= LARGEST_MEMBER_BYTES ? length : 0;
}

/** The lines of the member at the start of these bytes. Undefined if it is torn or damaged. */
export function unpackMember(bytes: Buffer): Buffer | undefined {
  const length = memberLength(bytes);
  if (length === 0 || length > bytes.length) return undefined;
  try {
    // A member ends with the length of its text, which spares a small one a large buffer.
    const chunkSize =
      Math.min(bytes.readUInt32LE(length - 4), MAX_CHUNK_BYTES) + constants.Z_MIN_CHUNK;
    return gunzipSync(bytes.subarray(0, length), {
      chunkSize,
      maxOutputLength: LARGEST_MEMBER_BYTES,
    });
  } catch {
    return undefined;
  }
}

/** Lines wait for at most this long, and until they come to this size. docs/internals/frames.md says why. */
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
