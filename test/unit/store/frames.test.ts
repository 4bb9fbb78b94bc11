import fc from 'fast-check';
import {
  appendFileSync,
  chmodSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { Timeline } from '../../../src/history/timeline.ts';
import { checkFrame } from '../../../src/model/frame-schema.ts';
import { getMetric } from '../../../src/model/metrics.ts';
import { findStores } from '../../../src/store/layout.ts';
import { mergeFrames } from '../../../src/store/merge.ts';
import { StoreReader } from '../../../src/store/reader.ts';
import { withoutArguments } from '../../../src/store/redact.ts';
import { anyFrame, buildTimeline, frameWith, steadyGpm } from '../../support/frames.ts';
import { fixtureFrames } from '../../support/runs.ts';
import {
  ALWAYS,
  collect,
  gpuWith,
  HOST,
  listFiles,
  newStore,
  openRecorder,
  readAllText,
  record,
  simulate,
  START_MS,
} from '../../support/store.ts';

const busy = (from: number, to: number) => simulate(from, to, () => [gpuWith(true, [{}])]);
const seconds = (from: number, to: number) => ({
  fromMs: START_MS + 1000 * from,
  toMs: START_MS + 1000 * to,
});
const lengths = (frames) => frames.map(({ durationMs }) => durationMs / 1000);
const filesOf = (store: string, kind: string) =>
  listFiles(store)
    .filter((path) => path.includes(`/${kind}-`))
    .sort();
/** One frame a minute, so that days pass quickly. */
const minutes = (from: number, to: number) =>
  Array.from({ length: to - from }, (_, n) => frameWith([gpuWith(true, [])], from + n + 1, 60_000));

describe('a merged frame', () => {
  it('has the means of its parts, on real jobs', () => {
    const frames = fixtureFrames('thirteen-jobs').filter(({ durationMs }) => durationMs > 0);
    const [fine, merged] = [frames, [mergeFrames(frames)]].map(buildTimeline);
    const names = [
      'SM_UTIL',
      'SM_UTIL_CORRECTED',
      'ANY_TENSOR_UTIL',
      'SM_CLOCK_EFFECTIVE',
      'DRAM_BW_UTIL',
      'PCIE_RX_PER_SEC',
      'POWER',
    ];
    for (const name of names) {
      const [expected, got] = [fine, merged].map((timeline) => {
        const [target, span] = [
          { device: frames[0].devices[0] },
          { fromMs: 0, toMs: timeline.endMs },
        ];
        return timeline.query(target, getMetric(name), span)[0].mean;
      });
      expect(Math.abs(got / expected - 1), name).toBeLessThan(0.005);
    }
  });

  it('treats a field by its type and the unit in its name', () => {
    const [a, b, c] = [
      { loadPercent: 10, peakBytes: 9, total: 1, isOdd: false, onlyHere: { bytesPerSec: 4 } },
      { loadPercent: 'failed', peakBytes: 5, total: 2, isOdd: true, name: 'x' },
      { loadPercent: 40, peakBytes: 2, total: 3, isOdd: false, name: null },
    ].map((later, n) => ({ ...frameWith([], n, n ? 1000 : 2000), later }));
    expect(mergeFrames([a, b, c]).later).toEqual({
      ...{ loadPercent: 20, peakBytes: 9, total: 3, isOdd: true, name: 'x' },
      onlyHere: { bytesPerSec: 4 },
    });
  });

  it('keeps where a stall began and ended', () => {
    const frames = simulate(0, 60, (second) => [gpuWith(second < 21 || second >= 27, [{}])]);
    expect(buildTimeline([mergeFrames(frames)]).tracks[0].detector.stalls.all).toEqual([
      { fromMs: 21_000, toMs: 27_000 },
    ]);
  });

  it('keeps a hang that is shorter than a minute, and the time that it lost', async () => {
    const spin = { INTEGER_UTIL: 0.03, DRAM_BW_UTIL: 0, ANY_TENSOR_UTIL: 0 };
    const gpm = steadyGpm(18, 1980, { ...spin, FP64_UTIL: 0, FP32_UTIL: 0, FP16_UTIL: 0 });
    const hanging = (second: number) => [
      gpuWith(true, [{}], second >= 35 && second < 75 ? { gpm } : {}),
    ];
    const reader = await record(newStore(), simulate(0, 120, hanging));
    const frames = await collect(reader.readFrames(seconds(0, 120), 10));
    const { tracks, jobs } = buildTimeline(frames);
    expect(lengths(frames)).toEqual([35, 25, 15, 45]);
    expect(tracks[0].detector.hangs.all).toMatchObject([{ fromMs: 35_000, toMs: 75_000 }]);
    expect(jobs.all[0].hours.idle * 3600).toBeCloseTo(40);
  });

  it("keeps a job's activity on the host only if that is of nearly all of it", () => {
    const activity = { main: { count: 1, cpuPercent: 5, inDisk: 1 } };
    const merge = (readFor: number) =>
      mergeFrames(
        simulate(0, 10, (second) => [gpuWith(false, [second < readFor ? { activity } : {}])]),
      );
    expect([9, 5].map((readFor) => merge(readFor).devices[0].processes[0].activity)).toEqual([
      activity,
      undefined,
    ]);
  });

  it('is a valid frame, whatever its parts', () => {
    const valid = (frames) => {
      const lasting = frames.map((frame, n) => ({ ...frame, ...frameWith(frame.devices, n) }));
      expect(checkFrame(JSON.parse(JSON.stringify(mergeFrames(lasting)))).error).toBeUndefined();
    };
    fc.assert(fc.property(fc.array(anyFrame, { minLength: 1, maxLength: 4 }), valid), {
      seed: 1,
      numRuns: 60,
    });
  });
});

describe('what others may read', () => {
  it.each([
    ['/opt/conda/bin/python3.12 -u -W ignore /a/train.py --data /secret', 'python3.12 /a/train.py'],
    ['python -m vllm.serve --model secret', 'python -m vllm.serve'],
    ['python -c import secret.py', 'python'],
    ['python --unknown secret train.py', 'python'],
    ['julia -E secret', 'julia'],
    ['node --stack-size=9 a.js secret', 'node a.js'],
    ['./not-python secret', 'not-python'],
    ['ffmpeg -i secret.mp4', 'ffmpeg'],
    ['sshd: secret@pts/0', 'sshd'],
  ])('of `%s` is `%s`', (command, expected) => {
    expect(withoutArguments(command)).toBe(expected);
  });

  it('holds no argument and no stack, and keeps ranks together without them', async () => {
    const stacks = [{ file: 'secret.py', line: 1, function: 'f', lostMs: 1, isFetching: false }];
    const rank = (n: number) => ({
      pid: 100 + n,
      command: `python a.py --rank ${n} secret`,
      stacks,
    });
    const ancestors = [{ pid: 1, parentPid: 0, user: 'root', command: 'bash -c secret' }];
    const frames = simulate(0, 70, (second) =>
      [0, 1].map((index) => gpuWith(second < 65, second < 65 ? [rank(index)] : [], { index })),
    );
    const store = newStore();
    const reader = await record(
      store,
      frames.map((frame) => ({ ...frame, ancestors })),
    );
    expect(readAllText(store)).toContain('python a.py');
    expect(readAllText(store)).not.toContain('secret');
    expect(buildTimeline(await collect(reader.readFrames(seconds(0, 70)))).jobs.all).toHaveLength(
      1,
    );
  });

  it('is never writable by them', async () => {
    const [store, umask] = [newStore(), process.umask(0)];
    await record(store, busy(0, 3)).finally(() => process.umask(umask));
    const paths = [store, join(store, 'v1'), join(store, 'v1', HOST), ...listFiles(store)];
    expect(paths.filter((path) => statSync(path).mode & 0o022)).toEqual([]);
    chmodSync(store, 0o777);
    await expect(openRecorder(store)).rejects.toThrow(/others may write/);
  });
});

describe('reading a range', () => {
  it('takes the level that fits, and finer ones for its ends', async () => {
    const reader = await record(newStore(), busy(0, 200));
    expect(await collect(reader.readFrames(seconds(10, 190)))).toHaveLength(180);
    const frames = await collect(reader.readFrames(seconds(55, 185), 10));
    expect(lengths(frames)).toEqual([1, 1, 1, 1, 1, 60, 60, 1, 1, 1, 1, 1]);
    expect(buildTimeline(frames).gaps.all).toEqual([]);
  });

  it('takes minutes where the detail has gone', async () => {
    const store = newStore();
    const reader = await record(store, busy(180, 303));
    rmSync(filesOf(store, 'full')[0]);
    const frames = await collect(reader.readFrames(seconds(180, 400)));
    expect(lengths(frames)).toEqual([60, 60, 1, 1, 1]);
    expect(buildTimeline(frames).gaps.all).toEqual([]);
  });

  it('gives the recent past more finely', async () => {
    const reader = await record(newStore(), [
      ...minutes(0, 90),
      ...busy(5400, 5530).map((frame, n) => ({ ...frame, sequence: 91 + n })),
    ]);
    const frames = await collect(reader.readRecent(86_400_000, START_MS + 5_530_000));
    expect(lengths(frames)).toEqual([
      ...Array(6).fill(600),
      ...Array(31).fill(60),
      ...Array(70).fill(1),
    ]);
    expect(buildTimeline(frames).gaps.all).toEqual([]);
  });

  it('fills a timeline with it', async () => {
    const reader = await record(newStore(), minutes(0, 120));
    const timeline = new Timeline();
    await reader.fillTimeline(timeline, 86_400_000, { nowMs: START_MS + 7_200_000 });
    const [target, span] = [{ device: timeline.frame.devices[0] }, { fromMs: 0, toMs: 7_200_000 }];
    expect(timeline.query(target, getMetric('POWER'), span)).toMatchObject([
      { mean: 600, weight: 7_200_000 },
    ]);
  });

  it("fills the system's gaps from the user's store, and has no time twice", async () => {
    const stores = [newStore(), newStore()];
    await record(stores[0], busy(10, 20));
    await record(stores[1], busy(0, 30));
    const reader = new StoreReader(HOST, stores);
    expect(await collect(reader.readFrames(seconds(0, 60)))).toHaveLength(30);
    const [job, another] = await collect(reader.readJobs(ALWAYS));
    expect([job.heldHours * 3600, another]).toEqual([expect.closeTo(30), undefined]);
  });

  it('looks in the system and XDG folders, or else where it is told', () => {
    expect(findStores({ XDG_STATE_HOME: '/state' })).toEqual(['/var/lib/gpmtop', '/state/gpmtop']);
    expect(findStores({ XDG_STATE_HOME: 'relative' })[1]).toMatch(/^\/.*\.local\/state\/gpmtop$/);
    expect(findStores({ GPMTOP_STORE: '/a/b/', XDG_STATE_HOME: '/state' })).toEqual(['/a/b']);
  });

  it('refuses a store of a later version', async () => {
    const store = newStore();
    mkdirSync(join(store, 'v2'), { recursive: true });
    expect(() => StoreReader.ofAllHosts([store])).toThrow(/version 2.*upgrade/);
    await expect(openRecorder(store)).rejects.toThrow(/version 2.*upgrade/);
  });
});

describe('trouble', () => {
  it.each([
    ['a restart of the driver', 20_000, 5],
    ['a step of the clock ahead', 3_600_000, 0],
    ['a step of the clock back', -3_600_000, 0],
  ])('shows %s as a gap, at each level', async (_, stepMs, skipped) => {
    const later = busy(60, 120).map((frame) => ({
      ...frame,
      endTimeMs: frame.endTimeMs + stepMs,
      sequence: frame.sequence + skipped,
    }));
    const reader = await record(newStore(), [...busy(0, 60), ...later]);
    for (const maxFrames of [Infinity, 200, 1]) {
      const frames = await collect(reader.readFrames(seconds(-4000, 4000), maxFrames));
      const timeline = buildTimeline(frames);
      expect(timeline.gaps.all).toHaveLength(1);
      expect(lengths(frames).reduce((a, b) => a + b)).toBe(120);
    }
  });

  it('reads around a torn end, and around damage', async () => {
    const store = newStore();
    await record(store, busy(0, 120));
    const notices = [];
    const reader = new StoreReader(HOST, [store], (text) => notices.push(text));
    const [path] = filesOf(store, 'full');
    truncateSync(path, statSync(path).size - 20);
    appendFileSync(path, Buffer.alloc(500));
    writeFileSync(path, readFileSync(path).fill(7, 100, 110));
    const frames = await collect(reader.readFrames(seconds(0, 120)));
    expect([frames.length, frames[0].endTimeMs]).toEqual([60, START_MS + 31_000]);
    expect(notices).toEqual([`left out what is damaged in ${path}`]);
  });

  it('merges what a killed recorder had not', async () => {
    const [store, copy] = [newStore(), newStore()];
    const killed = await openRecorder(store);
    for (const frame of busy(0, 90)) killed.add(frame);
    await killed.commit();
    mkdirSync(join(copy, 'v1', HOST), { recursive: true });
    for (const path of listFiles(store))
      writeFileSync(path.replace(store, copy), readFileSync(path));
    await killed.close();

    const reader = await record(copy, busy(100, 120));
    for (const path of filesOf(copy, 'full')) rmSync(path);
    expect(lengths(await collect(reader.readFrames(seconds(0, 120))))).toEqual([60, 30, 20]);
    for (const path of filesOf(copy, '1m')) rmSync(path);
    expect(lengths(await collect(reader.readFrames(seconds(0, 120))))).toEqual([90, 20]);
  });

  it('starts again in a folder that was removed', async () => {
    const store = newStore();
    const recorder = await openRecorder(store);
    rmSync(store, { recursive: true });
    for (const frame of busy(0, 3)) recorder.add(frame);
    await recorder.close();
    expect(await collect(new StoreReader(HOST, [store]).readFrames(seconds(0, 9)))).toHaveLength(3);
  });
});

describe('the limits', () => {
  const HOUR_MS = 3_600_000;
  const findOldest = (store: string, kind: string) => /T(\d{4})/.exec(filesOf(store, kind)[0])[1];

  it('keep detail and minutes for their times, and leave other files alone', async () => {
    const store = newStore();
    await record(store, []);
    const foreign = join(store, 'v1', HOST, 'full-notes.jsonl.gz');
    writeFileSync(foreign, 'mine');
    // From 08:00 to 17:00.
    await record(store, minutes(0, 540), { detailMs: HOUR_MS, keepMs: 2 * HOUR_MS });
    expect([findOldest(store, 'full'), findOldest(store, '1m')]).toEqual(['1555', '1200']);
    expect(readFileSync(foreign, 'utf8')).toBe('mine');
  });

  it('remove nothing because the clock is set years ahead', async () => {
    const store = newStore();
    await record(store, [...minutes(0, 20), ...minutes(1e6, 1e6 + 20)]);
    expect(['full', '1m'].map((kind) => findOldest(store, kind))).toEqual(['0800', '0800']);
  });

  it('hold the cap at every moment, and give up the oldest detail first', async () => {
    const [store, maxBytes] = [newStore(), 150_000];
    const recorder = await openRecorder(store, { maxBytes });
    let peakBytes = 0;
    for (const [n, frame] of minutes(0, 400).entries()) {
      recorder.add(frame);
      if (n % 10 === 0) await recorder.commit();
      const bytes = listFiles(store).reduce((sum, path) => sum + 512 * statSync(path).blocks, 0);
      peakBytes = Math.max(peakBytes, bytes);
      if (n === 80)
        expect([findOldest(store, 'full') > '0800', findOldest(store, '1m')]).toEqual([
          true,
          '0800',
        ]);
    }
    await recorder.close();
    expect(peakBytes).toBeLessThanOrEqual(maxBytes);
    expect(peakBytes).toBeGreaterThan(maxBytes / 2);
    expect([findOldest(store, '1m') > '0800', findOldest(store, '2h')]).toEqual([true, '0800']);
  });
});
