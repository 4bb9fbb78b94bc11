import { expect, it } from 'vitest';
import { buildTimeline, deviceWith, frameWith, hostWith, steadyGpm } from '../../support/frames.ts';
import { framesOf, GIB, gpu, processWith } from '../../support/runs.ts';
import { openScreen } from '../../support/screen.ts';

const BUSY = { gpm: steadyGpm(97, 1980), smClockMhz: 1980, maxSmClockMhz: 1980, processes: [] };

/** A host whose GPUs are busy, but for what each function changes at each second. */
const hostOver = (seconds: number, ...gpus) =>
  hostWith(
    Array.from({ length: seconds }, (_, second) =>
      frameWith(
        gpus.map((at, index) => deviceWith({ ...BUSY, index, ...at(second) })),
        second,
      ),
    ),
  );

/** Too narrow for anything beside the charts. */
const open = (host, charts?: string[], options = {}) =>
  openScreen([host], { width: 100, height: 30, saved: { charts }, ...options });

/** The rows of the lane with this title, up to the next title or the time axis. */
function findLane(screen: string, title: string): string[] {
  const lines = screen.split('\n');
  const rest = lines.slice(1 + lines.findIndex((line) => line.startsWith(`       ${title}`)));
  return rest
    .slice(
      0,
      rest.findIndex((line) => /^ {7}[A-Z]|now|─{8}.*-\d+s/.test(line)),
    )
    .filter((line) => !/^ {7}[─▲▼═!]+ $/.test(line));
}

const working = (percent: number, mhz: number, more = {}) => ({
  smClockMhz: mhz,
  gpm: steadyGpm(percent, mhz),
  ...more,
});

it('fills to the mean of a job that swings, and marks its max, at every range', async () => {
  const idle = { rawPercent: 0, correctedPercent: 0 };
  const points = BUSY.gpm.points.map((at, n) => (n % 2 ? { ...at, ...idle } : at));
  const host = hostOver(1800, () => ({ gpm: { ...steadyGpm(48.5, 1980), points } }));
  const { look } = open(host, ['SM_UTIL']);
  for (const range of ['2 min', '5 min', '15 min', '1 h', '3 h']) {
    const screen = await look('z');
    expect(screen).toContain(` ${range} ─`);
    const column = findLane(screen, 'SM activity').map((row) => row[95]);
    expect(column[0], screen).toBe('╌');
    expect(column.filter((glyph) => glyph === '█').length / column.length).toBeCloseTo(0.45, 0.7);
  }
});

it('draws 3 of 80 GiB as a sliver', async () => {
  const memory = { totalBytes: 80 * GIB, usedBytes: 3 * GIB, freeBytes: 77 * GIB };
  const rows = findLane(
    await open(
      hostOver(60, () => ({ memory })),
      ['MEMORY_USED'],
    ).look(),
    'Memory',
  );
  expect(rows[0]).toMatch(/^ +80G +$/);
  expect(rows.filter((row) => /[▁-█]/.test(row))).toEqual([rows.at(-1)]);
});

it.each([24, 30, 55])(
  'shows a fall to 345 MHz and a dip of 5 percent together, at %i rows',
  async (height) => {
    const capped = { throttleReasons: ['power-cap'], topSmClockMhz: 1980 };
    const host = hostOver(60, (second) =>
      second < 20 ? working(0, 345) : second < 40 ? working(97, 1980) : working(97, 1875, capped),
    );
    const screen = await open(host, undefined, { height }).look();
    const rows = findLane(screen, 'SM clock');
    expect(rows[0]).toMatch(/^ +1980 +╭─+╮ /);
    // Throttling is heavy as well as coloured.
    expect(rows[1], screen).toMatch(/^ +18\d\d .*╰━+ $/);
    expect(rows.at(-1)).toMatch(/^ +345 ─+/);
    expect(screen).toContain('━ power cap costs 5% while busy');
  },
);

it('gives the gap between raw and corrected a lane, on either side of zero', async () => {
  // Half of the time at work: beside a sleep at 345 MHz, and then throttled beside a pause at full clock.
  const loads = [working(0, 345), working(100, 1980), working(0, 1980), working(100, 1320)];
  const host = hostOver(60, (second) => loads[(second < 30 ? 0 : 2) + (second % 2)]);
  const screen = await open(host, ['SM_UTIL']).look();
  expect(screen).toContain('raw 40.0%  corrected 50.0%');
  expect(screen).toContain('Raw minus corrected  −10.0  raw reads low: the clock fell while busy');
  const rows = findLane(screen, 'Raw minus corrected');
  // 1980 / (1980 + 345) is 85%, which is 35 points too high.
  expect(Number(rows[0].slice(0, 6))).toBeGreaterThanOrEqual(35);
  expect(rows[1][40], screen).toBe('█');
  expect(rows.at(-1)).toMatch(/^ +−1\d {40,}[▔▀█]+ $/);
});

it('marks on the axis where a job came and went, and where a fault began', async () => {
  const host = hostOver(60, (second) => ({
    processes: second >= 15 && second < 30 ? [processWith()] : [],
    gpm: steadyGpm(second >= 15 && second < 30 ? 97 : 0, 1980),
    rowRemapPending: second >= 45,
  }));
  const axis = /^ {7}(─+▲.*) $/m.exec(await open(host, undefined, { height: 50 }).look())[1];
  const seconds = Array.from('▲▼!', (mark) => (axis.indexOf(mark) * 60) / axis.length);
  expect(seconds.map((second) => Math.round(second / 5) * 5)).toEqual([15, 30, 45]);
});

it('compares eight GPUs at 80 by 24, in each charted metric in turn', async () => {
  const gpus = Array.from(
    { length: 8 },
    (_, n) => (second) => working(second < 7 * n ? 0 : 97, 1980 - n),
  );
  const { look } = openScreen([hostOver(60, ...gpus)], { width: 80, height: 24 });
  const lanes = (await look('o')).split('\n').filter((line) => / GPU \d +97\.0%/.test(line));
  const starts = lanes.map((line) => line.indexOf('▇'));
  expect(new Set(starts).size).toBe(8);
  expect(starts).toEqual(starts.toSorted((a, b) => a - b));
  expect(await look('o')).toMatch(/SM clock, by GPU.*GPU 0 +1980.*GPU 7 +1973/s);
  expect(await look('escape')).not.toContain('by GPU');
});

it('charts any metric by keyboard, where it is sure to be seen', async () => {
  const host = hostOver(60, (second) => ({ memoryTemperatureCelsius: 40 + second / 2 }));
  const { look, effects } = openScreen([host], { width: 80, height: 24 });
  expect(await look('c', ...'memory temp', 'enter')).toMatch(
    /Memory temperature {2}70°C.*\n.*╭─+ \n/,
  );
  expect(effects[0].config.charts).toEqual([
    'MEMORY_TEMPERATURE',
    'SM_UTIL',
    'SM_CLOCK',
    'MEMORY_USED',
    'POWER',
  ]);
});

it('zooms with the wheel, saves the range, and points at a moment with a click', async () => {
  const { point, effects } = open(hostOver(60, () => ({})));
  expect(await point('  100% ', 'wheel-up')).toContain(' 30 s ─');
  await point('  100% ', 'left', 7 + 46);
  expect(effects).toEqual([
    { type: 'save', config: { rangeSeconds: 30 } },
    { type: 'point-at', byMs: expect.closeTo(-15_000, -3.1) },
  ]);
});

it("marks a replay's events at their time, in a range that is closer than its whole", async () => {
  const frames = framesOf(300, (second) => gpu(second >= 270 && second < 285 ? 0 : 99));
  const whole = { timeline: buildTimeline(frames), lengthMs: 300_000 };
  const screen = await open({ ...hostWith(frames.slice(180)), whole }, undefined, {
    height: 50,
  }).look();
  const [, axis] = /^ {7}(─+═+─+) $/m.exec(screen);
  expect([axis.indexOf('═'), axis.lastIndexOf('═') + 1]).toEqual(
    [0.5, 0.75].map((share) => share * axis.length),
  );
});
