import { targetsOf } from '../../model/frame.ts';
import { QUANTITIES, sensorsFor } from '../../model/quantities.ts';
import { gpmOf } from '../../model/quantities/quantity.ts';
import { valueOf } from '../../model/reading.ts';
import { notice } from '../../os/notice.ts';
import { print } from '../../os/output.ts';
import { catalogueTable, metricsTables } from '../../outputs/text/metrics-table.ts';
import { readWindow } from '../../sources/live/sampler.ts';
import { refuseFlags, type Flags } from '../flags.ts';
import { samplerOptions } from '../sampling.ts';

export async function metrics(flags: Flags): Promise<void> {
  if (flags.list) {
    refuseFlags(flags, ['precision', 'interval', 'gpu', 'visible'], 'with --list');
    return print(catalogueTable(flags.metrics ?? QUANTITIES));
  }
  const frame = await readWindow({ ...samplerOptions(flags), ...sensorsFor(flags.metrics ?? []) });
  if (frame.devices.flatMap(targetsOf).some((target) => valueOf(gpmOf(target))?.isClockUpperBound))
    notice('the effective clock, and all that is made from it, is an upper bound under load');
  return print(metricsTables(frame, flags));
}
