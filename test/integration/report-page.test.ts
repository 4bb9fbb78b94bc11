// Opens reports in Debian's Chromium, which .ci/prepare-browser installs.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium, type Browser, type Page } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { run, scratchFolder } from '../support/gpmtop.ts';
import {
  fixturePath,
  framesOf,
  gpu,
  processWith,
  recordingOf,
  threePhases,
} from '../support/runs.ts';

const RUN = recordingOf(
  framesOf(100, (second) => [threePhases(second), gpu(50, { index: 1, usedGib: 9 })]),
);

let browser: Browser;
beforeAll(async () => {
  browser = await chromium.launch({ executablePath: '/usr/bin/chromium' });
});
afterAll(() => browser.close());

/** `troubles` gathers every error, dialog and request of the page. */
async function open(recordings: string[], options = {}) {
  const path = join(scratchFolder(), 'report.html');
  const made = await run(['report', ...recordings, '-o', path], { env: { TZ: 'UTC' } });
  expect(made).toMatchObject({ status: 0, stdout: '', stderr: '' });
  // The reader's zone must not move the times away from those in the text.
  const page = await browser.newPage({ offline: true, timezoneId: 'Asia/Tokyo', ...options });
  const [url, troubles] = [pathToFileURL(path).href, [] as string[]];
  page.on('request', (request) => request.url() === url || troubles.push(request.url()));
  page.on('console', (message) => troubles.push(message.text()));
  page.on('pageerror', ({ message }) => troubles.push(message));
  page.on('dialog', (dialog) => troubles.push(dialog.message()) && dialog.dismiss());
  await page.goto(url);
  return { page, troubles };
}

const chart = (page: Page, n: number) => page.locator('.uplot').nth(n);

async function pointAt(page: Page, n: number, share: number) {
  const plot = chart(page, n).locator('.u-over');
  await plot.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await plot.boundingBox();
  await page.mouse.move(x + share * width, y + height / 2, { steps: 3 });
}

/** The time and each line's value, with the pointer so far across a chart. */
async function readingAt(page: Page, n: number, share: number) {
  await pointAt(page, n, share);
  await page.evaluate(() => new Promise(requestAnimationFrame));
  const [time, ...values] = await chart(page, n).locator('.u-value:visible').allTextContents();
  return [time.replace(/\.\d$/, ''), ...values.map(Number)];
}

/** How many of each chart's pixels are blue, as the first GPU's line alone is. */
const inkOf = (page: Page) =>
  page.locator('canvas').evaluateAll((all: HTMLCanvasElement[]) =>
    all.map((canvas) => {
      const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
      return data.filter((red, at) => at % 4 === 0 && data[at + 2] - red > 100).length;
    }),
  );

test.each(['light', 'dark'])(
  'has jobs and findings, then charts, offline and %s',
  async (colorScheme) => {
    const { page, troubles } = await open([RUN], { colorScheme });
    expect((await page.locator('h2').allTextContents()).slice(0, 3)).toEqual([
      'Jobs',
      'Findings',
      'GPUs, after start-up',
    ]);
    expect(await page.locator('.findings').first().innerText()).toContain(
      'Stalled 10% of the time, in 1 pause of 20 s',
    );
    expect(await page.locator('.u-title').allTextContents()).toContain('Tensor cores, of peak (%)');
    const ink = await inkOf(page);
    expect(ink.length).toBeGreaterThan(4);
    expect(Math.min(...ink)).toBeGreaterThan(100);
    expect(await readingAt(page, 0, 0.105)).toEqual(['08:00:10', 100, 50]);
    expect(await readingAt(page, 0, 0.505)).toEqual(['08:00:50', 0, 50]);
    expect(troubles).toEqual([]);
  },
);

test('zooms all charts together, by a drag or to an event, and back', async () => {
  const { page, troubles } = await open([RUN]);
  const timeAt = async (share: number) => (await readingAt(page, 3, share))[0];
  await pointAt(page, 0, 0.6);
  await page.mouse.down();
  await pointAt(page, 0, 0.8);
  await page.mouse.up();
  expect([await timeAt(0.025), await timeAt(0.975)]).toEqual(['08:01:00', '08:01:19']);

  await page.getByRole('row', { name: /GPU 0 stalled/ }).click();
  expect([await timeAt(0.015), await timeAt(0.985)]).toEqual(['08:00:35', '08:01:04']);

  await page.getByRole('button', { name: 'Show all' }).click();
  expect([await timeAt(0.005), await timeAt(0.995)]).toEqual(['08:00:00', '08:01:39']);
  expect(troubles).toEqual([]);
});

test('shows a job, and its time in the charts, at a click', async () => {
  const { page, troubles } = await open([fixturePath('thirteen-jobs')]);
  await page
    .getByRole('row', { name: /checkpoint 22/ })
    .first()
    .click();
  expect(await page.locator('[id^=job-]:visible').innerText()).toMatch(/checkpoint 22.*Stalled/s);
  expect((await readingAt(page, 0, 0.5))[0]).toMatch(/^21:58:[23]/);
  expect(troubles).toEqual([]);
});

/** Two workers at full CPU feed a GPU, and its job waits for them in this file. */
function starvedIn(file: string, index: number) {
  const tasks = (count: number, cpuPercent: number) => ({
    ...{ count, cpuPercent, queuedPercent: 0, inDisk: 0, inPoll: 0, inCall: 0 },
  });
  const process = processWith({
    ...{ pid: 50 + index, slurmJob: String(index + 1), command: `python ${file}`, cpuPercent: 20 },
    activity: {
      ...{ main: tasks(1, 13), workers: tasks(2, 200), isLoader: true },
      ...{ allowedCores: 16, freeCores: 13, majorFaultsPerSec: 0 },
    },
    stacks: [{ file, line: 32, function: '<module>', isFetching: true, lostMs: 800 }],
  });
  return gpu(15, { index, processes: [process] });
}

test.each([[['a.py']], [['a.py', 'b.py']]])(
  'gives the cause, the line and what to try for each job of %s, and its evidence',
  async (files) => {
    const { page } = await open([recordingOf(framesOf(20, () => files.map(starvedIn)))]);
    for (const file of files) {
      const row = page.locator('.jobs tbody', { hasText: file });
      const told = await (files.length > 1 ? row : page.locator('.findings').first()).innerText();
      expect(told).toMatch(/Starved 85% of the time: 2 data-loader workers.*Try num_workers=/s);
      expect(told).toContain(`${file}:32`);
      await row.click();
      expect(await page.locator('.job:visible').innerText()).toContain('Workers: 2, at 100%');
    }
  },
);

test('hides a GPU in every chart', async () => {
  const { page } = await open([RUN]);
  await chart(page, 0).getByText('GPU 0').click();
  await expect.poll(async () => Math.max(...(await inkOf(page)))).toBe(0);
});

test('compares two runs, and fits a phone', async () => {
  const other = recordingOf(framesOf(50, () => gpu(13)));
  const { page, troubles } = await open([RUN, other], { viewport: { width: 390, height: 800 } });
  expect(await page.locator('.findings li').first().innerText()).toMatch(/13% against 65%/);
  expect(await page.getByRole('row', { name: /^Busy 65\.0 13\.0 −80%/ }).count()).toBe(1);
  expect((await readingAt(page, 0, 0.2)).slice(1)).toEqual([75, 13]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  expect(troubles).toEqual([]);
});

const PHONE = { viewport: { width: 390, height: 800 }, isMobile: true, hasTouch: true };
const JOBS = fixturePath('thirteen-jobs');
const RESNETS = [fixturePath('resnet-tf32'), fixturePath('resnet-bf16')];

const legendOf = (page: Page, n: number) =>
  chart(page, n).locator('.u-value:visible').allTextContents();

/** The text of whatever reaches past the right edge of its section. */
const findCutOff = (page: Page) =>
  page
    .locator('section :is(td, th, p, dd, canvas, button):visible')
    .evaluateAll((all) =>
      all
        .filter(
          (each) =>
            each.getBoundingClientRect().right >
            each.closest('section').getBoundingClientRect().right + 1,
        )
        .map((each) => each.textContent || each.tagName),
    );

test.each([
  ['many jobs', [JOBS]],
  ['several GPUs', [RUN]],
  ['a comparison', RESNETS],
])('cuts nothing off on a phone, on a tablet or on paper, with %s', async (_, recordings) => {
  const { page, troubles } = await open(recordings);
  await page
    .locator('section details')
    .evaluateAll((all) => all.forEach((each) => each.setAttribute('open', '')));
  for (const width of [390, 768, 1000]) {
    await page.setViewportSize({ width, height: 800 });
    await expect.poll(() => findCutOff(page)).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
  }
  // A4, less its margins. No resize is seen while a page is laid out for printing.
  await page.evaluate(() => dispatchEvent(new Event('beforeprint')));
  await page.emulateMedia({ media: 'print' });
  await page.setViewportSize({ width: 703, height: 1030 });
  expect(await findCutOff(page)).toEqual([]);
  expect(await page.locator('.u-legend:visible').count()).toBe(
    await page.locator('canvas').count(),
  );
  expect(troubles).toEqual([]);
});

test('prints a dark page in light colours, and then goes back', async () => {
  const { page } = await open([RUN], { colorScheme: 'dark' });
  const countLightBlue = () => {
    const canvas = document.querySelector('canvas');
    const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    return new Uint32Array(data.buffer).filter((pixel) => pixel === 0xffdb6f2a).length;
  };
  await page.evaluate(`addEventListener('beforeprint', () => (printed = (${countLightBlue})()))`);
  await page.pdf();
  expect(await page.evaluate('printed')).toBeGreaterThan(100);
  expect(await page.evaluate(countLightBlue)).toBe(0);
  expect(await readingAt(page, 0, 0.105)).toEqual(['08:00:10', 100, 50]);
});

test('pins a moment in all charts, through moves and zooms, until it is unpinned', async () => {
  const { page } = await open([RUN]);
  await pointAt(page, 0, 0.105);
  await page.mouse.down();
  await page.mouse.up();
  expect(await readingAt(page, 0, 0.505)).toEqual(['08:00:10', 100, 50]);
  await page.getByRole('button', { name: 'Zoom in' }).click();
  expect((await readingAt(page, 3, 0.9))[0]).toBe('08:00:10');
  await chart(page, 0).getByText('GPU 0').click();
  await expect.poll(async () => Math.max(...(await inkOf(page)))).toBe(0);
  await page.getByRole('button', { name: 'Unpin 08:00:10' }).click();
  expect((await readingAt(page, 3, 0.985))[0]).toBe('08:00:54');
});

test('lets the keyboard reach a chart, read it, zoom it and hide a line', async () => {
  const { page, troubles } = await open([RUN]);
  const press = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
    return page.locator(':focus').getAttribute('aria-valuetext');
  };
  const isInChart = () => page.evaluate(() => document.activeElement.role === 'slider');
  for (let tabs = 0; tabs < 10 && !(await isInChart()); tabs++) await press('Tab');
  expect(await page.locator(':focus').getAttribute('aria-label')).toBe(
    'SM activity, corrected (%)',
  );
  expect(await press('ArrowRight')).toMatch(/^at 08:00:00.\d, GPU 0 100.0, GPU 1 50.0$/);
  expect(await press(...Array(5).fill('Shift+ArrowRight'))).toMatch(/^at 08:00:50.\d, GPU 0 0.0/);
  expect((await legendOf(page, 3))[0]).toMatch(/^08:00:50/);
  // A tenth of the range is now 2.5 s.
  expect(await press('+', '+', 'Shift+ArrowLeft')).toMatch(/^at 08:00:47/);
  expect(await press('End')).toMatch(/^at 08:0(1:39|1:40)/);
  expect(await press('0', 'Escape')).toBe('No moment is pinned');
  expect(await page.getByRole('button', { name: 'Show all' }).isDisabled()).toBe(true);
  await press('Tab', 'Enter');
  await expect.poll(async () => Math.max(...(await inkOf(page)))).toBe(0);
  expect(troubles).toEqual([]);
});

test('zooms by a swipe or a pinch, pins by a tap, and still scrolls', async () => {
  const { page, troubles } = await open([RUN], PHONE);
  const plot = chart(page, 0).locator('.u-over');
  await plot.evaluate((element) => element.scrollIntoView({ block: 'center' }));
  const { x, y, width } = await plot.boundingBox();
  const screen = await page.context().newCDPSession(page);
  /** Each finger goes from one share of the chart's width to another. */
  async function touch(fingers: number[][], down = 0) {
    for (let step = 0; step <= 8; step++) {
      const touchPoints = fingers.map(([from, to], id) => ({
        id,
        x: x + width * (from + ((to - from) * step) / 8),
        y: y + 50 + (down * step) / 8,
      }));
      const type = step ? 'touchMove' : 'touchStart';
      await screen.send('Input.dispatchTouchEvent', { type, touchPoints });
    }
    await screen.send('Input.dispatchTouchEvent', { type: 'touchEnd', touchPoints: [] });
  }
  async function tapAt(share: number) {
    await page.touchscreen.tap(x + width * share, y + 50);
    return (await legendOf(page, 3))[0].slice(0, 8);
  }
  await touch([[0.6, 0.8]]);
  expect([await tapAt(0.025), await tapAt(0.975)]).toEqual(['08:01:00', '08:01:19']);
  await touch([
    [0.25, 0.05],
    [0.7, 0.95],
  ]);
  expect([await tapAt(0.1), await tapAt(0.9)]).toEqual(['08:01:05', '08:01:13']);
  const before = await page.evaluate(() => scrollY);
  await touch([[0.5, 0.5]], -120);
  await expect.poll(() => page.evaluate(() => scrollY)).toBeGreaterThan(before + 50);
  expect((await legendOf(page, 3))[0]).toMatch(/^08:01:13/);
  expect(troubles).toEqual([]);
});

test('explains raw and corrected, in plain names and fitting units', async () => {
  const { page } = await open([JOBS]);
  expect(await page.locator('.reading').innerText()).toMatch(
    /Raw is .* cycles.*Corrected is the share of time.*26\.0% raw and 20\.2% corrected/,
  );
  expect(await page.locator('.totals').innerText()).toMatch(/in the whole recording\s+~24\.5 Wh/);
  expect(await page.locator('.u-title').allTextContents()).toContain('Memory (GiB)');
  for (const recordings of [[JOBS], RESNETS]) {
    const all = await open([...recordings, '--metrics', 'all']);
    const text = (await all.page.locator('section').allTextContents()).join();
    expect(text).toContain('SM activity, raw');
    expect(text.match(/\b[A-Z\d]+_[A-Z\d_]+/g)).toBe(null);
  }
});

test('keeps commands and names as text', async () => {
  const text = `</script></title><img src=x onerror=alert(1)><!--"'&amp;`;
  const processes = [processWith({ command: text, user: text })];
  const toHost = (host: string) =>
    framesOf(20, (second) => gpu(90, { name: text, processes: second < 5 ? [] : processes }), {
      host,
    });
  const path = recordingOf([...toHost(text), ...toHost('b')], '<img src=x>.jsonl');
  for (const recordings of [[path], [path, path]]) {
    const { page, troubles } = await open(recordings);
    expect(await page.locator('img').count()).toBe(0);
    expect(await page.title()).toContain('<img src=x>.jsonl');
    const shown = await page.locator('main').innerText();
    expect(shown).toContain(`2 × ${text}`);
    if (recordings.length === 1) {
      expect(shown).toContain(`\n${text}\t${text}\t`);
      expect(await chart(page, 0).innerText()).toContain(`${text} GPU 0`);
    }
    expect(troubles).toEqual([]);
  }
});
