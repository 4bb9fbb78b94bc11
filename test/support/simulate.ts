import { GpmTracker } from '../../src/nvml/correction/tracker.ts';
import { Schedule } from '../../src/base/schedule.ts';
import { findLongWindowMs } from '../../src/model/sampler-protocol.ts';
import { deviceWith, frameWith } from './frames.ts';
import type { Row } from './trace.ts';

const ON_TIME: (tick: number) => number = () => 0;
const SM_COLUMNS = {
  SM_UTIL: 'sm',
  SM_OCCUPANCY: 'occupancy',
  INTEGER_UTIL: 'integer',
  ANY_TENSOR_UTIL: 'tensor',
  DFMA_TENSOR_UTIL: 'dfma',
  HMMA_TENSOR_UTIL: 'hmma',
  IMMA_TENSOR_UTIL: 'imma',
  FP64_UTIL: 'fp64',
  FP32_UTIL: 'fp32',
  FP16_UTIL: 'fp16',
};
const RATE_COLUMNS = {
  DRAM_BW_UTIL: 'dram',
  PCIE_TX_PER_SEC: 'pcie_tx',
  PCIE_RX_PER_SEC: 'pcie_rx',
};
const ANSWERED = ['GRAPHICS_UTIL', ...Object.keys(SM_COLUMNS), ...Object.keys(RATE_COLUMNS)];
/** The bits of a trace's `reasons` that are throttling. */
const THROTTLE_BITS = { 'power-cap': 0x4, 'hardware-slowdown': 0x8, thermal: 0x20 };

/** Counters that replay a trace in simulated time. A sample is the last visible row. */
export function traceCounters(rows: Row[]) {
  const state = { row: 0, live: 0, taken: 0 };
  const totals = new Map<string, number[]>();
  /** Running totals, as the driver keeps, so that an old sample costs no more than a new one. */
  const sumBy = (older, newer, column: string, weight?: string) => {
    const key = `${column} ${weight}`;
    let sum = 0;
    if (!totals.has(key))
      totals.set(
        key,
        rows.map((row) => (sum += row[column] * (row[weight] ?? 1))),
      );
    return totals.get(key)[newer.row] - totals.get(key)[older.row];
  };
  const answer = (older, newer, name: string) => {
    const weighted = (column: string, weight: string) =>
      sumBy(older, newer, column, weight) / sumBy(older, newer, weight) || 0;
    if (name === 'GRAPHICS_UTIL') return weighted('graphics', 'sys_cycles');
    if (name in RATE_COLUMNS)
      return sumBy(older, newer, RATE_COLUMNS[name]) / (newer.row - older.row) || 0;
    // A difference of large totals can round a full load past 100.
    return name in SM_COLUMNS ? Math.min(100, weighted(SM_COLUMNS[name], 'sm_mcycles')) : 0;
  };
  return {
    state,
    sample() {
      state.live++;
      state.taken++;
      return { row: state.row };
    },
    free: () => void state.live--,
    evaluate: (older, newer, metrics) => metrics.map(({ name }) => answer(older, newer, name)),
    evaluateAll: (older, newer) =>
      Object.fromEntries(ANSWERED.map((name) => [name, answer(older, newer, name)])),
  };
}

/** Polls a trace as the sampler would, and returns each window's figures with its rows. */
export function simulate(
  rows: Row[],
  {
    windowMs = 1000,
    phaseMs = 50,
    maxMhz = 1980,
    lateness = ON_TIME,
    isSlice = false,
    adaptive = false,
  } = {},
) {
  const counters = traceCounters(rows);
  const tracker = new GpmTracker(counters, isSlice);
  tracker.isAdaptive = adaptive;
  const schedule = new Schedule(phaseMs, windowMs);
  let readings = [];
  const probe = {
    get isSteady() {
      return tracker.isSteady;
    },
    step(nowMs: number, endsWindow: boolean) {
      const { sm_mhz, gpu_util } = rows[counters.state.row];
      readings.push({ nowMs, sm_mhz });
      tracker.step(
        nowMs,
        sm_mhz,
        () => !endsWindow && (tracker.isSteady || (!gpu_util && !isSlice)),
      );
      return tracker.waitMs;
    },
  };
  const windows = [];
  let firstRow: number | undefined;
  let startMs = 0;
  for (let tick = 0; ; tick++) {
    const nowMs = schedule.nextMs + lateness(tick);
    if (nowMs > rows.at(-1).visible_s * 1000) return windows;
    while (rows[counters.state.row + 1]?.visible_s * 1000 <= nowMs) counters.state.row++;
    if (!schedule.tick([probe], () => nowMs, adaptive ? findLongWindowMs('steady', windowMs) : 0))
      continue;
    tracker.endWindow();
    const gpm = tracker.read(maxMhz);
    if (firstRow !== undefined) {
      const { row, taken } = counters.state;
      const clockPoints = readings.map((reading) => ({
        atMs: Math.round(reading.nowMs - startMs),
        smClockMhz: reading.sm_mhz,
      }));
      const own = rows.slice(firstRow + 1, row + 1);
      windows.push({
        gpm,
        rows: own,
        samples: taken,
        startMs,
        endMs: nowMs,
        clockPoints,
        last: rows[row],
      });
    }
    [startMs, readings] = [nowMs, []];
    firstRow = counters.state.row;
    counters.state.taken = 0;
  }
}

/**
 * A trace as whole frames of one H100. Each comes with its rows, and with its span in seconds on
 * the clock of the trace and of its truth file. `fields` are added to the device.
 */
export function traceFrames(
  rows: Row[],
  polling: Parameters<typeof simulate>[1] = {},
  fields = {},
) {
  const totalBytes = 81_559 * 2 ** 20;
  return simulate(rows, polling).map(({ gpm, rows, startMs, endMs, clockPoints, last }, n) => {
    const device = deviceWith({
      name: 'NVIDIA H100 80GB HBM3',
      smCount: 132,
      computeCapability: '9.0',
      memoryBusBits: 5120,
      gpm,
      clockPoints,
      utilizationPercent: last.gpu_util,
      memory: { totalBytes, usedBytes: last.mem_used, freeBytes: totalBytes - last.mem_used },
      smClockMhz: last.sm_mhz,
      maxSmClockMhz: polling.maxMhz ?? 1980,
      memoryClockMhz: last.mem_mhz,
      powerWatts: last.power_mw / 1000,
      powerLimitWatts: 700,
      temperatureCelsius: last.temp_c,
      clockEventMask: last.reasons,
      throttleReasons: Object.keys(THROTTLE_BITS).filter(
        (name) => last.reasons & THROTTLE_BITS[name],
      ),
      ...fields,
    });
    const frame = { ...frameWith([device], n, endMs - startMs), endTimeMs: 1.8e12 + endMs };
    return { frame, rows, startS: startMs / 1000, endS: endMs / 1000 };
  });
}
