// Where a store is, and what its files are called. docs/internals/store.md describes the format.
import { readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { errorCode, errorText, Failure } from '../base/errors.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../base/units.ts';

const VERSION = 1;
const SYSTEM_STORE = '/var/lib/gpmtop';

/** The jobs that run, and the recorder's sign of life. It is replaced whole. */
export const STATE_FILE = 'running.json';

/** A kind of segment. One segment holds at most `spanMs`, from a multiple of that in Unix time. */
export interface Kind {
  name: string;
  spanMs: number;
}

/** Frames at one level of detail. Those of `FULL` are as they were sampled. */
export interface Level extends Kind {
  windowMs: number;
}

export const FULL: Level = { name: 'full', windowMs: 1000, spanMs: 5 * MINUTE_MS };
export const BY_MINUTE: Level = { name: '1m', windowMs: MINUTE_MS, spanMs: 4 * HOUR_MS };
/** Each is merged from the one before. The last two let a chart of a day or a month come quickly. */
export const LEVELS: readonly Level[] = [
  FULL,
  BY_MINUTE,
  { name: '10m', windowMs: 10 * MINUTE_MS, spanMs: DAY_MS },
  { name: '2h', windowMs: 2 * HOUR_MS, spanMs: 5 * DAY_MS },
];
export const JOBS: Kind = { name: 'jobs', spanMs: DAY_MS };

/** The longest window that is recorded. */
export const MAX_WINDOW_MS = MINUTE_MS;

/** The XDG specification says to ignore a relative path. */
export const findUserStore = ({ XDG_STATE_HOME: state = '' } = process.env) =>
  join(isAbsolute(state) ? state : join(homedir(), '.local/state'), 'gpmtop');

/** The store that `record` writes. systemd leaves a `~` in a variable as it is. */
export const findOwnStore = (env = process.env) =>
  env.GPMTOP_STORE ? resolve(env.GPMTOP_STORE.replace(/^~(?=\/|$)/, homedir)) : findUserStore(env);

/** The stores that readers use. The system's is first, since a user may see only some GPUs. */
export const findStores = (env = process.env) =>
  env.GPMTOP_STORE ? [findOwnStore(env)] : [SYSTEM_STORE, findOwnStore(env)];

export const locateHost = (store: string, host: string) =>
  join(store, `v${VERSION}`, encodeURIComponent(host).replace(/^\.|^$/, '%2E'));

function listFolder(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes(errorCode(error) ?? '')) return [];
    // A site may keep the system's store from its users, who still have their own.
    if (errorCode(error) === 'EACCES' && folder.startsWith(SYSTEM_STORE)) return [];
    throw new Failure(`cannot read the store in ${folder}: ${errorText(error)}`);
  }
}

export function listHosts(store: string): string[] {
  const later = listFolder(store).find((name) => Number(/^v(\d+)$/.exec(name)?.[1]) > VERSION);
  if (later)
    throw new Failure(
      `the store in ${store} has version ${later.slice(1)}, and this gpmtop reads ${VERSION}; upgrade gpmtop`,
    );
  // File managers leave files of their own, and other programs' escapes may not be ours.
  return listFolder(join(store, `v${VERSION}`))
    .filter((name) => /^(?!\.)([\w.!~*'()-]|%[\dA-F]{2})+$/.test(name))
    .map((name) => decodeURIComponent(name));
}

/** Hears of each file of which something had to be left out. */
export type OnDamage = (path: string) => void;

export interface Segment {
  path: string;
  kind: Kind;
  /** Counts a host's segments, since the clock may go back. */
  serial: number;
  /** When its first line begins, in Unix time, to the second. */
  startMs: number;
}

export function nameSegment(folder: string, kind: Kind, serial: number, timeMs: number): Segment {
  const time = new Date(timeMs).toISOString().replace(/[-:]|\.\d+/g, '');
  const name = `${kind.name}-${String(serial).padStart(8, '0')}-${time}.jsonl.gz`;
  return { path: join(folder, name), kind, serial, startMs: timeMs - (timeMs % 1000) };
}

const SEGMENT_NAME = /^(\w+)-(\d{8,})-(\d{4})(\d\d)(\d\dT\d\d)(\d\d)(\d\dZ)\.jsonl\.gz$/;

/** In the order in which they were begun. A file of any other name is not gpmtop's. */
export function listSegments(folder: string): Segment[] {
  return listFolder(folder)
    .flatMap((name) => {
      const [, kindName, serial] = SEGMENT_NAME.exec(name) ?? [];
      const kind = [...LEVELS, JOBS].find((each) => each.name === kindName);
      const startMs = Date.parse(name.replace(SEGMENT_NAME, '$3-$4-$5:$6:$7'));
      return kind && startMs >= 0
        ? { path: join(folder, name), kind, serial: Number(serial), startMs }
        : [];
    })
    .sort((a, b) => a.serial - b.serial);
}
