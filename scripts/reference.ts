// Writes the tables of docs/reference.md, between their markers, from the code's own tables.
import { readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { groupBy } from '../src/base/numbers.ts';
import { COMMANDS, usage } from '../src/cli/command-table.ts';
import { FLAGS, spellFlag, type FlagName } from '../src/cli/flags.ts';
import { KINDS } from '../src/insight/verdict-text.ts';
import { FAULTS } from '../src/model/health.ts';
import { METRICS } from '../src/model/metrics.ts';
import { familiesFor } from '../src/outputs/prometheus/families.ts';

export const REFERENCE_FILE = resolve(import.meta.dirname, '../docs/reference.md');

/** Below it are NVML's metrics and their corrected forms. */
const FIRST_OWN_ID = 2000;

const code = (text: string) => `\`${text}\``;

/** Keeps Markdown from reading signs outside code. */
const escape = (cell: string) =>
  cell
    .replace(/`.*?`|[*<]/g, (found) => (found.length > 1 ? found : `\\${found}`))
    .replaceAll('|', '\\|');

const table = (headers: string[], rows: string[][]) =>
  [headers, headers.map(() => '-'), ...rows]
    .map((cells) => `| ${cells.map(escape).join(' | ')} |`)
    .join('\n');

const OWN_METRICS = METRICS.filter(({ id }) => id >= FIRST_OWN_ID).sort((a, b) => a.id - b.id);

/** A series' help: its first sentence, or the name of the metric whose meaning it is. */
function shorten(help: string): string {
  const metric = OWN_METRICS.find(({ meaning }) => help === `${meaning}.`);
  return metric ? code(metric.name) : help.replace(/\.( .*)?$/, '');
}

// prettier-ignore
const TABLES: Record<string, () => string> = {
  commands: () => table(
    ['Command', 'What it does', 'Flags'],
    COMMANDS.map((each) => [code(usage(each)), each.summary, each.flags.map((name) => code(`--${name}`)).join(' ')]),
  ),
  flags: () => table(
    ['Flag', 'Meaning'],
    (Object.keys(FLAGS) as FlagName[]).map((name) => [code(spellFlag(name).trim()), FLAGS[name].help]),
  ),
  formats: () => table(
    ['Of', 'Format', 'Is'],
    groupBy(COMMANDS, ({ formats }) => formats).flatMap((alike) =>
      Object.entries(alike[0].formats ?? {}).map(([format, meaning], n) => [n > 0 ? '' : alike.map(({ name }) => code(name)).join(', '), code(format), meaning]),
    ),
  ),
  metrics: () => table(
    ['Id', 'Name', 'Unit', 'Meaning'],
    OWN_METRICS.map(({ id, name, unit, meaning }) => [String(id), code(name), unit === '#' ? '' : unit, meaning]),
  ),
  verdicts: () => table(
    ['Kind', 'Severity', 'Rule'],
    Object.entries(KINDS).map(([kind, [severity, rule]]) => [code(kind), severity, rule]),
  ),
  faults: () => table(['Fault', 'Meaning'], FAULTS.map(({ name, meaning }) => [code(name), meaning])),
  series: () => table(
    ['Series', 'Meaning'],
    familiesFor({ owners: true }).map(({ name, help }) => [code(name), shorten(help)]),
  ),
};

/** The page with every table made anew. */
export function fillReference(page: string): string {
  return Object.entries(TABLES).reduce((text, [name, write]) => {
    const [begin, end] = [`<!-- begin ${name} -->`, `<!-- end ${name} -->`];
    const between = new RegExp(`${begin}[^]*${end}`);
    if (!between.test(text)) throw new Error(`the reference lacks ${begin} or ${end}`);
    // Prettier would pad each cell to the widest.
    return text.replace(
      between,
      () => `${begin}\n\n<!-- prettier-ignore -->\n${write()}\n\n${end}`,
    );
  }, page);
}

if (process.argv[1] === import.meta.filename)
  writeFileSync(REFERENCE_FILE, fillReference(readFileSync(REFERENCE_FILE, 'utf8')));
