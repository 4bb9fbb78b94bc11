import { round } from '../base/numbers.ts';
import { isKnown, mapReading, valueOf, within, type Reading } from '../model/reading.ts';
import type { Handle } from '../os/ffi/struct.ts';
import { cached, once } from './cache.ts';
import { ARGUMENT } from './constants.ts';
import type { FunctionName, Nvml } from './nvml.ts';

const WRAP = 2 ** 32;
/** A total that falls was cleared, if a wrap would mean this many times the traffic around it. */
const SUDDEN = 100;

/**
 * MiB/s over each window, from a running total of bytes.
 *
 * PCIe's totals have 32 bits, which a busy link fills several times a second. So they are read at
 * every step, and a step in which the link could have hidden a whole wrap leaves its window unknown.
 */
export class Traffic {
  readonly #readTotal: () => Reading;
  readonly #peakBytesPerMs: number | undefined;
  readonly #now: () => number;
  #last: { total: number; atMs: number } | undefined;
  #lastBytes = 0;
  #bytes: Reading = 'not-collected';
  #startMs = 0;

  /** `peakBytesPerMs` is the link's speed, and is given for a total that may have only 32 bits. */
  constructor(readTotal: () => Reading, peakBytesPerMs?: number, now = () => performance.now()) {
    this.#readTotal = readTotal;
    this.#peakBytesPerMs = peakBytesPerMs;
    this.#now = now;
  }

  step(): void {
    const mayWrap = this.#peakBytesPerMs !== undefined && (this.#last?.total ?? WRAP) < WRAP;
    if (mayWrap && isKnown(this.#bytes)) this.#follow(this.#readTotal());
  }

  read(): Reading {
    const total = this.#readTotal();
    const endMs = this.#follow(total);
    const seconds = (endMs - this.#startMs) / 1000;
    const bytes = isKnown(total) ? this.#bytes : total;
    this.#startMs = endMs;
    this.#bytes = isKnown(total) ? 0 : 'not-collected';
    return mapReading(bytes, (sum) => round(sum / 2 ** 20 / seconds, 3));
  }

  /** Adds the bytes since the last total, and returns the time of this one. */
  #follow(total: Reading): number {
    const atMs = this.#now();
    if (!isKnown(total)) return atMs;
    const last = this.#last;
    const bytes = last && this.#between(last.total, total, atMs - last.atMs);
    this.#bytes =
      bytes === undefined ? 'not-collected' : mapReading(this.#bytes, (sum) => sum + bytes);
    this.#lastBytes = bytes ?? 0;
    this.#last = { total, atMs };
    return atMs;
  }

  /** Undefined unless just one amount fits the two totals. */
  #between(older: number, newer: number, elapsedMs: number): number | undefined {
    if (this.#peakBytesPerMs === undefined || Math.max(older, newer) >= WRAP) {
      return newer >= older ? newer - older : undefined;
    }
    const bytes = (newer - older + WRAP) % WRAP;
    const wasCleared = newer < older && bytes > SUDDEN * Math.max(newer, this.#lastBytes);
    const mayHideWrap = bytes + WRAP <= this.#peakBytesPerMs * elapsedMs;
    return wasCleared || mayHideWrap ? undefined : bytes;
  }
}

/** One sensor of one GPU, for as long as something uses it. */
export interface Sensor {
  /** For one that must be followed between the ends of a window. */
  step?(): void;
  read(nowMs: number): Reading;
}

type Open = (nvml: Nvml, device: Handle) => Sensor;

const engine =
  (call: FunctionName): Open =>
  (nvml, device) => ({
    read: () => mapReading(nvml.pair(call, device), ([percent]) => within(percent, 0, 100)),
  });

const slowToChange =
  (call: FunctionName): Open =>
  (nvml, device) => ({ read: cached(() => nvml.uint(call, device)) });

const fixed =
  (call: FunctionName): Open =>
  (nvml, device) => ({ read: once(() => nvml.uint(call, device)) });

/** A lane of the first generation carries this, and each later one at most twice the last. */
const LANE_BYTES_PER_MS = 250_000;

const pcieTraffic =
  (field: number): Open =>
  (nvml, device) => {
    const generation = valueOf(nvml.uint('nvmlDeviceGetMaxPcieLinkGeneration', device)) ?? 4;
    const lanes = valueOf(nvml.uint('nvmlDeviceGetMaxPcieLinkWidth', device)) ?? 16;
    const peakBytesPerMs = lanes * LANE_BYTES_PER_MS * 2 ** (generation - 1);
    return new Traffic(() => nvml.field(device, field), peakBytesPerMs);
  };

const ALL_LINKS = 0xffffffff;

const nvlinkTraffic =
  (field: number): Open =>
  (nvml, device) =>
    new Traffic(() => mapReading(nvml.field(device, field, ALL_LINKS), (kib) => kib * 1024));

/** What fills a device's `sensors`, by the name and in the unit of each metric. */
export const SENSORS: readonly { name: string; open: Open; onlyWithoutGpm?: true }[] = [
  { name: 'ENCODER_UTIL', open: engine('nvmlDeviceGetEncoderUtilization') },
  { name: 'DECODER_UTIL', open: engine('nvmlDeviceGetDecoderUtilization') },
  { name: 'PCIE_GENERATION', open: slowToChange('nvmlDeviceGetCurrPcieLinkGeneration') },
  { name: 'PCIE_WIDTH', open: slowToChange('nvmlDeviceGetCurrPcieLinkWidth') },
  { name: 'PCIE_MAX_GENERATION', open: fixed('nvmlDeviceGetMaxPcieLinkGeneration') },
  { name: 'PCIE_MAX_WIDTH', open: fixed('nvmlDeviceGetMaxPcieLinkWidth') },
  {
    name: 'PCIE_TX_PER_SEC',
    open: pcieTraffic(ARGUMENT.NVML_FI_DEV_PCIE_COUNT_TX_BYTES),
    onlyWithoutGpm: true,
  },
  {
    name: 'PCIE_RX_PER_SEC',
    open: pcieTraffic(ARGUMENT.NVML_FI_DEV_PCIE_COUNT_RX_BYTES),
    onlyWithoutGpm: true,
  },
  {
    name: 'NVLINK_TOTAL_RX_PER_SEC',
    open: nvlinkTraffic(ARGUMENT.NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_RX),
    onlyWithoutGpm: true,
  },
  {
    name: 'NVLINK_TOTAL_TX_PER_SEC',
    open: nvlinkTraffic(ARGUMENT.NVML_FI_DEV_NVLINK_THROUGHPUT_DATA_TX),
    onlyWithoutGpm: true,
  },
];

/** The sensors of one GPU that are in use. The others cost nothing. */
export class Sensors {
  readonly #nvml: Nvml;
  readonly #device: Handle;
  readonly #open = new Map<string, Sensor>();

  constructor(nvml: Nvml, device: Handle) {
    this.#nvml = nvml;
    this.#device = device;
  }

  step(): void {
    for (const sensor of this.#open.values()) sensor.step?.();
  }

  read(nowMs: number, wanted: readonly string[], hasGpm: boolean): Record<string, Reading> {
    const readings: Record<string, Reading> = {};
    for (const { name, open, onlyWithoutGpm } of SENSORS) {
      if (!wanted.includes(name) || (onlyWithoutGpm && hasGpm)) {
        this.#open.delete(name);
        continue;
      }
      const sensor = this.#open.get(name) ?? open(this.#nvml, this.#device);
      this.#open.set(name, sensor);
      readings[name] = sensor.read(nowMs);
    }
    return readings;
  }

  restart(): void {
    this.#open.clear();
  }
}
