import stringWidth from 'string-width';
import { sanitize } from '../../base/text.ts';
import type { Precision } from '../../model/cards.ts';
import type { Device, Frame } from '../../model/frame.ts';
import type { Metric } from '../../model/metrics.ts';
import { isKnown, type Reading } from '../../model/reading.ts';

/** What the user asked to see. Where they named no metrics, each output has its default ones. */
export interface Choice {
  metrics?: readonly Metric[] | undefined;
  precision?: Precision | undefined;
  'full-commands'?: boolean | undefined;
}

/** A figure, or a dash where there is none. */
export function figure(reading: Reading | undefined, format: (value: number) => string): string {
  return isKnown(reading) ? format(reading) : '-';
}

/** Plain aligned columns. A header that starts with `>` marks a column of numbers. */
export function textTable(
  headers: readonly string[],
  rows: readonly (readonly string[])[],
): string {
  const cells = [headers.map((header) => header.replace(/^>/, '')), ...rows].map((row) =>
    row.map(sanitize),
  );
  const widths = headers.map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, stringWidth(row[column] ?? '')), 0),
  );
  const align = (cell: string, column: number) => {
    const padding = ' '.repeat((widths[column] ?? 0) - stringWidth(cell));
    return headers[column]?.startsWith('>') ? padding + cell : cell + padding;
  };
  return cells.map((row) => `${row.map(align).join('  ').trimEnd()}\n`).join('');
}

const NOTES: [applies: (device: Device) => boolean | undefined, note: string][] = [
  [(gpu) => gpu.isAsleep, 'asleep, and not read, so that it stays so.'],
  [(gpu) => gpu.isLeftToSleep, 'idle, and not read for some seconds, so that it can fall asleep.'],
  [(gpu) => gpu.isUtilizationUpperBound, 'utilization is the share of time awake, an upper bound.'],
];

/** What a format of bare numbers cannot say of a GPU. */
export const stateNotes = ({ devices }: Frame): string[] =>
  NOTES.flatMap(([applies, note]) => {
    const indices = devices.filter(applies).map(({ index }) => index);
    return indices.length > 0 ? `GPU ${indices.join(',')}: ${note}` : [];
  });
