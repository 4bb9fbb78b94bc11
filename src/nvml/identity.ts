import { mapReading, valueOf, type Reading } from '../model/reading.ts';
import type { Handle } from '../os/ffi/struct.ts';
import { once } from './cache.ts';
import type { Nvml } from './nvml.ts';
import { PCI_INFO } from './structs.ts';

/** Some WSL2 drivers answer with bytes that are no text at all. */
export function readName(nvml: Nvml, device: Handle): string | null {
  const name = nvml.text('nvmlDeviceGetName', device);
  if (!name?.includes('\uFFFD')) return name;
  const legible = name.replaceAll('\uFFFD', '').trim();
  return /[a-z]{3}/i.test(legible) ? legible : 'NVIDIA GPU';
}

/** With four digits of domain, as `lspci -D` has it. NVML writes eight. */
export function readBusId(nvml: Nvml, device: Handle): string | null {
  const busId = valueOf(nvml.struct('nvmlDeviceGetPciInfo_v3', device, PCI_INFO))?.busId;
  return busId?.toLowerCase().replace(/^0000(?=\w{4}:)/, '') ?? null;
}

export function readIdentity(nvml: Nvml, device: Handle) {
  return {
    name: readName(nvml, device),
    uuid: nvml.text('nvmlDeviceGetUUID', device),
    pciBusId: readBusId(nvml, device),
  };
}

/** NVML counts a whole GPU's cores, and how many make an SM goes by compute capability. */
function coresPerSm(major: number, minor: number): number {
  if (major === 3) return 192;
  return major === 7 || ((major === 6 || major === 8) && minor === 0) ? 64 : 128;
}

/** A card that has no such thing to tell, as one with no memory of its own, answers 0. */
const unlessZero = (reading: Reading) => reading || 'unsupported';

/** Reads the fixed facts that turn a share of peak into work. */
export function sizeReader(nvml: Nvml, device: Handle) {
  const readCapability = once(() => nvml.pair('nvmlDeviceGetCudaComputeCapability', device));
  const readCores = once(() => unlessZero(nvml.uint('nvmlDeviceGetNumGpuCores', device)));
  const readBusBits = once(() => unlessZero(nvml.uint('nvmlDeviceGetMemoryBusWidth', device)));
  return () => {
    const capability = readCapability();
    return {
      smCount: mapReading(capability, (pair) =>
        mapReading(readCores(), (cores) => cores / coresPerSm(...pair)),
      ),
      computeCapability: valueOf(capability)?.join('.') ?? null,
      memoryBusBits: readBusBits(),
    };
  };
}
