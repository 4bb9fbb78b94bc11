// The one place that words a verdict: for a cell, in full, and what to try.
import { plural } from '../base/text.ts';
import { formatBytes, formatDuration, formatLength } from '../base/units.ts';
import { describeThrottle } from '../model/throttle.ts';
import type { Figures, Kind, Verdict, VerdictOf } from './verdicts.ts';

interface VerdictText {
  /** For a narrow cell. */
  label: string;
  /** The label with its figure. */
  short: string;
  text: string;
  advice: string;
}

/** `loss` is the verdict's loss, as it is to be shown. The figure after the label is that by default. */
type Wording<K extends Kind> = (
  figures: Figures[K],
  loss: string,
  lossPercent: number,
) => Omit<VerdictText, 'short'> & { figure?: string };

const PIPE_NAMES = {
  tensor: 'tensor cores',
  fp32: 'FP32 pipe',
  fp16: 'FP16 pipe',
  fp64: 'FP64 pipe',
  integer: 'integer pipe',
};

const whole = (percent: number) => `${Math.round(percent)}%`;
const seconds = (ms: number) => `${Number((ms / 1000).toPrecision(2))} s`;

const WORDINGS: { [K in Kind]: Wording<K> } = {
  straggler: ({ gpu, slowerPercent, gpuCount, reasons }) => ({
    label: 'straggler',
    text: `straggler: GPU ${gpu} is ${whole(slowerPercent)} slower than the median of the job's ${gpuCount} GPUs${reasons.length > 0 ? ` (${describeThrottle(reasons)})` : ''}`,
    advice:
      'The other GPUs wait for it. Check its cooling and power limit, or run the job without it.',
  }),

  holding({ idleMs, isLowerBound, memoryBytes }, loss, lossPercent) {
    const length = `${isLowerBound ? '≥' : ''}${formatDuration(idleMs + 500)}`;
    const isPart = lossPercent < 99.5;
    return {
      label: 'held idle',
      figure: isPart ? loss : length,
      text: `holding ${memoryBytes ? formatBytes(memoryBytes) : 'the GPU'}, idle for ${length}${isPart ? ` (${loss} of the time)` : ''}`,
      advice: 'The job keeps the GPU from others. It may have hung, or finished without exiting.',
    };
  },

  stalled: ({ count, longestMs }, loss) => ({
    label: 'stalled',
    text: `stalled ${loss} of the time, in ${plural(count, 'pause')} of ${count > 1 ? 'up to ' : ''}${formatLength(longestMs)}`,
    advice:
      "A checkpoint, an evaluation or a wait for data can do that. Look at the job's log for those times.",
  }),

  starved: ({ periodMs }, loss, lossPercent) => ({
    label: 'starved',
    text: `starved ${loss} of the time${periodMs ? `, idle ${seconds((periodMs * lossPercent) / 100)} in every ${seconds(periodMs)}` : ''}`,
    advice:
      'The GPU keeps waiting for the host. Look at the data loader (more workers, prefetching, pinned memory), and at calls that wait for the GPU, such as .item().',
  }),

  throttled: ({ busyMhz, topMhz, reasons }, loss) => ({
    label: describeThrottle(reasons.slice(0, 1)) || 'slowed',
    text: `${reasons.length > 0 ? 'throttled' : 'slowed'} ${loss} (${describeThrottle(reasons) || 'no reason flagged'}, ${busyMhz.toFixed(0)} of ${topMhz.toFixed(0)} MHz while busy)`,
    advice: 'A power cap is normal under dense tensor work. For temperature, check the cooling.',
  }),

  'under-filled': ({ filledPercent }, loss) => ({
    label: 'under-filled',
    text: `under-filled ${loss} (only ${filledPercent}% of the SMs work while it is busy)`,
    advice:
      'The kernels leave SMs empty. A larger batch, or several jobs at once, would fill them.',
  }),

  pausing: (_, loss) => ({ label: 'idle', text: `idle ${loss} of the time`, advice: '' }),

  'compute-bound': ({ pipe, pipePercent }) => ({
    label: 'compute-bound',
    text: `compute-bound (${PIPE_NAMES[pipe]} ${pipePercent}% while busy)`,
    advice: 'Arithmetic is the limit, so only less of it, or a lower precision, gives more speed.',
  }),

  'memory-bound': ({ bandwidthPercent = 0 }) => ({
    label: 'memory-bound',
    text: `memory-bound (${bandwidthPercent}% of bandwidth while busy)`,
    advice:
      'Memory traffic is the limit. A larger batch, fused kernels or smaller types do more with each byte.',
  }),

  'video-bound': ({ videoPercent }) => ({
    label: 'video-bound',
    text: `limited by a video encoder or decoder (${videoPercent}% busy)`,
    advice: 'A faster preset, a lower resolution or more GPUs give more frames a second.',
  }),

  mixed: ({ pipe, pipePercent, bandwidthPercent }) => ({
    label: 'well filled',
    text: `well filled, with no one unit at its limit (${PIPE_NAMES[pipe]} ${pipePercent}%${bandwidthPercent === undefined ? '' : `, bandwidth ${bandwidthPercent}%`} while busy)`,
    advice:
      'Kernels of different kinds take turns. A kernel profiler shows which take the time, and fusing them may help.',
  }),

  starting: () => ({ label: 'starting', text: 'starting up', advice: '' }),
  idle: () => ({ label: 'idle', text: 'idle', advice: '' }),
  busy: ({ videoPercent }) => ({
    label: 'busy',
    text: videoPercent ? `busy, with a video engine at ${videoPercent}%` : 'busy',
    advice: '',
  }),
};

export function describeVerdict<K extends Kind>({
  kind,
  lossPercent,
  sign,
  figures,
}: VerdictOf<K>): VerdictText {
  const loss = sign + whole(lossPercent);
  const {
    label,
    text,
    advice,
    figure = lossPercent > 0 ? loss : '',
  } = WORDINGS[kind](figures, loss, lossPercent);
  return { label, short: `${label} ${figure}`.trimEnd(), text, advice };
}

export const verdictLine = (verdicts: readonly Verdict[]) =>
  verdicts.map((verdict) => describeVerdict(verdict).text).join('; ');

/** For a table's cell: the two largest losses, or else what limits the work. */
export const verdictCell = (verdicts: readonly Verdict[]) =>
  verdicts
    .filter(({ lossPercent }, n) => n === 0 || (n === 1 && lossPercent > 0))
    .map((verdict) => describeVerdict(verdict).short)
    .join(', ');
