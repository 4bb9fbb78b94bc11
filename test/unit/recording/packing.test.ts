import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterEach, expect, it, vi } from 'vitest';
import { busyFrame } from '../../../bench/report/frames.ts';
import { StreamWriter } from '../../../src/cli/stream-writer.ts';
import { checkFrame } from '../../../src/model/frame-schema.ts';
import { Batcher } from '../../../src/os/gzip.ts';
import { roundedFrameLine } from '../../../src/outputs/text/jsonl.ts';
import { jsonLines, scratchFolder } from '../../support/gpmtop.ts';
import { reportOn } from '../../support/runs.ts';

const FRAMES = Array.from({ length: 30 }, (_, n) => busyFrame(n + 1));

afterEach(() => void vi.useRealTimers());

it('writes the first of large windows at once, and the rest within 5 s or at the end', async () => {
  vi.useFakeTimers();
  const output = join(scratchFolder(), 'run.jsonl.gz');
  const written = () => jsonLines(String(gunzipSync(readFileSync(output)))).length;
  const writer = new StreamWriter({ output }, { isLive: true });
  await writer.open();
  for (const frame of FRAMES.slice(0, 3)) await writer.write(frame);
  expect(written()).toBe(1);
  await vi.advanceTimersByTimeAsync(5000);
  expect(written()).toBe(3);
  await writer.write(FRAMES[3]);
  await writer.end();
  expect(written()).toBe(4);
});

it('holds no small window back', async () => {
  const write = vi.fn();
  const batcher = new Batcher(write);
  for (const line of ['a\n', 'b\n']) await batcher.add(line);
  expect(write).toHaveBeenCalledTimes(2);
});

it('tells of a write that failed while it waited', async () => {
  vi.useFakeTimers();
  const write = vi.fn().mockReturnValueOnce(undefined).mockThrow(new Error('disk full'));
  const batcher = new Batcher(write);
  for (const sign of 'ab') await batcher.add(sign.repeat(20_000));
  await vi.advanceTimersByTimeAsync(5000);
  await expect(batcher.flush()).rejects.toThrow('disk full');
});

it("rounds to valid frames, and moves no report's mean by 0.1%", () => {
  const rounded = jsonLines(FRAMES.map(roundedFrameLine).join(''));
  expect(rounded.flatMap((frame) => checkFrame(frame).error ?? [])).toEqual([]);
  const [exact, near] = [FRAMES, rounded].map((frames) => reportOn(frames).devices[0].figures);
  expect(exact.length).toBeGreaterThan(15);
  exact.forEach(({ metric, mean }, n) => {
    expect(Math.abs(near[n].mean - mean), metric.name).toBeLessThanOrEqual(mean / 1000);
  });
});
