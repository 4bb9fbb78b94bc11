import { existsSync, fstatSync, statSync } from 'node:fs';
import { isatty } from 'node:tty';
import { Failure, UsageError } from '../base/errors.ts';
import type { Frame } from '../model/frame.ts';
import { readHead } from '../os/append.ts';
import { notice } from '../os/output.ts';
import { STREAM_FORMATS } from '../outputs/text/streams.ts';
import { GpuNumbers } from '../sources/recording/gpus.ts';
import { peekWindow } from '../sources/recording/parse.ts';
import { Recording } from '../sources/recording/recording.ts';
import { withChosenProcesses } from '../sources/select.ts';
import { refuseFlags, type Flags } from './flags.ts';
import { readWithProgress } from './progress.ts';
import { StreamWriter } from './stream-writer.ts';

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

  const isWhole = writer.format === STREAM_FORMATS.jsonl;
  const options = { onNotice: notice, isVerbatim: isWhole };
  // Progress would get among the rows on a terminal, and into a pager at the end of a pipe.
  const isToFile = !to || to.isFile();
  const frames = isToFile ? readWithProgress(recording, options) : recording.frames(options);
  // The other formats tell GPUs apart by their index: alone, or in wide together with their host.
  const numbers = new Map<string, GpuNumbers>();
  const renumber = (frame: Frame) => {
    const scope = writer.format === STREAM_FORMATS.wide ? frame.host : '';
    const own = numbers.get(scope) ?? new GpuNumbers();
    numbers.set(scope, own);
    return own.apply(frame, notice);
  };
  await writer.open();
  try {
    for await (const frame of from.isFile() ? frames : withoutLoop(frames, output ?? '/dev/stdout'))
      await writer.write(isWhole ? withChosenProcesses(frame, flags) : renumber(frame));
  } finally {
    await writer.end();
  }
}
