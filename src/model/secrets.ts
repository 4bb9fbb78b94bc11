// Keeps secrets out of command lines. docs/internals/frames.md says what is masked.
import { mapProcesses, type Frame } from './frame.ts';
import { programName } from './job.ts';

const MASK = '***';

/** By the end of a name, so that `--password-file` and `--tokenizer` are not secrets. */
const SECRET_NAME =
  /(passw(or)?d|passphrase|secret|credentials?|authorization|cookie|webhook([-_.]?url)?|(api|access|secret|private|account)[-_.]?key)s?\d*$|(^|[-_.])(pat|dsn|sig|signature|creds|jwt)$|_pwd$/i;
/** These also name ordinary things, as in `--eos-token </s>`, `--sort-key loss` or `-pass 2`. */
const AMBIGUOUS_NAME = /(token|(^|[-_.])(pass|pwd|auth))\d*$/i;
const KEY_NAME = /(^|[-_.])keys?\d*$|[a-z]Key$/;
const ORDINARY_VALUE = /^(-?\d{1,6}|true|false|none|<.*>|\[\w+\])$/i;

/** `--name=value`, `NAME=value`, a URL's query, `"name": "value"`, or a header. */
const ASSIGNMENT =
  /(?<![\w.-])([\w.-]+)(=|\\?["']\s*:\s*|: )(?=((?:Bearer |Basic |Token )?(?:\\?"[^"]*"|'[^']*'|[^\s"']+)))/gi;
const OPTION = /(?<!\S)(--?[a-z][\w.-]*)(\s+)(?=("[^"]*"|'[^']*'|(?!--|-\w\b)\S+))/gi;

/** What is a secret wherever it stands. Group 1 is kept. */
const SHAPES = [
  /(:\/\/[^\s/:@]*:)[^\s/]+(?=@)/g,
  /(:\/\/)[\w-]{20,}(?=@)/g,
  /((?<!\S)(?:-u|--user)[ =][^\s:]+:)(?!\d+\b)\S+/g,
  /((?<!\S)login +)[\da-f]{40}\b/g,
  /(\bBearer )[\w.~+/=-]{8,}/g,
  /(hooks\.slack\.com\/services\/|discord(?:app)?\.com\/api\/webhooks\/)[\w/-]+/g,
  /(-----BEGIN [A-Z ]*PRIVATE KEY-----)[^-]*/g,
  /()(?<![\w-])(?:hf_[a-zA-Z\d]{20,}|(?:sk-|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|nvapi-|wandb_v1_|pypi-AgE|AIza|ya29\.)[\w-]{20,}|npm_[a-zA-Z\d]{36}|dapi[\da-f]{32}|A[KS]IA[A-Z\d]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)/g,
];

function isSecret(name: string, value: string): boolean {
  if (SECRET_NAME.test(name)) return true;
  const bare = value.replace(/^\\?["']|\\?["']$/g, '');
  if (ORDINARY_VALUE.test(bare)) return false;
  if (AMBIGUOUS_NAME.test(name)) return true;
  return (
    (KEY_NAME.test(name) || KEY_NAME.test(name.toLowerCase())) && !/^[a-z_.]{1,20}$/.test(bare)
  );
}

/** Masks the value that each match looks ahead to. A value that stays is searched too. */
function maskValues(text: string, pattern: RegExp): string {
  let [masked, from] = ['', 0];
  for (const { 0: lead, 1: name = '', 3: value = '', index } of text.matchAll(pattern)) {
    if (index < from || !isSecret(name, value)) continue;
    masked += text.slice(from, index + lead.length) + MASK;
    from = index + lead.length + value.length;
  }
  return masked + text.slice(from);
}

export function maskSecrets(command: string): string {
  const named = maskValues(maskValues(command, OPTION), ASSIGNMENT);
  return SHAPES.reduce((text, shape) => text.replace(shape, `$1${MASK}`), named);
}

/** The words as one line. Only here is it known where a value with spaces in it ends. */
export function maskArguments(argv: readonly string[]): string {
  const words = argv.map((word, n) => {
    const before = argv[n - 1] ?? '';
    if (/^--?[a-z][\w.-]*$/i.test(before) && !word.startsWith('--') && isSecret(before, word))
      return MASK;
    const [, name, value = ''] = /^([\w.-]+)=(.*)$/s.exec(word) ?? [];
    // What follows a shell's -c is a script, and not one value.
    return name && !/^-\w*c$/.test(before) && isSecret(name, value) ? `${name}=${MASK}` : word;
  });
  return maskSecrets(words.join(' '));
}

interface Named {
  command: string | null;
}

export const withNameOnly = <T extends Named>(process: T): T =>
  process.command === null
    ? process
    : { ...process, command: maskSecrets(programName(process.command)) };

/** Each frame repeats its command lines, and few of them differ. */
const cache = new Map<string, string>();
const MAX_CACHED = 4096;

function withMask<T extends Named>(process: T): T {
  const { command } = process;
  if (command === null) return process;
  if (cache.size >= MAX_CACHED) cache.clear();
  const masked = cache.get(command) ?? maskSecrets(command);
  cache.set(command, masked);
  return masked === command ? process : { ...process, command: masked };
}

/** For a frame from a file or another host, which may have been made without masks. */
export function maskFrame(frame: Frame): Frame {
  const masked = mapProcesses(frame, (processes) => processes.map(withMask));
  if (frame.ancestors) masked.ancestors = frame.ancestors.map(withMask);
  if (frame.run) masked.run = withMask(frame.run);
  return masked;
}
