// usage: npm run bench:always-on [-- CHECKOUT]
// On a real, otherwise idle GPU 0, within 150 s: `serve` and `record` beside nvtop, idle and under
// a steady load; then adaptive sampling beside fast sampling. Needs nvtop, tmux, nvcc and PyTorch.
import { execFile, execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdtempSync, rmSync } from 'node:fs';
import { get } from 'node:http';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { sumBy } from '../src/base/numbers.ts';
import type { Frame } from '../src/model/frame.ts';
import { valueOf } from '../src/model/reading.ts';
import { REPORT_FD, type Report } from '../src/model/sampler-protocol.ts';
import { NODE_FLAGS } from '../src/os/node-process.ts';
import { cpuMs, memoryMb, treeOf } from './cost/usage.ts';
import { parseLaunches, type Launch } from './gpu/loads.ts';
import { printTable } from './markdown.ts';

const LIMIT_S = 148;
/** Each is a whole number of scrapes. */
const [IDLE_S, LOAD_S, SCRAPE_S] = [30, 30, 15];
/** Long enough to find a load steady, and for a window of it to end. */
const SETTLE_S = 9;
const STEPS = 'idle:4500 burn:132:6300 idle:4500 spin:66:5600 idle:4500 burn:132:5700 idle:1500';

const root = resolve(process.argv[2] ?? '.');
const folder = mkdtempSync(join(tmpdir(), 'gpmtop-'));
const children: ChildProcess[] = [];
const tmux = (...args: string[]) =>
  execFileSync('tmux', ['-S', join(folder, 'tmux'), ...args], { encoding: 'utf8' });

function start(...args: Parameters<typeof spawn>): ChildProcess {
  const child = spawn(...args);
  children.push(child);
  return child;
}

/** On a copy of Node, so that no other takes a share of its pages. */
function startGpmtop(name: string, ...flags: string[]): ChildProcess {
  const node = join(folder, `node-${name}`);
  copyFileSync(process.execPath, node);
  return start(node, [...NODE_FLAGS, join(root, 'dist/cli.js'), name, ...flags], {
    stdio: ['ignore', 'ignore', 'pipe'],
    env: { ...process.env, GPMTOP_STORE: join(folder, 'store') },
  });
}

async function measureCost(): Promise<void> {
  const size = ['-x', '160', '-y', '50'];
  const nvtop = Number(tmux('new', '-d', ...size, '-P', '-F', '#{pane_pid}', 'nvtop', '-d', '10'));
  const [serve, record] = [startGpmtop('serve', '--listen', '127.0.0.1:0'), startGpmtop('record')];
  let url: string | undefined;
  for (const { stderr } of [serve, record])
    stderr?.on('data', (chunk: Buffer) => {
      url ??= /http:\S+/.exec(chunk.toString())?.[0];
      process.stderr.write(chunk);
    });
  const scraper = setInterval(() => url && get(url, (answer) => answer.resume()), 1000 * SCRAPE_S);

  const print = async (title: string, seconds: number) => {
    await sleep(1000 * SETTLE_S);
    const programs = Object.entries({ nvtop, serve: serve.pid, record: record.pid })
      .filter(([name]) => name !== 'record' || record.exitCode === null)
      .map(([name, pid = NaN]) => ({ name, pid, tree: treeOf(pid) }));
    const before = programs.map(({ tree }) => cpuMs(tree));
    await sleep(1000 * seconds);
    const percents = programs.map(({ tree }, n) => (cpuMs(tree) - (before[n] ?? 0)) / seconds / 10);
    printTable(
      [title, 'CPU', 'Of nvtop', 'Memory, MB'],
      programs.map(({ name, pid }, n) => [
        name,
        `${(percents[n] ?? NaN).toFixed(2)}%`,
        `${((percents[n] ?? NaN) / (percents[0] ?? NaN)).toFixed(2)}×`,
        memoryMb(pid).toFixed(0),
      ]),
    );
  };
  await print('Idle', IDLE_S);
  const load = start('python3', [join(root, 'bench/matmul.py'), String(LIMIT_S)], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const hasEnded = once(load, 'close');
  await Promise.race([once(load.stdout as Readable, 'data'), hasEnded]);
  if (load.exitCode !== null) throw new Error('bench/matmul.py did not load the GPU');
  await print('Under PyTorch', LOAD_S);
  clearInterval(scraper);
  for (const child of [serve, record, load]) child.kill();
  await hasEnded;
}

function startSampler(adaptive: boolean): Frame[] {
  const settings = JSON.stringify({ vendor: 'NVIDIA', intervalMs: 1000, only: [0], adaptive });
  const { stdio } = start(process.execPath, [join(root, 'dist/sampler.js'), settings], {
    stdio: ['pipe', 'ignore', 'inherit', 'pipe'],
  });
  const frames: Frame[] = [];
  createInterface(stdio[REPORT_FD] as Readable).on('line', (line) => {
    const report = line ? (JSON.parse(line) as Report) : undefined;
    if (report && 'devices' in report) frames.push(report);
  });
  return frames;
}

/** What the windows around one launch make of it. No other launch is within a window of it. */
function describeLaunch({ startMs, endMs }: Launch, frames: Frame[]): string[] {
  const windows = frames.flatMap(({ endTimeMs, durationMs, devices }) => {
    const [gpm, fromMs] = [valueOf(devices[0]?.gpm), endTimeMs - durationMs];
    return gpm && endTimeMs > startMs && fromMs < endMs + 200 ? { gpm, fromMs, durationMs } : [];
  });
  const secondsBy = (kind: 'raw' | 'corrected') =>
    sumBy(windows, ({ gpm, durationMs }) => (Number(gpm[kind].SM_UTIL) * durationMs) / 1e5);
  const workEnds = windows.flatMap(({ gpm, fromMs }) =>
    gpm.points.flatMap(({ atMs, correctedPercent }) =>
      correctedPercent > 0.5 ? fromMs + atMs : [],
    ),
  );
  return [
    secondsBy('raw').toFixed(3),
    secondsBy('corrected').toFixed(3),
    ((workEnds.at(-1) ?? NaN) - endMs).toFixed(0),
    String(sumBy(windows, ({ gpm }) => gpm.points.length)),
    `${windows.filter(({ gpm }) => gpm.isEstimate).length} of ${windows.length}`,
  ];
}

async function measureAccuracy(program: string): Promise<void> {
  const samplers = Object.entries({ Fast: startSampler(false), Adaptive: startSampler(true) });
  const running = promisify(execFile)(program, ['load', '1', ...STEPS.split(' ')]);
  children.push(running.child);
  printTable(
    ['True active s', 'Sampling', 'Raw', 'Corrected', 'End off, ms', 'Points', 'Estimates'],
    parseLaunches((await running).stdout).flatMap((launch) =>
      samplers.map(([name, frames]) => [
        ((launch.smShare * (launch.endMs - launch.startMs)) / 1000).toFixed(3),
        name,
        ...describeLaunch(launch, frames),
      ]),
    ),
  );
}

process.on('exit', () => {
  for (const child of children) child.kill();
  try {
    tmux('kill-server');
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }
});
setTimeout(() => {
  console.error(`stopped after ${LIMIT_S} s`);
  process.exit(1);
}, 1000 * LIMIT_S);

const program = join(folder, 'load');
const source = join(root, 'bench/load.cu');
const compiled = promisify(execFile)('nvcc', ['-O2', '-arch=native', '-o', program, source]);
await Promise.all([measureCost(), compiled]);
await measureAccuracy(program);
process.exit();
