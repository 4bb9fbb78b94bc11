import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import xterm from '@xterm/headless';
import { build } from 'esbuild';
import fc from 'fast-check';
import { beforeAll, expect, it } from 'vitest';
import { BUNDLE } from '../../../scripts/bundle.ts';
import { frameSchema } from '../../../src/model/frame-schema.ts';
import { BINDINGS } from '../../../src/ui/state/keys.ts';
import { anyFrame, anyText } from '../../support/frames.ts';
import { anyTree } from '../../support/boxes.ts';
import { scratchFolder } from '../../support/gpmtop.ts';
import { renderScreen as withStockInk, renderTree } from '../../support/render.ts';
import { framesOf, gpu } from '../../support/runs.ts';

let withLeanInk: typeof withStockInk;
let renderLeanTree: typeof renderTree;

beforeAll(async () => {
  const outfile = join(scratchFolder(), 'render.mjs');
  await build({ ...BUNDLE, entryPoints: ['test/support/render.ts'], outfile });
  ({ renderScreen: withLeanInk, renderTree: renderLeanTree } = await import(outfile));
}, 60_000);

const anyHost = fc.record({
  name: fc.oneof(fc.constant(''), anyText),
  frames: fc.array(anyFrame, { maxLength: 3 }),
  trouble: fc.option(anyText, { nil: undefined, freq: 2 }),
});

const anyScreen = fc.record({
  state: fc.record({
    hosts: fc.array(anyHost, { minLength: 1, maxLength: 2 }),
    isPaused: fc.boolean(),
    pace: fc.constant('every 1 s'),
    canSignal: fc.boolean(),
    banner: fc.option(
      fc.record({
        badge: fc.constant('REPLAY'),
        title: anyText,
        place: fc.constant('0:01'),
        share: fc.constant(0.5),
      }),
      { nil: undefined, freq: 2 },
    ),
  }),
  keys: fc.array(fc.constantFrom(...BINDINGS.flatMap(({ keys }) => keys), '漢'), { maxLength: 6 }),
  size: fc.oneof(
    fc.constantFrom({ width: 80, height: 24 }, { width: 150, height: 36 }),
    fc.record({ width: fc.integer({ min: 1, max: 12 }), height: fc.integer({ min: 1, max: 8 }) }),
    fc.record({
      width: fc.nat(2199).map((n) => 1 + (n % 220)),
      height: fc.nat(6999).map((n) => 1 + (n % 70)),
    }),
  ),
  theme: fc.record({
    hasColour: fc.boolean(),
    isAscii: fc.boolean(),
    depth: fc.constantFrom(4, 8, 24),
  }),
});

/** What a terminal of that size shows, cell by cell, and whether anything wrapped or scrolled. */
async function emulate(screen: string, { width, height }) {
  const terminal = new xterm.Terminal({
    cols: Math.max(2, width),
    rows: height,
    convertEol: true,
    allowProposedApi: true,
  });
  await new Promise<void>((done) => terminal.write(screen, done));
  const { active } = terminal.buffer;
  const lines = Array.from({ length: height }, (_, row) => active.getLine(row));
  const chooseStyle = (cell) =>
    [
      cell.getChars().trim() &&
        [cell.getFgColor(), cell.isBold() && 'bold', cell.isDim() && 'dim'].join('/'),
      cell.isInverse() && 'inverse',
      cell.getBgColor(),
    ].join(' ');
  return {
    text: lines.map((line) => line.translateToString(true).trimEnd()),
    styles: lines.map((line) =>
      Array.from({ length: width }, (_, x) => chooseStyle(line.getCell(x))).join(),
    ),
    hasSpilled: active.length > height || lines.some((line) => line.isWrapped),
  };
}

it('makes only frames that the format allows, for the properties below', () => {
  fc.assert(
    fc.property(anyFrame, (frame) => void frameSchema.parse(frame)),
    { seed: 1 },
  );
});

it('fits any frame on any terminal, with nothing but text and styles', async () => {
  const property = fc.asyncProperty(anyScreen, async (input) => {
    const screen = withLeanInk(input);
    // eslint-disable-next-line no-control-regex
    const text = screen.replace(/\x1b\[[\d;]+m/g, '');
    expect(text.split('\n')).toHaveLength(input.size.height);
    expect(text).not.toMatch(input.theme.isAscii ? /[^\n -~]/ : /[^\n\P{C}]/u);
    expect(text).not.toMatch(/NaN|undefined|Infinity/);
    expect((await emulate(screen, input.size)).hasSpilled, text).toBe(false);
    if (!input.theme.hasColour) expect(screen).not.toMatch(/\[[349]\d[;m]/);
  });
  await fc.assert(property, { seed: 2, numRuns: 200, endOnFailure: true });
});

it('draws every screen as stock Ink does', async () => {
  const property = fc.asyncProperty(anyScreen, async (input) => {
    const [lean, stock] = [withLeanInk(input), withStockInk(input)];
    expect(await emulate(lean, input.size)).toEqual(await emulate(stock, input.size));
  });
  await fc.assert(property, { seed: 3, numRuns: 50, endOnFailure: true });
});

it('draws any nested boxes as stock Ink does', async () => {
  const property = fc.asyncProperty(anyTree, async (tree) => {
    const screens = [renderLeanTree(tree), renderTree(tree)];
    // Ink's wrapping can break a style code apart, in a box that is squeezed to nothing.
    fc.pre(
      screens[1]
        .split('\x1b')
        .slice(1)
        .every((rest) => /^\[\d+m/.test(rest)),
    );
    // Stock Ink draws on past the right edge, into a spare column here.
    const { width, height } = tree.props;
    const [lean, stock] = await Promise.all(
      screens.map((screen) => emulate(`\x1b[?7l${screen}`, { width: width + 1, height })),
    );
    const within = ({ text, styles }) => ({
      text: text.map((line) => line.slice(0, width).trimEnd()),
      styles: styles.map((line) => line.split(',', width).join()),
    });
    expect(within(lean)).toEqual(within(stock));
  });
  await fc.assert(property, { seed: 4, numRuns: 150, endOnFailure: true });
});

it('keeps a row straight where half a wide character is covered', () => {
  const over = { props: { position: 'absolute', marginLeft: 1 }, children: [{ text: 'ab' }] };
  const tree = { props: { width: 7 }, children: [{ text: '漢字漢' }, over] };
  expect(renderLeanTree(tree)).toBe(' ab 漢 ');
});

it.each([
  [30, 3],
  [40, 10],
  [80, 24],
  [100, 30],
  [150, 30],
  [200, 60],
])(
  'keeps raw and corrected in view at %i by %i, whichever panel is zoomed',
  async (width, height) => {
    const frames = framesOf(20, () => gpu(42));
    const state = { hosts: [{ frames }], pace: '' };
    for (const keys of [[], ...Array.from('12345', (panel) => [panel, 'f'])]) {
      const screen = withLeanInk({ state, keys, size: { width, height }, theme: {} });
      expect(stripVTControlCharacters(screen)).toMatch(/ 0( .*)?( +42\.0%){2}/);
    }
  },
);
