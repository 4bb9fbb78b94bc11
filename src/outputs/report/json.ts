// The report as JSON. docs/internals/reports.md describes it, and programs rely on it: add fields, and change none.
import { SIGN_NAMES, sumKnown, type Estimate } from '../../base/numbers.ts';
import { sanitizeJson } from '../../base/text.ts';
import { MIB } from '../../base/units.ts';
import { lengthOf, type Interval } from '../../history/intervals.ts';
import type { Hours } from '../../history/jobs.ts';
import { describeCause } from '../../insight/cause-text.ts';
import type { Cause } from '../../insight/causes.ts';
import type { JobSummary } from '../../insight/jobs.ts';
import type { Comparison } from '../../insight/report/compare.ts';
import { wallTimeFrom, type Event } from '../../insight/report/events.ts';
import { listFindings } from '../../insight/report/findings.ts';
import { measureSteps, summarizeMarks } from '../../insight/report/marks.ts';
import {
  MAIN_METRICS,
  totalEnergy,
  type DeviceReport,
  type Report,
} from '../../insight/report/report.ts';
import { measureEnergy, measureFigure, querySummary, type Figure } from '../../insight/subject.ts';
import { addUsages, splitTime, type Usage } from '../../insight/usage.ts';
import { describeVerdict } from '../../insight/verdict-text.ts';
import type { Verdict } from '../../insight/verdicts.ts';
import type { Precision } from '../../model/cards.ts';
import type { Run } from '../../model/frame.ts';
import { forPrecision, getMetric, type Metric } from '../../model/metrics.ts';

const VERSION = 1;
/** A timeline keeps about so many digits. */
const DIGITS = 7;

function causeJson(cause: Cause | undefined) {
  if (!cause) return undefined;
  const { text, advice, evidence } = describeCause(cause);
  const { kind, figures, maxSpeedup, lines } = cause;
  return { kind, figures, text, evidence, advice, maxSpeedup, lines };
}

export const verdictsJson = (verdicts: readonly Verdict[]) =>
  verdicts.map((verdict) => {
    const { kind, lossPercent, sign, figures, cause } = verdict;
    const { text, advice } = describeVerdict(verdict);
    return {
      kind,
      lossPercent,
      lossIs: SIGN_NAMES[sign],
      figures,
      text,
      advice,
      cause: causeJson(cause),
    };
  });

function timeJson(usage: Usage | undefined) {
  const time = usage && splitTime(usage);
  return (
    time && {
      workingPercent: time.working,
      throttledPercent: time.throttled,
      idlePercent: time.idle,
      waitingPercent: time.waiting,
      throttledIs: SIGN_NAMES[time.sign],
      idleIs: SIGN_NAMES[time.isUpperBound ? '≥' : ''],
    }
  );
}

const metricsJson = (figures: readonly Figure[]) =>
  Object.fromEntries(
    figures.map(({ metric: { name, unit, precision }, mean, min, max, isUpperBound }) => [
      name,
      {
        mean,
        min,
        max,
        unit,
        isUpperBound,
        ...(precision && { precision: precision.name }),
      },
    ]),
  );

function deviceJson(report: DeviceReport) {
  const { subject, figures, usage } = report;
  const host = subject.timeline;
  const { device, slice } = subject.target;
  const energy = measureEnergy({ ...subject, fromMs: 0 });
  const peakMib = querySummary(subject, getMetric('MEMORY_USED'))?.max;
  const spanJson = (span: Interval) => ({
    startTimeMs: Math.round(wallTimeFrom(host, span.fromMs)),
    offsetMs: Math.round(report.startMs + span.fromMs),
    durationMs: Math.round(lengthOf(span)),
  });
  return {
    host: host.host,
    label: report.label,
    index: device.index,
    uuid: (slice ?? device).uuid,
    name: device.name,
    slice: slice && {
      gpuInstanceId: slice.gpuInstanceId,
      computeInstanceId: slice.computeInstanceId,
      profile: slice.profile,
    },
    ...spanJson(subject),
    recordedMs: Math.round(report.recordedMs),
    verdicts: verdictsJson(report.verdicts),
    time: timeJson(report.whole),
    timeAfterStartup: timeJson(usage),
    energyKwh: energy && energy.joules / 3.6e6,
    isEnergyEstimate: energy?.isEstimate,
    peakMemoryBytes: peakMib && Math.round(peakMib * MIB),
    quantities: metricsJson(figures),
    stalls: { count: report.stalls.count, totalMs: Math.round(report.stalls.totalMs) },
    phases: report.phases.map((phase) => ({
      ...spanJson(phase.span),
      verdicts: verdictsJson(phase.verdicts),
      quantities: metricsJson(
        figures.flatMap((each) => measureFigure(phase.subject, each.metric) ?? []),
      ),
    })),
  };
}

const eventJson = (event: Event) => ({
  kind: event.kind,
  host: event.host.host,
  device: event.device?.label,
  startTimeMs: Math.round(event.timeMs),
  offsetMs: Math.round(event.offsetMs),
  durationMs: Math.round(lengthOf(event)),
  text: event.text,
  pid: event.pid,
  cause: causeJson(event.cause),
  isDeviceFault: event.isDeviceFault,
});

const hoursJson = ({ held, used, idle }: Hours) => ({
  heldHours: held,
  usedHours: used,
  idleHours: idle,
});

const commandJson = ({ command, startTimeMs, exit, settings }: Run) => ({
  ...{ command, startTimeMs, endTimeMs: exit?.timeMs },
  ...{ exitStatus: exit?.status, signal: exit?.signal, settings },
});

function jobJson(job: JobSummary, metrics: readonly Metric[]) {
  const { id, user, command, hosts, usage, run } = job;
  const peaks = job.gpus.map(
    ({ uses }) => Math.max(...uses.map(({ peakBytes }) => peakBytes ?? NaN)) || undefined,
  );
  return {
    ...{ id, user, job: job.owner ?? command ?? (user && job.label), command, hosts },
    gpus: job.gpus.map(({ label }) => label),
    gpuHosts: job.gpus.map(({ timeline }) => timeline.host),
    startTimeMs: Math.round(job.startTimeMs),
    endTimeMs: Math.round(job.endTimeMs),
    durationMs: Math.round(job.endTimeMs - job.startTimeMs),
    startupMs: job.startupMs && Math.round(job.startupMs),
    isRunning: job.isRunning,
    exitStatus: run?.exit?.status,
    signal: run?.exit?.signal,
    isShared: job.isShared,
    verdicts: verdictsJson(job.verdicts),
    time: timeJson(usage),
    peakMemoryBytes: sumKnown(peaks)?.value,
    ...hoursJson(job.hours),
    quantities: metricsJson(metrics.flatMap((each) => usage?.figures.get(each) ?? [])),
  };
}

function runJson(report: Report) {
  const [energy, steps] = [totalEnergy(report.gpus), measureSteps(report)];
  return {
    gpmtopReport: VERSION,
    file: report.name,
    hosts: report.hosts.map(({ host }) => host),
    startTimeMs: Math.round(report.startTimeMs),
    endTimeMs: Math.round(report.endTimeMs),
    durationMs: Math.round(report.lengthMs),
    precision: report.precision,
    commands: report.runs.map(commandJson),
    findings: listFindings(report),
    jobs: report.jobs.map((job) => jobJson(job, report.metrics)),
    time: timeJson(addUsages(report.gpus.map(({ whole }) => whole))),
    timeAfterStartup: timeJson(addUsages(report.jobs.map(({ usage }) => usage))),
    energyKwh: energy?.kilowattHours,
    isEnergyEstimate: energy?.isEstimate,
    marks: summarizeMarks(report),
    steps: steps && {
      name: steps.name,
      perSecond: steps.perSecond,
      joulesEach: steps.joulesEach?.value,
      isEnergyEstimate: steps.joulesEach && steps.joulesEach.sign !== '',
    },
    devices: report.devices.map(deviceJson),
    events: report.events.map(eventJson),
    users: report.users.map((account) => ({ user: account.user, ...hoursJson(account) })),
  };
}

/** What is not known is null. */
function written(value: object): string {
  const tidy = (_: string, each: unknown) =>
    typeof each === 'number' && !Number.isInteger(each)
      ? Number(each.toPrecision(DIGITS))
      : (each ?? null);
  return `${sanitizeJson(value, 2, tidy)}\n`;
}

export const reportJson = (report: Report) => written(runJson(report));

export const jobsJson = (jobs: readonly JobSummary[], precision?: Precision) =>
  written({
    precision,
    jobs: jobs.map((job) => jobJson(job, forPrecision(MAIN_METRICS, precision))),
  });

export function comparisonJson({ runs, findings, differences }: Comparison): string {
  const is = (found: Estimate | undefined) => found && SIGN_NAMES[found.sign];
  return written({
    gpmtopReport: VERSION,
    findings,
    differences: differences.map(({ name, label, unit, values, changes, sameAs }) => {
      const { a, b, changePercent, isSlight } = changes[0] ?? {};
      return {
        ...{ name, label, unit, a: a?.value, b: b?.value },
        ...{ changePercent, isSlight, aIs: is(a), bIs: is(b), sameAs },
        values: values.map((found, run) => ({
          value: found?.value,
          valueIs: is(found),
          changePercent: changes[run - 1]?.changePercent,
          isSlight: changes[run - 1]?.isSlight,
        })),
      };
    }),
    runs: runs.map(runJson),
  });
}
