import { sumBy } from '../../base/numbers.ts';
import { DEFAULT_PRECISION, operationsPerCycle, type Pipe } from '../cards.ts';
import type { Gpm, Target } from '../frame.ts';
import { isKnown, mapReading, valueOf, type Reading } from '../reading.ts';
import { fromGpm } from './gpm.ts';
import { BY_COUNTED_TIME, BY_WINDOW, type Metric } from './metric.ts';

/** A GPU instance has a whole number of eighths of the memory, and of its bandwidth. */
const MEMORY_PARTS = 8;

const raw = (gpm: Gpm, name: string) => gpm.raw[name] ?? 'unsupported';

/** The product of some readings, or why the first of them is unknown. */
function product(...factors: (Reading | undefined)[]): Reading {
  let result = 1;
  for (const factor of factors) {
    if (!isKnown(factor)) return factor ?? 'unsupported';
    result *= factor;
  }
  return result;
}

/** Raw is the right figure here, because it counts cycles. */
function teraflops(percent: Reading, pipe: Pipe, gpm: Gpm, { device, slice }: Target): Reading {
  const sms = (slice ?? device).smCount ?? 'not-collected';
  return product(percent, gpm.effectiveSmClockMhz, sms, operationsPerCycle(device, pipe), 1e-8);
}

/** Double precision is the one kind of tensor work that the counters tell apart, and is far slower. */
const doubleTensor = (gpm: Gpm) => valueOf(gpm.raw.DFMA_TENSOR_UTIL) ?? 0;

const tensorFlops = fromGpm((gpm, target) => {
  const percent = mapReading(raw(gpm, 'ANY_TENSOR_UTIL'), (any) =>
    Math.max(0, any - doubleTensor(gpm)),
  );
  return teraflops(percent, DEFAULT_PRECISION, gpm, target);
});

const doubleFlops = fromGpm((gpm, target) =>
  mapReading(teraflops(raw(gpm, 'FP64_UTIL'), 'fp64', gpm, target), (plain) =>
    mapReading(teraflops(doubleTensor(gpm), 'fp64Tensor', gpm, target), (more) => plain + more),
  ),
);

function memoryShare({ device, slice }: Target): Reading {
  if (!slice) return 1;
  const instances = new Map(device.slices.map((each) => [each.gpuInstanceId, each.memory]));
  const slicedBytes = sumBy([...instances.values()], ({ totalBytes }) => valueOf(totalBytes) ?? 0);
  const whole = device.memory.totalBytes;
  // A GPU that may not be asked has the sum of its slices in place of its own size.
  if (whole === slicedBytes) return 'no-permission';
  const share = product(
    slice.memory.totalBytes,
    mapReading(whole, (bytes) => 1 / bytes),
  );
  return mapReading(share, (value) => Math.round(value * MEMORY_PARTS) / MEMORY_PARTS || 'failed');
}

/** Memory moves a bus's width twice a cycle. */
function peakGigabytes(target: Target): Reading {
  const { memoryClockMhz, memoryBusBits = 'not-collected' } = target.device;
  return product(memoryClockMhz, memoryBusBits, memoryShare(target), 2 / 8 / 1000);
}

const RATE = {
  group: 'Work',
  needsSensors: 'always',
  weigh: BY_COUNTED_TIME,
  ofSlices: 'sum',
} as const;

const FLOPS = {
  ...RATE,
  unit: 'TFLOP/s',
  followsClock: true,
  companions: ['CLOCK_IS_UPPER_BOUND'],
} as const;

/** How much arithmetic and memory traffic the counters amount to. docs/speed.md has the method. */
export const WORK: Metric[] = [
  {
    ...FLOPS,
    id: 3100,
    name: 'TENSOR_TFLOPS',
    label: 'Tensor TFLOP/s',
    meaning: 'Arithmetic on the tensor cores, at the assumed precision',
    gpmMetrics: ['ANY_TENSOR_UTIL', 'DFMA_TENSOR_UTIL'],
    read: tensorFlops,
    factorAt(device, precision) {
      const [rate, defaultRate] = [precision, DEFAULT_PRECISION].map((pipe) =>
        operationsPerCycle(device, pipe),
      );
      return rate && defaultRate && rate / defaultRate;
    },
  },
  {
    ...FLOPS,
    id: 3101,
    name: 'FP32_TFLOPS',
    label: 'FP32 TFLOP/s',
    meaning: 'Arithmetic in single precision, without tensor cores',
    gpmMetrics: ['FP32_UTIL'],
    read: fromGpm((gpm, target) => teraflops(raw(gpm, 'FP32_UTIL'), 'fp32', gpm, target)),
  },
  {
    ...FLOPS,
    id: 3102,
    name: 'FP64_TFLOPS',
    label: 'FP64 TFLOP/s',
    meaning: 'Arithmetic in double precision, on tensor cores or off them',
    gpmMetrics: ['FP64_UTIL', 'DFMA_TENSOR_UTIL'],
    read: doubleFlops,
  },
  {
    ...RATE,
    id: 3103,
    name: 'DRAM_GB_PER_SEC',
    label: 'Memory GB/s',
    unit: 'GB/s',
    meaning: 'Bytes read from and written to device memory',
    gpmMetrics: ['DRAM_BW_UTIL'],
    weigh: BY_WINDOW,
    top: peakGigabytes,
    read: fromGpm((gpm, target) => product(raw(gpm, 'DRAM_BW_UTIL'), peakGigabytes(target), 0.01)),
  },
];
