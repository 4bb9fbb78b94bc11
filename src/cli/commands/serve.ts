import type { AddressInfo } from 'node:net';
import { METRICS, sensorsFor } from '../../model/metrics.ts';
import { notice } from '../../os/output.ts';
import { onStopSignal } from '../../os/signals.ts';
import { tuneForLightWork } from '../../os/v8-tuning.ts';
import { Exporter } from '../../outputs/prometheus/exporter.ts';
import { describeAddress, listen } from '../../outputs/prometheus/server.ts';
import { Sampler } from '../../sources/live/sampler.ts';
import { asAddress, DEFAULT_ADDRESS, refuseFlags, STORE_FLAGS, type Flags } from '../flags.ts';
import { ALWAYS_ON, samplerOptions } from '../sources.ts';

/** Gauges, health and the list of slices are as old as a window, which a scrape must not outlast. */
const LONGEST_WINDOW_MS = 15_000;
/** Only the end of a window shows that the driver is up, so at the start and in trouble it is short. */
const PROVING_WINDOW_MS = 1000;

export async function serve(flags: Flags): Promise<void> {
  if (!flags.record) refuseFlags(flags, STORE_FLAGS, 'without --record');
  const recording = flags.record && (await (await import('../recording.ts')).startRecording(flags));
  const exporter = new Exporter(flags);
  const server = await listen(exporter, flags.listen ?? asAddress(DEFAULT_ADDRESS));
  const { address, port } = server.address() as AddressInfo;
  const options = samplerOptions(flags);
  if (options.intervalMs > LONGEST_WINDOW_MS)
    notice(`windows will last ${LONGEST_WINDOW_MS / 1000} s, so that no scrape gets stale figures`);
  const windowMs = () =>
    Math.min(options.intervalMs, exporter.trouble ? PROVING_WINDOW_MS : LONGEST_WINDOW_MS);
  const sampler = new Sampler({
    ...options,
    ...ALWAYS_ON,
    ...sensorsFor(METRICS),
    intervalMs: windowMs(),
    // DCGM's total is shown as it is read, so its rate would go in steps.
    energy: flags.dcgm ?? 'cached',
  });
  onStopSignal(() => {
    sampler.stop();
  });

  tuneForLightWork();
  let reported = [exporter.trouble];
  try {
    for await (const event of sampler.events()) {
      if (recording && 'frame' in event) recording.add(event.frame);
      const wasMs = windowMs();
      exporter.add(event, performance.now());
      if (windowMs() !== wasMs) sampler.setInterval(windowMs());
      const state = [
        exporter.trouble ?? `serving http://${describeAddress(address, port)}/metrics`,
        ...(('frame' in event && event.warnings) || []),
      ];
      for (const line of state) if (!reported.includes(line)) notice(line);
      reported = state;
    }
  } finally {
    if (recording) await recording.close();
  }
}
