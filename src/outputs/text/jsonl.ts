import { round } from '../../base/numbers.ts';
import { sanitizeJson } from '../../base/text.ts';
import type { Frame } from '../../model/frame.ts';
import { GPM_METRICS, type GpmMetric } from '../../model/gpm-metrics.ts';
import { withNameOnly } from '../../model/secrets.ts';
import type { Choice } from './table.ts';

/** The frame as it is kept: with the precision that was declared, and its ancestors by name alone. */
export function forStorage(frame: Frame, choice: Choice): Frame {
  const { precision = frame.precision } = choice;
  const ancestors = choice['full-commands'] ? frame.ancestors : frame.ancestors?.map(withNameOnly);
  return Object.assign({}, frame, { ancestors, precision });
}

/** A frame as one line. A file of them is a recording. */
export function frameLine(frame: Frame): string {
  return `${sanitizeJson(frame)}\n`;
}

type Rounding = (value: number) => number;

const decimals = (count: number) => (value: number) => round(value, count);
const steps = (step: number) => (value: number) => step * Math.round(value / step);
const digits = (count: number) => (value: number) => Number(round(value, 2).toPrecision(count));

/** To a tenth of a point, or a hundredth below 10%. A trace of work stays, since it tells work from a wait. */
const percent: Rounding = (value) =>
  value < 0.01 ? Number(round(value, 4).toPrecision(1)) : round(value, value < 10 ? 2 : 1);

function chooseRounding({ name, unit }: GpmMetric): Rounding {
  if (unit === 'MiB/s') return digits(/^(NVLINK_L|C2C_LINK)/.test(name) ? 2 : 3);
  return unit === '%' ? percent : decimals(2);
}

/** By the name of the field, wherever it stands. docs/internals/frames.md lists these. */
const ROUNDINGS = new Map<string, Rounding>([
  ...GPM_METRICS.map((metric) => [metric.name, chooseRounding(metric)] as const),
  ['ofPeakPercent', percent],
  ['effectiveSmClockMhz', decimals(0)],
  ['atMs', steps(10)],
  ['megacycles', digits(3)],
  ['rawPercent', percent],
  ['correctedPercent', percent],
  ['powerWatts', digits(3)],
  ['energyJoules', decimals(1)],
  ['cpuPercent', decimals(0)],
  ['hostMemoryBytes', digits(3)],
  ['runTimeMs', steps(1000)],
]);

/** For a compressed file, of which a third or more would be digits that are only noise. */
export function roundedFrameLine(frame: Frame): string {
  const rounded = (key: string, value: unknown) =>
    typeof value === 'number' ? (ROUNDINGS.get(key)?.(value) ?? value) : value;
  return `${sanitizeJson(frame, undefined, rounded)}\n`;
}
