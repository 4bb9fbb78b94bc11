// A kernel that waits for a peer keeps its GPU fully busy, with no arithmetic and no memory traffic.
import type { Reading } from './reading.ts';

const FLOATING_POINT = ['ANY_TENSOR_UTIL', 'FP64_UTIL', 'FP32_UTIL', 'FP16_UTIL'];

/** The GPM metrics that tell a spin. */
export const SPIN_METRICS = ['SM_UTIL', 'INTEGER_UTIL', 'DRAM_BW_UTIL', ...FLOATING_POINT];

/** In percent. A healthy tiny model on one SM has over 300 times this much floating-point work. */
const MAX = { floatingPoint: 0.0003, bandwidth: 0.005 };
/** A spin is a loop, so it has some integer work, though less than this share of its SM activity. */
const MAX_INTEGER_SHARE = 0.08;

export function isSpin(read: (name: string) => Reading | undefined): boolean {
  const integer = Number(read('INTEGER_UTIL'));
  return (
    integer > 0 &&
    integer < MAX_INTEGER_SHARE * Number(read('SM_UTIL')) &&
    FLOATING_POINT.every((name) => Number(read(name)) < MAX.floatingPoint) &&
    Number(read('DRAM_BW_UTIL')) < MAX.bandwidth
  );
}
