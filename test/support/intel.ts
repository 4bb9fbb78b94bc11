import { execFileSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { compileC } from './compile.ts';
import { scratchFolder } from './gpmtop.ts';

const inProject = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

const LOADER = 'libze_loader.so.1';
const SOURCES = inProject('test/fake/levelzero');
const DRIVER = inProject('build/fake/libze_fake.so');
const STUBS = inProject('build/fake/level-zero-stubs.c');

/** The real loaders. Debian 12's has no `zesInit`. */
export const LOADERS = {
  debian: execFileSync('cc', [`-print-file-name=${LOADER}`], { encoding: 'utf8' }).trim(),
  'conda-forge': inProject(`build/tools/level-zero/lib/${LOADER}`),
};

export type Loader = keyof typeof LOADERS;

/** A loader turns down a driver that lacks any of its tables, so each gets a weak stub. */
function writeStubs(): void {
  const tables = Object.values(LOADERS).flatMap((path) => {
    if (!existsSync(path)) throw new Error(`${path} is missing: run .ci/prepare-level-zero`);
    return readFileSync(path, 'latin1').match(/\bze[st]?Get[A-Za-z]+ProcAddrTable\b/g) ?? [];
  });
  const source = [...new Set(tables)]
    .map((name) => `__attribute__((weak, visibility("default"))) int ${name}() { return 0; }\n`)
    .join('');
  if (existsSync(STUBS) && readFileSync(STUBS, 'utf8') === source) return;
  mkdirSync(inProject('build/fake'), { recursive: true });
  writeFileSync(`${STUBS}.${process.pid}`, source);
  renameSync(`${STUBS}.${process.pid}`, STUBS);
}

export function compileIntelDriver(): void {
  writeStubs();
  const files = readdirSync(SOURCES).map((name) => join(SOURCES, name));
  const flags = ['-shared', '-fPIC', '-fvisibility=hidden', '-Wno-unused-parameter'];
  compileC(DRIVER, [...files, STUBS], flags);
}

/** `name=status` makes the fake's function of that name answer the status. */
export type Condition =
  | 'user'
  | 'old-driver'
  | 'hang'
  | 'crash'
  | 'lost'
  | 'reset'
  | 'late'
  | 'no-clock'
  | 'no-clients'
  | 'no-perfmon'
  | `${string}=${number}`;

/** A machine with Intel GPUs, added to the one that `others` describes. This process uses the card. */
export function fakeIntelDriver(
  loader: Loader,
  conditions: Condition[] = [],
  others: NodeJS.ProcessEnv = {},
) {
  const folder = scratchFolder();
  const file = join(folder, 'conditions');
  function set(...now: Condition[]): void {
    writeFileSync(`${file}.new`, [`pid=${process.pid}`, ...now, ''].join('\n'));
    renameSync(`${file}.new`, file);
  }
  set(...conditions);
  // A loader turns down the tracing layer of another version.
  for (const name of [LOADER, 'libze_tracing_layer.so.1']) {
    symlinkSync(join(dirname(LOADERS[loader]), name), join(folder, name));
  }
  return {
    set,
    env: {
      ...others,
      LD_LIBRARY_PATH: [folder, others.LD_LIBRARY_PATH ?? []].flat().join(':'),
      ZE_ENABLE_ALT_DRIVERS: DRIVER,
      FAKE_ZE: file,
    },
  };
}
