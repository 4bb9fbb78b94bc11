import { Failure } from '../../base/errors.ts';
import type { Parsed } from './parse.ts';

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
