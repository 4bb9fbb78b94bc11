// Finds moments in a file that can be entered anywhere.
import { Failure } from '../../base/errors.ts';
import type { LineFile } from './file.ts';
import { parseLine, peekWindow, type Window } from './parse.ts';
import type { Extent } from './range.ts';

/** A search stops here, and the rest is read through. */
const NEAR_BYTES = 256 * 1024;
/** At how many places the order of a file is checked, and over how many frames at each. */
const PROBES = { places: 32, frames: 4 };

/** The windows of so many frames from an offset on. A bad line is left for playback to report. */
async function* windowsAt(file: LineFile, offset: number, most: number): AsyncGenerator<Window> {
  try {
    for await (const line of file.lines(offset)) {
      const window = peekWindow(line.bytes) ?? parseLine(line).frames[0];
      if (window) yield window;
      if (window && --most === 0) return;
    }
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
  }
}

async function timesAt(file: LineFile, offset: number, most = Infinity): Promise<number[]> {
  const times: number[] = [];
  for await (const { endTimeMs } of windowsAt(file, offset, most)) times.push(endTimeMs);
  return times;
}

/** The earliest and latest moment of the file's first so many frames, if it has any. */
export async function scanExtent(file: LineFile, most: number): Promise<Extent | undefined> {
  let [startMs, endMs] = [Infinity, -Infinity];
  for await (const { endTimeMs, durationMs } of windowsAt(file, 0, most))
    [startMs, endMs] = [Math.min(startMs, endTimeMs - durationMs), Math.max(endMs, endTimeMs)];
  return startMs <= endMs ? { startMs, endMs } : undefined;
}

async function lastTimes(file: LineFile): Promise<number[]> {
  for (let back = NEAR_BYTES; ; back *= 4) {
    const times = await timesAt(file, Math.max(0, file.stats.size - back));
    if (times.length > 0 || back >= file.stats.size) return times;
  }
}

const rises = (times: number[]) => times.every((time, n) => time >= (times[n - 1] ?? time));

/** When the last frame ends; or undefined if time is seen to go back, so that no search is safe. */
export async function endIfInOrder(file: LineFile): Promise<number | undefined> {
  const samples: number[][] = [];
  for (let place = 0; place < PROBES.places; place++) {
    const offset = Math.floor((file.stats.size * place) / PROBES.places);
    samples.push(await timesAt(file, offset, PROBES.frames));
  }
  const last = await lastTimes(file);
  const outline = [...samples.flatMap((times) => times.slice(0, 1)), ...last.slice(-1)];
  return [outline, last, ...samples].every(rises) ? last.at(-1) : undefined;
}

/** An offset shortly before the first frame that ends at or after this time. */
export async function offsetBefore(file: LineFile, timeMs: number): Promise<number> {
  let [low, high] = [0, file.stats.size];
  while (high - low > NEAR_BYTES) {
    const middle = Math.floor((low + high) / 2);
    const [foundMs = Infinity] = await timesAt(file, middle, 1);
    if (foundMs < timeMs) low = middle;
    else high = middle;
  }
  return low;
}
