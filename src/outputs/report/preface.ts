// What a report says of the run as a whole.
import { groupBy, sumBy } from '../../base/numbers.ts';
import { formatEnergy, formatLength, formatNumber, localTime } from '../../base/units.ts';
import { findWorkers, meanWhileWorking, sureRate } from '../../insight/report/compare.ts';
import { totalEnergy, type Report } from '../../insight/report/report.ts';
import { addUsages, splitTime } from '../../insight/usage.ts';
import type { Run } from '../../model/frame.ts';
import { nameRate, speedMetrics, type Metric } from '../../model/metrics.ts';
import { nameIdle, time, timeShares } from './rows.ts';

const MAX_HOSTS_NAMED = 4;

export const timeZone = () => new Intl.DateTimeFormat().resolvedOptions().timeZone || 'UTC';

/** The command, how long it took and how it ended. */
export function describeRun({ command, startTimeMs, exit }: Run): string {
  if (!exit) return `${command}: its end was not recorded`;
  const ending = exit.signal ? `ended by ${exit.signal}` : `exit status ${exit.status}`;
  return `${command}: ${time(exit.timeMs - startTimeMs)} wall time, ${ending}`;
}

const MAX_RUNS_NAMED = 4;

function describeSettings({ settings }: Run): string {
  const words = Object.entries(settings).map(([name, value]) => `${name}=${value}`);
  return `Settings: ${words.join(' ')}`;
}

/** Which GPUs, where, and when; and what was run. */
export function listFacts({
  gpus,
  hosts,
  startTimeMs,
  endTimeMs,
  lengthMs,
  runs,
}: Report): string[] {
  const names = gpus.map(({ subject }) => subject.target.device.name ?? 'unknown');
  const cards = groupBy(names, String).map((alike) => `${alike.length} × ${alike[0]}`);
  const where =
    hosts.length > MAX_HOSTS_NAMED
      ? `${hosts.length} hosts`
      : hosts.map(({ host }) => host).join(', ');
  const [from, to] = [localTime(startTimeMs), localTime(endTimeMs)];
  const end = to.startsWith(from.slice(0, 10)) ? to.slice(11) : to;
  return [
    `${cards.join(', ')} on ${where}`,
    `${from} to ${end} (${timeZone()}), ${formatLength(lengthMs)}`,
    ...runs.slice(0, MAX_RUNS_NAMED).flatMap((run) => [describeRun(run), describeSettings(run)]),
  ];
}

export interface Total {
  value: string;
  label: string;
  isSpeed?: boolean;
}

/** What every share of time in a report is of. */
export function nameDenominator({ jobs, gpus }: Report): string {
  const totalMs = sumBy(jobs, ({ usage }) => usage?.totalMs ?? 0);
  if (totalMs === 0) return 'No job was seen';
  return `${jobs.length > 1 ? `The ${jobs.length} jobs'` : "The job's"} ${formatLength(totalMs)}${gpus.length > 1 ? ' of GPU time' : ''} after start-up`;
}

/** The jobs' time after start-up in a few figures, and the energy of the whole. */
export function sumTotals(report: Report): Total[] {
  const usage = addUsages(report.jobs.map((job) => job.usage));
  const [energy, sure] = [totalEnergy(report.gpus), sureRate(report)];
  const workers = findWorkers(report).length;
  const each = workers > 1 ? `, on each of ${workers} GPUs` : '';
  const speed = (metric: Metric | undefined, label: string) => {
    const found = usage && metric && meanWhileWorking(report, metric);
    const write = (value: number) =>
      metric?.unit === '%' ? `${value.toFixed(0)}%` : formatNumber(value);
    return found && { value: found.sign + write(found.value), label, isSpeed: true };
  };
  const [tensor, bandwidth] = speedMetrics(undefined);
  const labels = ['working', 'lost to throttling', nameIdle(usage)];
  return [
    ...(usage ? timeShares(splitTime(usage)) : []).map((value, n) => ({
      value,
      label: labels[n] ?? '',
    })),
    speed(tensor, "of the tensor cores' peak"),
    speed(bandwidth, 'of memory bandwidth'),
    speed(sure, `${sure ? nameRate(sure) : ''}${each}`),
    energy && {
      value: (energy.isEstimate ? '~' : '') + formatEnergy(3.6e6 * energy.kilowattHours),
      label: 'in the whole recording',
    },
  ].filter((total) => total !== undefined);
}

/** How to read the figures of a report that has been written out. */
export function legendFor(written: string): string[] {
  return [
    /TFLOP\/s if/.test(written) &&
      'The counters cannot tell the precision of tensor work. --precision declares it.',
    /[≤≥]/.test(written) &&
      '≤ and ≥ mark bounds: the exact clock, top clock or utilization is not known.',
    /~[+−]?\d/.test(written) &&
      '~ marks an estimate: energy from readings of power, or a figure made from bounds.',
  ].filter((line) => line !== false);
}
