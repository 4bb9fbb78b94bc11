// What long recordings of eight GPUs cost. usage: npm run bench:report -- [RECORDING...]
// A recording of one real, busy GPU is also made into eight, to see how real figures pack.
import { appendFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { gzipMember } from '../src/os/gzip.ts';
import { frameLine, roundedFrameLine } from '../src/outputs/text/jsonl.ts';
import { printTable } from './markdown.ts';
import { busyFrame } from './report/frames.ts';
import { measure } from './report/measure.ts';
import { repeater } from './report/recording.ts';
import { eightfold, megabytesADay, withLinks } from './report/size.ts';

const HOUR_S = 3600;
/** From one checkpoint of the simulated job to the next. */
const CYCLE_S = 900;
/** As many GPUs as a report takes, for long enough to fill their timelines. */
const FLEET = { hosts: 128, seconds: 300, peakMb: 1000 };
const MAX = { hourS: 8, seekS: 5, peakMb: 200 };

const cycle = Array.from({ length: CYCLE_S }, (_, n) => busyFrame(n + 1));
const sizes = [['Simulated', ...megabytesADay(cycle)]];
for (const path of process.argv.slice(2)) {
  const frames = await eightfold(path);
  sizes.push([basename(path), ...megabytesADay(frames)]);
  sizes.push([`${basename(path)}, with NVLink traffic`, ...megabytesADay(withLinks(frames))]);
}
printTable(['A day of 8 GPUs', 'Plain, MB', 'Compressed, MB'], sizes);

const folder = mkdtempSync(join(tmpdir(), 'gpmtop-bench-'));
try {
  const plain = join(folder, 'hour.jsonl');
  for (let second = 1; second <= HOUR_S; second++)
    appendFileSync(plain, frameLine(busyFrame(second)));
  const write = repeater(cycle);
  const [hour = '', night = '', day = ''] = [1, 10, 24].map((hours) => {
    const path = join(folder, `${hours}.jsonl.gz`);
    write(path, hours * HOUR_S);
    return path;
  });

  const fleet = join(folder, 'fleet.jsonl.gz');
  for (let second = 10; second <= FLEET.seconds; second += 10) {
    const frame = busyFrame(second, 10);
    for (let host = 0; host < FLEET.hosts; host++)
      appendFileSync(fleet, gzipMember(roundedFrameLine({ ...frame, host: `node${host}` })));
  }

  const minute = ['--from', '20h', '--to', '20h1m'];
  const cases: [name: string, args: string[], maxS: number, maxMb?: number][] = [
    ['An hour, plain', ['report', plain], MAX.hourS],
    ['An hour, compressed', ['report', hour], MAX.hourS],
    ['An hour, compressed, as HTML', ['report', hour, '--format', 'html'], MAX.hourS],
    ['Ten hours, compressed', ['report', night], 10 * MAX.hourS],
    ['A minute, 20 h into a compressed day', ['report', day, ...minute], MAX.seekS],
    ['`replay` of that minute, to CSV', ['replay', day, ...minute, '--format', 'csv'], MAX.seekS],
    ['1,024 GPUs on 128 hosts, for 5 minutes', ['report', fleet], 60, FLEET.peakMb],
  ];
  const rows = cases.map(([name, args, maxS, maxMb = MAX.peakMb]) => {
    const { wallS, cpuS, peakMb } = measure(args);
    // CPU time, since other work on the machine lengthens the wall time.
    if (cpuS > maxS || peakMb > maxMb) {
      console.error(`${name}: over ${maxS} s or ${maxMb} MB`);
      process.exitCode = 1;
    }
    return [name, wallS.toFixed(1), cpuS.toFixed(1), Math.round(peakMb)];
  });
  printTable(['8 simulated GPUs', 'Wall, s', 'CPU, s', 'Peak memory, MB'], rows);
} finally {
  rmSync(folder, { recursive: true });
}
