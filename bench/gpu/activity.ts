import { setTimeout as sleep } from 'node:timers/promises';
import type { Frame } from '../../src/model/frame.ts';
import { valueOf } from '../../src/model/reading.ts';
import { printTable } from '../markdown.ts';
import { runLoad, trueActivity } from './loads.ts';

export type Gpmtop = (...args: string[]) => Promise<string>;

const WINDOW_MS = 10_000;
/** The card sleeps about 2 s after its last process ends. */
export const FALL_ASLEEP_MS = 3500;
export const MAX_ERROR = 1;

/** `leadMs` is how long the load runs before the window opens; it is negative for one inside it. */
function cases(sms: number) {
  const half = Math.floor(sms / 2);
  return [
    {
      name: '2 s on all SMs, the card asleep around it',
      leadMs: -2000,
      repeats: 1,
      steps: [`spin:${sms}:2000`],
    },
    {
      name: '3 s on half the SMs, likewise',
      leadMs: -2000,
      repeats: 1,
      steps: [`spin:${half}:3000`],
    },
    {
      name: '2 s on all SMs, after a rest asleep',
      leadMs: -6500,
      repeats: 1,
      steps: [`spin:${sms}:2000`],
    },
    {
      name: '2 s at the power cap, after a rest awake',
      leadMs: 1500,
      repeats: 1,
      steps: ['idle:8000', `burn:${sms}:2000`, 'idle:2000'],
    },
    {
      name: 'Throttled bursts of 350 ms',
      leadMs: -500,
      repeats: 12,
      steps: [`burn:${sms}:350`, 'idle:350'],
    },
    {
      name: 'Throttled bursts of 60 ms',
      leadMs: -500,
      repeats: 56,
      steps: [`burn:${sms}:60`, 'idle:90'],
    },
    { name: 'Steady on half the SMs', leadMs: 1500, repeats: 1, steps: [`spin:${half}:12000`] },
    {
      name: 'Steady on all SMs, at the power cap',
      leadMs: 1500,
      repeats: 1,
      steps: [`burn:${sms}:12000`],
    },
  ];
}

const later = async <T>(waitMs: number, start: () => Promise<T>) =>
  sleep(Math.max(0, waitMs)).then(start);

/** Prints true, raw and corrected activity for each load, and says if all are within a point. */
export async function checkActivity(gpmtop: Gpmtop, sms: number): Promise<boolean> {
  const rows = [];
  let isGood = true;
  for (const { name, leadMs, repeats, steps } of cases(sms)) {
    if (leadMs < 0) await sleep(FALL_ASLEEP_MS);
    const [launches, json] = await Promise.all([
      later(-leadMs, () => runLoad(repeats, ...steps)),
      later(leadMs, () => gpmtop('snapshot', '--interval', String(WINDOW_MS))),
    ]);
    const frame = JSON.parse(json) as Frame;
    const gpm = valueOf(frame.devices[0]?.gpm);
    const truth = trueActivity(launches, frame.endTimeMs - frame.durationMs, frame.endTimeMs);
    const figures = [truth, gpm?.raw.SM_UTIL, gpm?.corrected.SM_UTIL, gpm?.ofPeakPercent];
    rows.push([
      name,
      ...figures.map((figure) => valueOf(figure)?.toFixed(1) ?? 'unknown'),
      Math.round(valueOf(gpm?.effectiveSmClockMhz) ?? NaN),
    ]);
    isGood &&= Math.abs((valueOf(gpm?.corrected.SM_UTIL) ?? NaN) - truth) <= MAX_ERROR;
  }
  printTable(
    ['Load in a 10 s window', 'True', 'Raw', 'Corrected', 'Of peak', 'Effective MHz'],
    rows,
  );
  return isGood;
}
