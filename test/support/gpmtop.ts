import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { readStat } from '../../src/os/proc.ts';
import type { Frame } from '../../src/model/frame.ts';

export const CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));
export const LAUNCHER = fileURLToPath(new URL('../../bin/gpmtop', import.meta.url));
/** Test workers are killed with no chance to tidy up, so compile.ts clears this later. */
export const SCRATCH = fileURLToPath(new URL('../../build/scratch', import.meta.url));

/** Long enough for a machine that is busy with other tests. */
const TIMEOUT_MS = 60_000;

export function scratchFolder(): string {
  mkdirSync(SCRATCH, { recursive: true });
  return mkdtempSync(join(SCRATCH, 'run-'));
}

/** The environment for a run that neither reads nor writes the user's own config or any real store, nor sees their AMD or Intel GPU. */
export function environment(env: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv {
  const empty = scratchFolder();
  return {
    ...process.env,
    XDG_CONFIG_HOME: empty,
    GPMTOP_SYSFS: empty,
    GPMTOP_STORE: join(empty, 'store'),
    ...env,
  };
}

/** The first answer of `look` that is truthy. */
export async function until<T>(look: () => T, describe = () => look.toString()) {
  for (const endMs = performance.now() + TIMEOUT_MS; performance.now() < endMs; await sleep(25)) {
    const found = look();
    if (found) return found;
  }
  throw new Error(`gave up waiting for ${describe()}`);
}

/** The values of the complete lines of JSON in some text. */
export function jsonLines<T = Frame>(text: string): T[] {
  return text
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line) as T);
}

export function childrenOf(pid = NaN): number[] {
  const everyone = readdirSync('/proc').map(Number).filter(Boolean);
  return everyone.filter((other) => readStat(other)?.parentPid === pid);
}

/** Starts the built program with no terminal. A fake driver serves as the options. */
export function start(args: string[], { env }: { env?: NodeJS.ProcessEnv } = {}) {
  const child = spawn(process.execPath, [CLI, ...args], { env: environment(env) });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text: string) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text: string) => (output.stderr += text));
  const ended = once(child, 'close').then(() => ({
    status: child.exitCode,
    signal: child.signalCode,
    ...output,
  }));
  const frames = () => jsonLines(output.stdout);

  return {
    child,
    /** All that it has written so far. */
    output,
    ended,
    /** What `log --format jsonl` has written so far. */
    frames,

    /** The first frame from now on that `accepts`. */
    nextFrame(accepts: (frame: Frame) => unknown = () => true): Promise<Frame> {
      const from = output.stdout.lastIndexOf('\n') + 1;
      return until(
        () => jsonLines(output.stdout.slice(from)).find(accepts),
        () => `a frame with ${accepts.toString()}; stderr: ${output.stderr}`,
      );
    },

    stop(signal: NodeJS.Signals = 'SIGTERM') {
      child.kill(signal);
      return ended;
    },
  };
}

/** Runs the built program to its end. */
export function run(args: string[], options: { env?: NodeJS.ProcessEnv } = {}) {
  const { child, ended } = start(args, options);
  child.stdin.end();
  return ended;
}
