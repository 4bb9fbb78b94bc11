import { joined } from '../../base/joined.ts';
import { SLOW_STEP_MS } from '../../base/schedule.ts';
import type { Gpm } from '../../model/frame.ts';
import { GPM_METRICS, SM_METRICS, type GpmMetric } from '../../model/gpm-metrics.ts';
import { isKnown, mapReading, valueOf, type Reading, type Reason } from '../../model/reading.ts';
import { splitRest } from './idle-backoff.ts';
import { beginRun, type Run } from './run.ts';
import { splitChange } from './steady-load.ts';
import { isCool, LATCH_MS, type Step } from './step.ts';
import { WaitFinder } from './waits.ts';
import { correctWindow, type Window } from './window.ts';

/** A GPU's or a slice's counters. Samples are opaque: only ratios between two can be had. */
export interface Counters<Sample extends object> {
  sample(): Reading<Sample>;
  /** One reading for each metric. */
  evaluate(older: Sample, newer: Sample, metrics: readonly GpmMetric[]): Reading[];
  /** Those that the card has, by name. Some are expensive, so this is for whole windows. */
  evaluateAll(older: Sample, newer: Sample, metrics: readonly GpmMetric[]): Gpm['raw'];
  free(sample: Sample): void;
}

/** A window whose figures have yet to be asked for. */
interface Ended<Sample> {
  start: Sample;
  end: Sample;
  window: Omit<Window, 'raw' | 'maxMhz'>;
}

/** The older an anchor, the less likely that a step looks just like the span since it. */
const ANCHOR_AGE_MS = 40_000;
/** The correction needs only ratios of cycles, so any clock will do where none can be read. */
const NOMINAL_MHZ = 1000;
/** A longer step than this is no fast one that came late. */
const SLOW_FROM_MS = 2.5 * LATCH_MS;
const READINGS_KEPT = 1000 / LATCH_MS;
const SM_UTIL = SM_METRICS.slice(0, 1);

/** Samples one set of counters about once a latch, and gives each window's figures. */
export class GpmTracker<Sample extends object> {
  readonly #waits = new WaitFinder();
  readonly #counters: Counters<Sample>;
  readonly #isSlice: boolean;
  readonly #held = new Set<Sample>();
  #run: Run<Sample> | undefined;
  #ended: Reading<Ended<Sample>> = 'not-collected';
  #readingMhz: number | undefined;
  #maxMhz: number | undefined;
  /** Why the present window has no figures, if part of it is missing. */
  #flaw: Reason | undefined;
  /** Why the last step has no sample. */
  #missed: Reason | undefined;

  /**
   * Whether the last sample fell so near a refresh that a step of one latch's length held none,
   * or two. Two latches read as one are weighted by cycles again, so sampling should move away.
   */
  #isOnEdge = false;

  /** Whether a steady load is sampled slowly. */
  isAdaptive = false;

  constructor(counters: Counters<Sample>, isSlice = false) {
    this.#isSlice = isSlice;
    this.#counters = counters;
  }

  /** Undefined while there are no samples. */
  get isSteady(): boolean | undefined {
    return this.#run && this.isAdaptive && !this.#missed && this.#run.load.isSteady;
  }

  /** How long to wait for the next step. */
  get waitMs(): number {
    if (this.isSteady && !this.#run?.load.needsRecheck) return SLOW_STEP_MS;
    return this.#isOnEdge ? LATCH_MS / 2 : LATCH_MS;
  }

  /** `mayWait` is asked where the card seems to rest, and must say no at the end of a window. */
  step(nowMs: number, clockMhz: number | undefined, mayWait: () => boolean): void {
    const run = this.#run;
    // A window that a change cuts short ends just after the step that showed it.
    if (this.isAdaptive && run && nowMs - run.lastMs < LATCH_MS / 4) return;
    this.#readingMhz = clockMhz ?? this.#readingMhz;
    const readingMhz = this.#readingMhz ?? NOMINAL_MHZ;
    this.#isOnEdge = false;
    if (this.isSteady) {
      if (run?.load.isStillAsleep(clockMhz) && mayWait()) return;
    } else if (run?.rest.allowsWait(nowMs - run.lastMs, clockMhz) && mayWait()) {
      run.restedMs = nowMs - run.lastMs;
      return;
    }
    const sample = this.#counters.sample();
    if (!isKnown(sample)) {
      // The next sample covers this step too, unless the window ends first.
      this.#missed = sample;
      return;
    }
    this.#missed = undefined;
    this.#held.add(sample);
    const flaw = run ? this.#advance(run, sample, nowMs, readingMhz) : 'not-collected';
    if (flaw) {
      this.#flaw = flaw;
      this.#run = beginRun(sample, nowMs, readingMhz, this.#isSlice);
    }
    this.#freeUnused();
  }

  /** Ends the window at the last step, and starts the next one there. */
  endWindow(): void {
    const flaw = this.#missed ?? this.#flaw;
    if (this.#missed) this.restart();
    const run = this.#run;
    this.#ended = flaw ?? (run?.steps.length ? this.#buildWindow(run) : 'not-collected');
    if (!run) return;
    Object.assign(run, { start: run.last, startMs: run.lastMs, steps: [], isEstimate: false });
    run.readings = run.readings.slice(-READINGS_KEPT);
    this.#flaw = undefined;
  }

  /** The figures of the window that ended, once. They are expensive, so steps may be taken meanwhile. */
  read(maxMhz: Reading, metrics = GPM_METRICS): Reading<Gpm> {
    this.#maxMhz = valueOf(maxMhz);
    const gpm = mapReading(this.#ended, ({ start, end, window }) =>
      correctWindow(
        joined(window, { maxMhz, raw: this.#counters.evaluateAll(start, end, metrics) }),
      ),
    );
    this.#ended = 'not-collected';
    this.#freeUnused();
    return gpm;
  }

  /** Frees every sample. The next whole window has figures again. */
  restart(): void {
    this.#run = undefined;
    this.#ended = 'not-collected';
    this.#freeUnused();
  }

  #buildWindow(run: Run<Sample>): Ended<Sample> {
    const { mhzPerCycle, isTrusted } = run.meter.scale;
    const window = {
      startMs: run.startMs,
      steps: run.steps.map(({ step, guessScale }) => ({
        ...step,
        clock: step.clock * (guessScale ?? mhzPerCycle),
      })),
      topMhz: run.readings.reduce((top, mhz) => Math.max(top, mhz), 0),
      isSlice: this.#isSlice,
      isTrusted,
      isEstimate: run.isEstimate,
      hasClock: this.#readingMhz !== undefined,
    };
    return { start: run.start, end: run.last, window };
  }

  /** Adds the step that ends at this sample, or says why the run cannot go on. */
  #advance(
    run: Run<Sample>,
    sample: Sample,
    nowMs: number,
    readingMhz: number,
  ): Reason | undefined {
    const ratios = this.#counters.evaluate(run.last, sample, SM_METRICS);
    const [step = 'failed'] = ratios;
    const after = this.#activity(run.anchor.sample, sample);
    if (!isKnown(step)) return step;
    if (!isKnown(after)) return after;

    if (step > 0 && step === after && run.sinceAnchor === 0) {
      // No cycles lie before this step, so the zeros so far were false.
      run.steps = [];
      run.meter.scale.forget();
      run.anchor.cycles = run.nextAnchor.cycles = 0;
    }
    const [restedLatches, restClock] = [Math.round(run.restedMs / LATCH_MS), run.meter.lastClock];
    const scaleBefore = run.meter.scale.mhzPerCycle;
    const known = ratios.map((ratio) => valueOf(ratio) ?? NaN);
    const isWaiting = this.#waits.isWaiting(known, (metrics) =>
      this.#counters.evaluate(run.last, sample, metrics),
    );
    const [elapsedMs, { load }] = [nowMs - run.lastMs, run];
    const slow =
      this.isAdaptive && load.isSteady && elapsedMs > SLOW_FROM_MS
        ? {
            clock: load.clock,
            activity: load.activity,
            hasChanged: !load.continues(step, elapsedMs / LATCH_MS, readingMhz),
          }
        : undefined;
    const measured = run.meter.measure({
      elapsedMs,
      slow,
      readingMhz,
      step,
      isCool: isCool(known),
      before: run.sinceAnchor,
      after,
      anchorCycles: run.anchor.cycles,
      isAfterRest: restedLatches > 0,
    });
    if (measured.kind === 'broken') return 'not-collected';
    const isOneLatchLong = Math.abs(elapsedMs - LATCH_MS) < LATCH_MS / 4;
    this.#isOnEdge = isOneLatchLong && (measured.kind === 'repeat' || measured.latches > 1);
    Object.assign(run, { last: sample, lastMs: nowMs, restedMs: 0, sinceAnchor: after });
    if (measured.kind === 'repeat') {
      if (slow) load.forget();
      return undefined;
    }

    const { latches, cycles } = measured;
    const whole: Step = {
      endMs: nowMs,
      latches,
      clock: cycles / latches,
      readingMhz: Math.max(readingMhz, run.readings.at(-1) ?? 0),
      ratios: known,
      isWaiting,
    };
    let parts = restedLatches > 0 ? splitRest(whole, restedLatches, restClock) : [whole];
    if (slow?.hasChanged && step > 0) {
      // As hot work begins, the reading dips far under the clock.
      const endMhz =
        load.activity > 0 ? readingMhz : (readingMhz + (this.#maxMhz ?? readingMhz)) / 2;
      parts = splitChange(whole, load, endMhz / run.meter.scale.mhzPerCycle);
      run.isEstimate = true;
    }
    const guessScale = measured.isGuess ? scaleBefore : undefined;
    run.steps.push(...parts.map((part) => ({ step: part, guessScale })));
    run.rest.update(whole, readingMhz);
    load.update(whole, readingMhz);
    run.readings.push(readingMhz);
    for (const anchor of [run.anchor, run.nextAnchor]) anchor.cycles += cycles;
    return nowMs - run.nextAnchor.sinceMs < ANCHOR_AGE_MS ? undefined : this.#reanchor(run);
  }

  #reanchor(run: Run<Sample>): Reason | undefined {
    const sinceAnchor = this.#activity(run.nextAnchor.sample, run.last);
    if (!isKnown(sinceAnchor)) return sinceAnchor;
    run.anchor = run.nextAnchor;
    run.nextAnchor = { sample: run.last, sinceMs: run.lastMs, cycles: 0 };
    run.sinceAnchor = sinceAnchor;
    return undefined;
  }

  #activity(older: Sample, newer: Sample): Reading {
    return this.#counters.evaluate(older, newer, SM_UTIL)[0] ?? 'failed';
  }

  #freeUnused(): void {
    const run = this.#run;
    const used = run ? [run.anchor.sample, run.nextAnchor.sample, run.start, run.last] : [];
    if (isKnown(this.#ended)) used.push(this.#ended.start, this.#ended.end);
    for (const sample of this.#held) {
      if (used.includes(sample)) continue;
      this.#held.delete(sample);
      this.#counters.free(sample);
    }
  }
}
