import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { CLI, run } from '../../support/gpmtop.ts';
import { framesOf, gpu, recordingOf, threePhases } from '../../support/runs.ts';
import { runInTerminal } from '../../support/terminal.ts';
import { inShell, scratchFile } from './machine.ts';

const FIRST_RELEASE = fileURLToPath(
  new URL('../../fixtures/recordings/version-1.jsonl', import.meta.url),
);
const RUN = recordingOf(framesOf(100, (second) => [threePhases(second), gpu(50, { index: 1 })]));
const TEXT = readFileSync(RUN, 'utf8');

const report = (...args: string[]) => run(['report', ...args], { env: { TZ: 'UTC' } });
const jsonOf = async (...args: string[]) =>
  JSON.parse((await report('--format', 'json', ...args)).stdout);

function fileWith(content: string) {
  const path = scratchFile('run.jsonl');
  writeFileSync(path, content);
  return path;
}

describe.concurrent('a report', () => {
  it('is text by default', async () => {
    const { status, stdout, stderr } = await report(RUN);
    expect([status, stderr]).toEqual([0, '']);
    expect(stdout).toContain('2027-01-15 08:00:00 to 08:01:40 (UTC), 1 min 40 s');
    expect(stdout).toMatch(/^ +50 +train +0–1 +starved 25%, stalled 10% +60\.0% .* train\.py$/m);
    expect(stdout).toMatch(/^ +08:00:40 +20 s +GPU 0 +stalled$/m);
    expect(stdout).toMatch(/^ +0 +70\.0% +10\.0% +20\.0% +80\.0 +56\.0 /m);
    expect(stdout).toMatch(/^ +train +0\.05556 +0\.03611 +0\.01944$/m);
  });

  it('keeps to --from, --to, --gpu, --metrics and --precision', async () => {
    const { gpmtopReport, durationMs, devices } = await jsonOf(
      ...[RUN, '--from', '08:01', '--to', '90s', '--gpu', '0'],
      ...['--metrics', 'tensor_tflops', '--precision', 'fp8'],
    );
    expect([gpmtopReport, durationMs, devices.length]).toEqual([1, 30_000, 1]);
    const teraflops = expect.closeTo((0.8 * 132 * 8192 * 1485) / 1e6, 2);
    expect(devices[0].quantities.TENSOR_TFLOPS).toMatchObject({ mean: teraflops, min: teraflops });
    expect(devices[0].quantities.POWER).toBeUndefined();
  });

  it('compares a file with a pipe, in the format that the name of the output says', async () => {
    const [other, output] = [recordingOf(framesOf(10, () => gpu(13))), scratchFile('both.json')];
    await inShell('gzip <"$2" | gpmtop report "$1" - -o "$3"', RUN, other, output);
    expect(JSON.parse(readFileSync(output, 'utf8')).differences).toContainEqual(
      expect.objectContaining({ name: 'BUSY', a: 65, b: 13, changePercent: -80 }),
    );
  });

  it('of the first release has all but the figures that it lacks', async () => {
    const { devices, findings } = await jsonOf(FIRST_RELEASE);
    expect(devices.map(({ label }) => label)).toEqual(['0', '1', '1:1.0']);
    expect(devices[2].quantities.SM_UTIL_CORRECTED.mean).toBeCloseTo(30, 1);
    expect(devices[0].quantities.TENSOR_TFLOPS).toBeUndefined();
    expect(findings.at(-1).text).toContain('no rates of arithmetic');
  });

  it('of a file that is cut off has the rest, and says so', async () => {
    const { status, stdout, stderr } = await report(fileWith(TEXT.slice(0, -99)), '--format=json');
    const { durationMs, findings } = JSON.parse(stdout);
    expect([status, durationMs]).toEqual([0, 99_000]);
    for (const said of [stderr, findings.at(-1).text]) expect(said).toMatch(/line 100: .*cut off/);
  });

  it.each(['report', 'replay'])(
    'shows the progress of %s on a terminal, and leaves none of it',
    async (command) => {
      const slowly = `{ head -n 50 "$1"; sleep 3; tail -n +51 "$1"; } | "$2" "$3" ${command} - -o "$1.${command}"`;
      const term = await runInTerminal(['sh', '-c', slowly, 'sh', RUN, process.execPath, CLI]);
      expect(await term.ended).toBe(0);
      expect(term.output()).toMatch(/\d+ windows? of stdin/);
      expect(term.text().trim()).toBe('');
    },
  );

  it.each([
    ['an empty file', () => [fileWith('')], 1, /run\.jsonl holds no frames: it is empty/],
    ['half a frame', () => [fileWith(TEXT.slice(0, 99))], 1, /holds no frames: .*cut off/],
    ['a CSV log', () => [fileWith('timestamp,device_id\n')], 1, /line 1: .*it is a CSV log/],
    ['a report', () => [fileWith('{\n  "gpmtopReport": 1,\n')], 1, /line 2: .*it is a report/],
    ['indented frames', () => [fileWith('{\n  "gpmtopFrame": 1,\n')], 1, /line 2: .*jq -c \./],
    ['an array', () => [fileWith('[\n{"gpmtopFrame":1}]')], 1, /line 1: .*a JSON array/],
    ['a version as text', () => [fileWith('{"gpmtopFrame":"1"}')], 1, /line 1: .*at gpmtopFrame/],
    [
      'a range outside it',
      () => [RUN, '--from', '2h'],
      2,
      /2h is outside .*08:00:00 to .*08:01:40/,
    ],
    [
      'its own input as output',
      () => [RUN, '--format', 'json', '-o', RUN],
      2,
      /the recording itself/,
    ],
  ])('names the cause for %s', async (_, args, status, message) => {
    const stderr = expect.stringMatching(message);
    expect(await report(...args())).toMatchObject({ status, stdout: '', stderr });
    expect(readFileSync(RUN, 'utf8')).toBe(TEXT);
  });

  it('leaves no new file when it fails, and an old one as it was', async () => {
    const [fresh, old] = [scratchFile('new.html'), fileWith('')];
    for (const output of [fresh, old])
      expect(await report(fileWith('oops\n'), '--format', 'html', '-o', output)).toMatchObject({
        status: 1,
      });
    expect([fresh, old].map((path) => existsSync(path))).toEqual([false, true]);
  });
});
