import { createReadStream, existsSync, statSync, truncateSync } from 'node:fs';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { constants, createGunzip, gunzipSync } from 'node:zlib';
import { errorText, Failure } from '../base/errors.ts';
import * as gzip from './gzip.ts';
import { notice } from './output.ts';

const HEAD_BYTES = 4096;
const NEWLINE = 0x0a;

/** A file that is to be continued. */
export interface Existing {
  isGzip: boolean;
  /** Its first text, by which to tell its format. Empty where a crash left none. */
  head: string;
  /** Makes it fit to go on with, and says how its text ends. */
  fix(): Promise<'empty' | 'whole line' | 'open line'>;
}

const read = (path: string, start: number, length: number) =>
  buffer(createReadStream(path, { start, end: start + length - 1 }));

/** Where the last whole member of gpmtop's ends, or 0. */
async function lastMemberEnd(path: string, size: number): Promise<number> {
  for (const back of [2 ** 20, 2 * gzip.LARGEST_MEMBER_BYTES]) {
    const start = Math.max(0, size - back);
    const tail = await read(path, start, back);
    for (let at = tail.length; at > 0 && (at = tail.lastIndexOf(gzip.MEMBER_MARK, at - 1)) >= 0;) {
      const member = tail.subarray(at);
      if (gzip.unpackMember(member)) return start + at + gzip.memberLength(member);
    }
    if (start === 0) return 0;
  }
  if (gzip.isMarked(await read(path, 0, gzip.HEADER_BYTES))) throw new Error('its end is damaged');
  return 0;
}

/** Nothing that follows a torn member could be unpacked, so that goes. Returns the last byte of text. */
async function repairGzip(path: string, size: number): Promise<number | undefined> {
  const end = await lastMemberEnd(path, size);
  let last = end > 0 ? NEWLINE : undefined;
  let wholeBytes = end;
  if (gzip.isForeign(await read(path, end, gzip.HEADER_BYTES))) {
    const gunzip = pipeline(
      createReadStream(path, { start: end }),
      createGunzip(),
      () => undefined,
    );
    for await (const text of gunzip) last = (text as Buffer).at(-1);
    wholeBytes += gunzip.bytesWritten;
    for await (const rest of createReadStream(path, { start: wholeBytes }))
      if ((rest as Buffer).some(Boolean)) throw new Error('its end is damaged');
  }
  if (wholeBytes < size) {
    truncateSync(path, wholeBytes);
    notice(`${path} ended in ${size - wholeBytes} bytes of an unfinished write, now removed`);
  }
  return last;
}

function unpackHead(bytes: Buffer): Buffer {
  const member = bytes.subarray(0, gzip.memberLength(bytes) || undefined);
  try {
    // A power cut leaves NULs where the rest of a write should be.
    const written = member.subarray(0, member.findLastIndex(Boolean) + 1);
    return gunzipSync(written, { finishFlush: constants.Z_SYNC_FLUSH });
  } catch {
    return bytes;
  }
}

/** A file's first text, unpacked, by which to tell its format. Empty where it cannot be read. */
export async function readHead(path: string): Promise<string> {
  const first = await read(path, 0, HEAD_BYTES).catch(() => Buffer.alloc(0));
  return new TextDecoder().decode(gzip.isGzip(first) ? unpackHead(first) : first).trimStart();
}

/** Undefined for a file that holds nothing, or is not a regular one. */
export async function existingFile(path: string): Promise<Existing | undefined> {
  const refuse = (error: unknown): never => {
    throw new Failure(`cannot append to ${path}: ${errorText(error)}; write to a new file`);
  };
  const stats = existsSync(path) ? statSync(path) : undefined;
  if (!stats?.isFile() || stats.size === 0) return undefined;
  const isGzip = gzip.isGzip(await read(path, 0, 2).catch(refuse));
  return {
    isGzip,
    head: await readHead(path),
    async fix() {
      const last = isGzip
        ? await repairGzip(path, stats.size).catch(refuse)
        : (await read(path, stats.size - 1, 1))[0];
      return last === undefined ? 'empty' : last === NEWLINE ? 'whole line' : 'open line';
    },
  };
}
