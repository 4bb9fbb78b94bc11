import { drm } from './drm/vendor.ts';
import { intel } from './levelzero/vendor.ts';
import type { Vendor } from './model/vendor.ts';
import { nvidia } from './nvml/vendor.ts';

/** In the order that their GPUs are numbered. */
export const VENDORS: readonly Vendor[] = [nvidia, intel, drm];

/** All that read a vendor's cards. A recording or another host may name one that this build lacks. */
export const vendorsFor = (name: string): Vendor[] =>
  VENDORS.filter((vendor) => vendor.name === name || vendor.fallbackFor?.includes(name));

export const vendorNamed = (name: string): Vendor | undefined => vendorsFor(name)[0];
