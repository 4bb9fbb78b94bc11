// Gathers frames into the longer windows of each level.
import { isDeepStrictEqual } from 'node:util';
import { ALL_WAITING_FROM } from '../history/stalls.ts';
import { processesOn, type Device, type Frame } from '../model/frame.ts';
import { busyPercent, IDLE_BELOW, waitingPercent } from '../model/metrics/speed.ts';
import { BY_MINUTE, type Level } from './layout.ts';
import { mergeFrames } from './merge.ts';

type Window = Pick<Frame, 'endTimeMs' | 'durationMs'>;

export const findStart = ({ endTimeMs, durationMs }: Window) => endTimeMs - durationMs;
export const findMiddle = ({ endTimeMs, durationMs }: Window) => endTimeMs - durationMs / 2;

/** A window that begins further than this from the end of the last has a gap or a step of the clock before it. */
export const SLACK_MS = 500;

export const follows = (earlier: Window, later: Window) =>
  Math.abs(findStart(later) - earlier.endTimeMs) <= SLACK_MS;

/** Numbers frames so that only those which follow each other have consecutive numbers. */
export class Renumbering {
  #last: Frame | undefined;

  apply(frame: Frame): Frame {
    const step = this.#last && follows(this.#last, frame) ? 1 : 2;
    return (this.#last = { ...frame, sequence: (this.#last?.sequence ?? 0) + step });
  }
}

/** So that a machine whose processes come and go every second still gets smaller by merging. */
const MAX_CUTS_FOR_JOBS = 12;
/** Work that begins this soon after a job came may be the end of its start-up. */
const YOUNG_MS = 30_000;
/** A stall or a wait of this length gets windows of its own, which keeps its times and its cause. */
const LONG_MS = 10_000;

const listGpus = ({ devices }: Frame) =>
  devices.map(({ uuid, status, slices }) => [uuid, status, slices.map((slice) => slice.uuid)]);
const listPids = (device: Device) =>
  processesOn(device)
    .map(({ pid }) => pid)
    .join();

function findState(device: Device | undefined): 'idle' | 'waiting' | 'working' {
  if (device && Number(busyPercent({ device })) < IDLE_BELOW) return 'idle';
  return device && Number(waitingPercent({ device })) >= ALL_WAITING_FROM ? 'waiting' : 'working';
}

/** Finds where a job comes, ends its start-up, stalls, hangs, ends its work and goes. */
class JobEdges {
  #gpus: { pids: string; cameMs: number; state: string; lastedMs: number }[] = [];

  /** Where windows should end, as counts of the frames that were gathered before this one. */
  find(gathered: readonly Frame[], { devices, durationMs, endTimeMs }: Frame): number[] {
    const cuts = devices.flatMap((device, n) => {
      const [pids, state] = [listPids(device), findState(device)];
      const before = this.#gpus[n] ?? { pids, state, cameMs: 0, lastedMs: 0 };
      const lastedMs = durationMs + (state === before.state ? before.lastedMs : 0);
      this.#gpus[n] = {
        pids,
        state,
        lastedMs,
        cameMs: pids === before.pids ? before.cameMs : endTimeMs,
      };

      const [wasLosing, wasLong] = [before.state !== 'working', before.lastedMs >= LONG_MS];
      const findLossStart = () =>
        wasLosing
          ? gathered.findLastIndex((frame) => findState(frame.devices[n]) !== before.state) + 1
          : 0;
      if (pids !== before.pids) return [findLossStart(), gathered.length];
      if (state === before.state) return !wasLong && lastedMs >= LONG_MS ? findLossStart() : [];
      return wasLosing && (wasLong || endTimeMs - before.cameMs < YOUNG_MS) ? gathered.length : [];
    });
    return [...new Set(cuts)].filter(Boolean).sort((a, b) => a - b);
  }
}

/**
 * A merged window ends at a multiple of its length, at a gap, and where the GPUs change. A minute
 * also ends at the edges of jobs, so that a report gives no job another's time, or its own start-up.
 */
export class LevelMerger {
  readonly #level: Level;
  readonly #emit: (frame: Frame) => void;
  readonly #numbering = new Renumbering();
  readonly #edges: JobEdges | undefined;
  readonly #frames: Frame[] = [];
  #last: Frame | undefined;
  #cuts = 0;

  constructor(level: Level, emit: (frame: Frame) => void) {
    this.#level = level;
    this.#emit = emit;
    this.#edges = level === BY_MINUTE ? new JobEdges() : undefined;
  }

  add(frame: Frame): void {
    const last = this.#last;
    let flushed = 0;
    for (const cut of this.#edges?.find(this.#frames, frame) ?? []) {
      if (this.#cuts++ >= MAX_CUTS_FOR_JOBS) break;
      this.flush(cut - flushed);
      flushed = cut;
    }
    const findPeriod = (of: Frame) => Math.floor(findMiddle(of) / this.#level.windowMs);
    const isNextPeriod = !last || !follows(last, frame) || findPeriod(last) !== findPeriod(frame);
    if (isNextPeriod || !isDeepStrictEqual(listGpus(last), listGpus(frame))) this.flush();
    if (isNextPeriod) this.#cuts = 0;
    this.#frames.push((this.#last = frame));
  }

  flush(count = Infinity): void {
    const frames = this.#frames.splice(0, count);
    if (frames.length > 0) this.#emit(this.#numbering.apply(mergeFrames(frames)));
  }
}
