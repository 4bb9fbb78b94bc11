// V8's defaults suit a program that is always busy, not one that works for moments, for days.
import { getHeapSpaceStatistics, getHeapStatistics, setFlagsFromString } from 'node:v8';

/** Holds the garbage of several repaints, so that little of it lives to be copied. */
const SCREEN_NURSERY_BYTES = 6 * 2 ** 20;
const SMALL_HEAP_BYTES = 20 * 2 ** 20;
/** Many a monitor is closed again by then. */
const YOUNG_S = 60;
/** Under large frames the nursery doubles about this often. */
const CHECK_MS = 1000;

/**
 * Some 8 s after the start V8 sweeps an idle heap up to three times, which it cannot without
 * incremental marking. A large heap grows by half without that, so only a small, young one is spared.
 */
function spareYoungHeap(laterFlags: string): void {
  setFlagsFromString('--no-incremental-marking');
  const watch = setInterval(() => {
    if (process.uptime() < YOUNG_S && getHeapStatistics().used_heap_size < SMALL_HEAP_BYTES) return;
    setFlagsFromString(`--incremental-marking ${laterFlags}`);
    clearInterval(watch);
  }, CHECK_MS).unref();
}

/** A function is optimized once it has run so many bytes of bytecode. Later releases count calls, and would complain. */
function optimizeAfter(bytes: number): void {
  if (process.versions.v8.startsWith('11.')) setFlagsFromString(`--interrupt-budget=${bytes}`);
}

/** Without it, even a small heap grows by 8 MB between sweeps. */
const SWEEP_SOONER = '--optimize-for-size';

/** For a process that samples, or that follows a sampler. */
export function tuneForLightWork(laterFlags = SWEEP_SOONER): void {
  // V8 would grow its nursery to 32 MB, and wake several threads to sweep it.
  setFlagsFromString('--semi-space-growth-factor=1 --no-parallel-scavenge');
  // It would let the rest of the heap grow fourfold between sweeps.
  setFlagsFromString('--heap-growing-percent=30');
  spareYoungHeap(laterFlags);
  // To optimize anything but small, hot functions costs more than it saves.
  setFlagsFromString('--no-turbo-inlining --max-optimized-bytecode-size=800');
  // Nor does it pay for Ink's layout engine, which is WebAssembly.
  setFlagsFromString('--no-wasm-tier-up --no-wasm-dynamic-tiering');
  optimizeAfter(300_000);
}

/** With 8 busy GPUs the optimizing compiler takes 6 MB in each process, and saves no CPU. */
export function tuneForAdaptiveSampling(): void {
  setFlagsFromString('--no-opt');
}

/** A running V8 takes no limit on its nursery, but can be told whether to grow it. */
function growNurseryToFit(): void {
  const nursery = getHeapSpaceStatistics().find(({ space_name }) => space_name === 'new_space');
  const isSmall = (nursery?.space_size ?? Infinity) < SCREEN_NURSERY_BYTES;
  setFlagsFromString(`--semi-space-growth-factor=${isSmall ? 2 : 1}`);
}

export function tuneForScreen(): void {
  tuneForLightWork();
  // Most of a screen's code runs once a second, and would never repay its compiling.
  optimizeAfter(2_000_000);
  setInterval(growNurseryToFit, CHECK_MS).unref();
}

/** Each host's frame outlives the nursery, so sweeping sooner would only take more CPU. */
export function tuneForFleet(): void {
  tuneForLightWork('');
}

/** For reading much and keeping little. The heap would else grow with the garbage of all that is read. */
export function tuneForLongRead(): void {
  setFlagsFromString('--heap-growing-percent=30 --semi-space-growth-factor=1');
}
