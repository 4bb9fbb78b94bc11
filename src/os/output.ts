import { fstatSync, ftruncateSync, lstatSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { errorCode, errorText, Failure } from '../base/errors.ts';
import { encoderFor, type Encode } from './gzip.ts';

/** The reader has what it wanted, as `head` does. */
export class ClosedPipe extends Error {}

/** Takes whole lines, and resolves once they have left this process. */
export type Write = (lines: string) => Promise<void> | void;

function writeFailure(name: string, error: unknown): Error {
  if (errorCode(error) === 'EPIPE') return new ClosedPipe();
  return new Failure(`cannot write ${name}: ${errorText(error)}`);
}

/** One call for each batch, so that a signal cannot part it, and a full disk leaves none of it. */
function writeWhole(fd: number, name: string, lines: string | Buffer): void {
  const before = fstatSync(fd);
  try {
    writeFileSync(fd, lines);
  } catch (error) {
    if (before.isFile()) ftruncateSync(fd, before.size);
    throw writeFailure(name, error);
  }
}

export async function print(lines: string): Promise<void> {
  const { stdout } = process;
  if (fstatSync(stdout.fd).isFile()) {
    writeWhole(stdout.fd, 'the output', lines);
    return;
  }
  // The callback hears of every error, so the event must not be fatal as well.
  if (stdout.listenerCount('error') === 0) stdout.on('error', () => undefined);
  const error = await new Promise((resolve) => stdout.write(lines, resolve));
  if (error) throw writeFailure('the output', error);
}

/**
 * Opens a file at once, to report a bad path early, but keeps its content until the first write.
 * Its name says whether it is compressed. A program that fails leaves no new, empty file.
 */
export function openOutput(
  path: string,
  { append, encode = encoderFor(path) }: { append: boolean; encode?: Encode },
): (lines: string) => void {
  let fd: number;
  try {
    const isNew = !lstatSync(path, { throwIfNoEntry: false });
    fd = openSync(path, 'a');
    process.once('exit', (status) => {
      if (status !== 0 && isNew && fstatSync(fd).size === 0) rmSync(path, { force: true });
    });
  } catch (error) {
    throw writeFailure(path, error);
  }
  let holdsOldContent = !append && fstatSync(fd).isFile();
  return (lines) => {
    if (holdsOldContent) ftruncateSync(fd);
    holdsOldContent = false;
    if (lines) writeWhole(fd, path, encode(lines));
  };
}
