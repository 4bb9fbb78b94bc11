export function clamp(value: number, low: number, high: number): number {
  return Math.max(low, Math.min(high, value));
}

export function round(value: number, decimals: number): number {
  const scale = 10 ** decimals;
  return Math.round(value * scale) / scale;
}

export function sumBy<T>(items: readonly T[], value: (item: T, index: number) => number): number {
  return items.reduce((sum, item, index) => sum + value(item, index), 0);
}

/** The weighted mean, which is NaN where the weights sum to nothing. */
export function weightedMean<T>(
  items: readonly T[],
  value: (item: T, index: number) => number,
  weight: (item: T) => number,
): number {
  let [sum, total, index] = [0, 0, 0];
  for (const item of items) {
    const own = weight(item);
    sum += value(item, index++) * own;
    total += own;
  }
  return sum / total;
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

/** The first of the items with the highest score. */
export function maxBy<T>(items: readonly T[], score: (item: T) => number): T | undefined {
  return items.reduce<T | undefined>(
    (best, item) => (best === undefined || score(item) > score(best) ? item : best),
    undefined,
  );
}

/** In the order of each group's first item. */
export function groupBy<T>(items: readonly T[], toKey: (item: T) => unknown): [T, ...T[]][] {
  const groups = new Map<unknown, [T, ...T[]]>();
  for (const item of items) {
    const key = toKey(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups.values()];
}

/** `≤` or `≥` for a bound, and `~` for an estimate. */
export type Sign = '' | '≤' | '≥' | '~';

/** Each sign, as JSON names it. */
export const SIGN_NAMES = { '': 'exact', '≤': 'upper-bound', '≥': 'lower-bound', '~': 'estimate' };

/** A figure that may not be exact. */
export interface Estimate {
  value: number;
  sign: Sign;
}

/** Undefined where none of the values is known. */
export function sumKnown(values: (number | undefined)[], mayBeLess = false): Estimate | undefined {
  const known = values.filter((value) => value !== undefined);
  if (known.length === 0) return undefined;
  const value = sumBy(known, (each) => each);
  if (known.length < values.length) return { value, sign: mayBeLess ? '~' : '≥' };
  return { value, sign: mayBeLess ? '≤' : '' };
}
