import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { expect, it, onTestFinished } from 'vitest';
import { REPORT_FD } from '../../../src/model/sampler-protocol.ts';
import { fakeDriver } from '../../support/driver.ts';

it("keeps a steady load's power and throttling in the long window that its end cuts short", async () => {
  const driver = fakeDriver({
    gpus: [
      { steady: 90, clockMhz: 1500, powerWatts: 700, clockEventMask: 4 },
      { slices: [{ gpuInstanceId: 1, steady: 20 }] },
    ],
  });
  const settings = JSON.stringify({ vendor: 'NVIDIA', intervalMs: 1000, adaptive: true });
  const sampler = spawn('node', ['dist/sampler.js', settings], {
    env: { ...process.env, ...driver.env },
    stdio: ['pipe', 'ignore', 'inherit', 'pipe'],
  });
  onTestFinished(() => void sampler.kill('SIGKILL'));

  const idle = { steady: 0, clockMhz: 1980, powerWatts: 100, clockEventMask: 0 };
  let steady;
  for await (const line of createInterface(sampler.stdio[REPORT_FD])) {
    const frame = line && JSON.parse(line);
    if (!frame) continue;
    if (steady) {
      const [{ powerWatts, throttleReasons }] = frame.devices;
      const seconds = Math.round(frame.durationMs / 1000);
      expect(powerWatts).toBeCloseTo((700 * (seconds - 1) + 100) / seconds, -2);
      expect(throttleReasons).toEqual(['power-cap']);
      break;
    }
    if (frame.durationMs < 4500) continue;
    steady = frame;
    setTimeout(() => driver.updateGpu(0, idle), 2300);
  }
  expect(steady.devices[0].gpm.corrected.SM_UTIL).toBeCloseTo(90, 3);
  expect(steady.devices[1].slices[0].gpm.corrected.SM_UTIL).toBeCloseTo(20, 3);
});
