import { sanitize } from '../../base/text.ts';
import { whyNoGpm } from '../../insight/missing.ts';
import { isMig, listTargets, type Frame, type Target } from '../../model/frame.ts';
import {
  DEFAULT_METRICS,
  findCorrected,
  forPrecision,
  fullUnit,
  withCompanions,
  type Metric,
} from '../../model/metrics.ts';
import { getGpm } from '../../model/metrics/metric.ts';
import { isKnown, REASONS, type Reading } from '../../model/reading.ts';
import { figure, stateNotes, textTable, type Choice } from './table.ts';

const twoDecimals = (reading: Reading | undefined) => figure(reading, (value) => value.toFixed(2));
const status = (reading: Reading | undefined) =>
  isKnown(reading) ? 'ok' : REASONS[reading ?? 'unsupported'];

function heading({ device, slice }: Target): string {
  const gpu = `GPU ${device.index}: ${device.name ?? 'unknown'}`;
  if (!slice) return gpu;
  if (!isMig(slice)) return `${gpu}, subdevice ${slice.gpuInstanceId}`;
  return `${gpu}, MIG ${slice.profile ?? 'slice'} (GPU instance ${slice.gpuInstanceId}, compute instance ${String(slice.computeInstanceId)})`;
}

/** A corrected form stands beside its raw one. What gpmtop makes from GPM has no raw one. */
function table(target: Target, rows: readonly Metric[]): string {
  const beside = rows.map(findCorrected);
  const cells = rows
    .filter((row) => !beside.includes(row))
    .map((row) => {
      const { id, name } = row;
      const value = row.read(target);
      const isDrivers = id < 1000 || row.group === 'Sensors';
      const figures = isDrivers ? [value, findCorrected(row)?.read(target)] : [undefined, value];
      return [String(id), name, ...figures.map(twoDecimals), fullUnit(row), status(value)];
    });
  return textTable(['>ID', 'NAME', '>RAW', '>CORRECTED', 'UNIT', 'STATUS'], cells);
}

/** One table for each GPU and slice. */
export function metricsTables(frame: Frame, choice: Choice): string {
  const rows = forPrecision(withCompanions(choice.metrics ?? DEFAULT_METRICS), choice.precision);
  const sections = frame.devices.flatMap(listTargets).map((target) => {
    const gpm = getGpm(target);
    const title = `${sanitize(heading(target))}\n`;
    if (isKnown(gpm)) return title + table(target, rows);
    const others = (choice.metrics ?? []).filter(
      ({ read }) => ![gpm, undefined].includes(read(target) as typeof gpm),
    );
    const why = others.length === choice.metrics?.length ? '' : `${whyNoGpm(gpm, target)}\n`;
    return title + why + (others.length > 0 ? table(target, others) : '');
  });
  return [...sections, ...stateNotes(frame).map((note) => `${note}\n`)].join('\n');
}

export function catalogueTable(metrics: readonly Metric[]): string {
  return textTable(
    ['>ID', 'NAME', 'UNIT', 'CORRECTED', 'MEANING'],
    metrics.map((each) => [
      String(each.id),
      each.name,
      each.unit,
      findCorrected(each) ? 'yes' : 'no',
      each.meaning,
    ]),
  );
}
