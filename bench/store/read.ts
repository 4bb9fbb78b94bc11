// Reads the recent past into a history, as the live view does, and prints what that took.
import { readFileSync } from 'node:fs';
import { DAY_MS, MINUTE_MS } from '../../src/base/units.ts';
import { fitting } from '../../src/history/tiers.ts';
import { History } from '../../src/history/timeline.ts';
import { tuneForScreen } from '../../src/os/v8-tuning.ts';
import { StoreReader } from '../../src/store/reader.ts';

const [host = '', span = ''] = process.argv.slice(2);
const lengthMs =
  { first: 10 * MINUTE_MS, day: DAY_MS, chart: DAY_MS, month: 30 * DAY_MS }[span] ?? NaN;

async function read(): Promise<void> {
  const [startMs, startUsage] = [performance.now(), process.cpuUsage()];
  const timeline = new History().getTimeline(host);
  const reader = new StoreReader(host);
  if (span === 'chart') {
    timeline.retier(fitting(lengthMs, 400));
    const toMs = Date.now() - 3 * DAY_MS;
    for await (const frame of reader.readFrames({ fromMs: toMs - lengthMs, toMs }))
      timeline.add(frame);
  } else await reader.fillTimeline(timeline, lengthMs);
  const { user, system } = process.cpuUsage(startUsage);
  if (timeline.endMs < 0.5 * lengthMs || timeline.gaps.all.length > 0)
    throw new Error(`the ${span} is not whole`);
  const wallS = (performance.now() - startMs) / 1000;
  // The kernel's maxRSS would start at that of the benchmark's own process.
  const peakKib = /VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))?.[1];
  const peakMb = (1024 * Number(peakKib)) / 1e6;
  console.log(JSON.stringify({ wallS, cpuS: (user + system) / 1e6, peakMb }));
}

tuneForScreen();
void read();
