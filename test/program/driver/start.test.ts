import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { loadFirst } from '../../../src/os/ffi/library.ts';
import { LIBRARY } from '../../support/compile.ts';
import { ERROR, fakeDriver } from '../../support/driver.ts';
import { run, scratchFolder } from '../../support/gpmtop.ts';

const hasRealDriver = !(loadFirst(['libnvidia-ml.so.1', 'libnvidia-ml.so']) instanceof Error);

async function expectRefusal(env: NodeJS.ProcessEnv, message: RegExp) {
  const { status, stdout, stderr } = await run([], { env });
  expect({ status, stdout }).toEqual({ status: 1, stdout: '' });
  expect(stderr).toMatch(/^gpmtop: .*--demo.*\n$/);
  expect(stderr).toMatch(message);
}

/** With no scenario the library answers as CUDA's stub does: the driver is not loaded. */
function stubNamed(name: string) {
  const folder = join(scratchFolder(), 'stubs');
  mkdirSync(folder);
  copyFileSync(LIBRARY, join(folder, name));
  return { LD_LIBRARY_PATH: folder };
}

describe.concurrent('a driver that does not start', () => {
  it.each([
    [ERROR.VERSION_MISMATCH, /versions differ.*Reboot/],
    [ERROR.DRIVER_NOT_LOADED, /not loaded.*modprobe nvidia/],
    [ERROR.NO_PERMISSION, /no permission.*\/dev\/nvidia/],
    [ERROR.UNKNOWN, /NVML error 999.*dmesg/],
  ])('gets its cause and remedy for status %d', async (status, message) => {
    await expectRefusal(fakeDriver({ gpus: [{}], faults: [{ does: { status } }] }).env, message);
  });

  it('is told from one with no GPUs', async () => {
    await expectRefusal(fakeDriver({ gpus: [] }).env, /reports no GPU/);
  });

  it("is told from CUDA's stub under the driver's name", async () => {
    await expectRefusal(stubNamed('libnvidia-ml.so.1'), /CUDA's stub.*stubs.*LD_LIBRARY_PATH/);
  });

  it.skipIf(hasRealDriver)("is told from CUDA's stub under its own name", async () => {
    await expectRefusal(stubNamed('libnvidia-ml.so'), /CUDA's stub/);
  });

  it.skipIf(hasRealDriver)('is told from a damaged library', async () => {
    const folder = scratchFolder();
    writeFileSync(join(folder, 'libnvidia-ml.so.1'), '');
    await expectRefusal({ LD_LIBRARY_PATH: folder }, /does not load.*Reinstall/);
  });

  it.skipIf(hasRealDriver)('is told from none at all', async () => {
    await expectRefusal({}, /no NVIDIA driver.*Install/);
  });
});
