// How much of the card's peak is used, and where the time goes.
import { memoize } from '../../../base/memoize.ts';
import { formatSeconds } from '../../../base/units.ts';
import { lengthOf } from '../../../history/intervals.ts';
import { isUpperBound, meanUpToNow } from '../../../insight/subject.ts';
import { splitTime, type Usage } from '../../../insight/usage.ts';
import type { Precision } from '../../../model/cards.ts';
import { forPrecision, fullUnit, getMetric, type Metric } from '../../../model/metrics.ts';
import { valueOf } from '../../../model/reading.ts';
import { describeThrottle } from '../../../model/throttle.ts';
import { bar, bounded } from '../../text/meters.ts';
import { dim, fit, measureWidth, spread, styled, type Rich } from '../../text/spans.ts';
import type { Hue } from '../../text/theme.ts';
import type { TargetRow } from '../gpus/rows.ts';

interface Meter {
  label: string;
  /** For a line that holds all of them. */
  shortLabel: string;
  percent: number;
  figure: string;
  /** In the rate's own unit. */
  detail: string;
  hue: Hue;
}

const [TENSOR, TFLOPS, BANDWIDTH, GIGABYTES, MEMORY_BUSY, POWER] = [
  'ANY_TENSOR_UTIL_OF_PEAK',
  'TENSOR_TFLOPS',
  'DRAM_BW_UTIL',
  'DRAM_GB_PER_SEC',
  'MEMORY_UTILIZATION',
  'POWER',
].map(getMetric) as [Metric, Metric, Metric, Metric, Metric, Metric];

const withCommas = (value: number) => value.toFixed(0).replace(/\B(?=(\d{3})+$)/g, ',');

const listMeters = memoize((row: TargetRow, precision: Precision | undefined): Meter[] => {
  const gpu = { ...row, target: { device: row.target.device } };
  const mean = (of: Metric, subject = row) => valueOf(meanUpToNow(subject, of));
  const write = (of: Metric, value: number) =>
    bounded(value, isUpperBound(row, of), withCommas(value));
  const outOf = (value: number | undefined, top: number | undefined, unit: string) =>
    value === undefined || !top ? '' : `${withCommas(value)} of ${withCommas(top)} ${unit}`;
  const meter = (
    label: string,
    shortLabel: string,
    of: Metric,
    detail: string,
    percent = mean(of),
  ): Meter[] =>
    percent === undefined || !Number.isFinite(percent)
      ? []
      : [
          {
            label,
            shortLabel,
            percent,
            detail,
            figure: `${write(of, percent)}%`,
            hue: of === POWER ? 'blue' : 'good',
          },
        ];

  const [rate = TFLOPS] = forPrecision([TFLOPS], precision);
  const [teraflops, watts, limit] = [
    mean(rate),
    mean(POWER, gpu),
    valueOf(POWER.top?.(gpu.target)),
  ];
  const bandwidth = meter(
    'Memory bandwidth',
    'Bandwidth',
    BANDWIDTH,
    outOf(mean(GIGABYTES), valueOf(GIGABYTES.top?.(row.target)), 'GB/s'),
  );
  return [
    ...meter(
      'Tensor cores',
      'Tensor',
      TENSOR,
      teraflops === undefined ? '' : `${write(rate, teraflops)} ${fullUnit(rate)}`,
    ),
    ...(bandwidth.length > 0
      ? bandwidth
      : meter('Memory busy', 'Memory busy', MEMORY_BUSY, 'of the time')),
    ...meter(
      row.target.slice ? 'Power of the GPU' : 'Power',
      'Power',
      POWER,
      outOf(watts, limit, 'W'),
      (100 * (watts ?? NaN)) / (limit ?? NaN),
    ),
  ];
});

/** The parts that round to something, the working one first. */
function listTimeParts(
  usage: Usage,
): { label: string; percent: number; sign?: string; hue: Hue }[] {
  const { working, throttled, idle, waiting, sign, isUpperBound } = splitTime(usage);
  const [starved = 0, stalled = 0] = [usage.starvedMs, usage.stalledMs].map(
    (ms) => (100 * ms) / usage.totalMs,
  );
  const reasons = describeThrottle(usage.speedLost?.reasons.slice(0, 1) ?? []);
  const parts = [
    {
      label: 'working',
      percent: working,
      sign: isUpperBound || sign === '≥' ? '≤' : '',
      hue: 'good',
    },
    { label: `lost to ${reasons || 'a low clock'}`, percent: throttled, sign, hue: 'amber' },
    { label: 'waiting for the host', percent: starved, hue: 'amber' },
    { label: 'waiting for a peer', percent: waiting, hue: 'amber' },
    { label: 'stalled', percent: stalled, hue: 'amber' },
    { label: 'idle', percent: idle - waiting - starved - stalled, hue: 'dim' },
  ] as const;
  return parts.filter(({ percent }, n) => n === 0 || percent >= 0.5);
}

/** So that the panel below does not move each time that a part comes or goes. */
const MIN_TIME_LINES = 4;
const LABEL_WIDTH = 21;

/** Each line draws itself at a width, so that they can be counted before that is known. */
export const meterLines = memoize((row: TargetRow, precision: Precision | undefined) => {
  const lines: ((width: number) => Rich)[] = [];
  const meters = listMeters(row, precision);
  if (meters.length > 0)
    lines.push((width) =>
      spread(
        styled('strong', "Share of the card's peak"),
        dim(formatSeconds(lengthOf(row))),
        width,
      ),
    );
  for (const { label, percent, figure, detail, hue } of meters) {
    lines.push(
      (width) => spread(label, dim(detail), width),
      (width) => [bar(percent, width - 6, hue), fit(styled('strong', figure), 6, 'right')],
    );
  }
  const parts = row.usage?.totalMs ? listTimeParts(row.usage) : [];
  if (lines.length > 0) lines.push(() => '');
  if (parts.length === 0) return lines;
  lines.push(() => styled('strong', 'Where the time goes'));
  for (let n = 0; n < Math.max(MIN_TIME_LINES, parts.length + 1); n++) {
    const part = parts[n];
    lines.push(
      (width) =>
        part && [
          fit(part.label, LABEL_WIDTH),
          bar(part.percent, width - LABEL_WIDTH - 6, part.hue),
          fit(
            styled(
              'strong',
              `${part.percent >= 0.5 ? (part.sign ?? '') : ''}${part.percent.toFixed(0)}%`,
            ),
            6,
            'right',
          ),
        ],
    );
  }
  return lines;
});

/** The meters in one line, where there is no room beside the charts. */
export function meterStrip(row: TargetRow, precision: Precision | undefined, width: number): Rich {
  const meters = listMeters(row, precision);
  const words = measureWidth(meters.map(({ shortLabel }) => shortLabel));
  const barWidth = Math.floor((width - words) / meters.length) - 8;
  return meters.map(({ shortLabel, percent, figure, hue }) => [
    ` ${shortLabel} `,
    bar(percent, barWidth, hue),
    fit(styled('strong', ` ${figure}`), 6),
  ]);
}
