import { execFile, spawnSync } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { fakeDriver } from '../support/driver.ts';
import { environment, jsonLines, LAUNCHER, scratchFolder } from '../support/gpmtop.ts';

const UNSHARE = ['--map-root-user', '--mount'];
const canUnshare = spawnSync('unshare', [...UNSHARE, 'true']).status === 0;

test.runIf(canUnshare).concurrent.each([
  ['log --interval 200 -o disk/a.jsonl', 'a.jsonl'],
  ['log --interval 200 -o disk/a.jsonl.gz', 'a.jsonl.gz'],
  ['log --interval 200 --format jsonl >disk/a.jsonl', 'a.jsonl'],
  ['run --interval 200 -o disk/a.jsonl sleep 100', 'a.jsonl'],
])('`gpmtop %s` goes on after a disk that was full, and marks the gap', async (line, name) => {
  const script = `mkdir disk; mount -t tmpfs -o size=1m none disk
    grow() { size=$(stat -c %s disk/${name}); while [ $(stat -c %s disk/${name}) = $size ]; do sleep 0.1; done; }
    "$0" ${line} & until [ -s disk/${name} ]; do sleep 0.1; done
    cat /dev/zero >disk/filler 2>/dev/null; sleep 3; rm disk/filler
    grow; grow; kill $!; wait; zcat -f disk/${name}`;
  const { stdout, stderr } = await promisify(execFile)(
    'unshare',
    [...UNSHARE, 'sh', '-c', script, LAUNCHER],
    { cwd: scratchFolder(), env: environment(fakeDriver({ gpus: [{ steady: 50 }, {}] }).env) },
  );
  const numbers = jsonLines(stdout).map(({ sequence }) => sequence);
  const missing = numbers.at(-1) - numbers[0] + 1 - numbers.length;
  expect(missing).toBeGreaterThan(0);
  expect(stderr).toContain('no space left on device; windows are left out until there is room');
  expect(stderr).toContain(`writing again, after a gap of ${missing} window`);
});
