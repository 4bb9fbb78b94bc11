import type { Flags } from '../flags.ts';
import { plainSummary } from '../../outputs/text/summary.ts';
import { print } from '../../os/output.ts';
import { tuneForFleet } from '../../os/v8-tuning.ts';
import type { Frame } from '../../model/frame.ts';
import { sensorsFor } from '../../model/quantities.ts';
import { Failure } from '../../base/errors.ts';
import { connectedFrames, withoutShortWindows } from '../../sources/remote/frames.ts';
import type { RemoteHost } from '../../sources/remote/remote-host.ts';
import { LiveFeed } from '../../ui/feeds/live-feed.ts';
import { canDraw } from '../../ui/terminal/capabilities.ts';
import { remoteHosts } from '../remote-hosts.ts';
import { samplerOptions } from '../sampling.ts';

/** One whole window, or why there is none. */
async function readWindow(host: RemoteHost): Promise<Frame | string> {
  try {
    for await (const frame of withoutShortWindows(connectedFrames(host)))
      if (frame.durationMs > 0) return frame;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return error.message;
  }
  return 'the connection ended';
}

async function printReadings(hosts: readonly RemoteHost[], flags: Flags): Promise<number> {
  const { sensors = [] } = sensorsFor(flags.metrics ?? []);
  for (const host of hosts) host.setSensors(sensors);
  const readings = await Promise.all(hosts.map(readWindow));
  const pages = readings.map((reading, n) =>
    typeof reading === 'string' ? `${hosts[n]?.name}  ${reading}\n` : plainSummary(reading, flags),
  );
  await print(pages.join('\n'));
  return readings.some((reading) => typeof reading === 'string') ? 1 : 0;
}

/** The live view of other machines. */
export async function watchHosts(flags: Flags): Promise<number> {
  const hosts = remoteHosts(flags);
  if (flags.once ?? !canDraw()) return printReadings(hosts, flags);

  tuneForFleet();
  // The screen does not wait for a first answer, since every row can say that it has none.
  const feed = new LiveFeed(
    new Map(hosts.map((host) => [host.name, host])),
    samplerOptions(flags).intervalMs,
  );
  void feed.start();
  await (await import('../../ui/show.ts')).show(feed, flags);
  return 0;
}
