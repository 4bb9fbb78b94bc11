import type { Flags } from '../flags.ts';
import { print } from '../../os/output.ts';
import { NoGpuError } from '../../base/errors.ts';
import { sensorsFor, USUAL_SENSORS } from '../../model/quantities.ts';
import { readWindow } from '../../sources/live/frames.ts';
import { Sampler } from '../../sources/live/sampler.ts';
import { LiveFeed } from '../../ui/feeds/live-feed.ts';
import { canDraw } from '../../ui/terminal/capabilities.ts';
import { tuneForScreen } from '../../os/v8-tuning.ts';
import { FIRST_WINDOW_MS, samplerOptions } from '../sampling.ts';

async function watch(flags: Flags): Promise<void> {
  if (flags.once ?? !canDraw()) {
    const { plainSummary } = await import('../../outputs/text/summary.ts');
    await print(
      plainSummary(
        await readWindow({ ...samplerOptions(flags), ...sensorsFor(flags.metrics ?? []) }),
        flags,
      ),
    );
    return;
  }
  tuneForScreen();
  // The driver starts while the screen's code loads.
  const notes: string[] = [];
  const options = {
    ...samplerOptions(flags, undefined, (note) => notes.push(note)),
    ...sensorsFor([], USUAL_SENSORS),
    firstWindowMs: FIRST_WINDOW_MS,
  };
  const feed = new LiveFeed(new Map([['', new Sampler(options)]]), options.intervalMs);
  const [{ show }] = await Promise.all([import('../../ui/show.ts'), feed.start()]);
  await show(feed, flags, ...notes);
}

async function demo(flags: Flags, excuse?: string): Promise<void> {
  await (await import('./replay.ts')).playDemo(flags, excuse);
}

export async function live(flags: Flags): Promise<number> {
  if (flags.host) return (await import('./hosts.ts')).watchHosts(flags);
  try {
    await (flags.demo ? demo(flags) : watch(flags));
  } catch (error) {
    if (!(error instanceof NoGpuError && flags['or-demo'])) throw error;
    await demo(flags, `Playing the demo: ${error.message}`);
  }
  return 0;
}
