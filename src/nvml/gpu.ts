import { joined } from '../base/joined.ts';
import type { CollectOptions, DriverDevice, DriverProcess } from '../model/driver.ts';
import type { Memory, Slice } from '../model/frame.ts';
import { GPM_METRICS, type GpmMetric } from '../model/gpm-metrics.ts';
import { ClockTrail } from '../model/points.ts';
import { isKnown, mapReading, valueOf, within, type Reading } from '../model/reading.ts';
import type { Handle } from '../os/ffi/struct.ts';
import { GpmAccess, type Activity } from './activity.ts';
import { cached, once } from './cache.ts';
import { ARGUMENT } from './constants.ts';
import { healthReader, isSilent } from './health.ts';
import { sizeReader } from './identity.ts';
import type { SwitchedLinks } from './links.ts';
import type { Nvml } from './nvml.ts';
import { listProcesses, ProcessUsage } from './processes.ts';
import {
  readEnergy,
  readMemory,
  readPlain,
  readUtilization,
  sumMemory,
  WindowMeans,
} from './readings.ts';
import { Sensors } from './sensors.ts';
import { Slices } from './slices.ts';

const FASTEST_MHZ = 100_000;
/** Errors that pass sooner than this do not make a GPU lost. */
const SILENCE_MS = 1000;
/** The correction rests on these. */
const ALWAYS_NEEDED = ['GRAPHICS_UTIL', 'SM_UTIL'];

/** The call costs as much as eight samples. A total that stands still for 6 s is taken to be stuck. */
const ENERGY_CACHE_MS = 5500;

function metricsFor({
  metrics,
  onlyMetrics: names = metrics,
}: CollectOptions): readonly GpmMetric[] {
  const needed = names && new Set([...ALWAYS_NEEDED, ...names]);
  return needed ? GPM_METRICS.filter(({ name }) => needed.has(name)) : GPM_METRICS;
}

/** One GPU that the driver can reach. */
export class Gpu {
  /** Under `adaptive`: its load has held still, and that of each slice. */
  isSteady = false;
  readonly #nvml: Nvml;
  readonly handle: Handle;
  readonly #driverVersion: string | null;
  readonly #gpm: GpmAccess;
  readonly #sensors: Sensors;
  readonly #means: WindowMeans;
  readonly #readHealth: ReturnType<typeof healthReader>;
  readonly #readSize: ReturnType<typeof sizeReader>;
  readonly #activity: Activity;
  readonly #slices: Slices;
  readonly #usage: ProcessUsage;
  #metrics: readonly GpmMetric[] | undefined;
  #clockMhz: Reading = 'not-collected';
  readonly #trail = new ClockTrail();
  #nowMs = 0;
  readonly #readMaxMhz = once(() => this.#readClock('nvmlDeviceGetMaxClockInfo'));
  #silentSinceMs: number | undefined;
  readonly #readFan = cached(
    () => this.#nvml.uint('nvmlDeviceGetFanSpeed', this.handle),
    (answer) => answer === 'unsupported',
  );
  readonly #readCachedEnergy = cached(
    () => readEnergy(this.#nvml, this.handle),
    isKnown,
    ENERGY_CACHE_MS,
  );

  constructor(nvml: Nvml, handle: Handle, driverVersion: string | null, switched: SwitchedLinks) {
    const gpm = new GpmAccess(nvml, handle);
    this.#nvml = nvml;
    this.handle = handle;
    this.#driverVersion = driverVersion;
    this.#gpm = gpm;
    this.#readHealth = healthReader(nvml, handle, switched);
    this.#sensors = new Sensors(nvml, handle);
    this.#means = new WindowMeans(nvml, handle);
    this.#readSize = sizeReader(nvml, handle);
    this.#activity = gpm.forHandle(handle);
    this.#slices = new Slices(nvml, handle, gpm);
    this.#usage = new ProcessUsage(nvml, handle);
  }

  get isLost(): boolean {
    const silentMs = this.#nowMs - (this.#silentSinceMs ?? this.#nowMs);
    return this.#clockMhz === 'lost' || silentMs >= SILENCE_MS;
  }

  step(nowMs: number, endsWindow: boolean): number {
    const lastMs = this.#nowMs;
    this.#nowMs = nowMs;
    this.#clockMhz = this.#readClock('nvmlDeviceGetClockInfo');
    const isSick = this.#clockMhz === 'failed' && isSilent(this.#nvml, this.handle);
    this.#silentSinceMs = isSick ? (this.#silentSinceMs ?? nowMs) : undefined;
    this.#trail.update(nowMs, valueOf(this.#clockMhz), endsWindow);
    if (!endsWindow) this.#sensors.step();
    const wasSteady = this.isSteady;
    const mayWait = () => !endsWindow && (wasSteady || this.#isUnused());
    const activities = this.#activities();
    const waits = activities.map((activity) => this.#sample(activity, mayWait));
    // A sliced GPU may have no samples of its own.
    const sampled = activities.map((activity) => activity.isSteady());
    this.isSteady = sampled.includes(true) && !sampled.includes(false);

    if (wasSteady && !this.isSteady) this.#means.holdUntil(lastMs);
    if (endsWindow) for (const activity of activities) activity.endWindow();
    else
      this.#means.step(
        nowMs,
        this.isSteady ? 'steady' : this.#gpm.missing ? 'withoutGpm' : 'withGpm',
      );
    return Math.min(...waits.filter((_, n) => !this.isSteady || sampled[n]));
  }

  read(collect: CollectOptions): Partial<DriverDevice> {
    this.#gpm.isAdaptive = collect.adaptive ?? false;
    if (this.#slices.refresh(this.#nowMs)) {
      for (const activity of this.#slices.activities) {
        this.#sample(activity);
        activity.endWindow();
      }
    }
    const { onlyMetrics } = collect;
    const hasGpm = this.#gpm.missing !== 'unsupported';
    const wanted = [
      ...(collect.sensors ?? []),
      ...(hasGpm ? [] : (collect.sensorsWithoutGpm ?? [])),
    ];
    const isGpmOnly = onlyMetrics && wanted.length === 0;
    const plain = isGpmOnly
      ? undefined
      : this.#means.end(this.#nowMs, readPlain(this.#nvml, this.handle));
    // No verdict is sound without the video engines. With GPM they come with its metrics.
    if (plain && !hasGpm && (!onlyMetrics || wanted.includes('VIDEO_UTIL')))
      wanted.push('ENCODER_UTIL', 'DECODER_UTIL');
    const sensors = this.#sensors.read(this.#nowMs, wanted, hasGpm);
    const { durationMs, clockPoints } = this.#trail.window;
    const end = {
      maxMhz: this.#readMaxMhz(),
      metrics: (this.#metrics ??= metricsFor(collect)),
      utilization: () => (plain ?? readUtilization(this.#nvml, this.handle)).utilizationPercent,
      durationMs,
    };
    const gpm = this.#activity.read(end);
    const slices = this.#slices.read(end);
    if (!plain) return { gpm, slices };

    const { faults, counts } = this.#readHealth(this.#nowMs, plain.pstate, this.isSteady);
    for (const [name, count] of Object.entries(counts))
      if (wanted.includes(name)) sensors[name] = count;
    return joined(plain, {
      gpm,
      slices,
      isMigEnabled: this.#slices.isEnabled(this.#nowMs),
      sensors,
      energyJoules: this.#readEnergy(collect),
      fanPercent: this.#readFan(this.#nowMs),
      memory: this.#readMemory(slices),
      smClockMhz: this.#clockMhz,
      maxSmClockMhz: end.maxMhz,
      clockPoints,
      processes: onlyMetrics ? ('not-collected' as const) : this.#readProcesses(),
      ...this.#readSize(),
      ...faults,
    });
  }

  restart(): void {
    this.isSteady = false;
    this.#sensors.restart();
    this.#means.restart();
    for (const activity of this.#activities()) activity.restart();
  }

  #activities(): Activity[] {
    return [this.#activity, ...this.#slices.activities];
  }

  #sample(activity: Activity, mayWait = () => false): number {
    return activity.step(this.#nowMs, valueOf(this.#clockMhz), mayWait);
  }

  /** Utilization tells of a job that leaves the clock alone, for far less than a sample costs. */
  #isUnused(): boolean {
    // A sliced GPU has none.
    if (this.#slices.devices.length > 0) return false;
    return readUtilization(this.#nvml, this.handle).utilizationPercent === 0;
  }

  #readClock(name: 'nvmlDeviceGetClockInfo' | 'nvmlDeviceGetMaxClockInfo'): Reading {
    return within(this.#nvml.uint(name, this.handle, ARGUMENT.NVML_CLOCK_SM), 1, FASTEST_MHZ);
  }

  #readEnergy({ energy }: CollectOptions): Reading {
    if (energy === 'cached') return this.#readCachedEnergy(this.#nowMs);
    return energy ? readEnergy(this.#nvml, this.handle) : 'not-collected';
  }

  #readMemory(slices: readonly Slice[]): Memory {
    const own = readMemory(this.#nvml, this.handle);
    if (isKnown(own.usedBytes) || slices.length === 0) return own;
    const byGpuInstance = new Map(slices.map((slice) => [slice.gpuInstanceId, slice.memory]));
    return sumMemory([...byGpuInstance.values()]);
  }

  #readProcesses(): Reading<DriverProcess[]> {
    const list = (handle: Handle) => listProcesses(this.#nvml, handle, this.#driverVersion);
    if (this.#slices.devices.length === 0) {
      return mapReading(list(this.handle), (processes) => {
        const percentOf = this.#usage.read(
          this.#nowMs,
          processes.map(({ pid }) => pid),
          this.isSteady,
        );
        return processes.map((process) =>
          joined(process, { slice: null, smPercent: percentOf(process.pid) }),
        );
      });
    }
    const lists = this.#slices.devices.map(
      ({ handle, facts: { gpuInstanceId, computeInstanceId } }) =>
        mapReading(list(handle), (processes) =>
          processes.map((process): DriverProcess =>
            joined(process, {
              slice: { gpuInstanceId, computeInstanceId },
              smPercent: 'unsupported' as const,
            }),
          ),
        ),
    );
    const known = lists.filter((processes) => isKnown<DriverProcess[]>(processes));
    return known.length > 0 ? known.flat() : (lists[0] ?? []);
  }
}
