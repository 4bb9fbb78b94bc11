import { setTimeout as sleep } from 'node:timers/promises';
import type { Running } from './programs.ts';
import { cpuMs, treeOf } from './usage.ts';

export type Interval = readonly [fromSecond: number, toSecond: number];

/** What programs that started together at `startMs` use over an interval. CPU is in percent of a core. */
export async function usageOver(programs: Running[], startMs: number, [from, to]: Interval) {
  const untilSecond = (second: number) => sleep(startMs + 1000 * second - performance.now());
  // Finding the children takes long on a crowded machine.
  await untilSecond(from - 1);
  const meters = programs.map(({ terminal, driver }) => {
    const [parent = NaN, ...children] = treeOf(terminal.pid);
    return () => ({
      atMs: performance.now(),
      all: cpuMs([parent, ...children]),
      sampler: children.length > 0 ? cpuMs(children) : NaN,
      ...driver.tally(),
      bytes: Buffer.byteLength(terminal.output()),
    });
  });
  await untilSecond(from);
  const started = meters.map((read) => ({ read, before: read() }));
  await untilSecond(to);
  return started.map(({ read, before }) => {
    const after = read();
    const rate = (key: keyof typeof after) =>
      (after[key] - before[key]) / (after.atMs - before.atMs);
    return {
      all: 100 * rate('all'),
      sampler: 100 * rate('sampler'),
      calls: 100 * rate('chargedMs'),
      refreshesPerSecond: 1000 * rate('refreshes'),
      samplesPerSecond: 1000 * rate('samples'),
      bytesPerSecond: 1000 * rate('bytes'),
    };
  });
}
