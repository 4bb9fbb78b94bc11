// Reads the recent past into a history, as the live view does, and prints what that took.
import { History } from '../../src/history/timeline.ts';
import { DAY_MS, HOUR_MS } from '../../src/store/layout.ts';
import { StoreReader } from '../../src/store/reader.ts';

const [host = '', span = ''] = process.argv.slice(2);
const lengthMs = { hour: HOUR_MS, day: DAY_MS, month: 30 * DAY_MS }[span] ?? NaN;

async function read(): Promise<void> {
  const [startMs, startUsage] = [performance.now(), process.cpuUsage()];
  const timeline = new History().getTimeline(host);
  await new StoreReader(host).fillTimeline(timeline, lengthMs);
  const { user, system } = process.cpuUsage(startUsage);
  if (timeline.endMs < 0.8 * lengthMs || timeline.gaps.all.length > 0)
    throw new Error(`the ${span} is not whole`);
  const wallS = (performance.now() - startMs) / 1000;
  const peakMb = (1024 * process.resourceUsage().maxRSS) / 1e6;
  console.log(JSON.stringify({ wallS, cpuS: (user + system) / 1e6, peakMb }));
}

void read();
