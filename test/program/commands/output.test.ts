import { readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { ERROR, fakeDriver } from '../../support/driver.ts';
import { jsonLines, run, start, until } from '../../support/gpmtop.ts';
import { manyProcesses } from '../driver/logging.ts';
import { csvOf, inShell, MACHINE, onMachine, scratchFile, words } from './machine.ts';

const ONE_WINDOW = 'log --interval 400 --duration 0.4';
/** For each of the machine's two GPUs and two slices. */
const ROWS_IN_A_WINDOW = 4 * 27;

const read = (path: string) => readFileSync(path, 'utf8');

function fileWith(content: string) {
  const path = scratchFile('log');
  writeFileSync(path, content);
  return path;
}

describe.concurrent('a log file', () => {
  it('is replaced by force, and then continued without a second header', async () => {
    const path = fileWith('old content\n'.repeat(5000));
    await onMachine(`${ONE_WINDOW} --force --output`, path);
    await onMachine(`${ONE_WINDOW} --append --output`, path);
    const rows = csvOf(read(path));
    expect(rows).toHaveLength(2 * ROWS_IN_A_WINDOW);
    expect(new Set(rows.map((row) => row.timestamp)).size).toBe(2);
  });

  it('gets its header where --append begins it', async () => {
    const path = scratchFile('new.csv');
    await onMachine(`${ONE_WINDOW} --append --output`, path);
    expect(csvOf(read(path))).toHaveLength(ROWS_IN_A_WINDOW);
  });

  it('is continued on a new line where it was cut', async () => {
    const path = fileWith('{"gpmtopFrame":1,"endTi');
    await onMachine(`${ONE_WINDOW} --format jsonl --append --output`, path);
    expect(JSON.parse(read(path).split('\n')[1]).devices).toHaveLength(2);
  });

  it('is whole as .jsonl.gz after SIGKILL, and can be continued', async () => {
    const path = scratchFile('run.jsonl.gz');
    writeFileSync(path, '');
    const frames = () => jsonLines(gunzipSync(readFileSync(path)).toString());
    const log = start(['log', '--interval', '0.2s', '-o', path], fakeDriver(MACHINE));
    await until(() => readFileSync(path).length > 3000);
    await log.stop('SIGKILL');
    const { length } = frames();
    await onMachine(`${ONE_WINDOW} --append -o`, path);
    expect(frames()).toHaveLength(length + 1);
    expect(jsonLines((await onMachine('replay --format jsonl', path)).stdout)).toEqual(frames());
  });

  it('is not continued in another format', async () => {
    const path = fileWith('{"gpmtopFrame":1}\n');
    const { status, stderr } = await onMachine(`${ONE_WINDOW} --append --output`, path);
    expect([status, read(path)]).toEqual([1, '{"gpmtopFrame":1}\n']);
    expect(stderr).toContain('not a csv log');
  });

  it('is left alone until there is a reading', async () => {
    const path = fileWith('timestamp,device_id\n');
    const faults = [{ does: { status: ERROR.DRIVER_NOT_LOADED } }];
    expect((await run(['--output', path], fakeDriver({ gpus: [{}], faults }))).status).toBe(1);
    expect((await onMachine('--gpu 9 --output', path)).status).toBe(2);

    const driver = fakeDriver(MACHINE);
    const log = start(['--interval', '600000', '--output', path], driver);
    await until(() => driver.journal().calls.nvmlGpmMetricsGet > 30);
    await log.stop();
    expect(read(path)).toBe('timestamp,device_id\n');
  });

  it.each(['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGKILL'] as const)(
    'ends in a whole window after %s',
    async (signal) => {
      const path = fileWith('');
      const log = start(['log', '--interval', '400', '--output', path], fakeDriver(MACHINE));
      await until(() => read(path).length > 10_000);
      const { status } = await log.stop(signal);
      expect(status).toBe(signal === 'SIGKILL' ? null : 0);
      expect(read(path)).toMatch(/,5,1,3001,CLOCK_IS_UPPER_BOUND,[\d.]+,#\n$/);
    },
  );
});

describe.concurrent('a destination that fails', () => {
  it.each([
    ['/dev/full', 'no space left'],
    ['/nonexistent/log.csv', 'no such file'],
  ])('is an error for %s', async (path, cause) => {
    const { status, stderr } = await onMachine('log --interval 200 --output', path);
    expect(status).toBe(1);
    expect(stderr).toMatch(new RegExp(`^gpmtop: cannot write ${path}: ${cause}.*\n$`));
  });

  it('is an error for a full stdout', async () => {
    const { stderr } = await inShell('gpmtop list >/dev/full');
    expect(stderr).toMatch(/^gpmtop: cannot write the output: no space left.*\nstatus 1\n$/);
  });

  it.each(['--output "$1"', '>"$1"'])('keeps only whole lines when %s fills up', async (to) => {
    const path = scratchFile('log');
    const log = `gpmtop log --format jsonl --interval 200 ${to}`;
    const { stderr } = await inShell(`ulimit -f 100; ${log}`, path);
    expect(stderr).toMatch(/^gpmtop: cannot write .*\nstatus 1\n$/);
    expect(read(path)).toMatch(/\n$/);
    expect(jsonLines(read(path)).length).toBeGreaterThan(0);
  });

  it('is no error for a closed pipe', async () => {
    const { stdout, stderr } = await inShell('gpmtop log --interval 200 | head -n 2');
    expect(csvOf(stdout)).toHaveLength(1);
    expect(stderr).toBe('status 0\n');
  });

  it('makes the sampler wait for a slow reader, so that nothing piles up', async () => {
    const driver = fakeDriver({ gpus: [{ processes: manyProcesses(2000) }] });
    const log = start(words('log --format jsonl --interval 200'), driver);
    const readings = () => driver.journal().calls.nvmlDeviceGetPowerUsage;
    try {
      await log.nextFrame();
      log.child.stdout.pause();
      const before = readings();
      await sleep(4000);
      expect(readings() - before).toBeLessThanOrEqual(6);
      log.child.stdout.resume();
      await log.nextFrame(({ sequence }) => sequence > before + 8);
      expect(Math.max(...log.frames().map(({ durationMs }) => durationMs))).toBeLessThan(2500);
    } finally {
      log.child.stdout.resume();
      await log.stop();
    }
  });
});
