import { UsageError } from '../base/errors.ts';
import { COMMANDS, type Command } from './command-table.ts';
import { FLAGS, type Flag, type FlagName, type Flags } from './flags.ts';
import { usage } from './help.ts';
import { splitVerbatim, tokenize, unknownFlag } from './tokens.ts';

export interface Invocation {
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
];

function chooseCommand(word: string | undefined, given: Map<FlagName, string[]>): Command {
  let name = word;
  if (name === undefined) {
    const byFlag = COMMAND_FLAGS.find((flag) => given.delete(flag));
    name = byFlag ?? (given.has('output') ? 'log' : '');
  }
  const command = COMMANDS.find((candidate) => candidate.name === name);
  if (command) return command;
  const names = COMMANDS.flatMap((candidate) => candidate.name || []);
  throw new UsageError(`unknown command "${name}"; choose from ${names.join(', ')}`);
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
  if (bad) {
    const choices = [...command.flags, 'help'].map((name) => `--${name}`);
    throw new UsageError(`unknown flag ${bad} for \`${title}\`; choose from ${choices.join(', ')}`);
  }
  const rivals = RIVALS.find((pair) => pair.every((name) => given.has(name)));
  if (rivals) throw new UsageError(`give --${rivals[0]} or --${rivals[1]}, not both`);
  if (given.has('remote-path') && !given.has('host'))
    throw new UsageError('--remote-path needs --host LIST');
  const ofFile = (['append', 'force'] as const).find((name) => given.has(name));
  if (ofFile && (given.get('output')?.at(-1) ?? '-') === '-')
    throw new UsageError(`--${ofFile} needs --output FILE`);
  const flags: Flags = Object.fromEntries(
    [...given].map(([name, texts]) => [name, parseValue(name, texts)]),
  );

  if (!flags.help && !flags.version) {
    const extra = command.wraps ? undefined : operands[command.operand?.split(' ').length ?? 0];
    if (extra !== undefined)
      throw new UsageError(`unexpected argument "${extra}" for \`${title}\``);
    if (command.operand && operands.length === 0) throw new UsageError(`usage: ${usage(command)}`);
  }
  return { command, flags, operands };
}
