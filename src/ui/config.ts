import {
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import {
  applyEdits,
  findNodeAtLocation,
  getNodeValue,
  modify,
  parseTree,
  printParseErrorCode,
  type ParseError,
} from 'jsonc-parser';
import { errorCode, errorText, Failure } from '../base/errors.ts';
import { parseDuration } from '../base/parse.ts';
import { findMetric } from '../model/metrics.ts';
import { JOB_FIELDS } from './panels/jobs/columns.ts';

export const CONFIG_VERSION = 1;

const LARGEST_BYTES = 2 ** 20;
const EMPTY = `{\n  "version": ${CONFIG_VERSION}\n}\n`;

export interface Config {
  /** The metrics on the screen, by name. */
  metrics?: readonly string[];
  charts?: readonly string[];
  /** The id of the column that jobs are sorted by. */
  sort?: string;
  sortReversed?: boolean;
  rangeSeconds?: number;
}

/** A container may run with no HOME, under a uid that has no account. */
function homeFolder(): string | undefined {
  try {
    return homedir() || undefined;
  } catch {
    return undefined;
  }
}

/** Undefined for a user who has nowhere to keep one. */
export function configPath(env = process.env): string | undefined {
  // The XDG rules say to ignore a relative path.
  const { XDG_CONFIG_HOME: chosen = '' } = env;
  if (isAbsolute(chosen)) return join(chosen, 'gpmtop', 'config.json');
  const home = homeFolder();
  return home && join(home, '.config', 'gpmtop', 'config.json');
}

function readText(path: string): string {
  try {
    if (statSync(path).size > LARGEST_BYTES) throw new Error('it is over the limit of 1 MiB');
    const text = new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
    return text.trim() ? text : EMPTY;
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return EMPTY;
    throw new Failure(`cannot read ${path}: ${errorText(error)}`);
  }
}

/** JSON as people edit it, with comments and trailing commas. */
function parseConfig(path: string, text: string): Config & { message?: string } {
  const refuse = (cause: string, offset = 0) =>
    new Failure(`${path}, line ${text.slice(0, offset).split('\n').length}: ${cause}`);
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true });
  if (errors[0]) {
    const cause = printParseErrorCode(errors[0].error)
      .replace(/\B[A-Z]/g, ' $&')
      .toLowerCase();
    throw refuse(`not valid JSON (${cause})`, errors[0].offset);
  }

  const version = root && findNodeAtLocation(root, ['version']);
  if (!root || !version)
    throw refuse(`not a gpmtop config, which has "version": ${CONFIG_VERSION}`);
  if (version.type !== 'number')
    throw refuse('"version" must be a number, without quotes', version.offset);
  if (version.value > CONFIG_VERSION) {
    throw refuse(
      `version ${version.value as number} is newer than this gpmtop reads (${CONFIG_VERSION})`,
      version.offset,
    );
  }

  const valueOf = (key: keyof Config): unknown => {
    const node = findNodeAtLocation(root, [key]);
    return node && getNodeValue(node);
  };
  const metrics = findNodeAtLocation(root, ['metrics']);
  if (metrics && !namesIn(valueOf('metrics'))) {
    const wrong = metrics.children?.find(({ type }) => type !== 'string' && type !== 'number');
    throw refuse('"metrics" must be a list of names', (wrong ?? metrics).offset);
  }
  const [sort, sortReversed, range] = [
    valueOf('sort'),
    valueOf('sortReversed'),
    valueOf('rangeSeconds'),
  ];
  const rangeMs =
    typeof range === 'string' || typeof range === 'number'
      ? parseDuration(String(range), 1000)
      : undefined;
  const config = {
    metrics: namesIn(valueOf('metrics')),
    charts: namesIn(valueOf('charts')),
    sort: JOB_FIELDS.find(({ id, header }) =>
      [id, header].includes(String(sort).trim().toUpperCase()),
    )?.id,
    sortReversed: typeof sortReversed === 'boolean' ? sortReversed : undefined,
    rangeSeconds: rangeMs ? rangeMs / 1000 : undefined,
  };
  const kept = Object.fromEntries(
    Object.entries(config).filter(([, value]) => value !== undefined),
  );
  // None of these keeps the rest from being used, since a later release may know it.
  const ignored = [
    ...Object.keys(getNodeValue(root) as object)
      .filter((key) => !['version', '$schema'].includes(key) && !Object.hasOwn(kept, key))
      .map((key) =>
        Object.hasOwn(config, key) ? `the bad value of "${key}"` : `the unknown key "${key}"`,
      ),
    ...[...(config.metrics ?? []), ...(config.charts ?? [])]
      .filter((name) => !findMetric(name))
      .map((name) => `the unknown metric "${name}"`),
  ];
  return ignored.length > 0
    ? { ...kept, message: `${path}: ignored ${ignored.join(', ')}.` }
    : kept;
}

/** A name that this version does not know stays in the list, for the version that does. */
function namesIn(list: unknown): string[] | undefined {
  const isName = (item: unknown) => typeof item === 'string' || typeof item === 'number';
  if (!Array.isArray(list) || !list.every(isName)) return undefined;
  return list.map((item) => String(item).trim()).map((name) => findMetric(name)?.name ?? name);
}

export function readConfig(path: string): Config & { message?: string } {
  return parseConfig(path, readText(path));
}

/** Changes those keys, and keeps the user's other keys and comments. A bad file is left alone. */
export function saveConfig(path: string, changes: Config): void {
  const text = readText(path);
  parseConfig(path, text);
  const formattingOptions = { insertSpaces: true, tabSize: 2 };
  const changed = Object.entries(changes).reduce(
    (before, [key, value]) =>
      applyEdits(before, modify(before, [key], value, { formattingOptions })),
    text,
  );
  try {
    mkdirSync(dirname(path), { recursive: true });
    // Dotfiles are often links, which a rename onto them would break.
    const target = existsSync(path) ? realpathSync(path) : path;
    const draft = `${target}.${process.pid}`;
    writeFileSync(draft, changed, { mode: statSync(target, { throwIfNoEntry: false })?.mode });
    renameSync(draft, target);
  } catch (error) {
    throw new Failure(`cannot write ${path}: ${errorText(error)}`);
  }
}

/** A bad config must not keep the monitor from opening, so its failure becomes a message. */
function orMessage<T>(action: () => T, consequence: string): T | { message: string } {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { message: `${error.message}. ${consequence}` };
  }
}

export function savedChoices(): Config & { message?: string } {
  const path = configPath();
  return orMessage(
    () => (path ? readConfig(path) : {}),
    'It is left as it is, and the defaults are in use.',
  );
}

/** Returns a message if the choice could not be kept. */
export function keepChoices(changes: Config): string | undefined {
  const save = () => {
    const path = configPath();
    if (!path) throw new Failure('Neither HOME nor XDG_CONFIG_HOME is set');
    saveConfig(path, changes);
    return undefined;
  };
  return orMessage(save, 'This choice is not saved.')?.message;
}
