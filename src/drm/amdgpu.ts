import { round, sumBy } from '../base/numbers.ts';
import { MIB } from '../base/units.ts';
import type { CollectOptions, DriverDevice } from '../model/driver.ts';
import { fact, type Fact, type Memory } from '../model/frame.ts';
import { isKnown, mapReading, valueOf, within, type Reading } from '../model/reading.ts';
import type { ThrottleReason } from '../model/throttle.ts';
import { listFolder, readText } from '../os/sysfs.ts';
import { findHwmon, type DrmCard, type Reader } from './cards.ts';
import {
  both,
  firstKnown,
  pcieGeneration,
  readBytes,
  readCelsius,
  readNumber,
  sum,
  toSensors,
} from './files.ts';
import { parseGpuMetrics, type GpuMetrics } from './gpu-metrics.ts';

const bits = (first: number, last: number) => (1n << BigInt(last + 1)) - (1n << BigInt(first));

const CAUSES = [
  { reason: 'power-cap', mask: bits(0, 7) | bits(16, 23), sums: 'power' },
  { reason: 'thermal', mask: bits(32, 45), sums: 'heat' },
  { reason: 'hardware-slowdown', mask: bits(46, 47), sums: 'prochot' },
] as const;

/** RX 7000 cards raise it when cold. */
const HOTSPOT = bits(36, 36);

/** From the table's flags or, where it has running totals, from those that have moved. */
export function decodeThrottleReasons(
  metrics: Reading<GpuMetrics>,
  before: GpuMetrics | undefined,
  isNearHotspotLimit: boolean,
): Reading<ThrottleReason[]> {
  if (!isKnown(metrics)) return metrics;
  const { throttleBits, throttleSums } = metrics;
  if (throttleBits !== undefined) {
    const flags = isNearHotspotLimit ? throttleBits : throttleBits & ~HOTSPOT;
    return CAUSES.filter(({ mask }) => flags & mask).map(({ reason }) => reason);
  }
  if (!throttleSums) return 'unsupported';
  const earlier = before?.throttleSums;
  if (!earlier) return 'not-collected';
  return CAUSES.filter(({ sums }) =>
    throttleSums[sums].some((sum, n) => sum > (earlier[sums][n] ?? sum)),
  ).map(({ reason }) => reason);
}

/** A block that does not answer must not hide another's errors. */
function total(line: RegExp, blocks: Reading<Buffer>[]): Reading {
  const counts = blocks
    .filter((block) => block !== 'unsupported')
    .map((block) =>
      mapReading(block, (bytes) => within(Number(line.exec(bytes.toString())?.[1]), 0, 1e14)),
    );
  const known = sum(counts.filter((count) => isKnown<number>(count)));
  return valueOf(known) ? known : sum(counts);
}

/** An AMD card's errors since the driver was loaded: uncorrected in memory, elsewhere, and corrected. */
function readRas(device: string): Record<'memory' | 'others' | 'corrected', Reading> {
  const read = (pattern: RegExp) =>
    listFolder(`${device}/ras`)
      .filter((name) => pattern.test(name))
      .map((name) => readBytes(`${device}/ras/${name}`));
  const [memory, others] = [read(/^umc_err_count$/), read(/^(?!umc_).*_err_count$/)];
  return {
    memory: total(/^ue: (\d+)$/m, memory),
    others: total(/^ue: (\d+)$/m, others),
    corrected: total(/^ce: (\d+)$/m, [...memory, ...others]),
  };
}

/** Each count of errors is a question to the firmware. */
const RAS_EVERY_MS = 10_000;
const NEAR_LIMIT_CELSIUS = 10;

const percent = (reading: Reading) => within(reading, 0, 100);

/** A figure from a list of power levels, such as `1: 789Mhz *`: the starred one's, and the top. */
function readLevels(path: string, figure: RegExp): { now: Reading; top: Reading } {
  const lines = readText(path)?.split('\n') ?? [];
  const of = (line = ''): Reading => Number(figure.exec(line)?.[1] ?? NaN) || 'unsupported';
  return { now: of(lines.find((line) => line.includes('*'))), top: of(lines.at(-1)) };
}

const MHZ = /: (\d{1,5})mhz/i;

export class Amdgpu implements Reader {
  readonly isIntegrated: boolean;
  readonly #device: string;
  readonly #hwmon: string;
  /** The start of each temperature's file names, by its label. */
  readonly #temperatures = new Map<string, string>();
  #busy: Reading[] = [];
  #clock: Reading = 'not-collected';
  #metrics: Reading<GpuMetrics> = 'not-collected';
  #ras: (ReturnType<typeof readRas> & { atMs: number }) | undefined;

  constructor(card: DrmCard) {
    this.#device = card.device;
    this.#hwmon = findHwmon(card);
    for (const [n, fallback] of ['edge', 'junction', 'mem'].entries()) {
      const start = `${this.#hwmon}/temp${n + 1}`;
      this.#temperatures.set(readText(`${start}_label`) ?? fallback, start);
    }
    const hasGttAlone =
      this.#memory('vram_total') === 'unsupported' && isKnown(this.#memory('gtt_total'));
    this.isIntegrated = hasGttAlone || readText(`${this.#hwmon}/in1_label`) === 'vddnb';
  }

  /** The table as of the last `read`. */
  get metrics(): GpuMetrics | undefined {
    return valueOf(this.#metrics);
  }

  step(): Reading {
    this.#busy.push(percent(readNumber(`${this.#device}/gpu_busy_percent`)));
    this.#clock = readNumber(`${this.#hwmon}/freq1_input`, 1e6);
    return this.#clock;
  }

  read(nowMs: number, { energy }: CollectOptions): Partial<DriverDevice> {
    const [device, hwmon, before] = [this.#device, this.#hwmon, this.metrics];
    this.#metrics = mapReading(readBytes(`${device}/gpu_metrics`), parseGpuMetrics);
    const { metrics } = this;
    const table = (value: number | undefined, max = 1e5) => within(value ?? 'unsupported', 0, max);

    const core = readLevels(`${device}/pp_dpm_sclk`, MHZ);
    const memoryMhz = firstKnown(
      readNumber(`${hwmon}/freq2_input`, 1e6),
      table(metrics?.memoryMhz),
    );
    const junction = firstKnown(this.#celsius('junction'), table(metrics?.hotspotCelsius, 1000));
    const limit = valueOf(this.#celsius('junction', 'crit')) ?? Infinity;
    const isNearLimit = isKnown(junction) && junction >= limit - NEAR_LIMIT_CELSIUS;
    if (!this.#ras || nowMs - this.#ras.atMs >= RAS_EVERY_MS)
      this.#ras = { atMs: nowMs, ...readRas(device) };
    const ras = this.#ras;
    const speed = readLevels(`${device}/pp_dpm_pcie`, /([\d.]+)GT\/s/);
    const lanes = readLevels(`${device}/pp_dpm_pcie`, /, x(\d\d?)\b/);
    const joules = table(metrics?.joules, Number.MAX_SAFE_INTEGER);
    return {
      utilizationPercent: firstKnown(this.#meanBusy(), table(metrics?.busyPercent, 100)),
      memoryUtilizationPercent: firstKnown(
        percent(readNumber(`${device}/mem_busy_percent`)),
        table(metrics?.memoryBusyPercent, 100),
      ),
      memory: this.#readMemory(),
      smClockMhz: firstKnown(this.#clock, table(metrics?.coreMhz), core.now),
      maxSmClockMhz: core.top,
      memoryClockMhz: isKnown(memoryMhz)
        ? memoryMhz
        : firstKnown(memoryMhz, readLevels(`${device}/pp_dpm_mclk`, MHZ).now),
      throttleReasons: decodeThrottleReasons(this.#metrics, before, isNearLimit),
      powerWatts: firstKnown(
        readNumber(`${hwmon}/power1_average`, 1e6),
        readNumber(`${hwmon}/power1_input`, 1e6),
        table(metrics?.watts),
      ),
      powerLimitWatts: readNumber(`${hwmon}/power1_cap`, 1e6) || 'unsupported',
      energyJoules: energy ? joules || 'unsupported' : 'not-collected',
      temperatureCelsius: this.#mainTemperature(table(metrics?.edgeCelsius, 1000), junction),
      memoryTemperatureCelsius: this.#celsius('mem'),
      fanPercent: mapReading(percent(readNumber(`${hwmon}/pwm1`, 2.55)), Math.round),
      eccErrors: {
        uncorrectedVolatile: ras.memory,
        uncorrectedAggregate: 'unsupported',
        correctedAggregate: 'unsupported',
      },
      sensors: toSensors({
        GTT_USED: mapReading(this.#memory('gtt_used'), (bytes) => bytes / MIB),
        GTT_TOTAL: mapReading(this.#memory('gtt_total'), (bytes) => bytes / MIB),
        JUNCTION_TEMPERATURE: junction,
        FAN_RPM: readNumber(`${hwmon}/fan1_input`),
        // The PCI device's own files describe a bridge inside the card.
        PCIE_GENERATION: firstKnown(
          ...[table(metrics?.gigatransfers), speed.now].map(pcieGeneration),
        ),
        PCIE_WIDTH: firstKnown(table(metrics?.lanes, 32) || 'unsupported', lanes.now),
        PCIE_MAX_GENERATION: pcieGeneration(speed.top),
        PCIE_MAX_WIDTH: lanes.top,
        RAS_UNCORRECTED_ERRORS: ras.others,
        RAS_CORRECTED_ERRORS: ras.corrected,
      }),
    };
  }

  facts(): Fact[] {
    const text = (name: string) => readText(`${this.#device}/${name}`) ?? null;
    const mib = (bytes: number) => (bytes / MIB).toFixed(1);
    return [
      { label: 'VBIOS Version', value: text('vbios_version') },
      fact('Metrics Table', this.#metrics, ({ version }) => version),
      fact('VRAM Size(MB)', this.#memory('vram_total'), mib),
      fact('VRAM Used(MB)', this.#memory('vram_used'), mib),
      fact('GTT Size(MB)', this.#memory('gtt_total'), mib),
      fact('GTT Used(MB)', this.#memory('gtt_used'), mib),
      { label: 'Compute Partition', value: text('current_compute_partition') },
    ];
  }

  /** The file tells of an instant, so a window's figure is the mean of its steps. */
  #meanBusy(): Reading {
    const steps = this.#busy.splice(0);
    const known = steps.filter((step) => isKnown<number>(step));
    if (known.length === 0) return steps[0] ?? 'not-collected';
    return round(sumBy(known, (step) => step) / known.length, 1);
  }

  #celsius(label: string, kind = 'input'): Reading {
    const start = this.#temperatures.get(label);
    return start ? readCelsius(`${start}_${kind}`) : 'unsupported';
  }

  /** The junction stands in on a chip that has no edge sensor, and not for one that fails. */
  #mainTemperature(edgeInTable: Reading, junction: Reading): Reading {
    const edge = firstKnown(this.#celsius('edge'), edgeInTable);
    return edge === 'unsupported' ? junction : edge;
  }

  #memory(name: string): Reading {
    return readNumber(`${this.#device}/mem_info_${name}`);
  }

  /** An APU's VRAM is a small carve-out, and most of a model lies in GTT. */
  #readMemory(): Memory {
    const inAll = (kind: string) =>
      sum(
        (this.isIntegrated ? ['vram', 'gtt'] : ['vram'])
          .map((pool) => this.#memory(`${pool}_${kind}`))
          .filter((bytes) => bytes !== 'unsupported'),
      );
    const [totalBytes, usedBytes] = [inAll('total'), inAll('used')];
    const freeBytes = both(totalBytes, usedBytes, (total, used) => Math.max(0, total - used));
    return { totalBytes, usedBytes, freeBytes };
  }
}
