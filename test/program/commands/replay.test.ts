import { readFileSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { jsonLines, run } from '../../support/gpmtop.ts';
import { csvOf, inShell, scratchFile } from './machine.ts';

const RECORDING = readFileSync(
  new URL('../../fixtures/recordings/version-1.jsonl', import.meta.url),
  'utf8',
);
const FRAMES = jsonLines(RECORDING);
const [FIRST, SECOND] = RECORDING.split('\n');
const RAW = FRAMES.map(({ devices }) => devices[0].gpm.raw.SM_UTIL.toFixed(2));

function copy(content: string | Buffer = RECORDING) {
  const path = scratchFile('recording');
  writeFileSync(path, content);
  return path;
}

const replay = (content: string | Buffer, flags = ['--format', 'csv']) =>
  run(['replay', copy(content), ...flags], { env: { TZ: 'UTC' } });

const rawIn = (csv: string) =>
  csvOf(csv)
    .filter((row) => row.device_id === '0' && row.metric_name === 'SM_UTIL')
    .map((row) => row.value);

describe.concurrent('a recording in format version 1', () => {
  it('becomes the CSV', async () => {
    const rows = csvOf((await replay(RECORDING)).stdout);
    const expected = FRAMES.map(({ endTimeMs, devices }) => [
      new Date(endTimeMs).toISOString().slice(0, -1),
      devices[0].gpm.corrected.SM_UTIL.toFixed(2),
    ]);
    const corrected = rows.filter((row) => row.device_id === '0' && row.metric_id === '1002');
    expect(corrected.map((row) => [row.timestamp, row.value])).toEqual(expected);
    expect(corrected.map((row) => row.value)).not.toEqual(RAW);
  });

  it('comes through JSON Lines unchanged', async () => {
    expect(jsonLines((await replay(RECORDING, ['--format', 'jsonl'])).stdout)).toEqual(FRAMES);
  });

  it('gives the GPUs and metrics asked for', async () => {
    const { stdout } = await replay(RECORDING, ['--format', 'csv', '--gpu', '1', '--metrics', '1']);
    expect(new Set(csvOf(stdout).map((row) => `${row.device_id} ${row.metric_id}`))).toEqual(
      new Set(['1 1']),
    );
  });

  it.each([
    ['gzipped', gzipSync(RECORDING)],
    ['with CRLF', RECORDING.replaceAll('\n', '\r\n')],
    ['with blank lines', `\n${RECORDING.replaceAll('\n', '\n \n\n')}`],
    ['with a byte-order mark', `\uFEFF${RECORDING}`],
    ['with no last newline', RECORDING.trimEnd()],
  ])('reads the same %s', async (_, content) => {
    const { status, stdout, stderr } = await replay(content);
    expect({ status, raw: rawIn(stdout), stderr }).toEqual({ status: 0, raw: RAW, stderr: '' });
  });

  it.each([
    ['plain', RECORDING.slice(0, -500)],
    ['gzipped', gzipSync(RECORDING).subarray(0, -30)],
  ])('plays up to a cut, %s', async (_, content) => {
    const { status, stdout, stderr } = await replay(content);
    expect({ status, raw: rawIn(stdout) }).toEqual({ status: 0, raw: RAW.slice(0, -1) });
    expect(stderr).toMatch(new RegExp(`^gpmtop: .*line ${FRAMES.length}: .*cut off.*\n$`));
  });

  it('loses only its bad frames, and counts them, in a conversion and in a report', async () => {
    const bad = `${SECOND.replace('"ok"', '7')}\n`.repeat(7);
    const path = copy(`nohup: ignoring input\n${RECORDING.replace(`${SECOND}\n`, bad)}`);
    const csv = await run(['replay', path, '--format', 'csv']);
    expect([csv.status, rawIn(csv.stdout)]).toEqual([0, RAW.toSpliced(1, 1)]);
    expect(csv.stderr).toMatch(/line 3: left out 1 frame that is not valid .*devices\.0\.status/);
    expect(csv.stderr.split('\n')).toHaveLength(7);
    const report = await run(['report', path]);
    expect(report.status).toBe(0);
    for (const text of [csv.stderr, report.stdout.replace(/\s+/g, ' ')])
      expect(text).toContain('left out 8 damaged frames or lines in all');
  });

  it('sends a terminal no commands', async () => {
    const hostile = RECORDING.replaceAll('Stand-in', '\\u001b[2J\\u009b0m');
    for (const flags of [[], ['--format', 'csv'], ['--format', 'jsonl'], ['--format', 'smitool']]) {
      const { stdout, stderr } = await replay(hostile, flags);
      expect(stdout + stderr).toContain('[2J');
      expect((stdout + stderr).replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
    }
  });

  it.each(['cat "$1" |', 'gzip <"$1" |', '<"$1"'])('is converted from `%s`', async (from) => {
    const { stdout, stderr } = await inShell(`${from} gpmtop replay - --format csv`, copy());
    expect([rawIn(stdout), stderr]).toEqual([RAW, 'status 0\n']);
  });

  it("keeps a later release's words, and shows none as healthy, lost or undefined", async () => {
    const later = structuredClone(FRAMES[0]);
    const words = { status: 'resetting', gpm: 'paused', throttleReasons: ['voltage'], added: 1 };
    Object.assign(later.devices[0], words);
    later.devices[1].processes = 'hidden';
    const line = `${JSON.stringify(later)}\n`;
    expect((await replay(line, ['--format', 'jsonl'])).stdout).toBe(line);
    const { status, stdout } = await replay(line, []);
    expect(status).toBe(0);
    expect(/^ *0 .*/m.exec(stdout)?.[0]).not.toMatch(/\b(ok|lost)\b/);
    expect(stdout).not.toContain('undefined');
  });
});

describe.concurrent('a conversion into its own input', () => {
  it.each([
    'gpmtop replay "$1" --output "$1"',
    'gpmtop replay "$1" --format jsonl >>"$1"',
    'ln "$1" "$1.hard"; ln -s "$1" "$1.soft"; gpmtop replay "$1.soft" --format jsonl >>"$1.hard"',
    'gpmtop replay - --format jsonl <"$1" >>"$1"',
    'cat "$1" | gpmtop replay - --format jsonl >>"$1"',
    'cat "$1" | gpmtop replay - --output "$1"',
  ])('is refused for `%s`', async (script) => {
    const path = copy();
    expect((await inShell(script, path)).stderr).toMatch(/another file\nstatus 2\n$/);
    expect(readFileSync(path, 'utf8')).toBe(RECORDING);
  });

  /** Longer than all the buffers on the way round. */
  const LONG = Array.from(
    { length: 200 },
    (_, n) => `${JSON.stringify({ ...FRAMES[0], endTimeMs: n })}\n`,
  ).join('');
  const throughTee = (from: string, path: string) =>
    inShell(`ulimit -f 200000; ${from} --format jsonl | tee -a "$1" >/dev/null`, path);

  it.each(['gpmtop replay "$1"', '<"$1" gpmtop replay -'])('ends for `%s | tee`', async (from) => {
    const path = copy(LONG);
    expect((await throughTee(from, path)).stderr).toBe('status 0\n');
    expect(readFileSync(path).length).toBe(2 * LONG.length);
  });

  it('is stopped between two pipes', async () => {
    const { stderr } = await throughTee('cat "$1" | gpmtop replay -', copy(LONG));
    expect(stderr).toMatch(/lead back to the input\nstatus 1\n$/);
  });
});

describe.concurrent('a file that cannot be played', () => {
  it.each([
    ['a CSV', 'timestamp,device_id\n', /line 1: not a gpmtop recording/],
    ['other JSON', '\n{"index":0}\n', /line 2: not a gpmtop recording/],
    ['an empty file', '', /no frames/],
    ['a newer format', `${FIRST}\n{"gpmtopFrame":2}\n`, /line 2: format version 2 .*upgrade/],
    ['bad frames alone', `${SECOND.replace('"ok"', '7')}\n`, /line 1: .*devices\.0\.status/],
    ['a long line', gzipSync('x'.repeat(33 * 2 ** 20)), /line 1: .*32 MiB/],
  ])('gets the cause and the line for %s', async (_, content, message) => {
    const { status, stderr } = await replay(content);
    expect(status).toBe(1);
    expect(stderr).toMatch(/^gpmtop: .*\n$/);
    expect(stderr).toMatch(message);
  });

  it('is named where it is missing', async () => {
    const { status, stderr } = await run(['replay', '/nonexistent.jsonl']);
    expect(status).toBe(1);
    expect(stderr).toMatch(/cannot read \/nonexistent\.jsonl: no such file/);
  });
});
