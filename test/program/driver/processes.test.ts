import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { ERROR, GIB, fakeDriver } from '../../support/driver.ts';
import { run, scratchFolder } from '../../support/gpmtop.ts';
import { INVENTED_PID, logging, manyProcesses, mergeProcesses, snapshotOf } from './logging.ts';

const stubbed = (status: number) => [{ calls: '*Processes_v2', does: { status } }];

/** Puts a shell script first on the path, in place of the system's user lookup. */
function withGetent(script: string) {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'getent'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return { PATH: `${folder}:${process.env.PATH}` };
}

describe.concurrent('processes', () => {
  it.each([
    { driverVersion: '580.178.04', faults: [] },
    { driverVersion: '470.256.02', faults: [] },
    { driverVersion: '535.54.03', faults: [] },
    { driverVersion: '535.54.03', faults: stubbed(ERROR.NOT_SUPPORTED) },
    { driverVersion: '535.104.05', faults: stubbed(ERROR.FUNCTION_NOT_FOUND) },
  ])('are all listed by driver $driverVersion ($faults.length kinds of stub)', async (driver) => {
    const processes = manyProcesses(2000);
    const frame = await snapshotOf({ ...driver, gpus: [{ processes }] });
    const listed = mergeProcesses(frame).map((each) => ({
      pid: each.pid,
      memory: each.gpuMemoryBytes,
    }));
    expect(listed).toEqual(processes);
  });

  it("come with the rest of driver 470's readings", async () => {
    const gpus = [{ temperature: 58, clockEventMask: 4, memoryUsed: GIB }];
    const { devices } = await snapshotOf({ driverVersion: '470.256.02', gpus });
    expect(devices[0]).toMatchObject({
      temperatureCelsius: 58,
      throttleReasons: ['power-cap'],
      memory: { usedBytes: GIB + 480 * 2 ** 20 },
      gpm: 'unsupported',
    });
  });

  it('appear once though on several lists, and with unknown memory under WSL2', async () => {
    const frame = await snapshotOf({
      gpus: [{ processes: [{ pid: 1, types: ['compute', 'graphics'], memory: 'unknown' }] }],
    });
    expect(mergeProcesses(frame)).toMatchObject([
      { types: ['compute', 'graphics'], gpuMemoryBytes: 'unsupported' },
    ]);
  });

  it('have an SM share from 0 to 100, or none', async () => {
    const at = (sm: number) => [{ pid: INVENTED_PID, sm }];
    const frame = await snapshotOf({
      gpus: [
        { processes: at(60), sampleRepeats: 200 },
        { processes: at(0) },
        { processes: at(4_000_000_000) },
        { processes: at(60), sampleAgeMs: 600_000 },
      ],
    });
    const shares = frame.devices.map((_, gpu) => mergeProcesses(frame, gpu)[0].smPercent);
    expect(shares).toEqual([60, 0, 'failed', 'failed']);
  });

  it('keep their row, but not their name, once they have ended', async () => {
    const job = spawn('sleep', ['100']);
    await logging({ gpus: [{ processes: [{ pid: job.pid }] }] }, async (log) => {
      const [running] = mergeProcesses(await log.nextFrame());
      expect(running).toMatchObject({ command: 'sleep 100', uid: process.getuid(), cpuPercent: 0 });
      expect(running.hostMemoryBytes).toBeGreaterThan(0);
      job.kill();
      await once(job, 'exit');
      const ended = await log.nextFrame((frame) => mergeProcesses(frame)[0].command === null);
      expect(mergeProcesses(ended)).toMatchObject([{ pid: job.pid, uid: 'not-collected' }]);
    }).finally(() => job.kill());
  });

  it('cannot send a terminal commands through their own', async () => {
    const hostile = 'evil\x1b[2J\x9b31m\u202e\n訓練';
    const job = spawn('sleep', ['100'], { argv0: hostile });
    const driver = fakeDriver({ gpus: [{ name: hostile, processes: [{ pid: job.pid }] }] });
    try {
      for (const command of ['processes', 'list', 'details', 'doctor', 'metrics', 'snapshot', '']) {
        const { stdout } = await run(command ? [command] : [], driver);
        expect(stdout).toContain('訓練');
        expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
      }
    } finally {
      job.kill();
    }
  });

  const own = { gpus: [{ processes: [{ pid: process.pid }] }] };

  it("get their user's name from a slow lookup, which holds up no frame", async () => {
    const gate = join(scratchFolder(), 'answer');
    const env = withGetent(
      `for n in $(seq 600); do [ -e '${gate}' ] || sleep 0.1; done; echo "ada:*:$2:1::/:/bin/sh"`,
    );
    await logging(
      own,
      async (log) => {
        const [waiting] = mergeProcesses(await log.nextFrame(({ sequence }) => sequence >= 3));
        expect(waiting).toMatchObject({ user: null, uid: process.getuid() });
        writeFileSync(gate, '');
        await log.nextFrame((frame) => mergeProcesses(frame)[0].user === 'ada');
      },
      env,
    );
  });

  it('show the uid of a user with no name', async () => {
    const { stdout } = await run([], { env: { ...fakeDriver(own).env, ...withGetent('exit 2') } });
    expect(stdout).toMatch(new RegExp(`${process.pid} +${process.getuid()} +512M`));
  });
});
