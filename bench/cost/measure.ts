import { once } from 'node:events';
import { copyFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { childrenOf, CLI, scratchFolder, start } from '../../test/support/gpmtop.ts';
import { openTerminal, runInTerminal, type TestTerminal } from '../../test/support/terminal.ts';
import { cpuMs, memoryMb } from './usage.ts';

const SCREEN = { columns: 160, rows: 50 };
const KEY_PRESSES = 21;

export interface Timing {
  /** Node compiles its hot code over the first minutes, which says little of a day's cost. */
  warmUpMs: number;
  measureMs: number;
}

const median = (values: number[]) =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;

/** Seconds from the start to the first device row, and to its first SM figures. */
export async function startUp(env: NodeJS.ProcessEnv) {
  const runs = [];
  for (let run = 0; run < 5; run++) {
    const startMs = performance.now();
    const terminal = await openTerminal([], { ...SCREEN, env });
    const secondsTo = async (pattern: RegExp) => {
      while (!pattern.test(terminal.output())) await once(terminal.screen, 'data');
      return (performance.now() - startMs) / 1000;
    };
    runs.push({ rows: await secondsTo(/°C/), figures: await secondsTo(/SM_UTIL[^\n│]*\d%/) });
    await terminal.quit();
  }
  return {
    rows: median(runs.map(({ rows }) => rows)),
    figures: median(runs.map(({ figures }) => figures)),
  };
}

/** The median time from a key that sorts the processes to the repaint that answers it. */
async function keyToRepaintMs(terminal: TestTerminal): Promise<number> {
  const times = [];
  for (let press = 0; press < KEY_PRESSES; press++) {
    await sleep(130);
    const [startMs, seen] = [performance.now(), terminal.output().length];
    terminal.press('r');
    while (!terminal.output().includes(press % 2 ? 'MEM▼' : 'MEM▲', seen))
      await once(terminal.screen, 'data');
    times.push(performance.now() - startMs);
  }
  return median(times);
}

async function bytesWhilePaused(terminal: TestTerminal): Promise<number> {
  terminal.press('Space');
  await terminal.waitFor('PAUSED');
  await sleep(300);
  const before = Buffer.byteLength(terminal.output());
  await sleep(3000);
  return Buffer.byteLength(terminal.output()) - before;
}

/** Runs nvtop, the live view and `log` at the same time, so that all three see the same load. */
export async function steadyState(env: NodeJS.ProcessEnv, { warmUpMs, measureMs }: Timing) {
  const nvtop = await runInTerminal(['nvtop', '-d', '10'], { ...SCREEN, env });
  // On this Node, the benchmark itself would take a share of the pages that they have in common.
  const ownNode = join(scratchFolder(), 'node');
  copyFileSync(process.execPath, ownNode);
  const live = await runInTerminal([ownNode, CLI], { ...SCREEN, env });
  const log = start(['log', '--output', '/dev/null'], { env });

  await sleep(warmUpMs);
  const pids = [nvtop.pid, live.pid, childrenOf(live.pid)[0] ?? NaN, log.child.pid ?? NaN];
  const [before, bytesBefore] = [pids.map(cpuMs), Buffer.byteLength(live.output())];
  await sleep(measureMs);
  const [nvtopCpu = NaN, liveCpu = NaN, samplerCpu = NaN, logCpu = NaN] = pids.map(
    (pid, n) => (100 * (cpuMs(pid) - (before[n] ?? NaN))) / measureMs,
  );
  const bytesPerSecond = (Buffer.byteLength(live.output()) - bytesBefore) / (measureMs / 1000);
  await Promise.all([nvtop.quit(), log.stop()]);

  const result = {
    cpu: { nvtop: nvtopCpu, live: liveCpu, sampler: samplerCpu, log: logCpu },
    memoryMb: memoryMb(live.pid),
    bytesPerSecond,
    keyMs: await keyToRepaintMs(live),
    pausedBytes: await bytesWhilePaused(live),
  };
  await live.quit();
  rmSync(ownNode);
  return result;
}
