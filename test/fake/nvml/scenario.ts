// Describes a machine to the fake driver, in the lines that scenario.c reads.
import { fileURLToPath } from 'node:url';

export const MIB = 2 ** 20;
export const GIB = 2 ** 30;

/** NVML's statuses, for faults. */
export const ERROR = {
  NOT_SUPPORTED: 3,
  NO_PERMISSION: 4,
  NOT_FOUND: 6,
  DRIVER_NOT_LOADED: 9,
  FUNCTION_NOT_FOUND: 13,
  GPU_IS_LOST: 15,
  VERSION_MISMATCH: 18,
  UNKNOWN: 999,
};

export interface Fault {
  /** A shell pattern for the calls' names, such as `*MemoryInfo*`. All calls by default. */
  calls?: string;
  /** Leaves calls on the handles of MIG devices alone. */
  parentOnly?: boolean;
  /** A hang lasts until the fault is taken away. */
  does: 'hang' | 'crash' | { status: number } | { delayMs: number };
}

export interface ProcessSpec {
  pid: number;
  /** Bytes; 512 MiB by default. */
  memory?: number | 'unknown';
  /** A process at 0, the default, has no utilization samples. */
  sm?: number;
  types?: ('compute' | 'graphics' | 'mps')[];
}

export interface SliceSpec {
  gpuInstanceId: number;
  computeInstanceId?: number;
  /** Such as `1g.10gb`, the default; or `1c.3g.40gb` for a part of a GPU instance. */
  profile?: string;
  /** Its MIG device index, by default its position. Indices left out answer NOT_FOUND. */
  index?: number;
  /** By default it has the parent's load. */
  steady?: number;
  memoryUsed?: number;
  processes?: ProcessSpec[];
}

const GPU_DEFAULTS = {
  /** How far into its trace, or its latch, the GPU is when the library starts. */
  offsetMs: 0,
  maxClockMhz: 1980,
  memoryTotal: 85_520_809_984,
  powerLimitWatts: 700,
  /** Negative for a card with no fan. */
  fanPercent: -1,
  /** Errors since boot. Where there are any, the aggregate count is one more. */
  eccUncorrected: 0,
  eccCorrected: 0,
  /** The counters go back to zero whenever this changes. */
  counterResets: 0,
  /** How old the processes' utilization samples are, and how often each is given. */
  sampleAgeMs: 0,
  sampleRepeats: 1,
  computeCapability: '9.0',
  cores: 16_896,
  memoryBusBits: 5120,
  /** Utilization of the video engines, in percent. */
  encoder: 0,
  decoder: 0,
  pcieGeneration: 5,
  pcieWidth: 16,
  pcieMaxGeneration: 5,
  pcieMaxWidth: 16,
  pcieReplays: 0,
  nvlinks: 18,
  /** The last so many. */
  nvlinksDown: 0,
  /** On each link. */
  nvlinkReplays: 0,
  hasNvswitch: false,
  /** MiB/s, as the running totals count it. GPM's rates come from a trace alone. */
  pcieTx: 0,
  pcieRx: 0,
  nvlinkTx: 0,
  nvlinkRx: 0,
  remappedCorrected: 0,
  remappedUncorrected: 0,
  rowRemapFailed: false,
  recoveryAction: 0,
  /** 0 for no fabric, 2 for one that is starting, and 3 for one that has started. */
  fabricState: 0,
  fabricStatus: 0,
  computeMode: 0,
  repairPending: false,
  /** Every call on it answers 999 until the library has been started this many times. */
  sickUntilStart: 0,

  // The rest describe a steady load. A trace has its own.
  /** SM activity, in percent. Occupancy is half of it. */
  steady: 0,
  tensor: 0,
  fp32: 0,
  dram: 0,
  clockMhz: 1980,
  memoryUsed: 554_500_096,
  powerWatts: 135,
  temperature: 41,
  clockEventMask: 0,
  /** Every so many latches, one repeats the old counters and the next holds two. */
  falseZeroEvery: 0,
};

export interface GpuSpec extends Partial<typeof GPU_DEFAULTS> {
  name?: string | Buffer;
  /** A name in test/fixtures/traces, or an absolute path. It loops. */
  trace?: string;
  /** GRAPHICS_UTIL and utilization of a steady load; 100 by default if there is any. */
  graphics?: number;
  /** False for a card such as the A100. */
  gpm?: boolean;
  /** By default it says off and counts anyway, like an H100. The last two say off, and do not. */
  streaming?: 'on' | 'zeros' | 'errors';
  /** What GPM answers whatever the load, such as NaN. */
  gpmAnswer?: number;
  rowRemapPending?: boolean;
  /** What its UUID is made from; its index by default. */
  uuidNumber?: number;
  /** Only a card from before Ampere says. */
  pageRetirementPending?: boolean;
  /** MIG is on where this is given. Slices' counters restart when the layout changes. */
  slices?: SliceSpec[];
  processes?: ProcessSpec[];
  /** Every Xid so far. A program is told of those that are added while it listens. */
  xids?: number[];
  /** Every call on the GPU fails accordingly, the lookup of its handle included. */
  state?: 'lost' | 'no-access';
  faults?: Fault[];
}

export interface Scenario {
  gpus: GpuSpec[];
  /** 470 lacks the newer symbols, and 535.43 to 535.86 have 32-byte `_v3` process entries. */
  driverVersion?: string;
  faults?: Fault[];
  /** Any call fails with this probability: with `status`, or else with one of many. */
  randomFailures?: { seed: number; rate: number; status?: number };
  /** Keeps each sample, and each evaluation of metrics 1 and 10. */
  journal?: boolean;
  /** Calls take the CPU time that they take on a real H100. */
  realCosts?: boolean;
  /** The library keeps `deviceFile` open, as the real one does /dev/nvidiactl. */
  holdsDeviceFile?: boolean;
  /** Also offers the library as libnvidia-ml.so, which some other monitors load. */
  unversionedName?: boolean;
}

const A100 = {
  name: 'Fake A100',
  computeCapability: '8.0',
  cores: 6912,
  pcieGeneration: 4,
  pcieMaxGeneration: 4,
  nvlinks: 12,
};
const LAPTOP = { name: 'Fake laptop GPU', maxClockMhz: 2610, memoryTotal: 8 * GIB };
const LIST_BITS = { compute: 1, graphics: 2, mps: 4 };
const SMS_PER_SLICE = 16;
const line = (...words: (string | number | bigint | boolean)[]) =>
  words.map((word) => (typeof word === 'boolean' ? Number(word) : word)).join(' ');

function faultLine({ calls = '*', parentOnly = false, does }: Fault, gpu: number): string {
  const head = line('fault', calls, gpu, parentOnly);
  if (typeof does === 'string') return line(head, does, 0);
  return 'status' in does ? line(head, 'status', does.status) : line(head, 'delay', does.delayMs);
}

function processLine(process: ProcessSpec, slice: number): string {
  const { pid, memory = 512 * MIB, sm = 0, types = ['compute'] } = process;
  const lists = types.reduce((bits, type) => bits | LIST_BITS[type], 0);
  return line('process', pid, lists, sm, memory === 'unknown' ? 2n ** 64n - 1n : memory, slice);
}

function sliceLines(slice: SliceSpec, position: number): string[] {
  const { gpuInstanceId, computeInstanceId = 0, profile = '1g.10gb', index = position } = slice;
  const [, part, whole = 1, gigabytes = 10] = /^(?:(\d)c\.)?(\d)g\.(\d+)gb/.exec(profile) ?? [];
  const sizes = [whole, part ?? whole, SMS_PER_SLICE * Number(part ?? whole)];
  const memory = [Number(gigabytes) * GIB, slice.memoryUsed ?? 16 * MIB];
  const ids = [index, gpuInstanceId, computeInstanceId];
  return [
    line('slice', ...ids, ...sizes, ...memory, slice.steady ?? NaN, profile),
    ...(slice.processes ?? []).map((process) => processLine(process, position)),
  ];
}

/** A number that differs between layouts. */
function hashLayout(slices: SliceSpec[]): number {
  const text = slices.map((s) => [s.gpuInstanceId, s.computeInstanceId, s.profile]).join();
  return Buffer.from(text).reduce((hash, byte) => (hash * 31 + byte) >>> 0, 0);
}

function tracePath(trace: string): string {
  if (trace.startsWith('/')) return trace;
  return fileURLToPath(new URL(`../../fixtures/traces/${trace}.csv`, import.meta.url));
}

function gpuLines(spec: GpuSpec, index: number): string[] {
  const model = spec.gpm === false ? A100 : { name: 'Fake H100' };
  const gpu = {
    ...GPU_DEFAULTS,
    ...model,
    ...(spec.trace === 'laptop-simulated' && LAPTOP),
    ...spec,
  };
  const { slices = [], processes = [], faults = [] } = gpu;
  const plain = Object.keys(GPU_DEFAULTS) as (keyof typeof GPU_DEFAULTS)[];
  const [major = 0, minor = 0] = gpu.computeCapability.split('.');
  const derived = {
    uuidNumber: gpu.uuidNumber ?? index,
    major,
    minor,
    pageRetirement: gpu.pageRetirementPending ?? -1,
    graphics: gpu.graphics ?? (gpu.steady > 0 ? 100 : 0),
    hasGpm: gpu.gpm ?? true,
    isStreaming: gpu.streaming === 'on',
    gpmStatus: gpu.streaming === 'errors' ? ERROR.UNKNOWN : 0,
    hasFixedAnswer: gpu.streaming === 'zeros' || gpu.gpmAnswer !== undefined,
    fixedAnswer: gpu.gpmAnswer ?? 0,
    rowRemapPending: gpu.rowRemapPending ?? false,
    isMigOn: gpu.slices !== undefined,
    layout: hashLayout(slices),
  };
  const status = gpu.state === 'lost' ? ERROR.GPU_IS_LOST : ERROR.NO_PERMISSION;
  return [
    line('gpu', index),
    line('name', Buffer.from(gpu.name).toString('hex')),
    ...(gpu.trace ? [line('trace', tracePath(gpu.trace))] : []),
    ...plain.map((key) => line(key, gpu[key])),
    ...Object.entries(derived).map((entry) => line(...entry)),
    ...(gpu.xids ?? []).map((xid) => line('xid', xid)),
    ...slices.flatMap(sliceLines),
    ...processes.map((process) => processLine(process, -1)),
    ...(gpu.state ? [faultLine({ does: { status } }, index)] : []),
    ...faults.map((fault) => faultLine(fault, index)),
  ];
}

export function scenarioText(scenario: Scenario): string {
  const { driverVersion = '580.178.04', faults = [], randomFailures: random } = scenario;
  const { journal = false, realCosts = false, holdsDeviceFile = false } = scenario;
  const [major, minor = 0] = driverVersion.split('.').map(Number);
  const v3EntrySize = major === 535 && minor >= 43 && minor <= 86 ? 32 : 24;
  const firstUnknownField = major === 470 ? 161 : 256;
  return [
    line(
      'driver',
      driverVersion,
      v3EntrySize,
      journal,
      realCosts,
      holdsDeviceFile,
      firstUnknownField,
    ),
    ...(random ? [line('random', random.seed, random.rate, random.status ?? 0)] : []),
    ...faults.map((fault) => faultLine(fault, -1)),
    ...scenario.gpus.flatMap(gpuLines),
    '',
  ].join('\n');
}
