import { Failure } from '../../base/errors.ts';
import { FRAME_VERSION, MAX_GPUS } from '../../model/frame-limits.ts';
import { checkFrame } from '../../model/frame-schema.ts';
import type { Frame } from '../../model/frame.ts';
import { MAX_LINE_BYTES, type Line } from '../../os/lines.ts';

/** A frame that is not damaged, but that this release cannot read. */
export class UnsupportedFrame extends Failure {}

interface Parsed {
  frames: Frame[];
  /** What was left out of the line, as the object of "left out". */
  skipped?: string | undefined;
  /** Why a file that has only such lines is not a recording. Absent for what is left of a frame. */
  notARecording?: string;
}

const OPENING = '{"gpmtopFrame":';

/** What is easily taken for a recording, by its line that first shows it is none. */
const MISTAKES: [RegExp, string][] = [
  [/^\uFFFD{0,2}\0?\{\0"\0g\0/, 'it is UTF-16; save it as UTF-8'],
  [/^"?timestamp\b/, 'it is a CSV log; record with `gpmtop log -o run.jsonl.gz`'],
  [/^(Report on |A: |<!doctype html>|\{? *"gpmtopReport":)/, 'it is a report; give its recording'],
  [/^"gpmtopFrame":/, 'its frames are spread over lines; `jq -c .` puts each on one'],
  [/^\[ *(\{|$)/, "it is a JSON array; `jq -c '.[]'` puts each frame on a line"],
];

const findMistake = (text: string) => MISTAKES.find(([sign]) => sign.test(text))?.[1];

function otherText(cause: string | undefined): Parsed {
  return {
    frames: [],
    skipped: '1 line that is not a frame',
    notARecording: cause
      ? `not a gpmtop recording: ${cause}`
      : 'not a gpmtop recording, which `gpmtop log --format jsonl` makes',
  };
}

/** It drops a byte-order mark. */
const decoder = new TextDecoder();

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Checks somebody else's value against the frame's definition. */
function asFrame(value: unknown, text: string, isVerbatim: boolean): Parsed {
  const { gpmtopFrame: version, devices } = (value ?? {}) as Partial<Record<string, unknown>>;
  if (version === undefined) return otherText(findMistake(text));
  if (typeof version === 'number' && version > FRAME_VERSION) {
    throw new UnsupportedFrame(
      `format version ${version} is newer than this gpmtop reads (${FRAME_VERSION}); upgrade gpmtop`,
    );
  }
  if (Array.isArray(devices) && devices.length > MAX_GPUS)
    throw new UnsupportedFrame(`it has ${devices.length} GPUs, and the limit is ${MAX_GPUS}`);
  const { frame, error } = checkFrame(value);
  if (frame) return { frames: [isVerbatim ? (value as Frame) : frame] };
  const [issue] = error.issues;
  const cause = `at ${issue?.path.join('.') ?? ''}: ${issue?.message ?? ''}`;
  return { frames: [], skipped: `1 frame that is not valid (${cause})` };
}

/** One line, where a crash may have cut a frame or left NULs, and `cat` joined two lines. */
export function parseLine({ bytes, end }: Line, isVerbatim = false): Parsed {
  if (end === 'too-long') {
    const limit = `longer than the limit of ${MAX_LINE_BYTES / 2 ** 20} MiB`;
    return { frames: [], skipped: `1 line that is ${limit}`, notARecording: limit };
  }
  const text = decoder.decode(bytes).trim();
  const value = parseJson(text);
  if (value !== undefined) return asFrame(value, text, isVerbatim);
  if (!text) return { frames: [] };

  const [mistake, hasHole] = [findMistake(text), text.includes('\0')];
  if (mistake || !(hasHole || text.includes(OPENING) || OPENING.startsWith(text)))
    return otherText(mistake);
  // Inside a string, the opening's quotes would be escaped.
  const pieces = text.split(/\0+|(?=\{"gpmtopFrame":)/).map((piece): Parsed => {
    const whole = piece.startsWith(OPENING) ? parseJson(piece) : undefined;
    if (whole !== undefined) return asFrame(whole, piece, isVerbatim);
    return { frames: [], skipped: '1 frame that is cut off or is not valid JSON' };
  });
  return {
    frames: pieces.flatMap(({ frames }) => frames),
    skipped: hasHole
      ? 'NULs or damaged data, as a power cut leaves'
      : pieces.find(({ skipped }) => skipped)?.skipped,
  };
}

export type Window = Pick<Frame, 'endTimeMs' | 'durationMs'>;

/** A frame's times without parsing it, for passing over many quickly. gpmtop writes them early. */
export function peekWindow(line: Buffer): Window | undefined {
  const head = line.toString('latin1', 0, 128);
  const [, end, length] = /"endTimeMs":\s*([\d.]+),\s*"durationMs":\s*([\d.]+),/.exec(head) ?? [];
  return end ? { endTimeMs: Number(end), durationMs: Number(length) } : undefined;
}

/** Of a badly damaged file, only the first places are named. */
const MAX_NOTICES = 5;
/** A file that starts with more lines of other text than this is not a recording. */
const MAX_LEADING_LINES = 1000;

/** Counts and reports what one pass over a recording leaves out. */
export class DamageLog {
  readonly #name: string;
  readonly #notify: (message: string) => void;
  /** Notices wait for the first frame, so that a file with none gets one error instead. */
  #waiting: string[] | undefined = [];
  #count = 0;
  #otherLines = 0;
  #firstSkipped: string | undefined;
  #notARecording: string | undefined;

  constructor(name: string, notify: (message: string) => void) {
    this.#name = name;
    this.#notify = notify;
  }

  /** Call it once the file is known to hold frames. */
  confirm(): void {
    this.#waiting?.forEach(this.#notify);
    this.#waiting = undefined;
  }

  add(place: string, { skipped, notARecording }: Parsed): void {
    const message = `${this.#name}, ${place}: left out ${skipped ?? ''}`;
    if (++this.#count <= MAX_NOTICES && !this.#waiting?.push(message)) this.#notify(message);
    this.#firstSkipped ??= `${place}: left out ${skipped ?? ''}`;
    if (!notARecording || !this.#waiting) return;
    this.#notARecording ??= `${this.#name}, ${place}: ${notARecording}`;
    if (++this.#otherLines > MAX_LEADING_LINES) throw this.emptyError();
  }

  finish(): void {
    if (this.#count > 1 && !this.#waiting)
      this.#notify(`${this.#name}: left out ${this.#count} damaged frames or lines in all`);
  }

  /** For a file without a single frame. */
  emptyError(): Failure {
    return new Failure(
      this.#notARecording ??
        `${this.#name} holds no frames: ${this.#firstSkipped ?? 'it is empty'}`,
    );
  }
}
