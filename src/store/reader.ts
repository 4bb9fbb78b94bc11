// The past that recorders have kept. Readers take no lock, and write nothing.
import { hostname } from 'node:os';
import { compareNaturally } from '../base/text.ts';
import { MINUTE_MS } from '../base/units.ts';
import { lengthOf, type Interval } from '../history/intervals.ts';
import { TICK_MS } from '../history/series.ts';
import { ONE_DAY } from '../history/tiers.ts';
import type { Timeline } from '../history/timeline.ts';
import type { PastJob } from '../insight/past-jobs.ts';
import type { Frame } from '../model/frame.ts';
import { readPieces, type Piece } from './frames.ts';
import { joinJobs, readRecords, type JobQuery } from './jobs.ts';
import {
  BY_MINUTE,
  findStores,
  FULL,
  LEVELS,
  listHosts,
  listSegments,
  locateHost,
  type Level,
  type OnDamage,
} from './layout.ts';
import { findStart } from './levels.ts';
import { describeDamage, isAlive, readState } from './state.ts';

/** One host's past, on this machine's disks or on another's. */
export interface HostPast {
  readonly host: string;
  /** Summaries that may repeat each other, in streams that each have the last saved first. */
  readRecords(query: JobQuery): AsyncIterable<PastJob>[];
  /** At full detail if that makes at most so many windows of one GPU, and else by the minute. */
  readFinely(range: Interval, maxGpuWindows: number): AsyncIterable<Frame>;
}

/** The finest level at which a range has at most so many frames, or else the coarsest. */
const chooseLevel = (range: Interval, maxFrames: number, levels = LEVELS): Level =>
  levels.find(({ windowMs }) => lengthOf(range) / windowMs <= maxFrames) ?? levels.at(-1) ?? FULL;

/** Enough for the columns of a wide chart. */
const CHART_FRAMES = 400;
/** The recent past of a coarse level, for so many of its windows, comes from the next finer. */
const FINER_FOR_WINDOWS = 3;
/** Enough for the present verdicts. */
const MIN_FULL_MS = 15_000;

export class StoreReader implements HostPast {
  readonly host: string;
  readonly #folders: string[];
  readonly #onDamage: OnDamage;

  /** `notify` hears once of each damaged file. */
  constructor(host = hostname(), stores = findStores(), notify?: (message: string) => void) {
    const damaged = new Set<string>();
    this.#onDamage = (path) => {
      if (!damaged.has(path)) notify?.(describeDamage(path));
      damaged.add(path);
    };
    this.host = host;
    this.#folders = [...new Set(stores)].map((store) => locateHost(store, host));
  }

  /** A reader for each host in the stores, as of a home folder that a cluster shares. */
  static ofAllHosts(stores = findStores(), notify?: (message: string) => void): StoreReader[] {
    return [...new Set(stores.flatMap(listHosts))]
      .sort(compareNaturally)
      .map((host) => new StoreReader(host, stores, notify))
      .filter((reader) => reader.hasHistory());
  }

  hasHistory(): boolean {
    return this.isRecording() || this.#folders.some((folder) => listSegments(folder).length > 0);
  }

  isRecording(): boolean {
    return this.#folders.some((folder) => isAlive(readState(folder)));
  }

  /** The Unix time of the oldest frame, to the second. Undefined where there is none. */
  findStartMs(): number | undefined {
    const segments = this.#folders.flatMap(listSegments);
    const starts = segments.flatMap(({ kind, startMs }) => ('windowMs' in kind ? startMs : []));
    return starts.length > 0 ? starts.reduce((a, b) => Math.min(a, b)) : undefined;
  }

  /** The frames of a range of Unix time, in order, at the finest level that fits in about so many. */
  readFrames(range: Interval, maxFrames = CHART_FRAMES): AsyncIterable<Frame> {
    return this.#readLevel(range, chooseLevel(range, maxFrames));
  }

  /** The frames up to now: of about the last minute in full, of the last half hour by the minute, and coarser before. */
  readRecent(lengthMs: number, nowMs = Date.now()): AsyncIterable<Frame> {
    let fromMs = nowMs - lengthMs;
    const oldest = chooseLevel({ fromMs, toMs: nowMs }, CHART_FRAMES);
    const levels = LEVELS.slice(0, Math.max(2, LEVELS.indexOf(oldest) + 1)).reverse();
    const pieces = levels.map((level): Piece => {
      const { windowMs } = level;
      const backMs = level === BY_MINUTE ? MIN_FULL_MS : FINER_FOR_WINDOWS * windowMs;
      const toMs = level === FULL ? nowMs : Math.floor((nowMs - backMs) / windowMs) * windowMs;
      const piece = { level, fromMs, toMs };
      fromMs = Math.max(fromMs, toMs);
      return piece;
    });
    return readPieces(this.#folders, pieces, this.#onDamage);
  }

  /** Gives a new timeline the recent past, and leaves it with these tiers for the frames that follow. */
  async fillTimeline(
    timeline: Timeline,
    lengthMs: number,
    { tiers = ONE_DAY, nowMs = Date.now(), select = (frame: Frame) => frame } = {},
  ): Promise<void> {
    // To spread each long window over fine buckets that the next one replaces would take most of the time.
    if (lengthMs > 30 * MINUTE_MS)
      timeline.retier((measure) =>
        tiers(measure).filter(([ticks]) => ticks * TICK_MS >= MINUTE_MS),
      );
    for await (const frame of this.readRecent(lengthMs, nowMs)) {
      if (nowMs - frame.endTimeMs < MINUTE_MS + MIN_FULL_MS) timeline.retier(tiers);
      timeline.add(select(frame));
    }
    timeline.retier(tiers);
  }

  async *readFinely(range: Interval, maxGpuWindows: number): AsyncGenerator<Frame> {
    for await (const first of this.#readLevel(range, BY_MINUTE)) {
      const recorded = { fromMs: findStart(first), toMs: range.toMs };
      const maxFrames = maxGpuWindows / first.devices.length;
      yield* this.#readLevel(range, chooseLevel(recorded, maxFrames, [FULL, BY_MINUTE]));
      return;
    }
  }

  /** The jobs that were seen in a range, each once and in no exact order. */
  readJobs(query: JobQuery): AsyncIterable<PastJob> {
    return joinJobs(this.readRecords(query), query);
  }

  readRecords(query: JobQuery): AsyncIterable<PastJob>[] {
    return this.#folders.map((folder) => readRecords(folder, query, this.#onDamage));
  }

  #readLevel(range: Interval, level: Level): AsyncIterable<Frame> {
    return readPieces(this.#folders, [{ ...range, level }], this.#onDamage);
  }
}
