// What a full store of eight busy GPUs takes, and how fast it is read. usage: npm run bench:store
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { groupBy, median, sumBy } from '../src/base/numbers.ts';
import { NODE_FLAGS } from '../src/os/node-process.ts';
import { printTable } from './markdown.ts';
import { measure } from './report/measure.ts';
import { HOST, LONG_JOB } from './store/plan.ts';

const JOBS = 5000;
const RUNS = 3;

const folder = mkdtempSync(join(tmpdir(), 'gpmtop-bench-'));
const [store, tenfold] = [join(folder, 'store'), join(folder, 'tenfold')];

/** In a process of its own, since the peak memory of this one's children starts at its size. */
function fill(...args: (string | number)[]): void {
  const command = [...process.execArgv, 'bench/store/fill.ts', ...args.map(String)];
  execFileSync(process.execPath, command, { stdio: 'inherit' });
}

/** In a new process, since a user waits for cold code. */
function readIntoHistory(what: string) {
  const program = join(folder, 'read.cjs');
  buildSync({
    entryPoints: ['bench/store/read.ts'],
    outfile: program,
    bundle: true,
    platform: 'node',
  });
  const { stdout } = spawnSync(process.execPath, [...NODE_FLAGS, program, HOST, what], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  return JSON.parse(String(stdout)) as ReturnType<typeof measure>;
}

try {
  fill(tenfold, 10 * JOBS, 'no-frames');
  fill(store, JOBS);
  const host = join(store, 'v1', HOST);
  const byKind = groupBy(
    readdirSync(host).filter((name) => name.endsWith('.gz')),
    (name) => name.split('-')[0],
  );
  const megabytes = (names: string[]) =>
    sumBy(names, (name) => statSync(join(host, name)).size) / 1e6;
  printTable(
    ['Segments', 'Files', 'MB'],
    byKind.map((names) => [
      names[0].split('-')[0] ?? '',
      names.length,
      megabytes(names).toFixed(0),
    ]),
  );
  if (megabytes(byKind.flat()) > 1000) {
    console.error('the store is over 1 GB');
    process.exitCode = 1;
  }

  const month = ['jobs', '--since', '30d'];
  const cases: [
    name: string,
    run: () => ReturnType<typeof measure>,
    maxS?: number,
    inStore?: string,
  ][] = [
    [
      'The last 10 minutes into a timeline, for a first screen',
      () => readIntoHistory('first'),
      0.5,
    ],
    ['The last day likewise', () => readIntoHistory('day')],
    ['An earlier day, for one chart', () => readIntoHistory('chart'), 1],
    ['The last 30 days into a timeline', () => readIntoHistory('month')],
    ['`jobs --since 30d`', () => measure(month), 1],
    ['`report --job`, 10 hours on 8 GPUs', () => measure(['report', '--job', LONG_JOB.id]), 5],
    ['`jobs --since 30d`, 50,000 jobs', () => measure(month), Infinity, tenfold],
    ['The same as CSV', () => measure([...month, '--format', 'csv']), Infinity, tenfold],
    ['The same as JSON', () => measure([...month, '--format', 'json']), Infinity, tenfold],
  ];
  const rows = cases.map(([name, run, maxS = Infinity, inStore = store]) => {
    process.env.GPMTOP_STORE = inStore;
    const runs = Array.from({ length: RUNS }, run);
    const [wallS = 0, cpuS = 0, peakMb = 0] = (['wallS', 'cpuS', 'peakMb'] as const).map((field) =>
      median(runs.map((each) => each[field])),
    );
    // Other work on the machine lengthens the wall time, and V8's threads the CPU time.
    if (Math.min(wallS, cpuS) > maxS) {
      console.error(`${name}: over ${maxS} s`);
      process.exitCode = 1;
    }
    return [name, wallS.toFixed(2), cpuS.toFixed(2), Math.round(peakMb)];
  });
  printTable(['8 simulated GPUs, 5,000 jobs', 'Wall, s', 'CPU, s', 'Peak memory, MB'], rows);
} finally {
  rmSync(folder, { recursive: true });
}
