import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { sumBy } from '../../src/base/numbers.ts';
import { printTable } from '../markdown.ts';
import { FALL_ASLEEP_MS, MAX_ERROR } from './activity.ts';
import { LOAD, parseLaunches } from './loads.ts';

/** Prints what `gpmtop run` says of jobs of known activity, and says if it is within a point. */
export async function checkJobSummary(gpmtop: string, sms: number): Promise<boolean> {
  const jobs = {
    '2 s on all SMs, between two sleeps': `sleep 1; ${LOAD} job 1 spin:${sms}:2000; sleep 4`,
    'Throttled bursts of 350 ms': `${LOAD} job 8 burn:${sms}:350 idle:350`,
  };
  const rows: [string, number, number, number][] = [];
  for (const [name, script] of Object.entries(jobs)) {
    await sleep(FALL_ASLEEP_MS);
    const { stdout, stderr } = await promisify(execFile)(gpmtop, ['run', '--', 'sh', '-c', script]);
    const figure = (pattern: RegExp) => Number(pattern.exec(stderr)?.[1]);
    const activeMs = sumBy(
      parseLaunches(stdout),
      ({ startMs, endMs, smShare }) => smShare * (endMs - startMs),
    );
    const truth = activeMs / (10 * figure(/([\d.]+) s wall time/));
    rows.push([name, truth, figure(/([\d.]+)% raw/), figure(/([\d.]+)% corrected/)]);
  }
  printTable(
    ['Job under `gpmtop run`', 'True', 'Raw', 'Corrected'],
    rows.map(([name, ...figures]) => [name, ...figures.map((value) => value.toFixed(1))]),
  );
  return rows.every(([, truth, , corrected]) => Math.abs(corrected - truth) <= MAX_ERROR);
}
