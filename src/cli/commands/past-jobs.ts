// `gpmtop jobs --since`.
import { compareNaturally } from '../../base/text.ts';
import {
  countWastedHours,
  LOSS_NAMES,
  nameLoss,
  UserTotals,
  type PastJob,
} from '../../insight/past-jobs.ts';
import { print } from '../../os/output.ts';
import { tuneForLongRead } from '../../os/v8-tuning.ts';
import { PAST_JOB_FORMATS, type PastJobFormat } from '../../outputs/text/past-jobs.ts';
import { chooseFormat, refuseFlags, type Flags, type SortKey } from '../flags.ts';
import { chooseRange, openPast } from '../past.ts';
import { unknownChoice } from '../suggest.ts';

/** The largest or latest comes first, and names in their order. */
const SORT_VALUES: Record<SortKey, (job: PastJob) => number | string> = {
  end: ({ endTimeMs, isRunning }) => (isRunning ? Number.MAX_SAFE_INTEGER : endTimeMs),
  start: ({ startTimeMs }) => startTimeMs,
  length: ({ durationMs }) => durationMs,
  held: ({ heldHours }) => heldHours,
  used: ({ usedHours }) => usedHours,
  wasted: countWastedHours,
  energy: ({ energyKwh }) => energyKwh ?? -1,
  user: ({ user }) => user ?? 'unknown',
};

interface Entry {
  value: number | string;
  startTimeMs: number;
  row: unknown;
}

const compare = (a: Entry, b: Entry) =>
  (typeof a.value === 'string'
    ? compareNaturally(a.value, String(b.value))
    : Number(b.value) - a.value) || b.startTimeMs - a.startTimeMs;

function isChosen(job: PastJob, { user, verdict }: Flags): boolean {
  const names = job.verdicts.flatMap((each) => [each.kind, nameLoss(each)]);
  return (
    (user?.some((name) => name === job.user || name === String(job.uid)) ?? true) &&
    (verdict?.some((name) => names.includes(name)) ?? true)
  );
}

export async function pastJobs(flags: Flags): Promise<number> {
  refuseFlags(flags, ['precision', 'interval', 'gpu', 'visible', 'full-commands'], 'on past jobs');
  if (flags['by-user']) refuseFlags(flags, ['sort', 'count'], 'with --by-user');
  const unknown = flags.verdict?.find((name) => !LOSS_NAMES.includes(name));
  if (unknown) throw unknownChoice('--verdict', unknown, LOSS_NAMES);
  const format = chooseFormat<PastJobFormat>(PAST_JOB_FORMATS, flags.format ?? 'text');
  const range = chooseRange(flags);
  const past = await openPast(flags);

  tuneForLongRead();
  // Only the rows that may be printed are held.
  const max = flags['by-user'] ? 0 : (flags.count ?? format.defaultCount);
  const [totals, getValue] = [new UserTotals(range), SORT_VALUES[flags.sort ?? 'end']];
  const entries: Entry[] = [];
  let last: Entry | undefined;
  for await (const job of past.readJobs({ ...range, id: flags.job, metrics: format.metrics })) {
    if (!isChosen(job, flags)) continue;
    totals.add(job);
    const entry: Entry = { value: getValue(job), startTimeMs: job.startTimeMs, row: undefined };
    if (max === 0 || (last && compare(entry, last) > 0)) continue;
    entry.row = format.toRow(job);
    if (entries.push(entry) <= 2 * max) continue;
    entries.sort(compare).length = max;
    last = entries.at(-1);
  }
  const rows = entries
    .sort(compare)
    .slice(0, max)
    .map(({ row }) => row);
  const listing = { range, users: totals.all, rows: flags['by-user'] ? undefined : rows };
  for (const text of format.write(listing)) await print(text);
  return past.failed.size > 0 ? 1 : 0;
}
