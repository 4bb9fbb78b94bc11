import { expect, it } from 'vitest';
import { deviceWith, frameWith, hostWith, steadyGpm } from '../../support/frames.ts';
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

/** The rows of the plots, without their axes and legends. */
const plotRows = (screen: string) =>
  screen.split('\n').flatMap((line) => /^│.{6}[┤│](.{79})/.exec(line)?.[1] ?? []);

function withIdlePoints(isIdle: (n: number) => boolean) {
  const idle = { rawPercent: 0, correctedPercent: 0 };
  const points = BUSY.gpm.points.map((at, n) => (isIdle(n) ? { ...at, ...idle } : at));
  const mean = points.reduce((sum, at) => sum + at.rawPercent, 0) / points.length;
  return { gpm: { ...steadyGpm(mean, 1980), points } };
}

it('shades a job that swings twice a second from top to bottom, at every range', async () => {
  const host = hostOver(1800, () => withIdlePoints((n) => n % 5 < 2));
  const { look } = openScreen([host], { saved: { charts: ['SM_UTIL'], rangeSeconds: 30 } });
  for (const range of ['1 min', '2 min', '5 min', '15 min', '1 h', '3 h', '6 h', '12 h', '24 h']) {
    const screen = await look('z');
    expect(screen).toContain(`last ${range}`);
    const rows = plotRows(screen);
    expect([rows[1], rows.at(-1)], screen).toEqual(Array(2).fill(expect.stringContaining('░')));
  }
});

it('keeps one stall of 100 ms in sight an hour later', async () => {
  const host = hostOver(3000, (second) => withIdlePoints((n) => second === 100 && n === 3));
  const { look } = openScreen([host], { saved: { charts: ['SM_UTIL'], rangeSeconds: 3600 } });
  expect(
    plotRows(await look())
      .at(-1)
      .trim(),
  ).toBe('░');
});

const working = (percent: number, mhz: number) => ({
  smClockMhz: mhz,
  gpm: steadyGpm(percent, mhz),
});

it('fits the axis to a drop from 1980 to 1780 MHz', async () => {
  const host = hostOver(60, (second) => working(97, second < 30 ? 1980 : 1780));
  const screen = await openScreen([host], { saved: { charts: ['SM_CLOCK'] } }).look();
  const rows = plotRows(screen);
  expect(screen).toMatch(/1980┤─+╮.* 1750┤/s);
  expect(rows.findLastIndex((row) => row.includes('╰')) / rows.length).toBeGreaterThan(0.75);
});

it('keeps that drop plain after a sleep at 345 MHz, and says that the axis is cut', async () => {
  const host = hostOver(60, (second) =>
    second < 10 ? working(0, 345) : working(97, second < 30 ? 1980 : 1780),
  );
  const screen = await openScreen([host], { saved: { charts: ['SM_CLOCK'] } }).look();
  expect(screen).toMatch(/1980┤[ ░]+╭─+╮.*≤1750┤─+╯/s);
});

it('marks on the axis where a process came and went, and where a fault began', async () => {
  const process = { pid: 7, slice: null, types: [], command: 'job', user: null, startTicks: 1 };
  const host = hostOver(60, (second) => ({
    processes: second >= 15 && second < 30 ? [process] : [],
    rowRemapPending: second >= 45,
  }));
  const axis = /└(.{79})/.exec(await openScreen([host]).look())[1];
  const seconds = Array.from('▲▼!', (mark) => (axis.indexOf(mark) * 60) / 79);
  expect(seconds.map((second) => Math.round(second / 5) * 5)).toEqual([15, 30, 45]);
});

it('overlays every GPU for each charted metric in turn', async () => {
  const host = hostOver(30, ...[1980, 1700, 1400].map((smClockMhz) => () => ({ smClockMhz })));
  const { look } = openScreen([host]);
  const screen = await look('o', 'o');
  expect(screen).toMatch(/All GPUs: SM clock.*GPU 0 +1980.*GPU 1 +1700.*GPU 2 +1400/s);
  expect(plotRows(screen).flatMap((row) => /[─12]/.exec(row) ?? [])).toEqual(['─', '1', '2']);
  expect(await look('escape')).not.toContain('All GPUs');
});

it('zooms with the wheel, saves the range, and points at a moment with a click', async () => {
  const { point, effects } = openScreen([hostOver(60, () => ({}))]);
  expect(await point('100%┤', 'wheel-up')).toContain('last 30 s');
  await point('100%┤', 'left', 5 + 39);
  expect(effects).toEqual([
    { type: 'save', config: { rangeSeconds: 30 } },
    { type: 'point-at', byMs: expect.closeTo(-15_000, -3.1) },
  ]);
});
