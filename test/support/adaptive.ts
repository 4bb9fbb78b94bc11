// Compares adaptive sampling with fast sampling on a trace, over many polling phases.
import { simulate } from './simulate.ts';
import { mean, total, truthOf, weighted, type Row } from './trace.ts';

type Window = ReturnType<typeof simulate>[number];

const PHASES_MS = Array.from({ length: 25 }, (_, n) => n * 44.03);
/** Timers fire up to 2 ms late. */
const lateness = (tick: number) => ((tick * 7919) % 13) / 6;
/** As for the stall detector: a point under this is idle, and so many latches of that are a stall. */
const [IDLE_BELOW, STALL_LATCHES] = [0.5, 20];

const secondsOf = ({ startMs, endMs }: Window) => (endMs - startMs) / 1000;

/** Where a trace does not know the true activity, the mean of its latches by time stands in. */
function errorOf({ gpm, rows }: Window): number {
  const truth = truthOf(rows);
  return Math.abs(
    gpm.corrected.SM_UTIL - (Number.isNaN(truth) ? weighted(rows, 'sm', 'latches') : truth),
  );
}

const startsIdle = ({ rows }: Window) => rows[0].sm < IDLE_BELOW;

const clockErrorOf = ({ gpm, rows }: Window) =>
  100 *
  Math.abs(
    (gpm.effectiveSmClockMhz * total(rows, (row) => row.latches)) /
      total(rows, (row) => 10 * row.sm_mcycles) -
      1,
  );

/** The times at which 2 s or more of work gave way to as long a pause. */
function findStallsMs(trace: Row[]): number[] {
  const rows = trace.filter(({ latches }) => latches > 0);
  const are = (isIdle: boolean, from: number) =>
    rows.slice(from, from + STALL_LATCHES).filter(({ sm }) => sm < IDLE_BELOW === isIdle).length ===
    STALL_LATCHES;
  return rows.flatMap((row, n) =>
    are(true, n + 1) && are(false, n + 1 - STALL_LATCHES) ? 1000 * row.visible_s : [],
  );
}

/** How far off a stall's start is put, and how long after it a frame first ends in idle time. */
function timeStall(windows: Window[], stallMs: number) {
  const lastWork = windows
    .flatMap(({ gpm, startMs }) =>
      gpm.points.map((point) => ({ ...point, atMs: startMs + point.atMs })),
    )
    .findLast(
      ({ atMs, correctedPercent }) => correctedPercent >= IDLE_BELOW && atMs < stallMs + 1500,
    );
  const seen = windows.find(
    ({ endMs, gpm }) => endMs > stallMs && gpm.points.at(-1).correctedPercent < IDLE_BELOW,
  );
  return seen ? { offMs: Math.abs(lastWork.atMs - stallMs), seenMs: seen.endMs - stallMs } : [];
}

export function measureSampling(rows: Row[], { adaptive = true, maxMhz = 1980 } = {}) {
  const runs = PHASES_MS.map((phaseMs) =>
    simulate(rows, { phaseMs, lateness, adaptive, maxMhz }).filter(({ gpm }) => gpm.points),
  );
  const all = runs.flat();
  const working = all.filter(({ gpm }) => gpm.raw.SM_UTIL > 0);
  const meanOver = (windows: Window[], value: (window: Window) => number) =>
    total(windows, (window) => value(window) * secondsOf(window)) / total(windows, secondsOf);
  const stallsMs = findStallsMs(rows);
  const stalls = runs.flatMap((windows) => stallsMs.flatMap((ms) => timeStall(windows, ms)));
  const spread = (values: number[]) => ({ mean: mean(values), max: Math.max(...values) });
  // A long window would hide it, so all of its error is charged to one second.
  const estimateError = (isOfKind: (window: Window) => boolean) =>
    spread(
      all
        .filter((window) => window.gpm.isEstimate && isOfKind(window))
        .map((window) => errorOf(window) * secondsOf(window)),
    );
  return {
    samplesPerSecond: total(all, ({ samples }) => samples) / total(all, secondsOf),
    /** In points, over the time in windows that hold any work. */
    error: meanOver(working, errorOf),
    /** In percent. */
    clockError: meanOver(working, clockErrorOf),
    endError: estimateError((window) => !startsIdle(window)),
    startError: estimateError(startsIdle),
    stallOffMs: spread(stalls.map(({ offMs }) => offMs)),
    stallSeenMs: spread(stalls.map(({ seenMs }) => seenMs)),
  };
}
