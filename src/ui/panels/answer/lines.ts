// The answer: what is wrong, why, and the one thing to try.
import { memoize } from '../../../base/memoize.ts';
import { toSentence } from '../../../base/text.ts';
import { describeVerdict, orderForTelling } from '../../../insight/verdict-text.ts';
import type { Verdict } from '../../../insight/verdicts.ts';
import { faultsAt } from '../../feeds/feed.ts';
import type { ViewModel } from '../../state/view-model.ts';
import { blank, dim, styled, wrapRich, type Rich } from '../../text/spans.ts';
import type { Hue } from '../../text/theme.ts';
import { explainRow, isFreeAt, type TargetRow } from '../gpus/rows.ts';
import { recentEvent, SEVERITIES } from '../gpus/state-words.ts';

export interface Answer {
  badge: string;
  hue: Hue;
  text: string;
  where?: string;
  advice?: string | undefined;
}

const asSentence = (text = '') => toSentence(text.replace(/\.$/, ''));

/** The opening of a verdict that only repeats its badge. Without it, the cause comes first. */
const SAID_BY_BADGE =
  /^(?:(?:starved|stalled|leaking|straggler)[^:]*: |(?:maybe )?hung for [^,]*, |\S+ \S+% \((.*)\)$)/;

/** Only a job's first verdict can call it healthy. */
export function answerVerdict(verdict: Verdict, { isInFull = false, isFirst = true } = {}): Answer {
  const { short, text, where, advice, severity } = describeVerdict(verdict);
  const [badge, hue]: [string, Hue] =
    severity !== 'healthy'
      ? [short, SEVERITIES[severity].hue]
      : isFirst
        ? ['healthy', 'good']
        : [short, 'dim'];
  const answer = { badge, hue, text, where, advice };
  if (isInFull) return answer;
  // A healthy job has nothing to try.
  return severity === 'healthy'
    ? { ...answer, advice: '' }
    : { ...answer, text: text.replace(SAID_BY_BADGE, '$1') };
}

/** A GPU's faults and its latest error. */
export function listFaultAnswers(row: TargetRow): Answer[] {
  const { device } = row.target;
  const event = recentEvent(row);
  return [
    ...faultsAt(row.host, device).map(({ name, meaning, remedy }) => ({
      badge: `!${name}`,
      text: meaning,
      advice: remedy?.(device)
        ? `To fix it: ${remedy(device) ?? ''}`
        : '`gpmtop doctor` says what to do.',
    })),
    ...(event
      ? [{ badge: event.name, text: event.meaning, advice: asSentence(event.remedy) }]
      : []),
  ].map((answer) => ({ hue: 'red', ...answer }));
}

function answerWithoutVerdict(row: TargetRow): Answer {
  const { status, isAsleep } = row.target.device;
  if (status === 'no-access')
    return { badge: 'no access', hue: 'dim', text: 'a scheduler or container withholds this GPU' };
  if (isAsleep) return { badge: 'asleep', hue: 'dim', text: 'it is powered down, and is not read' };
  if (isFreeAt(row)) return { badge: 'free', hue: 'dim', text: 'no job holds it' };
  return { badge: 'no verdict', hue: 'dim', text: 'too little is known of its activity' };
}

/** Under this width the text runs on under its badge. */
const INDENT_FROM = 100;
/** So that the charts do not move each time that the verdict changes. */
const MIN_LINES = 2;
/** From this height on, a blank line follows the answer. */
const ROOMY_FROM = 36;

/** With room, the line of code and the advice each begin a line. */
export function drawAnswer(answer: Answer, also: string, width: number, isRoomy = true): Rich[] {
  const { badge, hue, text, where, advice } = answer;
  const label = styled(`badge-${hue}`, ` ${badge.toUpperCase()} `);
  const isTrouble = hue === 'amber' || hue === 'red';
  const parts = [
    [asSentence(text), also && dim(` Also: ${also}.`)],
    where && asSentence(where),
    advice && styled(isTrouble ? 'strong' : 'dim', advice),
  ].filter(Boolean);
  const runOn = (all: Rich[]) => all.map((part, n) => [n > 0 && ' ', part]);
  if (width >= INDENT_FROM) {
    const paragraphs = isRoomy || parts.length < 3 ? parts : [parts[0], runOn(parts.slice(1))];
    const lines = paragraphs.flatMap((each) => wrapRich(each, width - label.width - 4));
    return lines.map((line, n) => [' ', n === 0 ? [label, '  '] : blank(label.width + 2), line]);
  }
  // One word holds the badge's place, since its own spaces must not break.
  const [[, ...rest] = [], ...others] = wrapRich(
    runOn(['#'.repeat(label.width), ...parts]),
    width - 2,
  );
  return [[label, rest], ...others].map((line) => [' ', line]);
}

const LINE_HINT = 'To find the line of Python, press e and then p';

export const answerLines = memoize(({ subject, size, feed }: ViewModel): Rich[] => {
  if (!subject) return [];
  const [fault, ...faults] = listFaultAnswers(subject);
  const verdicts = isFreeAt(subject) ? [] : orderForTelling(explainRow(subject));
  const others = verdicts
    .slice(fault ? 0 : 1, subject.holdsUp > 0 ? 1 : undefined)
    .filter((verdict) => verdict.lossPercent > 0 || describeVerdict(verdict).severity === 'fault');
  const also = [
    ...faults.map(({ badge }) => badge),
    ...others.map((each) => describeVerdict(each).short),
  ];
  const answer =
    fault ?? (verdicts[0] ? answerVerdict(verdicts[0]) : answerWithoutVerdict(subject));
  const isRoomy = size.height >= ROOMY_FROM;
  const lacksLine = !fault && verdicts[0]?.cause?.lines.length === 0;
  const isPython = subject.jobs.some(({ command }) => command?.includes('python'));
  if (lacksLine && isPython && isRoomy && feed.canSignal) answer.where = LINE_HINT;
  const lines = drawAnswer(answer, also.join(', '), size.width, isRoomy);
  const height = isRoomy
    ? Math.max(lines.length, MIN_LINES) + 1
    : Math.max(lines.length, MIN_LINES);
  return Array.from({ length: height }, (_, n) => lines[n]);
});
