import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { toSentence } from '../../../src/base/text.ts';
import { measureNow, summarizeJobs } from '../../../src/insight/jobs.ts';
import { describeVerdict } from '../../../src/insight/verdict-text.ts';
import { hostWith } from '../../support/frames.ts';
import { jsonLines } from '../../support/gpmtop.ts';
import { framesOf, gpu, processWith } from '../../support/runs.ts';
import { openScreen } from '../../support/screen.ts';

const recorded = (name: string) =>
  jsonLines(gunzipSync(readFileSync(`test/fixtures/recordings/${name}.jsonl.gz`)).toString());

const tasks = (count: number, cpuPercent: number) => ({
  count,
  cpuPercent,
  queuedPercent: 0,
  inDisk: 0,
});
const STARVING = {
  activity: {
    main: tasks(1, 13),
    workers: tasks(2, 199),
    isLoader: true,
    allowedCores: 16,
    freeCores: 13,
    majorFaultsPerSec: 0,
  },
  stacks: [{ file: 'train.py', line: 32, function: 'step', lostMs: 850, isFetching: true }],
};

/** Each GPU has a rank of one Slurm job. */
const ranksOf = (count: number, at) => (second: number) =>
  Array.from({ length: count }, (_, index) => {
    const { percent, process, ...more } = at(second, index);
    const rank = processWith({ pid: 50 + index, rank: index, slurmJob: '7', ...process });
    const device = gpu(percent, { index, processes: [rank], powerLimitWatts: 700 });
    return { ...device, gpm: { ...device.gpm, ...more } };
  });

const starved = (count: number) =>
  hostWith(
    framesOf(
      30,
      ranksOf(count, () => ({ percent: 15, process: STARVING })),
    ),
  );
const flatten = (screen: string) => screen.replace(/\s+/g, ' ');

describe.each([
  [80, 24],
  [120, 40],
  [200, 55],
])('at %i by %i', (width, height) => {
  it.each([1, 8])(
    '%i GPUs have the whole answer, a chart, and no empty table row',
    async (count) => {
      const host = starved(count);
      const screen = await openScreen([host], { width, height }).look();
      const [job] = summarizeJobs(measureNow(host));
      const { text, where, advice } = describeVerdict(job.verdicts[0]);
      expect(where).toContain('train.py:32');
      expect(flatten(screen)).toContain(
        `STARVED 85% ${toSentence(text.split(': ')[1])} ${where}. ${advice}`,
      );
      expect(screen.match(/^.\d .* 15\.0% +15\.0% /gm)).toHaveLength(count);
      expect(screen).toMatch(/SM activity {2}raw 15\.0% {2}corrected 15\.0%.*\n +100% /);
      expect(screen).toMatch(/3 Jobs .*\n.*COMMAND.*\n ▸ train .*\n(─ 4| \? help)/);
    },
  );
});

it('calls a healthy job healthy, and a leak a leak, in real recordings', async () => {
  const look = (name: string, count: number) =>
    openScreen([hostWith(recorded(name).slice(0, count))]).look();
  expect(await look('resnet-bf16', -3)).toMatch(/ healthy .* HEALTHY /s);
  expect(await look('leak', -3)).toMatch(/ LEAKING .*GPU memory grew from/);
});

it('opens on the rank that the others wait for', async () => {
  const at = (second: number, rank: number) =>
    second < 10
      ? { percent: 99 }
      : rank === 2
        ? { percent: 0 }
        : { percent: 100, waitingPercent: 100 };
  const screen = await openScreen([hostWith(framesOf(52, ranksOf(4, at)))]).look();
  expect(screen.match(/ hung 0:42 /g)).toHaveLength(4);
  expect(screen).toMatch(/▸2 .* holds up 3 GPUs.* 2 GPU 2 .* HUNG 0:42 +Waiting for rank 2/s);
  expect(screen).toContain('GPU 0–1, 3: hung for');
});

it("has meters against the card's peak, and says where the time goes", async () => {
  const screen = flatten(await openScreen([starved(1)]).look());
  // 4.5% of 2619 MHz on 5120 bits, twice a cycle.
  expect(screen).toContain('Memory bandwidth 151 of 3,352 GB/s');
  expect(screen).toContain('Power 175 of 700 W');
  expect(screen).toMatch(/working [━─]+ 15% .* waiting for the host [━─]+ 85%/);
});

it.each([
  ['python train.py', [], true],
  ['python train.py', STARVING.stacks, false],
  ['./train', [], false],
])(
  'says how to find the line of %s, unless it has one or none to find',
  async (command, stacks, isSaid) => {
    const process = { ...STARVING, command, stacks };
    const host = hostWith(
      framesOf(
        30,
        ranksOf(1, () => ({ percent: 15, process })),
      ),
    );
    expect((await openScreen([host]).look()).includes('press e and then p')).toBe(isSaid);
  },
);

it('explains the evidence, the rule, the lines, and raw and corrected', async () => {
  const screen = flatten(await openScreen([starved(1)]).look('e'));
  expect(screen).toMatch(
    /Evidence Main thread: 13%.* 100% at train\.py:32, in step Rule Short pauses/,
  );
  expect(screen).not.toContain('HEALTHY');
  expect(screen).toMatch(/Raw 15\.0% 15\.0% 15\.0% .* Corrected The share of time/);
});

it('numbers its panels alike, with slices or without, and in a fleet', async () => {
  const slice = { ...gpu(50), gpuInstanceId: 1, computeInstanceId: 0, profile: '1g.10gb' };
  const sliced = hostWith(
    framesOf(3, () => gpu(50, { slices: [slice] })),
    'a',
  );
  for (const hosts of [[starved(1)], [sliced], [sliced, { ...starved(1), name: 'b' }]]) {
    const screen = await openScreen(hosts, { width: 200, height: 55 }).look();
    expect(screen.match(/[─━] \d (Jobs|Metrics|Events)/g).sort()).toEqual([
      '─ 3 Jobs',
      '─ 4 Metrics',
      '─ 5 Events',
    ]);
  }
});

describe('events', () => {
  const frames = framesOf(100, (second) => {
    const isThere = second >= 10 && second < 80;
    const processes = isThere
      ? [processWith({ command: 'python train.py -v', runTimeMs: 1000 * (second - 10) })]
      : [];
    return gpu(isThere && (second < 40 || second >= 47) ? 99 : 0, {
      processes,
      usedGib: isThere ? 40 : 0,
    });
  });

  const COMMAND = 'python train.py --config configs/resnet50.yaml --seed 1';
  /** A job of 4 s in every 5. */
  const launches = (count: number) =>
    hostWith(
      framesOf(5 * count + 1, (second) => {
        const fields = { pid: 50 + Math.floor(second / 5), command: COMMAND, runTimeMs: 0 };
        return second % 5
          ? gpu(99, { processes: [processWith(fields)] })
          : gpu(0, { processes: [], usedGib: 0 });
      }),
    );
  const countWhole = (screen: string) => screen.match(/ {10}(--seed )?1 *$/gm)?.length ?? 0;

  it('are wrapped where there are lines to spare', async () => {
    expect(countWhole(await openScreen([launches(1)]).look())).toBe(2);
  });

  it('in a long list take a line each, but for the selected one', async () => {
    const { look, point, ui } = openScreen([launches(20)]);
    expect(countWhole(await look())).toBe(0);
    const screen = await look('5');
    expect([countWhole(screen), /of 40 ━/.test(screen)]).toEqual([1, true]);
    await point('▼ ended', 'wheel-down');
    expect(ui().event).toMatch(/^start/);
  });

  it.each([
    [80, 24],
    [120, 40],
  ])('lead to their moment at %i by %i, which every panel then shows', async (width, height) => {
    const host = hostWith(frames);
    const { look, effects, dispatch, feed } = openScreen([host], { width, height });
    expect(await look('5')).toMatch(
      /▼ ended train\.py -v.*═ stalled for 7 s.*▲ started train\.py -v/s,
    );
    await look('down', 'enter');
    expect(effects).toEqual([{ type: 'point-at', byMs: -53_000 }]);
    dispatch({
      type: 'feed',
      feed: { ...feed, isPaused: true, hosts: [{ ...host, atMs: 47_000 }] },
    });
    expect(await look()).toMatch(
      / 29\.7% +29\.7% .* STALLED 70% .*▸ train .* python train\.py -v/s,
    );
  });
});
