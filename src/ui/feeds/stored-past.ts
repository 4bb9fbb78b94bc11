// This machine's past from the history store, for the live view.
import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { DAY_MS } from '../../base/units.ts';
import { fitting } from '../../history/tiers.ts';
import { Timeline } from '../../history/timeline.ts';
import { withDevices, type Frame } from '../../model/frame.ts';
import { findStores, locateHost } from '../../store/layout.ts';
import type { StoreReader } from '../../store/reader.ts';
import { LOOK_BACK_MS, type Host } from './feed.ts';

/** The columns of a wide chart. */
const BUCKETS = 400;
/** Whether a recorder runs is asked this often. */
const RECORDER_CHECK_MS = 10_000;

export class StoredPast {
  readonly #reader: StoreReader;
  readonly #select: (frame: Frame) => Frame;
  #recorder = { isRunning: false, checkedMs: -Infinity };
  #whole: Promise<Host['whole']> | undefined;

  private constructor(reader: StoreReader, isShown: (index: number) => boolean) {
    this.#reader = reader;
    this.#select = (frame) =>
      withDevices(
        frame,
        frame.devices.filter(({ index }) => isShown(index)),
      );
  }

  /** Undefined where nothing was ever recorded, and then the store's code is not loaded. */
  static async open(isShown: (index: number) => boolean, notify: (message: string) => void) {
    const stores = findStores().filter((store) => existsSync(locateHost(store, hostname())));
    if (stores.length === 0) return undefined;
    const { StoreReader } = await import('../../store/reader.ts');
    return new StoredPast(new StoreReader(hostname(), stores, notify), isShown);
  }

  get isRecording(): boolean {
    const nowMs = performance.now();
    if (nowMs - this.#recorder.checkedMs >= RECORDER_CHECK_MS)
      this.#recorder = { isRunning: this.#reader.isRecording(), checkedMs: nowMs };
    return this.#recorder.isRunning;
  }

  /** In Unix time. */
  findStartMs(): number | undefined {
    return this.#reader.findStartMs();
  }

  /** A timeline that ends at a Unix time. Its end is in full detail, where the store still has that. */
  async read(lengthMs: number, nowMs: number): Promise<Timeline> {
    const timeline = new Timeline();
    await this.#reader.fillTimeline(timeline, lengthMs, { nowMs, select: this.#select });
    return timeline;
  }

  /** What the screen needs of a moment: its close ranges, and long enough to know a hang. */
  readMoment(atMs: number): Promise<Timeline> {
    return this.read(2 * LOOK_BACK_MS, atMs);
  }

  /** All of the store, coarsely, for the wide ranges and the events of moments before the last day. */
  readWhole(): Promise<Host['whole']> {
    return (this.#whole ??= (async () => {
      const range = { fromMs: this.findStartMs() ?? Date.now() - DAY_MS, toMs: Date.now() };
      const timeline = new Timeline({ tiers: fitting(range.toMs - range.fromMs, 10 * BUCKETS) });
      for await (const frame of this.#reader.readFrames(range, BUCKETS))
        timeline.add(this.#select(frame));
      return { timeline, lengthMs: timeline.endMs };
    })());
  }
}
