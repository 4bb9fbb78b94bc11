// usage: npm run bench:soak [-- [--hours N] [--frames N] [day] [leaks]]
// Hours of monitoring in minutes. It fails if memory grows, or if a GPM sample is never freed.
import { parseArgs } from 'node:util';
import { printMemoryAfter } from './soak/day.ts';
import { findLeaks, MIN_FRAMES } from './soak/leaks.ts';

const PARTS = ['day', 'leaks'];

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    hours: { type: 'string', default: '24' },
    frames: { type: 'string', default: '100000' },
  },
});
const [hours, frames] = [Number(values.hours), Number(values.frames)];
const parts = positionals.length > 0 ? positionals : PARTS;
if (!(
  hours > 0 &&
  Number.isInteger(frames) &&
  frames >= MIN_FRAMES &&
  parts.every((part) => PARTS.includes(part))
)) {
  console.error(
    `usage: npm run bench:soak [-- [--hours N] [--frames N] [day] [leaks]], with at least ${MIN_FRAMES} frames`,
  );
  process.exit(2);
}

if (parts.includes('day')) await printMemoryAfter(hours);
const failures = parts.includes('leaks') ? await findLeaks(frames) : [];
for (const failure of failures) console.error(`Failed: ${failure}.`);
process.exitCode = failures.length > 0 ? 1 : 0;
