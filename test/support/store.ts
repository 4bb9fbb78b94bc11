import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { StoreReader } from '../../src/store/reader.ts';
import { StoreRecorder } from '../../src/store/recorder.ts';
import { DEFAULT_LIMITS } from '../../src/store/segments.ts';
import { deviceWith, frameWith, steadyGpm } from './frames.ts';
import { scratchFolder } from './gpmtop.ts';

export const HOST = 'simulated';
/** When the frames of `frameWith` begin: at a multiple of every level's length. */
export const START_MS = 1.8e12;
export const ALWAYS = { fromMs: 0, toMs: 2 * START_MS };

export const newStore = () => join(scratchFolder(), 'store');

export const openRecorder = (store: string, options = {}) =>
  StoreRecorder.open(store, { ...DEFAULT_LIMITS, host: HOST, notify: () => {}, ...options });

/** As one run of a recorder that ends in order. */
export async function record(store: string, frames, options = {}) {
  const recorder = await openRecorder(store, options);
  // A commit waits for the disk, so there are fewer than in real time.
  for (const [n, frame] of frames.entries())
    if (recorder.add(frame) && n % 30 === 29) await recorder.commit();
  await recorder.close();
  return new StoreReader(options.host ?? HOST, [store]);
}

export async function collect(items) {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

export const listFiles = (store: string) =>
  readdirSync(store, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));

/** All that a user who opens the files can see. */
export const readAllText = (store: string) =>
  listFiles(store)
    .map((path) => (path.endsWith('.gz') ? gunzipSync : String)(readFileSync(path)))
    .join('');

export const processWith = (fields = {}) => ({
  ...{ pid: 100, slice: null, types: ['compute'], gpuMemoryBytes: 2 ** 32, smPercent: 90 },
  ...{ sharedMemoryBytes: 'unsupported', uid: 1000, user: 'alice', cpuPercent: 100 },
  ...{ command: 'python train.py --lr 3e-4', hostMemoryBytes: 2 ** 30, runTimeMs: 'failed' },
  ...{ slurmJob: null, containerId: null, podId: null, parentPid: 1, startTicks: 7 },
  ...fields,
});

/** A GPU that is fully busy, or idle, with these processes. */
export const gpuWith = (isBusy: boolean, processes, fields = {}) =>
  deviceWith({
    gpm: steadyGpm(isBusy ? 90 : 0, 1980, { ANY_TENSOR_UTIL: isBusy ? 80 : 0 }),
    ...{ maxSmClockMhz: 1980, powerWatts: isBusy ? 600 : 100, throttleReasons: [] },
    processes: processes.map(processWith),
    ...fields,
  });

/** A frame for each second from one up to another. */
export const simulate = (from: number, to: number, makeGpus) =>
  Array.from({ length: to - from }, (_, n) => frameWith(makeGpus(from + n), from + n + 1));
