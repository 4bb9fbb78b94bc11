// usage: npm run bench [-- [--seconds N] [--only live,log,serve,record] [--beside CHECKOUT] MACHINE...]
// Measures gpmtop beside nvtop. `real` is this machine's driver; the others are simulated.
import { spawnSync } from 'node:child_process';
import { parseArgs } from 'node:util';
import compile from '../test/support/compile.ts';
import { MACHINES, type Machine } from './cost/machines.ts';
import { usageOver, type Interval } from './cost/measure.ts';
import { builtIn, LIVE, NVTOP, prepare, PROGRAMS, type Program } from './cost/programs.ts';
import { startUp, whilePaused } from './cost/screen.ts';
import { printSlowdown } from './cost/slowdown.ts';
import { memoryMb } from './cost/usage.ts';
import { printTable } from './markdown.ts';

/** Many a monitor is closed again by then. */
const EARLY: Interval = [6, 22];
const MIN_SECONDS = 40;

function refuse(message: string): never {
  console.error(message);
  process.exit(2);
}

const chosen = <T>(table: Record<string, T>, names: string[]) =>
  names.map(
    (name) => table[name] ?? refuse(`no "${name}"; choose from ${Object.keys(table).join(', ')}`),
  );

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    seconds: { type: 'string', default: '300' },
    only: { type: 'string' },
    beside: { type: 'string', multiple: true, default: [] },
  },
});
const seconds = Number(values.seconds);
if (!(seconds >= MIN_SECONDS)) refuse(`--seconds must be at least ${MIN_SECONDS}`);
const late: Interval = [Math.round(0.6 * seconds), seconds];
const programsNamed = (list = Object.keys(PROGRAMS).join()) => [
  NVTOP,
  ...chosen(PROGRAMS, list.split(',')).flatMap((program) => [
    program,
    ...values.beside.map((checkout) => builtIn(checkout, program)),
  ]),
];
const names =
  positionals.length > 0 ? positionals : Object.keys(MACHINES).filter((name) => name !== 'real');

const figure = (value = NaN, unit = '') => (Number.isNaN(value) ? '' : value.toFixed(2) + unit);
const percent = (share?: number) => figure(share, '%');
const costRows: string[][] = [];
const screenRows: string[][] = [];

async function measure(title: string, machine: Machine, programs: Program[]): Promise<void> {
  const starters = programs.map((program) => prepare(program, machine.openDriver()));
  const startMs = performance.now();
  const running = await Promise.all(starters.map((start) => start()));
  const early = await usageOver(running, startMs, EARLY);
  const steady = await usageOver(running, startMs, late);
  costRows.push(
    ...running.map((program, n) => [
      n === 0 ? title : '',
      program.title,
      ...[early, steady].map((usage) => {
        const [own = NaN, nvtop = NaN] = [usage[n]?.all, usage[0]?.all];
        return percent(own) + (n > 0 ? ` (${(own / nvtop).toFixed(2)}×)` : '');
      }),
      percent(steady[n]?.sampler),
      percent(steady[n]?.calls),
      figure(steady[n]?.refreshesPerSecond),
      figure(steady[n]?.samplesPerSecond),
      memoryMb(program.terminal.pid).toFixed(0),
    ]),
  );

  const live = running.find((_, n) => programs[n] === LIVE);
  await Promise.all(running.filter((one) => one !== live).map(({ terminal }) => terminal.quit()));
  if (!live) return;
  const paused = await whilePaused(live.terminal);
  await live.terminal.quit();
  const first = await startUp(machine);
  screenRows.push([
    title,
    first.rows.toFixed(2),
    first.figures.toFixed(2),
    Number.isNaN(paused.keyMs) ? '' : paused.keyMs.toFixed(0),
    steady[running.indexOf(live)]?.bytesPerSecond.toFixed(0) ?? '',
    String(paused.bytes),
  ]);
}

if (spawnSync('nvtop', ['--version']).error) refuse('nvtop must be on the PATH');
compile();
for (const { title, start, only } of chosen(MACHINES, names)) {
  const programs = programsNamed(values.only ?? only);
  const machine = await start();
  try {
    await measure(title, machine, programs);
  } finally {
    machine.stop();
  }
}
const intervals = [EARLY, late].map(([from, to]) => `Seconds ${from} to ${to}`);
printTable(
  [
    'Machine',
    'Program',
    ...intervals,
    'Its sampler',
    "The driver's calls",
    'Refreshes a second',
    'Samples a second',
    'Memory, MB',
  ],
  costRows,
);
if (screenRows.length > 0) {
  printTable(
    ['Machine', 'First rows, s', 'First figures, s', 'Key, ms', 'Bytes/s', 'Bytes while paused'],
    screenRows,
  );
}
if (names.includes('real')) await printSlowdown();
