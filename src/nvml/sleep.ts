// From the open kernel modules' dynamic-power.c and nv.c.
import type { DriverDevice, RuntimePm } from '../model/driver.ts';
import type { DeferredDriver } from '../model/vendor.ts';
import { isSuspended, listBusIds, pciFolder, pciName, readText, sysfs } from '../os/sysfs.ts';
import { loadLibrary } from './load.ts';

/** The driver looks every 5 s, and must find the card idle twice. Any call starts that anew. */
const DELAY_MS = 10_000;

/** Not from /proc/driver/nvidia, where an older driver wakes the card to answer. */
function readName(busId: string): string {
  const chip = /^0x(\w{4})$/.exec(readText(`${pciFolder(busId)}/device`) ?? '')?.[1];
  const listed = chip && pciName('10de', chip);
  return `NVIDIA ${/\[(.+)\]/.exec(listed ?? '')?.[1] ?? listed ?? 'GPU'}`;
}

/** nvmlInit opens every card, which wakes it. */
export function deferStart(): DeferredDriver | undefined {
  const busIds = listBusIds('nvidia');
  const hasWoken = () => !busIds.every((busId) => isSuspended(pciFolder(busId)));
  if (busIds.length === 0 || hasWoken()) return undefined;
  // Where it is missing, that is said now and not when a card wakes.
  loadLibrary();
  return {
    vendor: 'NVIDIA',
    driverVersion: readText(sysfs('module/nvidia/version')) ?? null,
    cards: busIds.map((pciBusId) => ({ pciBusId, name: readName(pciBusId) })),
    hasWoken,
  };
}

/** `closeNvml` is for coarse-grained power management, under which an open card never sleeps. */
export function findRuntimePm(
  busId: string,
  unread: () => DriverDevice,
  closeNvml: () => void,
): RuntimePm {
  let mode: string | undefined;
  const readMode = () =>
    /^Runtime D3 status:\s*(\w.*)/m.exec(
      readText(`/proc/driver/nvidia/gpus/${busId}/power`) ?? '',
    )?.[1];
  return {
    folder: pciFolder(busId),
    delayMs: DELAY_MS,
    isKeptAwakeByJobs: true,
    // Tools that save power set `auto` on every device, even a card that the driver never idles.
    driverAllows: () => (mode ??= readMode())?.startsWith('Enabled') ?? true,
    letGo() {
      if (mode?.includes('coarse')) closeNvml();
    },
    unread,
  };
}
