import { note, type Vendor } from '../model/vendor.ts';
import { countIntelGpus } from './kernel.ts';

const NO_GPM = "GPM metrics are NVIDIA's";

export const intel: Vendor = {
  name: 'Intel',
  isWorthTrying: () => Boolean(process.env.ZE_ENABLE_ALT_DRIVERS) || countIntelGpus() > 0,
  countGpus: countIntelGpus,
  importDriver: () => import('./source.ts'),
  whyNoGpm: () => `${NO_GPM}.`,
  diagnose: () => [note(NO_GPM)],
  brand: /^Intel\(R\) /,
};
