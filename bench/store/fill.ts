// Makes a store as 30 days of recording would leave it. Some frames and one summary go through the
// recorder's own code, and are then repeated with other times, so that this takes about a minute.
import { appendFileSync, mkdirSync } from 'node:fs';
import { constants, crc32, deflateRawSync } from 'node:zlib';
import { DAY_MS, HOUR_MS } from '../../src/base/units.ts';
import { ALWAYS_ON } from '../../src/cli/sources.ts';
import type { PastJob } from '../../src/insight/past-jobs.ts';
import type { Frame } from '../../src/model/frame.ts';
import { mapReading } from '../../src/model/reading.ts';
import { gzipMember, HEADER_BYTES, MEMBER_MARK } from '../../src/os/gzip.ts';
import { roundedFrameLine } from '../../src/outputs/text/jsonl.ts';
import { FULL, JOBS, LEVELS, locateHost, nameSegment, type Kind } from '../../src/store/layout.ts';
import { mergeFrames } from '../../src/store/merge.ts';
import { redactFrame } from '../../src/store/redact.ts';
import { JobSummaries } from '../../src/store/summaries.ts';
import { busyFrame } from '../report/frames.ts';
import { HOST, LONG_JOB } from './plan.ts';

/** From one checkpoint of the simulated job to the next. */
const CYCLE_S = 900;
/** Under a load that never holds still, a window lasts a second, and so many are packed together. */
const FRAMES_A_WRITE = 5;
/** A minute is cut at the edges of jobs, about this often for each. */
const CUTS_A_JOB = 4;
const USERS = 40;

function asRecorded(frame: Frame): Frame {
  const devices = frame.devices.map((device) => ({
    ...device,
    gpm: mapReading(device.gpm, (gpm) => ({
      ...gpm,
      raw: Object.fromEntries(
        Object.entries(gpm.raw).filter(([name]) => ALWAYS_ON.metrics?.includes(name)),
      ),
    })),
  }));
  return redactFrame({ ...frame, devices }, () => undefined);
}

const word = (value: number) => Buffer.from(Uint32Array.of(value).buffer);

/** Packs a frame once, all but its times. */
function pack(frame: Frame) {
  const text = roundedFrameLine(frame).replace(/^.*?(?="host":)/, '');
  return {
    text: Buffer.from(text),
    packed: deflateRawSync(text, {
      level: 9,
      memLevel: 5,
      strategy: constants.Z_FILTERED,
      finishFlush: constants.Z_SYNC_FLUSH,
    }),
  };
}

function toMember(frames: { head: string; rest: ReturnType<typeof pack> }[]): Buffer {
  let [sum, length] = [0, 0];
  const parts = frames.flatMap(({ head, rest: { text, packed } }) => {
    [sum, length] = [crc32(text, crc32(head, sum)), length + head.length + text.length];
    return [deflateRawSync(head, { finishFlush: constants.Z_SYNC_FLUSH }), packed];
  });
  const body = Buffer.concat([...parts, deflateRawSync(''), word(sum), word(length)]);
  return Buffer.concat([MEMBER_MARK, word(HEADER_BYTES + body.length), body]);
}

function summarize(cycle: Frame[]): PastJob {
  const summaries = new JobSummaries([]);
  for (const frame of cycle) summaries.add(frame);
  const [running] = summaries.listRunning();
  if (!running) throw new Error('the simulated frames hold no job');
  return { ...running.job, isRunning: false, isEndSeen: true };
}

function fillStore(store: string, jobCount: number, hasFrames: boolean): void {
  const folder = locateHost(store, HOST);
  mkdirSync(folder, { recursive: true });
  const nowMs = Date.now();
  const startMs = Math.floor(nowMs / DAY_MS - 30) * DAY_MS;
  const paths = new Map<string, string>();
  function append(kind: Kind, timeMs: number, member: Buffer): void {
    const key = `${kind.name} ${Math.floor(timeMs / kind.spanMs)}`;
    const path = paths.get(key) ?? nameSegment(folder, kind, paths.size + 1, timeMs).path;
    paths.set(key, path);
    appendFileSync(path, member);
  }

  const cycle = Array.from({ length: CYCLE_S }, (_, n) => asRecorded(busyFrame(n + 1)));
  const job = summarize(cycle);
  const addJob = (id: string, fromMs: number, toMs: number) => {
    const times = { startTimeMs: fromMs, seenFromMs: fromMs, endTimeMs: toMs, savedMs: toMs };
    const own = {
      id,
      key: `slurm ${id}`,
      user: `user${Number(id) % USERS}`,
      durationMs: toMs - fromMs,
    };
    append(JOBS, toMs, gzipMember(`${JSON.stringify({ ...job, ...times, ...own })}\n`));
  };
  const stepMs = Math.floor((30 * DAY_MS) / jobCount);
  for (let n = 1; n < jobCount; n++) {
    const toMs = nowMs - (jobCount - n) * stepMs;
    addJob(String(100_000 + n), toMs - stepMs, toMs);
  }
  addJob(LONG_JOB.id, nowMs - LONG_JOB.fromHours * HOUR_MS, nowMs - LONG_JOB.toHours * HOUR_MS);

  for (const level of hasFrames ? LEVELS : []) {
    const size = Math.min(CYCLE_S, level.windowMs / 1000);
    const rests = Array.from({ length: Math.floor(CYCLE_S / size) }, (_, n) => {
      const merged = level === FULL ? cycle[n] : mergeFrames(cycle.slice(n * size, (n + 1) * size));
      return pack(merged as Frame);
    });
    // Outside the long job, the frames are as many as the cuts would make.
    const cutMs = level.name === '1m' ? (30 * DAY_MS) / (CUTS_A_JOB * jobCount) : Infinity;
    const batch: Parameters<typeof toMember>[0] = [];
    const fromMs =
      level === FULL ? Math.floor((nowMs - DAY_MS) / FULL.spanMs) * FULL.spanMs : startMs;
    let sequence = 0;
    for (
      let timeMs = Math.floor(fromMs / level.windowMs) * level.windowMs;
      timeMs + level.windowMs <= nowMs;
      timeMs += level.windowMs
    ) {
      const rest = rests[Math.floor(timeMs / level.windowMs) % rests.length] as (typeof rests)[0];
      const isInLongJob =
        nowMs - timeMs < LONG_JOB.fromHours * HOUR_MS &&
        nowMs - timeMs > LONG_JOB.toHours * HOUR_MS;
      const parts = !isInLongJob && timeMs % cutMs < level.windowMs && cutMs < Infinity ? 2 : 1;
      for (let part = 1; part <= parts; part++) {
        const durationMs = level.windowMs / parts;
        const head = `{"gpmtopFrame":1,"endTimeMs":${timeMs + part * durationMs},"durationMs":${durationMs},"sequence":${++sequence},`;
        batch.push({ head, rest });
        if (level === FULL && batch.length < FRAMES_A_WRITE) continue;
        append(
          level,
          timeMs + (part - 1) * durationMs - (batch.length - 1) * level.windowMs,
          toMember(batch.splice(0)),
        );
      }
    }
  }
}

const [store = '', jobCount, option] = process.argv.slice(2);
fillStore(store, Number(jobCount), option !== 'no-frames');
