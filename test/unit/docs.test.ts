import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { describe, expect, it } from 'vitest';
import { frameJsonSchema, SCHEMA_FILE } from '../../scripts/schema.ts';
import { operationsPerCycle, PRECISIONS } from '../../src/model/cards.ts';
import { FAULTS } from '../../src/model/health.ts';
import { REASONS } from '../../src/model/reading.ts';
import { THROTTLE_REASONS } from '../../src/model/throttle.ts';
import { PROCESS_FIELDS } from '../../src/ui/panels/processes/rows.ts';
import { BINDINGS } from '../../src/ui/state/keys.ts';
import { jsonLines } from '../support/gpmtop.ts';

const ROOT = resolve(import.meta.dirname, '../..');

const read = (path: string) => readFileSync(resolve(ROOT, path), 'utf8');
const prose = (path: string) => read(path).replace(/^```.*?^```/gms, '');
const codeIn = (text: string) => [...text.matchAll(/`([^`]+)`/g)].map(([, code]) => code);

/** The cells of each row of the tables under this heading. */
const cellsUnder = (page: string, heading: string) =>
  (read(page).split(`\n## ${heading}\n`)[1]?.split('\n## ')[0] ?? '')
    .split('\n')
    .filter((line) => line.startsWith('|'))
    .map((line) => line.split(/ *\| */).slice(1, -1));

describe('the published schema', () => {
  const published = JSON.parse(read(SCHEMA_FILE)) as object;
  const validate = new Ajv2020().compile(published);
  const frames = jsonLines(read('test/fixtures/recordings/version-1.jsonl'));

  it('is what `npm run schema` writes', () => {
    expect(published).toEqual(frameJsonSchema());
  });

  it('accepts a version 1 recording', () => {
    expect(frames.length).toBeGreaterThan(0);
    for (const frame of frames) expect(validate(frame) || validate.errors).toBe(true);
  });

  it('accepts fields that it does not know, at any depth', () => {
    expect(read(SCHEMA_FILE)).not.toContain('"additionalProperties": false');
    expect(validate({ ...frames[0], addedLater: 1 })).toBe(true);
  });

  it('refuses a field that is missing, or of the wrong kind', () => {
    expect(validate({ ...frames[0], devices: undefined })).toBe(false);
    expect(validate({ ...frames[0], cudaVersion: null })).toBe(false);
  });
});

// The reference's tables are generated, and cli/help.test.ts keeps them current.
describe('the manual', () => {
  it('lists every key', () => {
    const signs: Record<string, string> = {
      ' ': 'Space',
      escape: 'Esc',
      up: '↑',
      down: '↓',
      left: '←',
      right: '→',
      pageup: 'PgUp',
      pagedown: 'PgDn',
    };
    const capitalized = (key: string) =>
      key.length > 1 ? key.replace(/\b\w/g, (letter) => letter.toUpperCase()) : key;
    const keys = BINDINGS.flatMap(({ keys }) => keys).map((key) => signs[key] ?? capitalized(key));
    const listed = codeIn(/^## Keys$.*?^#/ms.exec(prose('docs/screen.md'))?.[0] ?? '');
    expect(keys.filter((key) => !listed.includes(key))).toEqual([]);
  });

  it('has the rates of the card table', () => {
    const [, , ...rows] = cellsUnder('docs/internals/speed.md', 'Cards');
    expect(rows).toHaveLength(4);
    for (const [computeCapability, name, ...rates] of rows) {
      const own = [...PRECISIONS, 'fp32', 'fp64', 'fp64Tensor'].map((pipe) =>
        String(operationsPerCycle({ computeCapability, name }, pipe) ?? ''),
      );
      expect(rates).toEqual(own);
    }
  });

  it.each([
    ['reason', 'docs/internals/frames.md', Object.keys(REASONS)],
    ['throttle reason', 'docs/internals/frames.md', Object.keys(THROTTLE_REASONS)],
    ['fault', 'docs/troubleshooting.md', FAULTS.map(({ name }) => name)],
    ['process column', 'docs/screen.md', PROCESS_FIELDS.map(({ header }) => header)],
  ])('names every %s in %s', (_kind, page, names) => {
    const listed = codeIn(prose(page));
    expect(names.filter((name) => !listed.includes(name))).toEqual([]);
  });
});

describe('relative links', () => {
  const docs = readdirSync(resolve(ROOT, 'docs'), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`);

  /** As GitHub makes them from headings. */
  const anchorsOf = (path: string) =>
    [...prose(path).matchAll(/^#+ (.*)/gm)].map(([, heading = '']) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );

  it.each(['README.md', 'CHANGELOG.md', 'bench/README.md', ...docs])('resolve in %s', (page) => {
    const links = [...prose(page).matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g)];
    const broken = links.filter(([, file, anchor]) => {
      const path = file ? resolve(ROOT, dirname(page), file) : resolve(ROOT, page);
      return !existsSync(path) || (anchor !== undefined && !anchorsOf(path).includes(anchor));
    });
    expect(broken.map(([link]) => link)).toEqual([]);
  });
});
