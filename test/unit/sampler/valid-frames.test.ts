import { readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { checkFrame } from '../../../src/model/frame-schema.ts';
import { frameLine, roundedFrameLine } from '../../../src/outputs/text/jsonl.ts';
import { leanFrame } from '../../../src/sources/remote/protocol.ts';
import { traceFrames } from '../../support/simulate.ts';
import { readTrace, tracePath, withLongPauses } from '../../support/trace.ts';

const TRACES = readdirSync(dirname(tracePath('any')))
  .filter((name) => !name.includes('-truth'))
  .map((name) => name.replace('.csv', ''));

/** How late each wake-up is, in turn: mostly jitter, and now and then a stall. */
const delays = fc.array(
  fc.oneof(
    { arbitrary: fc.integer({ min: 0, max: 60 }), weight: 12 },
    { arbitrary: fc.integer({ min: 100, max: 1900 }), weight: 1 },
  ),
  { minLength: 30, maxLength: 60 },
);
const timing = fc.record({
  delays,
  windowMs: fc.constantFrom(200, 500, 1000, 1000, 10_000),
  phaseMs: fc.integer({ min: 0, max: 99 }),
  isSlice: fc.boolean(),
});

it.each(TRACES)('writes no frame that it would refuse, from %s under any timing', (trace) => {
  const rows = withLongPauses(readTrace(tracePath(trace)));
  fc.assert(
    fc.property(timing, ({ delays, ...polling }) => {
      const lateness = (tick: number) => delays[tick % delays.length];
      const frames = traceFrames(rows, { ...polling, lateness }).map(({ frame }) => frame);
      expect(frames.length).toBeGreaterThan(3);
      for (const frame of frames) {
        const lines = [frameLine(frame), roundedFrameLine(frame), frameLine(leanFrame(frame, []))];
        for (const line of lines) {
          const { error } = checkFrame(JSON.parse(line));
          if (error ?? line.includes('"atMs":-')) expect.fail(error?.message ?? line);
        }
      }
    }),
    { seed: 1, numRuns: 5, endOnFailure: true },
  );
});
