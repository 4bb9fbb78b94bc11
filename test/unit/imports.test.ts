import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { expect, it } from 'vitest';

const SRC = join(import.meta.dirname, '../../src');

const importsIn = (file: string) =>
  ts
    .preProcessFile(readFileSync(join(SRC, file), 'utf8'))
    .importedFiles.filter(({ fileName }) => /^\..*\.tsx?$/.test(fileName))
    .map(({ fileName }) => join(dirname(file), fileName));

it('has no circle of imports, of types or of values', () => {
  const [checked, circles] = [new Set(), []];
  function visit(file: string, path: string[]) {
    if (path.includes(file)) circles.push([...path.slice(path.indexOf(file)), file].join(' > '));
    else if (!checked.has(file)) for (const next of importsIn(file)) visit(next, [...path, file]);
    checked.add(file);
  }
  for (const file of readdirSync(SRC, { recursive: true }))
    if (/\.tsx?$/.test(file)) visit(file, []);
  expect(checked).toContain('ui/screen.tsx');
  expect(circles).toEqual([]);
});
