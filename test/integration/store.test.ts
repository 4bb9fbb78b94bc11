import { execFile, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { fakeDriver } from '../support/driver.ts';
import { environment, LAUNCHER, scratchFolder } from '../support/gpmtop.ts';

const UNSHARE = ['--map-root-user', '--mount'];
const canUnshare = spawnSync('unshare', [...UNSHARE, 'true']).status === 0;

test.runIf(canUnshare)('a recorder goes on after a disk that was full, with a gap', async () => {
  const script = `mkdir disk; mount -t tmpfs -o size=2m none disk
    "$0" record --interval 200 2>log & until ls disk/store/v1/*/full* >/dev/null 2>&1; do sleep 0.1; done
    cat /dev/zero >disk/filler 2>/dev/null
    until grep -q 'has a gap' log; do sleep 0.1; done; sleep 6; rm disk/filler
    until grep -q 'recording again' log; do sleep 0.1; done
    kill $!; wait $! && cat log >&2 && "$0" report --since 10m --format json`;
  const cwd = scratchFolder();
  const { env } = fakeDriver({ gpus: [{ steady: 50 }, {}] });
  const { stdout, stderr } = await promisify(execFile)(
    'unshare',
    [...UNSHARE, 'sh', '-c', script, LAUNCHER],
    { cwd, env: environment({ ...env, GPMTOP_STORE: join(cwd, 'disk/store') }) },
  );
  expect(stderr).toContain('no space left on device; the history has a gap');
  expect(JSON.parse(stdout).events.map(({ kind }) => kind)).toContain('gap');
});
