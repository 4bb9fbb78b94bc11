import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { GIB, fakeDriver } from '../../support/driver.ts';
import { run, scratchFolder } from '../../support/gpmtop.ts';
import { openTerminal } from '../../support/terminal.ts';

/** Real processes on a simulated GPU. Each later one has more memory, and less of the SMs. */
function machineWith(names: string[], onTestFinished) {
  const children = names.map((argv0) => spawn('sleep', ['300'], { argv0 }));
  onTestFinished(() => children.forEach((child) => child.kill()));
  const processes = children.map(({ pid }, n) => ({ pid, memory: (n + 1) * GIB, sm: 90 - n }));
  return { children, ...fakeDriver({ gpus: [{ steady: 50, processes }] }) };
}

const isAlive = (child) => child.exitCode === null && child.signalCode === null;

describe.concurrent('the process table', () => {
  it('sorts, reverses, filters and scrolls', async ({ onTestFinished }) => {
    const names = Array.from({ length: 40 }, (_, n) => `worker-${n}`);
    const terminal = await openTerminal([], machineWith(names, onTestFinished));
    await terminal.waitFor(/GPU MEM▼.*\n.*40\.0G.*worker-39/);
    terminal.press('r');
    await terminal.waitFor(/GPU MEM▲.*\n.*1\.0G.*worker-0 /);
    terminal.press('>');
    await terminal.waitFor(/SM%▲.*\n.* 51 .*worker-39/);
    terminal.press('3', 'End');
    await terminal.waitFor(/–40 of 40.*▸[^\n]*worker-0 /s);
    terminal.press('/', 'WORKER-17', 'Enter');
    expect((await terminal.waitFor('1 of 40 match')).match(/worker-\d+/g)).toEqual(['worker-17']);
    terminal.press('Esc');
    await terminal.waitForNo('match');
    await terminal.quit();
  });

  it('keeps its columns straight, and the terminal safe, whatever a command holds', async ({
    onTestFinished,
  }) => {
    const terminal = await openTerminal(
      [],
      machineWith(['漢字'.repeat(40), 'a\x1b]0;title\x07\x1b[2J\u009b\nb', '👩‍🚀'], onTestFinished),
    );
    let title: string | undefined;
    terminal.emulator.onTitleChange((text) => (title = text));
    await terminal.waitFor('a?]0;title??[2J? b');
    const { active } = terminal.emulator.buffer;
    const rows = terminal.lines().flatMap((line, row) => (/ \d\.0G /.test(line) ? [row] : []));
    expect(rows.map((row) => active.getLine(row).getCell(119).getChars())).toEqual(['│', '│', '│']);
    expect(title).toBeUndefined();
    await terminal.quit();
  });

  it('signals the chosen process after a yes, and for no other key', async ({ onTestFinished }) => {
    const machine = machineWith(['first', 'second'], onTestFinished);
    const [first, second] = machine.children;
    const terminal = await openTerminal([], machine);
    await terminal.waitFor('second');
    for (const answer of ['n', 'k', 'Enter']) {
      terminal.press('3', 'k', 'x');
      await terminal.waitFor(`Send SIGTERM to ${second.pid}?`);
      terminal.press(answer);
      await terminal.waitFor('Nothing was sent.');
    }
    const ended = once(first, 'exit');
    terminal.press('j', 'F9', 'Right');
    await terminal.answer('y', 'Sent SIGINT');
    expect(await ended).toEqual([null, 'SIGINT']);
    terminal.press('Up', 'x');
    await terminal.waitFor('Send SIGTERM');
    await terminal.quit();
    expect(isAlive(second)).toBe(true);
  });

  it('takes no keys from a paste, marked or not', async ({ onTestFinished }) => {
    const machine = machineWith(['job'], onTestFinished);
    const terminal = await openTerminal([], machine);
    await terminal.waitFor('job');
    expect(terminal.emulator.modes.bracketedPasteMode).toBe(true);
    for (const text of ['proxy', '\x1b[200~xyq\x1b[201~']) {
      terminal.press(text);
      await terminal.waitFor('Pasted text is ignored');
      terminal.press('Down');
      await terminal.waitForNo('Pasted');
    }
    await terminal.quit();
    expect(isAlive(machine.children[0])).toBe(true);
  });

  it('sends nothing to a PID whose process ended while the question was open', async ({
    onTestFinished,
  }) => {
    const machine = machineWith(['brief'], onTestFinished);
    const terminal = await openTerminal([], machine);
    await terminal.waitFor('brief');
    terminal.press('x');
    await terminal.waitFor('Send SIGTERM');
    machine.children[0].kill();
    await once(machine.children[0], 'exit');
    await terminal.answer('y', 'has ended; nothing was sent');
    await terminal.waitForNo('brief');
    terminal.press('x');
    expect(await terminal.waitFor('not a process that can be seen')).toContain('1.0G');
    await terminal.quit();
  });

  it('never signals from a pause or a recording, though the process still runs', async ({
    onTestFinished,
  }) => {
    const machine = machineWith(['survivor'], onTestFinished);
    const path = join(scratchFolder(), 'log.jsonl');
    await run(['log', '--format', 'jsonl', '--duration', '1', '--output', path], machine);
    for (const [args, keys] of [
      [[], ['Space']],
      [['replay', path], []],
    ]) {
      const terminal = await openTerminal(args, machine);
      await terminal.waitFor('survivor');
      terminal.press(...keys, 'x');
      await terminal.waitFor('Only a live process on this machine');
      terminal.press('y');
      await terminal.quit();
    }
    expect(isAlive(machine.children[0])).toBe(true);
  });
});
