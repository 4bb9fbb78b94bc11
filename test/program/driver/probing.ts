import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { DriverDevice, CollectOptions } from '../../../src/model/driver.ts';
import type { FakeDriver } from '../../support/driver.ts';

const SCRIPT = `
  const { openSource } = await import(process.argv[1]);
  const { setTimeout: sleep } = await import('node:timers/promises');
  const probe = openSource().open(0);
  const devices = [];
  for (const extras of JSON.parse(process.argv[2])) {
    for (let left = devices.length ? 4 : 0; left >= 0; left--) {
      if (devices.length) await sleep(30);
      probe.step(performance.now(), left === 0);
    }
    devices.push(probe.read(extras));
  }
  console.log(JSON.stringify(devices));
`;

/** GPU 0 at an instant, and then over a short window for each further set of extras. */
export async function probed(
  { env }: FakeDriver,
  ...windows: CollectOptions[]
): Promise<DriverDevice[]> {
  const source = new URL('../../../src/nvml/source.ts', import.meta.url).href;
  const args = ['--import', 'tsx', '--input-type=module', '-e', SCRIPT, source];
  const { stdout } = await promisify(execFile)('node', [...args, JSON.stringify(windows)], {
    env: { ...process.env, ...env },
  });
  return JSON.parse(stdout);
}
