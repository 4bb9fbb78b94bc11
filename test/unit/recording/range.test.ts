import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { parseMoment } from '../../../src/base/parse.ts';
import { gzipMember } from '../../../src/os/gzip.ts';
import { Recording } from '../../../src/sources/recording/recording.ts';
import { frameWith } from '../../support/frames.ts';
import { scratchFolder } from '../../support/gpmtop.ts';

beforeEach(() => void vi.stubEnv('TZ', 'Europe/Berlin'));
afterEach(() => void vi.unstubAllEnvs());

const MINUTE = 60_000;

/** Windows of a minute, each with its number for a sequence, and a little late as real ones are. */
const linesFrom = (start: string, minutes: number) =>
  Array.from({ length: minutes }, (_, n) => {
    const endTimeMs = Date.parse(start) + (n + 1) * MINUTE + (n % 3);
    return `${JSON.stringify({ ...frameWith([], n, MINUTE), endTimeMs, host: 'h'.repeat(2000) })}\n`;
  });

function open(content: string | Buffer, from?: string, to?: string) {
  const path = join(scratchFolder(), 'recording');
  writeFileSync(path, content);
  return Recording.open(path, { from: from && parseMoment(from), to: to && parseMoment(to) });
}

async function numbersIn(...args: Parameters<typeof open>) {
  const numbers = [];
  for await (const frame of (await open(...args)).frames({ onNotice: expect.unreachable }))
    numbers.push(frame.sequence);
  return [numbers[0], numbers.at(-1), numbers.length];
}

const NIGHT = linesFrom('2026-03-01T22:00+01:00', 480);

describe.each([
  ['a plain file', NIGHT.join('')],
  ["gpmtop's gzip", Buffer.concat(NIGHT.map((line) => gzipMember(line)))],
  ["another program's gzip", gzipSync(NIGHT.join(''))],
])('%s from 22:00 to 06:00', (_, content) => {
  it.each([
    ['40m', '1h', 40, 59],
    [undefined, '120', 0, 1],
    ['23:30', '00:30', 90, 149],
    ['3am', undefined, 300, 479],
    ['21:00', '22:10', 0, 9],
    ['5:50am', '07:00', 470, 479],
    ['2026-03-02', '2026-03-01T23:05Z', 120, 124],
    ['2026-03-02 03:00:00', '2026-03-02T04:01+02', 300, 300],
  ])('has %s to %s', async (from, to, first, last) => {
    expect(await numbersIn(content, from, to)).toEqual([first, last, last - first + 1]);
  });

  it.each([
    ['9h', undefined, 'outside the recording, which runs from 2026-03-01 22:00:00 to 2026-03-02'],
    ['09:00', undefined, 'outside the recording'],
    [undefined, '21:00', 'outside the recording'],
    ['2h', '1h', '--from 2h is not before --to 1h'],
    ['04:00', '03:00', 'is not before'],
    ['1s', '2s', 'holds no window'],
    ['0:30', undefined, 'could be a position or a time of day; give 30s or'],
    [undefined, '09:00', 'could be a position'],
  ])('refuses %s to %s', async (from, to, message) => {
    await expect(numbersIn(content, from, to)).rejects.toThrow(message);
  });
});

it('gives a player the ends of the range, and seeks inside it', async () => {
  const recording = await open(NIGHT.join(''), '1h', '2h');
  const startMs = Date.parse('2026-03-01T23:00+01:00');
  expect(recording).toMatchObject({ firstMs: startMs + MINUTE, lastMs: startMs + 60 * MINUTE });
  const frames = recording.frames({ fromMs: startMs + 30 * MINUTE, onNotice: expect.unreachable });
  expect((await frames.next()).value.sequence).toBe(89);
});

it('refuses a time of day that comes twice, and names both', async () => {
  const days = linesFrom('2026-03-01T22:00+01:00', 1800).join('');
  await expect(open(days, '03:00')).rejects.toThrow('2026-03-02T03:00:00 or 2026-03-03T03:00:00');
  expect(await numbersIn(days, '2026-03-03T02:00', '03:00')).toEqual([1680, 1739, 60]);
  const autumn = linesFrom('2026-10-25T00:00+02:00', 300).join('');
  await expect(open(autumn, '02:30')).rejects.toThrow('T00:30:00.000Z or 2026-10-25T01:30');
});

it('finds a range in recordings that were joined out of order', async () => {
  const joined = [...NIGHT.slice(240), ...NIGHT.slice(0, 240)].join('');
  expect(await numbersIn(joined, '230m', '250m')).toEqual([240, 239, 20]);
});

it.each(['', 'noon', '3:60', '13pm', '2026-02-30', '2026-03-02T25:00', '5 parsecs'])(
  'takes "%s" for no time',
  (text) => expect(parseMoment(text)).toBeUndefined(),
);
