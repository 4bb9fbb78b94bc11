// The columns of GPUs, most of which slices share.
import { MIB } from '../../../base/units.ts';
import { isUpperBound, meanUpToNow, queryColumns, valueAtEnd } from '../../../insight/subject.ts';
import type { Precision } from '../../../model/cards.ts';
import type { Device } from '../../../model/frame.ts';
import { getMetric, hasGpm, speedMetrics, type Metric } from '../../../model/metrics.ts';
import { isKnown, valueOf } from '../../../model/reading.ts';
import { measuredParts } from '../../../model/slices.ts';
import { vendorNamed } from '../../../vendors.ts';
import { formatAmount, gauge, reading, sparkline, tenths, unknown } from '../../text/meters.ts';
import { dim, measureWidth, styled, type Rich } from '../../text/spans.ts';
import type { Column } from '../../widgets/table.ts';
import type { TargetRow } from './rows.ts';
import { stateCell, usersCell } from './state-words.ts';

export type TargetColumn = Column<TargetRow>;

const [RAW, CORRECTED, BUSY, MEMORY] = ['SM_UTIL', 'SM_UTIL_CORRECTED', 'BUSY', 'MEMORY_USED'].map(
  getMetric,
) as [Metric, Metric, Metric, Metric];

/** Points between raw and corrected from which the gap is shown, and from which it is marked. */
const GAP = { shown: 1.5, marked: 5 };
const NEARLY_FULL = 0.95;
const MEMORY_WIDTH = 11;

/** Whether any row has such a figure, or is about to. A column that none fills is left out. */
export function anyHas(rows: readonly TargetRow[], of: Metric): boolean {
  return rows.some(({ target }) =>
    (of.ofSlices ? measuredParts(target) : [target]).some((part) => {
      const value = of.read(part);
      return (
        isKnown(value) ||
        (value === 'not-collected' &&
          of.gpmMetrics.length > 0 &&
          part.device.smCount !== undefined) ||
        value === 'needs-root' ||
        value === 'no-permission'
      );
    }),
  );
}

function gap(row: TargetRow): Rich {
  const [raw, corrected] = [RAW, CORRECTED].map((of) => valueOf(meanUpToNow(row, of)));
  if (raw === undefined || corrected === undefined) return false;
  const points = Math.abs(raw - corrected);
  const text = `${raw > corrected ? '▲' : '▼'}${Math.min(99, Math.round(points))}`;
  return points >= GAP.shown && styled(points >= GAP.marked ? 'badge' : 'raw', text);
}

function mean(
  header: Rich,
  width: number,
  of: Metric,
  show: (value: number) => Rich,
): TargetColumn {
  const cell = (row: TargetRow, room: number) =>
    reading(
      meanUpToNow(row, of),
      (value) => [value >= 0.5 && isUpperBound(row, of) && '≤', show(value)],
      room,
    );
  return { header, width, align: 'right', cell };
}

/** What cards without GPM have in the place of its figures. */
const IN_PLACE_OF_GPM: [header: string, name: string, width: number, rank: number][] = [
  ['MEM%', 'MEMORY_UTILIZATION', 4, 5],
  ['ENC', 'ENCODER_UTIL', 3, 7],
  ['DEC', 'DECODER_UTIL', 3, 7],
  ['PCIe IN', 'PCIE_RX_PER_SEC', 7, 11],
  ['PCIe OUT', 'PCIE_TX_PER_SEC', 8, 11],
];

function sensorColumns(rows: readonly TargetRow[]): TargetColumn[] {
  return IN_PLACE_OF_GPM.flatMap(([header, name, width, rank]) => {
    const of = getMetric(name);
    const show = (value: number) =>
      of.unit === '%' ? value.toFixed(0) : formatAmount(value, of.unit);
    return anyHas(rows, of) ? { ...mean(header, width, of, show), rank } : [];
  });
}

export const usersColumn = (rows: readonly TargetRow[]): TargetColumn => ({
  header: 'USER',
  width: rows.some(({ target }) => !target.slice && target.device.slices.length > 0) ? 8 : 6,
  upTo: 12,
  rank: 3,
  cell: usersCell,
});

/** The means over the span: SM activity, raw beside corrected, the rates of work, and the verdict. */
export function spanColumns(
  rows: readonly TargetRow[],
  tableWidth: number,
  precision: Precision | undefined,
): TargetColumn[] {
  const working = rows.filter(({ target }) => target.device.status === 'ok');
  const withGpm = working.filter(({ target }) => hasGpm(target.device));
  const isNarrow = tableWidth < 100;
  const figure = (style: 'raw' | 'correctedFigure') => (value: number) =>
    styled(style, value.toFixed(1));
  const headers = ['TENSOR', isNarrow ? 'BW' : 'BANDWIDTH', `${precision ?? ''} TF/s`];
  const speeds = speedMetrics(precision).flatMap((metric, n) => {
    const show = (value: number) =>
      styled(
        'strong',
        metric.unit === '%' ? `${value.toFixed(0)}%` : formatAmount(value, metric.unit),
      );
    const header = headers[n] ?? '';
    return anyHas(rows, metric)
      ? { ...mean(header, Math.max(4, header.length), metric, show), rank: n === 1 ? 4 : 2 }
      : [];
  });
  const columns: (TargetColumn | false)[] = [
    withGpm.length > 0 &&
      mean(styled('raw', isNarrow ? 'RAW' : 'SM% RAW'), isNarrow ? 5 : 7, RAW, figure('raw')),
    withGpm.length > 0 &&
      mean(
        styled('corrected', tableWidth < 130 ? 'CORR' : 'CORRECTED'),
        tableWidth < 130 ? 5 : 9,
        CORRECTED,
        figure('correctedFigure'),
      ),
    withGpm.length > 0 && { header: 'GAP', width: 3, rank: 8, cell: gap },
    withGpm.length < working.length &&
      anyHas(rows, BUSY) &&
      mean('BUSY%', 5, BUSY, (value) => styled('correctedFigure', value.toFixed(0))),
    anyHas(rows, BUSY) && {
      header: '',
      width: isNarrow ? 6 : 10,
      upTo: withGpm.length > 0 ? 20 : 30,
      rank: 4,
      cell: (row, room) =>
        sparkline(
          queryColumns(row, hasGpm(row.target.device) ? CORRECTED : BUSY, room),
          100,
          'corrected',
        ),
    },
    ...speeds,
    ...(withGpm.length === 0 ? sensorColumns(rows) : []),
    { header: 'STATE', width: isNarrow ? 15 : 18, upTo: 20, rank: 1, cell: stateCell },
  ];
  return columns.filter((column) => column !== false);
}

/** Parts the means from the latest readings. */
export const NOW_RULE: TargetColumn = { header: dim('│'), width: 1, rank: 2, cell: () => dim('│') };

export const memoryColumn = (upTo: number): TargetColumn => ({
  header: 'MEMORY',
  width: MEMORY_WIDTH,
  upTo,
  align: 'right',
  rank: 2,
  cell(row, room) {
    const used = valueAtEnd(row, MEMORY);
    const total = valueOf((row.target.slice ?? row.target.device).memory.totalBytes);
    if (!isKnown(used)) return unknown(used, room);
    if (!total) return formatAmount(used, 'MiB');
    const [share, totalText] = [(used * MIB) / total, `/${tenths(total / MIB / 1024)}G`];
    const isFull = share >= NEARLY_FULL;
    const usedText = `${isFull ? '!' : ''}${tenths(used / 1024)}`.padStart(
      MEMORY_WIDTH - totalText.length,
    );
    const figure = [styled(isFull ? 'danger' : undefined, usedText), dim(totalText)];
    return gauge(100 * share, figure, room - MEMORY_WIDTH - 1, isFull ? 'danger' : 'memory');
  },
});

const HOT_CELSIUS = 85;
const NEAR_POWER_LIMIT = 0.95;

/** A name without its maker's, and then without its last words, until it fits. */
export function shortName({ name, vendor }: Device, width: number): string {
  const words = (name ?? '').replace(vendorNamed(vendor)?.brand ?? '', '').split(' ');
  const keeps = (word: string) => /\d/.test(word);
  while (words.length > 1 && measureWidth(words.join(' ')) > width) {
    // The model's number is the last to go.
    if (words.slice(0, -1).some(keeps) || !keeps(words.at(-1) ?? '')) words.pop();
    else words.shift();
  }
  return words.join(' ');
}

function power(watts: number, { target }: TargetRow, room: number): Rich {
  const limit = valueOf(target.device.powerLimitWatts);
  return [
    styled(limit && watts >= NEAR_POWER_LIMIT * limit ? 'warning' : undefined, watts.toFixed(0)),
    dim(limit && room >= 8 ? `/${limit.toFixed(0)}W` : 'W'),
  ];
}

type Sensor = [
  header: string,
  name: string,
  width: number,
  rank: number,
  show: (value: number, row: TargetRow, room: number) => Rich,
];

// prettier-ignore
const SENSORS: Sensor[] = [
  ['MHz', 'SM_CLOCK', 4, 9, (mhz) => styled('clock', mhz.toFixed(0))],
  ['POWER', 'POWER', 5, 5, power],
  ['TEMP', 'TEMPERATURE', 4, 6, (celsius) => styled(celsius >= HOT_CELSIUS ? 'danger' : undefined, `${celsius.toFixed(0)}°${celsius < 99.5 ? 'C' : ''}`)],
  ['FAN', 'FAN_SPEED', 4, 10, (percent) => `${percent.toFixed(0)}%`],
];

export function gpuColumns(
  rows: readonly TargetRow[],
  tableWidth: number,
  precision: Precision | undefined,
): TargetColumn[] {
  const widest = (text: (row: TargetRow) => string) =>
    Math.max(1, ...rows.map((row) => measureWidth(text(row))));
  const index = ({ target }: TargetRow) => String(target.device.index);
  const nameWithin = (width: number) => widest(({ target }) => shortName(target.device, width));
  const sensors = SENSORS.filter(([, name]) => anyHas(rows, getMetric(name))).map(
    ([header, name, width, rank, show]): TargetColumn => ({
      header,
      width: name === 'POWER' && tableWidth >= 125 ? 9 : width,
      rank,
      align: 'right',
      cell: (row, room) =>
        reading(valueAtEnd(row, getMetric(name)), (value) => show(value, row, room), room),
    }),
  );
  return [
    { header: '#', width: widest(index), cell: (row) => styled('strong', index(row)) },
    {
      header: 'NAME',
      width: Math.max(4, Math.min(12, nameWithin(tableWidth < 130 ? 8 : 12))),
      upTo: tableWidth < 140 ? 0 : nameWithin(24),
      rank: 4,
      cell: ({ target }, room) => shortName(target.device, room),
    },
    usersColumn(rows),
    ...spanColumns(rows, tableWidth, precision),
    NOW_RULE,
    memoryColumn(tableWidth >= 130 ? 31 : 0),
    ...sensors,
  ];
}
