import { printable } from '../base/text.ts';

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
  void writeStderr(`${overProgress}gpmtop: ${printable(message)}\n`);
}

/** Rewrites one line on a terminal, and says nothing anywhere else. */
export function progress(message: string): void {
  if (!process.stderr.isTTY) return;
  const room = (process.stderr.columns || 80) - 1;
  void writeStderr(`\r\x1b[K${printable(message).slice(0, room)}`);
}
