// Figures, bars and commands, as the cells of a table show them.
import { clamp, type Estimate } from '../../base/numbers.ts';
import type { Metric } from '../../model/metrics.ts';
import type { Unit } from '../../model/metrics/metric.ts';
import { isKnown, REASONS, type Reading, type Reason } from '../../model/reading.ts';
import { dim, styled, type Rich } from './spans.ts';
import type { Hue, Style } from './theme.ts';
import { textWidth } from './width.ts';

/** Three figures, or fewer for a small value. */
const brief = (value: number) => value.toFixed(value < 9.95 && value > 0 ? 1 : 0);

const inBinary = (mib: number, write: (value: number) => string) =>
  mib < 999.5 ? `${brief(mib)}M` : `${write(mib / 1024)}G`;

export const tenths = (value: number) => value.toFixed(value < 99.95 ? 1 : 0);

const count = (value: number) =>
  value < 999_999.5 ? value.toFixed(0) : value.toExponential(1).replace('+', '');

const FORMATS: Record<Unit, (value: number) => string> = {
  '%': (value) => `${value.toFixed(1)}%`,
  MiB: (value) => inBinary(value, tenths),
  'MiB/s': (value) => `${inBinary(value, brief)}/s`,
  'GB/s': brief,
  'TFLOP/s': brief,
  'TOP/s': brief,
  MHz: count,
  '#': count,
  'C/R': count,
  W: (value) => `${value.toFixed(0)}W`,
  C: (value) => `${value.toFixed(0)}°C`,
};

/** A metric's value in at most six columns, with its unit unless its label names that. */
export const formatAmount = (value: number, unit: Unit) => FORMATS[unit](value);

/** 30 s, 5 min or 3 h. */
export function formatRange(ms: number): string {
  const [amount, unit] =
    ms < 60_000 ? [ms / 1000, 's'] : ms < 3_600_000 ? [ms / 60_000, 'min'] : [ms / 3_600_000, 'h'];
  return `${Number(amount.toFixed(1))} ${unit}`;
}

/** A folder's path, at the start of a word or of a flag's value. */
const FOLDERS = /(^|[ =])(?:~|\.{0,2})\/?(?:[^\s/=]+\/)+(?=[^\s/])/g;

/** A command that is too long loses its program's folder, and then those of its arguments. */
export function shortenCommand(command: string, width: number): string {
  if (textWidth(command) <= width) return command;
  const bare = command.replace(/^\S*\/(?=[^\s/])/, '');
  if (textWidth(bare) <= width) return bare;
  return bare.replace(FOLDERS, (path, before: string) =>
    path.length > before.length + 2 ? `${before}…/` : path,
  );
}

/** The reasons worth spelling out in a table where there is room. The rest read as a dash. */
const SPELT_OUT: Partial<Record<Reason, string[]>> = {
  'needs-root': [REASONS['needs-root'], 'root'],
  'no-permission': [REASONS['no-permission'], 'denied'],
  'streaming-off': [REASONS['streaming-off'], 'off'],
  unified: [REASONS.unified],
};

export function unknown(reason: Reason | undefined, width = 0): Rich {
  return dim((reason && SPELT_OUT[reason]?.find((words) => words.length <= width)) ?? '–');
}

/** A known value as `show` has it, and otherwise why not. */
export function reading<T>(
  value: Reading<T> | undefined,
  show: (value: T) => Rich,
  width = 0,
): Rich {
  return isKnown(value) ? show(value) : unknown(value, width);
}

/** A figure after `≤` where it is a bound, unless it rounds to nothing. */
export const bounded = (value: number, isUpperBound: boolean, text: string) =>
  isUpperBound && value >= 0.5 ? `≤${text}` : text;

/** A sum, after its sign if it is only a bound. */
export const totalCell = (
  total: Estimate | undefined,
  write: (value: number) => string,
  style?: Style,
): Rich => (total ? styled(style, total.sign + write(total.value)) : unknown(undefined));

export function bar(percent: number, width: number, style: Style): Rich {
  if (width <= 0) return false;
  const filled = clamp(Math.round((percent / 100) * width), percent >= 1 ? 1 : 0, width);
  return [styled(style, '━'.repeat(filled)), styled('rule', '─'.repeat(width - filled))];
}

const UNIT_HUES: Partial<Record<Unit, Hue>> = {
  '%': 'good',
  'TFLOP/s': 'good',
  MiB: 'purple',
  'MiB/s': 'teal',
  'GB/s': 'teal',
};

/** A metric has one colour, wherever it is drawn. */
export const chooseHue = ({ unit }: Metric): Hue => UNIT_HUES[unit] ?? 'blue';
