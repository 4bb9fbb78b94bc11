import { basename } from 'node:path';
import type { CollectOptions, DriverDevice } from '../model/driver.ts';
import type { Fact } from '../model/frame.ts';
import type { Reading } from '../model/reading.ts';
import { isIntelIntegrated, listFolder, pciName, readText, sysfs } from '../os/sysfs.ts';

const MAKERS = { i915: 'Intel', xe: 'Intel', amdgpu: 'AMD' } as const;

/** A GPU, by what can be read of it while it sleeps. */
export interface DrmCard {
  driver: keyof typeof MAKERS;
  vendor: 'AMD' | 'Intel';
  pciBusId: string;
  /** Such as `1002:73bf`. */
  pciId: string;
  /** Its folder in /sys/class/drm, and the PCI device's. */
  folder: string;
  device: string;
}

/** Undefined for another driver's card, for a partition's, and for one that has gone. */
export function cardAt(folder: string): DrmCard | undefined {
  const device = `${folder}/device`;
  const uevent = readText(`${device}/uevent`) ?? '';
  const driver = /^DRIVER=(amdgpu|i915|xe)$/m.exec(uevent)?.[1] as DrmCard['driver'] | undefined;
  const pciBusId = /^PCI_SLOT_NAME=(.+)/m.exec(uevent)?.[1];
  const pciId = /^PCI_ID=(\w{4}:\w{4})$/m.exec(uevent)?.[1]?.toLowerCase() ?? 'unknown';
  if (!driver || !pciBusId) return undefined;
  return { driver, vendor: MAKERS[driver], pciBusId, pciId, folder, device };
}

/** Intel's come first and in Level Zero's order, so that no index hangs on its being installed. */
export function listCards(): DrmCard[] {
  const drm = sysfs('class/drm');
  const order = ({ vendor, pciBusId }: DrmCard) =>
    `${vendor === 'AMD' ? 2 : Number(isIntelIntegrated(pciBusId))}${pciBusId.padStart(16, '0')}`;
  return listFolder(drm)
    .filter((name) => /^card\d+$/.test(name))
    .flatMap((name) => cardAt(`${drm}/${name}`) ?? [])
    .sort((a, b) => (order(a) < order(b) ? -1 : 1));
}

/** AMD's driver for cards from before about 2015 tells nothing of their load. */
export const hasRadeonDriver = () =>
  listFolder(sysfs('class/drm')).some((name) =>
    /^DRIVER=radeon$/m.test(readText(sysfs(`class/drm/${name}/device/uevent`)) ?? ''),
  );

/** The names of its files in /dev/dri. */
export const listNodes = ({ folder, device }: DrmCard) => [
  basename(folder),
  ...listFolder(`${device}/drm`),
];

export function findHwmon({ device }: DrmCard): string {
  return `${device}/hwmon/${listFolder(`${device}/hwmon`)[0] ?? 'absent'}`;
}

/** libdrm tells the boards of one chip apart by their revision. */
function boardName({ device }: DrmCard, chip: string): string | undefined {
  const revision = /^0x(\w\w)$/.exec(readText(`${device}/revision`) ?? '')?.[1];
  const entry = new RegExp(`^${chip},\\s*${revision ?? 'none'},\\s*(.+)`, 'im');
  return entry.exec(readText('/usr/share/libdrm/amdgpu.ids') ?? '')?.[1];
}

export function readName(card: DrmCard): string {
  const [maker = '', chip = 'none'] = card.pciId.split(':');
  const product = readText(`${card.device}/product_name`);
  if (product) return product;
  return (
    (card.vendor === 'AMD' ? boardName(card, chip) : undefined) ??
    `${card.vendor} ${pciName(maker, chip) ?? `GPU ${card.pciId}`}`
  );
}

/** As ROCm writes it. */
export const uuidFrom = (id: bigint) => (id ? `GPU-${id.toString(16).padStart(16, '0')}` : null);

export function readUuid({ device }: DrmCard): string | null {
  const id = readText(`${device}/unique_id`) ?? '';
  return /^[\da-f]{1,16}$/.test(id) ? uuidFrom(BigInt(`0x${id}`)) : null;
}

/** The files of one kernel driver, for one card. A new one has no counts to go on from. */
export interface Reader {
  /** Its memory is the host's. */
  readonly isIntegrated: boolean;
  /** Takes the readings that change within a window, and gives the core clock. */
  step(): Reading;
  read(nowMs: number, collect: CollectOptions): Partial<DriverDevice>;
  /** What `details` and `doctor` show beyond a frame's readings. */
  facts(): Fact[];
}
