import fc from 'fast-check';
import { expect, it } from 'vitest';
import type { Reading } from '../../../src/model/reading.ts';
import { Traffic } from '../../../src/nvml/sensors.ts';

const [MIB, WRAP] = [2 ** 20, 2 ** 32];
/** Sixteen lanes of the fourth generation. */
const PEAK = 32e6;

/** The rate of one window, from the total at each step. */
function rate(totals: Reading[], { peak = PEAK, stepMs = 100 } = {}) {
  let n = 0;
  const traffic = new Traffic(
    () => totals[n],
    peak || undefined,
    () => n * stepMs,
  );
  expect(traffic.read()).toBe(typeof totals[0] === 'number' ? 'not-collected' : totals[0]);
  for (n = 1; n < totals.length - 1; n++) traffic.step();
  return traffic.read();
}

it('follows a total through any number of wraps', () => {
  const steady = fc.tuple(fc.nat(WRAP - 1), fc.integer({ min: 0, max: 3000 }));
  fc.assert(
    fc.property(steady, ([start, mib]) => {
      const totals = Array.from({ length: 11 }, (_, n) => (start + n * mib * MIB) % WRAP);
      const firstStepMayBeClearing = totals[1] < start && totals[1] < (mib * MIB) / 100;
      expect(rate(totals)).toBe(firstStepMayBeClearing ? 'not-collected' : 10 * mib);
    }),
    { seed: 1 },
  );
});

it('has no rate where a late step could hide a wrap', () => {
  expect(rate([0, MIB], { stepMs: 125 })).toBe(8);
  expect(rate([0, MIB], { stepMs: 200 })).toBe('not-collected');
  expect(rate([0, 'failed', MIB])).toBe('not-collected');
});

it('has no rate where the total was cleared', () => {
  expect(rate([3e9, 3e9 + MIB, 5000, MIB])).toBe('not-collected');
  expect(rate([5 * WRAP, 100])).toBe('not-collected');
  expect(rate([9000, 100], { peak: 0 })).toBe('not-collected');
});

it('needs only the ends of a window for a total of 64 bits', () => {
  expect(rate([WRAP, 0, 11 * WRAP], { stepMs: 1000 })).toBe(20_480);
  expect(rate([0, 7, 3 * MIB], { peak: 0, stepMs: 500 })).toBe(3);
});

it('says why an end of the window is missing', () => {
  expect(rate(['unsupported', 'unsupported'])).toBe('unsupported');
  expect(rate([0, 'failed'])).toBe('failed');
  expect(rate(['failed', MIB])).toBe('not-collected');
});
