import { spawn } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { afterAll, describe, expect, it } from 'vitest';
import { fakeDriver } from '../../support/driver.ts';
import { run, start, until } from '../../support/gpmtop.ts';
import { onMachine, scratchFile } from './machine.ts';

const other = spawn('sh', ['-c', 'read _', 'other', 'private-words']);
afterAll(() => void other.kill());

const read = (path: string) => readFileSync(path, 'utf8');

describe.concurrent('run --summary', () => {
  it("is the report's JSON, with no secret and nothing of another job's command", async () => {
    const driver = fakeDriver({ gpus: [{ steady: 60, processes: [{ pid: other.pid }] }] });
    const [path, recording] = [scratchFile('%h-%j.json'), scratchFile('run.jsonl')];
    const job = start(
      [
        'run',
        '--summary',
        path,
        '-o',
        recording,
        'sh',
        '-c',
        'echo $$; read _; exit 3',
        '--token=Zq7x9W2k',
      ],
      { env: { ...driver.env, SLURM_JOB_ID: '77' } },
    );
    const pid = await until(() => Number(job.output.stdout));
    driver.updateGpu(0, { processes: [{ pid: other.pid }, { pid }] });
    await until(() => read(recording).includes(`"pid":${pid},`));
    job.child.stdin.end('\n');
    expect((await job.ended).status).toBe(3);

    const text = read(path.replace('%h-%j', `${hostname()}-77`));
    expect(text).not.toMatch(/Zq7x9W2k|private-words/);
    const summary = JSON.parse(text);
    const report = JSON.parse((await run(['report', recording, '--format', 'json'])).stdout);
    expect(Object.keys(summary)).toEqual(Object.keys(report));
    expect(summary.commands).toMatchObject([{ exitStatus: 3 }]);
    expect(summary.jobs).toMatchObject([
      { command: expect.stringMatching(/^sh /), isShared: true },
    ]);
    expect(summary.devices[0].quantities.SM_UTIL.mean).toBeCloseTo(60, 0);
  });

  it('moves an earlier summary aside', async () => {
    const path = scratchFile('a.json');
    for (const command of ['true', 'false']) await onMachine(`run --summary ${path} ${command}`);
    const commands = [path.replace(/json$/, '1.json'), path].map(
      (each) => JSON.parse(read(each)).commands[0].command,
    );
    expect(commands).toEqual(['true', 'false']);
  });

  it('refuses any other file before the job starts, unless forced', async () => {
    const path = scratchFile('config.json');
    writeFileSync(path, '{"lr": 1}');
    for (const bad of [path, '/no/such/folder/a.json'])
      expect(await onMachine(`run --summary ${bad} echo ran`)).toMatchObject({
        status: 1,
        stdout: '',
      });
    expect(read(path)).toBe('{"lr": 1}');
    await onMachine(`run --summary ${path} --force true`);
    expect(JSON.parse(read(path)).gpmtopReport).toBe(1);
  });

  it('leaves no file where no GPU was read, and says so', async () => {
    const path = scratchFile('a.json');
    const { status, stderr } = await run(
      ['run', '--summary', path, 'true'],
      fakeDriver({ gpus: [] }),
    );
    expect([status, existsSync(path)]).toEqual([0, false]);
    expect(stderr).toContain('No summary was written');
  });
});
