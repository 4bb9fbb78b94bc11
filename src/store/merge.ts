// Merges consecutive frames into one longer frame, of the same format.
import { groupBy, round, sumBy, weightedMean } from '../base/numbers.ts';
import type {
  ActivityPoint,
  ClockPoint,
  Device,
  Frame,
  Process,
  Slice,
  Target,
} from '../model/frame.ts';
import { joinPoints } from '../model/join-points.ts';
import { findMetric } from '../model/metrics.ts';
import { waitingPercent } from '../model/metrics/speed.ts';
import { mapReading, valueOf } from '../model/reading.ts';

/** One frame's value for a field, with that frame's place in the merged window. */
interface Part<T = unknown> {
  value: T;
  offsetMs: number;
  durationMs: number;
}
type Fields = Record<string, unknown>;

/** Units are in the names of fields. These are levels and rates, which have a mean. */
const HAS_MEAN = /([pP]ercent|Watts|Mhz|Celsius|PerSec|Cores)$/;

/** These count tasks or cores, so their mean must be whole. */
const IS_COUNT = /^(count|allowedCores|in[A-Z]\w*)$/;
/** What a job did on the host explains a window's loss only if it was read for this share of it. */
const MIN_ACTIVITY_SHARE = 0.8;

const isObject = (part: Part): part is Part<Fields> =>
  typeof part.value === 'object' && part.value !== null;

function mergeNumbers(name: string, parts: Part<number>[]): number | undefined {
  const values = parts.map(({ value }) => value);
  if (values.every((value) => value === values[0])) return values[0];
  // A peak decides whether a job fits.
  if (name.endsWith('Bytes')) return (name === 'freeBytes' ? Math.min : Math.max)(...values);
  if (IS_COUNT.test(name)) return Math.round(findMean(parts));
  const hasMean = HAS_MEAN.test(name) || (findMetric(name)?.unit ?? '#') !== '#';
  return hasMean ? round(findMean(parts), 4) : values.at(-1);
}

const findMean = (parts: Part<number>[]) =>
  weightedMean(
    parts,
    ({ value }) => value,
    ({ durationMs }) => durationMs,
  );

/** The same thing in each frame's list is merged. Lists of anything else are joined. */
const IDENTITIES: Partial<Record<string, (item: never) => unknown>> = {
  devices: ({ index }: Device) => index,
  slices: (slice: Fields) => JSON.stringify([slice.gpuInstanceId, slice.computeInstanceId]),
  processes: ({ pid, slice }: Process) => (slice ? JSON.stringify([pid, slice]) : pid),
  ancestors: ({ pid }: Fields) => pid,
};

function mergeLists(name: string, parts: Part<unknown[]>[]): unknown[] {
  const items = parts.flatMap(({ value: list, offsetMs, durationMs }) =>
    list.map((value) => ({ value, offsetMs, durationMs })),
  );
  const identify = IDENTITIES[name];
  if (identify)
    return groupBy(items, ({ value }) => identify(value as never)).map((same) => merge('', same));
  if (name === 'points') return mergePoints(place(items as Part<ActivityPoint>[]));
  if (name === 'clockPoints') return mergeClocks(place(items as Part<ClockPoint>[]));
  return [...new Set(items.map(({ value }) => value))];
}

function mergeObjects(parts: Part<Fields>[]): Fields {
  const names = new Set<string>();
  for (const { value } of parts) for (const name in value) names.add(name);
  const merged: Fields = {};
  for (const name of names) merged[name] = merge(name, pick(parts, name));
  if ('raw' in merged) weighRawByCycles(merged, parts);
  return merged;
}

const pick = (parts: Part<Fields>[], name: string): Part[] =>
  parts.map(({ value, offsetMs, durationMs }) => ({ value: value[name], offsetMs, durationMs }));

/** By the type of the value and the unit in its name, so that a new field needs no rule of its own. */
function merge(name: string, all: Part[]): unknown {
  // Text is a name, or the reason that a reading is unknown. It counts only where nothing else does.
  const parts = all.filter(({ value }) => (value ?? '') !== '' && typeof value !== 'string');
  const last = parts.at(-1)?.value;
  if (last === undefined) return (all.findLast(({ value }) => value) ?? all.at(-1))?.value;
  if (typeof last === 'number') return mergeNumbers(name, parts as Part<number>[]);
  // A fault or a bound in any part is one of the whole. Sleep must last throughout.
  if (typeof last === 'boolean')
    return parts[/sleep/i.test(name) ? 'every' : 'some'](({ value }) => value);
  if (Array.isArray(last)) return mergeLists(name, parts as Part<unknown[]>[]);
  if (name === 'activity' && sumTime(parts) < MIN_ACTIVITY_SHARE * sumTime(all)) return undefined;
  return mergeObjects(parts.filter(isObject));
}

/** A metric that has a corrected form is a ratio of cycles, and not of time. */
function weighRawByCycles(gpm: Fields, parts: Part<Fields>[]): void {
  const weighed = parts.map((part) => ({
    ...part,
    value: part.value.raw as Fields,
    durationMs: sumBy(part.value.points as ActivityPoint[], ({ megacycles }) => megacycles),
  }));
  const counted = weighed.filter(({ durationMs }) => durationMs > 0);
  const raw = gpm.raw as Fields;
  for (const name in gpm.corrected as Fields)
    raw[name] = merge(name, pick(counted, name)) ?? raw[name];
}

const place = <T extends { atMs: number }>(items: Part<T>[]): T[] =>
  items.map(({ value, offsetMs }) => ({ ...value, atMs: offsetMs + Math.max(0, value.atMs) }));

/** A merged window keeps about so many points, besides its pauses. */
const PARTS = 6;
/** Stalls and a loader's rhythm are found from pauses, so the longest keep their exact ends. */
const PAUSES = { max: 30, fromMs: 500, belowPercent: 0.5 };

function groupRuns<T>(items: readonly T[], toKey: (item: T) => unknown): T[][] {
  const keys = items.map(toKey);
  let run = 0;
  return groupBy(
    items.map((item, n) => ({ item, run: keys[n] === keys[n - 1] ? run : ++run })),
    (each) => each.run,
  ).map((same) => same.map(({ item }) => item));
}

function findPart(points: readonly { atMs: number }[]) {
  const partMs = (points.at(-1)?.atMs ?? 0) / PARTS;
  return ({ atMs }: { atMs: number }) => Math.ceil(atMs / partMs - 0.001);
}

const sumTime = (parts: readonly { durationMs: number }[]) =>
  sumBy(parts, ({ durationMs }) => durationMs);

function mergePoints(points: ActivityPoint[]): ActivityPoint[] {
  const isIdle = (point: ActivityPoint) => point.correctedPercent < PAUSES.belowPercent;
  const pauses = groupRuns(points, isIdle)
    .filter((run) => run.every(isIdle) && sumTime(run) >= PAUSES.fromMs)
    .sort((a, b) => sumTime(b) - sumTime(a))
    .slice(0, PAUSES.max);
  const [paused, toPart] = [new Set(pauses.flat()), findPart(points)];
  return groupRuns(points, (point) => paused.has(point) || toPart(point)).map(joinPoints);
}

/** Readers weigh clock points alike, so the parts are of one length. */
const mergeClocks = (points: ClockPoint[]): ClockPoint[] =>
  groupRuns(points, findPart(points)).map((run) => ({
    atMs: run.at(-1)?.atMs ?? 0,
    smClockMhz: Math.round(sumBy(run, ({ smClockMhz }) => smClockMhz) / run.length),
  }));

/** A window that is one long wait shows that only by its other figures, which a mean would blur. */
function withWaiting<T extends Device | Slice>(own: T, target: Target): T {
  const percent = valueOf(waitingPercent(target));
  return { ...own, gpm: mapReading(own.gpm, (gpm) => ({ ...gpm, waitingPercent: percent })) };
}

const markWaiting = (device: Device): Device => ({
  ...withWaiting(device, { device }),
  slices: device.slices.map((slice) => withWaiting(slice, { device, slice })),
});

/** They must follow each other with no gap. */
export function mergeFrames(frames: readonly Frame[]): Frame {
  const startMs = (frames[0]?.endTimeMs ?? 0) - (frames[0]?.durationMs ?? 0);
  const parts = frames.map((frame) => {
    const { durationMs, endTimeMs, devices } = frame;
    const value = { ...frame, devices: devices.map(markWaiting) };
    return { value, durationMs, offsetMs: endTimeMs - durationMs - startMs };
  });
  const merged = mergeObjects(parts) as Frame;
  return { ...merged, durationMs: round(merged.endTimeMs - startMs, 1) };
}
