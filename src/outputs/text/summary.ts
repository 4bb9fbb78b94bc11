import { sanitize } from '../../base/text.ts';
import { formatBytes, formatDuration, formatSeconds, localTime } from '../../base/units.ts';
import type { History, Timeline } from '../../history/timeline.ts';
import {
  findJobGpus,
  judgeDevice,
  measureNow,
  summarizeJobs,
  type JobSummary,
} from '../../insight/jobs.ts';
import { missingGpmNotes } from '../../insight/missing.ts';
import { listLabels } from '../../insight/report/events.ts';
import { isUpperBound, meanUpToNow, type Subject } from '../../insight/subject.ts';
import { verdictCell, verdictLine } from '../../insight/verdict-text.ts';
import {
  listTargets,
  processesOn,
  targetLabel,
  type Frame,
  type Memory,
} from '../../model/frame.ts';
import { findFaults } from '../../model/health.ts';
import { getMetric, speedMetrics, type Metric } from '../../model/metrics.ts';
import { valueOf } from '../../model/reading.ts';
import { isChosen, type ProcessChoice } from '../../sources/select.ts';
import { metricsTables } from './metrics-table.ts';
import { figure, stateNotes, textTable, type Choice } from './table.ts';

const tenths = (value: number) => value.toFixed(1);
const whole = (value: number) => value.toFixed(0);

function memoryText({ usedBytes, totalBytes }: Memory): string {
  if (usedBytes === 'unified') return 'unified';
  return `${figure(usedBytes, formatBytes)}/${figure(totalBytes, formatBytes)}`;
}

function targetRow(subject: Subject, jobs: readonly JobSummary[], speeds: Metric[]): string[] {
  const { device, slice } = subject.target;
  const mean = (of: Metric, format = whole) =>
    figure(
      meanUpToNow(subject, of),
      (value) => (value > 0 && isUpperBound(subject, of) ? '<=' : '') + format(value),
    );
  const ofGpu = [
    figure(device.smClockMhz, whole),
    `${figure(device.powerWatts, whole)}/${figure(device.powerLimitWatts, whole)}`,
    figure(device.temperatureCelsius, whole),
    device.status === 'no-access'
      ? 'no access'
      : findFaults(device)
          .map(({ name }) => name)
          .join(',') || (device.isAsleep ? 'asleep' : 'ok'),
  ];
  return [
    targetLabel(device.index, slice),
    (slice ? slice.profile : device.name) ?? '-',
    mean(getMetric('SM_UTIL'), tenths),
    mean(getMetric('SM_UTIL_CORRECTED'), tenths),
    mean(getMetric('UTILIZATION')),
    memoryText((slice ?? device).memory),
    ...ofGpu.map((cell) => (slice ? '' : cell)),
    ...speeds.map((metric) => mean(metric)),
    (!device.isAsleep && verdictCell(judgeDevice(subject, findJobGpus(jobs, subject)).verdicts)) ||
      '-',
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

const HEADERS = [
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
];

function summarizeHost(
  timeline: Timeline,
  jobs: readonly JobSummary[],
  choice: ProcessChoice & Choice,
): string {
  const { frame, endMs } = timeline;
  if (!frame) return '';
  const { precision } = choice;
  const title = `${frame.host}  ${localTime(frame.endTimeMs)}  driver ${frame.driverVersion ?? 'unknown'}  SM activity over ${formatSeconds(endMs)}`;
  const devices = textTable(
    [
      ...HEADERS,
      '>TENSOR%',
      '>BANDWIDTH%',
      ...(precision ? [`>${precision} TFLOP/s`] : []),
      'VERDICT',
    ],
    frame.devices
      .flatMap(listTargets)
      .map((target) =>
        targetRow({ timeline, target, fromMs: 0, toMs: endMs }, jobs, speedMetrics(precision)),
      ),
  );
  const verdicts = jobs
    .filter((job) => job.verdicts.length > 0 && job.gpus.some((gpu) => gpu.timeline === timeline))
    .filter((job) =>
      job.gpus.some(({ uses }) =>
        uses.some(
          ({ processes }) =>
            processes.length === 0 || processes.some((each) => isChosen(each, choice)),
        ),
      ),
    )
    .map(
      (job) =>
        `${job.label}${job.user ? ` of ${job.user}` : ''} on GPU ${listLabels(job.gpus.flatMap((gpu) => (gpu.timeline === timeline ? gpu.label : [])))}: ${verdictLine(job.verdicts)}`,
    );
  const notes = [...verdicts, ...missingGpmNotes(frame), ...stateNotes(frame)].map(
    (note) => `${sanitize(note)}\n`,
  );
  const metrics = choice.metrics ? `\n${metricsTables(frame, choice)}` : '';
  return `${sanitize(title)}\n\n${devices}${notes.join('')}\n${processTable(frame, choice)}${metrics}`;
}

/** A few seconds of each host as text, or why there are none, where there is no terminal to draw on. */
export function summarizeHosts(
  history: History,
  failures: ReadonlyMap<string, string>,
  choice: ProcessChoice & Choice,
): string {
  const jobs = summarizeJobs(
    history.cursors.flatMap((cursor) => measureNow(cursor, { spanMs: cursor.atMs })),
  );
  return [...history.hosts]
    .map(([name, timeline]) =>
      failures.has(name)
        ? `${name}  ${failures.get(name) ?? ''}\n`
        : summarizeHost(timeline, jobs, choice),
    )
    .join('\n');
}
