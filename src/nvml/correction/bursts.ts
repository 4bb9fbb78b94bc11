import { clamp, sumBy } from '../../base/numbers.ts';
import { isCool, meanByCycles, meanByTime, measureActivity, type Step } from './step.ts';

/** Under this share of its top clock a card is asleep, or waking, and not throttled. */
const AWAKE = 0.6;
/** Over this share of the clock of its gaps, a step has lost too little to measure. */
const AT_TOP = 0.995;
/** Within one latch, no card was seen to slow to under this share of the clock of its gaps. */
const SLOWEST_BURST = 0.7;
/** The clock that GRAPHICS_UTIL counts runs at about half speed while the card sleeps. */
const ASLEEP_WEIGHT = 0.5;
/** Activity, in points, that is no work at all. */
const NOISE = 1;
/** Points by which cycles may favour the busy steps before they count as the faster ones. */
const FAVOUR = 0.05;
/** Neighbours whose activity is within this share of each other are running the same load. */
const ALIKE = 0.02;

const latchesIn = (steps: readonly Step[]) => sumBy(steps, (step) => step.latches);

/** Shares the busy time out among the steps by their activity, and gives none more than it lasted. */
function busyShares(steps: readonly Step[], busyLatches: number): number[] {
  let [busyLeft, workLeft] = [
    busyLatches,
    sumBy(steps, (step) => step.latches * measureActivity(step)),
  ];
  for (const step of steps.toSorted((a, b) => measureActivity(b) - measureActivity(a))) {
    if (measureActivity(step) * busyLeft <= workLeft) break;
    busyLeft -= step.latches;
    workLeft -= step.latches * measureActivity(step);
  }
  const fullActivity = Math.max(0, workLeft / busyLeft || 0);
  return steps.map((step) => Math.min(1, measureActivity(step) / fullActivity));
}

/**
 * The factor by which each step understates its activity, because of work shorter than a latch.
 *
 * A hot card runs slowly while busy and fast in the gaps, so within one step the gaps weigh too
 * much. If every lost cycle was lost while busy, then the share of the step that was busy, which
 * comes from the window's GRAPHICS_UTIL, gives the busy clock.
 */
export function burstGains(steps: readonly Step[], graphicsPercent: number, topMhz: number) {
  const none = steps.map(() => 1);
  const awake = steps.filter((step) => step.clock >= AWAKE * topMhz);
  const asleep = steps.filter((step) => step.clock < AWAKE * topMhz);
  if (awake.length === 0 || asleep.some((step) => measureActivity(step) > NOISE)) return none;
  // A card that speeds up for work, as a laptop's does, is the other way round.
  if (meanByCycles(awake, measureActivity) > meanByTime(awake, measureActivity) + FAVOUR)
    return none;

  const busyLatches =
    (graphicsPercent / 100) * (latchesIn(awake) + ASLEEP_WEIGHT * latchesIn(asleep));
  const shares = busyShares(steps, busyLatches);
  const collect = steps.map((step, index) => {
    const activity = measureActivity(step);
    const around = [steps[index - 1], steps[index + 1]].flatMap((s) =>
      s ? measureActivity(s) : [],
    );
    const isEven = around.some((other) => Math.abs(other - activity) <= ALIKE * activity);
    // The gaps of an even load are too short for the card to speed up past its reading.
    const gapMhz = isEven ? Math.min(topMhz, step.readingMhz) : topMhz;
    if (step.clock >= AT_TOP * gapMhz || isCool(step.ratios)) return 0;
    // A step that holds the edge of a burst was busy for no more than its part of the burst.
    const busy = Math.min(shares[index] ?? 1, isEven ? 1 : activity / Math.max(...around));
    const busyMhz = Math.max(SLOWEST_BURST * gapMhz, gapMhz - (gapMhz - step.clock) / busy);
    return clamp(step.clock / busyMhz, 1, 100 / activity) - 1;
  });

  // The SMs cannot have been active for longer than the GPU was busy.
  const room = 100 * busyLatches - sumBy(steps, (step) => step.latches * measureActivity(step));
  const added = sumBy(
    steps,
    (step, index) => step.latches * measureActivity(step) * (collect[index] ?? 0),
  );
  if (room <= 0 || added === 0) return none;
  return collect.map((extra) => 1 + extra * Math.min(1, room / added));
}
