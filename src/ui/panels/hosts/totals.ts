import type { Estimate } from '../../../base/numbers.ts';
import { plural } from '../../../base/text.ts';
import type { Precision } from '../../../model/cards.ts';
import { unknown } from '../../text/meters.ts';
import { dim, measureWidth, styled, type Rich } from '../../text/spans.ts';
import type { Style } from '../../text/theme.ts';
import type { Totals } from './gpu-summary.ts';

/** A sum, after its sign if it is only a bound. */
export const totalCell = (
  total: Estimate | undefined,
  write: (value: number) => string,
  style?: Style,
): Rich => (total ? styled(style, total.sign + write(total.value)) : unknown(undefined));

export const shareCell = (share: Estimate | undefined) =>
  totalCell(share, (value) => `${value.toFixed(0)}%`, 'strong');

export const kilowattsCell = (total: Estimate | undefined, style?: Style) =>
  totalCell(total, (watts) => (watts / 1000).toFixed(watts < 995 ? 2 : 1), style);

export const percentCell = (percent: number | undefined, style: Style): Rich =>
  percent === undefined ? unknown(undefined) : styled(style, percent.toFixed(1));

/** The whole fleet in a line, or in two on a narrow terminal. */
export function totalLines(
  totals: Totals,
  precision: Precision | undefined,
  width: number,
): Rich[] {
  const count = (amount: number, words: string, style: Style) => [
    '  ',
    styled(amount > 0 ? style : 'dim', `${amount} ${words}`),
  ];
  const counts = [
    styled('strong', ` ${plural(totals.gpus, 'GPU')}`),
    count(totals.busy, 'busy', 'strong'),
    count(totals.held, 'held idle', 'warning'),
    count(totals.free, 'free', 'corrected'),
    count(totals.faulty, 'faulty', 'danger'),
  ];
  const work = [
    totals.raw !== undefined && [
      [dim(' SM% '), percentCell(totals.raw, 'raw'), dim(' raw ')],
      [percentCell(totals.corrected, 'correctedFigure'), dim(' corrected ')],
    ],
    totals.teraflops
      ? [
          ' ',
          totalCell(totals.teraflops, (value) => value.toFixed(0), 'strong'),
          dim(` TFLOP/s in ${precision ?? ''} `),
        ]
      : totals.tensor && [' ', shareCell(totals.tensor), dim(' tensor ')],
    [' ', kilowattsCell(totals.watts, 'strong'), dim(' kW')],
  ];
  const whole = [counts, dim('  │ '), work];
  // Room to spare, so that the layout does not jump as the figures grow.
  return width >= 130 && measureWidth(whole) <= width ? [whole] : [counts, work];
}
