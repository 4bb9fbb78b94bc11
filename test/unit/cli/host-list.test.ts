import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { asHosts } from '../../../src/cli/host-list.ts';
import { scratchFolder } from '../../support/gpmtop.ts';

function inFile(content: string | Buffer): string {
  const path = join(scratchFolder(), 'my hosts');
  writeFileSync(path, content);
  return `@${path}`;
}

it.each([
  ['a, b me@c,a', 'a b me@c'],
  ['gpu[08-10,40],x', 'gpu08 gpu09 gpu10 gpu40 x'],
  ['gpu[9-11, 007]', 'gpu9 gpu10 gpu11 gpu007'],
  ['me@r[1-2]n[1,3].ib', 'me@r1n1.ib me@r1n3.ib me@r2n1.ib me@r2n3.ib'],
  ['n[90071992547409930-90071992547409931]', 'n90071992547409930 n90071992547409931'],
  ['ssh://a:2222,fe80::1%eth0', 'ssh://a:2222 fe80::1%eth0'],
])('spells out %s', (list, names) => {
  expect(asHosts(list).join(' ')).toBe(names);
});

it('reads a file as people save one', () => {
  const text = '\ufeff# rack 1\r\na slots=8 max_slots = 8\r\n\r\n\tb[1-2] # new\rb1\na\nc, d';
  expect(asHosts(`z,${inFile(text)},y`).join(' ')).toBe('z a b1 b2 c d y');
});

it('takes 1024 hosts, however often they are named', () => {
  expect(asHosts('a[1-32]b[1-32],a[1-32]b1')).toHaveLength(1024);
});

it.each([
  ['a[1-1024],b', 'Prometheus'],
  ['gpu[1-999999999]', 'Prometheus'],
  ['a[1-999]b[1-999]c[1-999]', 'Prometheus'],
  ['gpu[4-1]', 'give 1-4'],
  ['gpu[1-4', 'bad --host'],
  ['gpu[]', 'brackets hold numbers'],
  ['-o[1-2]', 'bad --host'],
  [',', 'needs a value'],
  ['@/nowhere', 'no such file'],
  ['@/dev/zero', 'over 4 MiB'],
])('refuses %s', (list, message) => {
  expect(() => asHosts(list)).toThrow(message);
});

it.each([
  ['# none\n', 'names no host'],
  ['a\n$(b)\n', 'line 2'],
  ['a:8\n', 'slots=N'],
  ['a 8\n', 'one host on a line'],
  ['10.0.0.1 gpu01 gpu01.example\n', 'one host on a line'],
  ['gpu01 admin\n', 'one host on a line'],
  ['@other\n', 'line 1'],
  [Buffer.from('\ufeffa\n', 'utf16le'), 'UTF-16'],
])('refuses a file of %j', (content, message) => {
  expect(() => asHosts(inFile(content))).toThrow(message);
});
