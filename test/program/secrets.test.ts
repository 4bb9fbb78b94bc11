import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { shellWord } from '../../src/sources/remote/ssh.ts';
import { afterAll, describe, expect, it } from 'vitest';
import { fakeDriver } from '../support/driver.ts';
import { jsonLines, run, start, until } from '../support/gpmtop.ts';
import { fakeHosts } from '../support/hosts.ts';
import { framesOf, gpu, processWith, recordingOf } from '../support/runs.ts';
import { scratchFile } from './commands/machine.ts';

const SECRET = 'Zq7x9W2k';
const ARGUMENTS = ['--hf-token', SECRET, '--epochs', '3'];
const MASKED = '--hf-token *** --epochs 3';

const other = spawn('sh', ['-c', 'read _', 'other', ...ARGUMENTS]);
afterAll(() => void other.kill());
const machine = () => fakeDriver({ gpus: [{ processes: [{ pid: other.pid }] }] });
const commandsIn = ({ devices, ancestors }) => ({
  processes: devices[0].processes.map(({ command }) => command),
  ancestors: ancestors.map(({ command }) => command),
});

describe.concurrent('a secret in a command line', () => {
  it.each(['snapshot', 'log --format jsonl --duration 0.2'])('is masked by %s', async (line) => {
    const { stdout } = await run([...line.split(' '), '--interval', '200'], machine());
    const { processes, ancestors } = commandsIn(jsonLines(stdout)[0]);
    expect(processes).toEqual([`sh -c read _ other ${MASKED}`]);
    expect(ancestors[0]).toBe('node');
    expect(ancestors.join()).not.toMatch(/[ /]/);
  });

  it('is kept on request', async () => {
    const { stdout } = await run(['snapshot', '--interval', '200', '--full-commands'], machine());
    const { processes, ancestors } = commandsIn(jsonLines(stdout)[0]);
    expect([processes[0], ancestors[0]]).toEqual([
      expect.stringContaining(SECRET),
      expect.stringContaining('vitest'),
    ]);
  });

  it("is masked by run, which keeps only the name of another job's program", async () => {
    const [driver, path] = [machine(), scratchFile('job.jsonl')];
    const job = start(
      ['run', '-o', path, 'sh', '-c', 'echo $$; read _', 'own', ...ARGUMENTS],
      driver,
    );
    const pid = await until(() => Number(job.output.stdout));
    driver.updateGpu(0, { processes: [{ pid: other.pid }, { pid }] });
    await until(() => readFileSync(path, 'utf8').includes(`"pid":${pid},`));
    job.child.stdin.end('\n');
    const [{ stderr }, recording] = [await job.ended, readFileSync(path, 'utf8')];
    expect(stderr).toContain(MASKED);
    expect(stderr + recording).not.toContain(SECRET);
    const frame = jsonLines(recording).find(({ devices }) => devices[0].processes.length === 2);
    expect(commandsIn(frame).processes.sort()).toEqual([
      'sh',
      `sh -c echo $$; read _ own ${MASKED}`,
    ]);
  });

  const command = `train.py ${ARGUMENTS.join(' ')}`;
  const ancestors = [{ pid: 40, parentPid: 1, user: null, command: `/bin/sh -c KEY=${SECRET} x` }];
  const processes = [processWith({ command }), processWith({ pid: 51, user: 'web', parentPid: 9 })];
  const old = recordingOf(framesOf(3, () => gpu(90, { processes }), { ancestors }));

  it.each([
    'report',
    'report --format json',
    'report --format html',
    'replay',
    'replay --format jsonl',
  ])('of an old recording is masked by %s', async (line) => {
    const { stdout } = await run([...line.split(' '), old]);
    expect(stdout).toContain(MASKED);
    expect(stdout).not.toContain(SECRET);
  });

  it("of another host's agent is masked too", async () => {
    const lines = `{"gpmtopAgent":1}\n${readFileSync(old, 'utf8')}`;
    const env = fakeHosts({ one: `printf %s ${shellWord(lines)}; cat >/dev/null` });
    const { stdout } = await run(['log', '--host', 'one', '--format', 'jsonl', '--duration', '1'], {
      env,
    });
    expect(commandsIn(jsonLines(stdout)[0])).toEqual({
      processes: [`train.py ${MASKED}`, 'train.py'],
      ancestors: ['sh'],
    });
  });

  it.each(['--user web', '--pid 51'])(
    'is left out with its process by replay %s',
    async (flags) => {
      const { stdout } = await run(['replay', old, '--format', 'jsonl', ...flags.split(' ')]);
      expect(jsonLines(stdout).map(commandsIn)).toEqual(
        Array(3).fill({ processes: ['train.py'], ancestors: [] }),
      );
    },
  );
});
