import { describe, expect, test } from 'vitest';
import { processesOn, targetLabel, listTargets } from '../../src/model/frame.ts';
import { fakeDriver } from '../support/driver.ts';
import { jsonLines, run } from '../support/gpmtop.ts';
import { openTerminal } from '../support/terminal.ts';

const slices = [1, 2].map((n) => ({ gpuInstanceId: n, processes: [{ pid: 5_000_000 + n }] }));
const machine = (list: string | undefined, more = {}) => ({
  env: {
    ...fakeDriver({ gpus: [{ state: 'no-access' }, {}, { name: 'Other' }, { slices }] }).env,
    CUDA_VISIBLE_DEVICES: list,
    CUDA_DEVICE_ORDER: 'PCI_BUS_ID',
    ...more,
  },
});
const SNAPSHOT = ['snapshot', '--visible', '--interval', '200'];

describe.concurrent('--visible', () => {
  test.for([
    [undefined, '0 1 2 3 3:1.0 3:2.0', ''],
    // CUDA does not count the GPU that is withheld.
    ['1,0', '1 2', ''],
    ['0,-1,1', '1', 'ends at "-1"'],
    ['GPU-00000003,GPU-0,0', '3 3:1.0 3:2.0', 'ends at "GPU-0"'],
    ['0,GPU-00000002', '1', 'not of the same kind'],
    ['GPU-00000002,0', '2', 'not of the same kind'],
    ['+1gpu', '2', ''],
    ['2', '3 3:1.0', 'first slice'],
    ['MIG-00000003-0002', '3 3:2.0', ''],
    ['MIG-GPU-00000003/1/0', '3 3:1.0', ''],
  ] as const)('with %j shows %s', async ([list, labels, note]) => {
    const { stdout, stderr } = await run(SNAPSHOT, machine(list));
    const { devices } = jsonLines(stdout)[0];
    const shown = devices.flatMap(listTargets);
    expect(shown.map(({ device, slice }) => targetLabel(device.index, slice)).join(' ')).toBe(
      labels,
    );
    expect(devices.flatMap((device) => processesOn(device))).toHaveLength(
      shown.filter(({ slice }) => slice).length,
    );
    expect(stderr).toEqual(note && expect.stringContaining(note));
  });

  test.for(['', '-1', '7,0'])('with %j has nothing to show', async (list) => {
    expect(await run(SNAPSHOT, machine(list))).toMatchObject({
      status: 1,
      stderr: `gpmtop: CUDA_VISIBLE_DEVICES="${list}" leaves no GPU visible\n`,
    });
  });

  test('with a GPU named twice has nothing to show', async () => {
    const { status, stderr } = await run(SNAPSHOT, machine('0,1,0'));
    expect([status, stderr]).toEqual([1, expect.stringContaining('names a GPU twice')]);
  });

  test("says on the screen that CUDA's order may differ", async (t) => {
    const term = await openTerminal(['--visible'], machine('1', { CUDA_DEVICE_ORDER: undefined }));
    t.onTestFinished(() => void term.quit());
    await term.waitFor(/Other[^]*CUDA_DEVICE_ORDER=PCI_BUS_ID/);
    expect(term.text()).not.toContain('Fake');
  });
});
