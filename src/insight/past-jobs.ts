// Jobs as a store keeps them: in a report's JSON. One may have parts, from several hosts or recorders.
import type * as z from 'zod';
import { groupBy, maxBy, SIGN_NAMES, sumBy, sumKnown, weightedMean } from '../base/numbers.ts';
import { compareNaturally } from '../base/text.ts';
import type { Interval } from '../history/intervals.ts';
import type { CauseKind } from './causes.ts';
import type { pastJobSchema } from './past-job-schema.ts';
import { describeVerdict, KINDS } from './verdict-text.ts';
import { VERDICT_KINDS, type Kind, type Verdict } from './verdicts.ts';

export type PastJob = z.infer<typeof pastJobSchema>;
export type PastVerdict = PastJob['verdicts'][number];
type Parts = readonly [PastJob, ...PastJob[]];

const SIGN_OF = Object.fromEntries(Object.entries(SIGN_NAMES).map(([sign, name]) => [name, sign]));

const CAUSE_KINDS = Object.keys({
  ...{ 'loader-cpu': 0, 'cpu-limit': 0, 'loader-io': 0, 'main-thread': 0 },
  ...{ copies: 0, disk: 0, blocked: 0 },
} satisfies Record<Exclude<CauseKind, 'unknown'>, 0>);

/** All that `nameLoss` may say. */
export const LOSS_NAMES = [...VERDICT_KINDS, ...CAUSE_KINDS];

/** Undefined for one that this release cannot word, as of a later one. JSON has null for what is not known. */
function toVerdict(stored: PastVerdict): Verdict | undefined {
  const text = JSON.stringify({ ...stored, sign: SIGN_OF[stored.lossIs] ?? '' });
  const verdict = JSON.parse(text, (_, value: unknown) => value ?? undefined) as Verdict;
  try {
    describeVerdict(verdict);
    return verdict;
  } catch {
    return undefined;
  }
}

const isFault = ({ kind }: PastVerdict) =>
  Object.hasOwn(KINDS, kind) && KINDS[kind as Kind][0] === 'fault';

export const listVerdicts = ({ verdicts }: PastJob) =>
  verdicts.flatMap((each) => toVerdict(each) ?? []);

const weigh = ({ judgedHours }: PastJob) => judgedHours;

/** A kind's loss is its mean over all parts. Its figures and cause are those of the part that lost most. */
function joinVerdicts(parts: readonly PastJob[]): PastVerdict[] {
  const all = parts.flatMap((part) =>
    part.verdicts.map((verdict) => ({ verdict, part, lost: verdict.lossPercent * weigh(part) })),
  );
  const longest = maxBy(parts, weigh);
  return groupBy(all, ({ verdict }) => verdict.kind)
    .flatMap((same) => {
      const { verdict } = maxBy(same, ({ lost, part }) => lost || weigh(part) / 1e9) ?? same[0];
      const lossPercent = sumBy(same, ({ lost }) => lost) / sumBy(parts, weigh);
      // What limits the work is one thing, so the longest part says what.
      if (lossPercent < 1 && !isFault(verdict) && !longest?.verdicts.includes(verdict)) return [];
      // The hosts of a job stall together.
      const counts = groupBy(same, ({ part }) => part.hosts.join()).map((ofHost) =>
        sumBy(ofHost, (each) => Number(each.verdict.figures.count)),
      );
      const count = Math.max(...counts);
      const figures = count ? { ...verdict.figures, count } : verdict.figures;
      // A part that lost too little for a verdict counts as having lost nothing.
      const lossIs = same.length < parts.length && lossPercent > 0 ? 'estimate' : verdict.lossIs;
      const joined = { ...verdict, lossPercent, lossIs, figures };
      const known = toVerdict(joined);
      return known ? { ...joined, text: describeVerdict(known).text } : joined;
    })
    .sort((a, b) => Number(isFault(b)) - Number(isFault(a)) || b.lossPercent - a.lossPercent);
}

/** Numbers get their mean, min or max, a flag holds if it does anywhere, and all else is the longest part's. */
function joinFigures<T extends object>(given: [T | null | undefined, number][]): T | undefined {
  const parts = given.filter((part): part is [T, number] => Boolean(part[0]));
  const [longest] = maxBy(parts, ([, weight]) => weight) ?? [];
  const join = (name: keyof T & string, value: unknown) => {
    const values = parts.map(([part]) => Number(part[name]));
    if (typeof value === 'boolean') return values.includes(1);
    if (typeof value !== 'number') return value;
    if (name === 'min' || name === 'max')
      return name === 'min' ? Math.min(...values) : Math.max(...values);
    return weightedMean(
      parts,
      (_, n) => values[n] ?? NaN,
      ([, weight]) => weight,
    );
  };
  const entries = Object.entries(longest ?? {}) as [keyof T & string, unknown][];
  return (
    longest && (Object.fromEntries(entries.map(([name, value]) => [name, join(name, value)])) as T)
  );
}

/** Two records of one host and time are of the same work: an earlier summary, or a second store's. */
function dropRepeats(records: readonly PastJob[]): PastJob[] {
  const overlap = (a: PastJob, b: PastJob) =>
    a.hosts.join() === b.hosts.join() &&
    a.seenFromMs < b.endTimeMs &&
    b.seenFromMs < a.endTimeMs &&
    a.gpus.some((gpu) => b.gpus.includes(gpu));
  const kept: PastJob[] = [];
  for (const record of records.toSorted(
    (a, b) => b.heldHours - a.heldHours || b.savedMs - a.savedMs,
  ))
    if (!kept.some((other) => overlap(other, record))) kept.push(record);
  return kept;
}

/** One job, from records that may repeat each other. */
export const joinRecords = (records: Parts) => joinParts(dropRepeats(records) as [PastJob]);

export function joinParts(parts: Parts): PastJob {
  const first =
    maxBy(parts, ({ startTimeMs, seenFromMs }) => -startTimeMs - seenFromMs) ?? parts[0];
  if (parts.length === 1) return first;
  const last = maxBy(parts, ({ endTimeMs }) => endTimeMs) ?? first;
  const judged = parts.filter((part) => weigh(part) > 0);
  const sum = (read: (part: PastJob) => number | null | undefined) =>
    sumKnown(parts.map((part) => read(part) ?? undefined));
  const gpus = groupBy(
    parts.flatMap(({ gpus, gpuHosts }) =>
      gpus.map((label, n) => [gpuHosts[n] ?? '', label] as const),
    ),
    String,
  )
    .map(([gpu]) => gpu)
    .sort((a, b) => compareNaturally(String(a), String(b)));
  const peaks = groupBy(parts, ({ hosts }) => hosts.join()).map(
    (own) => Math.max(...own.map(({ peakMemoryBytes }) => peakMemoryBytes ?? 0)) || undefined,
  );
  const names = new Set(judged.flatMap(({ quantities }) => Object.keys(quantities)));
  const energy = sum(({ energyKwh }) => energyKwh);
  const hours = Object.keys(first).filter((name): name is 'heldHours' => name.endsWith('Hours'));
  return {
    ...first,
    ...Object.fromEntries(hours.map((name) => [name, sum((part) => part[name])?.value])),
    hosts: [...new Set(gpus.map(([host]) => host))],
    gpus: gpus.map(([, label]) => label),
    gpuHosts: gpus.map(([host]) => host),
    seenFromMs: Math.min(...parts.map(({ seenFromMs }) => seenFromMs)),
    savedMs: Math.max(...parts.map(({ savedMs }) => savedMs)),
    endTimeMs: last.endTimeMs,
    durationMs: last.endTimeMs - first.startTimeMs,
    isRunning: parts.some(({ isRunning }) => isRunning),
    isEndSeen: last.isEndSeen,
    isShared: parts.some(({ isShared }) => isShared),
    verdicts: judged.length > 1 ? joinVerdicts(judged) : (judged[0] ?? last).verdicts,
    time: joinFigures(judged.map((part) => [part.time, weigh(part)])) ?? last.time,
    peakMemoryBytes: sumKnown(peaks)?.value ?? null,
    energyKwh: energy?.value ?? null,
    isEnergyEstimate: Boolean(energy?.sign) || parts.some((part) => part.isEnergyEstimate),
    quantities: Object.fromEntries(
      [...names].map((name) => [
        name,
        joinFigures(judged.map((part) => [part.quantities[name], weigh(part)])) ?? {},
      ]),
    ),
  };
}

/** The GPU-hours that were held, and spent idle or waiting for a peer. */
export const countWastedHours = ({ idleHours }: PastJob) => idleHours;

/** A verdict's cause where that is known, or else its kind. */
export const nameLoss = ({ kind, cause }: PastVerdict) =>
  cause && cause.kind !== 'unknown' ? cause.kind : kind;

export interface UserTotal {
  user: string | null;
  jobCount: number;
  heldHours: number;
  usedHours: number;
  wastedHours: number;
  energyKwh: number | null;
  isEnergyEstimate: boolean;
  /** A job reaches out of the range, and counts by the share of its time that is inside. */
  isProrated: boolean;
  /** The GPU-hours that each cause cost. */
  lostHours: Record<string, number>;
}

export const findMainCause = ({ lostHours }: UserTotal) =>
  maxBy(Object.entries(lostHours), ([, hours]) => hours)?.[0];

/** Sums jobs by user, in memory that grows only with the users. */
export class UserTotals {
  readonly #range: Interval;
  readonly #byUser = new Map<string | null, UserTotal>();

  constructor(range: Interval) {
    this.#range = range;
  }

  /** Those who wasted most come first. */
  get all(): UserTotal[] {
    return [...this.#byUser.values()].sort((a, b) => b.wastedHours - a.wastedHours);
  }

  add(job: PastJob): void {
    const { user, seenFromMs, endTimeMs } = job;
    const insideMs =
      Math.min(endTimeMs, this.#range.toMs) - Math.max(seenFromMs, this.#range.fromMs);
    const share = endTimeMs > seenFromMs ? insideMs / (endTimeMs - seenFromMs) : 1;
    const total = this.#byUser.get(user) ?? {
      ...{ user, jobCount: 0, heldHours: 0, usedHours: 0, wastedHours: 0 },
      ...{ energyKwh: null, isEnergyEstimate: false, isProrated: false },
      lostHours: {},
    };
    this.#byUser.set(user, total);
    total.jobCount++;
    total.heldHours += share * job.heldHours;
    total.usedHours += share * job.usedHours;
    total.wastedHours += share * countWastedHours(job);
    if (job.energyKwh !== null) total.energyKwh = (total.energyKwh ?? 0) + share * job.energyKwh;
    total.isEnergyEstimate ||= job.energyKwh === null || job.isEnergyEstimate;
    total.isProrated ||= share < 1;
    for (const verdict of job.verdicts.filter(({ lossPercent }) => lossPercent > 0)) {
      const [name, lost] = [nameLoss(verdict), (share * weigh(job) * verdict.lossPercent) / 100];
      total.lostHours[name] = (total.lostHours[name] ?? 0) + lost;
    }
  }
}
