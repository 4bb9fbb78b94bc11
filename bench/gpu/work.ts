import { parse } from 'csv-parse/sync';
import { sumBy } from '../../src/base/numbers.ts';
import { valueOf } from '../../src/model/reading.ts';
import { printTable } from '../markdown.ts';
import { outputOf } from './loads.ts';
import { record } from './record.ts';

/** Where work.py reports each metric's total, in what unit, and the most error in percent. */
const METRICS = {
  TENSOR_TFLOPS: { column: 0, unit: 1e12, maxError: 3 },
  FP32_TFLOPS: { column: 0, unit: 1e12, maxError: 3 },
  DRAM_GB_PER_SEC: { column: 1, unit: 1e9, maxError: 1 },
};

const WORK: [name: string, seconds: number, keyof typeof METRICS, precision: string][] = [
  ['bf16', 4, 'TENSOR_TFLOPS', 'bf16'],
  ['tf32', 4, 'TENSOR_TFLOPS', 'tf32'],
  ['fp8', 4, 'TENSOR_TFLOPS', 'fp8'],
  ['fp32', 4, 'FP32_TFLOPS', 'bf16'],
  ['attention', 4, 'TENSOR_TFLOPS', 'bf16'],
  ['decode', 4, 'DRAM_GB_PER_SEC', 'bf16'],
  ['copy', 4, 'DRAM_GB_PER_SEC', 'bf16'],
  ['llama', 6, 'TENSOR_TFLOPS', 'bf16'],
  ['starved', 6, 'TENSOR_TFLOPS', 'bf16'],
];

/** The last window with any of a load ends this soon after it, and the GPU idles for longer. */
const TAIL_MS = 1300;

/** Prints true and reported speed for PyTorch work of known size, and says if all are in bounds. */
export async function checkWork(gpmtop: string): Promise<boolean> {
  const loads = WORK.map(([name, seconds]) => `${name}:${seconds}`);
  const { path, frames, intervals } = await record(
    gpmtop,
    'work',
    'python3',
    'bench/work.py',
    ...loads,
  );
  /** The time that a window's counters cover, which is whole latches. */
  const countedMs = (endMs: number) => {
    const frame = frames.find(({ endTimeMs }) => Math.abs(endTimeMs - endMs) < 2);
    return sumBy(valueOf(frame?.devices[0]?.gpm)?.points ?? [], (point) => point.durationMs);
  };

  const rows = [];
  let isGood = true;
  for (const [n, [name, , metric, precision]] of WORK.entries()) {
    const { column, unit, maxError } = METRICS[metric];
    const { startMs = NaN, endMs = NaN, figures = [] } = intervals[n] ?? {};
    const flags = ['--format', 'csv', '--metrics', metric, '--precision', precision];
    const csv = await outputOf(gpmtop, 'replay', path, ...flags);
    const windows = parse<Record<'timestamp' | 'metric_name' | 'value', string>>(csv, {
      columns: true,
    })
      .filter((row) => row.metric_name === metric)
      .map((row) => ({ atMs: Date.parse(row.timestamp), value: Number(row.value) }))
      .filter(({ atMs }) => atMs > startMs && atMs < endMs + TAIL_MS);
    const ours = sumBy(windows, ({ atMs, value }) => value * countedMs(atMs)) / (endMs - startMs);
    const truth = (1000 * (figures[column] ?? NaN)) / unit / (endMs - startMs);
    const error = 100 * (ours / truth - 1);
    rows.push([name, metric, truth.toFixed(1), ours.toFixed(1), `${error.toFixed(1)}%`]);
    isGood &&= Math.abs(error) <= maxError;
  }
  printTable(['Work', 'Quantity', 'True', 'gpmtop', 'Error'], rows);
  return isGood;
}
