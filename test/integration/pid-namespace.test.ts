import { execFile, spawnSync } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect, it } from 'vitest';
import { fakeDriver } from '../support/driver.ts';
import { CLI, environment, jsonLines } from '../support/gpmtop.ts';

const UNSHARE = ['-rpf', '--mount-proc', '--kill-child'];
const canUnshare = spawnSync('unshare', [...UNSHARE, 'true']).status === 0;

/** Runs a script as PID 1 of a new namespace, where the first programs get PIDs 2, 3 and so on. */
async function inNamespace(pids: number[], script: string) {
  const processes = pids.map((pid) => ({ pid }));
  const driver = fakeDriver({ gpus: [{ processes }], holdsDeviceFile: true });
  const env = environment({ ...driver.env, NODE: process.execPath, CLI, DEV: driver.deviceFile });
  const prelude = 'gpmtop() { "$NODE" "$CLI" "$@"; }';
  const command = [...UNSHARE, 'sh', '-c', `${prelude}\n${script}`];
  return (await promisify(execFile)('unshare', command, { env })).stdout;
}

const commandsIn = (text: string) =>
  jsonLines(text).map(({ devices }) => devices[0].processes.map(({ command }) => command));

describe.skipIf(!canUnshare).concurrent('in a PID namespace', () => {
  it("names only a process that uses the driver, and keeps the others' rows", async () => {
    const script = 'sleep 100 & sleep 101 3<"$DEV" & gpmtop snapshot';
    const output = await inNamespace([1, 2, 3, 70_000], script);
    expect(commandsIn(output)).toEqual([[null, null, 'sleep 101', null]]);
  });

  it('never takes gpmtop, its sampler or their threads for a GPU process', async () => {
    const pids = Array.from({ length: 40 }, (_, n) => n + 1);
    expect(commandsIn(await inNamespace(pids, 'gpmtop snapshot'))).toEqual([pids.map(() => null)]);
  });

  it.each([
    ['at once', ''],
    ['some windows later', 'frames;'],
  ])('does not borrow the name of a process that takes over a PID %s', async (_, pause) => {
    const output = await inNamespace(
      [5000],
      `log="$XDG_CONFIG_HOME/log"; : >"$log"
      frames() { n=$(($(wc -l <"$log") + 2)); while [ $(wc -l <"$log") -lt $n ]; do sleep 0.1; done; }
      next() { echo $1 >/proc/sys/kernel/ns_last_pid; }
      next 4999; sleep 100 3<"$DEV" & job=$!
      gpmtop log --format jsonl --interval 200 >"$log" &
      frames; kill $job; wait $job
      ${pause} next 4999; sleep 101 & [ $! = 5000 ] || exit 1
      frames; cat "$log"`,
    );
    expect([...new Set(commandsIn(output).flat())]).toEqual(['sleep 100', null]);
  });

  it('has doctor say so', async () => {
    expect(await inNamespace([], 'gpmtop doctor')).toMatch(/PID namespace[^]*--pid=host/);
  });
});
