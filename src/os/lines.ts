/** A frame of 64 GPUs and 2,000 processes is under 2 MiB. */
export const MAX_LINE_BYTES = 32 * 2 ** 20;

const NEWLINE = 0x0a;
const EMPTY = Buffer.alloc(0);

export interface Line {
  /** Empty for a line that is too long. */
  bytes: Buffer;
  /** `cut` is a last line with no newline. A line that is too long is reported once it is. */
  end: 'newline' | 'cut' | 'too-long';
}

/** Splits a stream into lines. Unlike `readline`, it bounds them and reads only when asked. */
export async function* readLines(chunks: AsyncIterable<Buffer>): AsyncGenerator<Line> {
  let parts: Buffer[] = [];
  let length = 0;
  for await (const chunk of chunks) {
    for (let from = 0; from < chunk.length;) {
      const end = chunk.indexOf(NEWLINE, from);
      const part = chunk.subarray(from, end < 0 ? undefined : end);
      if (length <= MAX_LINE_BYTES) {
        parts.push(part);
        length += part.length;
        if (length > MAX_LINE_BYTES) yield { bytes: EMPTY, end: 'too-long' };
        else if (end >= 0)
          yield { bytes: parts.length === 1 ? part : Buffer.concat(parts), end: 'newline' };
      }
      if (end < 0) break;
      [parts, length, from] = [[], 0, end + 1];
    }
  }
  if (length > 0 && length <= MAX_LINE_BYTES) yield { bytes: Buffer.concat(parts), end: 'cut' };
}
