import type { Flags } from '../cli/flags.ts';
import { print } from '../io/output.ts';
import { NoGpuError, UsageError } from '../model/errors.ts';
import { readWindow } from '../sampler/frames.ts';
import { Sampler } from '../sampler/sampler.ts';
import { LiveFeed } from '../ui/feeds/live-feed.ts';
import { canDraw } from '../ui/terminal/capabilities.ts';
import { tuneForScreen } from '../v8-tuning.ts';
import { FIRST_WINDOW_MS, samplerOptions } from './sampling.ts';

async function watch(flags: Flags): Promise<void> {
  if (!canDraw()) {
    const { plainSummary } = await import('../formats/summary.ts');
    await print(plainSummary(await readWindow(samplerOptions(flags))));
    return;
  }
  tuneForScreen();
  // The driver starts while the screen's code loads.
  const notes: string[] = [];
  const options = {
    ...samplerOptions(flags, undefined, (note) => notes.push(note)),
    firstWindowMs: FIRST_WINDOW_MS,
  };
  const feed = new LiveFeed(new Map([['', new Sampler(options)]]), options.intervalMs);
  const [{ show }] = await Promise.all([import('../ui/show.ts'), feed.start()]);
  await show(feed, flags, ...notes);
}

async function demo(flags: Flags, excuse?: string): Promise<void> {
  await (await import('./replay.ts')).playDemo(flags, excuse);
}

export async function live(flags: Flags): Promise<number> {
  if (flags.host) return (await import('./hosts.ts')).watchHosts(flags.host, flags);
  if (flags['remote-path']) throw new UsageError('--remote-path needs --host LIST');
  try {
    await (flags.demo ? demo(flags) : watch(flags));
  } catch (error) {
    if (!(error instanceof NoGpuError && flags['or-demo'])) throw error;
    await demo(flags, `Playing the demo: ${error.message}`);
  }
  return 0;
}
