/** A part of a timeline, in milliseconds from the start of its first frame. */
export interface Span {
  fromMs: number;
  toMs: number;
}

export const lengthOf = ({ fromMs, toMs }: Span) => toMs - fromMs;

/** The part that two spans share, which has no length if they do not meet. */
export function intersect(a: Span, b: Span): Span {
  const fromMs = Math.max(a.fromMs, b.fromMs);
  return { fromMs, toMs: Math.max(fromMs, Math.min(a.toMs, b.toMs)) };
}

const MAX_LOGGED = 400;

/** Spans of one kind, in order. Past a limit it forgets the shortest old ones, but still counts them. */
export class IntervalLog<T extends Span = Span> {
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
  total(within: Span = { fromMs: 0, toMs: Infinity }) {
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
interface Episode<T> {
  fromMs: number;
  toMs: number;
  /** It was already there at the first look, so it began at some time before `fromMs`. */
  isOlder: boolean;
  isOver: boolean;
  what: T;
}

/** Past this many, the shortest of those that are over are forgotten. */
const MOST_OVER = 1000;

/** What comes and goes, and is not a number. */
export class Episodes<T> {
  #open = new Map<string, Episode<T>>();
  #over: Episode<T>[] = [];
  #hasLooked = false;
  /** How many were forgotten for lack of room. */
  forgotten = 0;

  /** Takes what is there in one window. `carry` makes an episode's subject from its last one. */
  follow<Seen>(
    { fromMs, toMs }: { fromMs: number; toMs: number },
    present: readonly Seen[],
    keyOf: (seen: Seen) => string,
    carry: (seen: Seen, before: T | undefined) => T,
  ): void {
    const isOlder = !this.#hasLooked;
    this.#hasLooked = true;
    if (present.length + this.#open.size === 0) return;
    const before = this.#open;
    this.#open = new Map();
    for (const seen of present) {
      const key = keyOf(seen);
      const known = before.get(key);
      before.delete(key);
      const what = carry(seen, known?.what);
      const episode = known ?? { fromMs, toMs, isOlder, isOver: false, what };
      episode.toMs = toMs;
      episode.what = what;
      this.#open.set(key, episode);
    }
    for (const episode of before.values()) {
      episode.isOver = true;
      this.#over.push(episode);
    }
    if (this.#over.length > MOST_OVER) this.#forgetShortest();
  }

  get isEmpty(): boolean {
    return this.#open.size + this.#over.length === 0;
  }

  /** Those that reach into a span, by their start. */
  within(fromMs: number, toMs: number): Episode<T>[] {
    return [...this.#over, ...this.#open.values()]
      .filter((episode) => episode.toMs > fromMs && episode.fromMs < toMs)
      .sort((a, b) => a.fromMs - b.fromMs);
  }

  /** The latest quarter stay, however short. */
  #forgetShortest(): void {
    const older = this.#over.splice(0, this.#over.length - MOST_OVER / 4);
    const longest = older.sort((a, b) => b.toMs - b.fromMs - (a.toMs - a.fromMs));
    this.#over.unshift(...longest.slice(0, MOST_OVER / 2));
    this.forgotten += older.length - MOST_OVER / 2;
  }
}
