// Which part of a recording `--from` and `--to` mean, and where in its file that lies.
import { Failure, UsageError } from '../../base/errors.ts';
import { occurrences, type Moment } from '../../base/parse.ts';
import { formatDuration, localTime } from '../../base/units.ts';
import type { LineFile } from './file.ts';
import { parseLine, peekWindow, type Window } from './parse.ts';

/** What `--from` and `--to` ask for. */
export interface Wanted {
  from?: Moment | undefined;
  to?: Moment | undefined;
}

/** In Unix time. A pipe does not say where it ends. */
interface Extent {
  startMs: number;
  endMs: number | undefined;
}

/** A report prints the start to the second, and that must be fit to be typed back. */
const SLACK_MS = 1000;

/** A time of day that is further than this from a recording is not what was meant. */
const NEAR_MS = 3_600_000;

/** The part of a recording to read. A window belongs to it if its middle does. */
export class Range {
  readonly fromMs: number;
  readonly toMs: number;
  readonly #wanted: Wanted;
  /** Where a time of day would come round again, and what to say if the recording gets there. */
  #again: { timeMs: number; message: string } | undefined;

  constructor(wanted: Wanted, extent: Extent) {
    const { from, to } = (this.#wanted = wanted);
    this.fromMs = from ? this.#resolve('from', from, extent) : -Infinity;
    this.toMs = to ? this.#resolve('to', to, extent) : Infinity;
    this.checkEnd(extent.endMs ?? -Infinity);
    if (this.fromMs >= (extent.endMs ?? Infinity)) throw this.emptyError(extent);
    if (from && to && this.fromMs >= this.toMs)
      throw new UsageError(`--from ${from.text} is not before --to ${to.text}`);
  }

  /** Refuses a time of day that a recording which reaches this far shows twice. */
  checkEnd(endMs: number): void {
    if (this.#again && endMs > this.#again.timeMs) throw new UsageError(this.#again.message);
  }

  emptyError({ startMs, endMs = startMs }: Extent): UsageError {
    const { from, to } = this.#wanted;
    const asked = [from && `--from ${from.text}`, to && `--to ${to.text}`].filter(Boolean);
    const isOutside = this.fromMs >= endMs || this.toMs <= startMs;
    return new UsageError(
      `${asked.join(' ')} ${isOutside ? 'is outside' : 'holds no window of'} the recording, which runs from ${localTime(startMs)} to ${localTime(endMs)} (${formatDuration(endMs - startMs + 500)})`,
    );
  }

  #resolve(flag: 'from' | 'to', moment: Moment, { startMs, endMs = Infinity }: Extent): number {
    if ('unixMs' in moment) return moment.unixMs;
    if ('offsetMs' in moment) return startMs + moment.offsetMs;

    // After a start, the end is the next such time, be that past midnight.
    const isAfterStart = flag === 'to' && this.#wanted.from !== undefined;
    const minMs = isAfterStart ? this.fromMs + 1 : startMs - SLACK_MS;
    const times = occurrences(moment.timeOfDayMs, minMs);
    let [before, first] = [-Infinity, times.next().value];
    while (first < minMs) [before, first] = [first, times.next().value];
    // A time that the recording does not show is the nearest, before it or after.
    const outsideMs = Math.max(0, Math.min(startMs - before, first - endMs));
    const isPosition = /^\d:/.test(moment.text) && moment.positionMs >= 0;
    if (isPosition && outsideMs > NEAR_MS) return startMs + moment.positionMs;
    const nearest = first > endMs && startMs - before < first - endMs ? before : first;
    const cutsNothing = outsideMs > NEAR_MS && nearest < startMs === (flag === 'from');
    if (startMs + moment.positionMs < endMs && (isPosition || cutsNothing)) {
      const clock = localTime(nearest);
      throw new UsageError(
        `--${flag} ${moment.text} could be a position or a time of day; give ${moment.positionMs / 1000}s or ${clock.replace(' ', 'T')}`,
      );
    }
    if (first > endMs) return nearest;

    const timeMs = times.next().value;
    if (!isAfterStart) {
      const [one, other] = [first, timeMs].map((ms) => {
        const [local, utc] = [localTime(ms).replace(' ', 'T'), new Date(ms).toISOString()];
        return localTime(first) === localTime(timeMs) ? utc : local;
      });
      const message = `--${flag} ${moment.text} comes more than once in the recording; give a date too, such as ${one ?? ''} or ${other ?? ''}`;
      this.#again = { timeMs, message };
    }
    return first;
  }
}

/** A search stops here, and the rest is read through. */
const NEAR_BYTES = 256 * 1024;
/** At how many places the order of a file is checked, and over how many frames at each. */
const PROBES = { places: 32, frames: 4 };

/** The windows of so many frames from an offset on. A bad line is left for playback to report. */
async function* windowsAt(file: LineFile, offset: number, max: number): AsyncGenerator<Window> {
  try {
    for await (const line of file.lines(offset)) {
      const window = peekWindow(line.bytes) ?? parseLine(line).frames[0];
      if (window) yield window;
      if (window && --max === 0) return;
    }
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
  }
}

async function timesAt(file: LineFile, offset: number, max = Infinity): Promise<number[]> {
  const times: number[] = [];
  for await (const { endTimeMs } of windowsAt(file, offset, max)) times.push(endTimeMs);
  return times;
}

/** The earliest and latest moment of the file's first so many frames, if it has any. */
export async function scanExtent(file: LineFile, max: number): Promise<Extent | undefined> {
  let [startMs, endMs] = [Infinity, -Infinity];
  for await (const { endTimeMs, durationMs } of windowsAt(file, 0, max))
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
