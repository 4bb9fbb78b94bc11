// Reads a host's frames for a range, from whichever levels and stores have them.
import { existsSync } from 'node:fs';
import { Failure } from '../base/errors.ts';
import type { Interval } from '../history/intervals.ts';
import type { Frame } from '../model/frame.ts';
import { LONG_WINDOW_MS } from '../model/sampler-protocol.ts';
import type { Line } from '../os/lines.ts';
import { LineFile } from '../sources/recording/file.ts';
import { parseLine, peekWindow, UnsupportedFrame } from '../sources/recording/parse.ts';
import { offsetBefore } from '../sources/recording/range.ts';
import {
  FULL,
  LEVELS,
  listSegments,
  MAX_WINDOW_MS,
  type Level,
  type OnDamage,
  type Segment,
} from './layout.ts';
import { findMiddle, findStart, Renumbering, SLACK_MS } from './levels.ts';

/** The lines from shortly before a time on. The recorder may remove a segment at any moment. */
export async function* readSegment({ path, startMs }: Segment, fromMs = 0): AsyncGenerator<Line> {
  try {
    const file = new LineFile(path);
    yield* file.lines(
      fromMs > startMs && (await file.canEnter()) ? await offsetBefore(file, fromMs) : 0,
    );
  } catch (error) {
    if (existsSync(path)) throw error;
  }
}

/** The segments of one level of one store. */
interface Source {
  level: Level;
  segments: Segment[];
  onDamage: OnDamage;
}

/** A merged window ends with a sampled one, which may be half its length past a whole minute. */
const OVERHANG_MS = LONG_WINDOW_MS.unused / 2 + SLACK_MS;

/** A merged window must lie wholly in the range. Damage costs the frames that it touches. */
async function* readSource(
  { level, segments, onDamage }: Source,
  range: Interval,
): AsyncGenerator<Frame> {
  const { fromMs, toMs } = range;
  const place = (window: Pick<Frame, 'endTimeMs' | 'durationMs'>) => {
    const [middleMs, isMerged] = [findMiddle(window), level !== FULL];
    if (middleMs < fromMs || (isMerged && findStart(window) < fromMs - OVERHANG_MS))
      return 'before';
    return middleMs >= toMs || (isMerged && window.endTimeMs > toMs + OVERHANG_MS)
      ? 'after'
      : 'inside';
  };
  for (const segment of segments) {
    const { startMs } = segment;
    const endMs = (Math.floor((startMs + MAX_WINDOW_MS) / level.spanMs) + 1) * level.spanMs;
    if (startMs >= toMs || endMs + MAX_WINDOW_MS <= fromMs) continue;
    try {
      for await (const line of readSegment(segment, fromMs)) {
        const peeked = peekWindow(line.bytes);
        if (peeked && place(peeked) === 'after') break;
        if (peeked && place(peeked) === 'before') continue;
        const { frames, skipped } = parseLine(line);
        if (skipped) onDamage(segment.path);
        yield* frames.filter((frame) => place(frame) === 'inside');
      }
    } catch (error) {
      throw error instanceof UnsupportedFrame
        ? new Failure(`${segment.path}: ${error.message}`)
        : error;
    }
  }
}

/** The first source's frames, with each gap in them filled from the next sources. */
async function* fillGaps([first, ...others]: Source[], range: Interval): AsyncGenerator<Frame> {
  let { fromMs } = range;
  if (!first || range.toMs - fromMs <= SLACK_MS) return;
  const gaps: Interval[] = [];
  for await (const frame of readSource(first, range)) {
    const [startMs, middleMs] = [findStart(frame), findMiddle(frame)];
    // The clock went back, to a time that another source has given already.
    if (middleMs < fromMs && gaps.some((gap) => gap.fromMs <= middleMs && middleMs < gap.toMs))
      continue;
    if (startMs - fromMs > SLACK_MS) {
      const gap = { fromMs, toMs: startMs };
      for await (const other of fillGaps(others, gap)) {
        if (gaps.at(-1) !== gap) gaps.push(gap);
        yield other;
      }
    }
    yield frame;
    fromMs = Math.max(fromMs, frame.endTimeMs);
  }
  yield* fillGaps(others, { fromMs, toMs: range.toMs });
}

const toSource = (all: Segment[], level: Level, onDamage: OnDamage): Source => ({
  level,
  onDamage,
  segments: all.filter(({ kind }) => kind === level),
});

/** A range, and the detail that is wanted of it. */
export interface Piece extends Interval {
  level: Level;
}

/** Consecutive pieces, as one run of frames. Where a level lacks some, finer ones serve, and then coarser. */
export async function* readPieces(
  folders: string[],
  pieces: Piece[],
  onDamage: OnDamage,
): AsyncGenerator<Frame> {
  const [stores, numbering] = [folders.map(listSegments), new Renumbering()];
  let last: Frame | undefined;
  for (const { level, fromMs, toMs } of pieces) {
    const at = LEVELS.indexOf(level);
    const levels = [...LEVELS.slice(0, at + 1).reverse(), ...LEVELS.slice(at + 1)];
    const sources = stores
      .flatMap((all) => levels.map((each) => toSource(all, each, onDamage)))
      .filter(({ segments }) => segments.length > 0);
    const range = { fromMs: Math.max(fromMs, last?.endTimeMs ?? 0), toMs };
    for await (const frame of fillGaps(sources, range)) {
      yield numbering.apply(frame);
      last = frame;
    }
  }
}

async function findEnd({ segments }: Source): Promise<number | undefined> {
  for (const segment of segments.toReversed()) {
    let endMs: number | undefined;
    for await (const line of readSegment(segment, Infinity))
      endMs = peekWindow(line.bytes)?.endTimeMs ?? endMs;
    if (endMs !== undefined) return endMs;
  }
  return undefined;
}

/** What a recorder that was killed had written to one level and not yet to the next, the oldest first. */
export async function* readUnmerged(
  folder: string,
): AsyncGenerator<{ level: Level; frame: Frame }> {
  const all = listSegments(folder);
  let fromMs = 0;
  for (const [n, level] of LEVELS.toReversed().entries()) {
    const source = toSource(all, level, () => undefined);
    const toMs = (await findEnd(source)) ?? fromMs;
    if (n > 0)
      for await (const frame of readSource(source, { fromMs, toMs })) yield { level, frame };
    fromMs = Math.max(fromMs, toMs);
  }
}
