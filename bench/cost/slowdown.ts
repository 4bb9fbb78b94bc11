import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { weightedMean } from '../../src/base/numbers.ts';
import { openTerminal } from '../../test/support/terminal.ts';
import { printTable } from '../markdown.ts';

/** In this order a card that slowly warms up favours neither. */
const IS_OPEN = [false, true, true, false, false, true, true, false];
const SECONDS_EACH = 4;

const mean = (values: number[]) =>
  weightedMean(
    values,
    (value) => value,
    () => 1,
  );

/** Prints the speed of a matrix-product loop with the live view open, and without. */
export async function printSlowdown(): Promise<void> {
  const loop = spawn('python3', ['bench/matmul.py', '3600'], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const reports = createInterface(loop.stdout)[Symbol.asyncIterator]();
  const speeds = async (seconds: number) => {
    const values = [];
    while (values.length < seconds) values.push(Number((await reports.next()).value));
    return values;
  };

  await speeds(5);
  const rounds: { isOpen: boolean; speed: number }[] = [];
  for (const isOpen of IS_OPEN) {
    const terminal = isOpen ? await openTerminal([]) : undefined;
    rounds.push({ isOpen, speed: mean(await speeds(SECONDS_EACH)) });
    await terminal?.quit();
  }
  loop.kill();

  const row = (title: string, isOpen: boolean) => {
    const own = rounds.filter((round) => round.isOpen === isOpen).map(({ speed }) => speed);
    return [
      title,
      ...[mean(own), Math.min(...own), Math.max(...own)].map((speed) => speed.toFixed(1)),
    ];
  };
  printTable(
    ['Matrix multiplications, TFLOP/s', 'Mean', 'Slowest round', 'Fastest round'],
    [row('Without gpmtop', false), row('With the live view', true)],
  );
}
