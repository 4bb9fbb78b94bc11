import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { isNarrow } from '../../../src/ui/text/width.ts';

it('knows the width of every sign in the source, since the library that measures is slow to load', () => {
  const source = readdirSync('src', { recursive: true, withFileTypes: true })
    .filter(({ name }) => /\.tsx?$/.test(name))
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'utf8'))
    .join('');
  const signs = [...new Set(source)].filter((sign) => sign > '~');
  expect(signs).toContain('━');
  expect(signs.filter((sign) => !isNarrow(sign))).toEqual([]);
});
