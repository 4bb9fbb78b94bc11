import { readFileSync } from 'node:fs';
import { MissingLibraryError, NoGpuError } from '../base/errors.ts';
import { loadFirst } from '../os/ffi/library.ts';
import { STATUS } from './constants.ts';
import { FUNCTIONS, Nvml } from './nvml.ts';

/** The name without its version may be CUDA's stub, which is only for linking. */
const LIBRARY = 'libnvidia-ml.so.1';

/** Where WSL2, NixOS and container runtimes put it, off the loader's path. */
const OTHER_HOMES = [
  '/usr/lib/wsl/lib',
  '/run/opengl-driver/lib',
  '/usr/local/nvidia/lib64',
  '/.singularity.d/libs',
];

const NO_PERMISSION =
  "no permission to use the NVIDIA driver. Check that you may open /dev/nvidia*: join the group that owns them, or ask your job's scheduler for a GPU.";

const START_FAILURES: Record<number, string> = {
  [STATUS.NVML_ERROR_DRIVER_NOT_LOADED]:
    'the NVIDIA kernel driver is not loaded. Load it with `sudo modprobe nvidia`.',
  [STATUS.NVML_ERROR_LIB_RM_VERSION_MISMATCH]:
    'the NVIDIA driver and library versions differ, as they do after an upgrade. Reboot, or reload the nvidia kernel modules.',
  [STATUS.NVML_ERROR_NO_PERMISSION]: NO_PERMISSION,
  [STATUS.NVML_ERROR_OPERATING_SYSTEM]: NO_PERMISSION,
};

/** The file that the loader chose. */
export function loadedPath(): string | undefined {
  return /\/.*libnvidia-ml\.so.*/.exec(readFileSync('/proc/self/maps', 'utf8'))?.[0];
}

function stubMessage(): string {
  return `found only CUDA's stub of the driver library (${loadedPath() ?? LIBRARY}). Take its folder out of LD_LIBRARY_PATH, and install the NVIDIA driver if it is missing.`;
}

function loadFailure(error: Error): NoGpuError {
  if (!(loadFirst(['libnvidia-ml.so']) instanceof Error)) return new NoGpuError(stubMessage());
  // koffi drops the name of the file that was asked for, but not that of one which it needs.
  if (!/(library|ml\.so\.1): cannot open shared object file: No such file/.test(error.message)) {
    return new NoGpuError(
      `${LIBRARY} does not load (${error.message}). Reinstall the NVIDIA driver.`,
    );
  }
  return new MissingLibraryError(
    `no NVIDIA driver: ${LIBRARY} was not found. Install the driver or, in a container, pass the GPUs in (docker run --gpus all).`,
  );
}

export function loadLibrary() {
  const handle = loadFirst([LIBRARY, ...OTHER_HOMES.map((home) => `${home}/${LIBRARY}`)]);
  if (handle instanceof Error) throw loadFailure(handle);
  return handle;
}

/** Loads and starts NVML, or says what stands in the way and how to fix it. */
export function loadNvml(): Nvml {
  const nvml = new Nvml(loadLibrary(), FUNCTIONS, STATUS.NVML_ERROR_FUNCTION_NOT_FOUND);
  const status = nvml.call('nvmlInit_v2');
  if (status === STATUS.NVML_SUCCESS) return nvml;
  if (loadedPath()?.includes('/stubs/')) throw new NoGpuError(stubMessage());
  throw new NoGpuError(
    START_FAILURES[status] ??
      `the NVIDIA driver did not start (NVML error ${status}). See what \`nvidia-smi\` and \`dmesg\` say.`,
  );
}
