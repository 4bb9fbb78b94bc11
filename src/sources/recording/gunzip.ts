import { constants, createGunzip } from 'node:zlib';
import * as gzip from '../../os/gzip.ts';
import type { Lookahead } from './lookahead.ts';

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
export async function* gunzipped(bytes: Lookahead, isMidway: boolean): AsyncGenerator<Buffer> {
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
