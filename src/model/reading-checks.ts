// What a GPU's readings say of each other: which cannot be true, and the clock that it really reaches.
import type { Device, Frame } from './frame.ts';
import { busyMhz } from './metrics/speed.ts';
import { isKnown, valueOf } from './reading.ts';
import { isMaxClock } from './throttle.ts';

/** No card draws this many times its power limit. */
const MAX_OF_POWER_LIMIT = 2;
/** An energy counter may differ from the readings of power by this share, and by what they can miss. */
const ENERGY_TOLERANCE = 0.2;
/** A reading of power is a mean of up to a second, and the counter moves in steps. */
const LAG_S = { reading: 1.5, counter: 0.3 };
/** A cached reading of the counter is younger than this. */
const STUCK_FROM_S = 6;

/** Compares an energy counter with the readings of power. Once it is wrong, it stays so. */
class EnergyCheck {
  isWrong = false;
  #last: number | undefined;
  #countedJoules = 0;
  #readJoules = 0;
  #stillS = 0;
  readonly #watts = { min: Infinity, max: 0 };

  add(joules: number | undefined, watts: number | undefined, seconds: number): void {
    const gain = (joules ?? NaN) - (this.#last ?? NaN);
    this.#last = joules;
    // The counter starts again when the driver does.
    if (!(gain >= 0) || !watts) return;
    const range = this.#watts;
    [range.min, range.max] = [Math.min(range.min, watts), Math.max(range.max, watts)];
    this.#countedJoules += gain;
    this.#readJoules += watts * seconds;
    this.#stillS = gain > 0 ? 0 : this.#stillS + seconds;
    const missed =
      (range.max - range.min) * Math.max(seconds, LAG_S.reading) + range.max * LAG_S.counter;
    const isOff =
      Math.abs(this.#countedJoules - this.#readJoules) >
      ENERGY_TOLERANCE * this.#readJoules + missed;
    this.isWrong ||= gain > 0 ? isOff : this.#stillS >= STUCK_FROM_S;
  }

  /** A gap has energy, and no readings. */
  skip(): void {
    this.#last = undefined;
  }
}

function findTopClock(device: Device, before = 0): number {
  const readings = [
    valueOf(device.smClockMhz) ?? 0,
    ...device.clockPoints.map(({ smClockMhz }) => smClockMhz),
  ];
  const isFree = valueOf(device.throttleReasons)?.length === 0;
  return Math.max(
    before,
    device.topSmClockMhz ?? 0,
    readings.some((mhz) => isMaxClock(device, mhz)) ? (valueOf(device.maxSmClockMhz) ?? 0) : 0,
    isFree && busyMhz({ device }) ? Math.max(...readings) : 0,
  );
}

/** For one host's frames, in order. To check a frame again changes nothing. */
export class ReadingChecks {
  readonly #gpus = new Map<string | number, { topMhz: number; energy: EnergyCheck }>();
  #sequence = NaN;

  check(frame: Frame): Frame {
    const isAfterGap = frame.sequence !== this.#sequence + 1;
    this.#sequence = frame.sequence;
    return {
      ...frame,
      devices: frame.devices.map((device) => this.#check(device, frame, isAfterGap)),
    };
  }

  #check(given: Device, { durationMs }: Frame, isAfterGap: boolean): Device {
    const key = given.uuid ?? given.index;
    const state = this.#gpus.get(key) ?? { topMhz: 0, energy: new EnergyCheck() };
    this.#gpus.set(key, state);
    const device = Object.assign({}, given);

    const limitWatts = valueOf(device.powerLimitWatts);
    if (limitWatts && Number(device.powerWatts) > MAX_OF_POWER_LIMIT * limitWatts)
      device.powerWatts = 'failed';
    // A sensor that is not there reads 0.
    if (device.temperatureCelsius === 0) device.temperatureCelsius = 'unsupported';
    if (device.memoryTemperatureCelsius === 0) device.memoryTemperatureCelsius = 'unsupported';

    if (isAfterGap) state.energy.skip();
    state.energy.add(valueOf(device.energyJoules), valueOf(device.powerWatts), durationMs / 1000);
    if (state.energy.isWrong && isKnown(device.energyJoules)) device.energyJoules = 'failed';

    state.topMhz = findTopClock(device, state.topMhz);
    if (state.topMhz > 0) device.topSmClockMhz = state.topMhz;
    return device;
  }
}
