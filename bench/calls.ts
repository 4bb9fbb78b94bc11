// usage: npm run bench:calls
// Samples this machine's NVIDIA GPUs as the live view does, and prints what each NVML call costs.
import { setTimeout as sleep } from 'node:timers/promises';
import { sumBy } from '../src/base/numbers.ts';
import { SM_METRICS } from '../src/model/gpm-metrics.ts';
import { Nvml, type FunctionName } from '../src/nvml/nvml.ts';
import { openSource } from '../src/nvml/source.ts';
import { GPM_REQUEST } from '../src/nvml/structs.ts';
import type { Argument } from '../src/os/ffi/library.ts';
import { Poller } from '../src/sampler/poller.ts';
import { printTable } from './markdown.ts';

/** Long enough for an idle GPU to come to rest. */
const WARM_UP_S = 10;
const MEASURE_S = 30;
const MOST_EXPENSIVE = 6;

const costs = new Map<string, { calls: number; cpuUs: number }>();

function labelOf(name: FunctionName, [request]: Argument[]): string {
  if (name !== 'nvmlGpmMetricsGet') return name;
  const metrics = (request as Buffer).readUInt32LE(GPM_REQUEST.offsetOf('numMetrics'));
  return `${name}, for a ${metrics > SM_METRICS.length ? 'window' : 'step'}`;
}

const library = Object.getPrototypeOf(Nvml.prototype) as Nvml;
Nvml.prototype.call = function (name, ...values) {
  const before = process.cpuUsage();
  const status = library.call.call(this, name, ...values);
  const { user, system } = process.cpuUsage(before);
  const label = labelOf(name, values);
  const { calls = 0, cpuUs = 0 } = costs.get(label) ?? {};
  costs.set(label, { calls: calls + 1, cpuUs: cpuUs + user + system });
  return status;
};

await new Poller(openSource(), { vendor: 'NVIDIA', intervalMs: 1000 }, () => undefined).start();
await sleep(1000 * WARM_UP_S);
costs.clear();
const startMs = performance.now();
await sleep(1000 * MEASURE_S);
const seconds = (performance.now() - startMs) / 1000;

const sorted = [...costs].sort(([, a], [, b]) => b.cpuUs - a.cpuUs);
const row = (title: string, entries: typeof sorted) => [
  title,
  (sumBy(entries, ([, { calls }]) => calls) / seconds).toFixed(1),
  `${(sumBy(entries, ([, { cpuUs }]) => cpuUs) / seconds / 10_000).toFixed(2)}%`,
];
printTable(
  ['Call', 'Calls a second', 'CPU'],
  [
    ...sorted.slice(0, MOST_EXPENSIVE).map((entry) => row(entry[0], [entry])),
    row('The others', sorted.slice(MOST_EXPENSIVE)),
    row('All', sorted),
  ],
);
process.exit();
