import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { dashboard, DASHBOARD_FILE } from '../../../scripts/dashboard.ts';
import { VERDICT_KINDS } from '../../../src/insight/verdicts.ts';
import { FAULTS } from '../../../src/model/health.ts';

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
  expect(kinds).toEqual(['holding', 'throttled', 'straggler']);
  expect(VERDICT_KINDS).toEqual(expect.arrayContaining(kinds));
});

test('the manual lists every alert', () => {
  const listed = read('docs/prometheus.md').match(/(?<=^\| `)Gpu\w+/gm);
  expect(listed).toEqual(rules.match(/(?<=alert: )\w+/g));
});
