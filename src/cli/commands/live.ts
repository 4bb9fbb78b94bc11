import { NoGpuError } from '../../base/errors.ts';
import { DEFAULT_SENSORS, sensorsFor } from '../../model/metrics.ts';
import { print } from '../../os/output.ts';
import { tuneForFleet, tuneForScreen } from '../../os/v8-tuning.ts';
import { Sampler } from '../../sources/live/sampler.ts';
import { LiveFeed } from '../../ui/feeds/live-feed.ts';
import { canDraw } from '../../ui/terminal/capabilities.ts';
import type { Flags } from '../flags.ts';
import { saveReport } from '../save-report.ts';
import { FIRST_WINDOW_MS, observe, openSources, samplerOptions } from '../sources.ts';

async function printOnce(flags: Flags): Promise<number> {
  const [{ summarizeHosts }, { history, failures }] = await Promise.all([
    import('../../outputs/text/summary.ts'),
    observe(flags, sensorsFor(flags.metrics ?? [])),
  ]);
  await print(summarizeHosts(history, failures, flags));
  return failures.size > 0 ? 1 : 0;
}

async function watchThisMachine(flags: Flags): Promise<void> {
  tuneForScreen();
  const notes: string[] = [];
  const options = {
    ...samplerOptions(flags, undefined, (note) => notes.push(note)),
    ...sensorsFor([], DEFAULT_SENSORS),
    firstWindowMs: FIRST_WINDOW_MS,
  };
  // The driver starts while the screen's code loads.
  const feed = new LiveFeed(new Map([['', new Sampler(options)]]), options.intervalMs);
  const [{ show }] = await Promise.all([import('../../ui/show.ts'), feed.start()]);
  void feed.addPast();
  await show(feed, flags, saveReport, ...notes);
}

async function watchHosts(flags: Flags): Promise<void> {
  tuneForFleet();
  const feed = new LiveFeed(
    await openSources(flags, { keepsTrying: true }),
    samplerOptions(flags).intervalMs,
  );
  // The screen does not wait for a first answer, since every row can say that it has none.
  void feed.start();
  await (await import('../../ui/show.ts')).show(feed, flags, saveReport);
}

async function demo(flags: Flags, fallbackReason?: string): Promise<void> {
  await (await import('./replay.ts')).playDemo(flags, fallbackReason);
}

export async function live(flags: Flags): Promise<number> {
  try {
    if (flags.demo) await demo(flags);
    else if (flags.once ?? !canDraw()) return await printOnce(flags);
    else await (flags.host ? watchHosts(flags) : watchThisMachine(flags));
  } catch (error) {
    if (!(error instanceof NoGpuError && flags['or-demo'])) throw error;
    await demo(flags, `Playing the demo: ${error.message}`);
  }
  return 0;
}
