// usage: npx tsx scripts/picture.ts [--size 120x40] [--light] [--keys Space,G] [--wait SECONDS] OUT.png -- ARGUMENTS...
// Runs gpmtop in a terminal emulator, and draws its screen with Chromium. The environment is passed on.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { chromium, type Browser } from 'playwright-core';
import compile from '../test/support/compile.ts';
import { openTerminal, type TestTerminal } from '../test/support/terminal.ts';

const CELL = { width: 9, height: 18 };
const THEMES = { dark: ['#dcdfe4', '#121212'], light: ['#1f2328', '#ffffff'] } as const;
const BASIC = [
  '000',
  'c33',
  '2a5',
  'b80',
  '36c',
  'a5c',
  '1aa',
  'ccc',
  '777',
  'f55',
  '4d7',
  'ec4',
  '59f',
  'c7f',
  '3dd',
  'fff',
];

function lookUpColour(index: number): string {
  if (index < 16) return `#${BASIC[index] ?? ''}`;
  const level = (place: number) =>
    [0, 95, 135, 175, 215, 255][Math.floor((index - 16) / place) % 6];
  const rgb = index < 232 ? [36, 6, 1].map(level) : Array<number>(3).fill(8 + 10 * (index - 232));
  return `rgb(${rgb.join()})`;
}

/** Terminals draw blocks and level lines themselves, so that they join. Each is a top and a height, in eighths. */
function findShape(glyph: string): number[] | undefined {
  const eighths = '▁▂▃▄▅▆▇█'.indexOf(glyph) + 1;
  if (glyph && eighths > 0) return [8 - eighths, eighths];
  return { '▔': [0, 1], '▀': [0, 4], '─': [4, 4 / 9], '━': [3.55, 12 / 9] }[glyph];
}

function toSvg({ emulator }: TestTerminal, [ink, paper]: readonly [string, string]): string {
  const { width, height } = CELL;
  const [backs, fronts]: [string[], string[]] = [[], []];
  const pick = (isDefault: boolean, isRgb: boolean, value: number, normal: string) =>
    isDefault ? normal : isRgb ? `#${value.toString(16).padStart(6, '0')}` : lookUpColour(value);
  for (let row = 0; row < emulator.rows; row++) {
    for (let column = 0; column < emulator.cols; column++) {
      const cell = emulator.buffer.active.getLine(row)?.getCell(column);
      if (!cell) continue;
      const colours = [
        pick(cell.isFgDefault(), cell.isFgRGB(), cell.getFgColor(), ink),
        pick(cell.isBgDefault(), cell.isBgRGB(), cell.getBgColor(), paper),
      ];
      const [front = ink, back = paper] = cell.isInverse() ? colours.reverse() : colours;
      const [x, y, glyph] = [column * width, row * height, cell.getChars()];
      const rect = ([top = 0, eighths = 8]: number[], fill: string) =>
        `<rect x="${x}" y="${y + (top * height) / 8}" width="${width}" height="${(eighths * height) / 8}" ${fill}/>`;
      const [shape, fill] = [
        findShape(glyph),
        `fill="${front}" opacity="${cell.isDim() ? 0.55 : 1}"`,
      ];
      if (back !== paper) backs.push(rect([], `fill="${back}"`));
      if (shape) fronts.push(rect(shape, fill));
      else if (glyph.trim())
        fronts.push(
          `<text x="${x}" y="${y + 14}" ${fill} font-weight="${cell.isBold() ? 700 : 400}">&#${glyph.codePointAt(0) ?? 32};</text>`,
        );
    }
  }
  return `<svg width="${emulator.cols * width}" height="${emulator.rows * height}" shape-rendering="crispEdges" style="background:${paper};padding:6px;font:15px 'DejaVu Sans Mono'">${backs.join('')}${fronts.join('')}</svg>`;
}

interface Picture {
  path: string;
  args: string[];
  size: string;
  light?: boolean | undefined;
  keys?: string | undefined;
  wait?: string | undefined;
  env?: NodeJS.ProcessEnv;
}

export const openBrowser = () => chromium.launch({ executablePath: '/usr/bin/chromium' });

export async function takePicture(browser: Browser, picture: Picture): Promise<void> {
  const { path, args, size, light, keys, wait = '1' } = picture;
  const [columns, rows] = size.split('x').map(Number);
  const theme = THEMES[light ? 'light' : 'dark'];
  const { COLORTERM = 'truecolor', NO_COLOR = '' } = process.env;
  const terminal = await openTerminal(args, {
    columns,
    rows,
    env: { COLORTERM, NO_COLOR, ...picture.env },
  });
  try {
    await terminal.waitFor('quit');
    terminal.press(`\x1b]11;rgb:${theme[1].slice(1).replace(/..\B/g, '$&/')}\x07`);
    for (const key of keys?.split(',') ?? []) {
      await sleep(100);
      terminal.press(key);
    }
    await sleep(1000 * Number(wait));
    const page = await browser.newPage();
    await page.setContent(toSvg(terminal, theme));
    await page.locator('svg').screenshot({ path });
    await page.close();
  } finally {
    await terminal.quit();
  }
}

if (process.argv[1] === import.meta.filename) {
  const text = { type: 'string' } as const;
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      size: { ...text, default: '120x40' },
      light: { type: 'boolean' },
      keys: text,
      wait: text,
    },
  });
  const [path = 'docs/screen.png', ...args] = positionals;
  compile();
  const browser = await openBrowser();
  await takePicture(browser, { path, args, ...values }).finally(() => browser.close());
}
