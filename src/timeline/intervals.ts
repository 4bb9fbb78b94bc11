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
