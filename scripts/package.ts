// Makes one archive that runs where Node is not installed, with the Node that runs this script.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import packageJson from '../package.json' with { type: 'json' };

// A Node from a distribution or from conda needs libraries that stay behind.
const libraries = execFileSync('ldd', [process.execPath], { encoding: 'utf8' });
const shared = /lib(node|uv|icu\w+|ssl)\.so/.exec(libraries)?.[0];
if (shared) {
  throw new Error(
    `This Node needs ${shared}. Run this with a build from nodejs.org, which stands alone.`,
  );
}

const name = `gpmtop-${packageJson.version}-linux-${process.arch}`;
const folder = join('build', name);
const copy = (from: string, to = from) => {
  cpSync(realpathSync(from), join(folder, to), { recursive: true });
};

rmSync(folder, { recursive: true, force: true });
mkdirSync(folder, { recursive: true });
for (const path of [
  'bin',
  'dist',
  'assets',
  'docs',
  'deploy',
  'package.json',
  'README.md',
  'CHANGELOG.md',
  'LICENSE',
])
  copy(path);
copy('node_modules/koffi');
copy(`node_modules/@koromix/koffi-linux-${process.arch}`);
copy(process.execPath, 'runtime/node');
const prefix = dirname(dirname(process.execPath));
const nodeLicence = [
  'LICENSE',
  'share/doc/node/LICENSE',
  'share/doc/nodejs/LICENSE',
  'share/doc/nodejs/copyright',
]
  .map((path) => join(prefix, path))
  .find(existsSync);
if (nodeLicence) copy(nodeLicence, 'runtime/LICENSE');
symlinkSync('bin/gpmtop', join(folder, 'gpmtop'));

execFileSync('tar', ['-cJf', `${name}.tar.xz`, '--owner=0', '--group=0', name], {
  cwd: 'build',
  env: { ...process.env, XZ_OPT: '-3 -T0' },
});
rmSync(folder, { recursive: true });
console.log(`${folder}.tar.xz`);
