interface Point {
  atMs: number;
  value: number;
}

/**
 * A counter that pays out each window's gain evenly, a little later. One that rose in steps would
 * put up to a whole window too much or too little between two scrapes: 7 points in 15 seconds.
 */
export class SmoothCounter {
  readonly #lagMs: number;
  /** What it will read at each time to come. */
  #points: Point[] = [];
  #sum: number;
  #lastTotal: number | undefined;
  #unmovedMs = 0;

  /** It runs one window behind. Where windows vary in length, `lagMs` must be the longest. */
  constructor(lagMs = 0, start = 0) {
    this.#sum = start;
    this.#lagMs = lagMs;
  }

  add(gain: number, windowMs: number, nowMs: number): void {
    const endMs = nowMs + Math.max(1, this.#lagMs, windowMs);
    const present = { atMs: nowMs, value: this.valueAt(nowMs) };
    const due = this.#points.filter(({ atMs }) => atMs > nowMs && atMs < endMs);
    // After a gap, nothing is owed for the time before this window.
    if (due.length === 0 && endMs - windowMs > nowMs)
      due.push({ atMs: endMs - Math.max(1, windowMs), value: this.#sum });
    this.#sum += gain;
    this.#points = [present, ...due, { atMs: endMs, value: this.#sum }];
  }

  /**
   * Gains what somebody else's running total has gained, and does not fall back when it does.
   * A total that was not read for some windows is paid out over as many.
   */
  update(total: number, windowMs: number, nowMs: number): void {
    this.#unmovedMs += windowMs;
    if (total === this.#lastTotal) return;
    this.add(Math.max(0, total - (this.#lastTotal ?? total)), this.#unmovedMs, nowMs);
    [this.#lastTotal, this.#unmovedMs] = [total, 0];
  }

  valueAt(nowMs: number): number {
    const next = this.#points.findIndex(({ atMs }) => atMs > nowMs);
    const [from, to] = [this.#points[next - 1], this.#points[next]];
    if (!from || !to) return to?.value ?? this.#sum;
    const share = (nowMs - from.atMs) / (to.atMs - from.atMs);
    // Prometheus would take the least fall, even by rounding, for a reset.
    return Math.min(to.value, from.value + share * (to.value - from.value));
  }
}
