import { randomUUID } from 'node:crypto';
import { sumBy } from '../../src/base/numbers.ts';
import type { Frame } from '../../src/model/frame.ts';
import { valueOf } from '../../src/model/reading.ts';
import { gzipMember } from '../../src/os/gzip.ts';
import { frameLine, roundedFrameLine } from '../../src/outputs/text/jsonl.ts';
import { Recording } from '../../src/sources/recording/recording.ts';
import { busyFrame } from './frames.ts';

const GPUS = 8;
const DAY_MS = 86_400_000;
/** As `log` gathers them. */
const WINDOWS_A_MEMBER = 5;

/** Eight GPUs from the busy windows of one. Each is at another moment, so that none repeats another. */
export async function eightfold(path: string): Promise<Frame[]> {
  const busy: Frame[] = [];
  for await (const frame of (await Recording.once(path)).frames({ onNotice: console.error }))
    if ((valueOf(valueOf(frame.devices[0]?.gpm)?.raw.SM_UTIL) ?? 0) > 10) busy.push(frame);
  if (busy.length < 2 * GPUS) throw new Error(`${path} has too few busy windows`);
  const uuids = Array.from({ length: GPUS }, () => `GPU-${randomUUID()}`);
  return busy.map((frame, n) => ({
    ...frame,
    devices: uuids.flatMap((uuid, index) => {
      const [device] =
        busy[(n + index * Math.floor(busy.length / GPUS)) % busy.length]?.devices ?? [];
      return device ? { ...device, index, uuid } : [];
    }),
  }));
}

/** The same, with the simulated node's traffic on every NVLink. */
export const withLinks = (frames: readonly Frame[]): Frame[] =>
  frames.map((frame, n) => {
    const { devices: simulated } = busyFrame(n);
    const devices = frame.devices.map((device, index) => {
      const [own, other] = [device, simulated[index]].map((each) => valueOf(each?.gpm));
      const links = Object.entries(other?.raw ?? {}).filter(([name]) => name.startsWith('NVLINK'));
      const gpm = own && { ...own, raw: { ...own.raw, ...Object.fromEntries(links) } };
      return { ...device, gpm: gpm ?? device.gpm };
    });
    return { ...frame, devices };
  });

/** The MB that a day of such frames takes, plain and compressed. */
export function megabytesADay(frames: readonly Frame[]): number[] {
  const members = frames.flatMap((_, n) =>
    n % WINDOWS_A_MEMBER === 0
      ? gzipMember(
          frames
            .slice(n, n + WINDOWS_A_MEMBER)
            .map(roundedFrameLine)
            .join(''),
        )
      : [],
  );
  const days = sumBy(frames, ({ durationMs }) => durationMs) / DAY_MS;
  return [frames.map(frameLine), members].map((parts) =>
    Math.round(sumBy<string | Buffer>(parts, ({ length }) => length) / 1e6 / days),
  );
}
