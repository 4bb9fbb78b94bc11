import type { Estimate } from '../../../base/numbers.ts';
import { plural } from '../../../base/text.ts';
import type { Precision } from '../../../model/cards.ts';
import { tenths, totalCell, unknown } from '../../text/meters.ts';
import { dim, measureWidth, styled, type Rich } from '../../text/spans.ts';
import type { Style } from '../../text/theme.ts';
import type { Totals } from './gpu-summary.ts';

export const shareCell = (share: Estimate | undefined) =>
  totalCell(share, (value) => `${value.toFixed(0)}%`, 'strong');

export const kilowattsCell = (total: Estimate | undefined, style?: Style) =>
  totalCell(total, (watts) => (watts / 1000).toFixed(watts < 995 ? 2 : 1), style);

export const percentCell = (percent: number | undefined, style: Style): Rich =>
  percent === undefined ? unknown(undefined) : styled(style, `${tenths(percent)}%`);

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
    totals.hung > 0 && count(totals.hung, 'hung', 'danger'),
    count(totals.held, 'held idle', 'warning'),
    count(totals.free, 'free', 'strong'),
    count(totals.faulty, 'faulty', 'danger'),
  ];
  const work = [
    totals.raw !== undefined && [
      [dim(' SM raw '), percentCell(totals.raw, 'dim')],
      [dim('  corrected '), percentCell(totals.corrected, 'corrected'), ' '],
    ],
    totals.teraflops
      ? [
          ' ',
          totalCell(totals.teraflops, (value) => value.toFixed(0), 'strong'),
          dim(` TFLOP/s in ${precision ?? ''} `),
        ]
      : totals.tensor && [dim(' tensor '), shareCell(totals.tensor), ' '],
    [' ', kilowattsCell(totals.watts, 'strong'), dim(' kW')],
  ];
  const whole = [counts, '  ', work];
  // Room to spare, so that the layout does not jump as the figures grow.
  return width >= 120 && measureWidth(whole) <= width ? [whole] : [counts, work];
}
