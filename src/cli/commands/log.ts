import { plural } from '../../base/text.ts';
import { formatDuration } from '../../base/units.ts';
import { notice, progress } from '../../os/output.ts';
import { onStopSignal } from '../../os/signals.ts';
import { tuneForLightWork } from '../../os/v8-tuning.ts';
import { readFrames, TIMEOUT_MS, type FrameSource } from '../../sources/source.ts';
import type { Flags } from '../flags.ts';
import { EARLY_MS, FIRST_WINDOW_MS, noticeFor, openSources } from '../sources.ts';
import { StreamWriter } from '../stream-writer.ts';

export async function log(flags: Flags): Promise<number> {
  const writer = new StreamWriter(flags, { isLive: true });
  await writer.open();
  const durationMs = 1000 * (flags.duration ?? 0) || Infinity;
  const { intervalMs } = writer.format;
  const sources = await openSources(flags, {
    ...writer.format.collect(flags),
    intervalMs,
    keepsTrying: true,
  });
  if (flags.binary) notice('--binary is not needed: gpmtop reads the metrics itself');
  tuneForLightWork();
  let [windows, shownMs, status] = [0, 0, 0];
  let isStopped = false;
  onStopSignal(() => {
    isStopped = true;
    // A failure comes again from the last call below.
    writer.end().catch(() => undefined);
    for (const source of sources.values()) source.stop();
  });

  function showProgress(elapsedMs: number): void {
    shownMs = Math.max(shownMs, elapsedMs);
    const end = durationMs < Infinity ? ` of ${formatDuration(durationMs)}` : '';
    progress(
      `${formatDuration(shownMs)}${end}, ${plural(windows, 'window')} in ${writer.path}; Ctrl-C stops`,
    );
  }

  async function follow([host, source]: [string, FrameSource]): Promise<void> {
    // Another host's trouble ends only its own part, and only once the time is up.
    const limit = host
      ? { durationMs }
      : { timeoutMs: durationMs < Infinity ? TIMEOUT_MS : Infinity };
    let startMs: number | undefined;
    let [loggedMs, isAfterInstant] = [0, false];
    for await (const frame of readFrames(source, { ...limit, notify: noticeFor(host) })) {
      startMs ??= performance.now() + (host ? FIRST_WINDOW_MS : 0);
      writer.announce(frame);
      // An agent's first window, a short one, is left out.
      const isShort = isAfterInstant && host;
      isAfterInstant = frame.durationMs === 0;
      if (isAfterInstant || isShort) continue;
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

  await Promise.all([...sources].map(follow)).finally(() => writer.end());
  if (writer.path && process.stderr.isTTY)
    notice(`wrote ${plural(windows, 'window')} to ${writer.path}`);
  return status;
}
