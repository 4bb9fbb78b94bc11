// What a GPU was like at the moment on screen, which in a paused view may be hours ago.
import { EventEmitter } from 'node:events';
import type { Job } from '../../history/jobs.ts';
import type { Timeline } from '../../history/timeline.ts';
import { processesOn, type Device, type Frame, type Process } from '../../model/frame.ts';
import { findFaults, type Fault } from '../../model/health.ts';
import type { Metric } from '../../model/metrics.ts';
import { mapReading } from '../../model/reading.ts';

/** A seek reads this much before its target, for the averages and the closest charts. */
export const LOOK_BACK_MS = 120_000;

/** A host as it is shown. Its timeline changes in place, so each frame makes a new one of these. */
export interface Host {
  /** The name by which the user asked for it. Empty for this machine or a recording. */
  name: string;
  timeline: Timeline;
  /** The latest frame that is shown, and when it ended. */
  frame: Frame | undefined;
  endMs: number;
  /** The moment on screen, which is earlier than that where a paused view has moved back. */
  atMs: number;
  /** All of a recording, as far as it has been read, and the length that it will have. */
  whole?: { timeline: Timeline; lengthMs: number } | undefined;
  /** Why no frames are coming. Its figures are then stale. */
  trouble?: string | undefined;
  /** What is wrong with one vendor's driver, while another's frames still come. */
  warnings?: string[] | undefined;
}

export function toHost(name: string, timeline: Timeline): Host {
  return { name, timeline, frame: timeline.frame, endMs: timeline.endMs, atMs: timeline.endMs };
}

export const isLatest = ({ atMs, endMs }: Host) => atMs >= endMs;

export interface FeedState {
  hosts: readonly Host[];
  isPaused: boolean;
  /** How fast it runs, in words. */
  pace: string;
  /** Whether its PIDs are this machine's, at this moment. */
  canSignal: boolean;
  /** Whether a recorder keeps this machine's history. Absent for other hosts, and in a replay. */
  isRecorded?: boolean | undefined;
  /** Whether there is a whole recording to chart. */
  hasWhole?: boolean;
  /** Present where what is shown is not the present. */
  banner?: { badge: string; title: string; place: string; share?: number | undefined } | undefined;
}

/** Where the screen's frames come from, and the keys that move through them. */
export abstract class Feed extends EventEmitter<{
  change: [];
  notice: [string];
  error: [unknown];
}> {
  /** Resolves with the error that ends the feed, even for one who asks only afterwards. */
  readonly failure = new Promise<unknown>((resolve) => this.on('error', resolve));

  abstract get state(): FeedState;
  abstract togglePause(): void;
  /** The arrow keys: by a column of the charts. Going back from the present pauses. */
  abstract step(columnMs: number): void;
  abstract jump(byMs: number): void;
  abstract changePace(direction: 1 | -1): void;
  abstract stop(): void;
  /** Hears which metrics are on the screen. */
  want?(metrics: readonly Metric[]): void;
  /** Adds the Python stacks of these jobs of this machine to its frames, from now on. */
  sampleStacks?(jobs: readonly Job[]): void;
  /** Hears which host is open, if any. */
  watch?(name: string | undefined): void;
}

/** The next of some rising values in a direction, or the present one at either end. */
export function stepThrough(values: readonly number[], present: number, direction: 1 | -1): number {
  const next =
    direction > 0
      ? values.find((value) => value > present)
      : values.findLast((value) => value < present);
  return next ?? present;
}

export function faultsAt(host: Host, device: Device): Fault[] {
  if (isLatest(host)) return findFaults(device);
  const faults = host.timeline.getTrack({ device })?.faults;
  return faults?.within(host.atMs - 1, host.atMs).map(({ value }) => value) ?? [];
}

/** Of a process's past, only its memory is kept. */
export function processesAt(host: Host, device: Device): Process[] {
  if (isLatest(host)) return processesOn(device);
  const { timeline, atMs } = host;
  const lives = timeline.getTrack({ device })?.processes.within(atMs - 1, atMs) ?? [];
  return lives.map(({ value: life, toMs }) => {
    const bytes = life.bytesAt(atMs);
    return {
      ...life.process,
      gpuMemoryBytes: Number.isNaN(bytes) ? 'not-collected' : bytes,
      runTimeMs: mapReading(life.process.runTimeMs, (ms) => Math.max(0, ms - (toMs - atMs))),
      smPercent: 'not-collected',
      cpuPercent: 'not-collected',
      hostMemoryBytes: 'not-collected',
    };
  });
}
