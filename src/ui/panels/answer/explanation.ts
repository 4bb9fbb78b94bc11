// What `e` shows: each verdict's evidence and rule, the lines of Python, and what raw and corrected mean.
import { formatSeconds } from '../../../base/units.ts';
import { isUpperBound, meanOver, takeLast } from '../../../insight/subject.ts';
import { describeVerdict, orderForTelling } from '../../../insight/verdict-text.ts';
import type { Verdict } from '../../../insight/verdicts.ts';
import { getMetric, hasGpm } from '../../../model/metrics.ts';
import { SPANS_MS } from '../../state/ui-state.ts';
import type { ViewModel } from '../../state/view-model.ts';
import { bounded, reading } from '../../text/meters.ts';
import { dim, fit, styled, wrapRich, type Rich } from '../../text/spans.ts';
import { explainRow, type TargetRow } from '../gpus/rows.ts';
import { meterLines } from '../meters/lines.ts';
import { answerVerdict, drawAnswer, listFaultAnswers } from './lines.ts';

/** Longer lines are hard to read. */
const MAX_WIDTH = 110;
const TERM_WIDTH = 11;
const METERS_WIDTH = 50;

const FIGURES = [
  [
    'Raw',
    'SM_UTIL',
    "The driver's figure: the share of cycles in which the SMs were active. It reads too high where the clock falls while the GPU is idle, and too low where it falls under load.",
  ],
  [
    'Corrected',
    'SM_UTIL_CORRECTED',
    'The share of time in which the SMs were active, whatever the clock did.',
  ],
  [
    'Of max',
    'SM_UTIL_OF_PEAK',
    'Active cycles, as a share of all that the maximum clock would allow.',
  ],
] as const;

/** Paragraphs beside a term. */
const define = (term: string, paragraphs: readonly Rich[], width: number): Rich[] =>
  paragraphs
    .flatMap((each) => wrapRich(each, width - TERM_WIDTH - 2))
    .map((line, n) => [' ', fit(n === 0 && dim(term), TERM_WIDTH), line]);

function explainVerdict(verdict: Verdict, isFirst: boolean, width: number): Rich[] {
  const { evidence, rule } = describeVerdict(verdict);
  return [
    ...drawAnswer(answerVerdict(verdict, { isInFull: true, isFirst }), '', width),
    ...define('Evidence', evidence, width),
    ...define('Rule', rule ? [rule] : [], width),
  ];
}

function explainFigures(row: TargetRow, width: number): Rich[] {
  const cells = (label: Rich, cell: (spanMs: number) => Rich) => [
    ' ',
    fit(label, TERM_WIDTH + 1),
    SPANS_MS.map((spanMs) => fit(cell(spanMs), 9, 'right')),
  ];
  return [
    cells(styled('strong', 'SM activity'), (spanMs) => dim(formatSeconds(spanMs))),
    ...FIGURES.map(([label, name]) =>
      cells(dim(label), (spanMs) => {
        const [part, of] = [takeLast(row, spanMs), getMetric(name)];
        return reading(meanOver(part, of), (value) =>
          bounded(value, isUpperBound(part, of), `${value.toFixed(1)}%`),
        );
      }),
    ),
    '',
    ...FIGURES.flatMap(([label, , meaning]) => define(label, [meaning], width)),
  ];
}

export function explanationLines({ subject, size, ui }: ViewModel): Rich[] {
  if (!subject) return [dim(' There is no reading yet.')];
  const width = Math.min(size.width, MAX_WIDTH);
  const sections = [
    ...listFaultAnswers(subject).map((answer) => drawAnswer(answer, '', width)),
    ...orderForTelling(explainRow(subject)).map((verdict, n) =>
      explainVerdict(verdict, n === 0, width),
    ),
    hasGpm(subject.target.device) ? explainFigures(subject, width) : [],
    meterLines(subject, ui.precision).map((draw) => [' ', draw(Math.min(width - 2, METERS_WIDTH))]),
  ];
  return sections.flatMap((lines) => (lines.length > 0 ? ['', ...lines] : [])).slice(1);
}
