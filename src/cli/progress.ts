import { plural } from '../base/text.ts';
import type { Frame } from '../model/frame.ts';
import { progress } from '../os/output.ts';
import type { Recording } from '../sources/recording/recording.ts';

const EVERY_MS = 250;

/** A recording's frames. If they take a while, a terminal is told how far they have come. */
export async function* readWithProgress(
  recording: Recording,
  options: Parameters<Recording['frames']>[0],
): AsyncGenerator<Frame> {
  let [windows, shownMs] = [0, performance.now()];
  const show = () => {
    if (performance.now() - shownMs < EVERY_MS) return true;
    shownMs = performance.now();
    const { share, name } = recording;
    const done = share === undefined ? '' : `${Math.floor(100 * share)}%, `;
    progress(`${done}${plural(windows, 'window')} of ${name}`);
    return true;
  };
  try {
    for await (const frame of recording.frames({ ...options, onScan: show })) {
      yield frame;
      windows++;
      show();
    }
  } finally {
    progress('');
  }
}
