import { wrap } from '../base/text.ts';
import { COMMANDS, DESCRIPTION, EXIT_STATUS, usage } from './command-table.ts';
import { describeFlag, SHORTCUTS, type Command } from './command.ts';
import { spellFlag, type FlagName } from './flags.ts';

const WIDTH = 80;

const paragraph = (text: string) => wrap(text, '', WIDTH);

function columns(rows: [string, string][]): string[] {
  const width = Math.max(...rows.map(([term]) => term.length));
  return rows.flatMap(([term, meaning]) => wrap(meaning, `  ${term.padEnd(width)}  `, WIDTH));
}

const titled = (title: string, lines: string[]) => (lines.length > 0 ? [title, ...lines] : []);

const flagLines = (command: Command, names: readonly FlagName[]) =>
  columns(names.map((name) => [spellFlag(name), describeFlag(command, name)]));

const exampleLines = ({ examples }: Command) =>
  examples.flatMap(([line, purpose]) => [`  # ${purpose}`, `  ${line}`]);

/** The help of one command. The live view's also lists the others. */
export function helpText(command: Command): string {
  const { name, operand = '', summary, details = '', flags, formats = {} } = command;
  const blocks = name
    ? [
        [`Usage: gpmtop ${name} ${flags.length > 0 ? '[FLAGS] ' : ''}${operand}`.trimEnd()],
        paragraph(`${summary}. ${details}`.trimEnd()),
        titled('Flags', flagLines(command, flags)),
        titled('Formats', columns(Object.entries(formats))),
        titled('Examples', exampleLines(command)),
      ]
    : [
        paragraph(`gpmtop: ${DESCRIPTION}.`),
        titled('Commands', columns(COMMANDS.map((each) => [usage(each), each.summary]))),
        titled('Flags of the live view', flagLines(command, flags)),
        titled('Other flags', flagLines(command, SHORTCUTS)),
        titled('Examples', exampleLines(command)),
        paragraph(
          `\`gpmtop COMMAND --help\` has a command's flags and examples. ${details} ${EXIT_STATUS}`,
        ),
      ];
  return blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => `${lines.join('\n')}\n`)
    .join('\n');
}
