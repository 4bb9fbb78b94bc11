import { expect, it } from 'vitest';
import { findColours } from '../../../src/ui/terminal/capabilities.ts';
import { paint } from '../../../src/ui/text/theme.ts';

const [WHITE, BLACK] = [255, 0].map((level) => [level, level, level]);
const draw = (style, theme) => paint([{ text: '▅', style }], { hasColour: true, ...theme });

it.each([
  [{ TERM: 'xterm-256color', COLORTERM: 'truecolor', CI: '1' }, true, 24],
  [{ TERM: 'tmux-256color', NO_COLOR: '' }, true, 8],
  [{ TERM: 'linux' }, true, 4],
  [{ TERM: 'xterm', NO_COLOR: '0' }, false, 4],
])('finds the colours of %j', (env, hasColour, depth) => {
  expect(findColours(env)).toEqual({ hasColour, depth });
});

it('uses only the codes that a terminal has, and dashes where it has no shade', () => {
  expect(draw('shaded-good', { depth: 8 })).toMatch(/\[38;5;\d+m.\[48;5;\d+m▅/);
  expect(draw('shaded-good', { depth: 4 })).toBe('\x1b[32m▅\x1b[39m');
  expect(draw('faint-good', { hasColour: false })).toBe('\x1b[2m╌\x1b[22m');
});

/** By WCAG 2. */
function measureContrast(...colours: number[][]): number {
  const linear = (level: number) =>
    level < 11 ? level / 3294.6 : ((level / 255 + 0.055) / 1.055) ** 2.4;
  const [a, b] = colours.map(
    ([r, g, b]) => 0.05 + 0.2126 * linear(r) + 0.7152 * linear(g) + 0.0722 * linear(b),
  );
  return Math.max(a / b, b / a);
}

it.each(['dim', 'good', 'blue', 'purple', 'teal', 'amber', 'red'])(
  '%s can be read on any background',
  (hue) => {
    const on = (background) =>
      /38;2;([\d;]+)m/
        .exec(draw(hue, { depth: 24, background }))[1]
        .split(';')
        .map(Number);
    for (const background of [WHITE, BLACK]) {
      expect(measureContrast(on(background), background)).toBeGreaterThan(4.4);
      // A terminal that does not say which it has.
      expect(measureContrast(on(undefined), background)).toBeGreaterThan(2.5);
    }
  },
);
