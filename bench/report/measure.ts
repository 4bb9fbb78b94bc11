import { spawnSync } from 'node:child_process';
import { NODE_FLAGS } from '../../src/os/node-process.ts';
import { CLI } from '../../test/support/gpmtop.ts';

/** Loaded before the program, to have the kernel's account of it as it ends. */
const TELL_USAGE = `data:text/javascript,
  import { writeSync } from 'node:fs';
  process.on('exit', () => writeSync(3, JSON.stringify(process.resourceUsage())));`;

/** Runs the built program to its end. */
export function measure(args: string[]) {
  const startMs = performance.now();
  const { status, output } = spawnSync(
    process.execPath,
    [...NODE_FLAGS, '--import', TELL_USAGE, CLI, ...args],
    {
      stdio: ['ignore', 'ignore', 'inherit', 'pipe'],
    },
  );
  const wallS = (performance.now() - startMs) / 1000;
  if (status !== 0) throw new Error(`gpmtop ${args.join(' ')} failed`);
  const usage = JSON.parse(String(output[3])) as NodeJS.ResourceUsage;
  return {
    wallS,
    cpuS: (usage.userCPUTime + usage.systemCPUTime) / 1e6,
    peakMb: (1024 * usage.maxRSS) / 1e6,
  };
}
