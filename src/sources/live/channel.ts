import { Failure, MissingLibraryError } from '../../base/errors.ts';
import type { Frame } from '../../model/frame.ts';
import type { Settings } from '../../model/sampler-protocol.ts';
import type { SourceEvent, Trouble } from '../source.ts';
import { Supervisor } from './supervisor.ts';
import type { Vendor } from '../../model/vendor.ts';

/** An interval so long that a window ends only when it is asked to. */
export const ON_REQUEST_MS = 2 ** 40;

/** One vendor's supervised sampler, and what was last heard from it. */
export class Channel {
  readonly vendor: Vendor;
  readonly supervisor: Supervisor;
  /** Its latest frame, which says what GPUs it has even once the figures are stale. */
  frame: Frame | undefined;
  trouble: Trouble | undefined;
  /** Why it never started. */
  failure: Failure | undefined;
  isOpen = true;
  /** It has been asked to end its window, and has not yet. */
  isAsked = false;
  /** Its latest frame does not follow the one before: the sampler was stopped, or started again. */
  isAfterGap = false;
  readonly #events: AsyncGenerator<SourceEvent>;
  #next: Promise<SourceEvent | undefined> | undefined;

  constructor(vendor: Vendor, settings: Omit<Settings, 'vendor'>) {
    this.vendor = vendor;
    this.supervisor = new Supervisor({ ...settings, vendor: vendor.name });
    this.#events = this.supervisor.events();
  }

  get isHealthy(): boolean {
    return this.isOpen && this.frame !== undefined && !this.trouble;
  }

  /** Its library is not installed, which is no fault. */
  get isMissing(): boolean {
    return this.failure instanceof MissingLibraryError;
  }

  /** The next event, or undefined at the end. All who ask before it comes get the same one. */
  next(): Promise<SourceEvent | undefined> {
    return (this.#next ??= this.#pull());
  }

  askToEndWindow(): void {
    if (!this.isAsked) this.supervisor.control({ windowMs: 1 });
    this.isAsked = true;
  }

  close(): void {
    this.isOpen = false;
    this.trouble = undefined;
    this.supervisor.stop();
  }

  async #pull(): Promise<SourceEvent | undefined> {
    try {
      const result = await this.#events.next();
      if (result.done || !this.isOpen) this.close();
      else return this.#note(result.value);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      this.failure = error;
      this.close();
    } finally {
      this.#next = undefined;
    }
    return undefined;
  }

  #note(event: SourceEvent): SourceEvent {
    if ('frame' in event) {
      this.isAfterGap = event.frame.sequence - 1 !== this.frame?.sequence;
      [this.frame, this.trouble, this.isAsked] = [event.frame, undefined, false];
    } else this.trouble = event;
    return event;
  }
}
