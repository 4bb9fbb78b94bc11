/** Times on a timeline are whole ticks, of about one refresh of the counters. */
export const TICK_MS = 100;

/**
 * A resolution, and how many of the latest buckets are kept at it. A tier that `widens` forgets
 * nothing: when it is full, neighbouring buckets merge. It must be the last one.
 */
export type Tier = readonly [ticks: number, buckets: number, widens?: boolean];

/** The next size of a bucket that widens. From 1 s on it holds whole windows of the usual length. */
export const wider = (ticks: number) => (ticks === 1 ? 5 : 2 * ticks);

/** What a span of a series comes to. With no weight it is a gap, and its figures are NaN. */
export interface Summary {
  mean: number;
  min: number;
  max: number;
  weight: number;
}

const [SUM, WEIGHT, MIN, MAX, FIELDS] = [0, 1, 2, 3, 4];

/** A longer bucket takes so many additions that 32 bits would lose the last figure shown. */
const LONGEST_NARROW_TICKS = 3000;

/** Most runs are short, so a ring starts with room for this many buckets, and grows when full. */
const FIRST_ROOM = 4;

const cellsFor = (ticks: number, buckets: number) =>
  new (ticks > LONGEST_NARROW_TICKS ? Float64Array : Float32Array)(buckets * FIELDS);

/** The latest buckets of one tier. */
class Ring {
  ticks: number;
  readonly length: number;
  cells: Float32Array | Float64Array;
  newest = -1;
  /** Nothing from this bucket on has been forgotten. */
  oldest = 0;
  /** The oldest that has cells. */
  first = 0;
  /** The tick up to which it has been added to. */
  end = 0;
  readonly #widens: boolean;
  /** The bucket that has the first cells. */
  #origin = 0;

  constructor([ticks, length, widens = false]: Tier) {
    this.ticks = ticks;
    this.length = length;
    this.cells = cellsFor(ticks, Math.min(length, FIRST_ROOM));
    this.#widens = widens;
  }

  locate(bucket: number): number {
    return ((bucket - this.#origin) % this.length) * FIELDS;
  }

  /** Spreads a weight evenly from one tick up to another. */
  add(from: number, to: number, value: number, weight: number): void {
    while (this.#widens && to > this.ticks * this.length) this.#widen();
    this.end = Math.max(this.end, to);
    const { ticks } = this;
    const first = Math.floor(from / ticks);
    const last = Math.ceil(to / ticks) - 1;
    if (last > this.newest) this.#advance(first, last);

    const { cells } = this;
    for (let bucket = Math.max(this.oldest, first); bucket <= last; bucket++) {
      const inside = Math.min(to, (bucket + 1) * ticks) - Math.max(from, bucket * ticks);
      const share = (weight * inside) / (to - from);
      const at = this.locate(bucket);
      const before = cells[at + WEIGHT] ?? 0;
      cells[at + SUM] = (before && (cells[at + SUM] ?? 0)) + value * share;
      cells[at + WEIGHT] = before + share;
      if (!before || value < (cells[at + MIN] ?? 0)) cells[at + MIN] = value;
      if (!before || value > (cells[at + MAX] ?? 0)) cells[at + MAX] = value;
    }
  }

  /** Makes room for buckets up to `last`, and empties those that come round again. */
  #advance(first: number, last: number): void {
    const isEmpty = this.newest < 0;
    if (isEmpty && !this.#widens) this.#origin = first;
    const [old, needed] = [this.cells, Math.min(this.length, last - this.#origin + 1)];
    if (needed * FIELDS > old.length) {
      this.cells = cellsFor(this.ticks, Math.min(this.length, Math.ceil(1.5 * needed) + 1));
      this.cells.set(old);
    }
    const stale = isEmpty ? 0 : Math.min(last - this.newest, this.length);
    for (let n = 0; n < stale; n++) this.cells[this.locate(last - n) + WEIGHT] = 0;
    this.#setNewest(last);
  }

  #setNewest(bucket: number): void {
    this.newest = bucket;
    this.oldest = Math.max(0, bucket - this.length + 1);
    this.first = Math.max(this.#origin, this.oldest);
  }

  #widen(): void {
    const [old, merged] = [this.cells, wider(this.ticks) / this.ticks];
    this.ticks *= merged;
    const cells = (this.cells = cellsFor(this.ticks, old.length / FIELDS));
    for (let bucket = 0; bucket <= this.newest; bucket++) {
      const from = this.locate(bucket);
      const weight = old[from + WEIGHT] ?? 0;
      if (weight === 0) continue;
      const [min, max] = [old[from + MIN] ?? 0, old[from + MAX] ?? 0];
      const at = this.locate(Math.floor(bucket / merged));
      const before = cells[at + WEIGHT] ?? 0;
      cells[at + SUM] = (cells[at + SUM] ?? 0) + (old[from + SUM] ?? 0);
      cells[at + WEIGHT] = before + weight;
      if (!before || min < (cells[at + MIN] ?? 0)) cells[at + MIN] = min;
      if (!before || max > (cells[at + MAX] ?? 0)) cells[at + MAX] = max;
    }
    this.#setNewest(Math.floor(this.newest / merged));
  }
}

/** One figure over time, at several resolutions at once. */
export class Series {
  readonly #rings: Ring[];

  constructor(tiers: readonly Tier[]) {
    this.#rings = tiers.map((tier) => new Ring(tier));
  }

  get bytes(): number {
    return this.#rings.reduce((sum, { cells }) => sum + cells.byteLength, 0);
  }

  add(from: number, to: number, value: number, weight: number): void {
    if (weight > 0) for (const ring of this.#rings) ring.add(from, to, value, weight);
  }

  /** Becomes one value wherever another series, with tiers of the same sizes, has weight. */
  fill(value: number, model: Series): this {
    this.#rings.forEach((ring, level) => {
      const source = model.#rings[level] ?? ring;
      const { ticks, end } = source;
      for (let bucket = source.first; bucket <= source.newest; bucket++) {
        const weight = source.cells[source.locate(bucket) + WEIGHT] ?? 0;
        if (weight > 0)
          ring.add(bucket * ticks, Math.min(end, (bucket + 1) * ticks), value, weight);
      }
    });
    return this;
  }

  /** The same past in other tiers, as far as these reach, and no finer than it was kept. */
  retiered(tiers: readonly Tier[]): Series {
    const copy = new Series(tiers);
    const start = Math.min(...this.#rings.map(({ oldest, ticks }) => oldest * ticks));
    const end = Math.max(...this.#rings.map((ring) => ring.end));
    for (const ring of copy.#rings) {
      const { ticks, length } = ring;
      const first = Math.max(Math.floor(start / ticks), Math.ceil(end / ticks) - length);
      for (let from = first * ticks; from < end; from += ticks) {
        const to = Math.min(end, from + ticks);
        const { mean, min, max, weight } = this.summary(from, to);
        if (!(weight > 0)) continue;
        ring.add(from, to, mean, weight);
        ring.cells.set([min, max], ring.locate(ring.newest) + MIN);
      }
    }
    return copy;
  }

  /** Takes the coarsest buckets that fit and finer ones at the ends, so any span costs alike. */
  summary(from: number, to: number): Summary {
    const total = { mean: 0, min: Infinity, max: -Infinity, weight: 0 };
    this.#gather(this.#rings.length - 1, from, to, total);
    if (!(total.weight > 0)) return { mean: NaN, min: NaN, max: NaN, weight: 0 };
    total.mean = Math.max(total.min, Math.min(total.max, total.mean / total.weight));
    return total;
  }

  /** Until the end, `total.mean` holds the sum. */
  #gather(level: number, from: number, to: number, total: Summary): void {
    const [ring, finer] = [this.#rings[level], level > 0 ? this.#rings[level - 1] : undefined];
    if (!ring) return;
    const { ticks, cells } = ring;
    const last = Math.min(ring.newest, Math.ceil(to / ticks) - 1);
    for (let bucket = Math.max(ring.first, Math.floor(from / ticks)); bucket <= last; bucket++) {
      const start = Math.max(from, bucket * ticks);
      const end = Math.min(to, (bucket + 1) * ticks);
      if (
        end - start < ticks &&
        finer &&
        finer.ticks < ticks &&
        start >= finer.oldest * finer.ticks
      ) {
        this.#gather(level - 1, start, end, total);
        continue;
      }
      const at = ring.locate(bucket);
      const weight = cells[at + WEIGHT] ?? 0;
      // Where no finer tier has it, a bucket is taken to be even, as far as it has been filled.
      const filled = bucket < ring.newest ? ticks : ring.end - bucket * ticks;
      const share = ((end < ring.end ? end : ring.end) - start) / filled;
      if (weight === 0 || share <= 0) continue;
      total.mean += (cells[at + SUM] ?? 0) * share;
      total.weight += weight * share;
      total.min = Math.min(total.min, cells[at + MIN] ?? 0);
      total.max = Math.max(total.max, cells[at + MAX] ?? 0);
    }
  }
}
