import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { GIB, fakeDriver } from '../../support/driver.ts';
import { childrenOf, jsonLines, run, start, until } from '../../support/gpmtop.ts';
import { csvOf, MACHINE, onMachine, scratchFile, words } from './machine.ts';

const ONE_WINDOW = 'log --interval 400 --duration 0.4';

describe.concurrent('the CSV', () => {
  it("has the original's columns and metrics, and then gpmtop's", async () => {
    const { stdout } = await onMachine(`${ONE_WINDOW} --gpu 0`);
    expect(stdout.split('\n')[0]).toBe(
      'timestamp,device_id,device_name,gpu_instance_id,compute_instance_id,metric_id,metric_name,value,unit',
    );
    const rows = csvOf(stdout);
    expect(rows.map((row) => Number(row.metric_id))).toEqual([
      ...[1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13, 20, 21],
      ...[1002, 1003, 1004, 1005, 1006, 1007, 1009, 1011, 1012, 1013, 2002, 3000, 3001],
    ]);
    expect(
      Object.fromEntries(rows.map((row) => [row.metric_name, row.value + row.unit])),
    ).toMatchObject({
      GRAPHICS_UTIL: '80.00%',
      SM_UTIL: '40.00%',
      PCIE_TX_PER_SEC: '9.00MiB/s',
      ANY_TENSOR_UTIL_CORRECTED: '25.00%',
      SM_UTIL_OF_PEAK: '30.00%',
      SM_CLOCK_EFFECTIVE: '1485.00MHz',
    });
  });

  it("gives each row its own GPU's and slice's ids", async () => {
    const rows = csvOf((await onMachine(`${ONE_WINDOW} --metrics 3`)).stdout)
      .filter((row) => row.metric_id === '3')
      .map((row) => [row.device_id, row.gpu_instance_id, row.compute_instance_id, row.value]);
    expect(rows).toEqual([
      ['0', '', '', '20.00'],
      ['1', '', '', '10.00'],
      ['1', '3', '0', '7.50'],
      ['1', '5', '1', '37.50'],
    ]);
  });

  it('stamps a window once, in local time', async () => {
    const env = { ...fakeDriver(MACHINE).env, TZ: 'Asia/Kolkata' };
    const rows = csvOf((await run(words(ONE_WINDOW), { env })).stdout);
    const stamps = [...new Set(rows.map((row) => row.timestamp))];
    expect(stamps).toEqual([expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}$/)]);
    expect(Math.abs(Date.parse(`${stamps[0]}+05:30`) - Date.now())).toBeLessThan(100_000);
  });

  it('keeps awkward names whole, and formulas inert', async () => {
    const awkward = ['a,b', 'say "hi"', 'two\nlines', 'carriage\rreturn'];
    const formulas = ['=1+1', '+1', '-1', '@SUM(A1)'];
    const driver = fakeDriver({ gpus: [...awkward, ...formulas].map((name) => ({ name })) });
    const csv = await run(words(`${ONE_WINDOW} --metrics 1`), driver);
    expect(csvOf(csv.stdout).map((row) => row.device_name)).toEqual([
      ...awkward,
      ...formulas.map((formula) => `'${formula}`),
    ]);
    const [frame] = jsonLines((await run(words(`${ONE_WINDOW} --format jsonl`), driver)).stdout);
    expect(frame.devices.map(({ name }) => name)).toEqual([...awkward, ...formulas]);
  });

  it("takes the original's command line", async () => {
    const path = scratchFile('out.csv');
    const result = await onMachine('--interval 500 --duration 2 --binary ./reader --output', path);
    expect(result).toMatchObject({ status: 0, stdout: '' });
    expect(result.stderr).toContain('--binary is not needed');
    const windows = new Set(csvOf(readFileSync(path, 'utf8')).map((row) => row.timestamp));
    // A stall on a busy machine joins two windows.
    expect(windows.size).toBeOneOf([3, 4]);
  });
});

describe.concurrent('the other streams', () => {
  it('has windows with no gap', async () => {
    const driver = fakeDriver({ gpus: [{ steady: 50 }], journal: true });
    const args = words('log --format jsonl --interval 300 --duration 2');
    const frames = jsonLines((await run(args, driver)).stdout);
    expect(frames.map(({ sequence }) => sequence)).toEqual(frames.map((_, n) => n + 1));

    const pairs = driver.journal().evaluations.filter(({ id }) => id === 1);
    expect(pairs.slice(1).map((pair) => pair.olderRow)).toEqual(
      pairs.slice(0, -1).map((pair) => pair.newerRow),
    );
  });

  it('is back on its beat after a window that ends late', async () => {
    const everyMs = 400;
    const log = start(
      words(`log --format jsonl --interval ${everyMs}`),
      fakeDriver({ gpus: [{}] }),
    );
    const first = await log.nextFrame();
    const pastBeatMs = (timeMs: number) => (timeMs - first.endTimeMs + first.durationMs) % everyMs;

    // The sampler wakes halfway between two beats, with the end of a window overdue.
    const [sampler] = childrenOf(log.child.pid);
    process.kill(sampler, 'SIGSTOP');
    await sleep(2.5 * everyMs - pastBeatMs(Date.now()));
    const wokenMs = Date.now();
    process.kill(sampler, 'SIGCONT');
    const later = () => log.frames().filter(({ endTimeMs }) => endTimeMs >= wokenMs);
    await until(() => later().length > 5);
    await log.stop();

    const past = later().map(({ endTimeMs }) => pastBeatMs(endTimeMs));
    const offBeat = past.slice(1).map((ms) => Math.min(ms, everyMs - ms));
    expect(Math.min(...offBeat)).toBeLessThan(everyMs / 8);
  });

  it("is smitool's, with its banner on stderr", async () => {
    const { stdout, stderr } = await onMachine('log --format smitool --duration 0.5');
    const [whole, sliced] = jsonLines<object>(stdout);
    expect(Object.entries(whole)).toEqual([
      ['index', 0],
      ['utilization.gpu', 80],
      ['utilization.memory', 12],
      ['memory.total', 85_520_809_984],
      ['memory.free', 85_520_809_984 - 2 * GIB - 480 * 2 ** 20],
      ['memory.used', 2 * GIB],
      ['temperature.gpu', 41],
      ['temperature.memory', 49],
      ['pstate', 0],
      ['power.draw', 135_000],
      ['enforced.power.limit', 700_000],
      ['clocks.current.sm', 1485],
      ['clocks_throttle_reasons.active', 4],
      ['ecc.errors.uncorrected.aggregate.total', 0],
      ['ecc.errors.corrected.aggregate.total', 7],
    ]);
    expect(sliced).toMatchObject({ index: 1, 'utilization.gpu': null });
    expect(stderr).toMatch(/Fake H100[^]*1a:00[^]*81559[^]*ECC: on[^]*2619[^]*5120[^]*3352\.3/);
  });
});
