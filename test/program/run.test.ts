import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { ERROR, GIB, fakeDriver, type Scenario } from '../support/driver.ts';
import {
  childrenOf,
  CLI,
  environment,
  jsonLines,
  LAUNCHER,
  run,
  scratchFolder,
  start,
  until,
} from '../support/gpmtop.ts';
import { openTerminal } from '../support/terminal.ts';

/** Prints its PID, and lives as long as the shell that starts it. */
const WORKER = `'echo $$; exec tail -f /dev/null --pid='$$`;

const idle = () => fakeDriver({ gpus: [{}] });
const shell = (script: string) => ['run', '--', 'sh', '-c', script];
const numberIn = (text: string, pattern: RegExp) => Number(pattern.exec(text)?.[1]);

/** Runs a job that prints a PID, has the driver list it, and ends once gpmtop has seen that. */
async function jobOn(before: Scenario, during: (pid: number) => Scenario, script = 'echo $$') {
  const driver = fakeDriver(before);
  const output = join(scratchFolder(), 'job.jsonl');
  writeFileSync(output, '');
  const job = start(['run', '-o', output, '--', 'sh', '-c', `${script}; read _`], driver);
  const pid = await until(() => Number(job.output.stdout));
  driver.update(during(pid));
  await until(() => readFileSync(output, 'utf8').split(`"pid":${pid},`).length > 2);
  job.child.stdin.end('\n');
  return { ...(await job.ended), pid, frames: jsonLines(readFileSync(output, 'utf8')) };
}

describe.concurrent('the command', () => {
  test('keeps its arguments, streams and exit status', async () => {
    const script = 'cat; printf "%s|" "$@"; echo oops >&2; exit 7';
    const job = start([...shell(script), 'sh', '--help', '-o', '007', '', '--', 'a b'], idle());
    job.child.stdin.end('in|');
    const { status, stdout, stderr } = await job.ended;
    expect([status, stdout]).toEqual([7, 'in|--help|-o|007||--|a b|']);
    expect(stderr).toMatch(/^oops\n\ngpmtop: sh -c .* wall time, exit status 7\n/);
    expect(stderr).toContain('No process of the job was seen on a GPU, nor any activity.');
  });

  test('keeps the terminal, and hears Ctrl-C once', async () => {
    const script =
      'trap "echo caught" INT; test -t 0 -a -t 1 && echo ready; until read a; do :; done; exit $a';
    const term = await openTerminal(shell(script), idle());
    await term.waitFor('ready');
    term.press('Ctrl-C');
    await term.waitFor('caught');
    term.press('5', 'Enter');
    expect(await term.ended).toBe(5);
    expect(term.text().match(/caught$/gm)).toHaveLength(1);
  });

  test('keeps its other descriptors', () => {
    const { output } = spawnSync(process.execPath, [CLI, ...shell('echo three >&3')], {
      env: environment(idle().env),
      stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    });
    expect(String(output[3])).toBe('three\n');
  });

  test('sees what it would see without gpmtop', () => {
    const setUp = String.raw`ulimit -Sn 200; umask 027; trap "" HUP PIPE; exec 3>&1 4>&1
      exec env -i Z=1 "a.b=$(printf '\377')" 'BASH_FUNC_f%%=() { :; }' here=x PATH="$PATH" \
        NODE_OPTIONS=--require=/nowhere "$@" "$(printf '/\376')"`;
    const files = ['environ', 'cmdline', 'limits', 'status', 'fdinfo/1', 'fdinfo/4'];
    const probe = ['cat', ...files.map((name) => `/proc/self/${name}`)];
    const seen = (...through: string[]) =>
      spawnSync('sh', ['-c', setUp, 'sh', ...through, ...probe], { encoding: 'latin1' })
        .stdout.replace(/GPMTOP_RUN=[\w-]+\0GPMTOP_MARKS=[^\0]+\0(GPMTOP_PTRACER=\d+\0)?/, '')
        .match(/^(Z=|Max|Umask|Sig[IB]|flags).*/gm);
    const alone = seen();
    expect(alone[0]).toContain('a.b=\xff');
    expect(seen(LAUNCHER, 'run', '--')).toEqual(alone);
  });

  test('gets a real-time signal, and is seen to end by it', async () => {
    const job = start(shell('echo up; exec sleep 60'), idle());
    await until(() => job.output.stdout);
    process.kill(job.child.pid, 36);
    const { status, stderr } = await job.ended;
    expect([status, stderr]).toEqual([164, expect.stringContaining('ended by signal 36')]);
  });

  test.for(['TERM', 'HUP', 'USR1'] as const)('gets a SIG%s sent to gpmtop', async (name) => {
    const job = start(shell(`trap "exit 9" ${name}; echo up; while sleep 0.1; do :; done`), idle());
    await until(() => job.output.stdout);
    expect(await job.stop(`SIG${name}`)).toMatchObject({ status: 9 });
  });

  test('that a signal ends has the status that a shell would give', async () => {
    const killed = await run(shell('kill -KILL $$'), idle());
    expect(killed.status).toBe(137);
    expect(killed.stderr).toContain('ended by SIGKILL');
    expect((await run(shell('kill -INT $$'), idle())).signal).toBe('SIGINT');
  });

  test.for([
    [['--', 'no-such-program'], 127, 'cannot run no-such-program: command not found'],
    [['--', '/etc/passwd'], 126, 'cannot run /etc/passwd: permission denied'],
    [[], 2, 'usage: gpmtop run -- COMMAND'],
    [['--gpu', '5', '--', 'echo', 'ran'], 2, 'no GPU "5"'],
  ] as const)('is not run for %j', async ([args, status, message]) => {
    const result = await run(['run', ...args], idle());
    expect(result).toMatchObject({ status, stdout: '', stderr: expect.stringContaining(message) });
  });
});

describe.concurrent('the summary', () => {
  test('names the phases that the command marks, whose file is then gone', async () => {
    const script = `echo "$GPMTOP_MARKS"; for name in load 'évaluation 1'; do echo $name >> "$GPMTOP_MARKS"; sleep 1; done`;
    const { stdout, stderr } = await run(shell(script), idle());
    expect(stderr).toMatch(/"load" took [1-9]\d% of the run/);
    expect(stderr).toMatch(/"évaluation 1" took [1-9]\d% of the run/);
    expect([stdout, existsSync(stdout.trim())]).toEqual([expect.stringMatching(/marks\n$/), false]);
  });

  test("has the figures of the job's GPU, and of no other", async () => {
    const load = { steady: 80, tensor: 70, dram: 20, clockMhz: 1584, clockEventMask: 4 };
    const { stderr, pid, frames } = await jobOn({ gpus: [{ steady: 30 }, load] }, (pid) => ({
      gpus: [{ steady: 30 }, { ...load, processes: [{ pid, memory: 2 * GIB }] }],
    }));
    expect(stderr).not.toMatch(/GPU 0|shared|assumed/);
    const sign = stderr.includes('≤64') ? '≤' : '';
    expect(stderr).toContain(`80.0% corrected, 80.0% raw, ${sign}64.0% of max SM cycles`);
    expect(stderr).toContain('tensor cores 70.0%, memory bandwidth');
    // 70% of 132 SMs at 1584 MHz and 4096 a cycle, and 20% of 5120 bits at twice 2619 MHz.
    expect(stderr).toMatch(/≤?599\.\d TFLOP\/s if bf16, ≤?299\.\d if tf32/);
    expect(stderr).toContain('20.0% of memory bandwidth (670 GB/s)');
    expect(stderr).toContain(` ${sign}1584 of 1980 MHz`);
    expect(stderr).toContain('2.0G by the job');
    expect(stderr).toMatch(/energy +\d+ J/);
    expect(stderr).toMatch(/Throttled [~≤]?20% \(power cap, .*\n.*\n.*compute-bound.*70%/);
    expect(frames.at(-1)?.devices[1].processes).toMatchObject([{ pid }]);
  });

  test.for([
    ['a grandchild with no environment', `env -i sh -c ${WORKER} & :`],
    ['an orphan', `(setsid sh -c ${WORKER} &)`],
  ])('finds %s on a slice, and says who shared it', async ([, script]) => {
    const machine = (...pids: number[]) => ({
      gpus: [
        {
          slices: [
            { gpuInstanceId: 1, steady: 10 },
            { gpuInstanceId: 2, steady: 40, processes: pids.map((pid) => ({ pid })) },
          ],
        },
      ],
    });
    const { stderr } = await jobOn(machine(), (pid) => machine(pid, process.pid), script);
    expect(stderr.match(/^GPU .*/gm)).toEqual(['GPU 0:2.0: Fake H100, MIG 1g.10gb']);
    expect(stderr).toContain('40.0% corrected');
    expect(stderr).toContain('with 1 other job,');
    expect(stderr).not.toMatch(/assumed|No process/);
  });

  test('starts with a GPU that was lost, and the recording keeps how the job ended', async () => {
    const driver = fakeDriver({ gpus: [{ steady: 99 }] });
    const output = join(scratchFolder(), 'job.jsonl');
    const job = start(['run', '-o', output, '--', 'sh', '-c', 'echo $$; read _; kill $$'], driver);
    const pid = await until(() => Number(job.output.stdout));
    driver.updateGpu(0, { processes: [{ pid }] });
    await until(() => readFileSync(output, 'utf8').includes(`"pid":${pid},`));
    driver.updateGpu(0, { state: 'lost' });
    await until(() => readFileSync(output, 'utf8').includes('"status":"lost"'));
    job.child.stdin.end('\n');
    expect((await job.ended).stderr).toMatch(/ended by SIGTERM\n {2}! GPU 0, at .*(lost|reach)/);
    const { commands, jobs } = JSON.parse(
      (await run(['report', output, '--format', 'json'])).stdout,
    );
    expect(commands).toMatchObject([
      { command: expect.stringMatching(/^sh -c/), signal: 'SIGTERM' },
    ]);
    expect(jobs).toContainEqual(expect.objectContaining({ id: String(pid), exitStatus: 143 }));
  });

  test('comes with a compressed recording, where the name says so', async () => {
    const output = join(scratchFolder(), 'job.jsonl.gz');
    await run(['run', '-o', output, '--', 'sleep', '1'], idle());
    expect(jsonLines(String(gunzipSync(readFileSync(output))))[0].devices).toHaveLength(1);
  });

  test('counts a job that is shorter than a window', async () => {
    const driver = fakeDriver({ gpus: [{}, { steady: 55 }] });
    const { stderr } = await run(['run', '--interval', '60000', '--', 'sleep', '0.8'], driver);
    expect(stderr).toContain('so these are all that were active');
    expect(stderr).not.toContain('GPU 0');
    expect(numberIn(stderr, /([\d.]+)% corrected/)).toBe(55);
  });

  test('gives a burst between sleeps its share of the wall time', async () => {
    const source = readFileSync(new URL('../fixtures/traces/h100.csv', import.meta.url), 'utf8');
    const header = source.slice(0, source.indexOf('\n'));
    const rows = Array.from({ length: 900 }, (_, n) => {
      const [sm, mhz] = n >= 30 && n < 50 ? [100, 1980] : [0, 345];
      const row: Record<string, number> = {
        ...{ visible_s: n / 10, latches: 1, sys_cycles: 1 },
        ...{ sm, graphics: sm, sm_mhz: mhz, sm_mcycles: mhz / 10 },
      };
      return header.split(',').map((column) => row[column] ?? 0);
    });
    const trace = join(scratchFolder(), 'burst.csv');
    writeFileSync(trace, [header, ...rows, ''].join('\n'));

    const { stderr } = await run(['run', '--', 'sleep', '10.3'], fakeDriver({ gpus: [{ trace }] }));
    const truth = 200 / numberIn(stderr, /([\d.]+) s wall/);
    expect(Math.abs(numberIn(stderr, /([\d.]+)% corrected/) - truth)).toBeLessThan(1);
    expect(numberIn(stderr, /([\d.]+)% raw/)).toBeGreaterThan(2 * truth);
  });
});

describe.concurrent('the job outlives', () => {
  test.for<[string, Scenario['faults'], string]>([
    ['a missing driver', [{ does: { status: ERROR.DRIVER_NOT_LOADED } }], 'Not monitored: '],
    ['a hung driver', [{ does: 'hang' }], 'the driver is not responding'],
  ])('%s', async ([, faults, note]) => {
    const result = await run(shell('echo ran; exit 3'), fakeDriver({ gpus: [{}], faults }));
    expect(result).toMatchObject({ status: 3, stdout: 'ran\n' });
    expect(result.stderr).toContain(note);
  });

  test('a full disk', async () => {
    const { status, stderr } = await run(['run', '-o', '/dev/full', '--', 'sleep', '1'], idle());
    expect(status).toBe(0);
    expect(stderr).toContain('The recording is incomplete: cannot write /dev/full');
  });

  test('an output that nobody opens, and still gets its signals', async () => {
    const fifo = join(scratchFolder(), 'fifo');
    execFileSync('mkfifo', [fifo]);
    const script = 'trap "exit 9" TERM; echo up; while sleep 0.1; do :; done';
    const job = start(['run', '-o', fifo, '--', 'sh', '-c', script], idle());
    await until(() => job.output.stdout);
    const { status, stderr } = await job.stop('SIGTERM');
    expect(status).toBe(9);
    expect(stderr).toMatch(/The recording is incomplete: .*fifo stalled, and lacks \d+ of/);
  });

  test('a crash of the sampler', async () => {
    const job = start(shell('echo $$; read _'), idle());
    const pid = await until(() => Number(job.output.stdout));
    const samplers = () => childrenOf(job.child.pid).filter((other) => other !== pid);
    const [first] = samplers();
    process.kill(first, 'SIGKILL');
    await until(() => samplers().some((other) => other !== first));
    job.child.stdin.end('\n');
    const { status, stderr } = await job.ended;
    expect(status).toBe(0);
    expect(stderr).toContain('Monitoring was interrupted: the sampler crashed');
  });
});
