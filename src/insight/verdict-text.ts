// The one place that words a verdict: for a cell, in full, and what to try.
import { plural, toSentence } from '../base/text.ts';
import { formatBytes, formatDuration, formatLength } from '../base/units.ts';
import { describeThrottle } from '../model/throttle.ts';
import { describeCause } from './cause-text.ts';
import type { Awaited, Figures, Kind, Verdict, VerdictOf } from './verdicts.ts';

interface VerdictText {
  /** For a narrow cell. */
  label: string;
  /** The label with its figure. */
  short: string;
  /** With its cause. */
  text: string;
  /** The lines of Python, or nothing. */
  where: string;
  advice: string;
  /** What the host did meanwhile, a line for each part. */
  evidence: string[];
  /** When a verdict of this kind is given. */
  rule: string;
  severity: 'healthy' | 'neutral' | 'warning' | 'fault';
}

/** `loss` is the verdict's loss, as it is to be shown. The figure after the label is that by default. */
type Wording<K extends Kind> = (
  figures: Figures[K],
  loss: string,
  lossPercent: number,
) => Pick<VerdictText, 'label' | 'text' | 'advice'> & { figure?: string };

// prettier-ignore
export const KINDS: Record<Kind, [severity: VerdictText['severity'], rule: string]> = {
  hung: ['fault', 'The GPU has only waited for 30 s, and the rank that it waits for neither works nor saves. It is suspected too where a job that worked uses neither GPU nor CPU for that long or, without GPM, is fully busy at next to no power.'],
  leaking: ['fault', 'While the GPU is 10% busy or more, its or the host\'s memory rises steadily, still does, and would be full within 200 times as long as it has risen; in its first minute, within 5 times.'],
  waiting: ['warning', 'For 5% of the time or more, the GPU is busy with no floating-point work, next to no integer work and no memory traffic.'],
  straggler: ['warning', "Of a job's 3 or more like GPUs, one runs at a clock 10% or more below their median."],
  holding: ['warning', 'The job has had no work for 10 s, and keeps the GPU.'],
  stalled: ['warning', 'Pauses of 2 s or more, which break steady work, take 3% of the time or more.'],
  starved: ['warning', 'Short pauses keep coming, and take 10% of the time or more.'],
  throttled: ['warning', 'While busy, the clock is 5% or more below the top that the card reaches.'],
  'under-filled': ['warning', 'While busy, under 60% of the SMs work, and no unit is at its limit.'],
  pausing: ['neutral', 'The GPU is idle for over 25% of the time, in no pattern that has a name.'],
  'compute-bound': ['healthy', 'While busy, an arithmetic pipe is the busiest unit, at 60% or more.'],
  'memory-bound': ['healthy', 'While busy, memory bandwidth is the busiest unit, at 60% or more.'],
  'video-bound': ['healthy', 'A video engine is the busiest unit, at 80% or more.'],
  mixed: ['healthy', 'While busy, 60% or more of the SMs work, and no unit is at its limit.'],
  starting: ['neutral', 'The job is new, and has not begun to work steadily.'],
  idle: ['neutral', 'The GPU is busy for under 2% of the time.'],
  busy: ['neutral', 'The GPU works and loses no time. It has no counters that would say more.'],
};

const PIPE_NAMES = {
  tensor: 'tensor cores',
  fp32: 'FP32 pipe',
  fp16: 'FP16 pipe',
  fp64: 'FP64 pipe',
  integer: 'integer pipe',
};

const whole = (percent: number) => `${Math.round(percent)}%`;
const seconds = (ms: number) => `${Number((ms / 1000).toPrecision(2))} s`;

function nameAwaited(awaited: Awaited | undefined): string {
  if (!awaited) return 'a peer';
  const { gpu, pid, rank } = awaited;
  const who = rank === undefined ? pid && `PID ${pid}` : `rank ${rank}`;
  return who ? `${who}, on GPU ${gpu}` : `GPU ${gpu}`;
}

const adviseWait = (awaited: Awaited | undefined) =>
  awaited
    ? 'See why that rank comes late: it may have more work, or slower data.'
    : 'No rank here stands out, so look at the other hosts and the network, and for collectives that do not match.';

const WORDINGS: { [K in Kind]: Wording<K> } = {
  hung({ forMs, by, awaited, pid }) {
    const length = formatLength(forMs);
    return {
      label: by === 'spin' ? 'hung' : 'maybe hung',
      figure: formatDuration(forMs + 500),
      text: {
        spin: `hung for ${length}, waiting for ${nameAwaited(awaited)}`,
        'busy-peer': `maybe hung for ${length}, waiting for ${nameAwaited(awaited)}`,
        power: `maybe hung for ${length}, fully busy at a small part of the power that it drew before`,
        silence: `maybe hung for ${length}, using neither its GPU nor a CPU`,
      }[by],
      advice: `See where it is, with py-spy dump${pid ? ` --pid ${pid}` : ''}.`,
    };
  },

  leaking: ({ memory, fromBytes, toBytes, fullInMs }) => ({
    label: 'leaking',
    figure: `~${formatDuration(fullInMs + 500)} left`,
    text: `leaking: ${memory === 'gpu' ? 'GPU' : 'host'} memory grew from ${formatBytes(fromBytes)} to ${formatBytes(toBytes)}, and at that rate is full in about ${formatLength(fullInMs < 60_000 ? fullInMs : 60_000 * Math.round(fullInMs / 60_000))}`,
    advice:
      memory === 'gpu'
        ? 'Look for tensors that are kept from step to step, such as a loss that is stored without .item().'
        : 'Look for lists or caches that grow with each step, also in the data loader.',
  }),

  waiting: ({ awaited }, loss) => ({
    label: 'waiting',
    text: `waiting ${loss} of the time for ${nameAwaited(awaited)}`,
    advice: adviseWait(awaited),
  }),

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
    advice: 'With py-spy installed, `gpmtop run` names the line that the GPU waits for.',
  }),

  throttled: ({ busyMhz, topMhz, reasons }, loss) => ({
    label: reasons.length === 0 ? 'slowed' : reasons[0] === 'power-cap' ? 'power cap' : 'throttled',
    text: `${reasons.length > 0 ? 'throttled' : 'slowed'} ${loss} (${describeThrottle(reasons) || 'no reason flagged'}, ${busyMhz.toFixed(0)} of ${topMhz.toFixed(0)} MHz while busy)`,
    advice:
      reasons.join() === 'power-cap'
        ? 'Dense tensor work reaches the power cap. Only a higher power limit gives more speed.'
        : 'Check its cooling, and whether its clocks were set lower.',
  }),

  'under-filled': ({ filledPercent }, loss) => ({
    label: 'under-filled',
    text: `under-filled ${loss} (${filledPercent < 1 ? 'under 1' : `only ${filledPercent}`}% of the SMs work while it is busy)`,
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

export function describeVerdict<K extends Kind>(verdict: VerdictOf<K>): VerdictText {
  const { kind, lossPercent, sign, figures } = verdict;
  const loss = sign + whole(lossPercent);
  const own = WORDINGS[kind](figures, loss, lossPercent);
  const { label, figure = lossPercent > 0 ? loss : '' } = own;
  const [severity, rule] = KINDS[kind];
  const whose = 'awaited' in figures && figures.awaited ? 'rank' : 'job';
  const cause = verdict.cause && describeCause(verdict.cause, whose);
  // A wait's cause is another rank's, and is worth a word only where it is known.
  const isPeers = kind === 'waiting' || kind === 'hung';
  const isUnread = verdict.cause?.kind === 'unknown' && verdict.cause.figures.why === 'not-read';
  const why = isUnread || (isPeers && !cause?.label) ? '' : cause?.text;
  // With a line to look at, a general hint would only mislead.
  const advice = (kind !== 'hung' && cause?.advice) || (cause?.where && !isPeers ? '' : own.advice);
  return {
    label,
    short: `${label} ${figure}`.trimEnd(),
    text: why ? `${own.text}: ${why}` : own.text,
    where: cause?.where ?? '',
    advice: [isUnread && !isPeers && toSentence(cause?.text), advice, cause?.gain]
      .filter(Boolean)
      .join(' '),
    evidence: cause?.evidence ?? [],
    rule,
    severity,
  };
}

/** Dense tensor work runs into the power cap by design. Up to this loss, in percent, that is no trouble. */
const MAX_NORMAL_CAP = 15;

const isNormalCap = (verdict: Verdict) =>
  verdict.kind === 'throttled' &&
  verdict.figures.reasons.join() === 'power-cap' &&
  verdict.lossPercent <= MAX_NORMAL_CAP;

/** The verdict that says what limits a job, if nothing is wrong with it. */
export const findHealthy = (verdicts: readonly Verdict[]) =>
  verdicts.every((verdict) => KINDS[verdict.kind][0] === 'healthy' || isNormalCap(verdict))
    ? verdicts.find((verdict) => !isNormalCap(verdict))
    : undefined;

/** The same verdicts, in the order in which to tell them: that of a healthy job comes first. */
export function orderForTelling(verdicts: readonly Verdict[]): readonly Verdict[] {
  const healthy = findHealthy(verdicts);
  return healthy ? [healthy, ...verdicts.filter((verdict) => verdict !== healthy)] : verdicts;
}

export const verdictLine = (verdicts: readonly Verdict[]) =>
  (findHealthy(verdicts) ? 'healthy: ' : '') +
  orderForTelling(verdicts)
    .map((verdict) => describeVerdict(verdict).text)
    .join('; ');

/** For a table's cell: the largest loss with its cause, or the two largest, or else what limits the work. */
export function verdictCell(verdicts: readonly Verdict[]): string {
  const [first, second] = orderForTelling(verdicts);
  if (!first) return '';
  const { short } = describeVerdict(first);
  if (findHealthy(verdicts)) return first.kind === 'mixed' ? 'healthy' : `healthy, ${short}`;
  const cause = first.kind !== 'hung' && first.cause && describeCause(first.cause).label;
  if (cause) return `${short}: ${cause}`;
  return second?.lossPercent ? `${short}, ${describeVerdict(second).short}` : short;
}
