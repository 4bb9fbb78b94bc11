// What `--host` takes: names, Slurm's ranges of names, and files of either.
import { closeSync, openSync, readSync } from 'node:fs';
import { homedir } from 'node:os';
import { errorText, UsageError } from '../base/errors.ts';
import { sumBy } from '../base/numbers.ts';
import { MIB } from '../base/units.ts';

const MAX_HOSTS = 1024;
/** A scheduler may list a host once for each of its cores. */
const LARGEST_FILE_BYTES = 4 * MIB;
const LONGEST_LINE = 64 * MAX_HOSTS;

/** ssh puts a name into a ProxyCommand, so no part of one may mean anything to it or a shell. */
const NAME = /^(ssh:\/\/)?(\w[\w.-]*@)*[\w:][\w.:%+-]*$/;
/** A file's name runs to the next comma. Any other item ends at one, or a space, outside brackets. */
const ITEM = /@[^,]*|(?:\[[^[\]]*\]|[^\s,])+/g;

const tooMany = () =>
  new UsageError(
    `--host takes at most ${MAX_HOSTS} hosts; for more, run \`gpmtop serve\` on each and use Prometheus`,
  );

type Refuse = (advice: string) => UsageError;

/** What stands between two brackets. The first number of a range gives the width. */
function rangesIn(text: string, refuse: Refuse) {
  return text.split(',').map((range) => {
    const [, first, last = first] = /^\s*(\d+)(?:\s*-\s*(\d+))?\s*$/.exec(range) ?? [];
    if (!first || !last) throw refuse('brackets hold numbers and ranges, as in gpu[01-32,40]');
    const length = Number(BigInt(last) - BigInt(first)) + 1;
    if (length < 1) throw refuse(`give ${last}-${first}`);
    const at = (_: unknown, n: number) =>
      String(BigInt(first) + BigInt(n)).padStart(first.length, '0');
    return { length, spell: () => Array.from({ length }, at) };
  });
}

function expandNames(item: string, place = ''): string[] {
  const refuse: Refuse = (advice) =>
    new UsageError(`bad --host "${item.slice(0, 100)}"${place}; ${advice}`);
  let names = [''];
  for (const [n, part] of item.split(/\[([^[\]]*)\]/).entries()) {
    const ranges = n % 2 ? rangesIn(part, refuse) : [{ length: 1, spell: () => [part] }];
    if (names.length * sumBy(ranges, ({ length }) => length) > MAX_HOSTS) throw tooMany();
    const endings = ranges.flatMap(({ spell }) => spell());
    names = names.flatMap((name) => endings.map((ending) => name + ending));
  }
  if (!names.every((name) => NAME.test(name)))
    throw refuse('give a name as ssh takes it, such as user@node1, or a range, such as gpu[01-32]');
  // MPICH writes a host's cores so, and people a port.
  if (place && /^([^:]+:)?\d+$/.test(item))
    throw refuse('give the name alone, a count as slots=N, or a port as in ssh://node1:2222');
  return names;
}

/** It may be a pipe, whose size is not known beforehand. */
function readText(path: string): string {
  const bytes = Buffer.alloc(LARGEST_FILE_BYTES + 1);
  let length = 0;
  try {
    const fd = openSync(path.replace(/^~(?=\/)/, homedir), 'r');
    for (let got; (got = readSync(fd, bytes.subarray(length)));) length += got;
    closeSync(fd);
  } catch (error) {
    throw new UsageError(`cannot read the hosts in "${path}": ${errorText(error)}`);
  }
  if (length > LARGEST_FILE_BYTES)
    throw new UsageError(
      `${path} is over ${LARGEST_FILE_BYTES / MIB} MiB, and so no list of hosts`,
    );
  const text = new TextDecoder().decode(bytes.subarray(0, length));
  if (text.includes('\0')) throw new UsageError(`${path} is UTF-16 or not text; save it as UTF-8`);
  return text;
}

function* namesInFile(path: string): Generator<string> {
  const lines = readText(path).split(/\r\n?|\n/);
  let isEmpty = true;
  for (const [n, line] of lines.entries()) {
    const place = ` in ${path}, line ${n + 1}`;
    if (line.length > LONGEST_LINE) throw new UsageError(`too long for a list of hosts${place}`);
    // MPI's settings, such as slots=8, follow the name.
    const listed = line.replace(/#.*/s, '').replace(/\s[\w-]+\s*=\s*\S+/g, '');
    // An address with its names, or a name with its user, must not become several hosts.
    const words = listed
      .trim()
      .replace(/\[[^\]]*\]|\d+/g, '0')
      .split(/(?<![,\s])\s+(?![,\s])/);
    if (words.some((word) => word !== words[0]))
      throw new UsageError(
        `unlike words${place}; give one host on a line, or put commas between hosts`,
      );
    for (const item of listed.match(ITEM) ?? []) {
      isEmpty = false;
      yield* expandNames(item, place);
    }
  }
  if (isEmpty) throw new UsageError(`${path} names no host`);
}

/** Each host once, in the order given. */
export function asHosts(text: string): string[] {
  const hosts = new Set<string>();
  for (const item of text.match(ITEM) ?? []) {
    for (const name of item.startsWith('@') ? namesInFile(item.slice(1).trim()) : expandNames(item))
      if (hosts.add(name).size > MAX_HOSTS) throw tooMany();
  }
  if (hosts.size === 0) throw new UsageError('--host needs a value');
  return [...hosts];
}
