import { memoizeEach } from '../base/memoize.ts';
import { listTargets, type Device, type Frame, type Run, type Target } from '../model/frame.ts';
import { METRICS, type Measure, type Metric } from '../model/metrics.ts';
import { ReadingChecks } from '../model/reading-checks.ts';
import { combineSlices, measuredParts } from '../model/slices.ts';
import { IntervalLog, type Interval } from './intervals.ts';
import { JobTracker } from './jobs.ts';
import { MarkLog } from './marks.ts';
import { TICK_MS, type Summary } from './series.ts';
import { STATES } from './states.ts';
import { ONE_DAY, type Tiers } from './tiers.ts';
import { GAP, Track } from './track.ts';

const MIN_GAP_MS = 200;
/** A longer gap or window is cut to this, which keeps every tick a whole number. */
const LONGEST_STEP_MS = 400 * 86_400_000;
/** The wall clock has been set if it parts from the timeline by this much. */
const JUMP_MS = 1000;
/** Settings of the clock, and GPUs or slices that have gone: the latest so many of each are kept. */
const MAX_KEPT = { jumps: 1000, gone: 64 };

interface TimelineOptions {
  tiers?: Tiers;
  metrics?: readonly Metric[];
  /** How many GPUs and slices that have gone are remembered. */
  maxGone?: number;
}

/** The time between two frames that neither covers. */
export function gapBetween(earlier: Frame, later: Frame): number {
  if (later.sequence === earlier.sequence + 1) return 0;
  return Math.max(MIN_GAP_MS, later.endTimeMs - later.durationMs - earlier.endTimeMs);
}

const gpuKey = ({ uuid, vendor, index }: Device) => uuid ?? `${vendor} ${index}`;

/** A GPU is known by its UUID, wherever it stands. A slice of another size is another slice. */
function targetKey({ device, slice }: Target): string {
  if (!slice) return gpuKey(device);
  return `${gpuKey(device)} ${slice.gpuInstanceId} ${slice.computeInstanceId} ${slice.profile}`;
}

const listKept = memoizeEach((metrics: readonly Metric[]): Measure[] => [
  ...metrics.filter(({ scaledFrom }) => !scaledFrom),
  ...STATES,
]);

/** One host's past. Its time never jumps, whatever the wall clock does. */
export class Timeline {
  /** The latest frame. */
  frame: Frame | undefined;
  readonly gaps = new IntervalLog();
  readonly jobs = new JobTracker();
  readonly marks = new MarkLog();
  /** The commands that `gpmtop run` recorded, by id. */
  readonly runs = new Map<string, Run>();
  /** The earliest and latest Unix time in it, which need not be its first and last. */
  readonly extent = { fromMs: Infinity, toMs: -Infinity };
  readonly #checks = new ReadingChecks();
  readonly #maxGone: number;
  #tiers: Tiers;
  readonly #measures: readonly Measure[];
  /** The longest unseen come first. */
  readonly #tracks = new Map<string, Track>();
  /** From each of these times on, the wall clock is ahead by so much. */
  readonly #offsets: { fromMs: number; offsetMs: number }[] = [];
  #exactMs = 0;
  #endTick = 0;

  constructor({
    tiers = ONE_DAY,
    metrics = METRICS,
    maxGone = MAX_KEPT.gone,
  }: TimelineOptions = {}) {
    this.#maxGone = maxGone;
    this.#tiers = tiers;
    this.#measures = listKept(metrics);
  }

  get endMs(): number {
    return this.#endTick * TICK_MS;
  }

  get host(): string {
    return this.frame?.host ?? '';
  }

  /** Each time that the wall clock was set, and by how much. */
  get jumps(): { atMs: number; byMs: number }[] {
    return this.#offsets.slice(1).map(({ fromMs, offsetMs }, n) => ({
      atMs: fromMs,
      byMs: offsetMs - (this.#offsets[n]?.offsetMs ?? 0),
    }));
  }

  /** Every GPU and slice that it remembers, those that have gone too. */
  get tracks(): Track[] {
    return [...this.#tracks.values()];
  }

  add(given: Frame): void {
    const frame = this.#checks.check(this.#withIdentities(given));
    const gapMs = this.frame ? Math.min(gapBetween(this.frame, frame), LONGEST_STEP_MS) : 0;
    const tickAfter = (stepMs: number, earlier: number) =>
      stepMs > 0 ? Math.max(earlier + 1, Math.round((this.#exactMs += stepMs) / TICK_MS)) : earlier;
    const from = tickAfter(gapMs, this.#endTick);
    const to = tickAfter(Math.min(frame.durationMs, LONGEST_STEP_MS), from);
    if (gapMs > 0) this.gaps.add({ fromMs: this.endMs, toMs: from * TICK_MS });
    [this.frame, this.#endTick] = [frame, to];
    this.#updateWallClock(from * TICK_MS, frame.endTimeMs - this.#exactMs);

    this.extent.fromMs = Math.min(this.extent.fromMs, frame.endTimeMs - frame.durationMs);
    this.extent.toMs = Math.max(this.extent.toMs, frame.endTimeMs);
    if (frame.run) this.runs.set(frame.run.id, frame.run);

    const placed = { frame, from, to };
    const tracks = frame.devices.flatMap(listTargets).map((target) => {
      const key = targetKey(target);
      const track = this.#tracks.get(key) ?? new Track(target, this.#measures, this.#tiers);
      this.#tracks.delete(key);
      this.#tracks.set(key, track);
      track.add(target, placed);
      return track;
    });
    const window = { fromMs: from * TICK_MS, toMs: to * TICK_MS };
    this.jobs.add(frame, window, [...new Set(tracks)]);
    this.marks.add(frame, window);
    for (const key of this.#tracks.keys()) {
      if (this.#tracks.size <= tracks.length + this.#maxGone) break;
      this.#tracks.delete(key);
    }
  }

  /** Keeps more or less of the past from now on. */
  retier(tiers: Tiers): void {
    if (tiers === this.#tiers) return;
    this.#tiers = tiers;
    for (const track of this.#tracks.values()) track.retier(tiers);
  }

  getTrack(target: Target): Track | undefined {
    return this.#tracks.get(targetKey(target));
  }

  /** The Unix time that the host's clock showed at a moment. */
  wallTimeAt(timeMs: number): number {
    const setting = this.#offsets.findLast(({ fromMs }) => fromMs < timeMs) ?? this.#offsets[0];
    return timeMs + (setting?.offsetMs ?? 0);
  }

  /** The moment at which the host's clock last showed a Unix time. */
  timeAt(wallMs: number): number {
    const setting = this.#offsets.findLast(({ fromMs, offsetMs }) => fromMs + offsetMs <= wallMs);
    return wallMs - ((setting ?? this.#offsets[0])?.offsetMs ?? 0);
  }

  /** The one query: a measure's mean, least and most in each of some equal columns of a span. */
  query(target: Target, measure: Measure, { fromMs, toMs }: Interval, columns = 1): Summary[] {
    const read = this.#reader(target, measure);
    const edge = (n: number) => Math.round((fromMs + ((toMs - fromMs) * n) / columns) / TICK_MS);
    const summaries = [];
    for (let n = 0; n < columns; n++) {
      const to = edge(n + 1);
      summaries.push(read(Math.min(edge(n), to - 1), to));
    }
    return summaries;
  }

  #reader(target: Target, measure: Measure): (from: number, to: number) => Summary {
    if (measure.scaledFrom) {
      const [read, factor] = [
        this.#reader(target, measure.scaledFrom.base),
        measure.scaledFrom.factor(target.device),
      ];
      return (from, to) => {
        const { mean, min, max, weight } = read(from, to);
        return factor ? { mean: mean * factor, min: min * factor, max: max * factor, weight } : GAP;
      };
    }
    const own = (part: Target) => this.getTrack(part)?.reader(measure) ?? (() => GAP);
    const parts = measure.ofSlices ? measuredParts(target) : [target];
    if (parts.length === 1) return own(parts[0] ?? target);
    const readers = parts.map(own);
    return (from, to) => {
      const summaries = readers.map((read) => read(from, to));
      // The slices need not have peaked together, so the min and max are bounds.
      const total = (field: 'mean' | 'min' | 'max') =>
        combineSlices(parts, (_, n) => summaries[n]?.[field], measure.ofSlices);
      const weight = Math.min(...summaries.map((summary) => summary.weight));
      return { mean: total('mean'), min: total('min'), max: total('max'), weight };
    };
  }

  /** A GPU that is lost may no longer say which one it is. */
  #withIdentities(frame: Frame): Frame {
    const isNameless = ({ uuid, status }: Device) => uuid === null && status !== 'ok';
    if (!frame.devices.some(isNameless)) return frame;
    const devices = frame.devices.map((device) => {
      const before = this.frame?.devices.find(({ pciBusId, index }) =>
        pciBusId && device.pciBusId ? pciBusId === device.pciBusId : index === device.index,
      );
      return before && isNameless(device) ? { ...device, uuid: before.uuid } : device;
    });
    return { ...frame, devices };
  }

  #updateWallClock(fromMs: number, offsetMs: number): void {
    if (Math.abs(offsetMs - (this.#offsets.at(-1)?.offsetMs ?? Infinity)) < JUMP_MS) return;
    if (this.#offsets.push({ fromMs, offsetMs }) > MAX_KEPT.jumps) this.#offsets.shift();
  }
}

/** A moment of a timeline. Live, in a replay or in the past, it is what a view is of. */
export interface Cursor {
  timeline: Timeline;
  atMs: number;
}

/** The past of every host that frames have come from, whatever their source. */
export class History {
  readonly hosts = new Map<string, Timeline>();
  #options: TimelineOptions;

  constructor(options: TimelineOptions = {}) {
    this.#options = options;
  }

  /** Each host's latest moment. */
  get cursors(): Cursor[] {
    return [...this.hosts.values()].map((timeline) => ({ timeline, atMs: timeline.endMs }));
  }

  getTimeline(host: string): Timeline {
    const timeline = this.hosts.get(host) ?? new Timeline(this.#options);
    this.hosts.set(host, timeline);
    return timeline;
  }

  add(frame: Frame, host = frame.host): Timeline {
    const timeline = this.getTimeline(host);
    timeline.add(frame);
    return timeline;
  }

  /** Keeps more or less of every host's past from now on. */
  retier(tiersFor: (lengthMs: number) => Tiers): void {
    this.#options = { ...this.#options, tiers: tiersFor(0) };
    for (const timeline of this.hosts.values()) timeline.retier(tiersFor(timeline.endMs));
  }
}
