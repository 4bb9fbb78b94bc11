/** A pure function that returns its last result again for the same arguments, so that it compares equal. */
export function memoize<Args extends unknown[], Result>(
  compute: (...args: Args) => Result,
): (...args: Args) => Result {
  let last: { args: Args; result: Result } | undefined;
  return (...args) => {
    if (!last?.args.every((arg, n) => Object.is(arg, args[n])))
      last = { args, result: compute(...args) };
    return last.result;
  };
}

/** The same, with a last result for each first argument, for as long as that lives. */
export function memoizeEach<Key extends object, Args extends unknown[], Result>(
  compute: (key: Key, ...args: Args) => Result,
): (key: Key, ...args: Args) => Result {
  const byKey = new WeakMap<Key, (key: Key, ...args: Args) => Result>();
  return (key, ...args) => {
    const memoized = byKey.get(key) ?? memoize(compute);
    byKey.set(key, memoized);
    return memoized(key, ...args);
  };
}
