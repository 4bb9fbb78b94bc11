import type { Slice } from '../model/frame.ts';
import { isKnown, mapReading, valueOf, type Reading } from '../model/reading.ts';
import type { Handle } from '../os/ffi/struct.ts';
import { readName } from './identity.ts';
import type { Nvml } from './nvml.ts';
import { ATTRIBUTES } from './structs.ts';

/** One MIG device: a compute instance inside a GPU instance. */
export interface MigDevice {
  handle: Handle;
  facts: Omit<Slice, 'memory' | 'gpm'>;
  /** Whether it takes up the whole of its GPU instance. */
  fillsGpuInstance: boolean;
}

function describe(nvml: Nvml, handle: Handle): MigDevice[] {
  const gpuInstanceId = nvml.uint('nvmlDeviceGetGpuInstanceId', handle);
  const computeInstanceId = nvml.uint('nvmlDeviceGetComputeInstanceId', handle);
  if (!isKnown(gpuInstanceId) || !isKnown(computeInstanceId)) return [];

  const attributes = nvml.struct('nvmlDeviceGetAttributes_v2', handle, ATTRIBUTES);
  const sizes = valueOf(attributes);
  const name = readName(nvml, handle);
  const facts = {
    gpuInstanceId,
    computeInstanceId,
    name,
    uuid: nvml.text('nvmlDeviceGetUUID', handle),
    profile: /MIG (\S+)$/.exec(name ?? '')?.[1] ?? null,
    smCount: mapReading(attributes, ({ multiprocessorCount }) => multiprocessorCount),
  };
  return [
    {
      handle,
      facts,
      fillsGpuInstance: sizes?.computeInstanceSliceCount === sizes?.gpuInstanceSliceCount,
    },
  ];
}

export function readMigEnabled(nvml: Nvml, device: Handle): Reading<boolean> {
  return mapReading(nvml.pair('nvmlDeviceGetMigMode', device), ([current]) => current !== 0);
}

/** The GPU's MIG devices, by calls that need no privileges. Their indices have gaps. */
export function listMigDevices(nvml: Nvml, device: Handle): MigDevice[] {
  const length = valueOf(nvml.uint('nvmlDeviceGetMaxMigDeviceCount', device)) ?? 0;
  return Array.from({ length }, (_, n) =>
    nvml.handle('nvmlDeviceGetMigDeviceHandleByIndex', device, n),
  )
    .filter((handle) => isKnown<Handle>(handle))
    .flatMap((handle) => describe(nvml, handle));
}
