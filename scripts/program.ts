// Builds a program to start fast. Node 20 can keep the bytecode of a script but not of a module,
// so the modules become one async function, which loader.ts calls.
import { chmodSync, writeFileSync } from 'node:fs';
import { createRequire, isBuiltin } from 'node:module';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { build, type Metafile, type Plugin } from 'esbuild';
import { NODE_FLAGS } from '../src/os/node-process.ts';
import { BUNDLE } from './bundle.ts';
import { bundleOf, cacheOf } from './program-files.ts';

const require = createRequire(import.meta.url);

/** Only the exports that are used are read. An `import` reads all, and so loads much of Node. */
function moduleThatRequires(name: string): string {
  // Ink keeps all of `fs`, and Node 24 warns whoever reads its F_OK.
  const names = Object.keys(isBuiltin(name) ? (require(name) as object) : {}).filter(
    (key) => !key.endsWith('_OK'),
  );
  return [
    `const all = /* @__PURE__ */ require('${name}');`,
    'export default all;',
    ...names.map(
      (key, n) => `const _${n} = /* @__PURE__ */ (() => all.${key})(); export { _${n} as ${key} };`,
    ),
  ].join('\n');
}

const importsAsRequires: Plugin = {
  name: 'imports-as-requires',
  setup(build) {
    build.onResolve({ filter: /^[^.]/ }, ({ path, kind }) =>
      kind !== 'require-call' && (isBuiltin(path) || BUNDLE.external.includes(path))
        ? { path, namespace: 'required' }
        : null,
    );
    build.onLoad({ filter: /^/, namespace: 'required' }, ({ path }) => ({
      contents: moduleThatRequires(path),
    }));
  },
};

/** esbuild leaves other characters in patterns, and a single one doubles the source's memory. */
const inAscii = (code: string) =>
  code.replace(
    /[\u0080-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

/** Of every function, and not only of those that a start happens to call. */
function bytecodeOf(code: string): Buffer {
  setFlagsFromString('--no-lazy');
  const script = new Script(code);
  // A cache is refused under other flags than those that it was saved under.
  setFlagsFromString('--lazy');
  return script.createCachedData();
}

export async function buildProgram(source: string, program: string): Promise<Metafile> {
  const { metafile, outputFiles } = await build({
    ...BUNDLE,
    entryPoints: [source],
    write: false,
    banner: { js: "(async (require, importMeta) => {'use strict';" },
    footer: { js: '})' },
    define: { ...BUNDLE.define, 'import.meta': 'importMeta' },
    plugins: [importsAsRequires, ...BUNDLE.plugins],
    metafile: true,
  });
  const code = inAscii(outputFiles.map(({ text }) => text).join(''));
  writeFileSync(bundleOf(program), code);
  writeFileSync(cacheOf(program), bytecodeOf(code));
  await build({
    entryPoints: ['scripts/loader.ts'],
    outfile: program,
    banner: { js: `#!/usr/bin/env -S node ${NODE_FLAGS.join(' ')}` },
    bundle: true,
    platform: 'node',
  });
  chmodSync(program, 0o755);
  return metafile;
}
