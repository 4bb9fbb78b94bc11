import { plural } from '../base/text.ts';
import { isKnown } from '../model/reading.ts';
import { note, ok, type Diagnosis, type Examined, type Vendor } from '../model/vendor.ts';
import { hasRadeonDriver, listCards } from './cards.ts';
import { visibleOnly } from './visible.ts';

export const NO_GPM = "GPM metrics are NVIDIA's";

/** Of an Intel card, Level Zero's vendor says the rest. */
export function diagnose({ device, details }: Examined): Diagnosis[] {
  const fact = (wanted: string) => details?.facts.find(({ label }) => label === wanted)?.value;
  const [isAmd, driver] = [device.vendor === 'AMD', fact('Kernel Driver')];
  const isRead = fact('Integrated') !== undefined;
  const findings = [
    driver && ok(`read from the files of the kernel's ${driver} driver, with no library`),
    isAmd && note(NO_GPM),
    device.isUtilizationUpperBound &&
      note(
        'utilization is the share of time awake, an upper bound',
        'install Level Zero (libze1 and libze-intel-gpu1), and run gpmtop as root',
      ),
    isAmd &&
      isRead &&
      !fact('Metrics Table') &&
      note('no gpu_metrics of a known version, so no throttle reasons'),
    isAmd &&
      fact('Integrated') === 'yes' &&
      note("an APU: its memory is VRAM and GTT together, and its power includes the CPU's"),
    isAmd &&
      device.slices.length > 0 &&
      note(
        `partitioned, with ${plural(device.slices.length, 'slice')} visible; the sensors are the whole card's`,
      ),
    driver &&
      isKnown(device.processes) &&
      process.geteuid?.() !== 0 &&
      note(`other users' processes are hidden${isAmd ? ', but for ROCm jobs' : ''}`, 'sudo gpmtop'),
  ];
  return findings.flatMap((finding) => (typeof finding === 'object' && finding) || []);
}

export const drm: Vendor = {
  name: 'sysfs',
  fallbackFor: ['AMD', 'Intel'],
  isWorthTrying: () => listCards().length > 0 || hasRadeonDriver(),
  countGpus: () => listCards().length || Number(hasRadeonDriver()),
  importDriver: () => import('./source.ts'),
  whyNoGpm: () => `${NO_GPM}.`,
  diagnose,
  visibleOnly,
  brand: /^(AMD|Intel) /,
};
