import { existsSync, fstatSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { isatty } from 'node:tty';
import { Failure, UsageError } from '../../base/errors.ts';
import { sanitize } from '../../base/text.ts';
import { History } from '../../history/timeline.ts';
import { installedFile } from '../../installed.ts';
import type { Frame } from '../../model/frame.ts';
import { readHead } from '../../os/append.ts';
import { notice, print } from '../../os/output.ts';
import { STREAM_FORMATS } from '../../outputs/text/streams.ts';
import { summarizeHosts } from '../../outputs/text/summary.ts';
import { GpuNumbers } from '../../sources/recording/gpus.ts';
import { peekWindow } from '../../sources/recording/parse.ts';
import { Recording } from '../../sources/recording/recording.ts';
import { withChosenProcesses } from '../../sources/select.ts';
import type { ReplayOptions } from '../../ui/feeds/replay-feed.ts';
import { canDraw } from '../../ui/terminal/capabilities.ts';
import { refuseFlags, type Flags } from '../flags.ts';
import { saveReport } from '../save-report.ts';
import { StreamWriter } from '../stream-writer.ts';

/** How often a pipe may bring its first frame, before it is taken to be fed by our own output. */
const MAX_ROUNDS = 10;

/** A pipe does not say which file fills it, so there the frames must show a loop. */
async function* withoutLoop(frames: AsyncIterable<Frame>, output: string): AsyncGenerator<Frame> {
  const head = statSync(output, { throwIfNoEntry: false })?.isFile() ? await readHead(output) : '';
  let [first, rounds]: [Frame | undefined, number] = [undefined, 0];
  for await (const frame of frames) {
    if (!first && peekWindow(Buffer.from(head))?.endTimeMs === frame.endTimeMs)
      throw new UsageError('the output already holds this recording; write to another file');
    first ??= frame;
    if (frame.endTimeMs === first.endTimeMs && frame.host === first.host && ++rounds > MAX_ROUNDS)
      throw new Failure(
        'the same frames keep coming in: the output seems to lead back to the input',
      );
    yield frame;
  }
}

/** Writes a whole recording in the format, and to the place, that the flags name. */
export async function convert(path: string, flags: Flags): Promise<void> {
  const writer = new StreamWriter(flags, { isLive: false });
  refuseFlags(flags, ['speed', 'no-mouse', 'ascii'], 'in a conversion');
  if (path === '-' && isatty(0))
    throw new UsageError('`-` reads a recording from a pipe or a file, and stdin is a terminal');
  const recording = await Recording.once(path, flags);
  const output = flags.output === '-' ? undefined : flags.output;
  const from = recording.stats;
  const to = output ? existsSync(output) && statSync(output) : fstatSync(1);
  if (to && from.isFile() && from.dev === to.dev && from.ino === to.ino)
    throw new UsageError('the output is the recording itself; write to another file');

  // The other formats tell GPUs apart by their index alone.
  const isWhole = writer.format === STREAM_FORMATS.jsonl;
  const frames = recording.frames({ onNotice: notice, isVerbatim: isWhole });
  const numbers = new GpuNumbers();
  await writer.open();
  try {
    for await (const frame of from.isFile() ? frames : withoutLoop(frames, output ?? '/dev/stdout'))
      await writer.write(
        isWhole ? withChosenProcesses(frame, flags) : numbers.apply(frame, notice),
      );
  } finally {
    await writer.end();
  }
}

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
