import { fstatSync, ftruncateSync, writeFileSync } from 'node:fs';
import { errorCode, errorText, Failure } from '../base/errors.ts';
import { sanitize } from '../base/text.ts';

/** What waits for a stderr that nobody reads is bounded by this. */
const MAX_QUEUED_BYTES = 2 ** 20;

/** A stderr that is closed or full costs only the message. */
export function writeStderr(text: string): Promise<unknown> {
  const { stderr } = process;
  if (stderr.listenerCount('error') === 0) stderr.on('error', () => undefined);
  if (stderr.writableLength > MAX_QUEUED_BYTES) return Promise.resolve();
  return new Promise((written) => stderr.write(text, written));
}

/** Says something to the user on one line of stderr, apart from the data on stdout. */
export function notice(message: string): void {
  const overProgress = process.stderr.isTTY ? '\r\x1b[K' : '';
  void writeStderr(`${overProgress}gpmtop: ${sanitize(message)}\n`);
}

/** Rewrites one line on a terminal, and says nothing anywhere else. */
export function progress(message: string): void {
  if (!process.stderr.isTTY) return;
  const room = (process.stderr.columns || 80) - 1;
  void writeStderr(`\r\x1b[K${sanitize(message).slice(0, room)}`);
}

/** The reader has what it wanted, as `head` does. */
export class ClosedPipe extends Error {}

/** A file's disk or quota is full, which may pass. */
export class DiskFull extends Failure {}

export function writeFailure(name: string, error: unknown): Error {
  if (errorCode(error) === 'EPIPE') return new ClosedPipe();
  return new Failure(`cannot write ${name}: ${errorText(error)}`);
}

/** Node 20 has no name for it. */
const EDQUOT = -122;

/** One call for each batch, so that a signal cannot split it, and a full disk leaves none of it. */
export function writeWhole(fd: number, name: string, lines: string | Buffer): void {
  const before = fstatSync(fd);
  try {
    writeFileSync(fd, lines);
  } catch (error) {
    if (!before.isFile()) throw writeFailure(name, error);
    ftruncateSync(fd, before.size);
    const { code, errno } = error as NodeJS.ErrnoException;
    if (code !== 'ENOSPC' && errno !== EDQUOT) throw writeFailure(name, error);
    const cause = errno === EDQUOT ? 'disk quota exceeded' : errorText(error);
    throw new DiskFull(`cannot write ${name}: ${cause}`);
  }
}

export async function print(lines: string): Promise<void> {
  const { stdout } = process;
  if (fstatSync(stdout.fd).isFile()) {
    try {
      writeWhole(stdout.fd, 'the output', lines);
    } catch (error) {
      // The next write would leave a hole where this one was taken back.
      (await import('./libc.ts')).seekToEnd(stdout.fd);
      throw error;
    }
    return;
  }
  // The callback hears of every error, so the event must not be fatal as well.
  if (stdout.listenerCount('error') === 0) stdout.on('error', () => undefined);
  const error = await new Promise((resolve) => stdout.write(lines, resolve));
  if (error) throw writeFailure('the output', error);
}
