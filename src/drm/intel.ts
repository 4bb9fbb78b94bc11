import { existsSync } from 'node:fs';
import { clamp, round } from '../base/numbers.ts';
import type { CollectOptions, DriverDevice } from '../model/driver.ts';
import { unknownMemory, type Fact } from '../model/frame.ts';
import { isKnown, mapReading, within, type Reading } from '../model/reading.ts';
import type { ThrottleReason } from '../model/throttle.ts';
import { isIntelIntegrated, listFolder, readText } from '../os/sysfs.ts';
import { findHwmon, type DrmCard, type Reader } from './cards.ts';
import { firstKnown, pcieGeneration, readCelsius, readNumber, toSensors } from './files.ts';

/** Idle time is in whole milliseconds, which is too coarse for a shorter span. */
const SHORTEST_MS = 100;
const MAX_WATTS = 5000;

const CAUSES: [ThrottleReason, string[]][] = [
  ['power-cap', ['pl1', 'pl2', 'pl4', 'vr_tdc']],
  ['thermal', ['thermal', 'ratl', 'vr_thermalert', 'prochot']],
];

const pathsIn = (folder: string, pattern: RegExp) =>
  listFolder(folder)
    .filter((name) => pattern.test(name))
    .map((name) => `${folder}/${name}`);

/** Where each driver keeps the same things. A GT is a tile's render or media half. */
function findFiles({ driver, folder, device }: DrmCard) {
  if (driver === 'xe') {
    const gts = pathsIn(device, /^tile\d+$/).flatMap((tile) => pathsIn(tile, /^gt\d+$/));
    return {
      clock: (name: string) => `${device}/tile0/gt0/freq0/${name.toLowerCase()}_freq`,
      throttle: `${device}/tile0/gt0/freq0/throttle/reason_`,
      idle: gts.map((gt) => `${gt}/gtidle/idle_residency_ms`),
      temperature: 'temp2_input',
    };
  }
  // Before Linux 5.19 these are in the card's own folder.
  const gts = pathsIn(`${folder}/gt`, /^gt\d+$/);
  const clocks = gts.length > 0 ? `${folder}/gt/gt0/rps` : `${folder}/gt`;
  const counting = gts.length > 0 ? gts : [`${folder}/power`];
  const isCounted = counting.every((gt) => readText(`${gt}/rc6_enable`) !== '0');
  return {
    clock: (name: string) => `${clocks}_${name}_freq_mhz`,
    throttle: `${folder}/gt/gt0/throttle_reason_`,
    idle: isCounted ? counting.map((gt) => `${gt}/rc6_residency_ms`) : [],
    temperature: 'temp1_input',
  };
}

/** An Arc card's own link is one lane to a switch inside it, whose upper port has the real one. */
function readLink(device: string): Record<string, Reading> {
  const upperPort = `${device}/../..`;
  const isInner = readText(`${device}/current_link_width`) === '1';
  if (isInner && readText(`${upperPort}/vendor`) !== '0x8086') return {};
  const port = isInner ? upperPort : device;
  const generation = (name: string) =>
    pcieGeneration(parseFloat(readText(`${port}/${name}`) ?? ''));
  return {
    PCIE_GENERATION: generation('current_link_speed'),
    PCIE_WIDTH: within(readNumber(`${port}/current_link_width`), 1, 32),
  };
}

/** i915 and xe. */
export class Intel implements Reader {
  readonly isIntegrated: boolean;
  readonly #device: string;
  readonly #hwmon: string;
  readonly #files: ReturnType<typeof findFiles>;
  readonly #counts = new Map<string, { count: number; atMs: number }>();
  #clock: Reading = 'not-collected';

  constructor(card: DrmCard) {
    this.isIntegrated = isIntelIntegrated(card.pciBusId);
    this.#device = card.device;
    this.#hwmon = findHwmon(card);
    this.#files = findFiles(card);
  }

  /** The actual clock is 0 while the GT idles, and the one asked for stands in. */
  step(): Reading {
    const { clock } = this.#files;
    return (this.#clock = readNumber(clock('act')) || readNumber(clock('cur')));
  }

  read(nowMs: number, { energy }: CollectOptions): Partial<DriverDevice> {
    const [files, hwmon] = [this.#files, this.#hwmon];
    // The second is a part of the first, and stands in only on a card that has no first.
    const counter = `${hwmon}/energy${existsSync(`${hwmon}/energy1_input`) ? 1 : 2}_input`;
    const joules = readNumber(counter, 1e6);
    // A card that is awake draws power, so a counter that stands still is broken.
    const rate = this.#rate(counter, joules, nowMs) || 'failed';
    const watts = mapReading(rate, (perMs) => round(1000 * perMs, 1));
    const limits = ['power1_max', 'power1_cap', 'power2_max', 'power2_cap'];
    return {
      utilizationPercent: this.#awakePercent(nowMs),
      isUtilizationUpperBound: true,
      memory: unknownMemory(this.isIntegrated ? 'unified' : 'unsupported'),
      smClockMhz: this.#clock,
      maxSmClockMhz: readNumber(files.clock('RP0')),
      throttleReasons: this.#throttleReasons(),
      powerWatts: within(watts, 0, MAX_WATTS),
      powerLimitWatts: firstKnown(
        ...limits.map((name) => readNumber(`${hwmon}/${name}`, 1e6) || 'unsupported'),
      ),
      energyJoules: !energy ? 'not-collected' : rate === 'failed' ? rate : joules,
      temperatureCelsius: readCelsius(`${hwmon}/${files.temperature}`),
      memoryTemperatureCelsius: readCelsius(`${hwmon}/temp3_input`),
      sensors: toSensors({
        FAN_RPM: readNumber(`${hwmon}/fan1_input`),
        ...(!this.isIntegrated && readLink(this.#device)),
      }),
    };
  }

  facts(): Fact[] {
    return [];
  }

  /** What a counter gains in a millisecond. One that falls has been reset. */
  #rate(name: string, count: Reading, nowMs: number): Reading {
    const before = this.#counts.get(name);
    if (!isKnown(count)) {
      this.#counts.delete(name);
      return count;
    }
    this.#counts.set(name, { count, atMs: nowMs });
    if (!before || count < before.count || nowMs - before.atMs < SHORTEST_MS)
      return 'not-collected';
    return (count - before.count) / (nowMs - before.atMs);
  }

  /** That of the GT which idled least. With one of them unknown, it would be no bound. */
  #awakePercent(nowMs: number): Reading {
    const shares = this.#files.idle.map((path) => this.#rate(path, readNumber(path), nowMs));
    const known = shares.filter((share) => isKnown<number>(share));
    if (known.length === 0 || known.length < shares.length)
      return shares.find((share) => !isKnown(share)) ?? 'unsupported';
    return round(100 * clamp(1 - Math.min(...known), 0, 1), 1);
  }

  #throttleReasons(): Reading<ThrottleReason[]> {
    const causes = CAUSES.map(([reason, names]) => ({
      reason,
      flags: names.map((name) => readNumber(this.#files.throttle + name)),
    }));
    return mapReading(firstKnown(...causes.flatMap(({ flags }) => flags)), () =>
      causes.filter(({ flags }) => flags.includes(1)).map(({ reason }) => reason),
    );
  }
}
