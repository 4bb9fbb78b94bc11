// The man page, made from the tables of commands and flags.
import packageJson from '../package.json' with { type: 'json' };
import { COMMANDS, DESCRIPTION, EXIT_STATUS, usage } from '../src/cli/command-table.ts';
import { describeFlag, SHORTCUTS, type Command } from '../src/cli/command.ts';
import { spellFlag, type FlagName } from '../src/cli/flags.ts';

/** roff would turn these signs into others, which a shell does not take when they are pasted. */
const SIGNS: Record<string, string> = {
  '\\': '\\e',
  '-': '\\-',
  "'": '\\(aq',
  '"': '\\(dq',
  '~': '\\(ti',
};

const escape = (text: string) =>
  text
    .replace(/[\\'"~-]/g, (sign) => SIGNS[sign] ?? sign)
    .replace(/`(.*?)`/g, '\\fB$1\\fR')
    .replace(/^\./, '\\&.');

const item = (term: string, meaning: string) => ['.TP', `\\fB${escape(term)}\\fR`, escape(meaning)];

const flagItems = (command: Command, names: readonly FlagName[]) =>
  names.flatMap((name) => item(spellFlag(name).trimStart(), describeFlag(command, name)));

function section(command: Command): string[] {
  const { name, summary, details = '', flags, formats = {}, examples } = command;
  return [
    `.SS "${escape(usage(command))}"`,
    escape(`${summary}. ${details}`.trimEnd()),
    ...flagItems(command, name ? flags : [...flags, ...SHORTCUTS]),
    ...Object.entries(formats).flatMap(([format, meaning]) => item(`--format ${format}`, meaning)),
    ...examples.flatMap(([line, purpose]) => [
      '.PP',
      '.EX',
      escape(`# ${purpose}`),
      escape(line),
      '.EE',
    ]),
  ];
}

export const manPage = () =>
  [
    `.TH GPMTOP 1 "" "gpmtop ${packageJson.version}" "User Commands"`,
    ...['.nr HY 0', '.nh', '.ad l'],
    ...['.SH NAME', `gpmtop \\- ${escape(DESCRIPTION)}`],
    ...['.SH SYNOPSIS', '\\fBgpmtop\\fR [\\fICOMMAND\\fR] [\\fIFLAGS\\fR]'],
    '.SH DESCRIPTION',
    'gpmtop shows how busy GPUs are, and says why a job is slow.',
    'It needs no root, and changes no setting of a GPU.',
    'Data goes to stdout, and notices to stderr.',
    ...['.SH COMMANDS', ...COMMANDS.flatMap(section)],
    ...['.SH "EXIT STATUS"', escape(EXIT_STATUS)],
    ...['.SH "SEE ALSO"', 'The manual, in the docs folder that is installed with gpmtop.'],
    '',
  ].join('\n');
