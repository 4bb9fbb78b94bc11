import { sanitizeJson } from '../../base/text.ts';
import type { Frame } from '../../model/frame.ts';
import { mapReading, valueOf } from '../../model/reading.ts';

/** One line. An unknown value is undefined here, so JSON leaves its key out. */
export function cudamemstatLine(frame: Frame): string {
  const record = {
    hostname: frame.host,
    cuda_version: valueOf(frame.cudaVersion),
    time: Math.floor(frame.endTimeMs / 1000),
    gpu: frame.devices.map((device) => ({
      device: device.index,
      memused: valueOf(device.memory.usedBytes),
      memtotal: valueOf(device.memory.totalBytes),
      gpuutil: valueOf(mapReading(device.utilizationPercent, Math.round)),
      memutil: valueOf(mapReading(device.memoryUtilizationPercent, Math.round)),
      proc: valueOf(device.processes)?.map(({ pid, uid, gpuMemoryBytes }) => ({
        pid,
        uid: valueOf(uid),
        memused: valueOf(gpuMemoryBytes),
      })),
    })),
  };
  // The original's spacing, for scripts that cut the line with sed. Strings hold no bare newline.
  return `${sanitizeJson(record, 1).replace(/(,?)\n */g, (_, comma: string) => comma && ', ')}\n`;
}
