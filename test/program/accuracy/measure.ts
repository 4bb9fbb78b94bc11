import { fileURLToPath } from 'node:url';
import type { Gpm } from '../../../src/model/frame.ts';
import { compileC } from '../../support/compile.ts';
import { fakeDriver } from '../../support/driver.ts';
import { jsonLines, run } from '../../support/gpmtop.ts';
import { readTrace, tracePath, type Row } from '../../support/trace.ts';

export interface Window {
  gpm: Gpm;
  /** The rows of the trace that lie between the two samples that the driver was asked about. */
  rows: Row[];
  maxMhz: number;
}

const PHASES = 8;
/** Spreads the GPUs over a latch, over a second and over ten seconds, all at once. */
const PHASE_STEP_MS = 1112.5;

const beside = (path: string) => fileURLToPath(new URL(path, import.meta.url));

/** The parent watches its sampler in real time, so it only hands the library on. */
function simulatedClock() {
  const library = beside('../../../build/simulated-clock.so');
  compileC(library, [beside('simulated-clock.c')], ['-shared', '-fPIC']);
  const code = `process.env.LD_PRELOAD = ${JSON.stringify(library)}`;
  return { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(code)}` };
}

/** Logs a trace on several GPUs, each at its own polling phase, and gives each one's windows. */
export async function measure(trace: string, intervalMs: number, seconds: number) {
  const gpus = Array.from({ length: PHASES }, (_, n) => ({ trace, offsetMs: n * PHASE_STEP_MS }));
  const driver = fakeDriver({ gpus, journal: true });
  const flags = `--format jsonl --interval ${intervalMs} --duration ${seconds}`.split(' ');
  const env = { ...driver.env, ...(!process.env.REAL_TIME && simulatedClock()) };
  const { stdout, stderr } = await run(['log', ...flags], { env });
  const frames = jsonLines(stdout);
  const journal = driver.journal();
  // On a simulated clock, the sampler is well past the last frame by the time that it is stopped.
  const endMs = frames.at(-1).endTimeMs + intervalMs / 2;
  journal.evaluations = journal.evaluations.filter(({ unixMs }) => unixMs < endMs);
  const rows = readTrace(tracePath(trace));

  const phases = gpus.map((_, index) =>
    frames.flatMap(({ devices, endTimeMs }): Window[] => {
      const { gpm, maxSmClockMhz } = devices[index];
      if (typeof gpm === 'string') return [];
      const { olderRow, newerRow } = journal.evaluations.find(
        ({ gpu, id, unixMs }) => id === 1 && gpu === index && unixMs >= endTimeMs,
      );
      const between = Array.from(
        { length: newerRow - olderRow },
        (_, n) => rows[(olderRow + 1 + n) % rows.length],
      );
      return [{ gpm, rows: between, maxMhz: Number(maxSmClockMhz) }];
    }),
  );
  return { frames, phases, journal, stderr };
}
