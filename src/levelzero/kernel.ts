import { existsSync } from 'node:fs';
import { listFolder, readText, sysfs } from '../os/sysfs.ts';

const INTEL_PCI_ID = '0x8086';

/** Each GPU has one render node. */
export function countIntelGpus(drm = sysfs('class/drm')): number {
  return listFolder(drm).filter(
    (node) =>
      node.startsWith('renderD') && readText(`${drm}/${node}/device/vendor`) === INTEL_PCI_ID,
  ).length;
}

/** Whether the kernel's driver for the card at this PCI address is xe, and not i915. */
export function isOnXe(busId: string | null): boolean {
  return busId !== null && existsSync(sysfs(`bus/pci/drivers/xe/${busId}`));
}
