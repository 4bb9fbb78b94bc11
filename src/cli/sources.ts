// The machines that a command reads: this one, or those of `--host`.
import { errorText, Failure } from '../base/errors.ts';
import { History } from '../history/timeline.ts';
import type { CollectOptions } from '../model/driver.ts';
import { withDevices } from '../model/frame.ts';
import { METRICS } from '../model/metrics.ts';
import { INTERVAL_MS } from '../model/sampler-protocol.ts';
import type { Narrow } from '../model/vendor.ts';
import { notice } from '../os/output.ts';
import { isDecided, Sampler, type SamplerOptions } from '../sources/live/sampler.ts';
import { readFrames, TIMEOUT_MS, type FrameSource } from '../sources/source.ts';
import { VENDORS } from '../vendors.ts';
import type { Flags } from './flags.ts';

/** Three refreshes of the counters: enough for first figures, and soon. */
export const FIRST_WINDOW_MS = 300;

/** For the commands that run all the time. Single links and engines are left out. */
export const ALWAYS_ON: CollectOptions = {
  adaptive: true,
  metrics: METRICS.flatMap(({ isMinor, gpmMetrics }) => (isMinor ? [] : gpmMetrics)),
};

/** The GPUs that the vendors' variables name. With none of them set, that is every GPU. */
function visibleOnly(notify: (note: string) => void): Narrow | undefined {
  const rules = VENDORS.flatMap((vendor) => vendor.visibleOnly?.(process.env, notify) ?? []);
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
  defaultIntervalMs = INTERVAL_MS.default,
  notify = notice,
): SamplerOptions {
  return {
    intervalMs: flags.interval ?? defaultIntervalMs,
    gpus: flags.gpu,
    precision: flags.precision,
    fullCommands: flags['full-commands'],
    narrow: flags.visible ? visibleOnly(notify) : undefined,
  };
}

/** By name, which is empty for this machine. Connections end with this process. */
export async function openSources(
  flags: Flags,
  {
    keepsTrying,
    ...collect
  }: CollectOptions & { keepsTrying: boolean; intervalMs?: number; firstWindowMs?: number },
): Promise<Map<string, FrameSource>> {
  const options = { ...collect, ...samplerOptions(flags, collect.intervalMs) };
  if (!flags.host) return new Map([['', new Sampler(options)]]);

  const { RemoteHost } = await import('../sources/remote/remote-host.ts');
  const program = flags['remote-path'] ?? 'gpmtop';
  const hosts = flags.host.map(
    (name) => new RemoteHost(name, { ...options, program, keepsTrying }),
  );
  const sensors = [...new Set([...(collect.sensors ?? []), ...(collect.sensorsWithoutGpm ?? [])])];
  for (const host of hosts) host.setSensors(sensors);
  process.on('exit', () => {
    for (const host of hosts) host.stop();
  });
  return new Map(hosts.map((host) => [host.name, host]));
}

/** Reports on stderr, after the host's name if it is another machine. */
export const noticeFor = (host: string) => (message: string) => {
  notice(host ? `${host}: ${message}` : message);
};

/** Long enough to tell a slow loader from a single pause. */
const OBSERVATION_MS = 3000;
/** A window may end this much before its time. */
export const EARLY_MS = 50;

/** Watches each machine for one window of `--interval`, or else for a few seconds. */
export async function observe(flags: Flags, collect: CollectOptions) {
  const history = new History();
  /** Why each other host gave no figures. */
  const failures = new Map<string, string>();
  const watch = async ([name, source]: [string, FrameSource]) => {
    const timeline = history.getTimeline(name);
    let waitedMs = 0;
    try {
      const notify = name ? () => undefined : notice;
      for await (const frame of readFrames(source, { timeoutMs: TIMEOUT_MS, notify })) {
        timeline.add(frame);
        waitedMs += frame.durationMs;
        if (waitedMs + EARLY_MS >= (flags.interval ?? OBSERVATION_MS) && isDecided(frame, waitedMs))
          return;
      }
    } catch (error) {
      if (!name || !(error instanceof Failure)) throw error;
      if (waitedMs === 0) failures.set(name, errorText(error));
    }
  };
  await Promise.all([...(await openSources(flags, { ...collect, keepsTrying: false }))].map(watch));
  return { history, failures };
}
