import meow from 'meow';
import { UsageError } from '../base/errors.ts';
import type { Precision } from '../model/cards.ts';
import { COMMANDS, usage } from './command-table.ts';
import type { Command } from './command.ts';
import { FLAGS, type Flag, type FlagName, type Flags } from './flags.ts';
import { didYouMean, findClosest, unknownChoice } from './suggest.ts';

// Sorts the words of a command line into flags and operands, without knowing what they mean.

const ALL_FLAGS = Object.entries(FLAGS) as [FlagName, Flag][];

const spellings = ([name, { short }]: [FlagName, Flag]) => [
  `--${name}`,
  ...(short ? [`-${short}`] : []),
];
const KNOWN = ALL_FLAGS.flatMap(spellings);
const TAKING_A_VALUE = ALL_FLAGS.filter(([, { takes }]) => takes).flatMap(spellings);

/**
 * Parts gpmtop's own words from those taken as they are: all after `--`, or all from the first
 * operand of a command that `wraps` another program, whose flags are not ours.
 */
function splitVerbatim(argv: string[], wraps: (command: string) => boolean) {
  let command: string | undefined;
  for (const [n, word] of argv.entries()) {
    if (word === '--') return { own: argv.slice(0, n), verbatim: argv.slice(n + 1) };
    if (/^-./.test(word) || TAKING_A_VALUE.includes(argv[n - 1] ?? '')) continue;
    if (command && wraps(command)) return { own: argv.slice(0, n), verbatim: argv.slice(n) };
    command ??= word;
  }
  return { own: argv, verbatim: [] };
}

const camelCase = (name: string) =>
  name.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());

/** meow takes the `-` of `--output -` for an operand. */
function withDashesJoined(argv: string[]): string[] {
  const isOutput = (word = '') => ['--output', '-o', '--summary'].includes(word);
  return argv.flatMap((word, n) => {
    if (isOutput(word) && argv[n + 1] === '-') return `${word === '-o' ? '--output' : word}=-`;
    return word === '-' && isOutput(argv[n - 1]) ? [] : word;
  });
}

function tokenize(argv: string[]) {
  const { input, flags } = meow({
    importMeta: import.meta,
    pkg: { name: 'gpmtop', version: '0.0.0' },
    argv: withDashesJoined(argv),
    autoHelp: false,
    autoVersion: false,
    booleanDefault: undefined,
    flags: Object.fromEntries(
      ALL_FLAGS.map(([name, { takes, short }]) => [
        camelCase(name),
        {
          ...(takes ? { type: 'string', isMultiple: true } : { type: 'boolean' }),
          ...(short && { shortFlag: short }),
        },
      ]),
    ) as Record<string, { type: 'boolean' }>,
  });
  const values = flags as Record<string, unknown>;
  const given = new Map<FlagName, string[]>();
  for (const [name, { short }] of ALL_FLAGS) {
    const value = values[camelCase(name)];
    // meow reads --no-x as x being false.
    if (value === true || (name.startsWith('no-') && values[name.slice(3)] === false))
      given.set(name, []);
    else if (Array.isArray(value) && value.length > 0) given.set(name, value.map(String));
    // meow drops a flag whose value is missing.
    else if (argv.some((word) => [`--${name}`, `--${name}=`, short && `-${short}`].includes(word)))
      given.set(name, ['']);
  }
  return { input, given };
}

/** The first word that looks like a flag and is none, as it was typed. */
function unknownFlag(argv: string[]): string | undefined {
  return argv
    .map((word) => word.replace(/=.*/s, ''))
    .find(
      (word, n) => /^-./.test(word) && !KNOWN.includes(word) && !(/^-[\d.]/.test(word) && n > 0),
    );
}

interface Invocation {
  command: Command;
  flags: Flags;
  operands: string[];
}

/** `npm start` puts --or-demo before whatever the user adds. */
const EVERYWHERE: FlagName[] = ['help', 'version', 'or-demo'];
/** The flags by which the tools that gpmtop replaces chose what to do. */
const COMMAND_FLAGS = ['processes', 'list', 'details'] as const;
/** Flags that choose the same thing in different ways. */
const RIVALS: [FlagName, FlagName][] = [
  ['host', 'demo'],
  ['visible', 'gpu'],
  ['visible', 'host'],
  ['visible', 'demo'],
  ['interval', 'demo'],
  ['append', 'force'],
  ['job', 'user'],
];

const RECORDING_NAME = /\.(jsonl?|ndjson|gz)$/i;

function chooseCommand(word: string | undefined, given: Map<FlagName, string[]>): Command {
  let name = word;
  if (name === undefined) {
    const byFlag = COMMAND_FLAGS.find((flag) => given.delete(flag));
    name = byFlag ?? (given.has('output') ? 'log' : '');
  }
  const command = COMMANDS.find((candidate) => candidate.name === name);
  if (command) return command;
  if (RECORDING_NAME.test(name)) {
    const file = /^[\w./-]+$/.test(name) ? name : 'FILE';
    throw new UsageError(
      `"${name}" is no command; play a recording with \`gpmtop replay ${file}\`, or explain it with \`gpmtop report ${file}\``,
    );
  }
  throw unknownChoice(
    'command',
    name,
    COMMANDS.flatMap((candidate) => candidate.name || []),
  );
}

function refuseFlag(word: string, { name, flags, formats = {} }: Command): never {
  const choices = [...flags, 'help'].map((flag) => `--${flag}`);
  const bare = word.replace(/^-+/, '');
  const guess = Object.hasOwn(formats, bare)
    ? `--format ${bare}`
    : findClosest(word, [...choices, '--version']);
  throw new UsageError(
    `unknown flag ${word} for \`${`gpmtop ${name}`.trim()}\`${didYouMean(guess)}; choose from ${choices.join(', ')}`,
  );
}

function parseValue(name: FlagName, texts: string[]): unknown {
  const { takes, isList, parse }: Flag = FLAGS[name];
  if (takes && texts.includes(''))
    throw new UsageError(`--${name} needs a value: --${name} ${takes}`);
  return parse(isList ? texts.join(',') : (texts.at(-1) ?? ''));
}

const wraps = (word: string) => COMMANDS.some(({ name, wraps }) => wraps && name === word);

/** What the command line asks for, or a one-line error that names the valid choices. */
export function parseCommandLine(argv: string[]): Invocation {
  const { own, verbatim } = splitVerbatim(argv, wraps);
  const { input, given } = tokenize(own);
  while (input[0] === 'help') {
    input.shift();
    given.set('help', []);
  }
  const [word, ...operands] = [...input, ...verbatim];
  const command = chooseCommand(word, given);
  const title = `gpmtop ${command.name}`.trim();

  const foreign = [...given.keys()].find(
    (name) => !command.flags.includes(name) && !EVERYWHERE.includes(name),
  );
  const bad = unknownFlag(own) ?? (foreign && `--${foreign}`);
  if (bad) refuseFlag(bad, command);
  const rivals = RIVALS.find((pair) => pair.every((name) => given.has(name)));
  if (rivals) throw new UsageError(`give --${rivals[0]} or --${rivals[1]}, not both`);
  if (given.has('remote-path') && !given.has('host'))
    throw new UsageError('--remote-path needs --host LIST');
  if (given.has('timeout') && !given.has('wait')) throw new UsageError('--timeout needs --wait');
  const ofFile = (['append', 'force'] as const).find((name) => given.has(name));
  if (ofFile && !given.has('summary') && (given.get('output')?.at(-1) ?? '-') === '-')
    throw new UsageError(`--${ofFile} needs --output FILE`);
  const flags: Flags = Object.fromEntries(
    [...given].map(([name, texts]) => [name, parseValue(name, texts)]),
  );
  const precisions = (flags.precision ?? []) as Precision[];
  if (precisions.length > 1 && (command.wraps ?? precisions.length !== operands.length))
    throw new UsageError('give one --precision or, to `gpmtop report`, one for each recording');
  if (precisions.length > 0) Object.assign(flags, { precision: precisions[0], precisions });

  if (!flags.help && !flags.version) {
    const takesMany = command.wraps ?? command.operand?.includes('...');
    const extra = takesMany ? undefined : operands[command.operand ? 1 : 0];
    if (extra !== undefined)
      throw new UsageError(`unexpected argument "${extra}" for \`${title}\``);
    if (/^[^[]/.test(command.operand ?? '') && operands.length === 0)
      throw new UsageError(`usage: ${usage(command)}`);
  }
  return { command, flags, operands };
}
