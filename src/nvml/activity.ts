import type { Gpm, SliceId } from '../model/frame.ts';
import type { GpmMetric } from '../model/gpm-metrics.ts';
import { isKnown, mapReading, valueOf, type Reading, type Reason } from '../model/reading.ts';
import type { Handle } from '../os/ffi/struct.ts';
import { once } from './cache.ts';
import { ARGUMENT } from './constants.ts';
import { LATCH_MS } from './correction/step.ts';
import { GpmTracker } from './correction/tracker.ts';
import { absentLinks, NvmlCounters } from './counters.ts';
import type { Nvml } from './nvml.ts';
import { GPM_SUPPORT } from './structs.ts';

/** How long GPM may be silent on a busy GPU before it is held to be broken. */
const TIMEOUT_MS = 2000;
/** Utilization from which the counters must show something. */
const BUSY_PERCENT = 5;
/** The longest span that a reading of utilization speaks for. */
const UTILIZATION_MS = 1000;

/** Some cards answer zeros or errors under load: most only while GPM streaming is off. */
export class StreamingWatch {
  readonly #isStreamingOff: () => boolean;
  #hasCounted = false;
  #silentMs = 0;

  constructor(isStreamingOff: () => boolean) {
    this.#isStreamingOff = isStreamingOff;
  }

  /** The window's figures, unless they cannot be believed. */
  check(gpm: Reading<Gpm>, readUtilization: () => Reading, durationMs: number): Reading<Gpm> {
    if (isKnown(gpm) && (valueOf(gpm.raw.GRAPHICS_UTIL) || valueOf(gpm.raw.SM_UTIL))) {
      this.#hasCounted = true;
      this.#silentMs = 0;
      return gpm;
    }
    const utilization = readUtilization();
    // A sliced GPU has no utilization, so only its failures tell.
    const isBusy = isKnown(utilization) ? utilization >= BUSY_PERCENT : !isKnown(gpm);
    // Work that began at the very end of a long window must not condemn a card that has counted.
    const busyMs = this.#hasCounted ? Math.min(durationMs, UTILIZATION_MS) : durationMs;
    if (isBusy) this.#silentMs += busyMs;
    else if (this.#silentMs < TIMEOUT_MS) this.#silentMs = 0;

    if (this.#silentMs === 0) return gpm;
    if (this.#silentMs >= TIMEOUT_MS - 50) {
      if (this.#isStreamingOff()) return 'streaming-off';
      return isKnown(gpm) ? 'failed' : gpm;
    }
    return this.#hasCounted || !isKnown(gpm) ? gpm : 'not-collected';
  }
}

/** What the rest of the GPU's reading tells GPM when a window ends. */
export interface WindowEnd {
  maxMhz: Reading;
  metrics: readonly GpmMetric[];
  /** Asked only when the counters are silent. */
  utilization: () => Reading;
  durationMs: number;
}

/** GPM for one GPU or slice, from the driver's samples to each window's figures. */
export interface Activity {
  /** Returns how long to wait for the next. */
  step(nowMs: number, readingMhz: number | undefined, mayWait: () => boolean): number;
  /** Undefined while there are no samples. */
  isSteady(): boolean | undefined;
  endWindow(): void;
  read(end: WindowEnd): Reading<Gpm>;
  restart(): void;
}

function noActivity(reason: Reason): Activity {
  return {
    step: () => LATCH_MS,
    isSteady: () => undefined,
    endWindow: () => undefined,
    read: () => reason,
    restart: () => undefined,
  };
}

/** The points are SM_UTIL's, and no more to be believed than it is. */
function withoutFalsePoints(gpm: Reading<Gpm>): Reading<Gpm> {
  return isKnown(gpm) && !isKnown(gpm.raw.SM_UTIL) ? { ...gpm, points: [] } : gpm;
}

/** Opens GPM on a GPU, and on its slices. */
export class GpmAccess {
  /** Whether steady loads are sampled slowly. */
  isAdaptive = false;
  readonly #nvml: Nvml;
  readonly #device: Handle;
  readonly #absentLinks: string[];
  readonly #readSupport = once(() => {
    const inputs = { version: ARGUMENT.NVML_GPM_SUPPORT_VERSION };
    const support = this.#nvml.struct(
      'nvmlGpmQueryDeviceSupport',
      this.#device,
      GPM_SUPPORT,
      inputs,
    );
    return mapReading(support, ({ isSupportedDevice }) => isSupportedDevice > 0 || 'unsupported');
  });

  constructor(nvml: Nvml, device: Handle) {
    this.#nvml = nvml;
    this.#device = device;
    this.#absentLinks = this.missing ? [] : absentLinks(nvml, device);
  }

  /** Why the GPU has no GPM. A question that merely failed rules nothing out. */
  get missing(): Reason | undefined {
    const support = this.#readSupport();
    return isKnown(support) || support === 'failed' ? undefined : support;
  }

  /** A whole GPU, or by a MIG handle one compute instance. */
  forHandle(handle: Handle): Activity {
    return this.#open(
      (sample) => this.#nvml.call('nvmlGpmSampleGet', handle, sample),
      handle !== this.#device,
    );
  }

  forGpuInstance({ gpuInstanceId }: SliceId): Activity {
    return this.#open((sample) =>
      this.#nvml.call('nvmlGpmMigSampleGet', this.#device, gpuInstanceId, sample),
    );
  }

  #open(fill: (sample: Handle) => number, isSlice = true): Activity {
    const { missing } = this;
    if (missing) return noActivity(missing);
    const tracker = new GpmTracker(new NvmlCounters(this.#nvml, fill, this.#absentLinks), isSlice);
    const watch = new StreamingWatch(
      () => this.#nvml.uint('nvmlGpmQueryIfStreamingEnabled', this.#device) === 0,
    );
    return {
      step: (nowMs, readingMhz, mayWait) => {
        tracker.isAdaptive = this.isAdaptive;
        tracker.step(nowMs, readingMhz, mayWait);
        return tracker.waitMs;
      },
      isSteady: () => tracker.isSteady,
      endWindow: () => {
        tracker.endWindow();
      },
      read: (end) =>
        watch.check(
          withoutFalsePoints(tracker.read(end.maxMhz, end.metrics)),
          end.utilization,
          end.durationMs,
        ),
      restart: () => {
        tracker.restart();
      },
    };
  }
}
