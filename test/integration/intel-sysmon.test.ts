import { beforeAll, describe, expect, test } from 'vitest';
import { run } from '../support/gpmtop.ts';
import {
  compileIntelDriver,
  fakeIntelDriver,
  type Condition,
  type Loader,
} from '../support/intel.ts';

beforeAll(compileIntelDriver);

const RULE = '='.repeat(85);
const CARD = 'Intel(R) Data Center GPU Max 1550';
const INTEGRATED = 'Intel(R) Iris(R) Plus Graphics 655 [0x3ea5]';

async function print(args: string[], loader: Loader, ...conditions: Condition[]) {
  const { status, stdout, stderr } = await run(args, fakeIntelDriver(loader, conditions));
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  return stdout;
}

const line = (label: string, value: string) => `${`${label},`.padEnd(40)}${value}\n`;

describe.each(['debian', 'conda-forge'] as const)("through %s's loader", (loader) => {
  test("processes has sysmon's layout", async () => {
    expect(await print(['-p'], loader)).toBe(`${RULE}
GPU 0: ${INTEGRATED}    PCI Bus: 0000:00:02.0
Vendor: Intel(R) Corporation    Driver Version: 1.3.26241    Subdevices: 0
EU Count: 48    Threads Per EU: 7    EU SIMD Width: 8    Total Memory(MB): 24576.0
Core Frequency(MHz): 300.0 of 1200.0    Core Temperature(C): 36.0
${RULE}
Running Processes: 0
${RULE}
GPU 1: ${CARD}    PCI Bus: 0000:3a:00.0
Vendor: Intel(R) Corporation    Driver Version: 1.3.26241    Subdevices: 2
EU Count: 1024    Threads Per EU: 8    EU SIMD Width: 16    Total Memory(MB): 122880.0
Core Frequency(MHz): 1500.0 of 1600.0    Core Temperature(C): 61.0
${RULE}
Running Processes: 1
     PID,  Device Memory Used(MB),  Shared Memory Used(MB),       GPU Engines, Executable
${String(process.pid).padStart(8)},                   770.0,                    12.0, COMPUTE;MEDIA;DMA, ${process.argv0}
`);
  });

  test('list has the GPUs and their subdevices, and no NPU', async () => {
    expect(await print(['-l'], loader)).toBe(`Driver #0: API Version 1.3
-- Device #0: ${INTEGRATED}
-- Device #1: ${CARD}
---- Subdevice #0: ${CARD}
---- Subdevice #1: ${CARD}
`);
  });

  test("details has every one of sysmon's fields", async () => {
    await expect(await print(['-d'], loader)).toMatchFileSnapshot('../fake/levelzero/details.txt');
  });

  test('an ordinary user is told what needs root', async () => {
    expect(await print(['-p'], loader, 'user')).toContain('Core Temperature(C): needs root\n');
    expect(await print(['-d'], loader, 'user')).toContain(
      line('Memory Temperature(C)', 'needs root'),
    );
    const doctor = await print(['doctor'], loader, 'user');
    expect(doctor).toContain('needs root: utilization, temperature\n');
    expect(doctor).toContain('Intel driver 1.3.26241, API 1.3\n');
    expect(await print(['doctor'], loader)).not.toContain('needs root');
  });

  test('a driver from before zesInit works', async () => {
    const details = await print(['-d'], loader, 'old-driver');
    expect(details).toContain(line('Timer Resolution(ns)', '80'));
    expect(details).toContain(line('Core Temperature(C)', '36'));
  });

  test("the user's own Level Zero settings hide nothing", async () => {
    const env = { ZES_ENABLE_SYSMAN: '1', ZE_AFFINITY_MASK: '0', ZE_FLAT_DEVICE_HIERARCHY: 'FLAT' };
    const { stdout } = await run(['-p'], fakeIntelDriver(loader, [], env));
    expect(stdout).toBe(await print(['-p'], loader));
  });
});

test('after zesInit, a core API that does not start costs only its own facts', async () => {
  const page = await print(['-p'], 'conda-forge', `core_init=${0x78000001}`);
  expect(page).toContain(`GPU 1: ${CARD}`);
  expect(page).toContain('EU SIMD Width: unknown');
  expect(page).toContain('Core Frequency(MHz): 1500.0 of 1600.0');
});

test('a process that starts while the list is read is listed', async () => {
  expect(await print(['-p'], 'debian', 'late')).toMatch(
    /^99999999, +1\.0, +0\.0, +UNKNOWN, unknown$/m,
  );
});

test('a clock that the driver does not know is not passed off as the lowest', async () => {
  expect(await print(['-p'], 'debian', 'no-clock')).toContain('unknown of 1600.0');
});

test('a list of processes that needs root is not an empty one', async () => {
  expect(await print(['-p'], 'debian', `processes=${0x70010000}`)).toContain(
    'Running Processes: needs root\n',
  );
});
