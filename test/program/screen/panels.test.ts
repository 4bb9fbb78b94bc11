import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { describe, expect, it } from 'vitest';
import { GIB, fakeDriver } from '../../support/driver.ts';
import { CLI, scratchFolder, until } from '../../support/gpmtop.ts';
import { openTerminal, runInTerminal } from '../../support/terminal.ts';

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
    const screen = await terminal.waitFor(/POWER CAP .25% +Power cap, 1485 of 1980 MHz/);
    expect(screen).toMatch(/0 \w+ \S+ +96\.0% +96\.0% +≤5\d% +0% +40\.0G +690W .*power cap .25%/);
    expect(screen).toMatch(/Raw minus corrected.*SM clock +1485 .*power cap costs .25%/s);
    expect(screen).toMatch(/▸ \w+ +0 +512M /);
    expect(screen.match(/^. \d /gm)).toEqual(['━ 1 ', '─ 2 ', '─ 3 ']);
    expect(await terminal.quit()).toBe(0);
  });

  it('show eight GPUs, their job and a chart at 80 by 24, and warn of full memory', async () => {
    const gpus = Array.from({ length: 8 }, (_, n) => ({
      steady: 90,
      tensor: 70,
      memoryUsed: (70 + n) * GIB,
      processes: [{ pid: process.pid }],
    }));
    const terminal = await watch(gpus, { columns: 80, rows: 24 });
    const screen = await terminal.waitFor(/7 \w+ \S+ +90\.0% +90\.0%/);
    expect(screen).toMatch(/8 × H100 +0 free +1\.1 kW.*SM activity.*100% .*▸ \w+ +0–7 /s);
    expect(screen.match(/!\d+\.0G/g)).toEqual(['!76.0G', '!77.0G']);
    await terminal.quit();
  });

  it('follow the chosen slice of eight sliced GPUs, and list them all on a full screen', async () => {
    const slices = Array.from({ length: 7 }, (_, n) => ({ gpuInstanceId: 7 + n, steady: 10 + n }));
    const terminal = await watch(Array(8).fill({ steady: 13, slices }), { columns: 200, rows: 76 });
    await terminal.waitFor(/0:13\.0 +1g.10gb .* 16\.0% +16\.0%/);
    terminal.press('j', 'j', 'j');
    await terminal.waitFor(/Slice 0:9\.0.*SM activity +12\.0% +12\.0%/s);
    terminal.press('End', 'End');
    await terminal.waitFor(/▸7:13\.0 .*Slice 7:13\.0/s);
    expect(terminal.text().match(/1g\.10gb/g)).toHaveLength(7);
    terminal.press('f');
    await terminal.waitForNo('3 Jobs');
    expect(terminal.text().match(/1g\.10gb/g)).toHaveLength(56);
    await terminal.quit();
  });

  it('show the gap when the clock swings, without colour', async () => {
    const terminal = await watch([{ trace: 'h100', offsetMs: 3900 }], { env: { NO_COLOR: '1' } });
    await terminal.waitFor(/Raw minus corrected +\+\d+\.\d +raw reads high.*[▃-█].*SM clock/s);
    terminal.press('w');
    await terminal.waitFor('mean of 60 s');
    expect(terminal.output()).not.toMatch(/\[[349]\d[;m]/);
    await terminal.quit();
  });

  it("take their tones from the terminal's background, once it says", async () => {
    const terminal = await watch([{}], { env: { COLORTERM: 'truecolor' } });
    await terminal.waitFor('1 GPUs');
    expect(terminal.output()).toContain('\x1b]11;?');
    const red = () => terminal.emulator.buffer.active.getLine(0).getCell(1).getFgColor() >> 16;
    const before = red();
    terminal.press('\x1b]11;rgb:ffff/ffff/ffff\x07');
    await until(() => red() < before);
    await terminal.quit();
  });

  it('save the range in view as a report, and never over a file', async () => {
    const folder = scratchFolder();
    const command = ['sh', '-c', 'cd "$0" && exec "$@"', folder, process.execPath, CLI];
    const terminal = await runInTerminal(command, {
      ...fakeDriver({ gpus: [THROTTLED] }),
      columns: 250,
    });
    await terminal.waitFor('96.0%');
    terminal.press('Space', 's');
    await terminal.waitFor(`Saved the range in view as ${folder}/gpmtop-`);
    terminal.press('s');
    await terminal.waitFor('.1.html');
    await terminal.quit();
    const pages = readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8'));
    expect(pages).toEqual(Array(2).fill(expect.stringMatching(/Fake H100.*96\.0/s)));
  });

  it('draw in ASCII alone when asked', async () => {
    const terminal = await watch([{ steady: 50, name: '漢' }], { args: ['--ascii'] });
    await terminal.waitFor(/ \?\? .* 50\.0% +50\.0%/);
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
    const screen = await terminal.waitFor(/A100 .* 63% .*Utilization +63\.0%/s);
    expect(screen.match(/GPM needs a Hopper or newer GPU/g)).toHaveLength(1);
    expect(screen).toMatch(/BUSY +MEMORY BUSY.*\n.* 63% .* 0\.5G/);
    terminal.press('4');
    await terminal.waitFor(/Memory activity.*Encoder/s);
    expect(screen).not.toMatch(/RAW|corrected/);
    await terminal.quit();
  });

  it('name the command that turns streaming on, and never show the false zeros', async () => {
    const terminal = await watch([{ steady: 80, streaming: 'zeros' }]);
    await terminal.waitFor(/ off +off .*nvidia-smi gpm -s 1/s);
    expect(stripVTControlCharacters(terminal.output())).not.toMatch(/ 0\.0% +0\.0%|raw 0|idle/);
    await terminal.quit();
  });

  it('are focused, zoomed and explained by their keys', async () => {
    const terminal = await watch([{ steady: 10 }, { steady: 20 }]);
    await terminal.waitFor('2 GPU 0');
    terminal.press('Down');
    await terminal.waitFor(/2 GPU 1.*SM activity +raw 20\.0%/s);
    terminal.press('k', 'Tab', 'Enter');
    await terminal.waitForNo('3 Jobs');
    expect(terminal.text()).toMatch(/GPUs.*━ 2 GPU 0/s);
    terminal.press('Enter', '?');
    await terminal.waitFor('signal the highlighted job');
    terminal.press('Esc');
    await terminal.waitFor('3 Jobs');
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
    terminal.press('Tab', ...Array(4).fill('Backspace'), 'fp32_util', 'Tab', 'Down', 'Enter');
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
