import { clamp } from '../../base/numbers.ts';
import { LATCH_MS, measureActivity, SLOWEST_LATCH, type Step } from './step.ts';

/** A card rests after this long idle at one clock. A job's own pauses are mostly shorter. */
const RESTS_AFTER_MS = 5000;
/** It is still sampled this often, for work too short to show in any other reading. */
const LONGEST_WAIT_MS = 1000;
/** Within this share of the resting clock, a whole step ran at one clock. */
const STILL = 0.01;

/** Tells when an idle card at a still clock can go without a sample. */
export class IdleBackoff {
  #idleMs = 0;
  #readingMhz: number | undefined;

  /** Takes note of a step, and of the clock reading at its end. */
  update(step: Step, readingMhz: number): void {
    const isStill = measureActivity(step) === 0 && readingMhz === this.#readingMhz;
    this.#idleMs = isStill ? this.#idleMs + step.latches * LATCH_MS : 0;
    this.#readingMhz = readingMhz;
  }

  allowsWait(sinceSampleMs: number, readingMhz: number | undefined): boolean {
    return (
      this.#idleMs >= RESTS_AFTER_MS &&
      readingMhz === this.#readingMhz &&
      sinceSampleMs < LONGEST_WAIT_MS - LATCH_MS / 2
    );
  }
}

/**
 * Cuts a step that began with a rest into its idle latches, and the end that holds any work.
 *
 * Left whole, it would be weighted by cycles within. The rest ended at the first sign of change,
 * so the work and any other clock are put as late as they fit.
 */
export function splitRest(step: Step, restedLatches: number, restClock: number): Step[] {
  const { readingMhz } = step;
  const cycles = step.clock * step.latches;
  const clock = Math.abs(step.clock / restClock - 1) < STILL ? step.clock : restClock;
  const idleCycles = cycles * (1 - measureActivity(step) / 100);
  const fitting = Math.floor(Math.min(idleCycles / clock + STILL, cycles / clock - SLOWEST_LATCH));
  // The reading runs a latch ahead, so it vouches for one more than were skipped.
  const idle = clamp(Math.min(restedLatches + 1, fitting), 0, step.latches - 1);

  const [latches, endCycles] = [step.latches - idle, cycles - idle * clock];
  const ratios = step.ratios.map((ratio) => (ratio * cycles) / endCycles);
  const rested = Array.from({ length: idle }, (_, n) => ({
    endMs: step.endMs - (step.latches - 1 - n) * LATCH_MS,
    latches: 1,
    clock,
    readingMhz,
    ratios: ratios.map(() => 0),
  }));
  return [
    ...rested,
    { endMs: step.endMs, latches, clock: endCycles / latches, readingMhz, ratios },
  ];
}
