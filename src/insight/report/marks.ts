// What a run's marks come to: the share of each phase, and the steps a second.
import { maxBy, sumBy, type Estimate } from '../../base/numbers.ts';
import { lengthOf } from '../../history/intervals.ts';
import { measureEnergy } from '../subject.ts';
import type { Report } from './report.ts';

export interface MarkSummary {
  name: string;
  count: number;
  totalMs: number;
  /** Of the whole recording. */
  percent: number;
  /** Undefined where its phases are too short for windows of their own. */
  smPercent: number | undefined;
}

export interface Steps {
  /** Of the mark that counts them. */
  name: string;
  perSecond: number;
  /** Of the job's GPUs. */
  joulesEach: Estimate | undefined;
}

/** A mark's SM activity is given where windows of its own cover this share of its time. */
const MIN_COVERED = 0.5;
/** A mark that comes this often counts steps. One named `step` does so from its third time on. */
const STEPS_FROM = { other: 20, step: 2 };

/** Each host counts its own steps, so these are the first one's that has marks. */
const findHost = ({ hosts }: Report) => hosts.find(({ marks }) => marks.totals.size > 0);

/** The longest first. */
export const summarizeMarks = (report: Report): MarkSummary[] =>
  [...(findHost(report)?.marks.totals.values() ?? [])]
    .map(({ name, count, totalMs, own }) => ({
      ...{ name, count, totalMs },
      percent: Math.min(100, (100 * totalMs) / report.lengthMs),
      smPercent:
        own.ms > 0 && own.ms >= MIN_COVERED * totalMs ? own.weightedActivity / own.ms : undefined,
    }))
    .sort((a, b) => b.totalMs - a.totalMs);

/** From the first step to the last, with whatever came between them. */
export function measureSteps(report: Report): Steps | undefined {
  const host = findHost(report);
  const { name, repeats } =
    host?.marks.totals.get('step') ??
    maxBy([...(host?.marks.totals.values() ?? [])], ({ count }) => count) ??
    {};
  // Between two runs there are no steps.
  if (!host || !name || !repeats || host.runs.size > 1) return undefined;
  if (repeats.count < STEPS_FROM[name === 'step' ? name : 'other'] || lengthOf(repeats) <= 0)
    return undefined;
  const perSecond = (1000 * repeats.count) / lengthOf(repeats);

  const job = report.jobs.find(({ run }) => run);
  const isOwn = job && !job.isShared && job.gpus.every(({ track }) => !track.target.slice);
  const energies = (isOwn ? job.gpus : []).map(({ timeline, track }) =>
    measureEnergy({ timeline, target: track.lastOk, ...repeats }),
  );
  const watts = sumBy(energies, (energy) => energy?.watts ?? NaN);
  const sign = energies.some((energy) => energy?.isEstimate) ? '~' : '';
  return {
    name,
    perSecond,
    joulesEach: watts > 0 ? { value: watts / perSecond, sign } : undefined,
  };
}
