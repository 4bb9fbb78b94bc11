import { textWidth } from './width.ts';

/**
 * Each style's SGR codes, with colour and without. The colours are the middle tones of the 256,
 * which can be read on black and on white; a theme's own yellow and cyan often cannot.
 */
const STYLES = {
  dim: ['2', '2'],
  strong: ['1', '1'],
  accent: ['1 38;5;32', '1'],
  raw: ['38;5;172', ''],
  corrected: ['38;5;35', ''],
  correctedFigure: ['1 38;5;35', '1'],
  clock: ['38;5;32', ''],
  memory: ['38;5;134', ''],
  power: ['38;5;167', ''],
  load: ['38;5;68', ''],
  teal: ['38;5;37', ''],
  olive: ['38;5;100', ''],
  warning: ['1 38;5;166', '1'],
  danger: ['1 38;5;196', '1'],
  selected: ['7 38;5;32', '7'],
  badge: ['1 7 38;5;172', '1 7'],
  alarm: ['1 7 38;5;196', '1 7'],
} as const;

export type Hue = keyof typeof STYLES;
/** A soft one is for filled areas, which would outshine the figures. */
export type Style = Hue | `soft-${Hue}`;

/** What `--ascii` draws for each sign. Anything else outside ASCII becomes a question mark. */
// prettier-ignore
const ASCII_SIGNS = new Map(
  Object.entries({
    '■': '#', '·': '.', '•': '*', '┊': ':', '╌': '.', '─': '-', '━': '=', '│': '|', '┤': '|',
    '╭': '+', '╮': '+', '╰': '+', '╯': '+', '└': '+', '┴': '+', '▲': '^', '▼': 'v', '▸': '>', '●': '*',
    '←': '<', '→': '>', '↑': '^', '↓': 'v', '…': '~', '–': '-', '°': ' ', '×': 'x',
    '▁': '_', '▂': '.', '▃': ',', '▄': '-', '▅': '=', '▆': '+', '▇': '#', '█': '#', '░': ':',
    '−': '-', '≤': '<', '≥': '>', '├': '|', '═': '=', '◆': '*', '○': 'o', '┼': '+',
  }),
);

export interface Theme {
  hasColour: boolean;
  isAscii: boolean;
}

function toAscii(text: string): string {
  return text.replace(/[^ -~]/gu, (sign) => ASCII_SIGNS.get(sign) ?? '?'.repeat(textWidth(sign)));
}

/** Turning each attribute off by name is the form that Ink understands. */
function codes(sgr: string) {
  const parts = sgr.split(' ').filter(Boolean);
  const undo = (part: string) => (part === '7' ? '27' : part.length === 1 ? '22' : '39');
  const sequence = (numbers: string[]) => numbers.map((number) => `\x1b[${number}m`).join('');
  return { on: sequence(parts), off: sequence(parts.map(undo)) };
}

const CODES = new Map(
  Object.entries(STYLES).flatMap(([hue, variants]) => [
    [hue, variants.map(codes)],
    [`soft-${hue}`, variants.map((sgr) => codes(`2 ${sgr}`))],
  ]),
);

/** Spans as one string for the terminal. Neighbours of one style share their codes. */
export function paint(
  spans: readonly { text: string; style: Style | undefined }[],
  { hasColour, isAscii }: Theme,
): string {
  let painted = '';
  let current: Style | undefined;
  let closing = '';
  for (const { text, style } of spans) {
    if (style !== current && text) {
      const next = style && CODES.get(style)?.[hasColour ? 0 : 1];
      painted += closing + (next?.on ?? '');
      current = style;
      closing = next?.off ?? '';
    }
    painted += isAscii ? toAscii(text) : text;
  }
  return painted + closing;
}
