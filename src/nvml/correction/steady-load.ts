import { clamp } from '../../base/numbers.ts';
import { ASLEEP_MHZ, LATCH_MS, measureActivity, SLOWEST_LATCH, type Step } from './step.ts';

/** A load is steady after so many latches at one level. */
const STEADY_LATCHES = 30;
/** The level is the mean of about so many latches. */
const LEVEL_LATCHES = 20;
/** The share by which one latch may differ from the level. A mean of n gets 1/√n of it. */
const LATCH_TOLERANCE = 0.08;
/** The share by which the clock of a slow step may differ. That of a hot card wanders by a few percent. */
const CLOCK_TOLERANCE = 0.15;
/** A lighter load could begin to swing around the same mean, so it is sampled fast now and then. */
const RECHECK = { belowPercent: 80, everyLatches: 600, forLatches: 10 };
/** Two clocks that differ by this factor tell how long each lasted. */
const APART = 1.08;

/** Keeps a whole number of latches whole. */
const ROUNDING = 1e-6;

/** Follows the level of a load, and tells when a sample a second is enough for it. */
export class SteadyLoad {
  activity = 0;
  /** In the meter's units. */
  clock = 0;
  #readingMhz: number | undefined;
  #latches = 0;

  get isSteady(): boolean {
    return this.#latches >= STEADY_LATCHES;
  }

  get needsRecheck(): boolean {
    const { belowPercent, everyLatches, forLatches } = RECHECK;
    const isLight = this.activity > 0 && this.activity < belowPercent;
    return isLight && this.#latches % everyLatches >= everyLatches - 2 * forLatches;
  }

  /** A job wakes such a card, so its clock reading is all that needs watching. */
  isStillAsleep(readingMhz: number | undefined): boolean {
    return (
      this.activity === 0 && readingMhz === this.#readingMhz && Number(readingMhz) < ASLEEP_MHZ
    );
  }

  /** Whether a step continues the load. On an idle card, a new clock is the first sign of a job. */
  continues(activity: number, latches: number, readingMhz: number): boolean {
    if (this.activity === 0) return activity === 0 && readingMhz === this.#readingMhz;
    const tolerance = LATCH_TOLERANCE / Math.sqrt(clamp(latches, 1, 10));
    return Math.abs(activity / this.activity - 1) <= tolerance;
  }

  update(step: Step, readingMhz: number): void {
    const activity = measureActivity(step);
    const hasClockMoved =
      step.latches > 2 && Math.abs(step.clock / this.clock - 1) > CLOCK_TOLERANCE;
    const isSame = this.continues(activity, step.latches, readingMhz) && !hasClockMoved;
    // A long step that holds a change shows nothing of what came after it.
    this.#latches = isSame ? this.#latches + step.latches : 1;
    const weight = Math.min(1, step.latches / Math.min(this.#latches, LEVEL_LATCHES));
    this.activity = weight * activity + (1 - weight) * this.activity;
    this.clock = weight * step.clock + (1 - weight) * this.clock;
    this.#readingMhz = readingMhz;
  }

  forget(): void {
    this.#latches = 0;
  }
}

type Level = Pick<SteadyLoad, 'activity' | 'clock'>;

/** The latches of a slow step, if its load went on for as long as its work allows and then paused. */
export function countToPause(cycles: number, activity: number, before: Level, endClock: number) {
  const busyCycles = (cycles * activity) / before.activity;
  return busyCycles / before.clock + (cycles - busyCycles) / endClock;
}

/** For how many latches of a step the old load went on: as many as its cycles and its work allow. */
function countOldLatches(step: Step, before: Level, endClock: number): number {
  const [cycles, activity] = [step.clock * step.latches, measureActivity(step)];
  const byClock =
    endClock > APART * before.clock
      ? Math.round((endClock * step.latches - cycles) / (endClock - before.clock))
      : undefined;
  const share = cycles / before.clock;
  // With more work at much the same clock, nothing tells when it began.
  if (activity >= before.activity)
    return Math.min(byClock ?? 0, (share * (100 - activity)) / (100 - before.activity));
  const byWork = (share * activity) / before.activity;
  // Where the clock rose well before the work ran out, lighter work followed.
  return byClock !== undefined && byClock >= 0 && byClock < byWork - 1 ? byClock : byWork;
}

/**
 * Cuts a slow step that holds work, and the end of a steady load, by its total and active cycles.
 * Left whole, it would be weighted by cycles within. `endClock` is the clock after the change.
 */
export function splitChange(step: Step, before: Level, endClock: number): Step[] {
  const cycles = step.clock * step.latches;
  const work = cycles * measureActivity(step);
  const latchWork = before.clock * before.activity;
  const most = Math.min(step.latches - 1, cycles / before.clock - SLOWEST_LATCH);
  const old = Math.max(
    0,
    Math.floor(Math.min(most, (countOldLatches(step, before, endClock) || 0) + ROUNDING)),
  );

  const [leftWork, leftCycles] = [Math.max(0, work - old * latchWork), cycles - old * before.clock];
  const [left, lastShare] = [step.latches - old, leftWork / latchWork];
  const parts = [{ latches: old, clock: before.clock, work: old * latchWork }];
  const idleClock = (leftCycles - lastShare * before.clock) / (left - lastShare);
  // Less than a latch of the old load is its last, and no trickle through the rest of the step.
  if (lastShare < 1 && idleClock > 0) {
    const clock = lastShare * before.clock + (1 - lastShare) * idleClock;
    parts.push({ latches: 1, clock, work: leftWork });
    parts.push({ latches: left - 1, clock: idleClock, work: 0 });
  } else parts.push({ latches: left, clock: leftCycles / left, work: leftWork });

  let endMs = step.endMs - step.latches * LATCH_MS;
  return parts
    .filter(({ latches }) => latches > 0)
    .map((part) => ({
      endMs: (endMs += part.latches * LATCH_MS),
      latches: part.latches,
      clock: part.clock,
      readingMhz: step.readingMhz,
      ratios: step.ratios.map(
        (ratio) => (ratio * cycles * (part.work / work)) / (part.clock * part.latches),
      ),
    }));
}
