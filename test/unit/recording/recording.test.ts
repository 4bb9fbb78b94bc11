import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it, vi } from 'vitest';
import { gzipMember } from '../../../src/os/gzip.ts';
import { readLines } from '../../../src/os/lines.ts';
import { Recording } from '../../../src/sources/recording/recording.ts';
import { jsonLines, scratchFolder } from '../../support/gpmtop.ts';

const fixture = new URL('../../fixtures/recordings/version-1.jsonl', import.meta.url);
const [FRAME] = jsonLines(readFileSync(fixture, 'utf8'));
const TIMES = Array.from({ length: 300 }, (_, n) => FRAME.endTimeMs + 1000 * n);
const TEXT = TIMES.map((endTimeMs) => `${JSON.stringify({ ...FRAME, endTimeMs })}\n`).join('');
const LINES = TEXT.split(/(?<=\n)/);
const MEMBERS = LINES.map(gzipMember);

function open(content: string | Buffer) {
  const path = join(scratchFolder(), 'recording');
  writeFileSync(path, content);
  return Recording.open(path);
}

async function firstTimeFrom(recording: Recording, fromMs: number) {
  for await (const frame of recording.frames({ fromMs, onNotice: expect.unreachable })) {
    return frame.endTimeMs;
  }
}

async function readAll(recording: Recording) {
  const [times, notices] = [[], []];
  for await (const frame of recording.frames({ onNotice: (message) => notices.push(message) }))
    times.push(frame.endTimeMs);
  return { times, notices };
}

describe('a recording', () => {
  it('knows its span on opening', async () => {
    expect(await open(TEXT)).toMatchObject({ firstMs: TIMES[0], lastMs: TIMES.at(-1) });
  });

  it.each([
    ['plain', TEXT],
    ['with CRLF and blank lines', TEXT.replaceAll('\n', '\r\n\r\n')],
    ['gzipped', gzipSync(TEXT)],
    ['gzipped by gpmtop', Buffer.concat(MEMBERS)],
  ])('seeks to the first frame at or after any time, %s', async (_, content) => {
    const recording = await open(content);
    const times = fc.integer({ min: TIMES[0] - 2000, max: TIMES.at(-1) + 2000 });
    await fc.assert(
      fc.asyncProperty(fc.oneof(times, fc.constantFrom(...TIMES)), async (fromMs) => {
        expect(await firstTimeFrom(recording, fromMs)).toBe(TIMES.find((time) => time >= fromMs));
      }),
      { seed: 1, numRuns: 30 },
    );
  });

  it("enters gpmtop's own gzip in the middle", async () => {
    const recording = await open(Buffer.concat([...MEMBERS, gzipMember(LINES[299].repeat(2))]));
    expect(recording.lastMs).toBe(TIMES.at(-1));
    const onScan = vi.fn(() => true);
    await recording.frames({ fromMs: TIMES[299], onNotice: expect.unreachable, onScan }).next();
    expect(onScan.mock.calls.length).toBeLessThan(200);
  });

  it.each([
    ['joined', (n: number) => (n < 100 ? 3 * n : 1.5 * (n - 100))],
    ['interleaved', (n: number) => (n % 2 ? n : 100 + n / 4)],
  ])('is read whole, and seeks to the first frame late enough, when %s', async (_, secondOf) => {
    const times = TIMES.map((_, n) => TIMES[0] + 1000 * secondOf(n));
    const recording = await open(
      LINES.map((line, n) => line.replace(`${TIMES[n]}`, `${times[n]}`)).join(''),
    );
    for (const fromMs of [50, 120, 200, 290].map((n) => TIMES[n]))
      expect(await firstTimeFrom(recording, fromMs)).toBe(times.find((time) => time >= fromMs));
    expect(await readAll(recording)).toEqual({ times, notices: [] });
    expect(recording.lastMs).toBe(Math.max(...times));
  });

  const [A, B, C] = LINES;
  const nuls = (count: number) => Buffer.alloc(count);
  it.each([
    ['a line of NULs', [A, nuls(9), '\n', B, C], [0, 1, 2], /line 2: left out NULs/],
    ['NULs around a frame', [A, nuls(9), B.trim(), nuls(9), C], [0, 1, 2], /line 2: .*NULs/],
    ['40 MiB of NULs first', [nuls(40 * 2 ** 20), A, B], [0, 1], /line 1: .*NULs/],
    ['a hole through two frames', [A.slice(0, 99), nuls(9), B.slice(99), C], [2], /NULs/],
    ['a file joined to a cut one', [A, B.slice(0, 99), C], [0, 2], /line 2: .*cut off/],
    ['a torn member', [MEMBERS[0], MEMBERS[1].subarray(0, 99), MEMBERS[2]], [0, 2], /line 2/],
    ['NULs between members', [MEMBERS[0], nuls(3e5), MEMBERS[1]], [0, 1], /NULs/],
    ['NULs between two gzips', [gzipSync(A), nuls(9), gzipSync(B), MEMBERS[2]], [0, 1, 2], null],
    ['a bad value', [A, B.replace('"ok"', '7'), C], [0, 2], /line 2: .*1 frame.*0\.status/],
    ['a long line', [A, 'x'.repeat(33 * 2 ** 20), '\n', B], [0, 1], /line 2: .*32 MiB/],
    ['a line of other text', ['nohup: ignoring input\n', A], [0], /line 1: .*not a frame/],
  ])('goes on, with a notice of any loss, after %s', async (_, parts, kept, notice) => {
    const recording = await open(Buffer.concat(parts.map((part) => Buffer.from(part))));
    expect(await readAll(recording)).toEqual({
      times: kept.map((n) => TIMES[n]),
      notices: notice ? [expect.stringMatching(notice)] : [],
    });
  });

  it('keeps all but the torn member, wherever it tears and whoever wrote it and the next', async () => {
    const packer = fc.constantFrom(gzipMember, gzipSync);
    const tear = fc.double({ min: 0.02, max: 0.95, noNaN: true });
    const cases = fc.tuple(packer, packer, packer, tear, fc.constantFrom(0, 700));
    await fc.assert(
      fc.asyncProperty(cases, async ([before, torn, after, share, nulCount]) => {
        const whole = torn(B);
        const middle = [whole.subarray(0, Math.floor(share * whole.length)), nuls(nulCount)];
        const { times } = await readAll(
          await open(Buffer.concat([before(A), ...middle, after(C + LINES[3])])),
        );
        expect(times).toEqual([0, 2, 3].map((n) => TIMES[n]));
      }),
      { seed: 1, numRuns: 150 },
    );
  });

  it("keeps the frames before the damage in another program's gzip", async () => {
    const packed = gzipSync(TEXT);
    packed.fill(0xff, packed.length - 200, packed.length - 150);
    const { times, notices } = await readAll(await open(Buffer.concat([packed, MEMBERS[0]])));
    expect(times.slice(0, 270)).toEqual(TIMES.slice(0, 270));
    expect(times.at(-1)).toBe(TIMES[0]);
    expect(notices.join()).toContain('left out');
  });

  it('opens the frame of release 0.2.0 whose first point ends before its window begins', async () => {
    const path = new URL('../../fixtures/recordings/thirteen-jobs.jsonl.gz', import.meta.url);
    const lines = jsonLines(String(gunzipSync(readFileSync(path))));
    expect(lines[41].devices[0].gpm.points[0].atMs).toBe(-50);
    expect(await readAll(await Recording.open(path.pathname))).toEqual({
      times: lines.map(({ endTimeMs }) => endTimeMs),
      notices: [],
    });
  });

  it('tells how far a rescan has come, and gives it up on request', async () => {
    const recording = await open(gzipSync(TEXT));
    const shares: number[] = [];
    const onScan = (share: number) => shares.push(share) < 10;
    const frames = recording.frames({ fromMs: TIMES[200], onNotice: expect.unreachable, onScan });
    expect((await frames.next()).done).toBe(true);
    expect(shares).toHaveLength(10);
    expect(shares.every((share) => share > 0 && share <= 1)).toBe(true);
  });
});

it('splits lines alike however the bytes arrive', async () => {
  const chunks = fc.array(fc.string({ unit: fc.constantFrom('a', 'b', '\n') }));
  await fc.assert(
    fc.asyncProperty(chunks, async (texts) => {
      const whole = texts.join('');
      const lines = [];
      for await (const { bytes, end } of readLines(texts.map((text) => Buffer.from(text))))
        lines.push(bytes.toString() + (end === 'newline' ? '\n' : ''));
      expect(lines).toEqual(whole ? whole.split(/(?<=\n)/) : []);
    }),
    { seed: 1 },
  );
});
