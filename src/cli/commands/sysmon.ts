import type { Flags } from '../flags.ts';
import { sysmonDetails, sysmonList, sysmonProcesses } from '../../outputs/text/sysmon.ts';
import { print } from '../../os/output.ts';
import type { Frame } from '../../model/frame.ts';
import { readInstant } from '../../sources/live/sampler.ts';
import { samplerOptions } from '../sampling.ts';

function showing(page: (frame: Frame) => string) {
  return async (flags: Flags) =>
    print(page(await readInstant({ ...samplerOptions(flags), details: true })));
}

export const processes = showing(sysmonProcesses);
export const list = showing(sysmonList);
export const details = showing(sysmonDetails);
