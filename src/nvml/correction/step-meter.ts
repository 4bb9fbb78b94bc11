import { clamp } from '../../base/numbers.ts';
import { SLOW_STEP_MS } from '../../base/schedule.ts';
import { Scale } from './scale.ts';
import { countToPause } from './steady-load.ts';
import { LATCH_MS, SLOWEST_LATCH } from './step.ts';

/** What is known when a sample has been taken. */
interface Observation {
  /** Host time since the sample before. */
  elapsedMs: number;
  /** The SM clock as the driver reports it: rounded, and for a slightly different moment. */
  readingMhz: number;
  /** SM_UTIL from the sample before to this one. */
  step: number;
  isCool: boolean;
  /** SM_UTIL from the anchor, an older sample, to the sample before. */
  before: number;
  /** SM_UTIL from the anchor to this sample. */
  after: number;
  /** Cycles from the anchor to the sample before, in the meter's units. */
  anchorCycles: number;
  /** Samples were skipped since the one before, while the clock reading held still. */
  isAfterRest: boolean;
  /** For a slow step: the level of the steady load, and whether the step has left it. */
  slow: { clock: number; activity: number; hasChanged: boolean } | undefined;
}

type Measurement =
  | { kind: 'step'; latches: number; cycles: number; isGuess: boolean }
  /** The counters have not moved, so the driver's zeros are false. */
  | { kind: 'repeat' }
  /** The answers contradict each other: the counters were reset. */
  | { kind: 'broken' };

/**
 * Nearer than this, relatively, a step cannot be told from the span before it. The driver's ratios
 * are exact to a double, and every step that is guessed lets the unit of cycles drift.
 */
const INDISTINCT = 1e-8;
/** Points by which SM_UTIL since the anchor must move to prove a reset and not noise. */
const RESET_JUMP = 0.5;
/** How far the latches seen may run ahead of the host's clock, or behind it. */
const LATCH_SLACK = 1.5;
/** Owed time fades by this each latch, because the driver's timer slips against ours now and then. */
const FADE = 0.9;
/** Where a moving clock allows either count, a stall more often lost time than doubled it. */
const DOUBT_OF_MORE = 0.1;
/** The weight of the host's time, against that of a steady clock, in the length of a slow step. */
const TRUST_IN_TIME = 0.3;
/** A reading that rises by more than this factor in one step is that of a card that wakes. */
const WAKING = 1.5;
/** A guessed span may be off by a latch, and by as much as the reading moved. These shares matter. */
const SHAKY = { latch: 1 / 15, swing: 0.02 };

/**
 * Recovers the length of each step, in latches and in SM cycles, from ratios alone.
 *
 * SM_UTIL since the anchor is the cycle-weighted mean of the span before and the new step, so
 * the three ratios give the step's share of the cycles. That fixes cycles up to one common
 * factor, `scale`, which the clock readings supply.
 */
export class StepMeter {
  readonly scale: Scale;
  #idleSwingMhz = 0;
  #owedLatches = 0;
  #last: { cyclesPerLatch: number; readingMhz: number } | undefined;

  constructor(isSlice: boolean) {
    this.scale = new Scale(isSlice);
  }

  measure(seen: Observation): Measurement {
    const { step, before, after, anchorCycles, readingMhz, isCool, isAfterRest, slow } = seen;
    // A rest's old debt fades first, which keeps whole any that a late latch at its end leaves.
    if (isAfterRest) this.#owedLatches *= FADE ** (seen.elapsedMs / LATCH_MS);
    this.#owedLatches += seen.elapsedMs / LATCH_MS;
    if (step === 0 && after > 0 && after === before) return { kind: 'repeat' };
    // With no activity since the anchor a false zero looks true, and only the time can tell.
    if (after === 0 && before === 0 && this.#owedLatches < 0.5) return { kind: 'repeat' };

    const recovered = (anchorCycles * (after - before)) / (step - after);
    const isPossible = recovered > 0 && this.#couldHold(recovered, readingMhz);
    if (!isPossible && anchorCycles > 0 && Math.abs(after - before) > RESET_JUMP) {
      return { kind: 'broken' };
    }

    const isRecovered = isPossible && Math.abs(step - after) > INDISTINCT * Math.max(step, after);
    // The cycles of a span with no activity were only guessed, so they cannot count latches.
    let latches = this.#latchesByTime;
    if (isRecovered && before > 0) {
      if (slow) latches = this.#countSlowStep(recovered, seen, slow);
      else if (isAfterRest) latches = this.#countAfterRest(recovered, readingMhz);
      else latches = this.#countLatches(recovered, readingMhz);
    }
    // A reading runs about a latch ahead of the counters, so the one before fits this step.
    const likelyMhz = this.#last?.readingMhz ?? readingMhz;
    const cycles = isRecovered ? recovered : latches * this.scale.guess(likelyMhz, isCool);
    if (before === 0) this.#doubtGuesses(seen);
    this.#owedLatches = (isAfterRest ? 1 : FADE) * (this.#owedLatches - latches);
    // A waking card is already far above the reading before, which would pull the scale down.
    const boundMhz = readingMhz > WAKING * likelyMhz ? (readingMhz + likelyMhz) / 2 : likelyMhz;
    if (!isAfterRest && !slow?.hasChanged)
      this.scale.update({ cycles: cycles / latches, readingMhz: boundMhz, isCool });
    this.#last = { cyclesPerLatch: cycles / latches, readingMhz };
    return { kind: 'step', latches, cycles, isGuess: !isRecovered };
  }

  /** The cycles of a latch at the last clock reading. */
  get lastClock(): number {
    return (this.#last?.readingMhz ?? NaN) / this.scale.mhzPerCycle;
  }

  get #latchesByTime(): number {
    return Math.max(1, Math.round(this.#owedLatches));
  }

  /** Cycles count a rest's latches, of which the last may be slow. A risen clock adds too many. */
  #countAfterRest(cycles: number, readingMhz: number): number {
    const hasRisen = readingMhz > (this.#last?.readingMhz ?? 0);
    const max = hasRisen ? this.#latchesByTime : Math.floor(this.#owedLatches + LATCH_SLACK);
    return clamp(Math.ceil(cycles / this.lastClock - SLOWEST_LATCH), 1, max);
  }

  /** The host's time may be a latch off, as a sample falls before or after a refresh. */
  #countSlowStep(
    cycles: number,
    { readingMhz, step }: Observation,
    slow: NonNullable<Observation['slow']>,
  ) {
    const endClock = slow.hasChanged ? readingMhz / this.scale.mhzPerCycle : slow.clock;
    const [a, b, owed] = [cycles / slow.clock, cycles / endClock, this.#owedLatches];
    const byClock =
      step < slow.activity
        ? countToPause(cycles, step, slow, endClock)
        : clamp(owed, Math.min(a, b), Math.max(a, b));
    const latches = Math.round(byClock + TRUST_IN_TIME * (owed - byClock));
    return Math.max(
      1,
      clamp(latches, Math.ceil(owed - LATCH_SLACK), Math.floor(owed + LATCH_SLACK)),
    );
  }

  /** Generous, because the clock may have been far higher between two readings. */
  #couldHold(cycles: number, readingMhz: number): boolean {
    const fastest = 20 * Math.max(readingMhz, this.#last?.readingMhz ?? 0);
    return (
      cycles * this.scale.mhzPerCycle <=
      fastest * (Math.max(0, this.#owedLatches) + 2 * LATCH_SLACK)
    );
  }

  /** The count that best agrees with both the clocks around the step and the host's time. */
  #countLatches(cycles: number, readingMhz: number): number {
    const last = this.#last;
    const around = last
      ? [readingMhz, last.readingMhz, last.cyclesPerLatch * this.scale.mhzPerCycle]
      : [readingMhz];
    const doubt = (latches: number) => {
      const clock = (cycles * this.scale.mhzPerCycle) / latches;
      const offClock = Math.log2(clock / clamp(clock, Math.min(...around), Math.max(...around)));
      const offTime = (latches - this.#owedLatches) / (2 * LATCH_SLACK);
      // A clock sags below its reading far more readily than it outruns it.
      return (offClock > 0 ? 2 : 1) * offClock ** 2 + offTime ** 2 + DOUBT_OF_MORE * latches;
    };
    let best = Math.max(1, Math.ceil(this.#owedLatches - LATCH_SLACK - 1));
    while (best <= this.#owedLatches + LATCH_SLACK && doubt(best + 1) < doubt(best)) best++;
    return best;
  }

  /** Work is measured against the idle span before it, whose cycles could only be guessed. */
  #doubtGuesses({ after, anchorCycles, readingMhz, slow }: Observation): void {
    // The reading may have moved at any time since the last.
    const latches = slow ? SLOW_STEP_MS / LATCH_MS : 1;
    this.#idleSwingMhz += latches * Math.abs(readingMhz - (this.#last?.readingMhz ?? readingMhz));
    const spanMhz = anchorCycles * this.scale.mhzPerCycle;
    const isShaky =
      after > 0 &&
      (this.#idleSwingMhz > SHAKY.swing * spanMhz || this.lastClock > SHAKY.latch * anchorCycles);
    if (isShaky || !this.scale.canTrust({ readingMhz, isCool: true })) this.scale.forget();
    if (after > 0) this.#idleSwingMhz = 0;
  }
}
