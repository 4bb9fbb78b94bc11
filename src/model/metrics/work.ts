import { sumBy } from '../../base/numbers.ts';
import { operationsPerCycle, PRECISIONS, type Pipe, type Precision } from '../cards.ts';
import type { Device, Gpm, Target } from '../frame.ts';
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

/** The counters tell these two kinds of tensor work from the rest. */
const doubleTensor = (gpm: Gpm) => valueOf(gpm.raw.DFMA_TENSOR_UTIL) ?? 0;
const integerTensor = (gpm: Gpm) => valueOf(gpm.raw.IMMA_TENSOR_UTIL) ?? 0;

const floatTensor = (gpm: Gpm) =>
  mapReading(raw(gpm, 'ANY_TENSOR_UTIL'), (any) =>
    Math.max(0, any - doubleTensor(gpm) - integerTensor(gpm)),
  );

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
  followsWork: true,
} as const;

const FLOPS = {
  ...RATE,
  unit: 'TFLOP/s',
  followsClock: true,
  companions: ['CLOCK_IS_UPPER_BOUND'],
} as const;

const IF_BF16: Metric = {
  ...FLOPS,
  id: 3110,
  name: 'TENSOR_TFLOPS_BF16',
  label: 'TFLOP/s if bf16',
  meaning: 'Arithmetic on the tensor cores, if it is all in bf16 or fp16',
  precision: { name: 'bf16', isDeclared: false },
  gpmMetrics: ['ANY_TENSOR_UTIL', 'DFMA_TENSOR_UTIL', 'IMMA_TENSOR_UTIL'],
  read: fromGpm((gpm, target) => teraflops(floatTensor(gpm), 'bf16', gpm, target)),
};

const INT8: Metric = {
  ...FLOPS,
  id: 3104,
  name: 'TENSOR_INT8_TOPS',
  label: 'INT8 TOP/s',
  unit: 'TOP/s',
  meaning: 'Integer arithmetic on the tensor cores',
  gpmMetrics: ['IMMA_TENSOR_UTIL'],
  read: fromGpm((gpm, target) => teraflops(raw(gpm, 'IMMA_TENSOR_UTIL'), 'int8', gpm, target)),
};

function atPrecision(name: Precision, isDeclared: boolean): Metric {
  const [base, basePipe] = name === 'int8' ? ([INT8, name] as const) : ([IF_BF16, 'bf16'] as const);
  const factor = (device: Device) =>
    (operationsPerCycle(device, name) ?? NaN) / (operationsPerCycle(device, basePipe) ?? NaN) ||
    undefined;
  const read = (target: Target) => product(base.read(target), factor(target.device));
  return {
    ...base,
    unit: 'TFLOP/s',
    precision: { name, isDeclared },
    scaledFrom: { base, factor },
    read,
  };
}

/** What the tensor cores did, for each precision that they might have worked in. */
export const TENSOR_TFLOPS_IF: Metric[] = [
  IF_BF16,
  ...(['tf32', 'fp8', 'fp4'] as const).map((name, n) => ({
    ...atPrecision(name, false),
    id: IF_BF16.id + 1 + n,
    name: `TENSOR_TFLOPS_${name.toUpperCase()}`,
    label: `TFLOP/s if ${name}`,
    meaning: `Arithmetic on the tensor cores, if it is all in ${name}`,
  })),
];

/** It has no value until `forPrecision` has put another in its place. */
export const TENSOR_TFLOPS: Metric = {
  ...FLOPS,
  id: 3100,
  name: 'TENSOR_TFLOPS',
  label: 'Tensor TFLOP/s',
  meaning: 'Arithmetic on the tensor cores at the declared precision, or else at each',
  gpmMetrics: IF_BF16.gpmMetrics,
  read: () => undefined,
};

export const DECLARED_TFLOPS = new Map(
  PRECISIONS.map((precision): [Precision | undefined, Metric] => {
    const { id, name, meaning } = TENSOR_TFLOPS;
    return [
      precision,
      { ...atPrecision(precision, true), id, name, meaning, label: `TFLOP/s in ${precision}` },
    ];
  }),
);

/** How much arithmetic and memory traffic the counters amount to. docs/internals/speed.md has the method. */
export const WORK: Metric[] = [
  TENSOR_TFLOPS,
  ...TENSOR_TFLOPS_IF,
  INT8,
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
