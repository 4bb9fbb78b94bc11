import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { Failure } from '../../base/errors.ts';
import { DEFAULT_SENSORS, sensorsFor } from '../../model/metrics.ts';
import { print } from '../../os/output.ts';
import { tuneForLightWork } from '../../os/v8-tuning.ts';
import { frameLine } from '../../outputs/text/jsonl.ts';
import { Sampler } from '../../sources/live/sampler.ts';
import {
  LEAN_SILENCE_MS,
  leanFrame,
  parseControl,
  STATUS_EVERY_MS,
  statusLine,
  type AgentControl,
} from '../../sources/remote/protocol.ts';
import type { SourceEvent } from '../../sources/source.ts';
import { refuseFlags, type Flags } from '../flags.ts';
import { FIRST_WINDOW_MS, samplerOptions } from '../sources.ts';

function toLines(event: SourceEvent, { lean }: AgentControl): string {
  if ('trouble' in event) return statusLine({ trouble: event.trouble });
  const { frame, warnings } = event;
  return (
    (warnings ? statusLine({ warnings }) : '') + frameLine(lean ? leanFrame(frame, lean) : frame)
  );
}

async function answerFromStore(): Promise<void> {
  const { answerQuery } = await import('../../store/remote.ts');
  for await (const line of answerQuery(await text(process.stdin))) await print(line);
}

/** Its input closes when ssh goes away, however that happens. */
async function sendFrames(flags: Flags): Promise<void> {
  const sampler = new Sampler({
    ...samplerOptions(flags),
    ...sensorsFor([], DEFAULT_SENSORS),
    firstWindowMs: FIRST_WINDOW_MS,
  });
  tuneForLightWork();
  const settings: AgentControl = {};
  let sentMs = 0;
  createInterface(process.stdin)
    .on('line', (line) => {
      const control = parseControl(line);
      Object.assign(settings, control);
      if (control?.sensors) sampler.setSensors(control.sensors);
      if (control?.intervalMs) sampler.setInterval(control.intervalMs);
    })
    .on('close', () => process.exit());
  setInterval(() => {
    if (settings.lean && performance.now() - sentMs < LEAN_SILENCE_MS) return;
    // A reader that has stalled needs no queue of these.
    if (process.stdout.writableLength === 0) print(statusLine()).catch(() => process.exit());
  }, STATUS_EVERY_MS);

  for await (const event of sampler.events()) {
    sentMs = performance.now();
    await print(toLines(event, settings));
  }
}

/** The far end of `--host`. */
export async function agent(flags: Flags): Promise<number> {
  if (flags.stored) refuseFlags(flags, ['interval', 'gpu', 'full-commands'], 'with --stored');
  await print(statusLine());
  try {
    await (flags.stored ? answerFromStore() : sendFrames(flags));
    return 0;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    await print(statusLine({ trouble: error.message }));
    return error.exitCode;
  }
}
