// How recordings differ from the first of them. Rates and shares are of the jobs' time after their start-up.
import { groupBy, sumBy, type Estimate } from '../../base/numbers.ts';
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

/** From the first run to another. */
export interface Change {
  a: Estimate | undefined;
  b: Estimate | undefined;
  /** Infinite where only `a` is 0, and NaN where either is unknown. */
  changePercent: number;
  /** Both are so small that their ratio says nothing. */
  isSlight: boolean;
  /** It is between bounds or estimates. */
  isRough: boolean;
}

export interface Difference extends Omit<Row, 'read'> {
  /** One for each run. */
  values: (Estimate | undefined)[];
  /** One for each run after the first. */
  changes: Change[];
  /** The name of the figure that already tells this difference. */
  sameAs?: string | undefined;
}

export interface Comparison {
  runs: Report[];
  /** The largest first. */
  differences: Difference[];
  findings: Finding[];
}

export const nameRun = (run: number) => String.fromCharCode('A'.charCodeAt(0) + run);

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

/** `A and B`, or `A, B and C`. */
const listWords = (words: readonly string[]) => words.join(', ').replace(/, (?!.*, )/, ' and ');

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
  { name: 'GPU_HOURS_USED', label: 'GPU-hours of work', unit: '', read: hours('used') },
  { name: 'GPU_HOURS_IDLE', label: 'GPU-hours held idle, with start-up', unit: '', read: hours('idle') },
  { name: 'ENERGY', label: 'Energy, in all', unit: 'kWh', read: ({ gpus }) => known(totalEnergy(gpus)?.kilowattHours, totalEnergy(gpus)?.isEstimate ? '~' : '') },
  { name: 'PEAK_MEMORY', label: 'Peak memory', unit: 'MiB', read: (run) => known(Math.max(...findWorkers(run).flatMap(({ subject }) => querySummary(subject, getMetric('MEMORY_USED'))?.max ?? []))) },
];

/** Without the time spent waiting for a peer. */
function readBusy(run: Report): Estimate | undefined {
  const busy = meanWhileWorking(run, BUSY);
  return (
    busy && {
      ...busy,
      value: busy.value - (meanWhileWorking(run, getMetric('WAITING'))?.value ?? 0),
    }
  );
}

const rateWhileBusy = (run: Report) => scaled(readRate(run), 100 / (readBusy(run)?.value ?? NaN));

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

function measureChange(a: Estimate | undefined, b: Estimate | undefined, unit = ''): Change {
  const [from, to] = [a?.value ?? NaN, b?.value ?? NaN];
  const changePercent = from === to ? 0 : (100 * (to - from)) / Math.abs(from);
  const isSlight = Math.max(from, to) < (SLIGHT_BELOW[unit] ?? 0);
  return { a, b, changePercent, isSlight, isRough: [a, b].some((each) => each?.sign) };
}

function measureDifference({ read, ...row }: Row, runs: readonly Report[]): Difference {
  const values = runs.map(read);
  const changes = values.slice(1).map((value) => measureChange(values[0], value, row.unit));
  return { ...row, values, changes };
}

/** Figures that mostly move together, the most telling first. */
const RELATED = [
  ['TIME_WORKING', 'BUSY', 'UTILIZATION'],
  ['SM_UTIL_CORRECTED', 'SM_UTIL_OF_PEAK', 'SM_UTIL'],
  [
    'TENSOR_TFLOPS',
    'TFLOPS_IN_ALL',
    'TFLOPS_WHILE_BUSY',
    'ANY_TENSOR_UTIL_OF_PEAK',
    'ANY_TENSOR_UTIL_CORRECTED',
  ],
  ['DRAM_BW_UTIL', 'DRAM_GB_PER_SEC'],
  ['NVLINK_TOTAL_TX_PER_SEC', 'NVLINK_TOTAL_RX_PER_SEC'],
  ['PEAK_MEMORY', 'MEMORY_USED'],
  ['SM_CLOCK_EFFECTIVE', 'SM_CLOCK'],
];
/** Two related figures tell the same if their changes are within this share of each other. */
const SAME_WITHIN = 0.05;

/** Whether `row` says nothing of any run that `other` does not. */
const repeats = (row: Difference, other: Difference) =>
  row.changes.every(({ changePercent: own, isSlight }, n) => {
    const { changePercent = NaN, isSlight: isOtherSlight } = other.changes[n] ?? {};
    if (Number.isNaN(own)) return true;
    if (isSlight || isOtherSlight) return isSlight;
    return own === changePercent || Math.abs((100 + own) / (100 + changePercent) - 1) < SAME_WITHIN;
  }) && row.values.every((value, n) => !value || other.values[n]);

/** Sets `sameAs`. A metric that was asked for is always listed. */
function markRepeats(differences: readonly Difference[], chosen: readonly string[]): void {
  const find = (name: string) => differences.find((row) => row.name === name) ?? [];
  for (const names of RELATED) {
    const rows = names.flatMap(find);
    const listed = rows.filter(({ name }) => chosen.includes(name));
    for (const row of rows.filter((each) => !listed.includes(each))) {
      row.sameAs = listed.find((other) => repeats(row, other))?.name;
      if (!row.sameAs) listed.push(row);
    }
  }
  // It is what working and throttled time leave.
  for (const row of ['TIME_IDLE'].flatMap(find)) row.sameAs = 'TIME_WORKING';
}

const valueText = ({ value, sign }: Estimate) => sign + formatNumber(value);

/** `2.3 times as much`, `12% more` or `12% less`. */
function changeText({ changePercent: percent, isRough }: Change): string {
  if (Math.abs(percent) < ALIKE_WITHIN) return 'about as much';
  if (percent >= 1e4) return 'far more';
  const about = isRough ? 'about ' : '';
  if (percent >= 100) return `${about}${(1 + percent / 100).toFixed(1)} times as much`;
  return `${about}${Math.abs(percent).toFixed(0)}% ${percent > 0 ? 'more' : 'less'}`;
}

/** Which run did more, and whether by being busy for longer or by being faster while it was. */
function headline(runs: [Report, Report], letter: string, runCount: number): Finding[] {
  const units = runs.flatMap((run) => sureRate(run) ?? []).map(nameRate);
  const of = (read: Row['read']) => measureChange(read(runs[0]), read(runs[1]));
  const subject = runCount > 2 ? `Compared with A, run ${letter}` : letter;
  const against = ({ a, b }: Change, unitA = '%', unitB = unitA) =>
    a && b ? `${valueText(b)}${unitB} against ${valueText(a)}${unitA}` : undefined;
  const [busy, rate] = [of(readBusy), of(readRate)];
  const [busyText, rateText] = [against(busy), against(rate, ...units.map((unit) => ` ${unit}`))];
  const [first, second] = runs.map((run) => findWorkers(run).length);
  const sizes =
    first === second
      ? ''
      : ` A had ${plural(first ?? 0, 'GPU')} at work, and ${letter} ${second ?? 0}.`;
  const [steps, energy] = [of(readSteps), of(readStepEnergy)];
  const [stepsText, energyText] = [against(steps, ''), against(energy, ' J')];
  if (stepsText) {
    const text = `${subject} did ${changeText(steps).replace('much', 'many').replace('less', 'fewer')} steps a second: ${stepsText}.`;
    const advice = energyText
      ? `A step${runCount > 2 ? ` of ${letter}` : ''} took ${changeText(energy)} energy: ${energyText}.`
      : '';
    return [{ level: 'note', text, advice: (advice + sizes).trim() }];
  }
  if (!rateText) {
    const text = `${subject} was busy for ${changeText(busy)} of its time: ${busyText ?? ''}.`;
    const isOpen = runs.every((run) => mainRates(run).length > 0);
    const advice = isOpen
      ? `For their speeds, mark each step of the job, or give their precisions, as in --precision tf32${',bf16'.repeat(runCount - 1)}.`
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
  const whileBusy = against(speed, ` ${sureRate(runs[0])?.unit ?? ''}`);
  return [
    {
      level: 'note',
      text: `${subject} did ${changeText(rate)} arithmetic a second on each GPU: ${rateText}.`,
      advice:
        `${whileBusy ? `${lead}${letter} was busy ${busyText ?? ''} of the time, and did ${whileBusy} while it was.` : ''}${sizes}`.trim(),
    },
  ];
}

function listRows(first: Report, runs: readonly Report[]): Row[] {
  const listOnce = (names: string[]) => listWords([...new Set(names)]);
  const rates = runs.flatMap((run) => sureRate(run) ?? []);
  const precisions = `in ${listOnce(rates.map((rate) => nameRate(rate).replace(/.* /, '')))}`;
  const declared = runs.flatMap(({ precision }) => precision ?? []);
  // A figure for a supposed precision would suppose the same of every run.
  const ofMetrics = first.metrics
    .filter(
      ({ precision }) => !precision || (precision.isDeclared && declared.length === runs.length),
    )
    .map(({ name, label, unit, precision }) => ({
      ...{ name, unit },
      label: precision ? label.replace(precision.name, listOnce(declared)) : label,
      read(run: Report) {
        const own = run.metrics.find((each) => each.name === name);
        return own && meanWhileWorking(run, own);
      },
    }));
  return [...ofMetrics, ...(rates.length > 1 ? ofRates(precisions) : []), ...OF_ANY_RUN].filter(
    ({ name }) => name !== 'TFLOPS_IN_ALL' || runs.some(({ gpus }) => gpus.length > 1),
  );
}

/** Each run's own main findings. What holds of several is said once. */
function listOwnFindings(runs: readonly Report[]): Finding[] {
  const all = runs.flatMap((run, n) =>
    listFindings(run)
      .filter((finding, place) => isFault(finding) || place < MAX_FINDINGS_A_RUN)
      .map((finding) => ({ finding, letter: nameRun(n) })),
  );
  return groupBy(all, ({ finding }) => JSON.stringify(finding)).map((alike) => {
    const [{ finding }] = alike;
    const letters = listWords([...new Set(alike.map(({ letter }) => letter))]);
    return { ...finding, text: `In ${letters}: ${finding.text}` };
  });
}

function sizeOf({ changePercent, isSlight }: Change): number {
  if (Number.isNaN(changePercent)) return -2;
  return isSlight ? -1 : Math.min(Math.abs(changePercent), Number.MAX_VALUE);
}

export function compare(first: Report, ...others: Report[]): Comparison {
  const runs = [first, ...others];
  const largest = ({ changes }: Difference) => Math.max(...changes.map(sizeOf));
  const differences = listRows(first, runs)
    .map((row) => measureDifference(row, runs))
    .filter(({ values }) => values.some(Boolean))
    .sort((one, other) => largest(other) - largest(one));
  markRepeats(
    differences,
    (first.chosen ? first.metrics : []).map(({ name }) => name),
  );
  const headlines = others.flatMap((run, n) => headline([first, run], nameRun(n + 1), runs.length));
  // Where some runs count their steps, that comes first.
  const isOfSteps = ({ text }: Finding) => Number(text.includes('steps a second'));
  headlines.sort((one, other) => isOfSteps(other) - isOfSteps(one));
  const findings = [headlines, listOwnFindings(runs)].flatMap(withoutRepeatedAdvice);
  return { runs, differences, findings };
}
