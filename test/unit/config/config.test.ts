import { lstatSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { configPath, readConfig, saveConfig } from '../../../src/ui/config.ts';
import { DEFAULT_UI_STATE, initialUiState } from '../../../src/ui/state/ui-state.ts';
import { scratchFolder } from '../../support/gpmtop.ts';

vi.mock('node:os', { spy: true });

const VERSION_1 = readFileSync('test/fixtures/config/version-1.json', 'utf8');
const CHOSEN = ['SM_UTIL', 'NVLINK_TOTAL_RX_PER_SEC'];

function fileOf(content: string | Buffer): string {
  const path = join(scratchFolder(), 'config.json');
  writeFileSync(path, content);
  return path;
}

it.each([
  ['as version 1 wrote it', VERSION_1],
  ['with a byte-order mark and CRLF', `\uFEFF${VERSION_1.replaceAll('\n', '\r\n')}`],
  ['as typed', '// mine\n{"version": 1, "metrics": [2, " nvlink_total_rx_per_sec",],}'],
])('reads a config %s', (_, text) => {
  expect(readConfig(fileOf(text))).toEqual({ metrics: CHOSEN });
});

it('writes version 1, into a folder that it makes', () => {
  const path = join(scratchFolder(), 'gpmtop', 'config.json');
  expect(readConfig(path)).toEqual({});
  saveConfig(path, { metrics: CHOSEN });
  expect(readFileSync(path, 'utf8')).toBe(VERSION_1);
});

it('keeps comments, other keys and a link', () => {
  const target = fileOf('{\n  // mine\n  "version": 1,\n  "later": true\n}');
  symlinkSync(target, `${target}.link`);
  saveConfig(`${target}.link`, { metrics: ['FP16_UTIL'] });
  expect(readFileSync(target, 'utf8')).toMatch(/\/\/ mine.*"later": true.*FP16_UTIL/s);
  expect(lstatSync(`${target}.link`).isSymbolicLink()).toBe(true);
});

it.each([
  ['cut off', '{\n  "version": 1,\n  "metrics": ["SM_', 'line 3: not valid JSON'],
  ['of another kind', '[table]\nkey = 1\n', 'line 1: not valid JSON'],
  ['of another program', '{"name": "x"}', 'line 1: not a gpmtop config'],
  ['with its version as text', '{"version": "1"}', 'line 1: "version" must be a number'],
  ['of a newer version', '{\n  "version": 2\n}', 'line 2: version 2 is newer'],
  [
    'with a wrong type',
    '{\n  "version": 1,\n  "metrics": [\n    null\n  ]\n}',
    'line 4: "metrics" must be',
  ],
  ['in UTF-16', Buffer.from(`\uFEFF${VERSION_1}`, 'utf16le'), 'not valid for encoding utf-8'],
  ['too large', VERSION_1.padEnd(2 ** 20 + 1), 'over the limit of 1 MiB'],
])('refuses a file %s, and leaves it as it is', (_, content, message) => {
  const path = fileOf(content);
  expect(() => readConfig(path)).toThrow(message);
  expect(() => saveConfig(path, { metrics: CHOSEN })).toThrow(message);
  expect(readFileSync(path).equals(Buffer.from(content))).toBe(true);
});

it('has no place for a user with no HOME and no account', () => {
  vi.mocked(homedir).mockImplementationOnce(() => {
    throw new Error('uv_os_homedir returned ENOENT');
  });
  expect(configPath({})).toBeUndefined();
});

it('lives under XDG_CONFIG_HOME, unless that is empty or relative', () => {
  expect(configPath({ XDG_CONFIG_HOME: '/x' })).toBe('/x/gpmtop/config.json');
  for (const XDG_CONFIG_HOME of ['', 'x', undefined]) {
    expect(configPath({ XDG_CONFIG_HOME })).toBe(join(homedir(), '.config/gpmtop/config.json'));
  }
});

it('adds the charts, the sort and the range to a file of version 1, and keeps its metrics', () => {
  const path = fileOf(VERSION_1);
  const choices = { charts: ['POWER'], sort: 'CPU%', sortReversed: true, rangeSeconds: 300 };
  saveConfig(path, choices);
  expect(readConfig(path)).toEqual({ metrics: CHOSEN, ...choices });
});

it.each([
  'GPU',
  'PID',
  'USER',
  'TYPE',
  'GPU MEM',
  'SHARED',
  'SM%',
  'CPU%',
  'HOST MEM',
  'TIME',
  'OWNER',
  'COMMAND',
])('reads the sort %s of version 1', (sort) => {
  expect(readConfig(fileOf(JSON.stringify({ version: 1, sort })))).toEqual({ sort });
});

it.each([
  ['"rangeSeconds": "5m"', { rangeSeconds: 300 }],
  ['"sort": " gpu memory"', { sort: 'GPU MEM' }],
  ['"$schema": "x"', {}],
])('reads %s as it was meant', (entry, config) => {
  expect(readConfig(fileOf(`{"version": 1, ${entry}}`))).toEqual(config);
});

it.each([
  ['"charts": ["POWR", "power"]', { charts: ['POWR', 'POWER'] }, 'the unknown metric "POWR"'],
  ['"rangeSeconds": "soon"', {}, 'the bad value of "rangeSeconds"'],
  ['"sort": "SPEED"', {}, 'the bad value of "sort"'],
  ['"chart": ["POWER"]', {}, 'the unknown key "chart"'],
])('says what it ignores of %s, and uses the rest', (entry, config, ignored) => {
  const path = fileOf(`{"version": 1, "sortReversed": true, ${entry}}`);
  expect(readConfig(path)).toEqual({
    ...config,
    sortReversed: true,
    message: `${path}: ignored ${ignored}.`,
  });
});

it('charts the defaults where no saved chart is known', () => {
  const saved = readConfig(fileOf('{"version": 1, "charts": ["POWR"]}'));
  expect(initialUiState({}, saved, { hosts: [] }, [])).toMatchObject({
    charts: DEFAULT_UI_STATE.charts,
    message: expect.stringContaining('"POWR"'),
  });
});
