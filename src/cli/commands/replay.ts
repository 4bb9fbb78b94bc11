import { basename } from 'node:path';
import { sanitize } from '../../base/text.ts';
import { History } from '../../history/timeline.ts';
import { installedFile } from '../../installed.ts';
import { notice, print } from '../../os/output.ts';
import { summarizeHosts } from '../../outputs/text/summary.ts';
import { Recording } from '../../sources/recording/recording.ts';
import type { ReplayOptions } from '../../ui/feeds/replay-feed.ts';
import { canDraw } from '../../ui/terminal/capabilities.ts';
import { convert } from '../convert.ts';
import { refuseFlags, type Flags } from '../flags.ts';
import { saveReport } from '../save-report.ts';

const DEMO = 'assets/demo.jsonl.gz';

async function play(path: string, flags: Flags, options: ReplayOptions): Promise<void> {
  const recording = await Recording.open(path, flags);
  if (!flags.once && canDraw()) {
    const { showReplay } = await import('../../ui/show.ts');
    await showReplay(recording, options, { precision: recording.precision, ...flags }, saveReport);
    return;
  }
  refuseFlags(flags, ['speed'], 'without a terminal to play on');
  if (options.fallbackReason) notice(options.fallbackReason);
  for await (const frame of recording.frames({ onNotice: notice })) {
    const history = new History();
    history.add(frame);
    await print(
      `${options.badge}: ${sanitize(options.title)}. Its first window:\n${summarizeHosts(history, new Map(), { precision: recording.precision, ...flags })}`,
    );
    return;
  }
}

export async function replay(flags: Flags, [path = '']: string[]): Promise<void> {
  if (flags.format ?? flags.output) return convert(path, flags);
  return play(path, flags, { badge: 'REPLAY', title: basename(path), speed: flags.speed ?? 1 });
}

/** `fallbackReason` says why the demo is playing, where it was not the first choice. */
export function playDemo(flags: Flags, fallbackReason?: string): Promise<void> {
  const title = 'a recording, not this machine';
  return play(installedFile(DEMO), flags, {
    badge: 'DEMO',
    title,
    speed: 1,
    loops: true,
    fallbackReason,
  });
}
