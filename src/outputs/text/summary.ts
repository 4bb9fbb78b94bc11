import { missingGpmNotes } from '../../insight/missing.ts';
import {
  processesOn,
  targetLabel,
  targetsOf,
  type Frame,
  type Memory,
  type Target,
} from '../../model/frame.ts';
import { faultsOf } from '../../model/health.ts';
import { valueOf } from '../../model/reading.ts';
import { printable } from '../../base/text.ts';
import { isChosen, type ProcessChoice } from '../../sources/select.ts';
import type { Choice } from './choice.ts';
import { metricsTables } from './metrics-table.ts';
import { stateNotes } from './notes.ts';
import { figure, textTable } from './table.ts';
import { formatBytes, formatDuration, formatSeconds, localTime } from '../../base/units.ts';

const tenths = (value: number) => value.toFixed(1);
const whole = (value: number) => value.toFixed(0);

function memoryText({ usedBytes, totalBytes }: Memory): string {
  if (usedBytes === 'unified') return 'unified';
  return `${figure(usedBytes, formatBytes)}/${figure(totalBytes, formatBytes)}`;
}

function targetRow({ device, slice }: Target): string[] {
  const gpm = valueOf((slice ?? device).gpm);
  const bound = device.isUtilizationUpperBound ? '<=' : '';
  const own = [
    targetLabel(device.index, slice),
    (slice ? slice.profile : device.name) ?? '-',
    figure(gpm?.raw.SM_UTIL, tenths),
    figure(gpm?.corrected.SM_UTIL, tenths),
    figure((slice ?? device).utilizationPercent, (percent) => bound + whole(percent)),
    memoryText((slice ?? device).memory),
  ];
  if (slice) return own;
  const faults = faultsOf(device).map(({ mark }) => mark);
  return [
    ...own,
    figure(device.smClockMhz, whole),
    `${figure(device.powerWatts, whole)}/${figure(device.powerLimitWatts, whole)}`,
    figure(device.temperatureCelsius, whole),
    device.status === 'no-access'
      ? 'no access'
      : faults.join(',') || (device.isAsleep ? 'asleep' : 'ok'),
  ];
}

function processTable({ devices }: Frame, choice: ProcessChoice): string {
  const rows = devices.flatMap((device) =>
    processesOn(device)
      .filter((process) => isChosen(process, choice))
      .map((process) => [
        targetLabel(device.index, process.slice),
        String(process.pid),
        process.user ?? figure(process.uid, String),
        figure(process.gpuMemoryBytes, formatBytes),
        figure(process.smPercent, whole),
        figure(process.cpuPercent, whole),
        figure(process.runTimeMs, formatDuration),
        process.command ?? '-',
      ]),
  );
  if (rows.length === 0 && devices.some((device) => processesOn(device).length > 0))
    return 'No process matches --user and --pid.\n';
  if (rows.length === 0)
    return devices.some(({ processes }) => valueOf(processes))
      ? 'No processes.\n'
      : 'Processes are unknown.\n';
  return textTable(['GPU', '>PID', 'USER', '>MEMORY', '>SM%', '>CPU%', '>TIME', 'COMMAND'], rows);
}

/** One frame as text for a person, where there is no terminal to draw on. */
export function plainSummary(frame: Frame, choice: ProcessChoice & Choice = {}): string {
  const title = `${frame.host}  ${localTime(frame.endTimeMs)}  driver ${frame.driverVersion ?? 'unknown'}  SM activity over ${formatSeconds(frame.durationMs)}`;
  const devices = textTable(
    [
      'GPU',
      'NAME',
      '>RAW%',
      '>CORRECTED%',
      '>UTIL%',
      '>MEMORY',
      '>MHZ',
      '>WATTS',
      '>TEMP',
      'HEALTH',
    ],
    frame.devices.flatMap(targetsOf).map(targetRow),
  );
  const notes = [...missingGpmNotes(frame), ...stateNotes(frame)].map((note) => `${note}\n`);
  const metrics = choice.metrics ? `\n${metricsTables(frame, choice)}` : '';
  return `${printable(title)}\n\n${devices}${notes.join('')}\n${processTable(frame, choice)}${metrics}`;
}
