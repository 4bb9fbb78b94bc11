import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { findXids, readKernelLog } from '../../../src/nvml/kernel-log.ts';
import { scratchFolder } from '../../support/gpmtop.ts';

const LOG = [
  '4,1,1000,-;NVRM: Xid (PCI:0000:3b:00): 48, pid=1, before the driver was reloaded',
  '4,2,2000,-;NVRM: loading NVIDIA UNIX x86_64 Kernel Module',
  '4,3,3000,-;NVRM: Xid (PCI:0000:3b:00): 13, pid=7, name=python',
  '4,4,4000,-;NVRM: Xid (PCI:0000:5e:00): 79, of another GPU',
  '4,5,5000,-;NVRM: Xid (PCI:0000:3b:00 GPU-I:01): 175, pid=7',
  '4,6,6000,-;NVRM: Xid (PCI:0000:3b:00): 13, pid=8',
  '6,7,7000,-;some program: NVRM: Xid (PCI:0000:3b:00): 79',
].join('\n');

it("finds a GPU's own Xids since the driver was loaded", () => {
  const path = join(scratchFolder(), 'kmsg');
  writeFileSync(path, LOG);
  expect(findXids(readKernelLog(path).text, '0000:3B:00.0')).toMatchObject([
    { code: 175, count: 1, isDeviceFault: true },
    { code: 13, count: 2, isDeviceFault: false },
  ]);
});

it('does not take a log that cannot be read for a clean one', () => {
  expect(readKernelLog(join(scratchFolder(), 'absent'))).toBe('unsupported');
});
