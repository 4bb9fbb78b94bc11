import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { parse } from 'csv-parse/sync';
import { describe, expect, it } from 'vitest';
import { fakeDriver } from '../../support/driver.ts';
import { run } from '../../support/gpmtop.ts';
import { fakeHosts, gpmtopOn } from '../../support/hosts.ts';
import { framesOf, gpu, processWith, recordingOf, threePhases } from '../../support/runs.ts';
import { scratchFile } from './machine.ts';

const rowsOf = (text: string) => parse<Record<string, string>>(text, { columns: true });

async function convert(frames, ...flags: string[]) {
  const args = ['replay', recordingOf(frames), '--format', 'wide', ...flags];
  const { status, stdout } = await run(args, { env: { TZ: 'Asia/Tokyo' } });
  expect(status).toBe(0);
  return rowsOf(stdout);
}

describe.concurrent('--format wide', () => {
  it('has a row for each GPU and window, with its job and the verdict of that moment', async () => {
    const unused = gpu(0, { index: 1, processes: [], usedGib: 0 });
    const rows = await convert(framesOf(100, (at) => [threePhases(at), unused], { host: 'a' }));
    expect(rows).toHaveLength(200);
    expect(rows[60]).toMatchObject({
      ...{ timestamp: '2027-01-15T08:00:31.000Z', window_ms: '1000', host: 'a', device_id: '0' },
      ...{ job: 'PID 50', user: 'train', verdict: 'compute-bound' },
      ...{ SM_UTIL: '100', SM_UTIL_CORRECTED: '100', SM_UTIL_OF_PEAK: '100', DRAM_BW_UTIL: '30' },
      ...{ ANY_TENSOR_UTIL_OF_PEAK: '80', POWER: '600', MEMORY_USED: '40960' },
    });
    expect(rows[61]).toMatchObject({ device_id: '1', job: '', user: '', verdict: 'idle' });
    expect(rows[198]).toMatchObject({ verdict: 'throttled', SM_UTIL_OF_PEAK: '75' });
    expect(rows[198].verdict_text).toContain('1485 of 1980 MHz');
  });

  it('leaves an unknown figure empty, and keeps the hosts apart', async () => {
    const [busy, blind] = [gpu(100), gpu(0, { gpm: 'unsupported', powerWatts: 'unsupported' })];
    const other = framesOf(20, () => blind, { host: 'b' });
    const frames = framesOf(20, () => busy, { host: 'a' }).flatMap((each, n) => [each, other[n]]);
    expect((await convert(frames)).slice(-2)).toMatchObject([
      { host: 'a', SM_UTIL: '100', verdict: 'compute-bound' },
      { host: 'b', SM_UTIL: '', SM_UTIL_CORRECTED: '', POWER: '' },
    ]);
  });

  it('has the chosen metrics, and gives no tensor rate without its precision', async () => {
    const flags = ['--metrics', 'TENSOR_TFLOPS,POWER'];
    const frames = framesOf(2, () => gpu(100));
    const [open] = await convert(frames, ...flags);
    expect(Object.keys(open)).toEqual(expect.arrayContaining(['TENSOR_TFLOPS_TF32', 'POWER']));
    expect(open).not.toHaveProperty('SM_UTIL');
    const [declared] = await convert(frames, ...flags, '--precision', 'tf32');
    expect(declared).toMatchObject({ TENSOR_TFLOPS: open.TENSOR_TFLOPS_TF32, precision: 'tf32' });
    expect(Number(declared.TENSOR_TFLOPS)).toBeGreaterThan(100);
  });

  it("keeps others' text as text", async () => {
    const text = '=1+1,"\n\x1b[2J';
    const device = gpu(90, { name: text, processes: [processWith({ user: text })] });
    const [row] = await convert(framesOf(1, () => device, { host: text }));
    expect([row.host, row.device_name, row.user]).toEqual(Array(3).fill(`'=1+1," ?[2J`));
  });

  it('has one header for several hosts', async () => {
    const on = (steady: number) => gpmtopOn(fakeDriver({ gpus: [{ steady }] }));
    const log = ['log', '--format', 'wide', '--interval', '500', '--duration', '1'];
    const env = fakeHosts({ a: on(11), b: on(22) });
    const { stdout } = await run([...log, '--host', 'a,b'], { env });
    const seen = rowsOf(stdout).map((row) => `${row.host} ${row.device_id} ${row.SM_UTIL}`);
    expect(new Set(seen)).toEqual(new Set(['a 0 11', 'b 0 22']));
  });

  it('is written live, with a row for each slice, and never over an earlier log', async () => {
    const slices = [{ gpuInstanceId: 2, steady: 40 }];
    const driver = fakeDriver({
      gpus: [{ steady: 37, processes: [{ pid: process.pid }] }, { slices }],
    });
    const path = scratchFile('gpu.csv');
    const log = ['log', '--format', 'wide', '--interval', '500', '--duration', '1.5', '-o', path];
    expect(await run(log, driver)).toMatchObject({ status: 0 });
    const text = readFileSync(path, 'utf8');
    expect(rowsOf(text).slice(-3)).toMatchObject([
      {
        device_id: '0',
        SM_UTIL: '37',
        CLOCK_IS_UPPER_BOUND: '0',
        job: expect.stringMatching(/^PID \d+$/),
      },
      { device_id: '1', gpu_instance_id: '' },
      { device_id: '1', gpu_instance_id: '2', SM_UTIL: '40' },
    ]);
    const refusal = await run([...log, '--append', '--metrics', 'pstate'], driver);
    expect(refusal).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('would be PSTATE'),
    });
    expect(readFileSync(path, 'utf8')).toBe(text);
  });

  it.each(['a.csv', 'a.csv.gz'])(
    'continues %s where all its columns are the same',
    async (name) => {
      const path = scratchFile(name);
      const args = [
        'replay',
        recordingOf(framesOf(2, () => gpu(50))),
        '--format',
        'wide',
        '-o',
        path,
      ];
      for (const n of [1, 2])
        expect((await run([...args, '--append', '--metrics', 'all'])).status, `${n}`).toBe(0);
      const bytes = readFileSync(path);
      const rows = rowsOf(String(name.endsWith('.gz') ? gunzipSync(bytes) : bytes));
      expect(rows.map((row) => row.SM_UTIL)).toEqual(['50', '50', '50', '50']);
    },
  );

  it("keeps each host's own numbers for its GPUs", async () => {
    const rows = await convert(['a', 'b'].flatMap((host) => framesOf(1, () => gpu(50), { host })));
    expect(rows.map((row) => row.host + row.device_id)).toEqual(['a0', 'b0']);
  });
});
