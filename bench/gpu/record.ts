import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse } from 'csv-parse/sync';
import type { Frame } from '../../src/model/frame.ts';
import { outputOf } from './loads.ts';

/** One row of a load's own report. */
export interface Interval {
  name: string;
  startMs: number;
  endMs: number;
  figures: number[];
}

/** Time for gpmtop to start, and to meet the clock of an idle card. */
const LEAD_MS = 2000;

/** Records GPU 0 in 1 s windows while a load runs. The recording and the report stay in build/. */
export async function record(gpmtop: string, name: string, program: string, ...args: string[]) {
  const log = spawn(gpmtop, ['log', '--gpu', '0', '--format', 'jsonl', '--interval', '1000'], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [output, closed] = [text(log.stdout), once(log, 'close')];
  const report = await sleep(LEAD_MS)
    .then(() => outputOf(program, ...args))
    .finally(() => log.kill());
  const [lines] = await Promise.all([output, closed]);
  const path = `build/${name}.jsonl`;
  writeFileSync(path, lines);
  writeFileSync(`build/${name}.csv`, report);

  const frames = lines
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line) as Frame);
  const intervals = parse(report).map(([name = '', start, end, ...figures]): Interval => ({
    name,
    startMs: 1000 * Number(start),
    endMs: 1000 * Number(end),
    figures: figures.map(Number),
  }));
  return { path, frames, intervals };
}
