/** A timer that is later than this was held up by a stop of this whole process. */
const LATE_MS = 1000;

/**
 * The promise's value, or undefined if the time runs out or `signal` aborts first. The time starts
 * again after a stop, as by Ctrl-Z or a scheduler, since what is awaited was likely stopped too.
 */
export function withTimeout<T>(
  limitMs: number,
  promise?: Promise<T>,
  signal?: AbortSignal,
): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    let timer: NodeJS.Timeout | undefined;
    const settle = (value?: T) => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', giveUp);
      resolve(value);
    };
    const giveUp = () => {
      settle();
    };
    const wait = () => {
      const dueMs = performance.now() + limitMs;
      timer = setTimeout(() => {
        if (performance.now() - dueMs > LATE_MS) wait();
        // What is waiting in a pipe is read first.
        else setImmediate(giveUp);
      }, limitMs);
    };
    wait();
    signal?.addEventListener('abort', giveUp);
    promise?.then(settle, reject);
  });
}
