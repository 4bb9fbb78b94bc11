// Simulated frames of a busy node of H100s. Every figure that can move is noisy, all 18 NVLinks carry
// traffic, and each GPU has four processes.
import { round, sumBy } from '../../src/base/numbers.ts';
import { GIB, MIB } from '../../src/base/units.ts';
import type { Device, Frame, Gpm, Process } from '../../src/model/frame.ts';
import { GPM_METRICS, SM_METRICS } from '../../src/model/gpm-metrics.ts';

const GPUS = 8;
const LINKS = 18;
const PROCESSES_A_GPU = 4;
const START_MS = Date.UTC(2026, 2, 1, 22);
const TOTAL_BYTES = 81_559 * MIB;
/** The job waits for a checkpoint now and then. */
const CHECKPOINT_S = { every: 900, length: 25 };
const COMMAND =
  '/opt/conda/envs/train/bin/python -u pretrain.py --config configs/llama-8b.yaml --output /scratch/runs/8b';

let seed = 1;
const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
const around = (value: number, spread = 0.1) => value * (1 + spread * (2 * random() - 1));
const times = <T>(count: number, make: (n: number) => T) =>
  Array.from({ length: count }, (_, n) => make(n));
const hex = (digits: number) =>
  times(digits, () => Math.floor(16 * random()).toString(16)).join('');
const UUIDS = times(GPUS, () => `GPU-${[8, 4, 4, 4, 12].map(hex).join('-')}`);

const H100_METRICS = GPM_METRICS.filter(
  ({ id, name }) => id <= 209 && !/^(C2C|DMMA)/.test(name),
).map(({ name }) => name);

// prettier-ignore
const LEVELS: Partial<Record<string, number>> = {
  GRAPHICS_UTIL: 90, SM_UTIL: 86, SM_OCCUPANCY: 28, INTEGER_UTIL: 6, ANY_TENSOR_UTIL: 58,
  DRAM_BW_UTIL: 41, FP32_UTIL: 7, FP16_UTIL: 0.6, PCIE_TX_PER_SEC: 160,
  PCIE_RX_PER_SEC: 640, NVLINK_TOTAL_RX_PER_SEC: 36_000, NVLINK_TOTAL_TX_PER_SEC: 36_000,
};

function getGpm(load: number, mhz: number, windowS: number): Gpm {
  const raw = Object.fromEntries(
    H100_METRICS.map((name) => [name, around(load * (LEVELS[name] ?? 0))]),
  );
  raw.HMMA_TENSOR_UTIL = raw.ANY_TENSOR_UTIL ?? 0;
  // Traffic is striped over the links, so each has about its share.
  for (const name of H100_METRICS.filter((each) => each.startsWith('NVLINK_L')))
    raw[name] = around((raw[name.replace(/_L\d+_/, '_TOTAL_')] ?? 0) / LINKS, 0.01);
  const points = times(10 * windowS, (n) => {
    const percent = round(around(load * 86, 0.15), 3);
    return {
      atMs: Math.round(100 * (n + 1) + 2 * random() - 1),
      durationMs: 100,
      megacycles: round(around(mhz / 10, 0.03), 3),
      rawPercent: percent,
      correctedPercent: percent,
    };
  });
  raw.SM_UTIL = around(sumBy(points, (point) => point.rawPercent) / points.length, 0.001);
  const shifted = SM_METRICS.filter(({ name }) => name in raw).map(
    ({ name }) => [name, around(raw[name] ?? 0, 0.01)] as const,
  );
  const meanMhz = sumBy(points, (point) => point.megacycles) / windowS;
  return {
    raw,
    corrected: Object.fromEntries(shifted),
    ofPeakPercent: round((raw.SM_UTIL * meanMhz) / 1980, 4),
    effectiveSmClockMhz: round(meanMhz, 1),
    isClockUpperBound: false,
    points,
  };
}

function processOf(n: number, timeMs: number): Process {
  const isRank = n % PROCESSES_A_GPU === 0;
  return {
    pid: 412_300 + 7 * n,
    types: ['compute'],
    gpuMemoryBytes: (isRank ? 66_000 + 34 * n : 520) * MIB,
    sharedMemoryBytes: 'unsupported',
    slice: null,
    smPercent: isRank ? Math.round(around(88)) : 0,
    uid: 1042,
    command: `${COMMAND} --local-rank=${Math.floor(n / PROCESSES_A_GPU)}`,
    slurmJob: '88123',
    containerId: null,
    podId: null,
    user: 'train',
    cpuPercent: round(around(isRank ? 140 : 40, 0.3), 1),
    hostMemoryBytes: 4096 * Math.round(around(1_500_000 + 9000 * n, 0.002)),
    runTimeMs: 10 * Math.round(timeMs / 10) + 60_000 - 130 * n,
    parentPid: 412_250,
    startTicks: 91_234_567 + 13 * n,
  };
}

function deviceOf(index: number, timeMs: number, windowS: number): Device {
  const load =
    (timeMs / 1000) % CHECKPOINT_S.every > CHECKPOINT_S.every - CHECKPOINT_S.length ? 0 : 1;
  const isHot = index === 5;
  const mhz = load ? (isHot ? 1500 : 1800) : 1980;
  const clock = () => (load ? 15 * Math.round(around(mhz, 0.04) / 15) : mhz);
  const usedBytes = (67_600 + 136 * index) * MIB;
  return {
    index,
    vendor: 'NVIDIA',
    name: 'Simulated H100',
    uuid: UUIDS[index] ?? null,
    pciBusId: `0000:${(0x18 + 0x1b * index).toString(16)}:00.0`,
    status: 'ok',
    utilizationPercent: Math.round(around(90 * load)),
    memoryUtilizationPercent: Math.round(around(45 * load)),
    memoryClockMhz: 2619,
    pstate: 0,
    throttleReasons: load ? [isHot ? 'thermal' : 'power-cap'] : [],
    clockEventMask: load && (isHot ? 0x20 : 0x4),
    powerWatts: round(around(load ? 660 : 120, 0.05), 3),
    powerLimitWatts: 700,
    energyJoules: 'not-collected',
    temperatureCelsius: Math.round(around(isHot ? 86 : 66, 0.03)),
    memoryTemperatureCelsius: Math.round(around(72, 0.03)),
    fanPercent: 'unsupported',
    eccErrors: { uncorrectedVolatile: 0, uncorrectedAggregate: 0, correctedAggregate: 0 },
    rowRemapPending: false,
    rowRemapFailed: false,
    pageRetirementPending: 'unsupported',
    recoveryAction: 0,
    // prettier-ignore
    sensors: { ENCODER_UTIL: 0, DECODER_UTIL: 0, PCIE_GENERATION: 5, PCIE_WIDTH: 16, PCIE_MAX_GENERATION: 5, PCIE_MAX_WIDTH: 16 },
    smCount: 132,
    computeCapability: '9.0',
    memoryBusBits: 5120,
    memory: { totalBytes: TOTAL_BYTES, usedBytes, freeBytes: TOTAL_BYTES - usedBytes - 480 * MIB },
    smClockMhz: clock(),
    maxSmClockMhz: 1980,
    clockPoints: times(10 * windowS, (n) => ({
      atMs: Math.round(100 * (n + 1) + 2 * random() - 1),
      smClockMhz: clock(),
    })),
    gpm: getGpm(load, mhz, windowS),
    slices: [],
    processes: times(PROCESSES_A_GPU, (n) => processOf(PROCESSES_A_GPU * index + n, timeMs)),
  };
}

/** The window that ends so many seconds into the run. */
export const busyFrame = (second: number, windowS = 1): Frame => ({
  gpmtopFrame: 1,
  endTimeMs: START_MS + 1000 * second + Math.round(random()),
  durationMs: round(around(1000 * windowS, 0.001), 1),
  sequence: second / windowS,
  host: 'simulated',
  driverVersion: '580.178.04',
  cudaVersion: 13_000,
  devices: times(GPUS, (index) => deviceOf(index, 1000 * second, windowS)),
  hostLoad: {
    cpuPercent: round(around(40), 1),
    memoryUsedBytes: 1024 * Math.round(around(220e6, 0.01)),
    memoryTotalBytes: 2016 * GIB,
  },
  ancestors: [
    { pid: 412_250, parentPid: 412_201, user: 'train', command: `torchrun --nproc-per-node 8` },
    { pid: 412_201, parentPid: 1, user: 'root', command: 'slurmstepd: [88123.0]' },
    { pid: 1, parentPid: 0, user: 'root', command: '/sbin/init' },
  ],
});
