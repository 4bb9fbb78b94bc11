// The kernel answers all of these from its own records, so none wakes the device.
import { readdirSync, readFileSync } from 'node:fs';

/** The names in a folder of the kernel's, which is absent where it has nothing to list. */
export function listFolder(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

export const sysfs = (path: string) => `${process.env.GPMTOP_SYSFS ?? '/sys'}/${path}`;

/** A small file of the kernel's, which may be absent or refuse to be read. */
export function readText(path: string): string | undefined {
  try {
    return readFileSync(path, 'utf8').trim();
  } catch {
    return undefined;
  }
}

export const pciFolder = (busId: string) => sysfs(`bus/pci/devices/${busId}`);

/** The addresses of the devices that a kernel driver has, in order. */
export const listBusIds = (driver: string) =>
  listFolder(sysfs(`bus/pci/drivers/${driver}`))
    .filter((name) => /^\w+:\w\w:\w\w\.\d$/.test(name))
    .sort();

/** Intel's integrated GPU is always at this address, and its virtual functions follow it. */
export const isIntelIntegrated = (busId: string) => busId.startsWith('0000:00:02.');

const PCI_IDS = ['/usr/share/hwdata/pci.ids', '/usr/share/misc/pci.ids', '/usr/share/pci.ids'];

/** A chip's name in the system's list, by ids of four lower-case hex digits. */
export function pciName(vendor: string, device: string): string | undefined {
  const entry = new RegExp(`^${vendor} .*\\n(?:[\\t#].*\\n)*?\\t${device} +(.+)`, 'm');
  for (const path of PCI_IDS) {
    const name = entry.exec(readText(path) ?? '')?.[1];
    if (name) return name;
  }
  return undefined;
}

export const isSuspended = (device: string) =>
  /^suspend(ed|ing)$/.test(readText(`${device}/power/runtime_status`) ?? '');

/** Whether the kernel powers the device down once nothing uses it. */
export const maySuspend = (device: string) =>
  readText(`${device}/power/control`) === 'auto' &&
  readText(`${device}/power/runtime_status`) !== 'unsupported';

/** For how long it must go unused first. Negative means for ever. */
export function suspendDelayMs(device: string): number | undefined {
  const delayMs = parseInt(readText(`${device}/power/autosuspend_delay_ms`) ?? '');
  return Number.isNaN(delayMs) ? undefined : delayMs;
}

export function lightsADisplay(device: string): boolean {
  return listFolder(`${device}/drm`).some((card) =>
    listFolder(`${device}/drm/${card}`)
      .filter((name) => name.startsWith(`${card}-`))
      .map((name) => `${device}/drm/${card}/${name}`)
      .some(
        (port) => readText(`${port}/enabled`) === 'enabled' && readText(`${port}/dpms`) !== 'Off',
      ),
  );
}
