import { isFree } from '../../../insight/free.ts';
import { describeVerdict } from '../../../insight/verdict-text.ts';
import type { Verdict } from '../../../insight/verdicts.ts';
import { isMig, isSameSlice } from '../../../model/frame.ts';
import { isDesktop, userName } from '../../../model/job.ts';
import { faultsAt, isLatest, processesAt } from '../../feeds/feed.ts';
import { unknown } from '../../text/meters.ts';
import { dim, styled, type Rich } from '../../text/spans.ts';
import type { Style } from '../../text/theme.ts';
import type { TargetRow } from './rows.ts';

/** From this many points of loss, a verdict stands out. */
const COSTLY_FROM = 15;
/** An error stays in the line of verdicts for this long. */
const EVENT_SHOWN_MS = 60_000;

function chooseStyle({ kind, lossPercent }: Verdict): Style | undefined {
  if (kind === 'straggler') return 'danger';
  return kind === 'idle' ? 'dim' : lossPercent >= COSTLY_FROM ? 'warning' : undefined;
}

/** The users of a GPU or slice, the one with most processes first. */
export function usersCell({ host, target }: TargetRow): Rich {
  const { device, slice } = target;
  if (!slice && device.slices.some(isMig)) {
    const free = device.slices.filter((each) => isFree({ device, slice: each })).length;
    return styled(free > 0 ? 'corrected' : undefined, `${free}/${device.slices.length} free`);
  }
  if (isLatest(host) && isFree(target)) return styled('corrected', 'free');
  const users = processesAt(host, device)
    .filter(
      (process) => (!slice || isSameSlice(process.slice, slice)) && !isDesktop(process, device),
    )
    .flatMap((process) => userName(process) ?? []);
  return [...new Set(users)].join(',') || unknown(undefined);
}

export function recentEvent({ timeline, target: { device }, toMs }: TargetRow) {
  const events = timeline.getTrack({ device })?.events ?? [];
  return events.findLast(({ atMs }) => atMs <= toMs && atMs > toMs - EVENT_SHOWN_MS)?.event;
}

/** Without its figure, where it would not fit with it. */
export function verdictBadge(verdict: Verdict, room: number): Rich {
  const { short, label } = describeVerdict(verdict);
  return styled(chooseStyle(verdict), short.length > room ? label : short);
}

/** The worst fault, or else the first verdict. */
export function stateCell(row: TargetRow, room = Infinity): Rich {
  const { host, target } = row;
  if (host.trouble) return styled('alarm', 'stale');
  const [worst, another] = target.slice ? [] : faultsAt(host, target.device);
  const event = recentEvent(row);
  const mark = worst
    ? styled('alarm', `!${worst.name}${another ? '+' : ''}`)
    : event && styled('danger', event.name);
  const [verdict] = row.verdicts;
  if (target.device.isAsleep) return dim('asleep');
  return [mark && [mark, ' '], verdict ? verdictBadge(verdict, room) : !mark && unknown(undefined)];
}

/** Every fault and verdict, in full. */
export function stateLine(row: TargetRow): Rich {
  const event = recentEvent(row);
  const parts = [
    ...faultsAt(row.host, row.target.device).map(({ meaning }) => styled('danger', meaning)),
    ...(event ? [styled('danger', `${event.name}: ${event.meaning} (${event.remedy})`)] : []),
    ...row.verdicts.map((verdict, n) =>
      styled(chooseStyle(verdict) ?? (n ? undefined : 'strong'), describeVerdict(verdict).text),
    ),
  ];
  return parts.map((part, n) => [n > 0 && dim(' · '), part]);
}

/** What a filter finds a verdict by. */
export const verdictWords = (verdict: Verdict) =>
  `${verdict.kind} ${describeVerdict(verdict).short}`;
