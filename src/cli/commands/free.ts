import { Failure } from '../../base/errors.ts';
import { withTimeout } from '../../base/timeout.ts';
import { formatLength } from '../../base/units.ts';
import { chooseForCuda, type Shortage } from '../../insight/free.ts';
import { notice, print } from '../../os/output.ts';
import { readFrames, TIMEOUT_MS, type FrameSource } from '../../sources/source.ts';
import type { Flags } from '../flags.ts';
import { FIRST_WINDOW_MS, noticeFor, openSources } from '../sources.ts';

/** One machine's line of UUIDs; or nothing, once stderr has been told why. */
async function search(host: string, source: FrameSource, flags: Flags): Promise<string> {
  const notify = noticeFor(host);
  const report = ({ summary, reasons }: Shortage, outcome: string) => {
    [...reasons, summary + outcome].forEach(notify);
  };
  source.setDetail?.(false);
  let isWaiting = false;
  try {
    for await (const frame of readFrames(source, {
      timeoutMs: flags.wait ? Infinity : TIMEOUT_MS,
      notify,
    })) {
      if (frame.durationMs === 0) continue;
      const choice = chooseForCuda(frame, { count: flags.count, memoryBytes: flags.memory });
      if (Array.isArray(choice)) return `${host && `${host} `}${choice.join(',')}\n`;
      if (!flags.wait || choice.isHopeless) {
        report(choice, flags.wait ? '; waiting cannot help' : '');
        break;
      }
      if (!isWaiting) report(choice, '; waiting');
      isWaiting = true;
    }
  } catch (error) {
    if (!host || !(error instanceof Failure)) throw error;
    notify(error.message);
  }
  return '';
}

/** A line for each machine that has enough. A wait ends with the first. */
export async function free(flags: Flags): Promise<number> {
  const sources = await openSources(flags, {
    firstWindowMs: FIRST_WINDOW_MS,
    keepsTrying: flags.wait ?? false,
  });
  const searches = [...sources].map(([host, source]) => search(host, source, flags));
  const all = Promise.all(searches).then((lines) => lines.join(''));
  const found = flags.wait
    ? Promise.race([all, ...searches.map(async (line) => (await line) || all)])
    : all;
  const limitMs = 1000 * (flags.timeout ?? 0);
  const lines = await (limitMs ? withTimeout(limitMs, found) : found);
  if (lines === undefined) notice(`timed out: too few were free within ${formatLength(limitMs)}`);
  else await print(lines);
  return lines ? 0 : 1;
}
