import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import compile from '../../test/support/compile.ts';
import { fakeDriver, type GpuSpec } from '../../test/support/driver.ts';
import { scratchFolder } from '../../test/support/gpmtop.ts';

/** The driver as one program sees it. */
export interface Driver {
  env: NodeJS.ProcessEnv;
  /** So far: its calls' CPU time, each GPU's readings of power, and each one's or slice's GPM samples. */
  tally(): { chargedMs: number; refreshes: number; samples: number };
}

export interface Machine {
  openDriver(): Driver;
  stop(): void;
}

/** Where the H100 trace's loads begin, after which the card hardly rests for 40 s. */
const BUSY_FROM_MS = 28_000;

const JOBS_TRACE = new URL('../../test/fixtures/traces/h100-jobs.csv', import.meta.url);
/** The seconds of the jobs' trace in which a Llama trains without a pause. */
const TRAINING_S = { from: 388, to: 405 };

/** A trace of that training alone, which the fake driver loops. */
function writeTraining(): string {
  const [header, ...rows] = readFileSync(JOBS_TRACE, 'utf8').split('\n');
  const own = rows.filter(
    (row) => parseFloat(row) > TRAINING_S.from && parseFloat(row) < TRAINING_S.to,
  );
  // That job also leaks, which would keep the windows short.
  const at = header?.split(',').indexOf('mem_used') ?? NaN;
  const used = own[0]?.split(',')[at] ?? '';
  const steady = own.map((row) => row.split(',').with(at, used).join());
  const path = join(scratchFolder(), 'training.csv');
  writeFileSync(path, [header, ...steady, ''].join('\n'));
  return path;
}

/** Simulated GPUs whose calls cost what the real ones do, with real processes on them. */
export function simulated(
  gpus: number,
  processes: number,
  { slices = 0, isIdle = false, isSteady = false, realCosts = true } = {},
) {
  compile();
  const sleepers = Array.from({ length: processes }, () =>
    spawn('sleep', ['7200'], { stdio: 'ignore' }),
  );
  const places = gpus * Math.max(1, slices);
  const processesAt = (place: number) =>
    sleepers
      .filter((_, n) => n % places === place)
      .map(({ pid = 0 }) => ({ pid, sm: isIdle ? 0 : 20 }));
  const [trace, fromMs] = isSteady ? [writeTraining(), 0] : ['h100', BUSY_FROM_MS];
  const gpu = (index: number): GpuSpec => ({
    ...(isIdle ? { clockMhz: 345 } : { trace, offsetMs: fromMs + 1013 * index }),
    ...(slices > 0
      ? {
          slices: Array.from({ length: slices }, (_, n) => ({
            gpuInstanceId: 7 + n,
            processes: processesAt(index * slices + n),
          })),
        }
      : { processes: processesAt(index) }),
  });
  return {
    openDriver() {
      const driver = fakeDriver({
        gpus: Array.from({ length: gpus }, (_, index) => gpu(index)),
        realCosts,
        unversionedName: true,
      });
      const tally = () => {
        const { chargedUs, calls } = driver.journal();
        const refreshes = (calls.nvmlDeviceGetPowerUsage ?? NaN) / gpus;
        const samples =
          (calls[slices > 0 ? 'nvmlGpmMigSampleGet' : 'nvmlGpmSampleGet'] ?? NaN) / places;
        return { chargedMs: chargedUs / 1000, refreshes, samples };
      };
      return { ...driver, tally };
    },
    stop() {
      for (const sleeper of sleepers) sleeper.kill();
    },
  };
}

/** This machine's own driver, with a load on GPU 0 that never rests. */
async function real(): Promise<Machine> {
  const load = spawn('python3', ['bench/matmul.py', '3600'], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  await Promise.race([once(load.stdout, 'data'), once(load.stdout, 'end')]);
  if (load.stdout.readableEnded) throw new Error('bench/matmul.py did not load the GPU');
  const tally = () => ({ chargedMs: NaN, refreshes: NaN, samples: NaN });
  return {
    openDriver: () => ({ env: { GPMTOP_SYSFS: '/sys' }, tally }),
    stop: () => void load.kill(),
  };
}

interface Choice {
  title: string;
  start: () => Machine | Promise<Machine>;
  /** The programs to run unless told otherwise, where all at once would starve each other. */
  only?: string;
}

// prettier-ignore
export const MACHINES: Record<string, Choice> = {
  '1': { title: '1 busy GPU, 4 processes', start: () => simulated(1, 4) },
  '8': { title: '8 busy GPUs, 32 processes', start: () => simulated(8, 32) },
  steady1: { title: '1 GPU in steady training, 1 process', start: () => simulated(1, 1, { isSteady: true }) },
  steady8: { title: '8 GPUs in steady training, 8 processes', start: () => simulated(8, 8, { isSteady: true }) },
  idle1: { title: '1 idle GPU', start: () => simulated(1, 0, { isIdle: true }) },
  idle: { title: '8 idle GPUs', start: () => simulated(8, 0, { isIdle: true }) },
  '64': { title: '64 GPUs, 2,000 processes', start: () => simulated(64, 2000), only: 'live' },
  mig: { title: '56 slices, 2,000 processes', start: () => simulated(8, 2000, { slices: 7 }), only: 'live' },
  real: { title: 'The real driver, 1 busy GPU', start: real },
};
