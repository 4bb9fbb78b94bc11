// The one place that words a cause: what was seen, where in the code, and the one thing to try.
import { plural } from '../base/text.ts';
import { formatNumber } from '../base/units.ts';
import type { HostFigures } from '../history/host-log.ts';
import type { Cause, CauseFigures, CauseKind, Line } from './causes.ts';

interface CauseText {
  /** For a narrow cell. */
  label: string;
  text: string;
  advice: string;
  /** The GPU waits for its input, and not for something beside the work. */
  isInput?: true;
}

const whole = (percent: number) => `${Math.round(percent)}%`;
const cores = (count: number) => plural(Number(count.toFixed(count < 10 ? 1 : 0)), 'core');
const are = (count: number) => (count === 1 ? 'is' : 'are');
const rate = (bytesPerSec: number) => `${formatNumber(bytesPerSec / 1e6)} MB/s`;

const WORKERS = {
  loader: (count: number) => plural(count, 'data-loader worker'),
  processes: (count: number) => plural(count, 'worker process', 'worker processes'),
  threads: (count: number) => plural(count, 'worker thread'),
};

const UNKNOWN = {
  'not-read': 'its processes were hidden, or not recorded',
  'too-short': 'too little of it was seen',
  several: 'its processes or pauses have different causes',
  'all-asleep': 'the job and its workers all sleep, for storage or for something else',
  undecided: 'what the job did on the host does not decide',
};

/** From this CPU on, in percent, other threads share the main one's work. */
const MANY_CORES_FROM = 200;

/** The cause of a wait is that of the rank which is waited for, whose GPU may be spinning for another. */
const WHOSE = {
  job: { who: 'the job', meanwhile: ' while the GPU idles' },
  rank: { who: 'that rank', meanwhile: '' },
};

type Context = (typeof WHOSE)['job'] & { hasLines: boolean };

const WORDINGS: { [K in CauseKind]: (figures: CauseFigures[K], context: Context) => CauseText } = {
  'loader-cpu': ({ workers, are: kind, freeCores, suggestedWorkers: more }) => ({
    label: 'too few workers',
    isInput: true,
    text: `${WORKERS[kind](workers)} ${are(workers)} at full CPU, and ${cores(freeCores)} ${are(freeCores)} free`,
    advice: {
      loader: `Try num_workers=${more}.`,
      processes: `Try ${more} workers.`,
      threads: `Try ${more} threads, as with num_parallel_calls in tf.data.`,
    }[kind],
  }),

  'cpu-limit': ({ by, cores: limit, usedCores, neededCores }, { who }) => ({
    label: 'too few cores',
    isInput: true,
    text: {
      quota: `${who} runs out of its CPU quota of ${cores(limit)}`,
      affinity: `${who} may run on ${cores(limit)}, and needs more`,
      others: `other processes take its cores, and ${who} gets ${formatNumber(Number(usedCores.toFixed(1)))} of ${limit}`,
    }[by],
    advice: {
      quota: `Raise its CPU limit to ${neededCores}, or make loading cheaper.`,
      affinity: `Give it ${cores(neededCores)} (--cpus-per-task in Slurm), or make loading cheaper.`,
      others: `Give it ${cores(neededCores)} of its own, or stop what competes for them.`,
    }[by],
  }),

  'loader-io': ({ workers, cpuPercent, suggestedWorkers }, { who }) => ({
    label: 'slow data source',
    isInput: true,
    text:
      workers === null
        ? `${who} waits for its next batch, and nothing computes one`
        : `${plural(workers, 'worker')} mostly ${workers === 1 ? 'waits' : 'wait'} for storage or the network, at ${cpuPercent}% CPU`,
    advice: `Try ${suggestedWorkers ?? 'more'} workers, or copy the data to a local disk.`,
  }),

  'main-thread': ({ cpuPercent, isLoading, suggestedWorkers }, { who, meanwhile }) => {
    const load = `load it in worker processes: try num_workers=${suggestedWorkers}`;
    const launch = 'try a larger batch, CUDA graphs or torch.compile';
    const does = isLoading ? 'loads the data' : 'computes';
    const hasHelp = cpuPercent >= MANY_CORES_FROM;
    return {
      label: hasHelp ? 'CPU work' : 'one thread',
      isInput: true,
      text: hasHelp
        ? `${who} ${does} on ${cores(Math.round(cpuPercent / 100))}${meanwhile}`
        : `one thread ${does}, at ${Math.min(100, cpuPercent)}% CPU${meanwhile && `,${meanwhile}`}`,
      advice: isLoading
        ? `L${load.slice(1)}.`
        : isLoading === null
          ? `If that is loading data, ${load}. If it launches many small kernels, ${launch}.`
          : `If that code launches many small kernels, ${launch}. If not, move its work to the GPU or to workers.`,
    };
  },

  copies: ({ mibPerSec }, { who }) => ({
    label: 'copies',
    text: `${who} copies ${formatNumber(mibPerSec)} MiB/s between host and GPU, which idles meanwhile`,
    advice: 'Keep the data on the GPU, or copy from pinned memory with non_blocking=True.',
  }),

  disk({ readBytesPerSec: read, writeBytesPerSec: written, waitingPercent }, { who, meanwhile }) {
    const isWriting = (written ?? 0) > (read ?? 0);
    const bytesPerSec = (isWriting ? written : read) ?? 0;
    return {
      label: 'disk',
      text:
        bytesPerSec >= 1e6
          ? `${who} ${isWriting ? 'writes' : 'reads'} ${rate(bytesPerSec)}${meanwhile}`
          : `${who} waits for storage ${waitingPercent}% of that time`,
      advice: isWriting
        ? 'Save less often, or in the background, as torch.distributed.checkpoint.async_save does.'
        : 'Read and write in the background, or use a faster disk.',
    };
  },

  blocked({ isOnQueue }, { who, meanwhile, hasLines }) {
    const where = hasLines
      ? 'Make that call less often, or move it to another thread.'
      : 'Look for a request, a lock or a sleep in the loop, and move it to another thread.';
    return {
      label: 'blocking call',
      text: `${who} ${isOnQueue ? 'waits on a queue or a future' : 'sleeps in a call'}${meanwhile}`,
      advice: isOnQueue
        ? 'Give it more to do at once: more threads that feed it, or more requests.'
        : where,
    };
  },

  unknown: ({ why }) => ({
    label: '',
    text: `the cause is unknown, since ${UNKNOWN[why]}`,
    advice: '',
  }),
};

export const nameLine = ({ file, line, function: name }: Line) => `${file}:${line}, in ${name}`;

/** A line with a smaller share, in percent, is not named in the summary. */
const NAMED_FROM = 25;

function describeLines([first, ...rest]: readonly Line[]): string {
  if (!first) return '';
  const others = rest.filter(({ percent }) => percent >= NAMED_FROM).slice(0, 2);
  return [
    `${first.percent}% of the waiting is at ${nameLine(first)}`,
    ...others.map((line) => `${line.percent}% at ${nameLine(line)}`),
  ].join('; ');
}

function listEvidence(host: Partial<HostFigures>): string[] {
  const { mainCpu, processCpu, workers = 0, workersCpu = 0, queued = 0 } = host;
  const { allowedCores, freeCores, quotaCores, readBytesPerSec, writeBytesPerSec } = host;
  const { pcieMibPerSec, majorFaultsPerSec = 0 } = host;
  const count = Math.round(workers);
  return [
    mainCpu !== undefined &&
      `Main thread: ${whole(mainCpu)} of a core${processCpu === undefined ? '' : `, and ${whole(processCpu)} with its other threads`}`,
    count > 0 && `Workers: ${count}, at ${whole(workersCpu / workers)} of a core each`,
    allowedCores !== undefined &&
      [
        `Cores: ${Math.round(allowedCores)} allowed`,
        ...(freeCores === undefined ? [] : [`${freeCores.toFixed(1)} free`]),
        ...(quotaCores === undefined ? [] : [`a quota of ${formatNumber(quotaCores)}`]),
        `${(queued / 100).toFixed(1)} tasks queued`,
      ].join(', '),
    readBytesPerSec !== undefined &&
      `Storage: ${rate(readBytesPerSec)} read, ${rate(writeBytesPerSec ?? 0)} written, ${Math.round(majorFaultsPerSec)} major page faults a second`,
    pcieMibPerSec !== undefined && `PCIe: ${Math.round(pcieMibPerSec)} MiB/s`,
  ].filter((line) => line !== false);
}

/** A smaller gain is not worth a sentence. */
const MIN_SPEEDUP = 1.05;

export function describeCause<K extends CauseKind>(
  cause: Pick<Cause, 'maxSpeedup' | 'lines' | 'host'> & { kind: K; figures: CauseFigures[K] },
  whose: keyof typeof WHOSE = 'job',
) {
  const { kind, figures, maxSpeedup = 0, lines, host } = cause;
  const { isInput, ...text } = WORDINGS[kind](figures, {
    ...WHOSE[whose],
    hasLines: lines.length > 0,
  });
  const times = maxSpeedup < 9.95 ? maxSpeedup.toFixed(1) : Math.round(maxSpeedup);
  return {
    gain:
      maxSpeedup < MIN_SPEEDUP
        ? ''
        : `${isInput ? 'Fully fed' : 'Without that'}, it would run up to ${times} times as fast.`,
    where: describeLines(lines),
    evidence: [
      ...listEvidence(host),
      ...lines.map((line) => `${line.percent}% at ${nameLine(line)}`),
    ],
    ...text,
  };
}
