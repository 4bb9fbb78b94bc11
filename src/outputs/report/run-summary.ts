// What `run` prints when its command ends.
import { plural, sanitize } from '../../base/text.ts';
import { formatLength } from '../../base/units.ts';
import { judgeDevice, measureBetweenSteps, type JobSummary } from '../../insight/jobs.ts';
import {
  describeMarks,
  explainVerdicts,
  listFaultFindings,
  withoutRepeatedAdvice,
} from '../../insight/report/findings.ts';
import { narrowToRun, type DeviceReport, type Report } from '../../insight/report/report.ts';
import { meanOver, type Subject } from '../../insight/subject.ts';
import { addUsages } from '../../insight/usage.ts';
import { judge } from '../../insight/verdicts.ts';
import { isLeaf, type Run } from '../../model/frame.ts';
import { getMetric } from '../../model/metrics.ts';
import { COUNTER_LAG_MS } from '../../model/points.ts';
import { describeRun } from './preface.ts';
import { deviceRows, MIN_PERCENT, nameDevice, rowLines } from './rows.ts';
import { findingLines } from './text.ts';

const BUSY = getMetric('BUSY');

/** The device over the command's wall time. */
function duringRun({ subject }: DeviceReport, { startTimeMs, exit }: Run): Subject {
  const { timeline } = subject;
  const toMs = timeline.timeAt(exit?.timeMs ?? Infinity) + COUNTER_LAG_MS;
  return { ...subject, fromMs: startTimeMs - timeline.wallTimeAt(0) + COUNTER_LAG_MS, toMs };
}

function deviceSection(
  report: Report,
  device: DeviceReport,
  run: Run,
  job: JobSummary | undefined,
): string[] {
  const own = job?.gpus.filter(({ track }) => track === device.track);
  const others = report.jobs.filter(
    (other) =>
      other !== job &&
      other.gpus.some(
        ({ track, uses }) => track === device.track && uses.some((use) => use.job.launch),
      ),
  );
  const subject = duringRun(device, run);
  const usage = own ? judgeDevice(subject, own).usage : device.usage;
  const peakBytes = Math.max(
    0,
    ...(own ?? []).flatMap(({ uses }) => uses.map((use) => use.peakBytes ?? 0)),
  );
  const shared = `with ${plural(others.length, 'other job')}, whose work is in these figures`;
  return [
    '',
    `GPU ${device.label}: ${nameDevice(subject.target)}`,
    ...rowLines([
      ...deviceRows(subject, usage, report.precision, peakBytes),
      ['shared', others.length > 0 ? shared : undefined],
    ]),
  ];
}

/** A shorter time between a job's steps is not worth a word. */
const MIN_BETWEEN_STEPS_MS = 2000;

/** The time that the verdicts leave out. */
function describeUnjudged(job: JobSummary): string[] {
  const [{ startupMs }, betweenMs] = [job, measureBetweenSteps(job)];
  if (startupMs === undefined) return [];
  const startup = `Start-up took ${formatLength(startupMs)}`;
  return betweenMs < MIN_BETWEEN_STEPS_MS
    ? [`${startup}. After that:`]
    : [
        `${startup}, and for ${formatLength(betweenMs)} between its steps the job had no work for a GPU. In the rest:`,
      ];
}

/** Faults, the job's verdicts with what to try, and the figures of its GPUs. */
function reportLines(run: Run, report: Report, notes: string[], stackProblem?: string): string[] {
  const job = report.jobs.find((each) => each.run?.id === run.id);
  // Where its processes were too brief or hidden, any GPU that did some work may be the job's.
  const devices = report.devices.filter((device) =>
    job
      ? job.gpus.some(({ track }) => track === device.track)
      : isLeaf(device.subject.target) &&
        (meanOver(duringRun(device, run), BUSY) ?? 0) >= MIN_PERCENT,
  );
  const verdicts = job?.verdicts ?? judge(addUsages(devices.map(({ usage }) => usage)));
  const unseen = `No process of the job was seen on a GPU, ${devices.length > 0 ? 'so these are all that were active' : 'nor any activity'}.`;
  return [
    ...findingLines(listFaultFindings(narrowToRun(report, run))),
    ...notes,
    ...(job ? [] : [unseen]),
    ...(job ? describeUnjudged(job) : []),
    ...findingLines(withoutRepeatedAdvice(explainVerdicts(verdicts))),
    ...(stackProblem && verdicts.some(({ cause }) => cause)
      ? [`To see the line of Python: ${stackProblem}`]
      : []),
    ...findingLines(describeMarks(report)),
    ...devices.flatMap((device) => deviceSection(report, device, run, job)),
  ];
}

/** There is no report where the GPUs could not be read. */
export function runSummary(
  run: Run,
  report: Report | undefined,
  {
    notes,
    assumedPids,
    stackProblem,
  }: { notes: readonly string[]; assumedPids: number; stackProblem?: string | undefined },
): string {
  const assumed = `It is assumed that the job owns ${plural(assumedPids, 'process', 'processes')} that came while it ran; the driver's PIDs match none here.`;
  const all = assumedPids > 0 ? [...notes, assumed] : [...notes];
  return [
    '',
    `gpmtop: ${describeRun(run)}`,
    ...(report ? reportLines(run, report, all, stackProblem) : all),
  ]
    .map((line) => `${sanitize(line)}\n`)
    .join('');
}
