import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { GIB, fakeDriver } from '../../support/driver.ts';
import { run, scratchFolder } from '../../support/gpmtop.ts';
import { writeScript } from '../../support/hosts.ts';
import { openTerminal } from '../../support/terminal.ts';

/** Real processes on a simulated GPU. Each later one has more memory, and less of the SMs. */
function machineWith(names: string[], onTestFinished) {
  // Each is a job of its own, since no two run the same program.
  const children = names.map((argv0) => spawn('sleep', ['300'], { argv0 }));
  onTestFinished(() => children.forEach((child) => child.kill()));
  const processes = children.map(({ pid }, n) => ({ pid, memory: (n + 1) * GIB, sm: 90 - n }));
  return { children, ...fakeDriver({ gpus: [{ steady: 50, processes }] }) };
}

const isAlive = (child) => child.exitCode === null && child.signalCode === null;

describe.concurrent('the table of jobs', () => {
  it('sorts, reverses, filters and scrolls', async ({ onTestFinished }) => {
    const names = Array.from({ length: 40 }, (_, n) => `${'w'.repeat(n + 1)}-${n}`);
    const terminal = await openTerminal([], {
      ...machineWith(names, onTestFinished),
      columns: 160,
    });
    await terminal.waitFor(/GPU MEMORY▼.*\n.*40\.0G.*w-39/);
    terminal.press('r');
    await terminal.waitFor(/GPU MEMORY▲.*\n.*1\.0G.*w-0 /);
    terminal.press('>');
    await terminal.waitFor(/SM▲.*\n.* 51% .*w-39/);
    terminal.press('3', 'End');
    await terminal.waitFor(/–40 of 40.*>▸[^\n]*w-0 /s);
    terminal.press('/', 'W-17', 'Enter');
    expect((await terminal.waitFor('1 of 40 match')).match(/w-\d+ 300/g)).toEqual(['w-17 300']);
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
    const rows = terminal.lines().flatMap((line, row) => (/▸ .* \d\.0G /.test(line) ? [row] : []));
    expect(rows.map((row) => active.getLine(row).getCell(119).getChars().trim())).toEqual([
      '',
      '',
      '',
    ]);
    expect(terminal.text()).toMatch(/漢字漢?…/);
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

  it('names the line of Python on request, or says how to get py-spy', async ({
    onTestFinished,
  }) => {
    const child = spawn('sleep', ['300']);
    onTestFinished(() => void child.kill());
    const driver = fakeDriver({
      gpus: [{ steady: 20, graphics: 20, tensor: 10, processes: [{ pid: child.pid }] }],
    });
    const pySpy = join(scratchFolder(), 'py-spy');
    const terminal = await openTerminal(['--interval', '200'], {
      env: { ...driver.env, GPMTOP_PY_SPY: pySpy },
    });
    await terminal.waitFor('STARVED');
    terminal.press('e', 'p');
    await terminal.waitFor('To see the line of Python: pip install py-spy');
    const frames = [
      { name: 'step', filename: '/work/train.py', short_filename: 'train.py', line: 32 },
    ];
    writeScript(pySpy, `echo '${JSON.stringify([{ thread_name: 'MainThread', frames }])}'`);
    terminal.press('p');
    await terminal.waitFor('100% of the waiting is at train.py:32, in step');
    await terminal.quit();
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
    terminal.press('3', 'x');
    await terminal.waitFor('Send SIGTERM');
    machine.children[0].kill();
    await once(machine.children[0], 'exit');
    await terminal.answer('y', 'has ended; nothing was sent');
    await terminal.waitFor(/1\.0G .* – +– /);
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
      terminal.press(...keys, '3', 'x');
      await terminal.waitFor('Only a live process on this machine');
      terminal.press('y');
      await terminal.quit();
    }
    expect(isAlive(machine.children[0])).toBe(true);
  });
});
