// Completion scripts, made from the tables of commands and flags.
import { print } from '../../os/output.ts';
import { describeFlag, SHORTCUTS, type Command, type Run } from '../command.ts';
import { FLAGS, type Flag, type FlagName } from '../flags.ts';
import { unknownChoice } from '../suggest.ts';

interface Option extends Flag {
  name: FlagName;
  /** The long one last. */
  spellings: string[];
}

function listOptions(command: Command): Option[] {
  const names: FlagName[] = [...command.flags, ...(command.name ? ['help' as const] : SHORTCUTS)];
  return names.map((name) => {
    const flag: Flag = FLAGS[name];
    return {
      ...flag,
      ...(name === 'format' && { choices: Object.keys(command.formats ?? {}) }),
      name,
      spellings: [...(flag.short ? [`-${flag.short}`] : []), `--${name}`],
      // A menu has room for one clause.
      help: describeFlag(command, name).replace(/[;:] .*| \(default.*/, ''),
    };
  });
}

/** The commands, and the lists of words by which a script finds its place in a line. */
function listWords(commands: readonly Command[]) {
  const named = commands.filter(({ name }) => name);
  const withValues = commands.flatMap(listOptions).filter(({ takes }) => takes);
  return {
    ...{ commands, named },
    names: named.map(({ name }) => name).join(' '),
    valueFlags: [...new Set(withValues.flatMap(({ spellings }) => spellings))],
    wrapping: named.flatMap(({ name, wraps }) => (wraps ? name : [])).join('|'),
  };
}

type Words = ReturnType<typeof listWords>;

const takesFiles = ({ operand }: Command) => operand?.includes('FILE');
const quote = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;

function bash({ commands, names, valueFlags, wrapping }: Words): string {
  const offer = (words: readonly string[]) => `words='${words.join(' ')}'`;
  const cases = commands.flatMap((command) => {
    const { name, choices, wraps } = command;
    const options = listOptions(command);
    const ofValues = options.flatMap(({ spellings, takes, choices }) => {
      const action = choices ? offer(choices) : takes === 'FILE' && 'compopt -o default';
      return action ? `${spellings.map((flag) => `${name}:${flag}`).join('|')}) ${action} ;;` : [];
    });
    const flags = offer(options.map((option) => `--${option.name}`));
    const ofOperand = wraps
      ? 'mapfile -t COMPREPLY < <(compgen -c -- "$word"); compopt -o default; return'
      : takesFiles(command)
        ? 'compopt -o default'
        : name
          ? choices && offer(choices)
          : offer([names, 'help']);
    return [...ofValues, `${name}:-) ${flags} ;;`, `${name}:) ${ofOperand ?? flags} ;;`];
  });
  return `# Completion of gpmtop for bash.
_gpmtop() {
  local n word words='' command='' flag='' head=''
  COMPREPLY=()
  for ((n = 1; n < COMP_CWORD; n++)); do
    word=\${COMP_WORDS[n]}
    if [[ $flag ]]; then
      [[ $word == = ]] || flag=
      continue
    fi
    case $command:$word in
      ${valueFlags.map((flag) => `*:${flag}`).join('|')}) flag=$word ;;
      ${wrapping}:--|${wrapping}:[!-]*)
        [[ $word == -- ]] && ((n++))
        if declare -F _command_offset >/dev/null; then _command_offset "$n"; return; fi
        ((n == COMP_CWORD)) && mapfile -t COMPREPLY < <(compgen -c -- "\${COMP_WORDS[n]}")
        compopt -o default
        return ;;
      :[!-]*) command=$word ;;
    esac
  done
  word=\${COMP_WORDS[COMP_CWORD]#=}
  [[ ! $flag && $word == -* ]] && flag=-
  case $command:$flag in
    help:) words='${names}' ;;
    ${cases.join('\n    ')}
  esac
  [[ $word == *,* ]] && head=\${word%,*},
  mapfile -t COMPREPLY < <(compgen -P "$head" -W "$words" -- "\${word##*,}")
}
complete -F _gpmtop gpmtop
`;
}

function zsh({ commands, named }: Words): string {
  const toSpecs = ({ spellings, takes, choices, isList, help }: Option) => {
    const words = choices?.join(' ');
    const ofChoices = words && (isList ? `_sequence compadd - ${words}` : `(${words})`);
    const action = ofChoices ?? (takes === 'FILE' ? '_files' : ' ');
    const value = takes ? `:${takes.replace(':', '\\:')}:${action}` : '';
    return spellings.map((flag) => {
      const joint = takes && flag.startsWith('--') ? '=' : '';
      return `${isList ? '*' : ''}${flag}${joint}[${help.replace(/[[\]]/g, '\\$&')}]${value}`;
    });
  };
  const toCall = (command: Command) => {
    const { name, choices, wraps } = command;
    const operands = [
      !name && ['(-)1:command:_gpmtop_commands', '(-)*::argument:->command'],
      wraps && ['(-)1:command:_command_names -e', '*::argument:_normal'],
      takesFiles(command) && '*:recording:_files',
      choices && `1:${name}:(${choices.join(' ')})`,
    ].flatMap((specs) => (specs ? specs : []));
    const specs = [...listOptions(command).flatMap(toSpecs), ...operands].map(quote);
    return `_arguments ${name ? '-S' : '-C'} ${specs.join(' \\\n      ')}`;
  };
  return `#compdef gpmtop
_gpmtop_commands() {
  local -a all=(
    ${named.map(({ name, summary }) => quote(`${name}:${summary}`)).join('\n    ')}
  )
  _describe command all
}
_gpmtop() {
  local curcontext=$curcontext state state_descr line
  local -A opt_args
  ${commands
    .filter(({ name }) => !name)
    .map(toCall)
    .join('')} && return
  [[ $state == command ]] || return
  case $words[1] in
    help) _gpmtop_commands ;;
    ${named.map((command) => `${command.name}) ${toCall(command)} ;;`).join('\n    ')}
  esac
}
# This is either a file of $fpath, or read by eval or source.
if [[ $funcstack[1] == _gpmtop ]]; then _gpmtop "$@"; else compdef _gpmtop gpmtop; fi
`;
}

function fish({ commands, names, valueFlags, wrapping }: Words): string {
  const when = (name: string) => `complete -c gpmtop -n '__gpmtop_in ${name || 'top'}'`;
  const toValue = ({ takes, choices, isList }: Option) => {
    if (!choices) return takes && (takes === 'FILE' ? '-r -F' : '-x');
    const words = choices.join(' ');
    return isList ? `-x -a '(__gpmtop_list ${words})'` : `-x -a '${words}'`;
  };
  const lines = commands.flatMap((command) => {
    const { name, summary, choices } = command;
    return [
      name && `${when('')} -a ${name} -d ${quote(summary)}`,
      takesFiles(command) && `${when(name)} -F`,
      choices && `${when(name)} -a '${choices.join(' ')}'`,
      ...listOptions(command).map((option) => {
        const { short, help } = option;
        const words = [short && `-s ${short}`, `-l ${option.name}`, toValue(option)];
        return `${when(name)} ${words.filter(Boolean).join(' ')} -d ${quote(help)}`;
      }),
    ].filter(Boolean);
  });
  return `# Completion of gpmtop for fish.
# Prints the command; or "wrapped", and the words so far of the program that it runs.
function __gpmtop_parse
    set -l words (commandline -opc)[2..]
    set -l name top
    while set -q words[1]
        if contains -- $words[1] ${valueFlags.join(' ')}
            set -e words[1]
        else if string match -qr -- '^(${wrapping}):(--$|[^-])' $name:$words[1]
            test $words[1] = --; and set -e words[1]
            printf '%s\\n' wrapped $words
            return
        else if string match -qr -- '^top:[^-]' $name:$words[1]
            set name $words[1]
        end
        set -e words[1]
    end
    echo $name
end
function __gpmtop_in
    contains -- (__gpmtop_parse)[1] $argv
end
function __gpmtop_list
    set -l head (commandline -ct | string replace -r -- '^--[^=]*=' '' | string replace -r '[^,]*$' '')
    printf '%s\\n' "$head"$argv
end
function __gpmtop_wrapped
    complete -C (string join -- ' ' (string escape -- (__gpmtop_parse)[2..]) (commandline -ct))
end
complete -c gpmtop -f
complete -c gpmtop -n '__gpmtop_in wrapped ${wrapping.replaceAll('|', ' ')}' -a '(__gpmtop_wrapped)'
${when('help')} -a '${names}'
${lines.join('\n')}
`;
}

const SCRIPTS = new Map(Object.entries({ bash, zsh, fish }));

export function completeFor(commands: readonly Command[]): Run {
  return async (_, [shell = '']) => {
    const write = SCRIPTS.get(shell);
    if (!write) throw unknownChoice('shell', shell, [...SCRIPTS.keys()]);
    await print(write(listWords(commands)));
  };
}
