import { execFile, execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { basename } from 'node:path';
import { promisify } from 'node:util';
import { sumBy } from '../../src/base/numbers.ts';

export const LOAD = 'build/load';
export const SHORT = 'build/short';

/** One launch of bench/load.cu, by its own report. */
export interface Launch {
  startMs: number;
  endMs: number;
  smShare: number;
}

export async function outputOf(program: string, ...args: string[]): Promise<string> {
  return (await promisify(execFile)(program, args, { maxBuffer: 2 ** 26 })).stdout;
}

export function buildLoads(): void {
  mkdirSync('build', { recursive: true });
  for (const program of [LOAD, SHORT]) {
    const source = `bench/${basename(program)}.cu`;
    execFileSync('nvcc', ['-O2', '-arch=native', '-o', program, source], { stdio: 'inherit' });
  }
}

export function parseLaunches(report: string): Launch[] {
  return report
    .trim()
    .split('\n')
    .map((line) => {
      const [, , start, end, share] = line.split(',');
      return { startMs: Number(start) * 1000, endMs: Number(end) * 1000, smShare: Number(share) };
    });
}

/** Runs steps such as `spin:132:2000` some times over. */
export async function runLoad(repeats: number, ...steps: string[]): Promise<Launch[]> {
  return parseLaunches(await outputOf(LOAD, 'load', String(repeats), ...steps));
}

/** The share of a span, in percent, for which the SMs were truly active. */
export function trueActivity(launches: Launch[], fromMs: number, toMs: number): number {
  const activeMs = sumBy(
    launches,
    ({ startMs, endMs, smShare }) =>
      smShare * Math.max(0, Math.min(endMs, toMs) - Math.max(startMs, fromMs)),
  );
  return (100 * activeMs) / (toMs - fromMs);
}
