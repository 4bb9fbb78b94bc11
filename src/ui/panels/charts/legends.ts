import type { Summary } from '../../../history/series.ts';
import {
  isUpperBound,
  meanOver,
  measureSpeedLost,
  takeLast,
  valueAtEnd,
  type Subject,
} from '../../../insight/subject.ts';
import { getMetric, type Metric } from '../../../model/metrics.ts';
import { THROTTLED_FROM } from '../../../model/metrics/speed.ts';
import { valueOf } from '../../../model/reading.ts';
import { describeThrottle } from '../../../model/throttle.ts';
import { SPANS_MS } from '../../state/ui-state.ts';
import { formatAmount, reading } from '../../text/meters.ts';
import { dim, fit, spread, styled, type Rich } from '../../text/spans.ts';
import type { Style } from '../../text/theme.ts';

export interface Legend {
  /** Over the span, up to the moment on screen. */
  subject: Subject;
  of: Metric;
  style: Style;
  width: number;
  /** The column under the cursor, where there is one. */
  pointed: Summary | undefined;
}

const [RAW, CORRECTED, OF_PEAK] = ['SM_UTIL', 'SM_UTIL_CORRECTED', 'SM_UTIL_OF_PEAK'].map(
  getMetric,
) as [Metric, Metric, Metric];
const WIDE_FROM = 29;
const CELL_WIDTH = 6;

/** The label, and the latest value against the max; or the cursor's column. */
function valueLines({ subject, of, style, width, pointed }: Legend): Rich[] {
  const write = (value: number) => formatAmount(value, of.unit);
  const value = pointed
    ? pointed.weight
      ? pointed.mean
      : undefined
    : (valueAtEnd(subject, of) ?? meanOver(takeLast(subject, 1000), of));
  const top = width >= WIDE_FROM && valueOf(of.top?.(subject.target));
  const figure = reading(value, (known) => [
    isUpperBound(subject, of) && '≤',
    styled('strong', width < WIDE_FROM && of.unit === '%' ? `${known.toFixed(0)}%` : write(known)),
    top ? dim(` of ${write(top)}`) : false,
    of.unit === 'MHz' && width >= WIDE_FROM && dim(' MHz'),
  ]);
  const hasSwung = pointed?.weight && write(pointed.min) !== write(pointed.max);
  return [
    spread(styled(style, of.label), [' ', figure], width),
    ...(hasSwung
      ? [fit(dim(`${write(pointed.min)} to ${write(pointed.max)}`), width, 'right')]
      : []),
  ];
}

/** Like a load average. The labels are the chart's key too. */
function activityLines(legend: Legend): Rich[] {
  const { subject, width, pointed } = legend;
  const chosenMs = subject.toMs - subject.fromMs;
  const spans = width >= WIDE_FROM ? SPANS_MS : [chosenMs];
  const line = (label: Rich, cells: Rich[]) =>
    spread(
      label,
      cells.map((cell) => fit(cell, CELL_WIDTH - Number(width < WIDE_FROM), 'right')),
      width,
    );
  const row = (label: string, of: Metric, style?: Style) =>
    line(
      styled(style, label),
      spans.map((spanMs) => {
        const part = takeLast(subject, spanMs);
        return reading(meanOver(part, of), (value) => {
          const bound = value > 0 && isUpperBound(part, of) ? '≤' : '';
          return styled(style, bound + value.toFixed(bound && value > 99.9 ? 0 : 1));
        });
      }),
    );
  const heading = (spanMs: number) =>
    styled(spanMs === chosenMs ? 'accent' : 'dim', `${spanMs / 1000}s`);
  return [
    ...(pointed ? valueLines({ ...legend, of: { ...CORRECTED, label: RAW.label } }) : []),
    line(
      styled('corrected', pointed ? '' : width >= WIDE_FROM ? RAW.label : 'SM%'),
      spans.map(heading),
    ),
    row('• raw', RAW, 'raw'),
    row(width >= WIDE_FROM ? '─ corrected' : '─ corr.', CORRECTED, 'corrected'),
    row(width >= WIDE_FROM ? '  SM cycles' : '  cycles', OF_PEAK),
  ];
}

/** The clock, and what held it down over the span. */
function clockLines(legend: Legend): Rich[] {
  const { subject, width } = legend;
  const lost = measureSpeedLost(subject);
  const style = (lost?.percent ?? 0) >= THROTTLED_FROM ? 'warning' : undefined;
  const line = (label: string, value: Rich) => spread(dim(label), [' ', value], width);
  const [memoryMhz, pstate] = ['MEMORY_CLOCK', 'PSTATE'].map((name) =>
    valueOf(valueAtEnd(subject, getMetric(name))),
  );
  return [
    ...valueLines(legend),
    lost && line('speed lost', styled(style, `${lost.sign}${lost.percent.toFixed(0)}%`)),
    lost?.reasons[0] && fit(styled(style ?? 'dim', describeThrottle(lost.reasons)), width, 'right'),
    width >= WIDE_FROM &&
      memoryMhz !== undefined &&
      line(
        'memory clock',
        dim(`${memoryMhz.toFixed(0)} MHz${pstate === undefined ? '' : ` · P${pstate.toFixed(0)}`}`),
      ),
  ].filter(Boolean);
}

const SPECIAL: Partial<Record<string, (legend: Legend) => Rich[]>> = {
  SM_UTIL: activityLines,
  SM_CLOCK: clockLines,
};

export const legendLines = (legend: Legend) => (SPECIAL[legend.of.name] ?? valueLines)(legend);
