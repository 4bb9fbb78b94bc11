import { isHeld } from '../model/job.ts';
import type { Measure } from '../model/metrics.ts';
import { BY_WINDOW } from '../model/metrics/metric.ts';
import { mapReading, valueOf } from '../model/reading.ts';
import { THROTTLE_REASONS, type ThrottleReason } from '../model/throttle.ts';

export const HELD: Measure = { read: (target) => Number(isHeld(target)), weigh: BY_WINDOW };

/** Watts by the energy counter, which misses nothing between readings; or else the reading. */
export const MEAN_POWER: Measure = {
  weigh: BY_WINDOW,
  read({ device }, window) {
    const [now, before] = [device, window?.before?.device].map((at) => valueOf(at?.energyJoules));
    const joules = (now ?? NaN) - (before ?? NaN);
    // The counter starts again when the driver does.
    return window && joules >= 0 ? (1000 * joules) / window.frame.durationMs : device.powerWatts;
  },
};

/** For each reason, 1 while the driver flags it. */
export const FLAGGED = new Map(
  (Object.keys(THROTTLE_REASONS) as ThrottleReason[]).map((reason): [ThrottleReason, Measure] => [
    reason,
    {
      read: ({ device }) =>
        mapReading(device.throttleReasons, (all) => Number(all.includes(reason))),
      weigh: BY_WINDOW,
      isMinor: true,
    },
  ]),
);

/** What a timeline keeps for the verdicts, and users do not ask for by name. */
export const STATES = [HELD, MEAN_POWER, ...FLAGGED.values()];
