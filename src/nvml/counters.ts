import type { Gpm } from '../model/frame.ts';
import type { GpmMetric } from '../model/gpm-metrics.ts';
import { isKnown, valueOf, within, type Reading } from '../model/reading.ts';
import type { Handle } from '../os/ffi/struct.ts';
import { ARGUMENT, STATUS, toItemReason, toReason } from './constants.ts';
import type { Counters } from './correction/tracker.ts';
import type { Nvml } from './nvml.ts';
import { GPM_METRIC, GPM_REQUEST } from './structs.ts';

/** The request has one version at three sizes. Memory for the largest suits every driver. */
const request = Buffer.alloc(GPM_REQUEST.size + ARGUMENT.NVML_GPM_METRIC_MAX * GPM_METRIC.size);
const fields = new DataView(request.buffer, request.byteOffset);
/** The smallest request holds this many. */
const MAX_PER_CALL = 98;

const AT = {
  version: GPM_REQUEST.offsetOf('version'),
  count: GPM_REQUEST.offsetOf('numMetrics'),
  older: GPM_REQUEST.offsetOf('sample1'),
  newer: GPM_REQUEST.offsetOf('sample2'),
  id: GPM_REQUEST.size + GPM_METRIC.offsetOf('metricId'),
  status: GPM_REQUEST.size + GPM_METRIC.offsetOf('nvmlReturn'),
  value: GPM_REQUEST.size + GPM_METRIC.offsetOf('value'),
  shortName: GPM_REQUEST.size + GPM_METRIC.offsetOf('metricInfo'),
};

/** Rounding in the driver may carry a full load a little past 100. */
const HIGHEST_PERCENT = 100.5;
/** Steps rest on ratios of SM_UTIL, which hold where it overshoots, so the others need not go. */
const HIGHEST_IN_STEP = 200;

/** The groups of metrics for links that this card does not have. */
export function absentLinks(nvml: Nvml, device: Handle): string[] {
  const links = {
    NVLink: ARGUMENT.NVML_FI_DEV_NVLINK_LINK_COUNT,
    C2C: ARGUMENT.NVML_FI_DEV_C2C_LINK_COUNT,
  };
  return Object.entries(links)
    .filter(([, field]) => !valueOf(nvml.field(device, field)))
    .map(([group]) => group);
}

/** The GPM counters of one GPU or slice. */
export class NvmlCounters implements Counters<Handle> {
  readonly #nvml: Nvml;
  readonly #fill: (sample: Handle) => number;
  readonly #absentLinks: readonly string[];

  /** `fill` takes a sample into the memory that it is given, and returns NVML's status. */
  constructor(nvml: Nvml, fill: (sample: Handle) => number, absentLinks: readonly string[]) {
    this.#nvml = nvml;
    this.#fill = fill;
    this.#absentLinks = absentLinks;
  }

  sample(): Reading<Handle> {
    const sample = this.#nvml.handle('nvmlGpmSampleAlloc');
    if (!isKnown(sample)) return sample;
    const status = this.#fill(sample);
    if (status === STATUS.NVML_SUCCESS) return sample;
    this.free(sample);
    return toReason(status);
  }

  free(sample: Handle): void {
    this.#nvml.call('nvmlGpmSampleFree', sample);
  }

  evaluate(
    older: Handle,
    newer: Handle,
    metrics: readonly GpmMetric[],
    highestPercent = HIGHEST_IN_STEP,
  ): Reading[] {
    request.fill(0, 0, GPM_REQUEST.size + metrics.length * GPM_METRIC.size);
    fields.setUint32(AT.version, ARGUMENT.NVML_GPM_METRICS_GET_VERSION, true);
    fields.setUint32(AT.count, metrics.length, true);
    fields.setBigUint64(AT.older, older.address, true);
    fields.setBigUint64(AT.newer, newer.address, true);
    metrics.forEach(({ id }, n) => {
      fields.setUint32(AT.id + n * GPM_METRIC.size, id, true);
    });
    const status = this.#nvml.call('nvmlGpmMetricsGet', request);
    return metrics.map((metric, n) =>
      status ? toReason(status) : this.#answer(metric, n, highestPercent),
    );
  }

  evaluateAll(older: Handle, newer: Handle, wanted: readonly GpmMetric[]): Gpm['raw'] {
    const raw: Gpm['raw'] = {};
    for (let first = 0; first < wanted.length; first += MAX_PER_CALL) {
      const metrics = wanted.slice(first, first + MAX_PER_CALL);
      const answers = this.evaluate(older, newer, metrics, HIGHEST_PERCENT);
      metrics.forEach(({ name }, n) => {
        const answer = answers[n] ?? 'unsupported';
        if (answer !== 'unsupported') raw[name] = answer;
      });
    }
    return raw;
  }

  #answer(metric: GpmMetric, n: number, highestPercent: number): Reading {
    const offset = n * GPM_METRIC.size;
    const status = fields.getUint32(AT.status + offset, true);
    if (status) return toItemReason(status);
    const value = fields.getFloat64(AT.value + offset, true);
    // The driver answers 0 for a link that the card lacks, and for an id that it has no name for.
    if (value === 0 && (this.#absentLinks.includes(metric.group) || isNameless(offset))) {
      return 'unsupported';
    }
    return within(value, 0, metric.unit === '%' ? highestPercent : Number.MAX_SAFE_INTEGER);
  }
}

/** Only where the first answer has a name does a missing one mean anything. */
function isNameless(offset: number): boolean {
  const hasName = (at: number) => fields.getBigUint64(AT.shortName + at, true) !== 0n;
  return !hasName(offset) && hasName(0);
}
