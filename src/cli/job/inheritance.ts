// What gpmtop was started with, before a shell and Node changed it. bin/gpmtop takes the notes.
import { constants, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { readStartMask } from '../../os/signals.ts';
import type { Inheritance } from '../../os/spawn.ts';
import { START_ARGUMENTS } from '../../os/start-arguments.ts';

/** The bytes of our last arguments. Node has replaced those that are not UTF-8. */
export function asTyped(lastArguments: readonly string[]): string[] {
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
