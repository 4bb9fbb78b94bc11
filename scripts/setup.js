// Installs the dependencies if they are missing or out of date, then builds. It runs before any
// is installed, so it is plain JavaScript. It prints only on stderr, to leave stdout to gpmtop.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

/** @param {string} command @param {string[]} args */
function run(command, args) {
  const { status, error } = spawnSync(command, args, { stdio: ['ignore', 2, 2] });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

/** @param {string} lockFile @returns {Record<string, { version?: string, optional?: boolean }>} */
function packagesIn(lockFile) {
  /** @type {unknown} */
  const lock = existsSync(lockFile) ? JSON.parse(readFileSync(lockFile, 'utf8')) : { packages: {} };
  return /** @type {{ packages: Record<string, { version?: string }> }} */ (lock).packages;
}

const installed = packagesIn('node_modules/.package-lock.json');
const isCurrent = Object.entries(packagesIn('package-lock.json')).every(
  ([path, { version, optional }]) =>
    !path || optional === true || installed[path]?.version === version,
);
// koffi and esbuild ship their binaries as packages, so no install script is needed.
const flags = ['--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
// Under `npm install -g` of a git URL, npm would hand its `-g` down.
if (!isCurrent) run('npm', ['ci', '--global=false', '--location=project', ...flags]);
run('node_modules/.bin/tsx', ['scripts/build.ts']);
