import { ClockTrail } from '../model/clock-trail.ts';
import { unknownDevice, type Slice } from '../model/frame.ts';
import { valueOf } from '../model/reading.ts';
import type { DriverDevice, Extras, Probe, Sleeper } from '../model/driver.ts';
import { pciFolder } from '../os/sysfs.ts';
import type { Card } from './card.ts';
import { maxClockMhz, readClock } from './clocks.ts';
import { ZE } from './constants.ts';
import { Counters } from './counter.ts';
import { readDetails, tileFacts } from './details.ts';
import { FULLEST_SHARE, readUtilization } from './engines.ts';
import { busIdOf, nameAndUuid } from './identity.ts';
import { readMemory } from './memory.ts';
import { PowerMeter } from './power.ts';
import { listProcesses } from './processes.ts';
import { readFanPercent, readTemperature } from './sensors.ts';

const STEP_MS = 100;

/** One Intel GPU. */
export class LevelZeroProbe implements Probe {
  readonly #card: Card;
  readonly #index: number;
  readonly #engines = new Counters(FULLEST_SHARE);
  readonly #power: PowerMeter;
  #clock: ReturnType<typeof readClock> = {
    smClockMhz: 'not-collected',
    throttleReasons: 'not-collected',
  };
  readonly #trail = new ClockTrail();
  #nowMs = 0;
  #identity;

  constructor(card: Card, index: number) {
    this.#card = card;
    this.#index = index;
    this.#power = new PowerMeter(card);
    this.#identity = this.#identify();
  }

  get sleeper(): Sleeper | undefined {
    const identity = { ...this.#identity, status: 'ok' } as const;
    if (identity.pciBusId === null) return undefined;
    return {
      folder: pciFolder(identity.pciBusId),
      isKeptAwakeByJobs: false,
      unread: () => ({ ...unknownDevice(identity, 'not-collected'), gpm: 'other-vendor' }),
    };
  }

  step(nowMs: number, endsWindow: boolean): number {
    this.#nowMs = nowMs;
    this.#clock = readClock(this.#card);
    const { smClockMhz } = this.#clock;
    this.#trail.follow(nowMs, valueOf(smClockMhz), endsWindow);
    return smClockMhz === 'lost' ? 10 * STEP_MS : STEP_MS;
  }

  read(extras: Extras): DriverDevice {
    const card = this.#card;
    const identity = (this.#identity = this.#identify());
    const processes = listProcesses(card);
    if (processes === 'lost' || this.#clock.smClockMhz === 'lost') {
      this.restart();
      return unknownDevice({ ...identity, status: 'lost' }, 'lost');
    }
    return {
      ...unknownDevice({ ...identity, status: 'ok' }, 'unsupported'),
      utilizationPercent: readUtilization(card, this.#engines, this.#nowMs),
      memory: readMemory(card),
      ...this.#clock,
      maxSmClockMhz: maxClockMhz(card),
      memoryClockMhz: readClock(card, ZE.ZES_FREQ_DOMAIN_MEMORY).smClockMhz,
      clockPoints: this.#trail.window.clockPoints,
      ...this.#power.read(this.#nowMs, extras),
      temperatureCelsius: readTemperature(card, ZE.ZES_TEMP_SENSORS_GPU),
      memoryTemperatureCelsius: readTemperature(card, ZE.ZES_TEMP_SENSORS_MEMORY),
      fanPercent: readFanPercent(card),
      gpm: 'other-vendor',
      slices: this.#readTiles(extras),
      processes,
      ...(extras.details && { details: readDetails(card) }),
    };
  }

  restart(): void {
    this.#engines.restart();
    this.#power.restart();
  }

  #identify() {
    const card = this.#card;
    return {
      index: this.#index,
      vendor: 'Intel',
      ...nameAndUuid(card.identity),
      pciBusId: busIdOf(card),
    };
  }

  #readTiles({ details }: Extras): Slice[] {
    return this.#card.tiles.map((core, tile) => ({
      gpuInstanceId: tile,
      computeInstanceId: null,
      ...nameAndUuid(core),
      profile: `tile ${tile}`,
      smCount: 'other-vendor',
      memory: readMemory(this.#card, tile),
      gpm: 'other-vendor',
      ...(details && { facts: tileFacts(this.#card, core, tile) }),
    }));
  }
}
