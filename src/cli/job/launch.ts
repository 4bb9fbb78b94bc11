import { constants, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { constants as system } from 'node:os';
import { getSystemErrorMap } from 'node:util';
import { Failure } from '../../base/errors.ts';
import { writeStderr } from '../../os/output.ts';
import { readTerminalRole } from '../../os/proc.ts';
import { JOB_SIGNALS, readStartMask, signalNumbers } from '../../os/signals.ts';
import { onSignals, reap, spawnExactly, type Inheritance } from '../../os/spawn.ts';
import { START_ARGUMENTS } from '../../os/start-arguments.ts';

// What gpmtop was started with, before a shell and Node changed it. bin/gpmtop takes the notes.

/** The bytes of our last arguments. Node has replaced those that are not UTF-8. */
function asTyped(lastArguments: readonly string[]): string[] {
  const typed = START_ARGUMENTS.slice(-lastArguments.length);
  return lastArguments.map(
    (word, n) => (word.includes('\uFFFD') && typed[n]) || Buffer.from(word).toString('latin1'),
  );
}

function environment(): string[] {
  let noted = '';
  for (let n = 0, part; (part = process.env[`GPMTOP_START_ENV_${n}`]); n++) noted += part;
  const bytes = noted ? Buffer.from(noted, 'base64') : readFileSync('/proc/self/environ');
  return bytes
    .toString('latin1')
    .split('\0')
    .filter((entry) => entry && !entry.startsWith('GPMTOP_START'));
}

function openedAs(fd: string): string | undefined {
  try {
    return readlinkSync(`/proc/self/fd/${fd}`);
  } catch {
    return undefined;
  }
}

/** With no notes, Node's own are told by their kind: it holds both ends of its pipes. */
function guessDescriptors(): Inheritance['descriptors'] {
  const open = readdirSync('/proc/self/fd').map((fd) => ({ fd: Number(fd), file: openedAs(fd) }));
  const isNodes = (file: string) =>
    file.startsWith('anon_inode:') ||
    (file.startsWith('pipe:') &&
      open.filter((other) => other.fd > 2 && other.file === file).length > 1);
  return open
    .filter(({ fd, file }) => fd <= 2 || (file && !isNodes(file)))
    .map(({ fd }) => ({ fd, isBlocking: true }));
}

/** Ask before opening anything. */
export function readInheritance(): Inheritance {
  const notes = process.env.GPMTOP_START ?? '';
  const limit = /Max open files +(\d+)/.exec(notes)?.[1];
  // The later of two lines for a descriptor counts.
  const flags = new Map(
    [...notes.matchAll(/(\d+):flags:\s+(\d+)/g)].map(([, fd, octal = '']) => [
      Number(fd),
      parseInt(octal, 8),
    ]),
  );
  const noted = [...flags].map(([fd, bits]) => ({
    fd,
    isBlocking: !(bits & constants.O_NONBLOCK),
  }));
  return {
    env: environment(),
    descriptors: noted.length > 0 ? noted : guessDescriptors(),
    ignoredSignals: readStartMask('SigIgn'),
    blockedSignals: readStartMask('SigBlk'),
    openFilesLimit: limit === undefined ? undefined : BigInt(limit),
  };
}

export interface Ending {
  /** As a shell would give it: 128 and the number of the signal, where one ended the command. */
  status: number;
  signal: string | null;
}

/** The command did not start. The statuses are a shell's. */
class LaunchError extends Failure {
  override readonly exitCode: number;

  constructor(program: string, errno: number) {
    const isMissing = errno === system.errno.ENOENT;
    const cause = isMissing ? 'command not found' : getSystemErrorMap().get(-errno)?.[1];
    super(`cannot run ${program}: ${cause ?? `error ${errno}`}`);
    this.exitCode = isMissing ? 127 : 126;
  }
}

const TERMINAL_SIGNALS = signalNumbers('SIGINT', 'SIGQUIT', 'SIGWINCH');

function nameSignal(signal: number): string {
  const named = Object.entries(system.signals).find(([, number]) => number === signal);
  return named?.[0] ?? `signal ${signal}`;
}

function start(command: readonly string[], inheritance: Inheritance): number {
  const argv = asTyped(command);
  let child = spawnExactly(argv, inheritance);
  // A script with no #! line is the shell's to run.
  if (child.errno === system.errno.ENOEXEC)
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
        signal
          ? { status: 128 + signal, signal: nameSignal(signal) }
          : { status: code, signal: null },
      );
    });
  });
  pid = start(command, inheritance);
  return ending;
}
