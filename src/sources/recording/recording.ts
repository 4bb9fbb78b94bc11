import type { Stats } from 'node:fs';
import { Failure, UsageError } from '../../base/errors.ts';
import { checkPrecision, declaredPrecision, type Precision } from '../../model/cards.ts';
import type { Frame } from '../../model/frame.ts';
import { maskFrame } from '../../model/secrets.ts';
import { LineFile } from './file.ts';
import { GpuChoice } from './gpus.ts';
import { DamageLog, parseLine, peekWindow, UnsupportedFrame, type Window } from './parse.ts';
import { endIfInOrder, offsetBefore, Range, scanExtent, type Wanted } from './range.ts';

export interface ReadOptions {
  /** Reading starts at the file's first frame that ends at or after this. */
  fromMs?: number;
  /** Leaves the words of later releases as they are. Such frames are only fit to be written out. */
  isVerbatim?: boolean;
  onNotice: (message: string) => void;
  /** Hears how much has been passed over, from 0 to 1. Returns false to give up. */
  onScan?: (share: number) => boolean;
}

/** The part of a recording that the flags choose. All else is as if it were not there. */
export interface Part extends Wanted {
  gpu?: readonly string[] | undefined;
  'full-commands'?: boolean | undefined;
  precision?: Precision | undefined;
}

const findMiddle = ({ endTimeMs, durationMs }: Window) => endTimeMs - durationMs / 2;

/** A JSON Lines log, read as a stream from any moment in it. */
export class Recording {
  readonly #file: LineFile;
  readonly #choice: GpuChoice | undefined;
  readonly #part: Part;
  #range: Range | undefined;
  /** When the file's first window begins. */
  #startMs: number | undefined;
  /** When the file's last frame ends, if it is in order and can be searched. */
  #endMs: number | undefined;
  /** When its first frame ends. */
  firstMs = 0;
  /** When its latest frame ends. In a file that cannot be searched, known once it has been read. */
  lastMs: number | undefined;
  /** What its first frame declares, once that has been read. */
  precision: Precision | undefined;

  private constructor(path: string, part: Part) {
    this.#file = new LineFile(path);
    this.#choice = part.gpu && new GpuChoice(part.gpu);
    this.#part = part;
  }

  /** For one pass from the start, which a pipe allows too. `-` is stdin. */
  static async once(path: string, part: Part = {}): Promise<Recording> {
    const recording = new Recording(path, part);
    if (recording.#file.canReread && (part.from ?? part.to)) await recording.#scan();
    return recording;
  }

  /** For any number of passes, from any moment. */
  static async open(path: string, part: Part = {}): Promise<Recording> {
    const recording = new Recording(path, part);
    const file = recording.#file;
    if (!file.canReread)
      throw new UsageError(
        `cannot play ${file.name}: save it to a file, or convert it with --format`,
      );
    await recording.#scan();
    for await (const first of recording.frames({ onNotice: () => undefined })) {
      recording.firstMs = first.endTimeMs;
      break;
    }
    if (recording.#endMs === undefined) return recording;
    recording.lastMs = Math.min(recording.#endMs, recording.#range?.toMs ?? Infinity);
    return recording;
  }

  get name(): string {
    return this.#file.name;
  }

  get stats(): Stats {
    return this.#file.stats;
  }

  /** How much of the file the latest pass has read, from 0 to 1. A pipe does not say. */
  get share(): number | undefined {
    return this.stats.isFile() ? this.#file.share : undefined;
  }

  async *frames({
    fromMs = -Infinity,
    isVerbatim,
    onNotice,
    onScan,
  }: ReadOptions): AsyncGenerator<Frame> {
    const file = this.#file;
    const isSeek = fromMs > this.firstMs;
    const canSearch = this.#endMs !== undefined;
    const wantedMs = Math.max(isSeek ? fromMs : 0, this.#range?.fromMs ?? 0);
    const offset = canSearch && wantedMs > 0 ? await offsetBefore(file, wantedMs) : 0;
    let [isScanning, isPast, lineNumber] = [isSeek, false as boolean, 1];
    let [latestMs, latestInsideMs] = [this.#endMs ?? -Infinity, -Infinity];
    const damage = new DamageLog(file.name, onNotice);
    const place = () => (offset ? `after byte ${offset}` : `line ${lineNumber}`);
    const isWanted = (window: Window) => {
      damage.confirm();
      this.#startMs ??= window.endTimeMs - window.durationMs;
      const range = (this.#range ??= this.#rangeIn(this.#startMs, undefined));
      latestMs = Math.max(latestMs, window.endTimeMs);
      range.checkEnd(latestMs);
      isPast = findMiddle(window) >= range.toMs;
      if (isPast || findMiddle(window) < range.fromMs) return false;
      latestInsideMs = Math.max(latestInsideMs, window.endTimeMs);
      return !(isScanning &&= window.endTimeMs < fromMs);
    };
    try {
      for await (const line of file.lines(offset)) {
        // Only a line that is read says whether it holds a second frame, or is damaged.
        const peeked = (isScanning || this.#hasRange) && peekWindow(line.bytes);
        if (peeked && !isWanted(peeked)) {
          if (onScan?.(file.share) === false) return;
        } else {
          const parsed = parseLine(line, isVerbatim);
          if (parsed.skipped) damage.add(place(), parsed);
          // A stream with no line ends may never end.
          if (line.end === 'too-long' && this.#startMs === undefined) break;
          for (const frame of parsed.frames.filter(isWanted)) {
            this.precision ??= declaredPrecision(frame);
            const chosen = this.#choice ? this.#choice.narrow(frame, onNotice) : frame;
            if (!chosen) continue;
            checkPrecision(chosen, this.#part.precision);
            yield this.#part['full-commands'] ? chosen : maskFrame(chosen);
          }
        }
        if (isPast && canSearch) break;
        lineNumber++;
      }
    } catch (error) {
      if (!(error instanceof UnsupportedFrame)) throw error;
      throw new Failure(`${file.name}, ${place()}: ${error.message}`);
    }
    damage.finish();
    if (latestInsideMs >= 0) this.lastMs = Math.max(latestInsideMs, this.lastMs ?? 0);
    if (isSeek) return;
    if (latestInsideMs >= 0) this.#choice?.checkAllFound();
    else if (this.#hasRange && this.#range && this.#startMs !== undefined)
      throw this.#range.emptyError({ startMs: this.#startMs, endMs: latestMs });
    else throw damage.emptyError();
  }

  get #hasRange(): boolean {
    return (this.#part.from ?? this.#part.to) !== undefined;
  }

  #rangeIn(startMs: number, endMs: number | undefined): Range {
    return new Range(this.#part, { startMs, endMs });
  }

  /** Finds whether the file can be searched, and where in it the range lies. */
  async #scan(): Promise<void> {
    const file = this.#file;
    if (await file.canEnter()) this.#endMs = await endIfInOrder(file);
    if (!this.#hasRange) return;
    const extent = await scanExtent(file, this.#endMs === undefined ? Infinity : 1);
    if (!extent) return;
    this.#startMs = extent.startMs;
    this.#range = this.#rangeIn(extent.startMs, this.#endMs ?? extent.endMs);
  }
}
