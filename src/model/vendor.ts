import type { Source } from './driver.ts';
import type { Details, Device, Frame } from './frame.ts';
import type { Reason } from './reading.ts';

/** One line of `gpmtop doctor`. A `note` is a limit, and a `fail` is something broken. */
export interface Diagnosis {
  level: 'ok' | 'note' | 'fail';
  text: string;
  remedy?: string;
}

export const ok = (text: string): Diagnosis => ({ level: 'ok', text });
export const note = (text: string, remedy?: string): Diagnosis => ({ level: 'note', text, remedy });
export const fail = (text: string, remedy?: string): Diagnosis => ({ level: 'fail', text, remedy });

/** Leaves parts of each frame out. */
export type Narrow = (frame: Frame) => Frame;

/** A GPU as `doctor` has seen it. */
export interface Examined {
  /** From a whole window. */
  device: Device;
  details: Details | undefined;
  /** Its GPM figures or, on a sliced GPU, those of a slice. */
  gpm: Device['gpm'];
}

/** All that the other folders know of a vendor. Every command loads it, so it calls no driver. */
export interface Vendor {
  /** As in its devices' `vendor`, unless it stands in for others. */
  name: string;
  /** The vendors whose cards it reads too. Where their own library lists a card, it only fills in. */
  fallbackFor?: readonly string[];
  /** Whether to start a sampler for it. */
  isWorthTrying: () => boolean;
  /** How many GPUs the kernel has, for when the vendor's library does not say. */
  countGpus: () => number;
  /** For the sampler alone, which is why it is a lazy import. */
  importDriver: () => Promise<Driver>;
  /** Ends the sentence "No SM figures: …". */
  whyNoGpm: (reason: Reason) => string;
  /** Its own checks of a GPU that answers. */
  diagnose: (gpu: Examined) => Diagnosis[];
  /** What to do about a GPU with faults of its own, where it knows better than the general advice. */
  remedyFor?: (device: Device) => string;
  /** The codes of the events that are worth counting from 0, before the first has come. */
  expectedEvents?: readonly number[];
  /** What `--visible` keeps of its GPUs. Undefined where the environment makes no choice. */
  visibleOnly?: (env: NodeJS.ProcessEnv, notify: (note: string) => void) => Narrow | undefined;
  /** The words at the start of its cards' names that a narrow column can do without. */
  brand?: RegExp;
}

/** A library that is not started, because that would wake its cards. */
export interface DeferredDriver extends Pick<Source, 'driverVersion'> {
  vendor: string;
  /** As the kernel lists them, in the library's order. */
  cards: { pciBusId: string; name: string | null }[];
  hasWoken: () => boolean;
}

/** The module that calls a vendor's library. */
export interface Driver {
  /**
   * Throws a MissingLibraryError, or a NoGpuError for a driver that is broken. Where a failed
   * attempt spoils the process, `start-over` asks for a second try in a new one.
   */
  openSource: (isSecondTry?: boolean) => Source | 'start-over';
  /** Undefined where the library may start now. Throws as `openSource` does for a missing one. */
  deferStart?: () => DeferredDriver | undefined;
}
