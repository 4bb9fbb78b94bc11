import { openSync } from 'node:fs';
import { ReadStream } from 'node:tty';
import { decode, toKey, type Input } from './input.ts';

const ESC = '\x1b';

/** Characters closer than this were not typed one by one. */
const BURST_GAP_MS = 8;
/** How long a lone Esc waits to be the start of a sequence, and any other start for its end. */
const ESCAPE_MS = 40;
const SEQUENCE_MS = 2000;

/** The rest of a sequence, whose Esc came so long before that it was taken for the key. */
const LATE_SEQUENCE = /^(\[[\d<>?A-FHMZ]|O[A-S]|\]\d+;|P[\d>!])/;

/** The terminal's own keys, even where stdin is something else, as under `xargs`. */
export function openKeyboard(): ReadStream | undefined {
  if (process.stdin.isTTY) return process.stdin;
  try {
    return new ReadStream(openSync('/dev/tty', 'r'));
  } catch {
    return undefined;
  }
}

/** Like a timer, but input that came during a long repaint is read first. Returns how to cancel. */
function afterQuiet(ms: number, action: () => void): () => void {
  let immediate: NodeJS.Immediate | undefined;
  const timer = setTimeout(() => (immediate = setImmediate(action)), ms);
  return () => {
    clearTimeout(timer);
    clearImmediate(immediate);
  };
}

/**
 * Takes the terminal's bytes as they are read, and tells of each input. Ink's `useInput` knows
 * no paste, mouse or F9, and readline takes the end of an unknown sequence for keys.
 */
export function inputReader(notify: (input: Input) => void): (bytes: Buffer) => void {
  let unfinished = '';
  let followsEscape = false;
  /** Text that is held until no more comes. It is undefined between bursts. */
  let burst: string | undefined;
  let cancels: (() => void)[] = [];

  const endBurst = () => {
    const text = burst;
    burst = undefined;
    if (text) notify({ type: 'burst', text });
  };
  const take = (input: Input) => {
    if (input.type !== 'burst') {
      endBurst();
      notify(input);
    } else if (burst === undefined && /^.$/su.test(input.text)) {
      burst = '';
      notify(toKey(input.text));
    } else burst = (burst ?? '') + input.text;
  };
  const giveUp = () => {
    [followsEscape, unfinished] = [unfinished === ESC, ''];
    if (followsEscape) notify(toKey(ESC));
  };

  return (bytes) => {
    for (const cancel of cancels) cancel();
    const read = bytes.toString('latin1');
    const { inputs, rest } = decode(
      (followsEscape && LATE_SEQUENCE.test(read) ? ESC : unfinished) + read,
    );
    [followsEscape, unfinished] = [false, rest];
    inputs.forEach(take);
    cancels = [afterQuiet(BURST_GAP_MS, endBurst)];
    if (rest) cancels.push(afterQuiet(rest === ESC ? ESCAPE_MS : SEQUENCE_MS, giveUp));
  };
}
