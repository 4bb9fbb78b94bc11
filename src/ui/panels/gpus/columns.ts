// The columns of GPUs and their slices.
import { joined } from '../../../base/joined.ts';
import { clamp } from '../../../base/numbers.ts';
import { MIB } from '../../../base/units.ts';
import type { Interval } from '../../../history/intervals.ts';
import type { Timeline } from '../../../history/timeline.ts';
import { isUpperBound, meanUpToNow, valueAtEnd } from '../../../insight/subject.ts';
import type { Precision } from '../../../model/cards.ts';
import { targetLabel, type Device } from '../../../model/frame.ts';
import { getMetric, hasGpm, speedMetrics, type Metric } from '../../../model/metrics.ts';
import { isKnown, valueOf } from '../../../model/reading.ts';
import { measuredParts } from '../../../model/slices.ts';
import { vendorNamed } from '../../../vendors.ts';
import { plotArea, toSpans } from '../../chart/plot.ts';
import { bar, bounded, formatAmount, reading, tenths, unknown } from '../../text/meters.ts';
import { dim, fit, measureWidth, styled, type Rich } from '../../text/spans.ts';
import type { Style } from '../../text/theme.ts';
import type { Column } from '../../widgets/table.ts';
import type { TargetRow } from './rows.ts';
import { jobCell, stateCell } from './state-words.ts';

type TargetColumn = Column<TargetRow>;

const [RAW, CORRECTED, BUSY, MEMORY] = ['SM_UTIL', 'SM_UTIL_CORRECTED', 'BUSY', 'MEMORY_USED'].map(
  getMetric,
) as [Metric, Metric, Metric, Metric];

const NEARLY_FULL = 0.95;
const MEMORY_WIDTH = 11;

/** Whether any row has such a figure, or is about to. A column that none fills is left out. */
function anyHas(rows: readonly TargetRow[], of: Metric): boolean {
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

function mean(
  header: string,
  of: Metric,
  write: (value: number) => string,
  style?: Style,
): TargetColumn {
  const cell = (row: TargetRow, room: number) =>
    reading(
      meanUpToNow(row, of),
      (value) => styled(style, bounded(value, isUpperBound(row, of), write(value))),
      room,
    );
  return {
    header,
    width: Math.max(5, header.length, write(of.unit === '%' ? 99.9 : 100).length),
    align: 'right',
    cell,
  };
}

const whole = (percent: number) => `${percent.toFixed(0)}%`;
const exact = (percent: number) => `${tenths(percent)}%`;

/** What cards without GPM have in the place of its figures. */
const IN_PLACE_OF_GPM: [header: string, name: string, rank: number][] = [
  ['MEMORY BUSY', 'MEMORY_UTILIZATION', 7],
  ['ENCODER', 'ENCODER_UTIL', 11],
  ['DECODER', 'DECODER_UTIL', 11],
  ['PCIe IN', 'PCIE_RX_PER_SEC', 12],
  ['PCIe OUT', 'PCIE_TX_PER_SEC', 12],
];

/** Activity over the charts' range, on one scale for all, so that GPUs can be compared. */
function historyColumn(
  window: (columns: number) => Interval & { timeline: Timeline },
): TargetColumn {
  return {
    header: '',
    width: 8,
    upTo: 60,
    rank: 3,
    cell(row, room) {
      const { timeline, fromMs, toMs } = window(room);
      const of = hasGpm(row.target.device) ? CORRECTED : BUSY;
      const columns = timeline.query(row.target, of, { fromMs, toMs }, room);
      return plotArea(columns, { top: 100, hue: 'good' }, 1).map(toSpans);
    },
  };
}

/** The means over the span: SM activity, raw beside corrected, and the shares of the card's peak. */
function spanColumns(rows: readonly TargetRow[], { width, precision, window }: TableOptions) {
  const working = rows.filter(({ target }) => target.device.status === 'ok');
  const withGpm = working.filter(({ target }) => hasGpm(target.device));
  const headers = ['TENSOR', 'BANDWIDTH', `${precision ?? ''} TFLOP/s`];
  const rates = [
    ...speedMetrics(precision).map((of, n) => [headers[n] ?? '', of, [4, 7, 6][n] ?? 0] as const),
    ...(withGpm.length > 0 ? [] : IN_PLACE_OF_GPM).map(
      ([header, name, rank]) => [header, getMetric(name), rank] as const,
    ),
  ];
  return [
    withGpm.length > 0 && mean(width < 100 ? 'RAW' : 'SM RAW', RAW, exact, 'dim'),
    withGpm.length > 0 && mean('CORRECTED', CORRECTED, exact, 'corrected'),
    withGpm.length < working.length && anyHas(rows, BUSY) && mean('BUSY', BUSY, whole, 'corrected'),
    // One GPU has its chart.
    rows.length > 1 && anyHas(rows, BUSY) && historyColumn(window),
    ...rates.map(([header, of, rank]) => {
      const write = of.unit === '%' ? whole : (value: number) => formatAmount(value, of.unit);
      return anyHas(rows, of) && joined(mean(header, of, write), { rank });
    }),
  ];
}

const memoryColumn = (upTo: number): TargetColumn => ({
  header: 'MEMORY',
  width: 6,
  upTo,
  align: 'right',
  rank: 2,
  cell(row, room) {
    const used = valueAtEnd(row, MEMORY);
    const total = valueOf((row.target.slice ?? row.target.device).memory.totalBytes);
    if (!isKnown(used)) return unknown(used, room);
    if (!total) return formatAmount(used, 'MiB');
    const share = (used * MIB) / total;
    const [isFull, hasTotal] = [share >= NEARLY_FULL, room >= MEMORY_WIDTH];
    const figure = [
      styled(isFull ? 'warning' : undefined, `${isFull ? '!' : ''}${tenths(used / 1024)}`),
      dim(hasTotal ? `/${tenths(total / MIB / 1024)}G` : 'G'),
    ];
    if (room < MEMORY_WIDTH + 5) return figure;
    return [
      bar(100 * share, room - MEMORY_WIDTH - 1, isFull ? 'amber' : 'purple'),
      fit(figure, MEMORY_WIDTH + 1, 'right'),
    ];
  },
});

const HOT_CELSIUS = 85;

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

type Sensor = [
  header: string,
  name: string,
  width: number,
  rank: number,
  show: (value: number) => Rich,
];

// prettier-ignore
const SENSORS: Sensor[] = [
  ['CLOCK', 'SM_CLOCK', 8, 9, (mhz) => [mhz.toFixed(0), dim(' MHz')]],
  ['POWER', 'POWER', 5, 5, (watts) => [watts.toFixed(0), dim('W')]],
  ['TEMP', 'TEMPERATURE', 4, 6, (celsius) => styled(celsius >= HOT_CELSIUS ? 'warning' : undefined, `${celsius.toFixed(0)}°${celsius < 99.5 ? 'C' : ''}`)],
  ['FAN', 'FAN_SPEED', 4, 10, whole],
];

interface TableOptions {
  width: number;
  precision: Precision | undefined;
  /** The charts' range, in so many columns. */
  window: Parameters<typeof historyColumn>[0];
}

const label = ({ target: { device, slice } }: TargetRow) => targetLabel(device.index, slice);

const nameTarget = ({ target: { device, slice } }: TargetRow, room: number) =>
  slice ? (slice.profile ?? slice.name ?? '') : shortName(device, room);

export function gpuColumns(rows: readonly TargetRow[], options: TableOptions): TargetColumn[] {
  const widest = (cell: (row: TargetRow) => Rich, max: number) =>
    clamp(Math.max(...rows.map((row) => measureWidth(cell(row)))), 1, max);
  const sensors = SENSORS.filter(([, name]) => anyHas(rows, getMetric(name))).map(
    ([header, name, width, rank, show]): TargetColumn => ({
      ...{ header, width, rank, align: 'right' },
      cell: (row, room) =>
        !row.target.slice && reading(valueAtEnd(row, getMetric(name)), show, room),
    }),
  );
  const [isNarrow, isWide] = [options.width < 100, options.width >= 150];
  // The header names cards that are all alike.
  const areAlike = new Set(rows.map((row) => nameTarget(row, 12))).size === 1;
  const columns: (TargetColumn | false)[] = [
    {
      header: '#',
      width: widest(label, 9),
      cell: (row) => styled(row.target.slice ? undefined : 'strong', label(row)),
    },
    {
      header: 'NAME',
      width: Math.max(
        4,
        widest((row) => nameTarget(row, isWide ? 24 : isNarrow ? 8 : 12), isWide ? 24 : 12),
      ),
      rank: areAlike ? 10 : 2,
      cell: nameTarget,
    },
    {
      header: 'JOB',
      width: Math.max(3, widest(jobCell, isNarrow ? 12 : 16)),
      upTo: widest(jobCell, 32),
      rank: 2,
      cell: jobCell,
    },
    ...spanColumns(rows, options),
    { ...memoryColumn(isWide ? 24 : 0), ...(!isNarrow && { width: MEMORY_WIDTH }) },
    ...sensors,
    { header: 'STATE', width: isNarrow ? 15 : 17, upTo: 22, rank: 1, cell: stateCell },
  ];
  return columns.filter((column) => column !== false);
}
