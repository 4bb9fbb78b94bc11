import { hostname } from 'node:os';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { describe, expect, it } from 'vitest';
import { frameJsonSchema } from '../../../scripts/schema.ts';
import { GIB, fakeDriver } from '../../support/driver.ts';
import { run } from '../../support/gpmtop.ts';
import { manyProcesses } from '../driver/logging.ts';
import { MACHINE, onMachine, words } from './machine.ts';

const cellsOf = (table: string) => table.split('\n').map((row) => row.trim().split(/ {2,}/));

describe.concurrent('gpmtop metrics', () => {
  it('has a table for each GPU and slice, with the metrics asked for', async () => {
    const { stdout } = await onMachine('metrics --interval 400 --metrics sm_util,10,100');
    const tables = stdout.trim().split('\n\n').map(cellsOf);
    expect(tables[0]).toEqual([
      ['GPU 0: Fake H100'],
      ['ID', 'NAME', 'RAW', 'CORRECTED', 'UNIT', 'STATUS'],
      ['2', 'SM_UTIL', '40.00', '40.00', '%', 'ok'],
      ['10', 'DRAM_BW_UTIL', '12.00', '-', '%', 'ok'],
      ['100', 'C2C_TOTAL_TX_PER_SEC', '-', '-', 'MiB/s', 'not supported'],
      ['2002', 'SM_UTIL_OF_PEAK', '-', '30.00', '%', 'ok'],
      ['3000', 'SM_CLOCK_EFFECTIVE', '-', '1485.00', 'MHz', 'ok'],
      ['3001', 'CLOCK_IS_UPPER_BOUND', '-', expect.stringMatching(/^[01]/), '#', 'ok'],
    ]);
    expect(tables.map((table) => table[2][2])).toEqual(['40.00', '20.00', '15.00', '75.00']);
  });

  it('lists the catalogue with no driver', async () => {
    const rows = cellsOf((await run(['metrics', '--list'])).stdout);
    expect(rows).toContainEqual([
      '20',
      'PCIE_TX_PER_SEC',
      'MiB/s',
      'no',
      expect.stringMatching(/sent/),
    ]);
    expect(rows.length).toBeGreaterThan(150);
  });
});

describe.concurrent('gpmtop snapshot', () => {
  it('is one frame that its JSON Schema accepts', async () => {
    const frame = JSON.parse((await onMachine('snapshot --interval 400')).stdout);
    const isFrame = new Ajv2020({ strict: false }).compile(frameJsonSchema());
    expect(isFrame(frame), JSON.stringify(isFrame.errors)).toBe(true);
    expect(isFrame({ ...frame, durationMs: 'long' })).toBe(false);
    expect(frame.devices[0].gpm.raw.SM_UTIL).toBe(40);
  });

  it("has cudamemstat's shape and spacing, without the keys of unknown values", async () => {
    const { stdout } = await onMachine('snapshot --format cudamemstat');
    const { time } = JSON.parse(stdout);
    expect(Math.abs(time - Date.now() / 1000)).toBeLessThan(100);
    expect(stdout).toBe(
      `{"hostname": "${hostname()}", "cuda_version": 13000, "time": ${time}, "gpu": [` +
        `{"device": 0, "memused": ${2 * GIB}, "memtotal": 85520809984, "gpuutil": 80, "memutil": 12, ` +
        `"proc": [{"pid": ${process.pid}, "uid": ${process.getuid()}, "memused": ${GIB}}]}, ` +
        `{"device": 1, "memused": 554500096, "memtotal": 85520809984, "proc": []}]}\n`,
    );
  });

  it('lists every process for cudamemstat', async () => {
    const processes = manyProcesses(100);
    const { stdout } = await run(
      words('snapshot --format cudamemstat'),
      fakeDriver({ gpus: [{ processes }] }),
    );
    expect(JSON.parse(stdout).gpu[0].proc).toEqual(
      processes.map(({ pid, memory }) => ({ pid, memused: memory })),
    );
  });
});

describe.concurrent("sysmon's views", () => {
  it.each(['processes', '-p', '--processes'])('%s', async (line) => {
    const lines = (await onMachine(line)).stdout.split('\n');
    expect(lines.slice(0, 8)).toEqual([
      '='.repeat(85),
      'GPU 0: Fake H100    PCI Bus: 0000:1a:00.0',
      'Vendor: NVIDIA    Driver Version: 580.178.04    Subdevices: 0',
      expect.stringMatching(/^SM Count: 132 .*: 9\.0 .*ECC: on .*3352\.3 .*\(MB\): 81559\.0$/),
      'Core Frequency(MHz): 1485.0 of 1980.0    Core Temperature(C): 41.0',
      '='.repeat(85),
      'Running Processes: 1',
      '     PID,  Device Memory Used(MB),  Shared Memory Used(MB),  GPU Engines, Executable',
    ]);
    const cells = lines[8].split(',').map((cell) => cell.trim());
    expect(cells.slice(0, 4)).toEqual([String(process.pid), '1024.0', 'unknown', 'COMPUTE']);
    expect(lines).toContain('Running Processes: 0');
  });

  it.each(['list', '-l', '--list'])('%s', async (line) => {
    expect((await onMachine(line)).stdout.split('\n')).toEqual([
      'Driver #0: API Version 13.0',
      '-- Device #0: Fake H100',
      '-- Device #1: Fake H100',
      '---- Subdevice #0: Fake H100 MIG 1g.10gb',
      '---- Subdevice #1: Fake H100 MIG 1c.2g.20gb',
      '',
    ]);
  });

  it.each(['details', '-d', '--details'])('%s', async (line) => {
    const lines = (await onMachine(line)).stdout.split('\n');
    const queryValues = (label: string) =>
      lines.filter((each) => each.startsWith(`${label},`)).map((each) => each.slice(40));
    expect(queryValues('PCI Bus')).toEqual(['0000:1a:00.0', '0000:1b:00.0']);
    expect(queryValues('Memory Total Size(MB)')).toEqual([
      '81559.0',
      '81559.0',
      '10240.0',
      '20480.0',
    ]);
    expect(queryValues('Fan Speed(%)')).toEqual(['unknown', 'unknown']);
  });
});

describe.concurrent('one reading', () => {
  it.each(['processes', 'list', 'details', 'snapshot --format cudamemstat'])(
    'waits for no window in `%s`',
    async (line) => {
      const driver = fakeDriver({ ...MACHINE, journal: true });
      expect((await run(words(line), driver)).status).toBe(0);
      expect(driver.journal().evaluations).toEqual([]);
    },
  );

  it('is what plain gpmtop prints with no terminal', async () => {
    const { status, stdout } = await onMachine('');
    expect(status).toBe(0);
    expect(stdout).toMatch(
      /^0 +Fake H100 +40\.0 +40\.0 +80 +2\.0G\/79\.6G +1485 +135\/700 +41 +ok +<?=?19 +12 +under-filled 30%, starved 20%$/m,
    );
    expect(stdout).toMatch(/^1:5\.1 +1c\.2g\.20gb +75\.0 +75\.0 /m);
    expect(stdout).toMatch(new RegExp(`^0 +${process.pid} +\\S+ +1\\.0G +33 `, 'm'));
  });
});

describe.concurrent('gpmtop doctor', () => {
  it('names the library, the driver and what each GPU can do', async () => {
    const { status, stdout } = await onMachine('doctor');
    expect(status).toBe(0);
    expect(stdout).toMatch(/fake\/libnvidia-ml\.so\.1\n.*580\.178\.04/);
    expect(stdout).toMatch(
      /GPM works; streaming is off[^]*MIG is on, with 2 slices[^]*PID namespace/,
    );
  });

  it.each([
    { gpu: { steady: 50, streaming: 'zeros' }, status: 1, advice: 'nvidia-smi gpm -s 1 -i 1' },
    { gpu: { state: 'lost' }, status: 1, advice: 'nvidia-smi --gpu-reset -i 1' },
    { gpu: { state: 'no-access' }, status: 0, advice: 'srun --gpus' },
    { gpu: { gpm: false }, status: 0, advice: 'Hopper' },
    { gpu: { slices: [] }, status: 1, advice: 'nvidia-smi mig -i 1' },
  ])('advises $advice', async ({ gpu, status, advice }) => {
    const result = await run(['doctor'], fakeDriver({ gpus: [{ steady: 10 }, gpu] }));
    expect(result.stdout).toContain(advice);
    expect(result.status).toBe(status);
  });
});
