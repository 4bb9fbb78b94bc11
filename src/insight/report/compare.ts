// How two recordings differ. Rates and shares are of the jobs' time after their start-up.
import { sumBy, type Estimate } from '../../base/numbers.ts';
import { plural } from '../../base/text.ts';
import { formatNumber } from '../../base/units.ts';
import { lengthOf } from '../../history/intervals.ts';
import { findMainRates, getMetric, nameRate, type Metric } from '../../model/metrics.ts';
import { querySummary } from '../subject.ts';
import { spanAfterStartup, splitTime, type TimeSpent } from '../usage.ts';
import { isFault, listFindings, withoutRepeatedAdvice, type Finding } from './findings.ts';
import { measureSteps } from './marks.ts';
import { totalEnergy, type DeviceReport, type Report } from './report.ts';

interface Row {
  name: string;
  label: string;
  unit: string;
  read: (report: Report) => Estimate | undefined;
}

export interface Difference extends Omit<Row, 'read'> {
  a: Estimate | undefined;
  b: Estimate | undefined;
  /** From A to B. Infinite where only A is 0, and NaN where either is unknown. */
  changePercent: number;
  /** Both are so small that their ratio says nothing. */
  isSlight: boolean;
  /** It is between bounds or estimates. */
  isRough: boolean;
}

export interface Comparison {
  runs: [Report, Report];
  /** The largest first. */
  differences: Difference[];
  findings: Finding[];
}

const SLIGHT_BELOW: Partial<Record<string, number>> = {
  '%': 1,
  'TFLOP/s': 1,
  'TOP/s': 1,
  'GB/s': 10,
  'MiB/s': 100,
};
/** A smaller change, in percent, is called none. */
const ALIKE_WITHIN = 3;
const MAX_FINDINGS_A_RUN = 3;

const BUSY = getMetric('BUSY');

const known = (value: number | undefined, sign: Estimate['sign'] = ''): Estimate | undefined =>
  value !== undefined && Number.isFinite(value) ? { value, sign } : undefined;

/** The GPUs that did any work, so that a node's spare ones do not thin a mean. All, if none did. */
export function findWorkers({ gpus }: Report): DeviceReport[] {
  const workers = gpus.filter(({ usage }) => usage?.busyMs);
  return workers.length > 0 ? workers : gpus;
}

export function meanWhileWorking({ usage }: Report, of: Metric): Estimate | undefined {
  const figure = usage?.figures.get(of);
  return known(figure?.mean, figure?.isUpperBound ? '≤' : '');
}

/** The rates of the pipe that did the most. There are several where the precision is open. */
export const mainRates = (report: Report) =>
  findMainRates((rate) => meanWhileWorking(report, rate)?.value, report.precision);

/** Only a rate that rests on no guess of the precision. */
export const sureRate = (report: Report) =>
  mainRates(report).find(({ precision }) => precision?.isDeclared ?? true);

function readRate(report: Report): Estimate | undefined {
  const rate = sureRate(report);
  return rate && meanWhileWorking(report, rate);
}

const scaled = (value: Estimate | undefined, factor: number | undefined) =>
  value && known(value.value * (factor ?? NaN), value.sign);

const hours = (part: 'used' | 'idle') => (report: Report) =>
  report.usage && known(sumBy(report.users, (user) => user[part]));

const time = (read: (spent: TimeSpent) => Estimate | undefined) => (report: Report) =>
  report.usage && read(splitTime(report.usage));

const readSteps = (run: Report) => known(measureSteps(run)?.perSecond);
const readStepEnergy = (run: Report) => measureSteps(run)?.joulesEach;

/** That of the job with the most GPU-hours. */
const startupSeconds = ({ jobs: [job] }: Report) => known((job?.startupMs ?? NaN) / 1000);

// prettier-ignore
const OF_ANY_RUN: Row[] = [
  { name: 'STEPS_PER_SEC', label: 'Steps a second', unit: '', read: readSteps },
  { name: 'ENERGY_PER_STEP', label: 'Energy for a step', unit: 'J', read: readStepEnergy },
  { name: 'LENGTH', label: 'Length', unit: 's', read: ({ lengthMs }) => known(lengthMs / 1000) },
  { name: 'STARTUP', label: 'Start-up', unit: 's', read: startupSeconds },
  { name: 'GPUS', label: 'GPUs that worked', unit: '', read: ({ gpus }) => known(gpus.filter(({ usage }) => usage?.busyMs).length) },
  { name: 'TIME_WORKING', label: 'Time working', unit: '%', read: time((spent) => known(spent.working, spent.sign === '≥' || spent.isUpperBound ? '≤' : '')) },
  { name: 'TIME_THROTTLED', label: 'Time lost to throttling', unit: '%', read: time((spent) => known(spent.throttled, spent.sign)) },
  { name: 'TIME_IDLE', label: 'Time idle', unit: '%', read: time((spent) => known(spent.idle, spent.isUpperBound ? '≥' : '')) },
  { name: 'GPU_HOURS_USED', label: 'GPU-hours used', unit: '', read: hours('used') },
  { name: 'GPU_HOURS_IDLE', label: 'GPU-hours held idle', unit: '', read: hours('idle') },
  { name: 'ENERGY', label: 'Energy, in all', unit: 'kWh', read: ({ gpus }) => known(totalEnergy(gpus)?.kilowattHours, totalEnergy(gpus)?.isEstimate ? '~' : '') },
  { name: 'PEAK_MEMORY', label: 'Peak memory', unit: 'MiB', read: (run) => known(Math.max(...findWorkers(run).flatMap(({ subject }) => querySummary(subject, getMetric('MEMORY_USED'))?.max ?? []))) },
];

const rateWhileBusy = (run: Report) =>
  scaled(readRate(run), 100 / (meanWhileWorking(run, BUSY)?.value ?? NaN));

/** So many GPUs or slices were at work, on average over the time in which any was. */
function gpusAtOnce({ jobs, offsetOf }: Report): number {
  const spans = jobs
    .flatMap(({ gpus }) => gpus.filter(({ usage }) => usage?.busyMs))
    .flatMap(({ timeline, uses }) =>
      uses.map(spanAfterStartup).map(({ fromMs, toMs }) => ({
        fromMs: fromMs + offsetOf(timeline),
        toMs: toMs + offsetOf(timeline),
      })),
    )
    .sort((a, b) => a.fromMs - b.fromMs);
  let [coveredMs, endMs] = [0, -Infinity];
  for (const { fromMs, toMs } of spans) {
    coveredMs += Math.max(0, toMs - Math.max(fromMs, endMs));
    endMs = Math.max(endMs, toMs);
  }
  return sumBy(spans, lengthOf) / coveredMs;
}

// prettier-ignore
const ofRates = (precisions: string): Row[] => [
  { name: 'TFLOPS_WHILE_BUSY', label: `TFLOP/s while busy, ${precisions}`, unit: 'TFLOP/s', read: rateWhileBusy },
  { name: 'TFLOPS_IN_ALL', label: `TFLOP/s of all GPUs, ${precisions}`, unit: 'TFLOP/s', read: (run) => scaled(readRate(run), gpusAtOnce(run)) },
  { name: 'TFLOP_PER_JOULE', label: `Work for the energy, ${precisions}`, unit: 'TFLOP/J', read: (run) => scaled(readRate(run), 1 / (meanWhileWorking(run, getMetric('POWER'))?.value ?? NaN)) },
];

function measureDifference({ read, ...row }: Row, runs: [Report, Report]): Difference {
  const [a, b] = runs.map(read);
  const [from, to] = [a?.value ?? NaN, b?.value ?? NaN];
  const changePercent = from === to ? 0 : (100 * (to - from)) / Math.abs(from);
  const isSlight = Math.max(from, to) < (SLIGHT_BELOW[row.unit] ?? 0);
  return { ...row, a, b, changePercent, isSlight, isRough: [a, b].some((each) => each?.sign) };
}

const valueText = ({ value, sign }: Estimate) => sign + formatNumber(value);

/** `2.3 times as much`, `12% more` or `12% less`. */
function changeText({ changePercent: percent, isRough }: Difference): string {
  if (Math.abs(percent) < ALIKE_WITHIN) return 'about as much';
  if (percent >= 1e4) return 'far more';
  const about = isRough ? 'about ' : '';
  if (percent >= 100) return `${about}${(1 + percent / 100).toFixed(1)} times as much`;
  return `${about}${Math.abs(percent).toFixed(0)}% ${percent > 0 ? 'more' : 'less'}`;
}

/** Which run did more, and whether by being busy for longer or by being faster while it was. */
function headline(runs: [Report, Report], units: string[]): Finding[] {
  const of = (read: Row['read']) =>
    measureDifference({ name: '', label: '', unit: '', read }, runs);
  const against = ({ a, b }: Difference, unitA = '%', unitB = unitA) =>
    a && b ? `${valueText(b)}${unitB} against ${valueText(a)}${unitA}` : undefined;
  const [busy, rate] = [of((run) => meanWhileWorking(run, BUSY)), of(readRate)];
  const [busyText, rateText] = [against(busy), against(rate, ...units.map((unit) => ` ${unit}`))];
  const [first, second] = runs.map((run) => findWorkers(run).length);
  const sizes =
    first === second ? '' : ` A had ${plural(first ?? 0, 'GPU')} at work, and B ${second ?? 0}.`;
  const [steps, energy] = [of(readSteps), of(readStepEnergy)];
  const [stepsText, energyText] = [against(steps, ''), against(energy, ' J')];
  if (stepsText) {
    const text = `B did ${changeText(steps).replace('much', 'many').replace('less', 'fewer')} steps a second: ${stepsText}.`;
    const advice = energyText ? `A step took ${changeText(energy)} energy: ${energyText}.` : '';
    return [{ level: 'note', text, advice: (advice + sizes).trim() }];
  }
  if (!rateText) {
    const text = `B was busy for ${changeText(busy)} of its time: ${busyText ?? ''}.`;
    const isOpen = runs.every((run) => mainRates(run).length > 0);
    const advice = isOpen
      ? 'Which did more arithmetic depends on their precisions, which the counters cannot tell. Give them, as in --precision tf32,bf16.'
      : '';
    return busyText ? [{ level: 'note', text, advice: (advice + sizes).trim() }] : [];
  }
  const speed = of(rateWhileBusy);
  const [byTime = 0, bySpeed = 0] = [busy, speed].map(({ changePercent }) =>
    Math.abs(Math.log1p(changePercent / 100)),
  );
  const cause = byTime > bySpeed ? 'idle time' : 'the speed while busy';
  const lead =
    Math.abs(rate.changePercent) < ALIKE_WITHIN ? '' : `Most of that is down to ${cause}. `;
  const whileBusy = against(speed, '');
  return [
    {
      level: 'note',
      text: `B did ${changeText(rate)} arithmetic a second on each GPU: ${rateText}.`,
      advice:
        `${whileBusy ? `${lead}B was busy ${busyText ?? ''} of the time, and did ${whileBusy} while it was.` : ''}${sizes}`.trim(),
    },
  ];
}

export function compare(a: Report, b: Report): Comparison {
  const runs: Comparison['runs'] = [a, b];
  const units = runs.flatMap((run) => sureRate(run) ?? []).map(nameRate);
  const precisions = `in ${[...new Set(units.map((unit) => unit.replace(/.* /, '')))].join(' and ')}`;
  // A figure for a supposed precision would suppose the same of both runs.
  const ofMetrics = a.metrics
    .filter(({ precision }) => !precision || (precision.isDeclared && b.precision))
    .map(({ name, label, unit, precision }) => ({
      ...{ name, unit },
      label: precision && b.precision !== a.precision ? `${label} and ${b.precision ?? ''}` : label,
      read(run: Report) {
        const own = run.metrics.find((each) => each.name === name);
        return own && meanWhileWorking(run, own);
      },
    }));
  const sizeOf = ({ changePercent, isSlight }: Difference) =>
    Number.isNaN(changePercent)
      ? -2
      : isSlight
        ? -1
        : Math.min(Math.abs(changePercent), Number.MAX_VALUE);
  const differences = [
    ...ofMetrics,
    ...(units.length > 1 ? ofRates(precisions) : []),
    ...OF_ANY_RUN,
  ]
    .filter(({ name }) => name !== 'TFLOPS_IN_ALL' || runs.some(({ gpus }) => gpus.length > 1))
    .map((row) => measureDifference(row, runs))
    .filter((row) => row.a ?? row.b)
    .sort((one, other) => sizeOf(other) - sizeOf(one));
  const own = runs.flatMap((run, n) =>
    listFindings(run)
      .filter((finding, place) => isFault(finding) || place < MAX_FINDINGS_A_RUN)
      .map((finding) => ({ ...finding, text: `In ${n ? 'B' : 'A'}: ${finding.text}` })),
  );
  return { runs, differences, findings: [...headline(runs, units), ...withoutRepeatedAdvice(own)] };
}
