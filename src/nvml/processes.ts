import { weightedMean } from '../base/numbers.ts';
import type { Process } from '../model/frame.ts';
import { isKnown, type Reading } from '../model/reading.ts';
import { decodeAmount, type Handle } from '../os/ffi/struct.ts';
import { STATUS, toReason } from './constants.ts';
import { orOlder, type FunctionName, type Nvml } from './nvml.ts';
import { PROCESS_INFO, PROCESS_SAMPLE } from './structs.ts';

type Listed = Pick<Process, 'pid' | 'types' | 'gpuMemoryBytes' | 'sharedMemoryBytes'>;

const LISTS = [
  ['compute', 'nvmlDeviceGetComputeRunningProcesses'],
  ['graphics', 'nvmlDeviceGetGraphicsRunningProcesses'],
  ['mps', 'nvmlDeviceGetMPSComputeRunningProcesses'],
] as const;

/** Drivers 535.43 to 535.86 added a member to the entries of the `_v3` lists. */
const WIDE_ENTRY = 32;
const MAX_ENTRIES = 1 << 20;

function v3EntrySize(driverVersion: string | null): number {
  const [major, minor = 0] = (driverVersion ?? '').split('.').map(Number);
  return major === 535 && minor < 98 ? WIDE_ENTRY : PROCESS_INFO.size;
}

let entries = Buffer.alloc(64 * WIDE_ENTRY);

/** Makes a call that fills an array, with more room for as long as it asks for more. */
export function fillArray(call: (count: Buffer, array: Buffer) => number) {
  const count = Buffer.alloc(4);
  for (;;) {
    const room = entries.length / WIDE_ENTRY;
    count.writeUInt32LE(room);
    const status = call(count, entries);
    const wanted = count.readUInt32LE();
    if (status !== STATUS.NVML_ERROR_INSUFFICIENT_SIZE || wanted <= room || wanted > MAX_ENTRIES) {
      return { status, entries, count: Math.min(wanted, room) };
    }
    // The list may grow again before the next call.
    entries = Buffer.alloc(2 * wanted * WIDE_ENTRY);
  }
}

function readList(nvml: Nvml, name: FunctionName, device: Handle, entrySize: number) {
  const { status, entries, count } = fillArray((...outputs) => nvml.call(name, device, ...outputs));
  if (status !== STATUS.NVML_SUCCESS) return toReason(status);
  return Array.from({ length: count }, (_, n) =>
    PROCESS_INFO.decode(entries.subarray(n * entrySize)),
  );
}

/** The processes of a GPU or a MIG device, each once, though it may be on several lists. */
export function listProcesses(
  nvml: Nvml,
  device: Handle,
  driverVersion: string | null,
): Reading<Listed[]> {
  const byPid = new Map<number, Listed>();
  for (const [type, name] of LISTS) {
    const list = orOlder(readList(nvml, `${name}_v2`, device, PROCESS_INFO.size), () =>
      readList(nvml, `${name}_v3`, device, v3EntrySize(driverVersion)),
    );
    if (!isKnown(list)) {
      if (type === 'compute') return list;
      continue;
    }
    for (const { pid, usedGpuMemory } of list) {
      const listed = byPid.get(pid) ?? {
        pid,
        types: [],
        gpuMemoryBytes: decodeAmount(usedGpuMemory),
        sharedMemoryBytes: 'unsupported',
      };
      if (!listed.types.includes(type)) listed.types.push(type);
      byPid.set(pid, listed);
    }
  }
  return [...byPid.values()];
}

/** The driver samples processes no more often than this, so a shorter window may hold no sample. */
const SAMPLE_PERIOD_MS = 1000;
/** The call is expensive, so while the same processes run, each answer covers this long. */
const SETTLED_PERIOD_MS = 3000;
/** And this long while their load is steady too. */
const STEADY_PERIOD_MS = 15_000;

/** How much of one GPU's SMs each process uses. */
export class ProcessUsage {
  readonly #nvml: Nvml;
  readonly #device: Handle;
  #readAtMs = -Infinity;
  #firstSeenMs = new Map<number, number>();
  /** The driver stamps samples with Unix time, in microseconds. */
  #newestUs = 0;
  #measurePercent: (pid: number) => Reading = () => 'not-collected';

  constructor(nvml: Nvml, device: Handle) {
    this.#nvml = nvml;
    this.#device = device;
  }

  /** Each process's share since the last reading, which is repeated while it is fresh. */
  read(nowMs: number, pids: readonly number[], isSteady = false): (pid: number) => Reading {
    this.#firstSeenMs = new Map(pids.map((pid) => [pid, this.#firstSeenMs.get(pid) ?? nowMs]));
    const isSettled = [...this.#firstSeenMs.values()].every(
      (seenMs) => nowMs - seenMs > SETTLED_PERIOD_MS,
    );
    const periodMs = !isSettled
      ? SAMPLE_PERIOD_MS
      : isSteady
        ? STEADY_PERIOD_MS
        : SETTLED_PERIOD_MS;
    if (pids.length > 0 && nowMs - this.#readAtMs >= 0.9 * periodMs) {
      this.#measurePercent = this.#readSamples(
        Math.min(nowMs - this.#readAtMs, 10 * SAMPLE_PERIOD_MS),
      );
      this.#readAtMs = nowMs;
    }
    return (pid) =>
      (this.#firstSeenMs.get(pid) ?? nowMs) > this.#readAtMs
        ? 'not-collected'
        : this.#measurePercent(pid);
  }

  #readSamples(elapsedMs: number): (pid: number) => Reading {
    const nowUs = Date.now() * 1000;
    const lookBackMs = this.#newestUs === 0 ? SAMPLE_PERIOD_MS : elapsedMs;
    const oldestUs = Math.round(nowUs - 1000 * (lookBackMs + SAMPLE_PERIOD_MS));
    // A stamp from the future, as after the clock is set back, must not hide all that follow.
    const sinceUs = this.#newestUs > nowUs ? oldestUs : Math.max(this.#newestUs, oldestUs);
    const { status, entries, count } = fillArray((count, array) =>
      this.#nvml.call('nvmlDeviceGetProcessUtilization', this.#device, array, count, sinceUs),
    );
    // Only processes that did some work have samples.
    if (status === STATUS.NVML_ERROR_NOT_FOUND) return () => 0;
    if (status !== STATUS.NVML_SUCCESS) return () => toReason(status);

    const byPid = new Map<number, Map<number, number>>();
    for (let n = 0; n < count; n++) {
      const { pid, timeStamp, smUtil } = PROCESS_SAMPLE.decode(entries, n);
      const atUs = Number(timeStamp);
      const samples = byPid.get(pid) ?? new Map<number, number>();
      byPid.set(pid, samples);
      if (atUs <= sinceUs || smUtil > 100) continue;
      samples.set(atUs, smUtil);
      this.#newestUs = Math.max(atUs, sinceUs, this.#newestUs > nowUs ? 0 : this.#newestUs);
    }
    return (pid) => {
      const samples = byPid.get(pid);
      if (!samples) return 0;
      if (samples.size === 0) return 'failed';
      return Math.round(
        weightedMean(
          [...samples.values()],
          (percent) => percent,
          () => 1,
        ),
      );
    };
  }
}
