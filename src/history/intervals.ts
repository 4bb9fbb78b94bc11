/** A part of a timeline, in milliseconds from the start of its first frame. */
export interface Interval {
  fromMs: number;
  toMs: number;
}

export const lengthOf = ({ fromMs, toMs }: Interval) => toMs - fromMs;

/** The part that two spans share, which has no length if they do not meet. */
export function intersect(a: Interval, b: Interval): Interval {
  const fromMs = Math.max(a.fromMs, b.fromMs);
  return { fromMs, toMs: Math.max(fromMs, Math.min(a.toMs, b.toMs)) };
}

const MAX_LOGGED = 400;

/** Spans of one kind, in order. Past a limit it forgets the shortest old ones, but still counts them. */
export class IntervalLog<T extends Interval = Interval> {
  readonly all: T[] = [];
  /** What was forgotten after each one that is kept. */
  readonly #forgotten = new Map<T, { count: number; totalMs: number }>();

  add(span: T): void {
    if (this.all.push(span) <= MAX_LOGGED) return;
    const older = this.all.slice(1, MAX_LOGGED / 2);
    const shortest = older.reduce((a, b) => (lengthOf(b) < lengthOf(a) ? b : a));
    const at = this.all.indexOf(shortest);
    const [before = shortest] = this.all.slice(at - 1);
    const [own, kept] = [shortest, before].map((each) => this.#forgotten.get(each));
    this.#forgotten.set(before, {
      count: 1 + (own?.count ?? 0) + (kept?.count ?? 0),
      totalMs: lengthOf(shortest) + (own?.totalMs ?? 0) + (kept?.totalMs ?? 0),
    });
    this.#forgotten.delete(shortest);
    this.all.splice(at, 1);
  }

  /** How many reach into a span, and how much of it they take. */
  total(within: Interval = { fromMs: 0, toMs: Infinity }) {
    const total = { count: 0, totalMs: 0, longestMs: 0 };
    for (const span of this.all) {
      const lengthMs = lengthOf(intersect(span, within));
      if (lengthMs === 0) continue;
      const forgotten = span.toMs < within.toMs ? this.#forgotten.get(span) : undefined;
      total.count += 1 + (forgotten?.count ?? 0);
      total.totalMs += lengthMs + (forgotten?.totalMs ?? 0);
      total.longestMs = Math.max(total.longestMs, lengthOf(span));
    }
    return total;
  }
}

/** Something that lasted, in a timeline's milliseconds. */
interface TrackedInterval<T> {
  fromMs: number;
  toMs: number;
  /** It was already there at the first look, so it began at some time before `fromMs`. */
  isOlder: boolean;
  isOver: boolean;
  value: T;
}

/** Past this many, the shortest of those that are over are forgotten. */
const MAX_OVER = 1000;

/** What comes and goes, and is not a number. */
export class IntervalTracker<T> {
  #open = new Map<string, TrackedInterval<T>>();
  #over: TrackedInterval<T>[] = [];
  #hasLooked = false;
  /** How many were forgotten for lack of room. */
  forgotten = 0;

  /** Takes what is there in one window. `carry` makes an episode's subject from its last one. */
  update<Seen>(
    { fromMs, toMs }: { fromMs: number; toMs: number },
    present: readonly Seen[],
    toKey: (seen: Seen) => string,
    carry: (seen: Seen, before: T | undefined) => T,
  ): void {
    const isOlder = !this.#hasLooked;
    this.#hasLooked = true;
    if (present.length + this.#open.size === 0) return;
    const before = this.#open;
    this.#open = new Map();
    for (const seen of present) {
      const key = toKey(seen);
      const known = before.get(key);
      before.delete(key);
      const value = carry(seen, known?.value);
      const interval = known ?? { fromMs, toMs, isOlder, isOver: false, value };
      interval.toMs = toMs;
      interval.value = value;
      this.#open.set(key, interval);
    }
    for (const interval of before.values()) {
      interval.isOver = true;
      this.#over.push(interval);
    }
    if (this.#over.length > MAX_OVER) this.#forgetShortest();
  }

  get isEmpty(): boolean {
    return this.#open.size + this.#over.length === 0;
  }

  /** Those that reach into a span, by their start. */
  within(fromMs: number, toMs: number): TrackedInterval<T>[] {
    return [...this.#over, ...this.#open.values()]
      .filter((interval) => interval.toMs > fromMs && interval.fromMs < toMs)
      .sort((a, b) => a.fromMs - b.fromMs);
  }

  /** The latest quarter stay, however short. */
  #forgetShortest(): void {
    const older = this.#over.splice(0, this.#over.length - MAX_OVER / 4);
    const longest = older.sort((a, b) => b.toMs - b.fromMs - (a.toMs - a.fromMs));
    this.#over.unshift(...longest.slice(0, MAX_OVER / 2));
    this.forgotten += older.length - MAX_OVER / 2;
  }
}
