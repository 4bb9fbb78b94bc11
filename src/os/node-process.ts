// Node's defaults that would harm a job, a terminal or other users, and how gpmtop undoes them.
import { closeSync } from 'node:fs';
import { createRequire } from 'node:module';
import { isatty } from 'node:tty';
import { FATAL_SIGNALS, isIgnored, STOP_SIGNALS } from './signals.ts';

/**
 * On SIGUSR1, which Slurm users send for checkpoints, Node opens a debugger that every local user
 * can reach. Node 20 cannot turn that off, but no TCP socket can bind to a multicast address.
 */
export const NO_DEBUGGER_FLAG = '--inspect-port=[ff02::1]:0';

/** As in bin/gpmtop. Each of V8's helper threads would keep a megabyte or more of what it has freed. */
export const NODE_FLAGS = [NO_DEBUGGER_FLAG, '--v8-pool-size=1'];

const doNothing = () => undefined;

function refuseDebugger(): void {
  process.on('SIGUSR1', doNothing);
  // Started as `node dist/cli.js`, it may have been signalled already.
  if (process.execArgv.length === 0)
    (createRequire(import.meta.url)('node:inspector') as { close(): void }).close();
}

/** As it ends, Node restores the terminal modes that it saw at its start, which may be a pager's. */
function leaveTerminalAlone(): void {
  const terminals = [0, 1, 2].filter(isatty);
  process.once('exit', () => {
    for (const fd of terminals) closeSync(fd);
  });
  // Node would print the error only after that.
  process.on('uncaughtException', (error) => {
    console.error(error);
    process.exit(1);
  });
  // Node's own handlers restore the modes too. Removing a listener leaves the kernel's default.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, doNothing).off(signal, doNothing);
}

/** The first call of every program of gpmtop's. */
export function prepareProcess(): void {
  refuseDebugger();
  leaveTerminalAlone();
  for (const signal of [...STOP_SIGNALS, ...FATAL_SIGNALS].filter(isIgnored))
    process.on(signal, doNothing);
}
