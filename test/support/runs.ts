// Simulated runs whose true figures are known, for the tests of reports.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { History } from '../../src/history/timeline.ts';
import {
  findJobGpus,
  judgeDevice,
  measureNow,
  NOW_MS,
  summarizeJobs,
} from '../../src/insight/jobs.ts';
import { ReportBuilder } from '../../src/insight/report/report.ts';
import { speedMetrics } from '../../src/model/metrics.ts';
import { frameLine } from '../../src/outputs/text/jsonl.ts';
import { buildTimeline, deviceWith, frameWith, steadyGpm } from './frames.ts';
import { jsonLines, scratchFolder } from './gpmtop.ts';

export const GIB = 2 ** 30;
/** When the first window begins: 08:00:00 UTC. */
export const START_MS = 1.8e12;

export const processWith = (fields = {}) => ({
  ...{ pid: 50, slice: null, types: ['compute'], user: 'train', uid: 1000, command: 'train.py' },
  ...{ gpuMemoryBytes: GIB, sharedMemoryBytes: 0, smPercent: 'not-collected', cpuPercent: 100 },
  ...{ hostMemoryBytes: GIB, runTimeMs: 3_600_000, startTicks: 1, parentPid: 40 },
  ...{ slurmJob: null, containerId: null, podId: null },
  ...fields,
});

/** An H100 that one job holds. It is busy for so much of a window, its tensor cores for 80% of that. */
export function gpu(percent: number, { index = 0, mhz = 1980, usedGib = 40, ...fields } = {}) {
  const gpm = steadyGpm(percent, mhz, {
    ANY_TENSOR_UTIL: 0.8 * percent,
    DRAM_BW_UTIL: 0.3 * percent,
  });
  return deviceWith({
    ...{ index, uuid: `GPU-${index}abc`, name: 'Simulated H100' },
    ...{ smCount: 132, computeCapability: '9.0', memoryBusBits: 5120, memoryClockMhz: 2619 },
    gpm: { ...gpm, raw: { ...gpm.raw, GRAPHICS_UTIL: percent } },
    ...{
      smClockMhz: mhz,
      maxSmClockMhz: 1980,
      topSmClockMhz: 1980,
      throttleReasons: mhz < 1980 ? ['power-cap'] : [],
    },
    powerWatts: 100 + 5 * percent,
    memory: { totalBytes: 80 * GIB, usedBytes: usedGib * GIB, freeBytes: (80 - usedGib) * GIB },
    processes: [processWith()],
    ...fields,
  });
}

/** A frame for each second, from its GPU or GPUs. A second with none is a gap. */
export const framesOf = (seconds: number, at: (second: number) => unknown, fields = {}) =>
  Array.from({ length: seconds }, (_, second) => second).flatMap((second) => {
    const devices = at(second);
    const endTimeMs = START_MS + 1000 * (second + 1);
    return devices ? { ...frameWith([devices].flat(), second), endTimeMs, ...fields } : [];
  });

export function reportOn(frames, options = {}) {
  const builder = new ReportBuilder(options);
  for (const frame of frames) builder.add(frame);
  return builder.build('run');
}

export function recordingOf(frames, name = 'run.jsonl'): string {
  const path = join(scratchFolder(), name);
  writeFileSync(path, frames.map(frameLine).join(''));
  return path;
}

/** 40 s at full speed, a stall of 20 s, and 40 s at three quarters of the clock. */
export const threePhases = (second: number, fields = {}) =>
  second < 40
    ? gpu(100, fields)
    : second < 60
      ? gpu(0, fields)
      : gpu(100, { mhz: 1485, ...fields });

/** The jobs at the end of some frames, as the screen and `gpmtop jobs` have them. */
export function jobsAfter(frames, wanted = {}) {
  const history = new History();
  for (const frame of frames) history.add(frame);
  return summarizeJobs(
    history.cursors.flatMap((cursor) =>
      measureNow(cursor, { metrics: speedMetrics('bf16'), ...wanted }),
    ),
  );
}

/** The verdicts of a GPU or slice at the end of some frames of one host. */
export function verdictsAfter(frames, index = 0, sliceIndex?: number) {
  const timeline = buildTimeline(frames);
  const { endMs } = timeline;
  const device = timeline.frame.devices[index];
  const target = { device, slice: device.slices[sliceIndex] };
  const subject = { timeline, target, fromMs: endMs - NOW_MS, toMs: endMs };
  const jobs = summarizeJobs(measureNow({ timeline, atMs: endMs }));
  return judgeDevice(subject, findJobGpus(jobs, subject)).verdicts;
}

export const fixturePath = (name: string) =>
  join(import.meta.dirname, `../fixtures/recordings/${name}.jsonl.gz`);

export const readRecording = (path: string) => jsonLines(String(gunzipSync(readFileSync(path))));

/** The frames of a recording from a real GPU. */
export const fixtureFrames = (name: string) => readRecording(fixturePath(name));
