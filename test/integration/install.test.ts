import { execFile, execFileSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import packageJson from '../../package.json' with { type: 'json' };
import { findUnmetNeeds } from '../../scripts/manylinux.ts';
import { fakeDriver } from '../support/driver.ts';
import { environment, jsonLines } from '../support/gpmtop.ts';
import { runInTerminal } from '../support/terminal.ts';

const PROJECT = resolve(import.meta.dirname, '../..');
/** From .ci/prepare-python. */
const PYTHON_TOOLS = join(PROJECT, 'build/tools/python/bin');
/** Outside the checkout, whose node_modules would hide a dependency that was left out. */
const OUTSIDE = mkdtempSync(join(tmpdir(), 'gpmtop-install-'));
const newFolder = () => mkdtempSync(join(OUTSIDE, 'in-'));

function pathWithOnly(...programs: string[]): string {
  const folder = newFolder();
  for (const name of programs) {
    const path = execFileSync('sh', ['-c', `command -v ${name}`], { encoding: 'utf8' });
    symlinkSync(path.trim(), join(folder, basename(name)));
  }
  return folder;
}

const BASICS = ['sh', 'basename', 'dirname', 'readlink', 'sed', 'uname'];
const origin = newFolder();
const clone = newFolder();
const GIT_URL = `git+file://${origin}`;

/** A user with no compiler, whose global prefix is not the real one. */
const USER = {
  PATH:
    pathWithOnly(...BASICS, 'node', 'npm', 'npx', 'git', 'ldd', 'tar', 'xz') +
    `:${pathWithOnly(join(PYTHON_TOOLS, 'python3'))}`,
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

function expectManPage(path: string): void {
  expect(readFileSync(path, 'utf8')).toMatch(/^\.TH GPMTOP 1/);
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
    const installed = join(prefix, 'lib/node_modules/gpmtop');
    expect(readdirSync(join(installed, 'node_modules'))).toEqual(['@koromix', 'koffi']);
    expect(packageJson.files.filter((path) => !existsSync(join(installed, path)))).toEqual([]);
    expectManPage(join(installed, packageJson.man));
    await expectToWork(join(prefix, 'bin/gpmtop'));
  });

  // Without the flag, npm links the command to a clone that it then removes.
  it('runs after `npm install -g --install-links` of a git URL', async () => {
    const prefix = newFolder();
    const install = ['npm', 'install', '-g', '--install-links', GIT_URL];
    await runIn(prefix, install, { npm_config_prefix: prefix });
    await expectToSample(newFolder(), [join(prefix, 'bin/gpmtop')]);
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
});

describe('what `npm run package` makes, with no Node on the path', () => {
  const tool = (name: string) => join(PYTHON_TOOLS, name);
  const OFFLINE = {
    PATH: pathWithOnly(...BASICS, 'cat', 'env', tool('python3')),
    HOME: newFolder(),
    XDG_CACHE_HOME: undefined,
    XDG_DATA_HOME: undefined,
    VIRTUAL_ENV: undefined,
    PIP_NO_INDEX: '1',
    UV_OFFLINE: '1',
  };
  let [wheel, archive] = ['', ''];
  beforeAll(async () => {
    const lines = (await runIn(clone, ['npm', 'run', 'package'])).trim().split('\n');
    [wheel, archive] = lines.slice(-2).map((path) => join(clone, path));
  }, 600_000);

  /** What a command has inherited, from a shell that has changed all that it can. */
  async function probe(...through: string[]) {
    const setUp = String.raw`ulimit -Sn 200; umask 027; trap "" HUP PIPE; exec 4>&1
      exec env -i Z=1 "a.b=$(printf '\377')" PATH="$PATH" NODE_OPTIONS=--require=/nowhere "$@"`;
    const files = ['environ', 'limits', 'status', 'fdinfo/4'].map((name) => `/proc/self/${name}`);
    const command = ['sh', '-c', setUp, 'sh', ...through, 'cat', ...files];
    return (await runIn(newFolder(), command, OFFLINE))
      .replace(/GPMTOP_(RUN|MARKS)=[^\0]+\0/g, '')
      .match(/^(Z=|Max|Umask|Sig[IB]|flags).*/gm);
  }

  async function expectToHandOnEverything(gpmtop: string) {
    const alone = await probe();
    expect(alone[0]).toContain('a.b=');
    expect(await probe(gpmtop, 'run', '--')).toEqual(alone);
  }

  /** A wheel of the real py-spy, since its own is on PyPI. */
  async function packPySpy(): Promise<string> {
    const folder = newFolder();
    const [info, script] = ['py_spy-0.4.dist-info', 'py_spy-0.4.data/scripts/py-spy'];
    cpSync(tool('py-spy'), join(folder, script));
    mkdirSync(join(folder, info));
    const write = (name: string, text: string) => writeFileSync(join(folder, info, name), text);
    write('METADATA', 'Metadata-Version: 2.1\nName: py-spy\nVersion: 0.4\n');
    write('WHEEL', 'Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-any\n');
    write('RECORD', `${script},,\n`);
    await runIn(folder, [
      'python3',
      '-m',
      'zipfile',
      '-c',
      'py_spy-0.4-py3-none-any.whl',
      'py_spy-0.4.data',
      info,
    ]);
    return folder;
  }

  it('runs from the archive', async () => {
    const folder = newFolder();
    await runIn(folder, ['tar', '-xJf', archive, '--strip-components=1']);
    expectDeployIn(folder);
    expectManPage(join(folder, 'share/man/man1/gpmtop.1'));
    const link = join(newFolder(), 'gpmtop');
    symlinkSync(join(folder, 'gpmtop'), link);
    await expectToWork(link, { PATH: pathWithOnly(...BASICS) });
  });

  it('has a wheel that meets its tag, and refuses a binary that would not', async () => {
    const shown = await runIn(clone, [tool('auditwheel'), 'show', wheel]);
    const tag = /manylinux\w+/.exec(wheel)[0];
    expect(shown.replace(/\s+/g, ' ')).toContain(
      `consistent with the following platform tag: "${tag}"`,
    );
    expect(findUnmetNeeds('/bin/ls')).toEqual(
      expect.arrayContaining(['libselinux.so.1', 'GLIBC_2.34']),
    );
  });

  it('runs after `pip install`, with the module and the licences, and leaves nothing behind', async () => {
    const venv = join(newFolder(), 'with space');
    await runIn(clone, [tool('python3'), '-m', 'venv', venv], OFFLINE);
    const [python, gpmtop] = ['python', 'gpmtop'].map((name) => join(venv, 'bin', name));
    await runIn(clone, [python, '-m', 'pip', 'install', wheel], OFFLINE);
    await expectToWork(gpmtop, OFFLINE);
    await expectToHandOnEverything(gpmtop);
    expectManPage(join(venv, 'share/man/man1/gpmtop.1'));

    const marks = join(newFolder(), 'marks');
    await runIn(venv, [python, '-c', 'import gpmtop; gpmtop.mark("eval")'], {
      GPMTOP_MARKS: marks,
    });
    expect(readFileSync(marks, 'utf8')).toMatch(/^[\d.]+\teval\n$/);
    const hasHook = (env) =>
      runIn(venv, [python, '-c', 'import sys; print("_gpmtop_ptracer" in sys.modules)'], env);
    expect([await hasHook({}), await hasHook({ GPMTOP_PTRACER: '1' })]).toEqual([
      'False\n',
      'True\n',
    ]);
    const licence = readFileSync(join(venv, 'libexec/gpmtop/runtime/LICENSE'), 'utf8');
    expect(licence).toContain('Node.js');

    await runIn(clone, [python, '-m', 'pip', 'uninstall', '-y', 'gpmtop-bin'], OFFLINE);
    const left = readdirSync(venv, { recursive: true, withFileTypes: true });
    expect(
      left.filter(
        (each) =>
          each.isFile() && join(each.parentPath, each.name).slice(venv.length).includes('gpmtop'),
      ),
    ).toEqual([]);
  });

  it("runs after `pipx install`, and knows the extra's py-spy while the command does not", async () => {
    const [home, bin] = [newFolder(), newFolder()];
    // On its first use pipx installs a pip for itself, of which Python has a wheel.
    const findPip = 'import ensurepip; print(ensurepip.__path__[0] + "/_bundled")';
    const pips = await runIn(home, ['python3', '-c', findPip]);
    const env = {
      ...OFFLINE,
      PIPX_HOME: home,
      PIPX_BIN_DIR: bin,
      PIP_FIND_LINKS: `${await packPySpy()} ${pips.trim()}`,
    };
    await runIn(clone, [tool('pipx'), 'install', `${wheel}[py-spy]`], env);
    const gpmtop = join(bin, 'gpmtop');
    await expectToSample(newFolder(), [gpmtop], OFFLINE);
    await expectToHandOnEverything(gpmtop);
    const parent = await runIn(
      bin,
      [gpmtop, 'run', 'sh', '-c', 'cat /proc/$PPID/environ'],
      OFFLINE,
    );
    const pySpy = /GPMTOP_PY_SPY=([^\0]+)/.exec(parent)[1];
    expect(pySpy).toContain(home);
    expect(await runIn(bin, [pySpy, '--version'])).toMatch(/^py-spy \d/);
  });

  it("runs by `uvx --from`, and leaves the command the user's own Python", async () => {
    const gpmtop = [tool('uvx'), '--from', wheel, 'gpmtop'];
    await expectToSample(newFolder(), gpmtop, OFFLINE);
    const script = 'echo "$PATH"; python3 -c "import pandas"';
    expect(await runIn(newFolder(), [...gpmtop, 'run', 'sh', '-c', script], OFFLINE)).toBe(
      `${OFFLINE.PATH}\n`,
    );
    const failed = runIn(newFolder(), [...gpmtop, 'run', 'sh', '-c', 'exit 7'], OFFLINE);
    await expect(failed).rejects.toMatchObject({ code: 7 });
  });

  it("leaves the command the project's Python under `uv run`", async () => {
    const folder = newFolder();
    await runIn(folder, [tool('uv'), 'venv'], OFFLINE);
    await runIn(folder, [tool('uv'), 'pip', 'install', wheel], OFFLINE);
    const job = ['python3', '-c', 'import gpmtop; print(gpmtop.__file__)'];
    expect(
      await runIn(folder, [tool('uv'), 'run', 'gpmtop', 'run', '--', ...job], OFFLINE),
    ).toContain(join(folder, '.venv'));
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
