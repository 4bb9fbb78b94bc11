// Makes a wheel and an archive that run where Node is not installed, with the Node that runs this script.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import packageJson from '../package.json' with { type: 'json' };
import { findUnmetNeeds, MANYLINUX } from './manylinux.ts';
import { buildWheel } from './wheel.ts';

const KOFFI = `node_modules/@koromix/koffi-linux-${process.arch}`;
const REMEDY = 'Run this with a Node from nodejs.org, which stands alone.';

// A Node from a distribution or from conda needs libraries that stay behind.
for (const binary of [process.execPath, `${KOFFI}/linux_${process.arch}/koffi.node`]) {
  const needs = findUnmetNeeds(binary).join(', ');
  if (needs) throw new Error(`${binary} needs ${needs}, which ${MANYLINUX} lacks. ${REMEDY}`);
}

const prefix = dirname(dirname(process.execPath));
const nodeLicence = [
  'LICENSE',
  'share/doc/node/LICENSE',
  'share/doc/nodejs/LICENSE',
  'share/doc/nodejs/copyright',
]
  .map((path) => join(prefix, path))
  .find(existsSync);
if (!nodeLicence)
  throw new Error(`Node's licence must go with it, and is not in ${prefix}. ${REMEDY}`);

const name = `gpmtop-${packageJson.version}-linux-${process.arch}`;
const folder = join('build', name);
const copy = (from: string, to = from) => {
  cpSync(realpathSync(from), join(folder, to), { recursive: true });
};

rmSync(folder, { recursive: true, force: true });
mkdirSync(folder, { recursive: true });
for (const path of [...packageJson.files, 'package.json', 'node_modules/koffi', KOFFI]) copy(path);
// This Node cannot load it.
rmSync(join(folder, KOFFI, `musl_${process.arch}`), { recursive: true, force: true });
copy(process.execPath, 'runtime/node');
copy(nodeLicence, 'runtime/LICENSE');
console.log(buildWheel(folder));

// man looks here once bin/ is on the PATH.
copy('dist/gpmtop.1', 'share/man/man1/gpmtop.1');
symlinkSync('bin/gpmtop', join(folder, 'gpmtop'));
execFileSync('tar', ['-cJf', `${name}.tar.xz`, '--owner=0', '--group=0', name], {
  cwd: 'build',
  env: { ...process.env, XZ_OPT: '-3 -T0' },
});
rmSync(folder, { recursive: true });
console.log(`${folder}.tar.xz`);
