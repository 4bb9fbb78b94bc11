import { readdirSync } from 'node:fs';
import { afterEach, expect, it, vi } from 'vitest';
import { Spool } from '../../../src/os/spool.ts';
import { scratchFolder } from '../../support/gpmtop.ts';

afterEach(() => vi.unstubAllEnvs());

it('gives texts back in any order, from memory and from a file that has no name', () => {
  const folder = scratchFolder();
  vi.stubEnv('TMPDIR', folder);
  const [spool, texts] = [new Spool(8), ['first', 'überlänge', '', '訓練\n', 'last']];
  const spooled = texts.map((text) => spool.add(text));
  expect(spooled.filter((each) => typeof each === 'string')).toEqual(['first']);
  expect(spooled.toReversed().map((each) => spool.read(each))).toEqual(texts.toReversed());
  expect(readdirSync(folder)).toEqual([]);
});

it('needs no folder while the texts fit in memory, and names it when they do not', () => {
  vi.stubEnv('TMPDIR', '/nowhere');
  const spool = new Spool(8);
  expect(spool.read(spool.add('fits'))).toBe('fits');
  expect(() => spool.add('does not')).toThrow('cannot make a temporary file in /nowhere');
});
