import type { Reading } from '../model/reading.ts';

const KEPT_MS = 10_000;
/** Links take the most calls of all to read. */
export const LINKS_EVERY_MS = 30_000;

/** For an expensive call whose answer rarely changes: repeats an answer that `lasts`, for a while. */
export function cached<T>(
  read: () => Reading<T>,
  lasts = (answer: Reading<T>) => answer !== 'failed',
  keptMs = KEPT_MS,
): (nowMs: number) => Reading<T> {
  let last: { answer: Reading<T>; atMs: number } | undefined;
  return (nowMs) => {
    if (!last || !lasts(last.answer) || nowMs - last.atMs >= keptMs) {
      last = { answer: read(), atMs: nowMs };
    }
    return last.answer;
  };
}

/** For a fact that never changes: asks again only after an error that may pass. */
export function once<T>(read: () => Reading<T>): () => Reading<T> {
  let answer: Reading<T> = 'failed';
  return () => (answer === 'failed' ? (answer = read()) : answer);
}
