import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join, resolve } from 'node:path';
import { build } from 'esbuild';
import { BUNDLE } from '../../scripts/bundle.ts';
import compile, { compileC } from '../../test/support/compile.ts';
import { fakeDriver } from '../../test/support/driver.ts';
import { scratchFolder } from '../../test/support/gpmtop.ts';
import { gpusAt } from './machine.ts';
import { readMemory } from './memory.ts';
import type { Plan } from './plan.ts';

export const READINGS = 50;
const INTERVAL_MS = 500;
const TURN_MS = 100;

const source = (name: string) => join(import.meta.dirname, name);
// One folder down, like dist/, so that the screen finds the built sampler.
const built = (name: string) => resolve(import.meta.dirname, '../../build', name);

/** The library that makes the sampler's time run as fast as it can work. */
export function compileSkipWaits(): string {
  compileC(built('skip-waits.so'), [source('skip-waits.c')], ['-shared', '-fPIC']);
  return built('skip-waits.so');
}

async function prepare(): Promise<void> {
  await build({
    ...BUNDLE,
    entryPoints: { 'soak-screen': source('screen.ts'), 'soak-gauge': source('poller-gauge.ts') },
    outdir: built('.'),
  });
}

/** Runs the screen and the poller for so many frames, on a machine that keeps changing. */
export async function soak(frames: number) {
  compile();
  await prepare();
  let turns = 0;
  const driver = fakeDriver({ gpus: gpusAt(turns) });
  const changes = setInterval(() => {
    driver.update({ gpus: gpusAt(++turns) });
  }, TURN_MS);

  const folder = scratchFolder();
  const plan: Plan = {
    frames,
    intervalMs: INTERVAL_MS,
    framesPerReading: Math.floor(frames / READINGS),
    memoryFiles: { screen: join(folder, 'screen'), poller: join(folder, 'poller') },
    pollerEnv: {
      LD_PRELOAD: compileSkipWaits(),
      NODE_OPTIONS: `--expose-gc --import "${built('soak-gauge.js')}"`,
    },
  };
  const screen = fork(built('soak-screen.js'), {
    execArgv: ['--expose-gc'],
    env: {
      ...process.env,
      ...driver.env,
      GPMTOP_STORE: join(folder, 'store'),
      SOAK_PLAN: JSON.stringify(plan),
    },
  });
  let repaints = 0;
  screen.on('message', (count: number) => {
    repaints = count;
    clearInterval(changes);
    // A poller holds no sample of a lost GPU, so any that is left then has leaked.
    driver.update({ gpus: gpusAt(turns).map((gpu) => ({ ...gpu, state: 'lost' })) });
  });
  await once(screen, 'exit');
  if (screen.exitCode !== 0) throw new Error('the screen crashed');

  const { allocated, freed } = driver.journal();
  const memory = {
    screen: readMemory(plan.memoryFiles.screen),
    poller: readMemory(plan.memoryFiles.poller).slice(0, READINGS),
  };
  return { memory, allocated, freed, repaints, turns, hours: (frames * INTERVAL_MS) / 3_600_000 };
}
