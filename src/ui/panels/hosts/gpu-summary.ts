// The few figures of each GPU that the overview shows, and their sums.
import { sumKnown, sumOf, type Estimate } from '../../../base/numbers.ts';
import { isFree } from '../../../insight/free.ts';
import { isUpperBound, meanUpToNow, valueAtEnd } from '../../../insight/subject.ts';
import { isMig } from '../../../model/frame.ts';
import { findMainPipe, quantity, type Quantity } from '../../../model/quantities.ts';
import { IDLE_BELOW } from '../../../model/quantities/speed.ts';
import { valueOf } from '../../../model/reading.ts';
import { faultsAt } from '../../feeds/feed.ts';
import type { Style } from '../../text/theme.ts';
import type { TargetRow } from '../gpus/rows.ts';
import { recentEvent } from '../gpus/state-words.ts';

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

export interface Glance {
  gpu: TargetRow;
  /** All that hold, and the first of them. */
  standings: Standing[];
  standing: Standing;
  busy: number | undefined;
  raw: number | undefined;
  corrected: number | undefined;
  teraflops: number | undefined;
  isBound: boolean;
  watts: number | undefined;
  celsius: number | undefined;
}

const [BUSY, RAW, CORRECTED, POWER, TEMPERATURE] = [
  'BUSY',
  'SM_UTIL',
  'SM_UTIL_CORRECTED',
  'POWER',
  'TEMPERATURE',
].map(quantity) as [Quantity, Quantity, Quantity, Quantity, Quantity];

export function glanceAt(gpu: TargetRow): Glance {
  const mean = (of: Quantity) => valueOf(meanUpToNow(gpu, of));
  const { pipe, teraflops } = findMainPipe((each) => meanUpToNow(gpu, each));
  const busy = mean(BUSY);
  const standings = Object.values<Standing>(STANDINGS).filter(({ holds }) => holds(gpu));
  return {
    gpu,
    standings,
    standing: standings[0] ?? STANDINGS.other,
    busy,
    raw: mean(RAW),
    corrected: mean(CORRECTED),
    teraflops: valueOf(teraflops),
    isBound: Boolean(valueOf(teraflops)) && isUpperBound(gpu, pipe),
    watts: mean(POWER),
    celsius: valueOf(valueAtEnd(gpu, TEMPERATURE)),
  };
}

export interface Totals {
  gpus: number;
  busy: number;
  held: number;
  free: number;
  faulty: number;
  /** Means over the GPUs that have them. */
  raw: number | undefined;
  corrected: number | undefined;
  teraflops: Estimate | undefined;
  watts: Estimate | undefined;
  hottest: number | undefined;
}

export function totalsOf(glances: readonly Glance[]): Totals {
  const count = (standing: Standing) =>
    sumOf(glances, (each) => Number(each.standings.includes(standing)));
  const known = (field: 'raw' | 'corrected' | 'celsius') =>
    glances.flatMap((each) => each[field] ?? []);
  const mean = (values: number[]) =>
    values.length > 0 ? sumOf(values, Number) / values.length : undefined;
  const temperatures = known('celsius');
  return {
    gpus: glances.length,
    busy: sumOf(glances, ({ busy = 0, standings }) =>
      Number(busy >= IDLE_BELOW && !standings.includes(STANDINGS.free)),
    ),
    held: count(STANDINGS.held),
    free: count(STANDINGS.free),
    faulty: count(STANDINGS.faulty),
    raw: mean(known('raw')),
    corrected: mean(known('corrected')),
    teraflops: sumKnown(
      glances.map(({ teraflops }) => teraflops),
      glances.some(({ isBound }) => isBound),
    ),
    watts: sumKnown(glances.map(({ watts }) => watts)),
    hottest: temperatures.length > 0 ? Math.max(...temperatures) : undefined,
  };
}
