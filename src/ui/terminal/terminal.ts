import { EventEmitter } from 'node:events';
import { FATAL_SIGNALS, isIgnored, STOP_SIGNALS } from '../../os/signals.ts';
import type { Size } from '../layout.ts';
import { Canvas } from './canvas.ts';
import { isInBackground } from './capabilities.ts';
import type { Input } from './input.ts';
import { inputReader, openKeyboard } from './keyboard.ts';

/** The alternate screen, which leaves the scrollback alone; no cursor; no wrapping; marked pastes. */
const ENTER = '\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h';
/** Clicks and the wheel, in the form that has no limit on the terminal's size. */
const MOUSE = '\x1b[?1000h\x1b[?1006h';
const ASK_BACKGROUND = '\x1b]11;?\x1b\\';
const LEAVE = '\x1b[0m\x1b[?1006l\x1b[?1000l\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l';

/** `kill %1` continues a stopped job so that it can end, which must come before it stops again. */
const STOP_AGAIN_MS = 200;

/** Takes the terminal over, and gives it back as it was however the program ends or stops. */
export class Terminal extends EventEmitter<{ input: [Input]; redraw: []; quit: [] }> {
  readonly canvas = new Canvas((text) => this.#isTaken && process.stdout.write(text));
  readonly #keyboard = openKeyboard();
  #isTaken = false;
  #stopAgain: NodeJS.Timeout | undefined;

  readonly #enter: string;

  constructor({ hasMouse, asksBackground }: { hasMouse: boolean; asksBackground: boolean }) {
    super();
    this.#enter = ENTER + (hasMouse ? MOUSE : '') + (asksBackground ? ASK_BACKGROUND : '');
    const quit = () => this.emit('quit');
    for (const signal of STOP_SIGNALS) if (!isIgnored(signal)) process.on(signal, this.#end);
    for (const signal of FATAL_SIGNALS) if (!isIgnored(signal)) process.on(signal, this.#die);
    // A terminal that has hung up fails every read and write.
    process.stdout.on('error', quit).on('resize', this.#redraw);
    this.#keyboard?.on('error', quit).on('end', quit).on('data', inputReader(this.#receive));
    process.prependListener('exit', this.giveBack).on('uncaughtExceptionMonitor', this.giveBack);
    process.on('SIGTSTP', this.#suspend).on('SIGCONT', this.#take);
    this.#take();
  }

  get size(): Size {
    return { width: this.canvas.columns, height: this.canvas.rows };
  }

  readonly giveBack = (): void => {
    if (!this.#isTaken) return;
    this.#isTaken = false;
    process.stdout.write(LEAVE);
    this.#keyboard?.pause();
    if (!isInBackground()) this.#keyboard?.setRawMode(false);
  };

  readonly #receive = (input: Input): void => {
    const key = input.type === 'key' && input.key;
    if (key === 'ctrl-z') this.#suspend();
    else if (key === 'ctrl-l') this.#redraw();
    else this.emit('input', input);
  };

  readonly #take = (): void => {
    clearTimeout(this.#stopAgain);
    if (isInBackground()) {
      this.giveBack();
      this.#stopAgain = setTimeout(() => {
        if (isInBackground()) process.kill(0, 'SIGTTOU');
        else this.#take();
      }, STOP_AGAIN_MS);
      return;
    }
    // Node skips the call if it believes the mode is set, but a shell may have reset it.
    this.#keyboard?.setRawMode(false).setRawMode(true).resume();
    if (!this.#isTaken) process.stdout.write(this.#enter);
    this.#isTaken = true;
    // The size may have changed while we were stopped.
    process.kill(process.pid, 'SIGWINCH');
    this.#redraw();
  };

  readonly #redraw = (): void => {
    // A serial console or a fresh pseudo-terminal reports a size of zero.
    this.canvas.reset({ width: process.stdout.columns || 80, height: process.stdout.rows || 24 });
    this.emit('redraw');
  };

  /** Stops our whole process group, as the terminal would have, so that `npm start` stops too. */
  readonly #suspend = (): void => {
    this.giveBack();
    process.off('SIGTSTP', this.#suspend);
    process.kill(0, 'SIGTSTP');
    process.on('SIGTSTP', this.#suspend);
    // Where no shell is there to continue us, the kernel ignores the signal.
    this.#take();
  };

  readonly #end = (signal: NodeJS.Signals): void => {
    if (this.#isTaken || !isInBackground()) this.emit('quit');
    // Node's orderly exit sets the terminal's modes, which would stop us for good.
    else this.#die(signal);
  };

  readonly #die = (signal: NodeJS.Signals): void => {
    this.giveBack();
    process.removeAllListeners(signal).kill(process.pid, signal);
  };
}
