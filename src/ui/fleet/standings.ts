import { isFree } from '../../insight/free.ts';
import { isMig } from '../../model/frame.ts';
import { recentEvent } from '../panels/state-words.ts';
import { faultsAt } from '../state/moment.ts';
import type { TargetRow } from '../state/target-rows.ts';
import type { Style } from '../text/theme.ts';

export interface Standing {
  /** What a search finds it by. */
  word: string;
  /** In a GPU's cell. Without one, the cell has its activity. */
  sign: string;
  style: Style;
  meaning: string;
  /** Hosts are listed by their worst GPU. One that is down, or has a failing driver, counts 4. */
  trouble: number;
  holds: (gpu: TargetRow) => boolean;
}

function isAllFree({ target: { device } }: TargetRow): boolean {
  const slices = device.slices.filter(isMig);
  return slices.length > 0
    ? slices.every((slice) => isFree({ device, slice }))
    : isFree({ device });
}

/** How a GPU stands, at a glance. Its cell shows the first of these that holds. */
// prettier-ignore
export const STANDINGS = {
  faulty: { word: 'faulty', sign: '!', style: 'alarm', trouble: 5, meaning: 'has a fault',
    holds: ({ host, target }) => faultsAt(host, target.device).length > 0 },
  erring: { word: 'error', sign: '!', style: 'danger', trouble: 3, meaning: "reported a program's error in the last minute",
    holds: (gpu) => recentEvent(gpu) !== undefined },
  straggler: { word: 'straggler', sign: '▼', style: 'danger', trouble: 2, meaning: 'holds its job back',
    holds: ({ verdicts }) => verdicts.some(({ kind }) => kind === 'straggler') },
  free: { word: 'free', sign: '·', style: 'corrected', trouble: 0, meaning: 'is free', holds: isAllFree },
  held: { word: 'held idle', sign: '○', style: 'warning', trouble: 1, meaning: 'is held, and idle',
    holds: ({ verdicts }) => verdicts[0]?.kind === 'holding' },
  other: { word: '', sign: '', style: 'corrected', trouble: 0, meaning: 'works: its corrected SM activity, or else its time busy',
    holds: () => true },
} satisfies Record<string, Standing>;

export const DOWN_TROUBLE = 4;
