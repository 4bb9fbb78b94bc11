import { execFile, execFileSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import packageJson from '../../package.json' with { type: 'json' };
import { fakeDriver } from '../support/driver.ts';
import { environment, jsonLines } from '../support/gpmtop.ts';
import { runInTerminal } from '../support/terminal.ts';

const PROJECT = resolve(import.meta.dirname, '../..');
/** Outside the checkout, whose node_modules would hide a dependency that was left out. */
const OUTSIDE = mkdtempSync(join(tmpdir(), 'gpmtop-install-'));
const newFolder = () => mkdtempSync(join(OUTSIDE, 'in-'));

function pathWithOnly(...programs: string[]): string {
  const folder = newFolder();
  for (const name of programs) {
    const path = execFileSync('sh', ['-c', `command -v ${name}`], { encoding: 'utf8' });
    symlinkSync(path.trim(), join(folder, name));
  }
  return folder;
}

const BASICS = ['sh', 'basename', 'dirname', 'readlink', 'sed', 'uname'];
const origin = newFolder();
const clone = newFolder();
const GIT_URL = `git+file://${origin}`;

/** A user with no compiler, whose global prefix is not the real one. */
const USER = {
  PATH: pathWithOnly(...BASICS, 'node', 'npm', 'npx', 'git', 'ldd', 'tar', 'xz'),
  npm_config_prefix: newFolder(),
  npm_config_global_prefix: undefined,
  npm_config_local_prefix: undefined,
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
  NODE_PATH: undefined,
};

async function runIn(cwd: string, [program, ...args]: string[], env = {}): Promise<string> {
  const options = { cwd, env: environment({ ...USER, ...env }) };
  return (await promisify(execFile)(program, args, options)).stdout;
}

const lastLine = (text: string) => text.trim().split('\n').at(-1);

/** The figure can only come from the sampler, through koffi and the driver. */
async function expectToSample(cwd: string, gpmtop: string[], env = {}): Promise<void> {
  const driver = fakeDriver({ gpus: [{ steady: 37 }] });
  const log = [...gpmtop, 'log', '--format', 'jsonl', '--duration', '2'];
  const frames = jsonLines(await runIn(cwd, log, { ...driver.env, ...env }));
  expect(frames.at(-1).devices[0].gpm.raw.SM_UTIL).toBeCloseTo(37);
}

async function expectToShow(cwd: string, command: string[], wanted: string, env = {}) {
  const terminal = await runInTerminal(['sh', '-c', 'cd "$0" && exec "$@"', cwd, ...command], {
    env: { ...USER, ...env },
  });
  try {
    await terminal.waitFor(wanted);
    await terminal.waitFor('1 GPUs');
    terminal.press('q');
    expect(await terminal.ended).toBe(0);
  } finally {
    await terminal.hangUp();
  }
}

async function expectToWork(gpmtop: string, env = {}): Promise<void> {
  await expectToSample(newFolder(), [gpmtop], env);
  await expectToShow(newFolder(), [gpmtop, '--demo'], 'DEMO', env);
}

function expectDeployIn(folder: string): void {
  expect(readdirSync(join(folder, 'deploy'))).toEqual(readdirSync(join(PROJECT, 'deploy')));
}

// A repository of the working tree, so that changes are tested before they are committed.
beforeAll(async () => {
  const listing = await runIn(PROJECT, ['git', 'ls-files', '-zco', '--exclude-standard']);
  for (const file of listing.split('\0')) {
    if (file && existsSync(join(PROJECT, file))) cpSync(join(PROJECT, file), join(origin, file));
  }
  const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid'];
  await runIn(origin, ['git', 'init']);
  await runIn(origin, ['git', 'add', '.']);
  await runIn(origin, ['git', ...author, 'commit', '--no-gpg-sign', '-qm', 'Snapshot']);
  await runIn(clone, ['git', 'clone', origin, '.']);
});

afterAll(() => rmSync(OUTSIDE, { recursive: true }));

describe('a fresh clone', () => {
  async function clean(...paths: string[]) {
    await runIn(clone, ['git', 'clean', '-fdxq', ...paths]);
  }

  it('sets itself up for `npm test`', async () => {
    await clean();
    expect(await runIn(clone, ['npm', 'test', '--', 'test/unit/config'])).toMatch(/\d+ passed/);
  });

  it('sets itself up for `npm start`, and with no GPU plays the demo and says why', async () => {
    await clean();
    const { env } = fakeDriver({ gpus: [] });
    await expectToShow(clone, ['npm', 'start'], 'Playing the demo: the NVIDIA driver reports', env);
  });

  it('passes a command on from `npm start`', async () => {
    expect(await runIn(clone, ['npm', 'start', '--', 'log', '--help'])).toContain('gpmtop log');
    await expectToSample(clone, ['npm', 'start', '--silent', '--']);
  });

  it('makes the bin with `npm run build`, and changes no tracked file', async () => {
    await clean('dist');
    await runIn(clone, ['npm', 'run', 'build']);
    await expectToSample(clone, [join(clone, packageJson.bin.gpmtop)]);
    expect(await runIn(clone, ['git', 'status', '--porcelain'])).toBe('');
  });
});

describe('outside the checkout', () => {
  it('runs from the tarball of `npm pack`', async () => {
    await runIn(clone, ['npm', 'run', 'build']);
    // Packing must build for itself.
    rmSync(join(clone, 'dist'), { recursive: true });
    const tarball = join(clone, lastLine(await runIn(clone, ['npm', 'pack'])));
    const prefix = newFolder();
    await runIn(prefix, ['npm', 'install', '-g', '--prefix', prefix, tarball]);
    expectDeployIn(join(prefix, 'lib/node_modules/gpmtop'));
    await expectToWork(join(prefix, 'bin/gpmtop'));
  });

  it('runs after `npm install` of a git URL', async () => {
    const folder = newFolder();
    await runIn(folder, ['npm', 'install', '--prefix', folder, GIT_URL]);
    await expectToWork(join(folder, 'node_modules/.bin/gpmtop'));
  });

  it('runs by `npx` of a git URL', async () => {
    // npx keeps what it installs in the cache, for good.
    await expectToSample(newFolder(), ['npx', '--yes', GIT_URL], { npm_config_cache: newFolder() });
  });

  it('runs from the archive of `npm run package`, with no Node on the path', async () => {
    const archive = join(clone, lastLine(await runIn(clone, ['npm', 'run', 'package'])));
    const folder = newFolder();
    await runIn(folder, ['tar', '-xJf', archive, '--strip-components=1']);
    expectDeployIn(folder);
    const link = join(newFolder(), 'gpmtop');
    symlinkSync(join(folder, 'gpmtop'), link);
    await expectToWork(link, { PATH: pathWithOnly(...BASICS) });
  });
});

describe('the lock file', () => {
  const lock = readFileSync(join(PROJECT, 'package-lock.json'), 'utf8');

  it('leaves the choice of registry to the user', () => {
    expect(lock).not.toContain('"resolved"');
  });

  it.each(['x64', 'arm64'])('has the binaries for %s', (arch) => {
    for (const name of [`@koromix/koffi-linux-${arch}`, `@esbuild/linux-${arch}`]) {
      expect(JSON.parse(lock).packages).toHaveProperty([`node_modules/${name}`]);
    }
  });
});
