import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { machine } from 'node:os';
import { join, resolve } from 'node:path';
import packageJson from '../package.json' with { type: 'json' };
import { MANYLINUX } from './manylinux.ts';

/** On PyPI, `gpmtop` is another project's. */
const DISTRIBUTION = 'gpmtop-bin';

const { version, description } = packageJson;
const STEM = `${DISTRIBUTION.replaceAll('-', '_')}-${version}`;
const TAG = `py3-none-${MANYLINUX}_${machine()}`;

const METADATA = `Metadata-Version: 2.1
Name: ${DISTRIBUTION}
Version: ${version}
Summary: ${description}
License: MIT; the bundled Node and packages have their own, which are included
Requires-Python: >=3.6
Provides-Extra: py-spy
Requires-Dist: py-spy>=0.4; extra == "py-spy"
Description-Content-Type: text/markdown
`;

const PYTHON_FILES = ['gpmtop.pth', 'gpmtop/__init__.py', '_gpmtop_ptracer.py', 'gpmtop/py.typed'];

const WHEEL = `Wheel-Version: 1.0
Generator: gpmtop ${version}
Root-Is-Purelib: false
Tag: ${TAG}
`;

function recordLine(folder: string, path: string): string {
  const bytes = readFileSync(join(folder, path));
  return `${path},sha256=${createHash('sha256').update(bytes).digest('base64url')},${bytes.length}\n`;
}

/** Makes a wheel in build/ of a folder that runs by itself, and returns its path. */
export function buildWheel(program: string): string {
  const folder = 'build/wheel';
  const [data, info] = [`${STEM}.data`, `${STEM}.dist-info`];
  const copy = (from: string, to: string) => {
    cpSync(from, join(folder, to), { recursive: true });
  };
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(join(folder, info), { recursive: true });

  for (const file of PYTHON_FILES) copy(`python/${file}`, file);
  copy(program, `${data}/data/libexec/gpmtop`);
  // Not an entry point: Python would change the signals and environment that `run` hands on.
  copy('bin/gpmtop', `${data}/scripts/gpmtop`);
  copy('dist/gpmtop.1', `${data}/data/share/man/man1/gpmtop.1`);
  copy('LICENSE', `${info}/licenses/LICENSE`);
  copy(`${program}/runtime/LICENSE`, `${info}/licenses/LICENSE.node`);
  copy('node_modules/koffi/LICENSE.txt', `${info}/licenses/LICENSE.koffi`);
  copy('dist/THIRD-PARTY-NOTICES.txt', `${info}/licenses/THIRD-PARTY-NOTICES.txt`);

  const readme = readFileSync('python/README.md', 'utf8');
  writeFileSync(join(folder, info, 'METADATA'), `${METADATA}\n${readme}`);
  writeFileSync(join(folder, info, 'WHEEL'), WHEEL);
  const lines = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((path) => statSync(join(folder, path)).isFile())
    .map((path) => recordLine(folder, path));
  writeFileSync(join(folder, info, 'RECORD'), `${lines.join('')}${info}/RECORD,,\n`);

  const wheel = `build/${STEM}-${TAG}.whl`;
  execFileSync(
    'python3',
    [
      '-m',
      'zipfile',
      '-c',
      resolve(wheel),
      ...readdirSync(folder).filter((name) => name !== info),
      info,
    ],
    {
      cwd: folder,
    },
  );
  rmSync(folder, { recursive: true });
  return wheel;
}
