import { QUANTITIES, sensorsFor } from '../../model/quantities.ts';
import { print } from '../../os/output.ts';
import { cudamemstatLine } from '../../outputs/text/cudamemstat.ts';
import { forStorage, frameLine } from '../../outputs/text/jsonl.ts';
import { readInstant, readWindow } from '../../sources/live/sampler.ts';
import { chooseFormat, refuseFlags, type Flags } from '../flags.ts';
import { samplerOptions } from '../sampling.ts';

const FORMATS = {
  async json(flags: Flags) {
    const frame = await readWindow({ ...samplerOptions(flags), ...sensorsFor(QUANTITIES) });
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
