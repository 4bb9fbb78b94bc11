import {
  existsSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { fakeDriver } from '../../support/driver.ts';
import { jsonLines, run, scratchFolder, start, until } from '../../support/gpmtop.ts';
import { framesOf, gpu, recordingOf } from '../../support/runs.ts';
import { scratchFile, words } from './machine.ts';

const read = (path: string) => readFileSync(path, 'utf8');
const namesBeside = (path: string) => readdirSync(dirname(path)).sort();
const idle = () => fakeDriver({ gpus: [{}] });
const recording = () => recordingOf(framesOf(3, () => gpu(90)));
const LOG = words('log --interval 200 --duration 0.2 -o');

function script(content = 'print("precious")\n') {
  const path = scratchFile('train.py');
  writeFileSync(path, content);
  return path;
}

describe.concurrent('a file with other content', () => {
  it.each([
    ['run', (path) => ['run', '-o', path, 'echo', 'ran']],
    ['log', (path) => [...LOG, path]],
    ['replay', (path) => ['replay', recording(), '-o', path]],
    ['report', (path) => ['report', recording(), '-o', path]],
  ])('is refused by %s', async (_, argsFor) => {
    const path = script('<!doctype html>\n<title>mine</title>');
    const { status, stdout, stderr } = await run(argsFor(path), idle());
    expect([status, stdout, read(path)]).toEqual([1, '', '<!doctype html>\n<title>mine</title>']);
    expect(stderr).toMatch(/^gpmtop: .*train\.py holds something else; .*--force.*\n$/);
  });

  it('is replaced with --force', async () => {
    const path = script();
    await run(['replay', recording(), '--force', '-o', path]);
    expect([read(path), namesBeside(path)]).toEqual([
      expect.stringMatching(/^timestamp,/),
      ['train.py'],
    ]);
  });

  it('is a recording, to a report', async () => {
    const path = recording();
    const before = read(path);
    expect((await run(['report', recording(), '--format', 'text', '-o', path])).status).toBe(1);
    expect(read(path)).toBe(before);
  });
});

describe.concurrent('an earlier', () => {
  it.each(['r.txt', 'r.json', 'r.html.gz'])('report is replaced in %s', async (name) => {
    const [path, from] = [scratchFile(name), recording()];
    for (const inputs of [[from, from], [from], [from]])
      expect(await run(['report', ...inputs, '-o', path])).toMatchObject({ status: 0, stderr: '' });
    expect(namesBeside(path)).toEqual([name]);
  });

  it('measurement is moved aside, by log and then by run, and the file stays private', async () => {
    const path = scratchFile('a.jsonl');
    const first = read(recording());
    writeFileSync(path, first, { mode: 0o600 });
    const aside = (n: number) => path.replace(/jsonl$/, `${n}.jsonl`);
    const logged = await run([...LOG, path], idle());
    expect(logged.stderr).toBe(`gpmtop: moved the earlier ${path} to ${aside(1)}\n`);
    const second = read(path);
    const ran = await run(['run', '-o', path, 'true'], idle());
    expect(ran.stderr).toContain(`moved the earlier ${path} to ${aside(2)}`);
    expect([read(aside(1)), read(aside(2))]).toEqual([first, second]);
    expect(jsonLines(read(path))[0].endTimeMs).toBeGreaterThan(jsonLines(second)[0].endTimeMs);
    expect(statSync(path).mode & 0o777).toBe(0o600);
  });

  it('measurement is moved aside behind a link', async () => {
    const [target, link] = [recording(), scratchFile('latest.csv')];
    symlinkSync(target, link);
    await run(['replay', recording(), '-o', link]);
    expect(namesBeside(target)).toEqual(['run.1.jsonl', 'run.jsonl']);
    expect(read(target)).toMatch(/^timestamp,/);
  });
});

describe.concurrent('an output', () => {
  it('gets another name for each further writer', async () => {
    const path = scratchFile('a.jsonl');
    const logs = [0, 1, 2].map(() => start(['log', '--interval', '200', '-o', path], idle()));
    const files = ['a.1.jsonl', 'a.2.jsonl', 'a.jsonl'].map((name) => join(dirname(path), name));
    await until(() => files.every((file) => existsSync(file) && read(file).split('\n').length > 2));
    const ended = await Promise.all(logs.map((log) => log.stop()));
    expect(ended.filter(({ stderr }) => stderr.includes('another gpmtop is writing'))).toHaveLength(
      2,
    );
    for (const file of files)
      expect(new Set(jsonLines(read(file)).map(({ sequence }, n) => sequence - n))).toEqual(
        new Set([1]),
      );
  });

  it('is named for the host, the job and the process', async () => {
    const folder = scratchFolder();
    const args = ['replay', recording(), '-o', join(folder, '%h-%j-%p-50%-%%p.csv')];
    const job = start(args, { env: { SLURM_JOB_ID: '4242' } });
    await job.ended;
    expect(readdirSync(folder)).toEqual([`${hostname()}-4242-${job.child.pid}-50%-%p.csv`]);
    expect((await run(args, { env: { SLURM_JOB_ID: '' } })).stderr).toContain(
      'SLURM_JOB_ID is not set',
    );
  });

  it('that cannot be written is reported before the job starts', async () => {
    expect(await run(['run', '-o', '/nonexistent/a.jsonl', 'echo', 'ran'], idle())).toMatchObject({
      status: 1,
      stdout: '',
      stderr: 'gpmtop: cannot write /nonexistent/a.jsonl: no such file or directory\n',
    });
  });

  it('is neither made nor moved for a command that cannot start', async () => {
    const earlier = recording();
    for (const path of [earlier, join(dirname(earlier), 'new.jsonl')])
      expect((await run(['run', '-o', path, 'no-such-program'], idle())).status).toBe(127);
    expect(namesBeside(earlier)).toEqual(['run.jsonl']);
  });
});
