// Finds memory that keeps growing.
import { MIB } from '../base/units.ts';
import { lengthOf, type Interval } from './intervals.ts';
import { Series, TICK_MS, type Tier } from './series.ts';

export interface Growth extends Interval {
  fromBytes: number;
  toBytes: number;
  bytesPerSec: number;
}

const TIERS: readonly Tier[] = [
  [10, 40],
  [50, 40],
  [300, 40],
  [1800, 48, true],
];

/** Memory keeps growing if it is higher in nearly each of so many parts of a span than in the one before. */
const GROWS_FROM = { parts: 6, rises: 4, bytes: 256 * MIB, lengthMs: 8000 };
/** Of all the growth: the most in one step, such as the loading of a model, and the least in the last two. And of its earlier rate, the least that is left. */
const SHARE = { maxStep: 0.5, minLately: 0.2, ofEarlierRate: 0.65 };
/** A driver may repeat its figure for up to this long. */
const MIN_END_MS = 2500;

/** The memory of one job, over its life. */
export class MemoryLog {
  /** How far it could grow at the last reading. NaN where that is unknown. */
  maxBytes = NaN;
  #series: Series | undefined;
  #startMs = 0;
  #endMs = NaN;
  /** The longest time between two readings of late, and until when it counts. */
  #stepMs = 0;
  #stepEndsMs = 0;

  add({ fromMs, toMs }: Interval, bytes: number, freeBytes: number): void {
    this.maxBytes = bytes + freeBytes;
    this.#endMs = toMs;
    if (!(toMs > fromMs)) return;
    if (toMs - fromMs >= this.#stepMs || toMs > this.#stepEndsMs)
      [this.#stepMs, this.#stepEndsMs] = [toMs - fromMs, toMs + 2 * (toMs - fromMs)];
    if (!this.#series) [this.#series, this.#startMs] = [new Series(TIERS), fromMs];
    this.#series.add(this.#toTick(fromMs), this.#toTick(toMs), bytes, 1);
  }

  /** For a reading that comes only now and then. */
  addSinceLast(toMs: number, bytes: number, freeBytes: number): void {
    this.add({ fromMs: this.#endMs, toMs }, bytes, freeBytes);
  }

  /** Growth that lasts up to the end of a span. It may have begun late, so ever shorter ends are tried. */
  findGrowth(span: Interval): Growth | undefined {
    const toMs = Math.min(span.toMs, this.#endMs);
    const minMs = Math.max(GROWS_FROM.lengthMs, GROWS_FROM.rises * this.#stepMs);
    let lengthMs = toMs - Math.max(span.fromMs, this.#startMs);
    for (; this.#series && lengthMs >= minMs; lengthMs *= 0.8) {
      const growth = this.#measure({ fromMs: toMs - lengthMs, toMs });
      if (growth)
        return this.#isSettling(growth, Math.max(span.fromMs, this.#startMs)) ? undefined : growth;
    }
    return undefined;
  }

  /** An allocator that meets ever longer inputs grows ever more slowly. One step says nothing, so two parts are asked. */
  #isSettling({ toMs }: Growth, startMs: number): boolean {
    const eighthMs = (toMs - startMs) / 8;
    const floorAt = (eighths: number) => this.#floor(startMs + eighths * eighthMs, eighthMs / 2);
    const earlier = Math.min(floorAt(3) - floorAt(2), floorAt(4) - floorAt(3));
    const lately = (floorAt(8) - floorAt(6)) / 2;
    // Parts must be long beside the time between readings.
    return (
      eighthMs >= 3 * Math.max(MIN_END_MS, this.#stepMs) && lately < SHARE.ofEarlierRate * earlier
    );
  }

  #toTick(timeMs: number): number {
    return Math.round((timeMs - this.#startMs) / TICK_MS);
  }

  /** The min of a span, which a batch's passing needs do not move. */
  #floor(toMs: number, lengthMs: number): number {
    return this.#series?.summary(this.#toTick(toMs - lengthMs), this.#toTick(toMs)).min ?? NaN;
  }

  #measure(span: Interval): Growth | undefined {
    const { parts, rises, bytes } = GROWS_FROM;
    const [partMs, endMs] = [
      lengthOf(span) / parts,
      Math.max(MIN_END_MS, this.#stepMs, lengthOf(span) / 12),
    ];
    const toBytes = this.#floor(span.toMs, endMs);
    // What has settled is no leak.
    if (!(toBytes > this.#floor(span.toMs - endMs, endMs))) return undefined;
    const floors = Array.from({ length: parts }, (_, n) =>
      this.#floor(span.fromMs + (n + 1) * partMs, partMs),
    );
    const steps = floors.slice(1).map((floor, n) => floor - (floors[n] ?? NaN));
    const [fromBytes = NaN, lastBytes = NaN] = [floors[0], floors.at(-1)];
    const grown = lastBytes - fromBytes;
    const isGrowing =
      grown >= bytes &&
      steps.filter((step) => step > 0).length >= rises &&
      steps.every((step) => Math.abs(step) <= SHARE.maxStep * grown) &&
      lastBytes - (floors.at(-3) ?? NaN) >= SHARE.minLately * grown;
    if (!isGrowing) return undefined;
    const bytesPerSec = (1000 * grown) / (lengthOf(span) - partMs);
    return { ...span, fromBytes, toBytes: this.#floor(span.toMs, 1000) || toBytes, bytesPerSec };
  }
}
