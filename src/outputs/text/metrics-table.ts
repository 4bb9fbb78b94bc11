import { printable } from '../../base/text.ts';
import { whyNoGpm } from '../../insight/missing.ts';
import { isMig, targetsOf, type Frame, type Target } from '../../model/frame.ts';
import {
  correctedFormOf,
  readAt,
  USUAL_METRICS,
  withCompanions,
  type Quantity,
} from '../../model/quantities.ts';
import { gpmOf } from '../../model/quantities/quantity.ts';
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
function table(target: Target, rows: readonly Quantity[], { precision }: Choice): string {
  const beside = rows.map(correctedFormOf);
  const cells = rows
    .filter((row) => !beside.includes(row))
    .map((row) => {
      const { id, name, unit } = row;
      const value = readAt(row, target, precision);
      const isDrivers = id < 1000 || row.group === 'Sensors';
      const figures = isDrivers ? [value, correctedFormOf(row)?.read(target)] : [undefined, value];
      return [String(id), name, ...figures.map(twoDecimals), unit, status(value)];
    });
  return textTable(['>ID', 'NAME', '>RAW', '>CORRECTED', 'UNIT', 'STATUS'], cells);
}

/** One table for each GPU and slice. */
export function metricsTables(frame: Frame, choice: Choice): string {
  const rows = withCompanions(choice.metrics ?? USUAL_METRICS);
  const sections = frame.devices.flatMap(targetsOf).map((target) => {
    const gpm = gpmOf(target);
    const title = `${printable(heading(target))}\n`;
    if (isKnown(gpm)) return title + table(target, rows, choice);
    const others = (choice.metrics ?? []).filter(
      ({ read }) => ![gpm, undefined].includes(read(target) as typeof gpm),
    );
    const why = others.length === choice.metrics?.length ? '' : `${whyNoGpm(gpm, target)}\n`;
    return title + why + (others.length > 0 ? table(target, others, choice) : '');
  });
  return [...sections, ...stateNotes(frame).map((note) => `${note}\n`)].join('\n');
}

export function catalogueTable(quantities: readonly Quantity[]): string {
  return textTable(
    ['>ID', 'NAME', 'UNIT', 'CORRECTED', 'MEANING'],
    quantities.map((each) => [
      String(each.id),
      each.name,
      each.unit,
      correctedFormOf(each) ? 'yes' : 'no',
      each.meaning,
    ]),
  );
}
