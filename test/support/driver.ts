import { existsSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { scenarioText, type GpuSpec, type Scenario } from '../fake/nvml/scenario.ts';
import { LIBRARY, LIBRARY_470 } from './compile.ts';
import { scratchFolder } from './gpmtop.ts';

export * from '../fake/nvml/scenario.ts';

/** `slice` is a position in the GPU's slices, or -1. Rows count on through a trace's loops. */
type Event = { gpu: number; slice: number } & (
  | { event: 'sample'; row: number; atMs: number }
  | { event: 'evaluation'; id: 1 | 10; olderRow: number; newerRow: number; unixMs: number }
);

const TALLY = { size: 64, countAt: 56 };

const readIfThere = (path: string) => (existsSync(path) ? readFileSync(path) : Buffer.alloc(0));

function readTallies(path: string): Record<string, number> {
  const bytes = readIfThere(path);
  const tallies: Record<string, number> = {};
  for (let at = 0; bytes[at]; at += TALLY.size) {
    const name = bytes.toString('utf8', at, bytes.indexOf(0, at));
    tallies[name] = Number(bytes.readBigUInt64LE(at + TALLY.countAt));
  }
  return tallies;
}

/** A simulated machine, which a program sees through `env`. compile.ts must have run. */
export function fakeDriver(first: Scenario) {
  const folder = scratchFolder();
  const inFolder = (name: string) => join(folder, name);
  const library = first.driverVersion?.startsWith('470.') ? LIBRARY_470 : LIBRARY;
  let scenario = first;

  /** Replaces some settings. A running program sees them within 50 ms. */
  function update(changes: Partial<Scenario>): void {
    scenario = { ...scenario, ...changes };
    writeFileSync(inFolder('scenario.new'), scenarioText(scenario));
    renameSync(inFolder('scenario.new'), inFolder('scenario'));
  }

  update({});
  writeFileSync(inFolder('nvidiactl'), '');
  if (first.unversionedName) symlinkSync(library, inFolder('libnvidia-ml.so'));
  return {
    env: { LD_LIBRARY_PATH: `${dirname(library)}:${folder}`, FAKE_NVML: folder },
    /** A process that has this open looks like a user of the driver. */
    deviceFile: inFolder('nvidiactl'),
    update,

    updateGpu(index: number, changes: GpuSpec): void {
      update({ gpus: scenario.gpus.map((gpu, n) => (n === index ? { ...gpu, ...changes } : gpu)) });
    },

    /** Counts are always kept; samples and evaluations only where the scenario has `journal`. */
    journal() {
      const tallies = readTallies(inFolder('tallies'));
      const { allocated = 0, freed = 0, chargedUs = 0, ...calls } = tallies;
      const lines = readIfThere(inFolder('journal')).toString().split('\n').slice(0, -1);
      const events = lines.map((line) => JSON.parse(line) as Event);
      return {
        allocated,
        freed,
        /** The CPU time that `realCosts` has spent. */
        chargedUs,
        calls,
        samples: events.filter((entry) => entry.event === 'sample'),
        evaluations: events.filter((entry) => entry.event === 'evaluation'),
      };
    },
  };
}

export type FakeDriver = ReturnType<typeof fakeDriver>;
