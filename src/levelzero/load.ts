import { readFileSync } from 'node:fs';
import { MissingLibraryError, NoGpuError } from '../base/errors.ts';
import { loadFirst } from '../os/ffi/library.ts';
import { ZE } from './constants.ts';
import { FUNCTIONS, LevelZero } from './level-zero.ts';

const LOADER = 'libze_loader.so.1';
const DRIVER = 'libze_intel_gpu.so.1';

/** Where a library that it depends on is the one missing, the message names that one. */
const NOT_FOUND = /library: cannot open shared object file: No such file/;

/** The file that the dynamic linker chose. */
export function loadedPath(): string | undefined {
  return /\/.*libze_loader\.so.*/.exec(readFileSync('/proc/self/maps', 'utf8'))?.[0];
}

function loadFailure(library: string, error: Error): NoGpuError {
  if (!NOT_FOUND.test(error.message)) {
    return new NoGpuError(`${library} does not load (${error.message}). Reinstall Level Zero.`);
  }
  return new MissingLibraryError(
    `no Intel driver: ${library} was not found. Install Level Zero's loader and Intel's GPU driver for it (libze1 and libze-intel-gpu1).`,
  );
}

function load(library: string) {
  const handle = loadFirst([library]);
  if (handle instanceof Error) throw loadFailure(library, handle);
  return handle;
}

function checkDriver(): void {
  if (!process.env.ZE_ENABLE_ALT_DRIVERS) load(DRIVER);
}

/** Throws where Level Zero is missing, and opens no card. */
export function checkInstalled(): void {
  load(LOADER);
  checkDriver();
}

/** `hasOwnHandles` says whether Sysman's device handles differ from the core API's. */
type Started = { ze: LevelZero; hasOwnHandles: boolean } | 'start-over';

/** Loads and starts Level Zero, or says what stands in the way and how to fix it. */
export function loadLevelZero(isSecondTry: boolean): Started {
  // A monitor wants every card, whole, whatever the user's jobs are set to see.
  process.env.ZE_FLAT_DEVICE_HIERARCHY = 'COMPOSITE';
  delete process.env.ZE_AFFINITY_MASK;
  // Drivers refuse a mix of the two ways to start Sysman.
  delete process.env.ZES_ENABLE_SYSMAN;

  const ze = new LevelZero(load(LOADER), FUNCTIONS, ZE.ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);

  const hasOwnHandles = !isSecondTry && ze.call('zesInit', 0) === ZE.ZE_RESULT_SUCCESS;
  if (!hasOwnHandles) process.env.ZES_ENABLE_SYSMAN = '1';
  const status = ze.call('zeInit', ZE.ZE_INIT_FLAG_GPU_ONLY);
  // After zesInit, the core API adds only fixed facts.
  if (hasOwnHandles || status === ZE.ZE_RESULT_SUCCESS) return { ze, hasOwnHandles };

  checkDriver();
  // A loader drops a driver that fails zesInit, for as long as the process lives.
  if (!isSecondTry) return 'start-over';
  throw new NoGpuError(
    `the Intel driver did not start (Level Zero error 0x${status.toString(16)}). Check that you may open /dev/dri/renderD*: join the group that owns them.`,
  );
}
