import { Counter, Gauge, Registry } from 'prom-client';
import { LAST_SECONDS } from '../../history/tiers.ts';
import { Timeline } from '../../history/timeline.ts';
import {
  findJobGpus,
  judgeDevice,
  measureNow,
  NOW_MS,
  summarizeJobs,
  type JobSummary,
} from '../../insight/jobs.ts';
import { KEPT_FOR_VERDICTS } from '../../insight/usage.ts';
import type { Frame, Target } from '../../model/frame.ts';
import { findLongWindowMs } from '../../model/sampler-protocol.ts';
import type { SourceEvent } from '../../sources/source.ts';
import { familiesFor, type Choices } from './families.ts';
import { EventTally, type Family, type Labels } from './family.ts';
import { SmoothCounter } from './smooth-counter.ts';

type Series = [labels: Labels, value: number | SmoothCounter];

interface Kept {
  counter: SmoothCounter;
  seenMs: number;
}

const keys = new WeakMap<Labels, string>();

function toKey(labels: Labels): string {
  const key = keys.get(labels) ?? JSON.stringify(labels);
  keys.set(labels, key);
  return key;
}

/** A counter whose series has been missing from this much measured time is forgotten. */
const FORGET_MS = 10 * 60_000;

export const CONTENT_TYPE = Registry.PROMETHEUS_CONTENT_TYPE;

/** Keeps the series that frames make. A scrape only reads them, so it never waits for a driver. */
export class Exporter {
  /** Why there are no figures now. */
  trouble: string | undefined = 'waiting for the first reading';
  /** They outlive a gap in their series, and the sampler itself. */
  readonly #counters = new Map<Family, Map<string, Kept>>();
  /** The length of all windows so far. It stands still while the driver is down. */
  #measuredMs = 0;
  /** The last window. Only its counters are made at once, and the rest if a scrape comes. */
  #present: { frame: Frame; counted: Map<Family, Series[]>; jobs?: JobSummary[] } | undefined;
  readonly #timeline = new Timeline({
    tiers: LAST_SECONDS,
    metrics: KEPT_FOR_VERDICTS,
    maxGone: 0,
  });
  readonly #families: Family[];
  readonly #tally = new EventTally();
  readonly #lagMs: { rate: number; total: number };

  constructor(choices: Choices & { interval?: number | undefined } = {}) {
    const longestMs = findLongWindowMs('unused', choices.interval);
    // Without dcgm-exporter's names, energy is cached, and may be read in every second window only.
    const energyMs = choices.dcgm ? 0 : 2 * findLongWindowMs('steady', choices.interval);
    this.#lagMs = { rate: longestMs, total: Math.max(longestMs, energyMs) };
    this.#families = familiesFor(choices);
  }

  add(event: SourceEvent, nowMs: number): void {
    if ('trouble' in event) {
      this.trouble = event.trouble;
      this.#present = undefined;
      return;
    }
    this.#timeline.add({
      ...event.frame,
      devices: event.frame.devices.map((gpu) => this.#tally.add(gpu)),
    });
    const { frame = event.frame } = this.#timeline;
    this.#measuredMs += frame.durationMs;
    const counted = this.#families
      .filter(({ kind }) => kind !== 'gauge' && kind !== 'count')
      .map((family) => [family, this.#count(family, frame, nowMs)] as const);
    // A sampler that starts, and dies before it ends a window, has fixed nothing.
    if (frame.durationMs === 0) return;
    this.#present = { frame, counted: new Map(counted) };
    this.trouble = undefined;
  }

  scrape(nowMs: number): Promise<string> {
    const registry = new Registry();
    const registers = [registry];
    const help = '1 while the driver answers, and 0 while it hangs or the sampler is down.';
    new Gauge({ name: 'gpmtop_driver_up', help, registers }).set(Number(!this.trouble));
    if (!this.#present) return registry.metrics();

    const { frame, counted } = this.#present;
    for (const family of this.#families) {
      const { name, help, kind } = family;
      const series: Series[] = counted.get(family) ?? this.#listSamples(family, frame);
      if (series.length === 0) continue;
      const labelNames = [...new Set(series.flatMap(([labels]) => Object.keys(labels)))];
      const metric = new (kind === 'gauge' ? Gauge : Counter)({
        name,
        help,
        labelNames,
        registers,
      });
      for (const [labels, value] of series) {
        metric.inc(labels, typeof value === 'number' ? value : value.valueAt(nowMs));
      }
    }
    return registry.metrics();
  }

  /** As the screen would, and only for a scrape. */
  readonly #judge = (target: Target) => {
    const [timeline, present] = [this.#timeline, this.#present];
    const subject = { timeline, target, fromMs: timeline.endMs - NOW_MS, toMs: timeline.endMs };
    const jobs =
      present &&
      (present.jobs ??= summarizeJobs(
        measureNow({ timeline, atMs: timeline.endMs }, { wantsCauses: false }),
      ));
    return judgeDevice(subject, findJobGpus(jobs ?? [], subject)).verdicts;
  };

  #listSamples({ read }: Family, frame: Frame): [Labels, number][] {
    return frame.devices
      .flatMap((device) => read(device, { frame, tally: this.#tally, judge: this.#judge }))
      .filter((sample): sample is [Labels, number] => Number.isFinite(sample[1]));
  }

  #count(family: Family, frame: Frame, nowMs: number): Series[] {
    const counters = this.#counters.get(family) ?? new Map<string, Kept>();
    this.#counters.set(family, counters);
    const lagMs = this.#lagMs[family.kind === 'rate' ? 'rate' : 'total'];
    const series = this.#listSamples(family, frame).map(([labels, value]): Series => {
      const key = toKey(labels);
      const start = family.kind === 'lifetime' ? value : 0;
      const kept = counters.get(key) ?? { counter: new SmoothCounter(lagMs, start), seenMs: 0 };
      counters.set(key, kept);
      kept.seenMs = this.#measuredMs;
      if (family.kind !== 'rate') kept.counter.update(value, frame.durationMs, nowMs);
      else kept.counter.add((value * frame.durationMs) / 1000, frame.durationMs, nowMs);
      return [labels, kept.counter];
    });
    for (const [key, { seenMs }] of counters.size > series.length ? counters : [])
      if (this.#measuredMs - seenMs > FORGET_MS) counters.delete(key);
    return series;
  }
}
