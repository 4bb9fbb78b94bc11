// All that the benchmark knows of the screen.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { runInTerminal, type TestTerminal } from '../../test/support/terminal.ts';
import type { Machine } from './machines.ts';
import { LAUNCHER, SIZE } from './programs.ts';

const SHOWS = { rows: /°C/, figures: /\d% +[\d.]+% .*°C/, pause: 'PAUSED', jobs: 'COMMAND' };
const KEYS = { pause: 'Space', reverseOrder: 'r' };

const STARTS = 7;
const KEY_PRESSES = 21;
const TIMEOUT_MS = 20_000;

const median = (values: number[]) =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;

const nextOutput = ({ screen }: TestTerminal) =>
  once(screen, 'data', { signal: AbortSignal.timeout(TIMEOUT_MS) });

/** The tests' own wait looks too rarely to time anything. */
async function timeOf(terminal: TestTerminal, pattern: RegExp): Promise<number> {
  let atMs = performance.now();
  for (const endMs = atMs + TIMEOUT_MS; !pattern.test(terminal.text());) {
    if (atMs > endMs) throw new Error(`no ${pattern} on this screen:\n${terminal.text()}`);
    await nextOutput(terminal);
    atMs = performance.now();
    await new Promise<void>((parsed) => {
      terminal.emulator.write('', parsed);
    });
  }
  return atMs;
}

/** Median seconds from the start to the first device row, and to its first SM figures. */
export async function startUp(machine: Machine) {
  const runs = [];
  for (let run = 0; run < STARTS; run++) {
    const { env } = machine.openDriver();
    const startMs = performance.now();
    const terminal = await runInTerminal([LAUNCHER], { ...SIZE, env });
    const secondsTo = async (pattern: RegExp) =>
      ((await timeOf(terminal, pattern)) - startMs) / 1000;
    runs.push({ rows: await secondsTo(SHOWS.rows), figures: await secondsTo(SHOWS.figures) });
    await terminal.quit();
  }
  return {
    rows: median(runs.map(({ rows }) => rows)),
    figures: median(runs.map(({ figures }) => figures)),
  };
}

/** Pauses the view. Then any output is either waste, or the answer to a key. */
export async function whilePaused(terminal: TestTerminal) {
  terminal.press(KEYS.pause);
  await terminal.waitFor(SHOWS.pause);
  await sleep(300);
  const before = terminal.output().length;
  await sleep(2000);
  const bytes = Buffer.byteLength(terminal.output().slice(before));

  const times = [];
  for (let press = 0; press < KEY_PRESSES && terminal.text().includes(SHOWS.jobs); press++) {
    const startMs = performance.now();
    terminal.press(KEYS.reverseOrder);
    await nextOutput(terminal);
    times.push(performance.now() - startMs);
    await sleep(130);
  }
  return { bytes, keyMs: median(times) };
}
