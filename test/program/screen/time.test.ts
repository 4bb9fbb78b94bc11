import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { ERROR, fakeDriver } from '../../support/driver.ts';
import { deviceWith, frameWith } from '../../support/frames.ts';
import { run, scratchFolder } from '../../support/gpmtop.ts';
import { openTerminal } from '../../support/terminal.ts';

/** A recording in which each frame's clock is 1000 MHz plus its second. */
function recordingOf(seconds: number, pack = (text: string): string | Buffer => text): string {
  const frames = Array.from({ length: seconds }, (_, n) =>
    frameWith([deviceWith({ smClockMhz: 1000 + n })], n),
  );
  const path = join(scratchFolder(), 'log.jsonl');
  writeFileSync(path, pack(frames.map((frame) => `${JSON.stringify(frame)}\n`).join('')));
  return path;
}

const atSecond = (second: number) => new RegExp(` ${1000 + second} MHz`);

describe.concurrent('a pause', () => {
  it('writes nothing, and moves through the history', async () => {
    const driver = fakeDriver({ gpus: [{ temperature: 50 }] });
    const terminal = await openTerminal(['--interval', '200'], driver);
    // The first rows cover no time, so the history starts with the first GPM figures.
    await terminal.waitFor(/ 0\.0% +0\.0% .*50°C/);
    driver.updateGpu(0, { temperature: 60 });
    await terminal.waitFor('60°C');
    terminal.press('Left');
    await terminal.waitFor(/PAUSED.*go on/s);
    driver.updateGpu(0, { temperature: 70 });
    await sleep(300);
    const paused = terminal.output();
    await sleep(1000);
    expect(terminal.output()).toBe(paused);
    terminal.press(...Array(200).fill('Left'));
    await terminal.waitFor('50°C');
    terminal.press(...Array(200).fill('Right'));
    await terminal.waitFor('60°C');
    terminal.press('Space');
    expect(await terminal.waitFor('70°C')).not.toContain('PAUSED');
    await terminal.quit();
  });
});

describe.concurrent('a replay', () => {
  it.each([
    ['plain', undefined],
    ['gzipped', gzipSync],
  ])('of a %s file seeks, steps and speeds up', async (_, pack) => {
    const terminal = await openTerminal(['replay', recordingOf(7300, pack)]);
    await terminal.waitFor(/REPLAY +log.jsonl/);
    const moves: [string[], number][] = [
      [['Space', 'g'], 0],
      [Array(9).fill('Z'), 0],
      [['}'], 3600],
      [[']', ']'], 3720],
      [['Right', 'Right'], 3722],
      [['Left'], 3721],
      [['{'], 121],
      [['G'], 7299],
      [['['], 7239],
    ];
    for (const [keys, second] of moves) {
      terminal.press(...keys);
      await terminal.waitFor(atSecond(second));
    }
    expect(terminal.text()).toContain('paused 2:00:39 / 2:01:39');
    terminal.press('++++++', 'Space');
    expect(await terminal.waitFor('end 2:01:39')).toContain('speed 64×');
    expect(await terminal.quit()).toBe(0);
  });

  it('plays a file that was cut off up to the cut, and says so', async () => {
    const path = recordingOf(3, (text) => text.slice(0, -40));
    const terminal = await openTerminal(['replay', path, '--speed', '4'], { columns: 200 });
    await terminal.waitFor('line 3: left out 1 frame that is cut off');
    await terminal.waitFor(atSecond(1));
    await terminal.quit();
  });

  it('charts all of a file that has a bad frame, and says so', async () => {
    const path = recordingOf(600, (text) => text.replace('"sequence":300,', '"sequence":-1,'));
    const terminal = await openTerminal(['replay', path], { columns: 200 });
    await terminal.waitFor('line 301: left out 1 frame that is not valid');
    await terminal.waitFor(/08:0[89]/);
    await terminal.quit();
  });

  it('ends with the cause, on the normal screen, at a frame of a later format', async () => {
    const path = recordingOf(3);
    appendFileSync(path, '{"gpmtopFrame":2}\n');
    const terminal = await openTerminal(['replay', path, '--speed', '4'], { columns: 250 });
    expect(await terminal.ended).toBe(1);
    expect(terminal.text()).toContain('line 4: format version 2');
  });
});

describe.concurrent('the demo', () => {
  const noDriver = () =>
    fakeDriver({
      gpus: [{}],
      faults: [{ calls: 'nvmlInit*', does: { status: ERROR.DRIVER_NOT_LOADED } }],
    });

  it('opens with its charts full, and loops under a banner', async () => {
    const terminal = await openTerminal(['--demo'], { columns: 80, rows: 24 });
    const screen = await terminal.waitFor(
      /DEMO +a recording, not this machine.*SM activity.*quit/s,
    );
    expect(screen).toMatch(/STARVED 8\d% +2 data-loader workers[^]*^ +100% +\S+ +\S+ +\S/m);
    const [opening] = /\d:\d(?=\d)/.exec(screen);
    terminal.press('Space', 'G');
    await terminal.waitFor(/ (\d:\d\d) \/ \1/);
    terminal.press('Space');
    await terminal.waitFor(new RegExp(` ${opening}\\d / `));
    await terminal.quit();
  });

  it('stands in for a missing GPU only when asked, and says why', async () => {
    const unasked = await openTerminal([], { ...noDriver(), columns: 200 });
    expect(await unasked.ended).toBe(1);
    expect(unasked.text()).toMatch(/driver is not loaded.*gpmtop --demo/);

    const asked = await openTerminal(['--or-demo'], noDriver());
    await asked.waitFor(/DEMO.*Playing the demo: the NVIDIA kernel driver is not loaded/s);
    await asked.quit();
  });

  it('is labelled where there is no terminal too', async () => {
    expect((await run(['--demo'])).stdout).toMatch(/^DEMO: a recording.*H\d00/s);
  });
});
