import { Failure } from '../base/errors.ts';
import type { Flags } from './flags.ts';
import { notice } from '../os/notice.ts';
import { withDevices } from '../model/frame.ts';
import { INTERVAL_MS } from '../model/sampler-protocol.ts';
import type { SamplerOptions } from '../sources/live/sampler.ts';
import type { Narrow } from '../model/vendor.ts';
import { VENDORS } from '../vendors.ts';

/** Three refreshes of the counters: enough for first figures, and soon. */
export const FIRST_WINDOW_MS = 300;

/** The GPUs that the vendors' variables name. With none of them set, that is every GPU. */
function visibleOnly(tell: (note: string) => void): Narrow | undefined {
  const rules = VENDORS.flatMap((vendor) => vendor.visibleOnly?.(process.env, tell) ?? []);
  if (rules.length === 0) return undefined;
  return (frame) => {
    // Slurm sets every vendor's variable, so one that leaves nothing matters only if all do.
    const refusals = new Set<string>();
    const devices = rules.flatMap((rule) => {
      try {
        return rule(frame).devices;
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
        refusals.add(error.message);
        return [];
      }
    });
    if (devices.length === 0 && refusals.size > 0) throw new Failure([...refusals].join('; '));
    return withDevices(
      frame,
      devices.sort((a, b) => a.index - b.index),
    );
  };
}

/** What the shared flags ask of the sampler. */
export function samplerOptions(
  flags: Flags,
  usualIntervalMs = INTERVAL_MS.usual,
  tell = notice,
): SamplerOptions {
  return {
    intervalMs: flags.interval ?? usualIntervalMs,
    gpus: flags.gpu,
    fullCommands: flags['full-commands'],
    narrow: flags.visible ? visibleOnly(tell) : undefined,
  };
}
