import { onStopSignal } from '../../os/signals.ts';
import { tuneForLightWork } from '../../os/v8-tuning.ts';
import { Sampler } from '../../sources/live/sampler.ts';
import { readFrames } from '../../sources/source.ts';
import { UsageError } from '../../base/errors.ts';
import { MAIN_METRICS } from '../../insight/report/report.ts';
import { KEPT_FOR_VERDICTS } from '../../insight/usage.ts';
import { sensorsFor } from '../../model/metrics.ts';
import { MAX_WINDOW_MS } from '../../store/layout.ts';
import type { Flags } from '../flags.ts';
import { startRecording } from '../recording.ts';
import { ALWAYS_ON, samplerOptions } from '../sources.ts';

export async function record(flags: Flags): Promise<void> {
  const options = samplerOptions(flags);
  if (options.intervalMs > MAX_WINDOW_MS)
    throw new UsageError(
      `\`gpmtop record\` takes an --interval of at most ${MAX_WINDOW_MS / 1000}s`,
    );
  const recording = await startRecording(flags);
  const sampler = new Sampler({
    ...options,
    ...ALWAYS_ON,
    ...sensorsFor([...MAIN_METRICS, ...KEPT_FOR_VERDICTS]),
  });
  onStopSignal(() => {
    sampler.stop();
  });
  tuneForLightWork();
  try {
    for await (const frame of readFrames(sampler, {})) recording.add(frame);
  } finally {
    await recording.close();
  }
}
