// Reads a log with the pandas that .ci/prepare-python installs.
import { execFileSync } from 'node:child_process';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { run, scratchFolder } from '../support/gpmtop.ts';
import { fixturePath } from '../support/runs.ts';

const PYTHON = resolve(import.meta.dirname, '../../build/tools/python/bin/python3');

test('pandas reads a wide log with its types, and finds the means of the report', async () => {
  const [recording, path] = [fixturePath('thirteen-jobs'), join(scratchFolder(), 'gpu.csv.gz')];
  expect(await run(['replay', recording, '--format', 'wide', '-o', path])).toMatchObject({
    status: 0,
  });
  const script = `import json, sys, pandas
log = pandas.read_csv(sys.argv[1], parse_dates=["timestamp"])
print(json.dumps({
    "zone": str(log.timestamp.dt.tz),
    "texts": [name for name in log.select_dtypes(exclude="number") if name.isupper()],
    "mean": (log.SM_UTIL_CORRECTED * log.window_ms).sum() / log.window_ms.sum(),
    "jobs": log.job.nunique(),
}))`;
  const found = JSON.parse(execFileSync(PYTHON, ['-c', script, path], { encoding: 'utf8' }));
  const report = JSON.parse((await run(['report', recording, '--format', 'json'])).stdout);
  expect(found).toEqual({
    zone: 'UTC',
    texts: [],
    mean: expect.closeTo(report.devices[0].quantities.SM_UTIL_CORRECTED.mean, 0),
    jobs: report.jobs.length,
  });
});
