import { constants } from 'node:os';
import { getSystemErrorMap } from 'node:util';
import { Failure } from '../../base/errors.ts';
import { writeStderr } from '../../os/notice.ts';
import { readTerminalRole } from '../../os/proc.ts';
import { JOB_SIGNALS, signalNumbers } from '../../os/signals.ts';
import { onSignals, reap, spawnExactly, type Inheritance } from '../../os/spawn.ts';
import { asTyped } from './inheritance.ts';

export interface Ending {
  /** As a shell would give it: 128 and the number of the signal, where one ended the command. */
  status: number;
  signal: string | null;
}

/** The command did not start. The statuses are a shell's. */
class LaunchError extends Failure {
  override readonly exitCode: number;

  constructor(program: string, errno: number) {
    const isMissing = errno === constants.errno.ENOENT;
    const cause = isMissing ? 'command not found' : getSystemErrorMap().get(-errno)?.[1];
    super(`cannot run ${program}: ${cause ?? `error ${errno}`}`);
    this.exitCode = isMissing ? 127 : 126;
  }
}

const TERMINAL_SIGNALS = signalNumbers('SIGINT', 'SIGQUIT', 'SIGWINCH');

function nameOf(signal: number): string {
  const named = Object.entries(constants.signals).find(([, number]) => number === signal);
  return named?.[0] ?? `signal ${signal}`;
}

function start(command: readonly string[], inheritance: Inheritance): number {
  const argv = asTyped(command);
  let child = spawnExactly(argv, inheritance);
  // A script with no #! line is the shell's to run.
  if (child.errno === constants.errno.ENOEXEC)
    child = spawnExactly(['/bin/sh', '-c', 'exec "$@"', 'sh', ...argv], inheritance);
  if (child.errno) throw new LaunchError(command[0] ?? '', child.errno);
  return child.pid;
}

/** Runs a command as if we were not there, and passes it the signals that are sent to us. Throws at once if it cannot start. */
export function launch(command: readonly string[], inheritance: Inheritance): Promise<Ending> {
  // Node's first use of stderr makes a pipe non-blocking for all who share it. Spawning undoes it.
  void writeStderr('');
  let pid: number | undefined;
  onSignals(JOB_SIGNALS, (signal) => {
    try {
      // A terminal's keys reach the command without us.
      const isFromKeys = TERMINAL_SIGNALS.includes(signal) && readTerminalRole() === 'foreground';
      if (pid && !isFromKeys) process.kill(pid, signal);
    } catch {
      // A command that has changed its user may refuse our signals, and goes on.
    }
  });
  const ending = new Promise<Ending>((resolve) => {
    process.on('SIGCHLD', () => {
      const ended = pid ? reap(pid) : undefined;
      if (!ended) return;
      pid = undefined;
      const { code, signal } = ended;
      resolve(
        signal ? { status: 128 + signal, signal: nameOf(signal) } : { status: code, signal: null },
      );
    });
  });
  pid = start(command, inheritance);
  return ending;
}
