import { maskArguments } from '../../model/secrets.ts';
import { readArguments } from '../../os/proc.ts';

const MAX_LENGTH = 4096;

export type ReadCommand = (pid: number, name: string) => string;

/** Reads command lines. One is cut only once it is masked, since a cut secret may not look like one. */
export function commandReader(isUnmasked = false): ReadCommand {
  return (pid, name) => {
    const argv = readArguments(pid).slice(0, MAX_LENGTH);
    const line = isUnmasked ? argv.join(' ') : maskArguments(argv);
    return line.slice(0, MAX_LENGTH).trim() || `[${name}]`;
  };
}
