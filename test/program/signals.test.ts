import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { SAMPLER_TITLE } from '../../src/model/sampler-protocol.ts';
import { NO_DEBUGGER_FLAG } from '../../src/os/node-process.ts';
import { readArguments, readOpenFiles, readProcFile } from '../../src/os/proc.ts';
import { fakeDriver } from '../support/driver.ts';
import {
  childrenOf,
  environment,
  jsonLines,
  LAUNCHER,
  run,
  start,
  until,
} from '../support/gpmtop.ts';
import { openTerminal, runInTerminal } from '../support/terminal.ts';
import { inShell, scratchFile } from './commands/machine.ts';

const busy = () => fakeDriver({ gpus: [{ steady: 80, processes: [{ pid: process.pid }] }] });
const familyOf = (pid: number): number[] => [pid, ...childrenOf(pid).flatMap(familyOf)];
const framesIn = (path: string) => jsonLines(readFileSync(path, 'utf8'));

function emptyFile() {
  const path = scratchFile('a.jsonl');
  writeFileSync(path, '');
  return path;
}

function signalAll(pids: number[], signal: NodeJS.Signals) {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch {
      // It has ended since it was listed.
    }
  }
}

/** Resolves once a recording has so many frames more than now. */
function growth(path: string, frames = 2) {
  const { length } = framesIn(path);
  return until(() => framesIn(path).length >= length + frames);
}

function isListening(pid: number): boolean {
  const sockets = ['net/tcp', 'net/tcp6'].map((name) => readProcFile(pid, name)).join('\n');
  return (readOpenFiles(pid) ?? []).some((file) => {
    const inode = /^socket:\[(\d+)/.exec(file)?.[1];
    return inode && sockets.includes(` ${inode} `);
  });
}

describe.concurrent('a measurement goes on', () => {
  it('through a hang-up under nohup', async () => {
    const path = emptyFile();
    const log = spawn('nohup', [LAUNCHER, 'log', '--interval', '200', '-o', path], {
      env: environment(busy().env),
    });
    await growth(path, 1);
    log.kill('SIGHUP');
    await growth(path, 4);
    log.kill();
    expect(await once(log, 'exit')).toEqual([0, null]);
  });

  it('when every process of a job that survives it gets SIGTERM', async () => {
    const path = emptyFile();
    const script = 'trap "" TERM USR1 USR2; read _';
    const job = start(['run', '--interval', '200', '-o', path, 'sh', '-c', script], busy());
    await growth(path, 1);
    for (const signal of ['SIGTERM', 'SIGUSR1', 'SIGUSR2'] as const)
      signalAll(familyOf(job.child.pid), signal);
    await growth(path, 4);
    job.child.stdin.end('\n');
    const { status, stderr } = await job.ended;
    expect(status).toBe(0);
    expect(stderr).not.toMatch(/incomplete|interrupted/);
  });

  it.each(['2>/dev/full', '2>&1 | true'])('with a stderr of %s', async (stderr) => {
    const path = emptyFile();
    const log = '"$NODE" "$CLI" log --binary x --interval 200 --duration 0.6 -o "$1"';
    await inShell(`${log} ${stderr}`, path);
    expect(framesIn(path).length).toBeGreaterThan(1);
  });

  it('after a stop of all its processes, which is a gap and not use', async () => {
    const path = emptyFile();
    const job = start(['run', '--interval', '200', '-o', path, 'sh', '-c', 'read _'], busy());
    await growth(path);
    const family = familyOf(job.child.pid);
    signalAll(family, 'SIGSTOP');
    await sleep(4000);
    signalAll(family, 'SIGCONT');
    await growth(path, 3);
    job.child.stdin.end('\n');
    const { stderr } = await job.ended;
    const [, measured, wall] = /only ([\d.]+) s of the ([\d.]+) s/.exec(stderr).map(Number);
    expect(wall - measured).toBeGreaterThan(3.9);
    expect(stderr).not.toContain('interrupted');
    const report = JSON.parse((await run(['report', path, '--format', 'json'])).stdout);
    expect(report.events.filter(({ kind }) => kind === 'gap')).toHaveLength(1);
    expect(report.durationMs - report.users[0].heldHours * 3.6e6).toBeGreaterThan(3900);
  });
});

describe.concurrent('SIGUSR1', () => {
  it('opens no debugger in any process, however early it comes', async () => {
    const path = emptyFile();
    const script = 'trap "" USR1; read _';
    const job = spawn(LAUNCHER, ['run', '-o', path, 'sh', '-c', script], {
      env: environment(busy().env),
    });
    // Before Node has a handler, the signal would only end it.
    const isCaught = (pid: number) =>
      parseInt(/SigCgt:.*(\w{4})$/m.exec(readProcFile(pid, 'status') ?? '')?.[1] ?? '', 16) & 0x200;
    const flagged = new Set<number>();
    // Each soon sets its title, which hides its flags.
    const isNode = (pid: number) =>
      readArguments(pid).some((word) => word === NO_DEBUGGER_FLAG || word === SAMPLER_TITLE) ||
      (pid === job.pid && isCaught(pid));
    for (let isStarting = true; isStarting;) {
      isStarting = framesIn(path).length === 0 && job.exitCode === null;
      const nodes = familyOf(job.pid).filter(isNode);
      nodes.forEach((pid) => flagged.add(pid));
      signalAll(nodes.filter(isCaught), 'SIGUSR1');
      expect(familyOf(job.pid).filter(isListening)).toEqual([]);
      await sleep(1);
    }
    job.stdin.end('\n');
    await once(job, 'exit');
    expect(flagged).toContain(job.pid);
    expect(flagged.size).toBeGreaterThan(1);
  });

  it('leaves log running where Node was started by hand', async () => {
    const log = start(['log', '--format', 'jsonl', '--interval', '200'], busy());
    await log.nextFrame();
    signalAll(familyOf(log.child.pid), 'SIGUSR1');
    await log.nextFrame();
    await log.nextFrame();
    expect(familyOf(log.child.pid).filter(isListening)).toEqual([]);
    expect(await log.stop()).toMatchObject({ status: 0, stderr: '' });
  });
});

describe.concurrent('the terminal', () => {
  it.each([
    ['log', 'log --interval 200 -o "$2"'],
    ['run', 'run --interval 200 -o "$2" sleep 60'],
    ['free', 'free --wait 2>"$2"'],
  ])('keeps the modes that another program set while %s ran', async (_, line) => {
    const script = `stty -echo; "$1" ${line} </dev/tty & until [ -s "$2" ]; do sleep 0.1; done
      stty echo; kill $!; wait; stty -a | grep -o -- '-*echo ' | sed 's/^/mode:/'`;
    const term = await runInTerminal(['sh', '-c', script, 'sh', LAUNCHER, emptyFile()], busy());
    await term.ended;
    expect(term.text()).toContain('mode:echo');
  });

  it('is given back by the live view on SIGQUIT', async () => {
    const term = await openTerminal([], busy());
    await term.waitFor('H100');
    process.kill(term.pid, 'SIGQUIT');
    await term.ended;
    expect(term.emulator.buffer.active.type).toBe('normal');
  });
});
