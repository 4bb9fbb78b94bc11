import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { parse } from 'csv-parse/sync';
import { GIB, fakeDriver, type Scenario } from '../../support/driver.ts';
import { CLI, environment, run, scratchFolder } from '../../support/gpmtop.ts';

/** A throttled whole GPU on which this test's own process runs, and a sliced one. */
export const MACHINE: Scenario = {
  gpus: [
    {
      steady: 40,
      graphics: 80,
      tensor: 25,
      dram: 12,
      clockMhz: 1485,
      clockEventMask: 4,
      memoryUsed: 2 * GIB,
      eccCorrected: 6,
      processes: [{ pid: process.pid, sm: 33, memory: GIB }],
    },
    {
      steady: 20,
      slices: [
        { gpuInstanceId: 3, steady: 15 },
        { gpuInstanceId: 5, computeInstanceId: 1, profile: '1c.2g.20gb', steady: 75 },
      ],
    },
  ],
};

export const words = (line: string) => line.split(' ').filter(Boolean);

/** Runs a command line on that machine. Words that may hold spaces go in `more`. */
export const onMachine = (line: string, ...more: string[]) =>
  run([...words(line), ...more], fakeDriver(MACHINE));

/** Runs a script in which `gpmtop` is a command that says its exit status on stderr. */
export function inShell(script: string, ...args: string[]) {
  const env = environment({ ...fakeDriver(MACHINE).env, NODE: process.execPath, CLI });
  const prelude = 'gpmtop() { "$NODE" "$CLI" "$@"; echo "status $?" >&2; }';
  return promisify(execFile)('sh', ['-c', `${prelude}\n${script}`, 'sh', ...args], { env });
}

export const csvOf = (text: string) => parse<Record<string, string>>(text, { columns: true });

export const scratchFile = (name: string) => join(scratchFolder(), name);
