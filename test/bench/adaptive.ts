// usage: npm run bench:adaptive
// Shows on the traces what adaptive sampling costs in accuracy, and in noticing a stall.
import { measureSampling } from '../support/adaptive.ts';
import { readTrace, tracePath } from '../support/trace.ts';
import { printTable } from '../../bench/markdown.ts';

const TRACES = ['h100-jobs', 'h100-work', 'h100-nccl', 'h100', 'h100-short', 'laptop-simulated'];

const spread = ({ mean, max }: { mean: number; max: number }, digits: number) =>
  Number.isNaN(mean) ? '' : `${mean.toFixed(digits)} (${max.toFixed(digits)})`;

printTable(
  [
    'Trace',
    'Sampling',
    'Samples a second',
    'Mean error',
    'Where a load ends (max)',
    'Where one starts (max)',
    'Clock error, %',
    "Stall's start off, ms (max)",
    'Stall seen after, ms (max)',
  ],
  TRACES.flatMap((trace) => {
    const rows = readTrace(tracePath(trace));
    const maxMhz = trace.startsWith('laptop') ? 2610 : 1980;
    return [false, true].map((adaptive) => {
      const result = measureSampling(rows, { adaptive, maxMhz });
      return [
        adaptive ? '' : trace,
        adaptive ? 'Adaptive' : 'Fast',
        result.samplesPerSecond.toFixed(1),
        result.error.toFixed(2),
        spread(result.endError, 1),
        spread(result.startError, 1),
        result.clockError.toFixed(2),
        spread(result.stallOffMs, 0),
        spread(result.stallSeenMs, 0),
      ];
    });
  }),
);
