import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { gapBetween } from '../../../src/history/timeline.ts';
import type { Frame } from '../../../src/model/frame.ts';
import { ERROR, fakeDriver } from '../../support/driver.ts';
import { childrenOf, run, scratchFolder, start, until } from '../../support/gpmtop.ts';
import { getGpm, logging, measureActivity, snapshotOf } from './logging.ts';

const activity = (frame: Frame) => measureActivity(frame.devices[0]);

/** Every figure of SM activity that some frames hold, each once. */
function figuresIn(frames: Frame[]) {
  const figures = frames
    .flatMap(({ devices: [{ gpm }] }) => (typeof gpm === 'string' ? [] : [gpm]))
    .flatMap(({ raw, corrected, points }) => [
      raw.SM_UTIL,
      corrected.SM_UTIL,
      ...points.flatMap((point) => [point.rawPercent, point.correctedPercent]),
    ]);
  return [...new Set(figures.filter((figure) => typeof figure === 'number'))];
}

describe.concurrent('GPM', () => {
  it('leaves out the metrics that the card lacks', async () => {
    const { devices } = await snapshotOf({ gpus: [{ steady: 50, tensor: 30 }] });
    const { raw } = getGpm(devices[0]);
    expect(raw).toMatchObject({ ANY_TENSOR_UTIL: 30, NVLINK_TOTAL_RX_PER_SEC: 0 });
    expect(raw).not.toHaveProperty('C2C_TOTAL_TX_PER_SEC');
    expect(raw).not.toHaveProperty('DMMA_TENSOR_UTIL');
  });

  it('samples an idle card rarely, and every latch again once a job starts', async () => {
    const driver = fakeDriver({ gpus: [{ steady: 0 }], journal: true });
    const log = start(['log', '--format', 'jsonl'], driver);
    const samplesInLastSecond = () => {
      const { samples } = driver.journal();
      return samples.filter(({ atMs }) => atMs > samples.at(-1).atMs - 900).length;
    };
    await log.nextFrame(({ sequence }) => sequence >= 8);
    expect(samplesInLastSecond()).toBeLessThanOrEqual(2);

    // The clock and the SMs stay as they were, so only utilization can end the rest.
    driver.updateGpu(0, { graphics: 100 });
    await log.nextFrame(({ devices }) => devices[0].utilizationPercent === 100);
    await log.nextFrame();
    expect(samplesInLastSecond()).toBeGreaterThan(4);
    await log.stop();
  });

  it('says once why a card has none, and reports the rest', async () => {
    const driver = fakeDriver({ gpus: [{ gpm: false, steady: 50, graphics: 77 }] });
    expect((await run([], driver)).stdout).toMatch(/A100 +- +- +77 [^]*GPM needs a Hopper/);
    const { stdout, stderr } = await run(['log', '--interval', '200', '--duration', '1'], driver);
    expect(stdout).toContain(',UTILIZATION,77.00,%');
    expect(stderr).toMatch(/^gpmtop: .*GPM needs a Hopper.*\n$/);
  });

  it.each(['zeros', 'errors'] as const)(
    'names the remedy when streaming off gives %s',
    async (streaming) => {
      const gpus = [{ steady: 60, streaming }];
      const { frames } = await logging({ gpus }, async (log, driver) => {
        await log.nextFrame((frame) => activity(frame) === 'streaming-off');
        driver.updateGpu(0, { streaming: 'on' });
        await log.nextFrame((frame) => activity(frame) === 60);
      });
      expect(frames.map(activity)).not.toContain(0);
      const { stdout } = await run(['metrics', '--interval', '2000'], fakeDriver({ gpus }));
      expect(stdout).toContain('nvidia-smi gpm -s 1');
    },
  );

  it('believes the zeros of an idle card', async () => {
    const { stdout } = await run(['metrics', '--interval', '2500'], fakeDriver({ gpus: [{}] }));
    expect(stdout).toMatch(/ SM_UTIL +0\.00 +0\.00 +% +ok/);
  });

  it.each([NaN, 250, -1, Infinity])('takes an answer of %d for no answer', async (gpmAnswer) => {
    const gpus = [{ steady: 50, streaming: 'on' as const }];
    const { frames, stderr } = await logging({ gpus }, async (log, driver) => {
      await log.nextFrame();
      driver.updateGpu(0, { gpmAnswer });
      await log.nextFrame((frame) => activity(frame) === 'failed');
      driver.updateGpu(0, { gpmAnswer: undefined });
      await log.nextFrame((frame) => activity(frame) === 50);
    });
    expect(figuresIn(frames)).toEqual([50]);
    expect(stderr).not.toContain('crashed');
  });

  it('complains once where every call fails, as under vGPU', async () => {
    const faults = [{ calls: 'nvmlGpm[SM]*Get', does: { status: ERROR.UNKNOWN } }];
    const driver = fakeDriver({ gpus: [{ steady: 50, streaming: 'on' }], faults });
    const result = await run(['log', '--interval', '200', '--duration', '3'], driver);
    expect(result.status).toBe(0);
    expect(result.stdout).toMatch(/^timestamp,.*\n$/);
    expect(result.stderr).toMatch(/^gpmtop: .*vGPU.*\n$/);
    const { allocated, freed } = driver.journal();
    expect(allocated - freed).toBeLessThanOrEqual(1);
  });

  it('drops false zeros', async () => {
    const { frames } = await logging({ gpus: [{ steady: 50, falseZeroEvery: 4 }] }, (log) =>
      until(() => log.frames().length >= 10),
    );
    expect(figuresIn(frames)).toEqual([50]);
  });

  it.each([0, 30])('shows no spike when the counters reset under a load of %d', async (steady) => {
    const { frames } = await logging({ gpus: [{ steady }] }, async (log, driver) => {
      await until(() => log.frames().length >= 3);
      driver.updateGpu(0, { counterResets: 1 });
      for (let n = 0; n < 4; n++) await log.nextFrame((frame) => activity(frame) === steady);
    });
    expect(figuresIn(frames).filter((figure) => figure !== steady)).toEqual([]);
  });

  it('leaves a gap where the machine stood still', async () => {
    const { frames } = await logging({ gpus: [{ steady: 30 }] }, async (log) => {
      await log.nextFrame();
      const [sampler] = childrenOf(log.child.pid);
      process.kill(sampler, 'SIGSTOP');
      await sleep(2500);
      process.kill(sampler, 'SIGCONT');
      await log.nextFrame();
      await log.nextFrame();
    });
    expect(figuresIn(frames)).toEqual([30]);
    const gaps = frames.slice(1).map((frame, n) => gapBetween(frames[n], frame));
    expect(Math.max(...gaps)).toBeGreaterThan(2400);
  });

  it.each([3_600_000, -3_600_000])('goes on when the wall clock jumps by %d ms', async (jumpMs) => {
    const [hook, trigger] = ['clock.cjs', 'jump'].map((name) => join(scratchFolder(), name));
    writeFileSync(
      hook,
      `const now = Date.now;
      Date.now = () => now() + (require('fs').existsSync(${JSON.stringify(trigger)}) ? ${jumpMs} : 0);`,
    );
    const hasJumped = (frame: Frame) => Math.abs(frame.endTimeMs - Date.now()) > 1_000_000;
    const { frames } = await logging(
      { gpus: [{ steady: 30 }] },
      async (log) => {
        await log.nextFrame();
        writeFileSync(trigger, '');
        await log.nextFrame((frame) => hasJumped(frame) && activity(frame) === 30);
      },
      { NODE_OPTIONS: `--require ${JSON.stringify(hook)}` },
    );
    expect(figuresIn(frames)).toEqual([30]);
    expect(frames.every(({ durationMs }) => durationMs > 0 && durationMs < 60_000)).toBe(true);
  });
});
