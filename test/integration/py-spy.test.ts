import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { run } from '../support/gpmtop.ts';
import { BLOCKED, runJob, STARVED } from '../support/jobs.ts';

const env = {
  GPMTOP_PY_SPY: fileURLToPath(new URL('../../build/tools/py-spy/bin/py-spy', import.meta.url)),
};

test('run names the line at which a job sleeps, and records neither variables nor paths', async () => {
  const { verdict, stderr, text } = await runJob(BLOCKED, STARVED, { env });
  expect(verdict.cause.lines[0]).toMatchObject({ file: 'train.py', line: 6 });
  expect(stderr).toMatch(/\d+% of the waiting is at train\.py:6, in upload_metrics/);
  expect(text).not.toMatch(/hunter2|"file":"[^"]*\//);
});

test('doctor finds it', async () => {
  expect((await run(['doctor'], { env })).stdout).toMatch(/ok +py-spy: found/);
});
