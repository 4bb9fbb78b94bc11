// The report as JSON. docs/report.md describes it, and programs rely on it: add fields, and change none.
import { sumKnown, type Estimate } from '../../base/numbers.ts';
import { printableJson } from '../../base/text.ts';
import { MIB } from '../../base/units.ts';
import type { JobSummary } from '../../insight/jobs.ts';
import type { Comparison } from '../../insight/report/compare.ts';
import { wallTimeFrom, type Event } from '../../insight/report/events.ts';
import { findingsOf } from '../../insight/report/findings.ts';
import {
  MAIN_QUANTITIES,
  totalEnergy,
  type DeviceReport,
  type Report,
} from '../../insight/report/report.ts';
import { measureEnergy, measureFigure, summaryOf, type Figure } from '../../insight/subject.ts';
import { addUsages, splitTime, type Usage } from '../../insight/usage.ts';
import { describeVerdict } from '../../insight/verdict-text.ts';
import type { Verdict } from '../../insight/verdicts.ts';
import { USUAL_PRECISION } from '../../model/cards.ts';
import type { Run } from '../../model/frame.ts';
import { quantity, type Quantity } from '../../model/quantities.ts';
import { lengthOf, type Span } from '../../timeline/intervals.ts';
import type { Hours } from '../../timeline/jobs.ts';

const VERSION = 1;
/** A timeline keeps about so many digits. */
const DIGITS = 7;

const SIGNS = { '': 'exact', '≤': 'upper-bound', '≥': 'lower-bound', '~': 'estimate' };

const verdictsJson = (verdicts: readonly Verdict[]) =>
  verdicts.map((verdict) => {
    const { kind, lossPercent, sign, figures } = verdict;
    const { text, advice } = describeVerdict(verdict);
    return { kind, lossPercent, lossIs: SIGNS[sign], figures, text, advice };
  });

function timeJson(usage: Usage | undefined) {
  const time = usage && splitTime(usage);
  return (
    time && {
      workingPercent: time.working,
      throttledPercent: time.throttled,
      idlePercent: time.idle,
      throttledIs: SIGNS[time.sign],
      idleIs: SIGNS[time.isUpperBound ? '≥' : ''],
    }
  );
}

const quantitiesJson = (figures: readonly Figure[]) =>
  Object.fromEntries(
    figures.map(({ quantity: { name, unit }, mean, least, most, isUpperBound }) => [
      name,
      { mean, min: least, max: most, unit, isUpperBound },
    ]),
  );

function deviceJson(report: DeviceReport) {
  const { subject, figures, usage } = report;
  const host = subject.timeline;
  const { device, slice } = subject.target;
  const energy = measureEnergy({ ...subject, fromMs: 0 });
  const peakMib = summaryOf(subject, quantity('MEMORY_USED'))?.most;
  const spanJson = (span: Span) => ({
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
    quantities: quantitiesJson(figures),
    stalls: { count: report.stalls.count, totalMs: Math.round(report.stalls.totalMs) },
    phases: report.phases.map((phase) => ({
      ...spanJson(phase.span),
      verdicts: verdictsJson(phase.verdicts),
      quantities: quantitiesJson(
        figures.flatMap((each) => measureFigure(phase.subject, each.quantity) ?? []),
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

function jobJson(job: JobSummary, quantities: readonly Quantity[]) {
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
    quantities: quantitiesJson(quantities.flatMap((each) => usage?.figures.get(each) ?? [])),
  };
}

function runJson(report: Report) {
  const energy = totalEnergy(report.gpus);
  return {
    gpmtopReport: VERSION,
    file: report.name,
    hosts: report.hosts.map(({ host }) => host),
    startTimeMs: Math.round(report.startTimeMs),
    endTimeMs: Math.round(report.endTimeMs),
    durationMs: Math.round(report.lengthMs),
    precision: report.precision,
    commands: report.runs.map(commandJson),
    findings: findingsOf(report),
    jobs: report.jobs.map((job) => jobJson(job, report.quantities)),
    time: timeJson(addUsages(report.gpus.map(({ whole }) => whole))),
    timeAfterStartup: timeJson(addUsages(report.jobs.map(({ usage }) => usage))),
    energyKwh: energy?.kilowattHours,
    isEnergyEstimate: energy?.isEstimate,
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
  return `${printableJson(value, 2, tidy)}\n`;
}

export const reportJson = (report: Report) => written(runJson(report));

export const jobsJson = (jobs: readonly JobSummary[], precision = USUAL_PRECISION) =>
  written({ precision, jobs: jobs.map((job) => jobJson(job, MAIN_QUANTITIES)) });

export function comparisonJson({ runs, findings, differences }: Comparison): string {
  const is = (found: Estimate | undefined) => found && SIGNS[found.sign];
  return written({
    gpmtopReport: VERSION,
    findings,
    differences: differences.map(({ name, label, unit, a, b, changePercent, isSlight }) => ({
      ...{ name, label, unit, a: a?.value, b: b?.value },
      ...{ changePercent, isSlight, aIs: is(a), bIs: is(b) },
    })),
    runs: runs.map(runJson),
  });
}
