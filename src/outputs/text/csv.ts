import { stringify } from 'csv-stringify/sync';
import { sanitize } from '../../base/text.ts';
import { localTimestamp } from '../../base/units.ts';
import { missingGpmNotes } from '../../insight/missing.ts';
import { declaredPrecision } from '../../model/cards.ts';
import type { CollectOptions } from '../../model/driver.ts';
import { listTargets, type Frame } from '../../model/frame.ts';
import {
  DEFAULT_METRICS,
  DEFAULT_SENSORS,
  forPrecision,
  fullUnit,
  getMetric,
  hasGpm,
  sensorsFor,
  withCompanions,
} from '../../model/metrics.ts';
import { isKnown } from '../../model/reading.ts';
import { stateNotes, type Choice } from './table.ts';

export const CSV_HEADER =
  'timestamp,device_id,device_name,gpu_instance_id,compute_instance_id,metric_id,metric_name,value,unit\n';

/** They make rows only for a GPU that can sleep, or whose utilization is a bound. */
const STATES = ['ASLEEP', 'UTILIZATION_IS_UPPER_BOUND'].map(getMetric);

const DEFAULT_ROWS = { withGpm: withCompanions(DEFAULT_METRICS), without: DEFAULT_SENSORS };

function buildRows({ metrics, precision }: Choice) {
  const chosen = metrics && forPrecision(withCompanions(metrics), precision);
  return chosen ? { withGpm: chosen, without: chosen } : DEFAULT_ROWS;
}

/** Nothing is read that makes no row. */
export function csvCollectOptions(choice: Choice): CollectOptions {
  const { withGpm, without } = buildRows(choice);
  return {
    onlyMetrics: withGpm.flatMap(({ gpmMetrics }) => gpmMetrics),
    ...sensorsFor(withGpm, without),
  };
}

export function csvNotes(frame: Frame, choice: Choice): string[] {
  const unreached = frame.devices
    .filter(({ status }) => status !== 'ok')
    .map(({ index, status }) => `GPU ${index} has no rows: ${status.replace('-', ' ')}.`);
  const needsGpm = choice.metrics?.some((each) => each.followsClock ?? each.gpmMetrics.length > 0);
  return [
    ...(needsGpm === false ? [] : missingGpmNotes(frame)),
    ...unreached,
    ...stateNotes(frame),
  ];
}

/** Quoting keeps a line break safe, but no other control code. */
function safeText(text: string): string {
  return text.replace(/[^\r\n]+/g, sanitize);
}

/** One window's rows, each with that ending. A figure that is not known has none. */
export function csvRows(frame: Frame, choice: Choice, ending = ''): string {
  const timestamp = localTimestamp(frame.endTimeMs);
  const precision = choice.precision ?? declaredPrecision(frame);
  const { withGpm, without } = buildRows({ metrics: choice.metrics, precision });
  let rows = '';
  for (const target of frame.devices.flatMap(listTargets)) {
    const { device, slice } = target;
    const source = [
      timestamp,
      device.index,
      safeText(device.name ?? ''),
      slice?.gpuInstanceId,
      slice?.computeInstanceId,
    ];
    // The rest of a row is gpmtop's own text, which needs no quoting.
    const start = stringify([source], { escape_formulas: true, quoted_match: /\r/, eof: false });
    for (const each of new Set([...(hasGpm(device) ? withGpm : without), ...STATES])) {
      const value = each.read(target);
      if (isKnown(value))
        rows += `${start},${each.id},${each.name},${value.toFixed(2)},${fullUnit(each)}${ending}\n`;
    }
  }
  return rows;
}
