/* eslint-disable no-control-regex -- control codes are what this file reads */

export interface Mouse {
  type: 'mouse';
  action: 'press' | 'release' | 'move';
  button: (typeof BUTTONS)[number] | undefined;
  /** From 0, at the top left. */
  x: number;
  y: number;
}

/** What the user did. A key is its character, or a name such as `up` or `ctrl-c`. */
export type Input =
  | { type: 'key'; key: string }
  | { type: 'paste'; text: string }
  /** Characters that came together: typed over a slow link, or pasted with no brackets. */
  | { type: 'burst'; text: string }
  /** The terminal's answer when it is asked for its background: red, green and blue, up to 255. */
  | { type: 'background'; rgb: number[] }
  | Mouse;

// prettier-ignore
const BUTTONS = [
  'left', 'middle', 'right', undefined, 'wheel-up', 'wheel-down', 'wheel-left', 'wheel-right',
] as const;

/** What follows Esc for each key, on xterm, rxvt, screen and the Linux console. */
// prettier-ignore
const SEQUENCES = new Map(
  Object.entries({
    up: '[A OA', down: '[B OB', right: '[C OC', left: '[D OD', pageup: '[5~', pagedown: '[6~',
    home: '[H OH [1~ [7~', end: '[F OF [4~ [8~', 'shift-tab': '[Z', enter: 'OM',
    f1: 'OP [11~ [[A', f9: '[20~', f10: '[21~',
  }).flatMap(([key, forms]) => forms.split(' ').map((form) => [`\x1b${form}`, key])),
);

// prettier-ignore
const CONTROLS: Partial<Record<string, string>> = {
  '\r': 'enter', '\n': 'enter', '\t': 'tab', '\x7f': 'backspace', '\b': 'backspace', '\x1b': 'escape',
};

const [PASTE_START, PASTE_END] = ['\x1b[200~', '\x1b[201~'];

/** The start of a sequence or of a UTF-8 character, whose end is still to come. */
const UNFINISHED =
  /^\x1b(\[M[^]{0,2}|\[\[|\[[ -?]*|O[0-?]*|[\]PX^_][^\x03\x07\x1b]*\x1b?)?$|^([\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})$/;

/** An X10 mouse report, a CSI or SS3 sequence, a string such as OSC or DCS, or Alt with a key. */
const SEQUENCE =
  /^\x1b(\[M[^]{3}|\[\[[A-E]|\[[ -?]*[@-~]?|O[0-?]*[@-~]?|[\]PX^_][^\x03\x07\x1b]*(\x07|\x1b\\)?|[ -~])/;

/** Whole characters only, so that one which is split over two reads waits for its end. */
const TEXT =
  /^([\t\n\r -~]|[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3})+/;

const fromUtf8 = (bytes: string) => Buffer.from(bytes, 'latin1').toString();

/** The key that sends a character. */
export function toKey(character: string): Input & { type: 'key' } {
  const code = character.charCodeAt(0);
  const plain = code < 32 ? `ctrl-${String.fromCharCode(code + 96)}` : character;
  return { type: 'key', key: CONTROLS[character] ?? plain };
}

function mouse([code = 0, column = 1, row = 1]: number[], isRelease = false): Mouse {
  const button = code & 128 ? undefined : BUTTONS[(code & 3) + (code & 64 ? 4 : 0)];
  const action = code & 32 ? 'move' : isRelease || (code & 0xc3) === 3 ? 'release' : 'press';
  return { type: 'mouse', action, button, x: column - 1, y: row - 1 };
}

function interpret(sequence: string): Input | undefined {
  const [, numbers, end] = /^\x1b\[<(\d+;\d+;\d+)([Mm])$/.exec(sequence) ?? [];
  if (numbers) return mouse(numbers.split(';').map(Number), end === 'm');
  if (sequence.startsWith('\x1b[M'))
    return mouse([3, 4, 5].map((at) => sequence.charCodeAt(at) - 32));
  const [, ...parts] = /^\x1b\]11;rgba?:([\da-f]+)\/([\da-f]+)\/([\da-f]+)/i.exec(sequence) ?? [];
  const rgb = parts.map((hex) => Math.round((255 * parseInt(hex, 16)) / (16 ** hex.length - 1)));
  if (rgb.length > 0) return { type: 'background', rgb };
  const key = SEQUENCES.get(sequence);
  return key ? { type: 'key', key } : undefined;
}

/** How many bytes the first input takes, and what it means, if anything. */
function first(bytes: string): [length: number, input?: Input] | undefined {
  if (bytes.startsWith(PASTE_START)) {
    const end = bytes.indexOf(PASTE_END);
    if (end < 0) return undefined;
    const text = fromUtf8(bytes.slice(PASTE_START.length, end));
    return [end + PASTE_END.length, { type: 'paste', text }];
  }
  if (!bytes || UNFINISHED.test(bytes)) return undefined;
  const [sequence] = SEQUENCE.exec(bytes) ?? [];
  if (sequence) return [sequence.length, interpret(sequence)];
  const [text] = TEXT.exec(bytes) ?? [];
  if (text) return [text.length, { type: 'burst', text: fromUtf8(text) }];
  return bytes.charCodeAt(0) < 128 ? [1, toKey(bytes.charAt(0))] : [1];
}

/** The inputs in some bytes, given as Latin-1, and the start of one that has not all come. */
export function decode(bytes: string): { inputs: Input[]; rest: string } {
  const inputs: Input[] = [];
  let rest = bytes;
  for (let next = first(rest); next; next = first(rest)) {
    const [length, input] = next;
    if (input) inputs.push(input);
    rest = rest.slice(length);
  }
  return { inputs, rest };
}
