import { NoGpuError } from '../base/errors.ts';
import type { CollectOptions, DriverDevice, Probe, RuntimePm, Source } from '../model/driver.ts';
import { unknownDevice, type Slice } from '../model/frame.ts';
import { ClockTrail } from '../model/points.ts';
import { valueOf } from '../model/reading.ts';
import type { DeferredDriver } from '../model/vendor.ts';
import { isIntelIntegrated, isSuspended, listBusIds, pciFolder } from '../os/sysfs.ts';
import { discover, formatBusId, IntelCard, nameAndUuid, readDriverVersion } from './card.ts';
import { ZE } from './constants.ts';
import { Counters, FULLEST_SHARE, PowerMeter, readUtilization } from './counter.ts';
import { readDetails, tileFacts } from './details.ts';
import { checkInstalled, loadLevelZero } from './load.ts';
import {
  listProcesses,
  maxClockMhz,
  readClock,
  readFanPercent,
  readMemory,
  readTemperature,
} from './readings.ts';

/** Starting the driver opens every card, so it waits for a discrete one to wake, if there is any. */
export function deferStart(): DeferredDriver | undefined {
  const busIds = [...listBusIds('i915'), ...listBusIds('xe')].sort();
  const integrated = busIds.filter(isIntelIntegrated);
  const discrete = busIds.filter((busId) => !isIntelIntegrated(busId));
  const awaited = discrete.length > 0 ? discrete : integrated;
  const hasWoken = () => !awaited.every((busId) => isSuspended(pciFolder(busId)));
  if (awaited.length === 0 || hasWoken()) return undefined;
  checkInstalled();
  // In the order of Intel's driver.
  const cards = [...discrete, ...integrated].map((pciBusId) => ({ pciBusId, name: null }));
  return { vendor: 'Intel', driverVersion: null, cards, hasWoken };
}

const STEP_MS = 100;

/** One Intel GPU. */
class LevelZeroProbe implements Probe {
  readonly #card: IntelCard;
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

  constructor(card: IntelCard, index: number) {
    this.#card = card;
    this.#index = index;
    this.#power = new PowerMeter(card);
    this.#identity = this.#identify();
  }

  get runtimePm(): RuntimePm | undefined {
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
    this.#trail.update(nowMs, valueOf(smClockMhz), endsWindow);
    return smClockMhz === 'lost' ? 10 * STEP_MS : STEP_MS;
  }

  read(collect: CollectOptions): DriverDevice {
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
      ...this.#power.read(this.#nowMs, collect),
      temperatureCelsius: readTemperature(card, ZE.ZES_TEMP_SENSORS_GPU),
      memoryTemperatureCelsius: readTemperature(card, ZE.ZES_TEMP_SENSORS_MEMORY),
      fanPercent: readFanPercent(card),
      gpm: 'other-vendor',
      slices: this.#readTiles(collect),
      processes,
      ...(collect.details && { details: readDetails(card) }),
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
      pciBusId: formatBusId(card),
    };
  }

  #readTiles({ details }: CollectOptions): Slice[] {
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

/** Intel's GPUs, in Level Zero's order; or a request for a second try, in a new process. */
export function openSource(isSecondTry = false): Source | 'start-over' {
  const started = loadLevelZero(isSecondTry);
  if (started === 'start-over') return started;
  const { ze, hasOwnHandles } = started;
  const cards = discover(ze, hasOwnHandles).map((handles) => new IntelCard(ze, handles));
  const [first] = cards;
  if (!first) throw new NoGpuError('the Intel driver reports no GPU. See what `dmesg` says.');
  return {
    driverVersion: readDriverVersion(first),
    cudaVersion: 'other-vendor',
    deviceCount: cards.length,
    driverFiles: /\/(renderD\d+|dxg)$/,
    open: (index) => new LevelZeroProbe(cards[index] ?? first, index),
  };
}
