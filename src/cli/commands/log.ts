import type { Flags } from '../flags.ts';
import { formatDuration } from '../../base/units.ts';
import { notice, progress } from '../../os/notice.ts';
import { onStopSignal } from '../../os/signals.ts';
import { tuneForLightWork } from '../../os/v8-tuning.ts';
import { plural } from '../../base/text.ts';
import { framesOf } from '../../sources/live/frames.ts';
import { Sampler } from '../../sources/live/sampler.ts';
import type { Frame } from '../../model/frame.ts';
import type { StreamFormat } from '../../outputs/text/streams.ts';
import { FIRST_WINDOW_MS, samplerOptions } from '../sampling.ts';
import { StreamWriter } from '../stream-writer.ts';

/** A window may end this much before its time. */
const EARLY_MS = 50;

/** One machine's frames, and the way to end them. */
interface Stream {
  frames: AsyncIterable<Frame>;
  source: { stop(): void };
}

function thisMachine(flags: Flags, format: StreamFormat, durationMs: number): Stream {
  const source = new Sampler({
    ...samplerOptions(flags, format.intervalMs),
    ...format.extras(flags),
  });
  return { source, frames: framesOf(source, { hasEnd: durationMs < Infinity }) };
}

async function hosts(flags: Flags, format: StreamFormat, durationMs: number): Promise<Stream[]> {
  const { remoteHosts } = await import('../remote-hosts.ts');
  const { lastingFrames, withoutShortWindows } = await import('../../sources/remote/frames.ts');
  const { sensors = [], sensorsWithoutGpm = [] } = format.extras(flags);
  return remoteHosts(flags).map((source) => {
    source.setSensors([...new Set([...sensors, ...sensorsWithoutGpm])]);
    return { source, frames: withoutShortWindows(lastingFrames(source, durationMs)) };
  });
}

export async function log(flags: Flags): Promise<number> {
  const writer = new StreamWriter(flags, { isLive: true });
  await writer.open();
  const durationMs = 1000 * (flags.duration ?? 0) || Infinity;
  const streams = flags.host
    ? await hosts(flags, writer.format, durationMs)
    : [thisMachine(flags, writer.format, durationMs)];
  if (flags.binary) notice('--binary is not needed: gpmtop reads the metrics itself');
  tuneForLightWork();
  let [windows, shownMs, status] = [0, 0, 0];
  let isStopped = false;
  onStopSignal(() => {
    isStopped = true;
    // A failure comes again from the last call below.
    writer.end().catch(() => undefined);
    for (const { source } of streams) source.stop();
  });

  function showProgress(elapsedMs: number): void {
    shownMs = Math.max(shownMs, elapsedMs);
    const end = durationMs < Infinity ? ` of ${formatDuration(durationMs)}` : '';
    progress(
      `${formatDuration(shownMs)}${end}, ${plural(windows, 'window')} in ${writer.path}; Ctrl-C stops`,
    );
  }

  async function follow({ frames }: Stream): Promise<void> {
    let startMs: number | undefined;
    let loggedMs = 0;
    for await (const frame of frames) {
      // An agent's first window, a short one, is left out.
      startMs ??= performance.now() + (flags.host ? FIRST_WINDOW_MS : 0);
      writer.announce(frame);
      if (frame.durationMs === 0) continue;
      await writer.write(frame);
      windows++;
      loggedMs += frame.durationMs;

      // Gaps count toward the duration too.
      const elapsedMs = Math.max(loggedMs, performance.now() - startMs) + EARLY_MS;
      if (writer.path) showProgress(elapsedMs);
      if (elapsedMs >= durationMs) return;
    }
    // A host was given up.
    if (!isStopped) status = 1;
  }

  await Promise.all(streams.map(follow)).finally(() => writer.end());
  if (writer.path && process.stderr.isTTY)
    notice(`wrote ${plural(windows, 'window')} to ${writer.path}`);
  return status;
}
