import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { fillReference, REFERENCE_FILE } from '../../../scripts/reference.ts';
import { COMMANDS } from '../../../src/cli/command-table.ts';
import { helpText } from '../../../src/cli/help.ts';
import { parseCommandLine } from '../../../src/cli/parse.ts';

describe.each(COMMANDS)('the help of `gpmtop $name`', (command) => {
  const text = helpText(command);

  it('fits 80 columns', () => {
    expect(text.split('\n').filter(({ length }) => length > 80)).toEqual([]);
  });

  it('has its own flags and formats', () => {
    const listed = [...text.matchAll(/^ {2}(?:-\w,| {3}) --([\w-]+)/gm)].map(([, name]) => name);
    expect(command.name ? listed : listed.slice(0, command.flags.length)).toEqual(command.flags);
    expect(command.flags).toEqual(expect.arrayContaining(Object.keys(command.flagHelp ?? {})));
    expect(text.includes('\nFormats\n')).toBe(command.flags.includes('format'));
  });

  it('has examples that gpmtop takes', () => {
    const chosen = command.examples.map(([line]) => {
      const words = /gpmtop ([^|>)]*)/.exec(line.replace(/'|%j/g, ''))[1].trim().split(' ');
      return parseCommandLine(words).command;
    });
    expect(chosen).toContain(command);
  });
});

it.each([
  ['lgo', 'log'],
  ['job', 'jobs'],
  ['proc', 'processes'],
  ['Doctor', 'doctor'],
  ['top', undefined],
  ['log --intreval 500', '--interval'],
  ['log --dur=5', '--duration'],
  ['log -gpu 0', '--gpu'],
  ['--verison', '--version'],
  ['report a --json', '--format json'],
  ['list --append', undefined],
  ['--metrics sm_utl', 'SM_UTIL'],
  ['--metrics temp', 'TEMPERATURE'],
  ['--metrics occupancy', 'SM_OCCUPANCY'],
  ['--metrics nope', undefined],
  ['--precision bf61', 'bf16'],
  ['jobs --sort lenght', 'length'],
])('answers `%s` with the guess %s', (line, guess) => {
  const pattern = guess ? `(did you mean ${guess}?)` : /^unknown(?!.*did you mean)/;
  expect(() => parseCommandLine(line.split(' '))).toThrow(pattern);
});

it('has a current reference, which `npm run reference` writes', () => {
  const page = readFileSync(REFERENCE_FILE, 'utf8');
  expect(page).toBe(fillReference(page.replaceAll(/^\|.*\n/gm, '')));
});
