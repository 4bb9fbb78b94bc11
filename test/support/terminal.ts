import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import xterm from '@xterm/headless';
import { PTY } from './compile.ts';
import { CLI, environment, until } from './gpmtop.ts';

export interface TerminalOptions {
  columns?: number;
  rows?: number;
  env?: NodeJS.ProcessEnv;
}

const HOLD = '\x1b[?2026h';
const RELEASE = '\x1b[?2026l';

const KEYS: Record<string, string> = {
  Enter: '\r',
  Tab: '\t',
  Esc: '\x1b',
  Space: ' ',
  Backspace: '\x7f',
  Up: '\x1b[A',
  Down: '\x1b[B',
  Right: '\x1b[C',
  Left: '\x1b[D',
  Home: '\x1b[H',
  End: '\x1b[F',
  F9: '\x1b[20~',
  'Ctrl-C': '\x03',
  'Ctrl-Z': '\x1a',
};

/** Runs any program in a real pseudo-terminal, and reads it through a terminal emulator. */
export async function runInTerminal(
  command: string[],
  { columns = 120, rows = 40, env }: TerminalOptions = {},
) {
  const emulator = new xterm.Terminal({ cols: columns, rows, allowProposedApi: true });
  const pty = spawn(PTY, [String(columns), String(rows), ...command], {
    env: environment({
      TERM: 'xterm-256color',
      NO_COLOR: '',
      LC_ALL: '',
      LC_CTYPE: 'C.UTF-8',
      ...env,
    }),
    stdio: ['pipe', 'pipe', 'inherit', 'pipe', 'pipe'],
  });
  const [keyboard, screen, , resizes, pidReport] = pty.stdio as unknown as [
    Writable,
    Readable,
    null,
    Writable,
    Readable,
  ];
  let output = '';
  /** The end of the output, since to search the whole would copy it each time. */
  let tail = '';
  let shown = 0;
  keyboard.on('error', () => undefined);
  screen.setEncoding('utf8').on('data', (text: string) => {
    output += text;
    tail += text;
    // A screen arrives in pieces, and is shown only whole, as gpmtop asks of a terminal.
    const holdAt = tail.lastIndexOf(HOLD);
    const end = holdAt > tail.lastIndexOf(RELEASE) ? holdAt : tail.length;
    if (end > shown) emulator.write(tail.slice(shown, end));
    shown = Math.max(shown, end);
    const spare = Math.max(0, shown - HOLD.length);
    [tail, shown] = [tail.slice(spare), shown - spare];
  });
  const ended = once(pty, 'close').then(async () => {
    await new Promise<void>((drained) => {
      emulator.write(tail.slice(shown), drained);
    });
    return pty.exitCode;
  });
  const pid = Number(await once(pidReport, 'data'));

  const lines = () => {
    const { active } = emulator.buffer;
    return Array.from(
      { length: emulator.rows },
      (_, row) => active.getLine(active.baseY + row)?.translateToString(true) ?? '',
    );
  };
  const text = () => lines().join('\n');
  const shows = (wanted: string | RegExp) =>
    typeof wanted === 'string' ? text().includes(wanted) : wanted.test(text());
  /** Named keys, or text to type. */
  const press = (...keys: string[]) =>
    void keyboard.write(keys.map((key) => KEYS[key] ?? key).join(''));

  return {
    pid,
    emulator,
    /** Where its output arrives, for timing it. */
    screen,
    /** Resolves with the exit status. */
    ended,
    lines,
    text,
    press,
    /** Every byte so far, control codes and all. */
    output: () => output,

    /** Resolves with the screen that shows it. */
    waitFor: (wanted: string | RegExp) =>
      until(
        () => shows(wanted) && text(),
        () => `${String(wanted)} on this screen:\n${text()}`,
      ),
    waitForNo: (unwanted: string | RegExp) =>
      until(
        () => !shows(unwanted),
        () => `${String(unwanted)} to leave this screen:\n${text()}`,
      ),

    /** Presses a key, rarely, until a text is written, since a question takes no instant answer. */
    answer(key: string, wanted: string) {
      let looks = 0;
      return until(() => output.includes(wanted) || (++looks % 80 === 10 && press(key)));
    },

    resize(newColumns: number, newRows: number): void {
      emulator.resize(Math.max(2, newColumns), newRows);
      resizes.write(`${newColumns} ${newRows}\n`);
    },
    quit() {
      press('Ctrl-C');
      return ended;
    },
    hangUp() {
      keyboard.end();
      return ended;
    },
  };
}

/** Runs the built program there. */
export function openTerminal(args: string[], options?: TerminalOptions) {
  return runInTerminal([process.execPath, CLI, ...args], options);
}

export type TestTerminal = Awaited<ReturnType<typeof runInTerminal>>;
