// What a reader should know first, in words.
import { groupBy, maxBy, sumBy } from '../../base/numbers.ts';
import { plural, toSentence, truncate } from '../../base/text.ts';
import { clockFor, formatLength, formatNumber } from '../../base/units.ts';
import { lengthOf } from '../../history/intervals.ts';
import { isKnown } from '../../model/reading.ts';
import { totalLoss, type JobSummary } from '../jobs.ts';
import { describeVerdict, findHealthy, orderForTelling, verdictLine } from '../verdict-text.ts';
import type { Verdict } from '../verdicts.ts';
import { namePlaces, type Event } from './events.ts';
import { measureSteps, summarizeMarks } from './marks.ts';
import type { Report } from './report.ts';

export interface Finding {
  /** A `fault` needs a repair, an `error` is a program's own, a `loss` cost time, and a `note` is good to know. */
  level: 'fault' | 'error' | 'loss' | 'note';
  text: string;
  /** The lines of Python. */
  where?: string | undefined;
  advice: string;
}

export const isFault = ({ level }: Finding) => level === 'fault' || level === 'error';

/** A job that was judged for less time than this is neither the best nor the worst. */
const MIN_RANKED_MS = 5000;
/** The losses of so many jobs are spelled out. The table of jobs has the rest. */
const MAX_JOBS_EXPLAINED = 3;
/** And up to so many, where their causes are known. */
const MAX_CAUSES_EXPLAINED = 10;
/** A smaller loss, in percent, is a note. */
const LOSS_FROM = 3;
const MAX_NAME_LENGTH = 50;

const nameEventPlaces = (events: Event[]) =>
  namePlaces(events.flatMap(({ device }) => device ?? []));
const note = (text: string, advice = ''): Finding => ({ level: 'note', text, advice });

const nameJobInFull = ({ command, label, user }: JobSummary) =>
  command
    ? `${truncate(command, MAX_NAME_LENGTH)} (${label})`
    : user
      ? label
      : 'A job that cannot be seen';

/** The GPUs' faults, and then the errors that a program caused. */
export function listFaultFindings({ events, lengthMs }: Report): Finding[] {
  const all = events.filter(({ isDeviceFault }) => isDeviceFault !== undefined);
  return groupBy(all, ({ text }) => text)
    .sort(([a], [b]) => Number(b.isDeviceFault) - Number(a.isDeviceFault))
    .map((group) => {
      const [{ text, timeMs, advice, isDeviceFault }] = group;
      const again =
        group.length > new Set(group.map(({ device }) => device)).size
          ? `, ${group.length} times in all`
          : '';
      return {
        level: isDeviceFault ? 'fault' : 'error',
        text: `${nameEventPlaces(group)}, at ${clockFor(lengthMs)(timeMs)}: ${text}${again}.`,
        advice:
          `${isDeviceFault ? '' : 'A program caused this, and the GPU is healthy. '}${toSentence(advice)}`.trim(),
      };
    });
}

const isLoss = (verdict: Verdict) =>
  verdict.lossPercent >= LOSS_FROM || describeVerdict(verdict).severity === 'fault';

/** A finding for each verdict, where there is only one job. */
export const explainVerdicts = (verdicts: readonly Verdict[]): Finding[] =>
  orderForTelling(verdicts).map((verdict, n) => {
    const { text, where, advice, severity } = describeVerdict(verdict);
    return {
      level: isLoss(verdict) && !findHealthy(verdicts) ? 'loss' : 'note',
      text: toSentence(
        n === 0
          ? verdictLine([verdict])
          : severity === 'healthy'
            ? `while it works: ${text}`
            : text,
      ),
      where: toSentence(where),
      // What limits the work is no thing to try while time is lost.
      advice:
        n > 0 && (severity === 'healthy' || verdicts[0]?.cause) && !verdict.cause ? '' : advice,
    };
  });

const isFailing = ({ verdicts: [first] }: JobSummary) =>
  first !== undefined && describeVerdict(first).severity === 'fault';
const isLosing = (job: JobSummary) =>
  (totalLoss(job) >= LOSS_FROM && !findHealthy(job.verdicts)) || isFailing(job);
/** It has a known cause, or is about to fail: more than a table's cell can say. */
const hasNews = (job: JobSummary) =>
  isFailing(job) || (job.verdicts[0]?.cause?.kind ?? 'unknown') !== 'unknown';

function explainJob(job: JobSummary, lead = ''): Finding {
  const losses = orderForTelling(job.verdicts).filter(
    ({ lossPercent }, n) => n === 0 || lossPercent >= LOSS_FROM,
  );
  const main = isLosing(job) && losses[0] ? describeVerdict(losses[0]) : undefined;
  return {
    level: main ? 'loss' : 'note',
    text: `${lead}${nameJobInFull(job)}: ${verdictLine(losses)}.`,
    where: toSentence(main?.where),
    advice: main?.advice ?? '',
  };
}

export const explainJobs = (jobs: readonly JobSummary[]): Finding[] =>
  jobs.filter(hasNews).map((job) => explainJob(job));

/** The worst and the best, and those that lost the most GPU time. */
function findJobLosses({ jobs }: Report): Finding[] {
  const judged = jobs.filter(
    ({ verdicts, usage }) => verdicts.length > 0 && (jobs.length === 1 || !usage?.isStartup),
  );
  if (judged.length <= 1) return explainVerdicts(judged[0]?.verdicts ?? []);
  const long = judged.filter(({ usage }) => (usage?.totalMs ?? 0) >= MIN_RANKED_MS);
  const ranked = long.length > 1 ? long : judged;
  const worst = maxBy(ranked, totalLoss);
  const best = maxBy(
    ranked.filter(({ verdicts }) => !verdicts.some(({ kind }) => kind === 'leaking')),
    (job) => (job.usage ? job.usage.busyMs / job.usage.totalMs : 0) - totalLoss(job),
  );
  const isTie = !worst || !best || totalLoss(worst) - totalLoss(best) < 1;

  const lostMs = (job: JobSummary) => totalLoss(job) * (job.usage?.totalMs ?? 0);
  const others = judged
    .filter((job) => isLosing(job) && (isTie || (job !== worst && job !== best)))
    .sort((a, b) => lostMs(b) - lostMs(a))
    .filter((job, n) => n < MAX_JOBS_EXPLAINED - 1 || hasNews(job))
    .slice(0, MAX_CAUSES_EXPLAINED);
  if (isTie) return others.map((job) => explainJob(job));
  return [
    explainJob(worst, 'Worst: '),
    ...others.map((job) => explainJob(job)),
    { ...explainJob(best, 'Best: '), level: 'note', where: '', advice: '' },
  ];
}

/** One finding for the events of a kind that no verdict covers, by the longest. */
function summarizeEvents(report: Report, kind: Event['kind'], advice: string): Finding[] {
  const events = report.events.filter((event) => event.kind === kind);
  const longest = maxBy(events, lengthOf);
  if (!longest) return [];
  const others = events.filter(({ device }) => device !== longest.device);
  const when = `${formatLength(lengthOf(longest))} from ${clockFor(report.lengthMs)(longest.timeMs)}`;
  const also = others.length > 0 ? ` Likewise ${nameEventPlaces(others)}.` : '';
  return [
    note(
      `${nameEventPlaces([longest])}: ${longest.text}, for ${when}.${also}`,
      `${toSentence(longest.advice)} ${advice}`.trim(),
    ),
  ];
}

function describeRecording({ hosts, notes, gpus, events }: Report): Finding[] {
  const gaps = hosts.map((host) => host.gaps.total());
  const gapCount = sumBy(gaps, ({ count }) => count);
  const jumps = events.filter(({ kind }) => kind === 'clock').length;
  const lacksSizes = gpus.some(
    ({ subject: { target } }) => target.device.smCount === undefined && isKnown(target.device.gpm),
  );
  return [
    gapCount > 0 &&
      note(
        `The recording has ${plural(gapCount, 'gap')}, of ${formatLength(sumBy(gaps, ({ totalMs }) => totalMs))} in all.`,
        'The figures are of the rest.',
      ),
    jumps > 0 &&
      note(
        `The time jumps ${jumps > 1 ? `${jumps} times` : 'once'}.`,
        'The clock was set, or recordings were joined out of order. Lengths do not count a jump.',
      ),
    lacksSizes &&
      note(
        'The recording does not say how large its GPUs are, so it has no rates of arithmetic or memory traffic.',
      ),
    ...notes.map((text) => note(`${text}.`)),
  ].filter((finding) => finding !== false);
}

const MAX_MARKS_NAMED = 5;

export function describeMarks(report: Report): Finding[] {
  const [steps, marks] = [measureSteps(report), summarizeMarks(report)];
  const energy =
    steps?.joulesEach &&
    `, at ${steps.joulesEach.sign}${formatNumber(steps.joulesEach.value)} J each`;
  const counted = steps?.name === 'step' ? 'steps' : `"${steps?.name ?? ''}" marks`;
  const phases = marks.slice(0, MAX_MARKS_NAMED).map(({ name, percent, smPercent }) => {
    const activity = smPercent === undefined ? '' : `, at ${smPercent.toFixed(0)}% SM activity`;
    return note(`"${name}" took ${percent.toFixed(0)}% of the run${activity}.`);
  });
  return [
    ...(steps
      ? [note(`${formatNumber(steps.perSecond)} ${counted} a second${energy ?? ''}.`)]
      : []),
    ...(steps && marks.length === 1 ? [] : phases),
  ];
}

/** Gives each piece of advice once. */
export function withoutRepeatedAdvice(findings: readonly Finding[]): Finding[] {
  return findings.map((finding, n) =>
    findings.findIndex(({ advice }) => advice === finding.advice) < n
      ? { ...finding, advice: '' }
      : finding,
  );
}

/** Faults, then what the jobs lost, then notes. */
export function listFindings(report: Report): Finding[] {
  const hasStraggler = report.jobs.some(({ verdicts }) =>
    verdicts.some(({ kind }) => kind === 'straggler'),
  );
  return withoutRepeatedAdvice([
    ...listFaultFindings(report),
    ...findJobLosses(report),
    ...describeMarks(report),
    ...(hasStraggler
      ? []
      : summarizeEvents(report, 'straggler', 'Check its cooling and power limit.')),
    ...describeRecording(report),
  ]);
}
