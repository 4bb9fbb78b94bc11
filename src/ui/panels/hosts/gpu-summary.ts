// The few figures of each GPU that the overview shows, and their sums.
import { sumBy, sumKnown, type Estimate } from '../../../base/numbers.ts';
import { isUpperBound, meanUpToNow, valueAtEnd } from '../../../insight/subject.ts';
import type { Precision } from '../../../model/cards.ts';
import { isMig } from '../../../model/frame.ts';
import { getMetric, speedMetrics, type Metric } from '../../../model/metrics.ts';
import { IDLE_BELOW } from '../../../model/metrics/speed.ts';
import { valueOf } from '../../../model/reading.ts';
import { faultsAt } from '../../feeds/feed.ts';
import type { Style } from '../../text/theme.ts';
import { isFreeAt, type TargetRow } from '../gpus/rows.ts';
import { rankVerdicts, recentEvent, SEVERITIES } from '../gpus/state-words.ts';

export interface GpuStatus {
  /** What a search finds it by. */
  word: string;
  /** In a GPU's cell. Without one, the cell has its activity. */
  sign: string;
  style: Style;
  meaning: string;
  /** Hosts are listed by their worst GPU. One that is down, or has a failing driver, counts 4. */
  trouble: number;
  holds: (gpu: TargetRow) => boolean;
}

function isAllFree(gpu: TargetRow): boolean {
  const { device } = gpu.target;
  const slices = device.slices.filter(isMig);
  return slices.length > 0
    ? slices.every((slice) => isFreeAt({ ...gpu, target: { device, slice } }))
    : isFreeAt(gpu);
}

/** How a GPU stands, at a glance. Its cell shows the first of these that holds. */
// prettier-ignore
export const GPU_STATUSES = {
  faulty: { word: 'faulty', sign: '!', style: 'badge-red', trouble: 5, meaning: 'has a fault',
    holds: ({ host, target }) => faultsAt(host, target.device).length > 0 },
  erring: { word: 'error', sign: '!', style: 'danger', trouble: 3, meaning: "reported a program's error in the last minute",
    holds: (gpu) => recentEvent(gpu) !== undefined },
  hung: { word: 'hung', sign: '×', style: 'danger', trouble: 3, meaning: 'has a job that is hung',
    holds: ({ verdicts }) => verdicts.some(({ kind }) => kind === 'hung') },
  straggler: { word: 'straggler', sign: '▼', style: 'danger', trouble: 2, meaning: 'holds its job back',
    holds: ({ verdicts }) => verdicts.some(({ kind }) => kind === 'straggler') },
  free: { word: 'free', sign: '·', style: 'dim', trouble: 0, meaning: 'is free', holds: isAllFree },
  held: { word: 'held idle', sign: '○', style: 'warning', trouble: 1, meaning: 'is held, and idle',
    holds: ({ verdicts }) => verdicts[0]?.kind === 'holding' },
  slow: { word: '', sign: '', style: 'amber', trouble: 0.5, meaning: 'loses much time, as its STATE says',
    holds: ({ verdicts }) => rankVerdicts(verdicts) >= SEVERITIES.warning.rank },
  other: { word: '', sign: '', style: 'good', trouble: 0, meaning: 'works: its corrected SM activity, or else its time busy',
    holds: () => true },
} satisfies Record<string, GpuStatus>;

export const DOWN_SEVERITY = 4;

export interface GpuSummary {
  gpu: TargetRow;
  /** All that hold, and the first of them. */
  statuses: GpuStatus[];
  status: GpuStatus;
  busy: number | undefined;
  raw: number | undefined;
  corrected: number | undefined;
  tensor: number | undefined;
  /** At the declared precision. */
  teraflops: number | undefined;
  isUpperBound: boolean;
  watts: number | undefined;
  celsius: number | undefined;
}

const [BUSY, RAW, CORRECTED, POWER, TEMPERATURE] = [
  'BUSY',
  'SM_UTIL',
  'SM_UTIL_CORRECTED',
  'POWER',
  'TEMPERATURE',
].map(getMetric) as [Metric, Metric, Metric, Metric, Metric];

export function summarizeGpu(gpu: TargetRow, precision: Precision | undefined): GpuSummary {
  const mean = (of: Metric) => valueOf(meanUpToNow(gpu, of));
  const [tensor, , teraflops] = speedMetrics(precision).map(mean);
  const busy = mean(BUSY);
  const statuses = Object.values<GpuStatus>(GPU_STATUSES).filter(({ holds }) => holds(gpu));
  return {
    gpu,
    statuses,
    status: statuses[0] ?? GPU_STATUSES.other,
    busy,
    raw: mean(RAW),
    corrected: mean(CORRECTED),
    tensor,
    teraflops,
    isUpperBound: Boolean(tensor) && isUpperBound(gpu, getMetric('ANY_TENSOR_UTIL_OF_PEAK')),
    watts: mean(POWER),
    celsius: valueOf(valueAtEnd(gpu, TEMPERATURE)),
  };
}

export interface Totals {
  gpus: number;
  busy: number;
  hung: number;
  held: number;
  free: number;
  faulty: number;
  /** Means over the GPUs that have them. */
  raw: number | undefined;
  corrected: number | undefined;
  tensor: Estimate | undefined;
  teraflops: Estimate | undefined;
  watts: Estimate | undefined;
  hottest: number | undefined;
}

export function sumTotals(summaries: readonly GpuSummary[]): Totals {
  const count = (status: GpuStatus) =>
    sumBy(summaries, (each) => Number(each.statuses.includes(status)));
  const known = (field: 'raw' | 'corrected' | 'tensor' | 'celsius') =>
    summaries.flatMap((each) => each[field] ?? []);
  const mean = (values: number[]) =>
    values.length > 0 ? sumBy(values, Number) / values.length : undefined;
  const [temperatures, tensor] = [known('celsius'), mean(known('tensor'))];
  const { free, hung } = GPU_STATUSES;
  const mayBeLess = summaries.some((each) => each.isUpperBound);
  return {
    gpus: summaries.length,
    busy: sumBy(summaries, ({ busy = 0, statuses }) =>
      Number(busy >= IDLE_BELOW && ![free, hung].some((status) => statuses.includes(status))),
    ),
    hung: count(hung),
    held: count(GPU_STATUSES.held),
    free: count(GPU_STATUSES.free),
    faulty: count(GPU_STATUSES.faulty),
    raw: mean(known('raw')),
    corrected: mean(known('corrected')),
    tensor: sumKnown([tensor], mayBeLess),
    teraflops: sumKnown(
      summaries.map(({ teraflops }) => teraflops),
      mayBeLess,
    ),
    watts: sumKnown(summaries.map(({ watts }) => watts)),
    hottest: temperatures.length > 0 ? Math.max(...temperatures) : undefined,
  };
}
