import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { GIB, fakeDriver } from '../../support/driver.ts';
import { scratchFolder } from '../../support/gpmtop.ts';
import { openTerminal } from '../../support/terminal.ts';

function watch(gpus, { args = [], env = {}, ...size } = {}) {
  return openTerminal(args, { ...size, env: { ...fakeDriver({ gpus }).env, ...env } });
}

const THROTTLED = { steady: 96, tensor: 70, clockMhz: 1485, clockEventMask: 4, powerWatts: 690 };

describe.concurrent('the panels', () => {
  it('show one GPU whole at 80 by 24', async () => {
    const gpu = {
      ...THROTTLED,
      memoryUsed: 40 * GIB,
      fanPercent: 55,
      processes: [{ pid: process.pid, sm: 42 }],
    };
    const terminal = await watch([gpu], { columns: 80, rows: 24 });
    const screen = await terminal.waitFor(/≥25% \(power cap.*of peak +≤72\.0/s);
    expect(screen).toMatch(
      /0 H100 \w+ +96\.0 +96\.0 .* ≤562 power cap ≥25% +│ +40\.0\/79\.6G +690W 41°C/,
    );
    expect(screen).toMatch(/SM clock +1485.*speed lost +≥25%.*power cap/s);
    expect(screen).toContain(
      'throttled ≥25% (power cap, 1485 of 1980 MHz while busy) · compute-bound',
    );
    expect(screen).toMatch(new RegExp(`0 +${process.pid} \\w+ +512M +42 `));
    expect(screen.match(/^.. \d /gm)).toEqual(['━━ 1 ', '── 2 ', '── 3 ']);
    expect(await terminal.quit()).toBe(0);
  });

  it('show eight GPUs and their processes at 80 by 24, and warn of full memory', async () => {
    const gpus = Array.from({ length: 8 }, (_, n) => ({
      steady: 90,
      memoryUsed: (70 + n) * GIB,
      processes: [{ pid: process.pid }],
    }));
    const terminal = await watch(gpus, { columns: 80, rows: 24 });
    const screen = await terminal.waitFor(/7 H100 \w+ +90\.0 +90\.0/);
    expect(screen.match(new RegExp(`^ \\d +${process.pid} `, 'gm'))).toHaveLength(8);
    expect(screen.match(/!\d+\.0\/79\.6G/g)).toEqual(['!76.0/79.6G', '!77.0/79.6G']);
    await terminal.quit();
  });

  it('follow the chosen slice of eight sliced GPUs, and list them all on a full screen', async () => {
    const slices = Array.from({ length: 7 }, (_, n) => ({ gpuInstanceId: 7 + n, steady: 10 + n }));
    const terminal = await watch(Array(8).fill({ steady: 13, slices }), { columns: 200, rows: 76 });
    await terminal.waitFor(/0:13\.0 +1g.10gb +16 .* 16\.0 +16\.0/);
    terminal.press('2', 'j', 'j');
    await terminal.waitFor(/Slice 0:9\.0.*SM activity +12\.0% +12\.0%/s);
    terminal.press('End');
    await terminal.waitFor(/▸7 .*Slice 7:13\.0/s);
    terminal.press('f');
    await terminal.waitForNo('Processes');
    expect(terminal.text().match(/1g\.10gb/g)).toHaveLength(56);
    await terminal.quit();
  });

  it('mark the gap when the clock swings, and draw two lines that differ without colour', async () => {
    const terminal = await watch([{ trace: 'h100', offsetMs: 3900 }], { env: { NO_COLOR: '1' } });
    await terminal.waitFor(/▲\d+ .*[┤│][ ░]*•.*[┤│] *[─╭╯]/s);
    terminal.press('w');
    await terminal.waitFor('last 60 s │ now');
    expect(terminal.output()).not.toMatch(/\[3\d[;m]/);
    await terminal.quit();
  });

  it('draw in ASCII alone when asked', async () => {
    const terminal = await watch([{ steady: 50, name: '漢' }], { args: ['--ascii'] });
    await terminal.waitFor(/ \?\? .* 50\.0 +50\.0/);
    expect(Buffer.from(terminal.output()).every((byte) => byte < 128)).toBe(true);
    await terminal.quit();
  });

  it('mark each kind of ill health, and a withheld GPU without alarm', async () => {
    const gpus = [
      { eccUncorrected: 1 },
      { rowRemapPending: true },
      { clockEventMask: 0x48 },
      { state: 'lost' },
      { state: 'no-access' },
    ];
    const terminal = await watch(gpus);
    const screen = await terminal.waitFor('no access');
    expect(screen).toMatch(
      /0 .*!ecc.*\n.*1 .*!remap.*\n.*2 .*!\w+.*\n.*3 .*!lost.*\n[^!]*4 +no access/,
    );
    await terminal.quit();
  });

  it('show everything else of a GPU without GPM, and say why once', async () => {
    const terminal = await watch([{ gpm: false, steady: 40, graphics: 63 }], {
      columns: 80,
      rows: 24,
    });
    const screen = await terminal.waitFor(/A100 .* 63 .*Utilization +63%/s);
    expect(screen.match(/GPM needs a Hopper or newer GPU/g)).toHaveLength(1);
    expect(screen).toMatch(/BUSY%.* MEM% .*\n.* 63 .* 0\.5\/79\.6G/);
    expect(screen).toMatch(/Memory activity.*Decoder.*Encoder.*PCIe in/s);
    expect(screen).not.toMatch(/RAW|corrected/);
    await terminal.quit();
  });

  it('name the command that turns streaming on, and never show the false zeros', async () => {
    const terminal = await watch([{ steady: 80, streaming: 'zeros' }]);
    await terminal.waitFor(/ off +off .*nvidia-smi gpm -s 1/s);
    expect(terminal.output()).not.toMatch(/\b0\.0(?!%)\b|idle/);
    await terminal.quit();
  });

  it('are focused, zoomed and explained by their keys', async () => {
    const terminal = await watch([{ steady: 10 }, { steady: 20 }]);
    await terminal.waitFor('2 GPU 0');
    terminal.press('Down');
    await terminal.waitFor(/2 GPU 1.*SM activity +20\.0%/s);
    terminal.press('k', 'Tab', 'Enter');
    await terminal.waitForNo('3 Processes');
    expect(terminal.text()).toMatch(/GPUs.*━ 2 GPU 0/s);
    terminal.press('Enter', '?');
    await terminal.waitFor('signal the marked processes');
    terminal.press('Esc');
    await terminal.waitFor('3 Processes');
    terminal.press('+', '+');
    await terminal.waitFor('every 0.2 s');
    terminal.press('q');
    expect(await terminal.ended).toBe(0);
  });
});

describe.concurrent('the picker', () => {
  it('applies a choice at once, and the next run has it too', async () => {
    const env = { XDG_CONFIG_HOME: scratchFolder() };
    const terminal = await watch([THROTTLED], { env, rows: 60 });
    await terminal.waitFor('FP32 pipe');
    terminal.press('m');
    await terminal.waitFor('Pick metrics');
    terminal.press('hmma');
    await terminal.waitFor(/half-precision matrix multiplications.*\[ \] .* HMMA_TENSOR_UTIL/s);
    terminal.press('Space', ...Array(4).fill('Backspace'), 'fp32_util', 'Space', 'Down', 'Enter');
    await terminal.waitFor(/1 GPUs.*Tensor, floats +\d+\.\d% /s);
    expect(terminal.text()).not.toContain('FP32 pipe');
    await terminal.quit();

    const next = await watch([THROTTLED], { env, rows: 60 });
    expect(await next.waitFor('Tensor, floats')).not.toContain('FP32 pipe');
    await next.quit();
  });

  it('says what is wrong with a config, and does not write over it', async () => {
    const env = { XDG_CONFIG_HOME: scratchFolder() };
    const path = join(env.XDG_CONFIG_HOME, 'gpmtop', 'config.json');
    mkdirSync(join(path, '..'));
    writeFileSync(path, '{\n"version": 9}');
    const terminal = await watch([{}], { env, columns: 250 });
    await terminal.waitFor('line 2: version 9 is newer');
    terminal.press('m', 'Space');
    await terminal.waitFor('This choice is not saved.');
    await terminal.quit();
    expect(readFileSync(path, 'utf8')).toBe('{\n"version": 9}');
  });
});
