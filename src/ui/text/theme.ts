import { memoizeEach } from '../../base/memoize.ts';
import { textWidth } from './width.ts';

export type Rgb = readonly number[];

export interface Theme {
  hasColour: boolean;
  isAscii: boolean;
  /** Bits of colour. 8 by default. */
  depth?: 4 | 8 | 24;
  /** The terminal's own, once it has said. */
  background?: Rgb | undefined;
}

/** Each hue's SGR code among the 16 colours, and its tones on dark and on light. Amber and red mean trouble. */
const HUES = {
  dim: ['2', 0x8f96a0, 0x666c75],
  rule: ['2', 0x444a52, 0xc4c8ce],
  good: ['32', 0x4cc985, 0x12844a],
  blue: ['94', 0x62a5f8, 0x1565d0],
  purple: ['35', 0xa98bec, 0x7a4fd0],
  teal: ['36', 0x4cc3cf, 0x0b8491],
  amber: ['33', 0xf2b445, 0xb36200],
  red: ['31', 0xf56464, 0xcc2222],
} as const;

export type Hue = keyof typeof HUES;

/** A hue, and the SGR attributes that go with it. Those are all that is left without colour. */
const TEXT_STYLES = {
  strong: [undefined, '1'],
  accent: ['blue', '1'],
  corrected: ['good', '1'],
  warning: ['amber', '1'],
  danger: ['red', '1'],
  selected: ['blue', '7'],
} as const;

/**
 * A `badge` is inverse and a `figure` bold. A chart has a `fill`, which is `shaded` where it lies
 * on its shade. That shade alone is `faint`.
 */
export type Style =
  Hue | keyof typeof TEXT_STYLES | `${'badge' | 'figure' | 'fill' | 'shaded' | 'faint'}-${Hue}`;

/** What `--ascii` draws for each sign. Anything else outside ASCII becomes a question mark. */
// prettier-ignore
const ASCII_SIGNS = new Map(
  Object.entries({
    '■': '#', '·': '.', '┊': ':', '╌': '-', '─': '-', '━': '=', '│': '|', '═': '=', '┴': '+',
    '╭': '+', '╮': '+', '╰': '+', '╯': '+', '└': '`', '├': '|', '▲': '^', '▼': 'v', '▸': '>', '▾': 'v',
    '←': '<', '→': '>', '↑': '^', '↓': 'v', '…': '~', '–': '-', '°': ' ', '×': 'x', '●': '*', '○': 'o',
    '▁': '_', '▂': '.', '▃': '.', '▄': ':', '▅': ':', '▆': '#', '▇': '#', '█': '#', '▔': "'", '▀': '"',
    '−': '-', '±': '+', '≤': '<', '≥': '>',
  }),
);

function toAscii(text: string): string {
  return text.replace(/[^ -~]/gu, (sign) => ASCII_SIGNS.get(sign) ?? '?'.repeat(textWidth(sign)));
}

/** How much of a hue they have. The rest is the background, so that no fill outshines the figures. */
const SHARES: Partial<Record<string, number>> = { fill: 0.82, shaded: 0.82, faint: 0.2 };
const DEFAULT_BACKGROUND = [18, 18, 18];
const CUBE = [0, 95, 135, 175, 215, 255];

const toRgb = (hex: number): Rgb => [hex >> 16, (hex >> 8) & 255, hex & 255];
const mix = (a: Rgb, b: Rgb, shareOfB: number): Rgb =>
  a.map((value, n) => Math.round(value + ((b[n] ?? 0) - value) * shareOfB));

/** One of the 256. Their cube has no faint tones, so a colour that is nearly grey becomes a grey. */
function toIndex(rgb: Rgb): number {
  const [min, max] = [Math.min(...rgb), Math.max(...rgb)];
  if (max - min < 60)
    return 232 + Math.max(0, Math.min(23, Math.round(((min + max) / 2 - 8) / 10)));
  const step = (value: number) =>
    CUBE.findLastIndex((at, n) => value >= (at + (CUBE[n - 1] ?? 0)) / 2);
  return 16 + rgb.reduce((index, value) => 6 * index + step(value), 0);
}

const hasShades = ({ hasColour, isAscii, depth }: Theme) => hasColour && !isAscii && depth !== 4;

function listCodes(style: Style, theme: Theme): string[] {
  const { hasColour, depth, background } = theme;
  const [form, named] = style.split('-') as [string, Hue?];
  const [hue, attribute] =
    style in TEXT_STYLES
      ? TEXT_STYLES[style as keyof typeof TEXT_STYLES]
      : [named ?? (style as Hue)];
  const attributes = { badge: ['1', '7'], figure: ['1'] }[form] ?? (attribute ? [attribute] : []);
  if (!hue) return attributes;
  const [basic, dark, light] = HUES[hue];
  if (!hasColour || depth === 4) {
    const isFaint = form === 'faint' || (basic === '2' && attributes.length === 0);
    return [
      ...attributes,
      ...(isFaint ? ['2'] : []),
      ...(hasColour && basic !== '2' ? [basic] : []),
    ];
  }

  // On a background that is not known, middle tones can be read whichever it is.
  const [red = 0, green = 0, blue = 0] = background ?? [];
  const lightness = background ? Number(0.3 * red + 0.6 * green + 0.1 * blue > 128) : 0.45;
  const tone = mix(toRgb(dark), toRgb(light), lightness);
  const blend = (as: string) => mix(background ?? DEFAULT_BACKGROUND, tone, SHARES[as] ?? 1);
  const code = (rgb: Rgb) => (depth === 24 ? `2;${rgb.join(';')}` : `5;${toIndex(rgb)}`);
  if (!hasShades(theme)) return [...attributes, `38;${code(tone)}`];
  // Among the 256, a slightly fainter hue is another hue.
  const front = depth === 24 || form === 'faint' ? blend(form) : tone;
  return [
    ...attributes,
    `38;${code(front)}`,
    ...(form === 'shaded' ? [`48;${code(blend('faint'))}`] : []),
  ];
}

const UNDO: Partial<Record<string, string>> = { 1: '22', 2: '22', 7: '27', 48: '49' };

/** Turning each attribute off by name is the form that Ink understands. */
function makeSequences(style: Style, theme: Theme) {
  const codes = listCodes(style, theme);
  const sequence = (all: string[]) => all.map((code) => `\x1b[${code}m`).join('');
  return { on: sequence(codes), off: sequence(codes.map((code) => UNDO[parseInt(code)] ?? '39')) };
}

const cacheFor = memoizeEach<Theme, [], Map<Style, { on: string; off: string }>>(() => new Map());

/** Spans as one string for the terminal. Neighbours of one style share their codes. */
export function paint(
  spans: readonly { text: string; style: Style | undefined }[],
  theme: Theme,
): string {
  const [cache, isShaded] = [cacheFor(theme), hasShades(theme)];
  let painted = '';
  let current: Style | undefined;
  let closing = '';
  for (const { text, style } of spans) {
    if (style !== current && text) {
      if (style && !cache.has(style)) cache.set(style, makeSequences(style, theme));
      const next = style && cache.get(style);
      painted += closing + (next?.on ?? '');
      current = style;
      closing = next?.off ?? '';
    }
    // With no shade to draw, a dashed line marks its top.
    const shown = !isShaded && style?.startsWith('faint') ? text.replace(/\S/g, '╌') : text;
    painted += theme.isAscii ? toAscii(shown) : shown;
  }
  return painted + closing;
}
