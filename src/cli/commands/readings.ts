// The commands that take one reading, and print it.
import { listTargets, type Frame } from '../../model/frame.ts';
import { METRICS, sensorsFor } from '../../model/metrics.ts';
import { getGpm } from '../../model/metrics/metric.ts';
import { valueOf } from '../../model/reading.ts';
import { notice, print } from '../../os/output.ts';
import { cudamemstatLine } from '../../outputs/text/cudamemstat.ts';
import { forStorage, frameLine } from '../../outputs/text/jsonl.ts';
import { catalogueTable, metricsTables } from '../../outputs/text/metrics-table.ts';
import { sysmonDetails, sysmonList, sysmonProcesses } from '../../outputs/text/sysmon.ts';
import { readInstant, readWindow } from '../../sources/live/sampler.ts';
import { chooseFormat, refuseFlags, type Flags } from '../flags.ts';
import { samplerOptions } from '../sources.ts';

export async function metrics(flags: Flags): Promise<void> {
  if (flags.list) {
    refuseFlags(flags, ['precision', 'interval', 'gpu', 'visible'], 'with --list');
    return print(catalogueTable(flags.metrics ?? METRICS));
  }
  const frame = await readWindow({ ...samplerOptions(flags), ...sensorsFor(flags.metrics ?? []) });
  if (
    frame.devices.flatMap(listTargets).some((target) => valueOf(getGpm(target))?.isClockUpperBound)
  )
    notice('the effective clock, and all that is made from it, is an upper bound under load');
  return print(metricsTables(frame, flags));
}

const FORMATS = {
  async json(flags: Flags) {
    const frame = await readWindow({ ...samplerOptions(flags), ...sensorsFor(METRICS) });
    return frameLine(forStorage(frame, flags));
  },
  async cudamemstat(flags: Flags) {
    refuseFlags(flags, ['interval', 'full-commands'], 'with the cudamemstat format');
    return cudamemstatLine(await readInstant(samplerOptions(flags)));
  },
};

export async function snapshot(flags: Flags): Promise<void> {
  await print(await chooseFormat(FORMATS, flags.format ?? 'json')(flags));
}

function showing(page: (frame: Frame) => string) {
  return async (flags: Flags) =>
    print(page(await readInstant({ ...samplerOptions(flags), details: true })));
}

export const processes = showing(sysmonProcesses);
export const list = showing(sysmonList);
export const details = showing(sysmonDetails);
