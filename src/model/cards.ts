import { UsageError } from '../base/errors.ts';
import type { Device, Frame } from './frame.ts';

/** What tensor work can be declared to be. The counters tell only int8 from the rest. */
export const PRECISIONS = ['bf16', 'fp16', 'tf32', 'fp8', 'int8', 'fp4'] as const;
export type Precision = (typeof PRECISIONS)[number];

/** What `--precision` said when the frame was recorded. */
export const declaredPrecision = (frame: Frame) =>
  PRECISIONS.find((name) => name === frame.precision);

export type Pipe = Precision | 'fp32' | 'fp64' | 'fp64Tensor';

interface CardRates {
  capability: string;
  name?: RegExp;
  /** Dense operations that one SM does in a cycle in which the pipe is active. */
  perCycle: Partial<Record<Pipe, number>>;
}

const HOPPER = { bf16: 4096, fp16: 4096, tf32: 2048, fp8: 8192, int8: 8192, fp32: 256 };
const BLACKWELL = { bf16: 8192, fp16: 8192, tf32: 4096, fp8: 16_384, fp32: 256 };

/** The first row that fits applies. docs/internals/speed.md says which were measured. */
const CARDS: CardRates[] = [
  // It is not known what the counter of a cut-down pipe shows at full speed.
  { capability: '9.0', name: /\bH20\b/, perCycle: {} },
  { capability: '9.0', name: /\bH800\b/, perCycle: HOPPER },
  { capability: '9.0', perCycle: { ...HOPPER, fp64: 128, fp64Tensor: 256 } },
  { capability: '10.0', perCycle: { ...BLACKWELL, int8: 16_384, fp4: 32_768 } },
  { capability: '10.3', perCycle: { ...BLACKWELL, fp4: 49_152 } },
];

export function operationsPerCycle(device: Device, pipe: Pipe): number | undefined {
  return CARDS.find(
    ({ capability, name }) =>
      capability === device.computeCapability && (name?.test(device.name ?? '') ?? true),
  )?.perCycle[pipe];
}

/** Those that any of these GPUs is known to have. */
export const listPrecisions = (devices: readonly Device[]) =>
  PRECISIONS.filter((precision) => devices.some((device) => operationsPerCycle(device, precision)));

/** Of a card whose rates are not known, it is not known what it lacks. */
export function checkPrecision({ devices }: Frame, precision: Precision | undefined): void {
  if (!precision || devices.some((device) => operationsPerCycle(device, precision))) return;
  const known = listPrecisions(devices);
  if (known.length > 0)
    throw new UsageError(
      `bad --precision "${precision}": the GPU lacks it; choose from ${known.join(', ')}`,
    );
}

/** The share of the card's top speed that was used, in percent. */
export function computeOfPeak(
  raw: number,
  corrected: number,
  meanMhz: number,
  maxMhz: number,
): number {
  // The true clock may run a little above the maximum that the driver states.
  return Math.min(corrected, (raw * meanMhz) / maxMhz);
}
