import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import packageJson from '../../package.json' with { type: 'json' };

const ROOT = resolve(import.meta.dirname, '../..');

/** The npm package, the archive and the wheel all have these files and folders. */
const SHIPPED = packageJson.files
  .filter((path) => path !== 'dist')
  .flatMap((path) => {
    const isFolder = statSync(join(ROOT, path)).isDirectory();
    const inside = isFolder ? readdirSync(join(ROOT, path), { recursive: true }) : [];
    return [path, ...inside.map((name) => join(path, name))];
  });

test('every link in the docs that are shipped leads to a file that is shipped', () => {
  const links = SHIPPED.filter((path) => path.endsWith('.md')).flatMap((page) =>
    [...readFileSync(join(ROOT, page), 'utf8').matchAll(/\]\((?!\w+:)([^)#]+)/g)].map(
      ([, link]) => ({ page, target: join(dirname(page), link).replace(/\/$/, '') }),
    ),
  );
  expect(links.length).toBeGreaterThan(10);
  expect(links.filter(({ target }) => !SHIPPED.includes(target))).toEqual([]);
});
