import { memoizeEach } from '../base/memoize.ts';
import { clamp, groupBy } from '../base/numbers.ts';
import {
  processesOn,
  type DeviceEvent,
  type Frame,
  type Process,
  type Target,
} from '../model/frame.ts';
import { findFaults, type Fault } from '../model/health.ts';
import { getMetric, type Measure } from '../model/metrics.ts';
import type { Point, Weigh } from '../model/metrics/metric.ts';
import { isKnown, valueOf } from '../model/reading.ts';
import { IntervalTracker } from './intervals.ts';
import { Series, TICK_MS, type Summary } from './series.ts';
import { StallDetector } from './stalls.ts';
import type { Tiers } from './tiers.ts';
import { splitByWork } from './work.ts';

/** The most changes of memory that are kept. */
const MAX_STEPS = 64;

/** A process on one GPU or slice, and how its memory there has changed. */
class ProcessLife {
  /** As last seen. */
  process: Process;
  peakBytes: number | undefined;
  readonly #timesMs: number[] = [];
  readonly #bytes: number[] = [];

  constructor(process: Process) {
    this.process = process;
  }

  update(process: Process, fromMs: number): this {
    // The driver lists a process for a moment after the host has forgotten it.
    if (process.command !== null || this.process.command === null) this.process = process;
    const bytes = valueOf(process.gpuMemoryBytes);
    if (bytes === undefined || bytes === this.#bytes.at(-1)) return this;
    this.peakBytes = Math.max(this.peakBytes ?? 0, bytes);
    this.#timesMs.push(fromMs);
    if (this.#bytes.push(bytes) > MAX_STEPS) this.#thin();
    return this;
  }

  /** NaN before it was first known. */
  bytesAt(timeMs: number): number {
    return this.#bytes[this.#timesMs.findLastIndex((fromMs) => fromMs < timeMs)] ?? NaN;
  }

  /** Drops the step that lasted least, so that the shape of a long life is kept. */
  #thin(): void {
    const times = this.#timesMs;
    const lengthAt = (n: number) => (times[n + 1] ?? 0) - (times[n - 1] ?? 0);
    let shortest = 1;
    for (let n = 2; n < times.length - 1; n++) if (lengthAt(n) < lengthAt(shortest)) shortest = n;
    times.splice(shortest, 1);
    this.#bytes.splice(shortest, 1);
  }
}

/** Activity falls idle below this share of its recent peak, and is back above that. */
const LEVEL = { idle: 0.35, busy: 0.65 };
/** The peak is forgotten by this much each tick, so that a lighter job has a rhythm of its own. */
const FADE = 0.999;
const MIN_PEAK_PERCENT = 5;
/** Two periods are alike within this share, or the ticks by which sampling can part them. */
const ALIKE = { share: 0.2, ticks: 2 };

/** Finds the beat of a load that keeps falling idle. */
class Rhythm {
  #peak = 0;
  #isBusy = false;
  #lastTick = 0;
  #resumedTick = NaN;
  #period = NaN;

  /** Takes the activity up to a tick. Where that ends a period like the last, returns its ms. */
  update(tick: number, percent: number): number | undefined {
    this.#peak = Math.max(percent, this.#peak * FADE ** (tick - this.#lastTick));
    this.#lastTick = tick;
    if (percent < LEVEL.idle * this.#peak) this.#isBusy = false;
    if (this.#isBusy || percent < Math.max(MIN_PEAK_PERCENT, LEVEL.busy * this.#peak)) return;

    const [period, before] = [tick - this.#resumedTick, this.#period];
    [this.#isBusy, this.#resumedTick, this.#period] = [true, tick, period];
    const slack = Math.max(period > 4 ? ALIKE.ticks : 1, ALIKE.share * period);
    return period > 0 && Math.abs(period - before) <= slack ? period * TICK_MS : undefined;
  }
}

/** A frame, and the ticks that it takes up. */
interface Placed {
  frame: Frame;
  from: number;
  to: number;
}

/** The measures that share a way of weighing, and the weights that they have had. */
interface Group {
  weigh: Weigh;
  weights: Series;
  measures: Measure[];
  /** For each measure: its series; or the one value that it has always had, NaN for none. */
  kept: (Series | number)[];
}

/** The measures by their way of weighing, and where each stands. Tracks with the same measures share it. */
const arrange = memoizeEach((measures: readonly Measure[]) => {
  const groups = groupBy(measures, ({ weigh }) => weigh);
  const places = groups.flatMap((own, group) =>
    own.map((measure, n) => [measure, { group, n }] as const),
  );
  return { groups, places: new Map(places) };
});

export const GAP: Summary = { mean: NaN, min: NaN, max: NaN, weight: 0 };

/** The length in ms of each period of a load that has a beat. Each has a weight of 1. */
export const PERIODS: Measure = { read: () => undefined, weigh: () => 0 };

/** An event, at a time of the timeline's own. */
interface PlacedEvent {
  atMs: number;
  event: DeviceEvent;
}

const MAX_EVENTS = 1000;

const ACTIVITY = getMetric('SM_UTIL_CORRECTED');

const scalePoints = (points: readonly Point[], mean: number, total: number): Point[] =>
  points.map(({ atMs, value, weight }) => ({ atMs, value: mean * value, weight: total * weight }));

/** The past of one GPU or slice. */
export class Track {
  /** As last seen. */
  target: Target;
  /** As last seen in working order. */
  lastOk: Target;
  /** From when it was first seen to when it was last. */
  readonly seen = { fromMs: NaN, toMs: NaN };
  readonly detector = new StallDetector();
  readonly faults = new IntervalTracker<Fault>();
  /** The latest, oldest first. Device faults are the last to be forgotten. */
  readonly events: PlacedEvent[] = [];
  readonly processes = new IntervalTracker<ProcessLife>();
  #tiers: Tiers;
  readonly #groups: Group[];
  readonly #places: ReturnType<typeof arrange>['places'];
  readonly #rhythm = new Rhythm();
  #periods: Series | undefined;
  #lastTo = NaN;

  constructor(target: Target, measures: readonly Measure[], tiers: Tiers) {
    this.target = this.lastOk = target;
    this.#tiers = tiers;
    const { groups, places } = arrange(measures);
    this.#places = places;
    this.#groups = groups.map((own) => ({
      weigh: own[0].weigh,
      weights: new Series(tiers({})),
      measures: own,
      kept: [],
    }));
  }

  get bytes(): number {
    const all = this.#groups.flatMap(({ weights, kept }) => [weights, ...kept, this.#periods]);
    return [...new Set(all)].reduce<number>(
      (sum, series) => sum + (series instanceof Series ? series.bytes : 0),
      0,
    );
  }

  add(target: Target, placed: Placed): void {
    const { from, to } = placed;
    const before = this.#lastTo === from ? this.target : undefined;
    this.target = target;
    this.#lastTo = to;
    if (target.device.status === 'ok') this.lastOk = target;
    const window = { fromMs: from * TICK_MS, toMs: to * TICK_MS };
    if (Number.isNaN(this.seen.fromMs)) this.seen.fromMs = window.fromMs;
    this.seen.toMs = window.toMs;
    this.detector.add(target, window, !before);
    this.#updateIntervals(window);
    this.#keepEvents(placed);
    if (to === from) return;
    const parts = splitByWork(target, window, this.detector.work ?? []);
    for (const group of this.#groups) this.#fold(group, placed, parts, before);
  }

  retier(tiers: Tiers): void {
    this.#tiers = tiers;
    this.#periods = this.#periods?.retiered(tiers({}));
    for (const group of this.#groups) {
      group.weights = group.weights.retiered(tiers({}));
      group.kept = group.kept.map((series, n) =>
        series instanceof Series ? series.retiered(tiers(group.measures[n] ?? {})) : series,
      );
    }
  }

  /** What a measure comes to from one tick up to another. */
  reader(measure: Measure): (from: number, to: number) => Summary {
    if (measure === PERIODS) return (from, to) => this.#periods?.summary(from, to) ?? GAP;
    const place = this.#places.get(measure);
    const group = place && this.#groups[place.group];
    const kept = (place && group?.kept[place.n]) ?? NaN;
    if (kept instanceof Series) return (from, to) => kept.summary(from, to);
    if (!group || Number.isNaN(kept)) return () => GAP;
    return (from, to) => {
      const { weight } = group.weights.summary(from, to);
      return weight > 0 ? { mean: kept, min: kept, max: kept, weight } : GAP;
    };
  }

  /** Most metrics never leave 0, and most limits never change, so these get no series. */
  #fold(group: Group, placed: Placed, parts: readonly Point[], before?: Target): void {
    const { weigh, weights, measures, kept } = group;
    const { target } = this;
    const { frame, from, to } = placed;
    const weight = weigh(target, frame);
    if (!(weight > 0)) return;
    const window = { frame, before };
    const isFirst = kept.length === 0;
    measures.forEach((measure, n) => {
      const reading = measure.read(target, window);
      const value = isKnown(reading) && Number.isFinite(reading) ? reading : NaN;
      const isSplit = parts.length > 0 && measure.followsWork && value > 0;
      let series = isFirst ? (kept[n] = measure.points || isSplit ? NaN : value) : (kept[n] ?? NaN);
      if (typeof series === 'number') {
        if (Object.is(series, value) && !isSplit) return;
        const fresh = new Series(this.#tiers(measure));
        series = kept[n] = Number.isNaN(series) ? fresh : fresh.fill(series, weights);
      }
      if (Number.isNaN(value)) return;
      const points = measure.points?.(target, frame);
      if (points?.length) this.#addPoints(series, points, placed, measure === ACTIVITY);
      else if (isSplit) this.#addPoints(series, scalePoints(parts, value, weight), placed, false);
      else series.add(from, to, value, weight);
    });
    weights.add(from, to, 1, weight);
  }

  /** The points tile their window. Two that end within one tick share it. */
  #addPoints(series: Series, points: Point[], { from, to }: Placed, hasRhythm: boolean): void {
    let start = from;
    points.forEach(({ atMs, value, weight }, n) => {
      const wanted = n === points.length - 1 ? to : from + Math.round(atMs / TICK_MS);
      const end = clamp(wanted, Math.max(start, from + 1), to);
      if (Number.isFinite(value)) series.add(Math.min(start, end - 1), end, value, weight);
      start = end;
      const periodMs = hasRhythm ? this.#rhythm.update(end, value) : undefined;
      if (periodMs) (this.#periods ??= new Series(this.#tiers({}))).add(end - 1, end, periodMs, 1);
    });
  }

  #keepEvents({ frame, from, to }: Placed): void {
    const { device, slice } = this.target;
    if (slice || !device.events) return;
    const [fromMs, toMs] = [from * TICK_MS, to * TICK_MS];
    for (const event of device.events) {
      const atMs = clamp(toMs - (frame.endTimeMs - event.timeMs), fromMs, toMs);
      if (this.events.push({ atMs, event }) <= MAX_EVENTS) continue;
      const harmless = this.events.findIndex((kept) => !kept.event.isDeviceFault);
      this.events.splice(Math.max(0, harmless), 1);
    }
  }

  #updateIntervals(span: { fromMs: number; toMs: number }): void {
    const { device, slice } = this.target;
    if (slice) return;
    this.faults.update(
      span,
      findFaults(device),
      ({ name }) => name,
      (fault) => fault,
    );
    // A list that could not be read says nothing of who has left.
    if (!isKnown(device.processes)) return;
    this.processes.update(
      span,
      processesOn(device),
      ({ pid, slice: on }) =>
        on ? `${pid} ${on.gpuInstanceId} ${on.computeInstanceId}` : `${pid}`,
      (process, life) => (life ?? new ProcessLife(process)).update(process, span.fromMs),
    );
  }
}
