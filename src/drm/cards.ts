import { basename } from 'node:path';
import type { DriverDevice, Extras } from '../model/driver.ts';
import type { Fact } from '../model/frame.ts';
import type { Reading } from '../model/reading.ts';
import { entriesOf, isIntelIntegrated, pciName, sysfs, textOf } from '../os/sysfs.ts';

const MAKERS = { i915: 'Intel', xe: 'Intel', amdgpu: 'AMD' } as const;

/** A GPU, by what can be read of it while it sleeps. */
export interface Card {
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
export function cardAt(folder: string): Card | undefined {
  const device = `${folder}/device`;
  const uevent = textOf(`${device}/uevent`) ?? '';
  const driver = /^DRIVER=(amdgpu|i915|xe)$/m.exec(uevent)?.[1] as Card['driver'] | undefined;
  const pciBusId = /^PCI_SLOT_NAME=(.+)/m.exec(uevent)?.[1];
  const pciId = /^PCI_ID=(\w{4}:\w{4})$/m.exec(uevent)?.[1]?.toLowerCase() ?? 'unknown';
  if (!driver || !pciBusId) return undefined;
  return { driver, vendor: MAKERS[driver], pciBusId, pciId, folder, device };
}

/** Intel's come first and in Level Zero's order, so that no index hangs on its being installed. */
export function listCards(): Card[] {
  const drm = sysfs('class/drm');
  const order = ({ vendor, pciBusId }: Card) =>
    `${vendor === 'AMD' ? 2 : Number(isIntelIntegrated(pciBusId))}${pciBusId.padStart(16, '0')}`;
  return entriesOf(drm)
    .filter((name) => /^card\d+$/.test(name))
    .flatMap((name) => cardAt(`${drm}/${name}`) ?? [])
    .sort((a, b) => (order(a) < order(b) ? -1 : 1));
}

/** The names of its files in /dev/dri. */
export const nodesOf = ({ folder, device }: Card) => [
  basename(folder),
  ...entriesOf(`${device}/drm`),
];

export function hwmonOf({ device }: Card): string {
  return `${device}/hwmon/${entriesOf(`${device}/hwmon`)[0] ?? 'absent'}`;
}

/** libdrm tells the boards of one chip apart by their revision. */
function boardName({ device }: Card, chip: string): string | undefined {
  const revision = /^0x(\w\w)$/.exec(textOf(`${device}/revision`) ?? '')?.[1];
  const entry = new RegExp(`^${chip},\\s*${revision ?? 'none'},\\s*(.+)`, 'im');
  return entry.exec(textOf('/usr/share/libdrm/amdgpu.ids') ?? '')?.[1];
}

export function nameOf(card: Card): string {
  const [maker = '', chip = 'none'] = card.pciId.split(':');
  const product = textOf(`${card.device}/product_name`);
  if (product) return product;
  return (
    (card.vendor === 'AMD' ? boardName(card, chip) : undefined) ??
    `${card.vendor} ${pciName(maker, chip) ?? `GPU ${card.pciId}`}`
  );
}

/** As ROCm writes it. */
export const uuidFrom = (id: bigint) => (id ? `GPU-${id.toString(16).padStart(16, '0')}` : null);

export function uuidOf({ device }: Card): string | null {
  const id = textOf(`${device}/unique_id`) ?? '';
  return /^[\da-f]{1,16}$/.test(id) ? uuidFrom(BigInt(`0x${id}`)) : null;
}

/** The files of one kernel driver, for one card. A new one has no counts to go on from. */
export interface Reader {
  /** Its memory is the host's. */
  readonly isIntegrated: boolean;
  /** Takes the readings that change within a window, and gives the core clock. */
  step(): Reading;
  read(nowMs: number, extras: Extras): Partial<DriverDevice>;
  /** What `details` and `doctor` show beyond a frame's readings. */
  facts(): Fact[];
}
