import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { SCRATCH } from './gpmtop.ts';

const inProject = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const LIBRARY = inProject('build/fake/libnvidia-ml.so.1');
/** The same without the symbols that came after driver 470. */
export const LIBRARY_470 = inProject('build/fake/470/libnvidia-ml.so.1');
export const PTY = inProject('build/pty');

const DAY_MS = 86_400_000;
const SOURCES = inProject('test/fake/nvml');
const SHARED = ['-shared', '-fPIC', '-fvisibility=hidden', '-pthread', '-lm'];

/** Compiles the C files among `inputs`, unless the output is newer than all of them. */
export function compileC(output: string, inputs: string[], flags: string[]): void {
  const builtMs = statSync(output, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (inputs.every((input) => statSync(input).mtimeMs < builtMs)) return;
  mkdirSync(dirname(output), { recursive: true });
  // Another run may be loading the old file just now.
  const partial = `${output}.${process.pid}`;
  const sources = inputs.filter((input) => input.endsWith('.c'));
  execFileSync('cc', ['-O1', '-Wall', '-Wextra', '-o', partial, ...sources, ...flags], {
    stdio: 'inherit',
  });
  renameSync(partial, output);
}

/** Newer folders may belong to a run that is still going. */
function clearOldScratch(): void {
  for (const name of existsSync(SCRATCH) ? readdirSync(SCRATCH) : []) {
    const changedMs = statSync(join(SCRATCH, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - changedMs > DAY_MS)
      rmSync(join(SCRATCH, name), { recursive: true, force: true });
  }
}

/** Builds the C that tests and benchmarks need. It costs nothing where that is up to date. */
export default function compile(): void {
  clearOldScratch();
  const files = readdirSync(SOURCES).map((name) => join(SOURCES, name));
  const filesOf470 = files.filter((file) => !/\/(gpm|newer-calls)\.c$/.test(file));
  compileC(LIBRARY, files, SHARED);
  compileC(LIBRARY_470, filesOf470, SHARED);
  const pty = inProject('test/support/pty.c');
  if (existsSync(pty)) compileC(PTY, [pty], ['-lutil']);
}
