// Figures, bars and commands, as the cells of a table show them.
import { clamp } from '../../base/numbers.ts';
import type { Summary } from '../../history/series.ts';
import { findCorrected, type Metric } from '../../model/metrics.ts';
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

/** Without the full block, which would run into the row above. */
const LEVELS = '▁▂▃▄▅▆▇';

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

export function bar(percent: number, width: number, style: Style): Rich {
  if (width <= 0) return false;
  const min = percent >= 1 ? 1 : 0;
  const filled = clamp(Math.round((percent / 100) * width), min, width);
  return [styled(style, '■'.repeat(filled)), dim('·'.repeat(width - filled))];
}

/** A figure, after as much of a bar as the width leaves room for. */
export function gauge(percent: number, figure: Rich, barWidth: number, style: Style): Rich {
  return barWidth >= 3 ? [bar(percent, barWidth, style), ' ', figure] : figure;
}

/** The share of its height over which a mark must swing to be drawn at its extremes. */
const SWING = 0.5;

/**
 * A mark for each column's mean. Columns that swing go high and low by turns, since their means
 * would draw a flat line. A run of zeros is dim, and an unknown value is blank.
 */
export function sparkline(columns: readonly Summary[], top: number, style: Style): Rich {
  const highest = LEVELS.length - 1;
  const swings = columns.map(({ min, max }) => max - min > SWING * top);
  const glyphs = columns.map(({ mean, min, max }, n) => {
    const isSwinging = swings[n] && (swings[n - 1] ?? swings[n + 1]);
    const value = !isSwinging ? mean : n % 2 ? min : max;
    if (Number.isNaN(value)) return ' ';
    return mean < 0.005 * top
      ? '0'
      : LEVELS.charAt(Math.min(highest, Math.round((highest * value) / top)));
  });
  const runs = glyphs.join('').match(/0+|[^0]+/g) ?? [];
  return runs.map((run) =>
    run.startsWith('0') ? dim(LEVELS.charAt(0).repeat(run.length)) : styled(style, run),
  );
}

const UNIT_STYLES: Partial<Record<Metric['unit'], Hue>> = {
  MHz: 'clock',
  MiB: 'memory',
  'GB/s': 'memory',
  W: 'power',
  C: 'power',
  'TFLOP/s': 'teal',
};

/** A metric has one colour, wherever it is drawn. */
export function chooseStyle(of: Metric): Hue {
  const isActivity = findCorrected(of) !== undefined || of.name === 'UTILIZATION';
  return isActivity ? 'corrected' : (UNIT_STYLES[of.unit] ?? 'load');
}
