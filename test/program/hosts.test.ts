import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { readStat } from '../../src/os/proc.ts';
import { RemoteHost } from '../../src/sources/remote/remote-host.ts';
import { shellWord } from '../../src/sources/remote/ssh.ts';
import { ERROR, MIB, fakeDriver } from '../support/driver.ts';
import { jsonLines, run, scratchFolder, start, until } from '../support/gpmtop.ts';
import { fakeHosts, gpmtopOn, withSsh, writeScript } from '../support/hosts.ts';
import { openTerminal } from '../support/terminal.ts';

const GREET = `echo '{"gpmtopAgent":1}'`;

describe.concurrent('gpmtop --host', () => {
  test('prints a reading of each host, or why there is none', async () => {
    const env = fakeHosts({
      good: `printf 'Welcome\\nno newline'; ${gpmtopOn(fakeDriver({ gpus: [{}, { steady: 42 }] }))}`,
      driverless: gpmtopOn(
        fakeDriver({ gpus: [{}], faults: [{ does: { status: ERROR.DRIVER_NOT_LOADED } }] }),
      ),
      cut: `echo Welcome >&2; sleep 0.2; ${GREET}; sleep 0.2; printf '{"gpmtopFra'; exit 255`,
      newer: `echo '{"gpmtopAgent":2}'`,
      rude: `printf 'go\\033[2Jaway\\n' >&2; exit 1`,
    });
    const hosts = 'good,driverless,cut,newer,rude,bare';
    const { status, stdout } = await run(['--host', hosts, '--gpu', '1'], { env });
    expect(status).toBe(1);
    expect(stdout).toMatch(/^good .*\n\nGPU.*\n1 +Fake H100 +42\.0 +42\.0/);
    expect(stdout).toMatch(/^driverless {2}.*driver/m);
    expect(stdout).toContain('cut  the connection ended (exit status 255)\n');
    expect(stdout).toContain('newer  its gpmtop is newer');
    expect(stdout).toContain('rude  go?[2Jaway');
    expect(stdout).toContain('bare  gpmtop cannot be run there; try --remote-path');
  });

  test('gives the remote shell a path as one word', async () => {
    const path = join(scratchFolder(), `it's $(a) "b";`);
    writeScript(path, `PATH=/usr/bin:/bin; ${gpmtopOn(fakeDriver({ gpus: [{}] }))}`);
    const result = await run(['--host', 'a', '--remote-path', path], { env: fakeHosts({}) });
    expect(result).toMatchObject({ status: 0, stdout: expect.stringContaining('Fake H100') });
  });

  test.for(['-oProxyCommand=x', 'a;b', '$(a)', 'me@-a', '`a`'])('refuses %s', async (host) => {
    const result = await run([`--host=${host}`], { env: withSsh('exit 1') });
    expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining('bad --host') });
  });

  test("passes on a host's warning", async (t) => {
    const { stdout } = await run(['snapshot'], fakeDriver({ gpus: [{}] }));
    const lines = `{"gpmtopAgent":1,"warnings":["Intel is away"]}\n${stdout}`;
    const env = fakeHosts({ one: `printf %s ${shellWord(lines)}; cat >/dev/null` });
    const term = await openTerminal(['--host', 'one'], { env });
    t.onTestFinished(() => void term.quit());
    expect(await term.waitFor('Intel is away')).toContain(' H100 ');
  });

  test('leaves out a bad frame, says so, and keeps the connection', async () => {
    const { stdout: good } = await run(['snapshot'], fakeDriver({ gpus: [{}] }));
    const lines = `{"gpmtopAgent":1}\n${good}{"gpmtopFrame":1}\n${good}`;
    const env = fakeHosts({ one: `printf %s ${shellWord(lines)}; cat >/dev/null` });
    const args = ['log', '--host', 'one', '--format', 'jsonl', '--duration', '2'];
    const { status, stdout, stderr } = await run(args, { env });
    expect([status, jsonLines(stdout).length]).toEqual([0, 2]);
    expect(stderr).toMatch(/^gpmtop: one: left out 1 frame that is not valid .*endTimeMs.*\n$/);
  });

  test("forwards no agent and runs no local command, whatever the user's config says", async () => {
    const env = withSsh('echo "$@" >&2');
    expect((await run(['--host', 'a'], { env })).stdout).toMatch(
      /-o PermitLocalCommand=no -o ForwardAgent=no /,
    );
  });

  test('says so where there is no ssh', async () => {
    const { stdout } = await run(['--host', 'a'], { env: { PATH: scratchFolder() } });
    expect(stdout).toBe('a  ssh is not installed here\n');
  });

  test("shows each host's trouble on its row, and leaves no agent behind", async (t) => {
    const driver = fakeDriver({ gpus: [{ steady: 42 }] });
    const pidFile = join(scratchFolder(), 'pid');
    const env = fakeHosts({
      one: `echo $$ >'${pidFile}'; ${gpmtopOn(driver)}`,
      mute: `${GREET}; cat >/dev/null`,
    });
    const term = await openTerminal(['--host', 'one,mute'], { env });
    t.onTestFinished(() => void term.quit());
    await term.waitFor(/one +42 +42\.0/);
    await term.waitFor(/mute +! the host is not answering/);
    driver.update({ faults: [{ does: 'hang' }] });
    await term.waitFor(/one .*! the driver is not responding/);
    driver.update({ faults: [] });
    await term.waitForNo('the driver is not responding');
    expect(await term.quit()).toBe(0);
    const pid = Number(readFileSync(pidFile, 'utf8'));
    await until(() => !readStat(pid)?.residentPages);
  });
});

describe.concurrent('log --host', () => {
  const twoHosts = () =>
    fakeHosts({
      a1: gpmtopOn(fakeDriver({ gpus: [{ steady: 11 }] })),
      a2: gpmtopOn(fakeDriver({ gpus: [{ steady: 22 }] })),
    });
  const LOG = ['log', '--interval', '500', '--duration', '1', '--metrics', 'utilization'];

  test('names the host in a last column, goes on without a dead one, and mixes no files', async () => {
    const path = join(scratchFolder(), 'log.csv');
    const args = [...LOG, '--output', path, '--append'];
    const { status, stderr } = await run([...args, '--host', 'a[1-3]'], { env: twoHosts() });
    expect(status).toBe(1);
    expect(stderr).toMatch(/^gpmtop: a3: gpmtop cannot be run there.*\n$/);
    const [header, ...rows] = readFileSync(path, 'utf8').trim().split('\n');
    expect(header).toMatch(/^timestamp,.*,value,unit,host$/);
    expect(new Set(rows.map((row) => row.split(',')[9]))).toEqual(new Set(['a1', 'a2']));
    const local = await run(args, fakeDriver({ gpus: [{}] }));
    expect(local.stderr).toContain('not a csv log made without --host');
  });

  test('makes a recording that keeps the hosts apart', async () => {
    const path = join(scratchFolder(), 'log.jsonl');
    const logged = await run([...LOG.slice(0, -2), '-o', path, '--host', 'a[1-2]'], {
      env: twoHosts(),
    });
    expect(logged).toMatchObject({ status: 0, stderr: '' });
    const frames = jsonLines(readFileSync(path, 'utf8'));
    expect(new Set(frames.map(({ host }) => host))).toEqual(new Set(['a1', 'a2']));
    expect(frames.at(-1).devices[0].sensors).toHaveProperty('ENCODER_UTIL');
    const { stdout } = await run(['replay', path, '--format', 'csv', '--metrics', 'utilization']);
    const rows = stdout.trim().split('\n').slice(1);
    expect(new Set(rows.map((row) => row.split(',')[1]))).toEqual(new Set(['0', '1']));
  });
});

test('free --host has a line for each host with enough, and waits for the first', async () => {
  const busy = fakeDriver({ gpus: [{}] });
  const env = fakeHosts({
    busy: gpmtopOn(busy),
    spare: gpmtopOn(fakeDriver({ gpus: [{ memoryUsed: MIB, uuidNumber: 1 }] })),
  });
  const result = await run(['free', '--host', 'busy,spare,bare'], { env });
  expect(result).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^spare GPU-00000001[\w-]+\n$/),
  });
  expect(result.stderr).toMatch(/busy: GPU 0: .* in use/);
  expect(result.stderr).toContain('bare: gpmtop cannot be run');

  const waiter = start(['free', '--wait', '--host', 'bare,busy'], { env });
  await until(() => waiter.output.stderr.includes('; waiting\n'));
  busy.updateGpu(0, { memoryUsed: MIB });
  expect(await waiter.ended).toMatchObject({ status: 0, stdout: expect.stringMatching(/^busy /) });
});

test('an agent changes its detail and sensors', async () => {
  const gpus = [{ processes: [{ pid: process.pid }] }, { gpm: false, encoder: 7 }];
  vi.stubEnv('PATH', fakeHosts({ one: gpmtopOn(fakeDriver({ gpus })) }).PATH);
  const host = new RemoteHost('one', { program: 'gpmtop', intervalMs: 200, keepsTrying: false });
  onTestFinished(() => {
    host.stop();
    vi.unstubAllEnvs();
  });
  const events = host.events();
  async function next(accepts) {
    for (;;) {
      const { frame } = (await events.next()).value;
      if (frame?.devices[0].gpm.raw && accepts(frame)) return frame;
    }
  }

  host.setDetail(false);
  const lean = await next(({ devices }) => !('NVLINK_L0_RX_PER_SEC' in devices[0].gpm.raw));
  expect(lean.devices[1].sensors.ENCODER_UTIL).toBe(7);
  expect(lean.hostLoad.memoryUsedBytes).toBeGreaterThan(0);
  host.setDetail(true);
  host.setSensors(['ENCODER_UTIL']);
  const whole = await next(({ devices }) => 'ENCODER_UTIL' in devices[0].sensors);
  expect(whole.devices[0].gpm.raw).toHaveProperty('NVLINK_L0_RX_PER_SEC');
  expect(whole.ancestors[0].pid).toBe(process.ppid);
});

test('gpmtop agent greets, follows its input, and ends with it', async () => {
  const agent = start(['agent', '--interval', '3600000'], fakeDriver({ gpus: [{}] }));
  const lines = () => jsonLines<{ durationMs?: number }>(agent.output.stdout);
  agent.child.stdin.write('nonsense\n{"intervalMs":-1}\n{"intervalMs":200}\n');
  await until(() => lines().filter(({ durationMs }) => durationMs).length > 3);
  agent.child.stdin.end();
  expect((await agent.ended).status).toBe(0);
  expect(lines()[0]).toEqual({ gpmtopAgent: 1 });
  expect(lines().find((line) => 'durationMs' in line)?.durationMs).toBe(0);
});
