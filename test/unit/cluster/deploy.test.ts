import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { dashboard, DASHBOARD_FILE } from '../../../scripts/dashboard.ts';
import { VERDICT_KINDS } from '../../../src/insight/verdicts.ts';
import { FAULTS } from '../../../src/model/health.ts';
import { findStores } from '../../../src/store/layout.ts';
import { scratchFolder } from '../../support/gpmtop.ts';
import { writeScript } from '../../support/hosts.ts';

const read = (path: string) => readFileSync(new URL(`../../../${path}`, import.meta.url), 'utf8');
const rules = read('deploy/alerts.yml');

test('the dashboard is what `npm run dashboard` writes', () => {
  expect(JSON.parse(readFileSync(DASHBOARD_FILE, 'utf8'))).toEqual(JSON.parse(dashboard()));
});

test("the alerts know the screen's faults and verdicts", () => {
  const named = /fault=~"(.*?)"/.exec(rules)![1];
  expect(FAULTS.map(({ name }) => name)).toEqual(expect.arrayContaining(named.split('|')));
  expect(rules).toContain(`fault!~"${named}"`);
  const kinds = rules.match(/(?<=gpmtop_verdict\{kind=")[^"]+/g);
  expect([...new Set(kinds)].sort().join(' ')).toBe(
    'holding hung leaking straggler throttled waiting',
  );
  expect(VERDICT_KINDS).toEqual(expect.arrayContaining(kinds));
});

test('the manual lists every alert', () => {
  const listed = read('docs/prometheus.md').match(/(?<=^\| `)Gpu\w+/gm);
  expect(listed).toEqual(rules.match(/(?<=alert: )\w+/g));
});

test("the system's unit records where readers look", () => {
  expect(read('deploy/gpmtop-record.service')).toContain(`GPMTOP_STORE=${findStores({})[0]}\n`);
});

test.concurrent.for([
  ['writes a private report', 'echo "$@"', { '42.node1.txt': ['report --job 42\n', 0o600] }],
  ['leaves nothing if gpmtop fails', 'echo half; exit 1', {}],
])('the Slurm epilog %s, and exits with 0', async ([, body, expected], { expect }) => {
  const folder = scratchFolder();
  const reports = join(folder, 'reports');
  const script = read('deploy/slurm-epilog.sh')
    .replace(/^reports=.*/m, `reports=${reports}`)
    .replace(/^gpmtop=.*/m, `gpmtop=${writeScript(join(folder, 'gpmtop'), body)}`);
  const job = { SLURM_JOB_ID: '42', SLURM_JOB_UID: String(process.getuid()) };
  const env = { ...job, SLURMD_NODENAME: 'node1' };
  await promisify(execFile)('/bin/sh', ['-c', script], { env });
  const describe = (path: string) => [readFileSync(path, 'utf8'), statSync(path).mode & 0o777];
  const files = readdirSync(reports).map((name) => [name, describe(join(reports, name))]);
  expect(Object.fromEntries(files)).toEqual(expected);
});
