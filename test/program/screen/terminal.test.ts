import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { readProcFile } from '../../../src/os/proc.ts';
import { fakeDriver } from '../../support/driver.ts';
import { childrenOf, CLI, scratchFolder, until } from '../../support/gpmtop.ts';
import { openTerminal, runInTerminal } from '../../support/terminal.ts';

const GPMTOP = `'${process.execPath}' '${CLI}'`;
const machine = () => fakeDriver({ gpus: [{ steady: 50 }] });
const isGone = (pid: number) => !/\) [^Z] /.test(readProcFile(pid, 'stat') ?? '');

/** Runs gpmtop from a shell that has printed a screenful before it, and its modes after it. */
async function inShell(command = GPMTOP, env = {}) {
  const script = `seq 50; before=$(stty -g); ${command}; echo "status $?"; [ "$(stty -g)" = "$before" ] && echo modes kept`;
  const terminal = await runInTerminal(['sh', '-c', script], {
    rows: 24,
    env: { ...machine().env, ...env },
  });
  await terminal.waitFor('50.0');
  expect(terminal.emulator.modes.mouseTrackingMode).toBe('vt200');
  const [program] = childrenOf(terminal.pid);
  return { terminal, program, samplers: childrenOf(program) };
}

async function expectRestored({ terminal, samplers }, status: number) {
  await terminal.ended;
  const { active } = terminal.emulator.buffer;
  expect(terminal.text()).toContain(`status ${status}\nmodes kept`);
  expect([active.type, active.getLine(0).translateToString(true)]).toEqual(['normal', '1']);
  expect(terminal.emulator.modes.wraparoundMode).toBe(true);
  expect(terminal.emulator.modes.bracketedPasteMode).toBe(false);
  expect(terminal.emulator.modes.mouseTrackingMode).toBe('none');
  expect(terminal.output().lastIndexOf('[?25h')).toBeGreaterThan(
    terminal.output().lastIndexOf('[?25l'),
  );
  expect(samplers).toHaveLength(1);
  await until(() => samplers.every(isGone));
}

describe.concurrent('the terminal', () => {
  it.each(['q', 'Ctrl-C'])('is given back, with its scrollback, after %s', async (key) => {
    const session = await inShell();
    session.terminal.press(key);
    await expectRestored(session, 0);
  });

  it.each(['SIGTERM', 'SIGHUP', 'SIGINT'])('is given back after %s', async (signal) => {
    const session = await inShell();
    process.kill(session.program, signal);
    await expectRestored(session, 0);
  });

  it('is given back after an uncaught error, which stays readable', async () => {
    const fault = 'data:text/javascript,process.on("SIGUSR2",()=>{throw Error("planted")})';
    const session = await inShell(`'${process.execPath}' --import '${fault}' '${CLI}'`);
    process.kill(session.program, 'SIGUSR2');
    await expectRestored(session, 1);
    expect(session.terminal.text()).toContain('Error: planted');
  });

  it('is drawn on under CI=true, and still gives keys when stdin is something else', async () => {
    const session = await inShell(`${GPMTOP} </dev/null`, { CI: 'true' });
    session.terminal.press('q');
    await expectRestored(session, 0);
  });

  it('gets one reading as text when it is dumb', async () => {
    const terminal = await openTerminal([], { env: { ...machine().env, TERM: 'dumb' } });
    expect(await terminal.ended).toBe(0);
    expect(terminal.output()).toMatch(/Fake H100 +50\.0 +50\.0/);
    expect(terminal.output()).not.toContain('\x1b');
  });

  it('gets one reading as text with --once', async () => {
    const terminal = await openTerminal(['--once'], machine());
    expect(await terminal.ended).toBe(0);
    expect(terminal.output()).toMatch(/Fake H100 +50\.0 +50\.0/);
    expect(terminal.output()).not.toContain('\x1b');
  });

  it('reports clicks, unless --no-mouse leaves them to it', async () => {
    const two = fakeDriver({ gpus: [{}, {}] });
    const [terminal, plain] = await Promise.all([
      openTerminal([], two),
      openTerminal(['--no-mouse'], two),
    ]);
    await Promise.all([terminal.waitFor(/^ 1 /m), plain.waitFor(/^ 1 /m)]);
    expect(plain.emulator.modes.mouseTrackingMode).toBe('none');
    const row = 1 + terminal.lines().findIndex((line) => line.startsWith(' 1 '));
    terminal.press(`\x1b[<0;10;${row}M\x1b[<0;10;${row}m`);
    await terminal.waitFor('2 GPU 1');
    await Promise.all([terminal.quit(), plain.quit()]);
  });

  it('gets one reading as text from the background, as under timeout in a script', async () => {
    const terminal = await runInTerminal(['sh', '-c', `timeout 50 ${GPMTOP}; exit $?`], machine());
    expect(await terminal.ended).toBe(0);
    expect(terminal.output()).toMatch(/Fake H100 +50\.0 +50\.0/);
  });

  it('is left to the shell after Ctrl-Z and bg, and lets kill end the job', async () => {
    const terminal = await runInTerminal(['bash', '--norc', '--noprofile', '-ib'], {
      env: { ...machine().env, HISTFILE: '/dev/null' },
    });
    terminal.press(GPMTOP, 'Enter');
    await terminal.waitFor('50.0');
    const [program] = childrenOf(terminal.pid);
    terminal.press('Ctrl-Z');
    await terminal.waitFor('Stopped');
    terminal.press('bg', 'Enter');
    expect(await terminal.waitFor(/Stopped.*Stopped/s)).not.toContain('1 GPUs');
    terminal.press('kill %1', 'Enter');
    await until(() => isGone(program));
    await terminal.hangUp();
  });

  it('is drawn in ASCII in a locale that is not UTF-8, and again on Ctrl-L', async () => {
    const terminal = await openTerminal(['--demo'], { env: { LC_ALL: 'C' } });
    await terminal.waitFor('DEMO');
    terminal.press('Space');
    const screen = await terminal.waitFor(/paused.*go on/s);
    terminal.emulator.write('\x1b[2J');
    await terminal.waitForNo('DEMO');
    terminal.press('\f');
    await terminal.waitFor(screen);
    await terminal.quit();
    expect(terminal.output()).not.toMatch(/\P{ASCII}/u);
  });

  it.each(['hangs up', 'sees SIGKILL'])('is left with no process after it %s', async (end) => {
    const terminal = await openTerminal([], machine());
    await terminal.waitFor('50.0');
    const processes = [terminal.pid, ...childrenOf(terminal.pid)];
    if (end === 'hangs up') expect(await terminal.hangUp()).toBe(0);
    else process.kill(terminal.pid, 'SIGKILL');
    expect(processes).toHaveLength(2);
    await until(() => processes.every(isGone));
  });

  it('goes back to the shell on Ctrl-Z, and comes back on fg at its new size', async () => {
    const terminal = await runInTerminal(['bash', '--norc', '--noprofile', '-i'], {
      env: { ...machine().env, HISTFILE: '/dev/null' },
    });
    terminal.press(GPMTOP, 'Enter');
    await terminal.waitFor('50.0');
    terminal.press('Ctrl-Z');
    expect(await terminal.waitFor('Stopped')).not.toContain('1 GPUs');
    expect(terminal.emulator.modes.mouseTrackingMode).toBe('none');
    terminal.resize(80, 24);
    terminal.press('fg', 'Enter');
    await terminal.waitFor(/^━ 1 GPUs.* ━$/m);
    terminal.press('?');
    await terminal.waitFor('Help');
    terminal.press('Ctrl-C');
    await terminal.waitFor('Stopped');
    terminal.press('exit', 'Enter');
    expect(await terminal.ended).toBe(0);
  });

  it('holds no leftover text after any resize, and is never cleared', async () => {
    const terminal = await openTerminal(['--demo']);
    await terminal.waitFor('DEMO');
    terminal.press('Space');
    const before = await terminal.waitFor(/paused.*go on/s);
    for (const [columns, rows] of [
      [1, 1],
      [200, 60],
      [7, 50],
      [150, 2],
      [61, 17],
      [120, 40],
    ]) {
      const seen = terminal.output().length;
      terminal.resize(columns, rows);
      await until(() => terminal.output().includes(`\x1b[${rows}H`, seen));
    }
    await terminal.waitFor(before);
    expect(terminal.output()).not.toMatch(/\[[23]J/);
    expect(await terminal.quit()).toBe(0);
  });
});

it('shows the progress of a log that goes to a file, on one line', async () => {
  const output = join(scratchFolder(), 'log.csv');
  const terminal = await openTerminal(['--output', output, '--duration', '2'], {
    ...machine(),
    columns: 250,
  });
  expect(await terminal.ended).toBe(0);
  expect(terminal.output()).toMatch(/ of 0:02, 1 window in /);
  expect(terminal.text().trim()).toMatch(/^gpmtop: wrote [12] windows? to .*log\.csv$/);
});

describe.concurrent('a driver in trouble', () => {
  it('that hangs leaves the figures marked stale and the keys working, until it recovers', async () => {
    const driver = machine();
    const terminal = await openTerminal([], driver);
    await terminal.waitFor('50.0');
    driver.update({ faults: [{ does: 'hang' }] });
    expect(await terminal.waitFor(/STALE +the driver is not responding/)).toMatch(/50\.0.* stale/);
    terminal.press('w');
    await terminal.waitFor('mean of 60 s');
    driver.update({ faults: [] });
    await terminal.waitForNo(/stale/i);

    driver.update({ faults: [{ does: 'hang' }] });
    await terminal.waitFor('STALE');
    const samplers = childrenOf(terminal.pid);
    terminal.press('q');
    expect(await terminal.ended).toBe(0);
    await until(() => samplers.every(isGone));
  });

  it('that hangs from the start still lets the screen open and close', async () => {
    const terminal = await openTerminal([], fakeDriver({ gpus: [{}], faults: [{ does: 'hang' }] }));
    await terminal.waitFor('the driver is not responding');
    expect(await terminal.quit()).toBe(0);
  });

  it('that crashes is started again, and the gap stays in the chart', async () => {
    const driver = machine();
    const terminal = await openTerminal(['--interval', '200'], { ...driver, columns: 200 });
    await terminal.waitFor('50.0');
    terminal.press('Z', 'Z');
    await terminal.waitFor(/1980 +─{5}/);
    driver.update({ faults: [{ does: 'crash' }] });
    await terminal.waitFor('the sampler crashed (SIG');
    driver.update({ faults: [] });
    expect(await terminal.waitFor(/1980 +─+ {2,}─{3}/)).not.toContain('STALE');
    await terminal.quit();
  });
});
