import { describe, expect, it, vi } from 'vitest';
import { getMetric } from '../../../src/model/metrics.ts';
import { LiveFeed } from '../../../src/ui/feeds/live-feed.ts';
import { deviceWith, frameWith, hostWith, steadyGpm } from '../../support/frames.ts';
import { openScreen } from '../../support/screen.ts';

const GIB = 2 ** 30;

function gpu({ percent = 90, mhz = 1980, user = 'alice', job = '1', ...more } = {}) {
  const used = user ? 40 * GIB : 0;
  const process = {
    ...{ pid: 50, slice: null, types: ['compute'], user, uid: 'unsupported', slurmJob: job },
    ...{ command: `python ${user}.py`, gpuMemoryBytes: used, containerId: null, podId: null },
  };
  return deviceWith({
    ...{ name: 'NVIDIA H100', smCount: 132, computeCapability: '9.0', maxSmClockMhz: 1980 },
    ...{ smClockMhz: mhz, powerWatts: 500, utilizationPercent: percent && 100 },
    memory: { totalBytes: 80 * GIB, usedBytes: used, freeBytes: 79 * GIB - used },
    gpm: steadyGpm(percent, mhz, { ANY_TENSOR_UTIL: percent, FP32_UTIL: 0, FP64_UTIL: 0 }),
    processes: user ? [process] : [],
    ...more,
  });
}

const [BUSY, FREE, LOST] = [gpu(), gpu({ percent: 0, user: '' }), deviceWith({ status: 'lost' })];
const HELD = gpu({ percent: 0, user: 'bob', job: '2' });

function framesOf(name: string, gpus, count = 12) {
  const devices = gpus.map((device, index) => ({ ...device, index }));
  return Array.from({ length: count }, (_, n) => ({ ...frameWith(devices, n), host: name }));
}
const host = (name: string, ...gpus) => hostWith(framesOf(name, gpus), name);

const FLEET = [
  host('n1', BUSY, BUSY),
  host('n2', FREE, FREE),
  host('n3', HELD, FREE),
  host('n10', BUSY, gpu({ mhz: 1500 })),
  { ...host('n5', BUSY, BUSY), trouble: 'ssh: Connection refused' },
  host('n6', BUSY, LOST),
];
const open = (width = 120, height = 40) => openScreen(FLEET, { width, height });
const listed = (screen: string) => screen.match(/(?<=^[ ▸])n\d+/gm);

describe('the overview', () => {
  it('puts trouble first, with a cell for each GPU', async () => {
    const screen = await open().look();
    expect(listed(screen)).toEqual(['n6', 'n5', 'n10', 'n3', 'n1', 'n2']);
    expect(screen).toMatch(/n6 +90 +! .*GPU 1 !lost/);
    expect(screen).toMatch(/n5 +! ssh: Connection refused/);
    expect(screen).toMatch(/n10 +90 +▼ .*GPU 1 straggler 24%/);
    expect(screen).toMatch(/n3 +○ +· .*GPU 0 held idle/);
    expect(screen).toMatch(/n1 +90 +90 +90\.0% +90\.0% .*2 GPUs healthy/);
  });

  it('sums the hosts that answer, and marks a sum that lacks a GPU as a bound', async () => {
    const screen = await open(80, 24).look();
    expect(screen).toContain('6 hosts  1 down');
    expect(screen).toContain('10 GPUs  5 busy  1 held idle  3 free  1 faulty');
    // 132 SMs at 4,096 FLOPs a cycle, 90% of the time: four GPUs at 1,980 MHz and one at 1,500.
    expect(screen).toContain('SM raw 50.0%  corrected 50.0%  tensor 48%  ≥4.5 kW');
  });

  it('shows a lost GPU on the 47th of 64 hosts, at 80×24', async () => {
    const hosts = Array.from({ length: 64 }, (_, n) => {
      const gpus = Array(8).fill(BUSY);
      return hostWith(framesOf(`n${n + 1}`, n === 46 ? gpus.with(5, LOST) : gpus, 1), `n${n + 1}`);
    });
    const screen = await openScreen(hosts, { width: 80, height: 24 }).look();
    expect(screen).toMatch(/▸n47 +(90 +){5}! +90 +90 .*GPU 5 !lost/);
  });

  it('opens a host on its worst GPU, and goes back', async () => {
    const { look } = open();
    const opened = await look('down', 'down', 'enter');
    expect(opened).toMatch(/6 hosts .* n10 /);
    expect(opened).toContain("GPU 1 of n10 is 24% slower than the median of the job's 5 GPUs");
    expect(await look('escape')).toContain('▸n10');
  });

  it('sorts by a key and by a click, names by their numbers', async () => {
    const { look, point } = open();
    expect(listed(await point('HOST '))).toEqual(['n1', 'n2', 'n3', 'n5', 'n6', 'n10']);
    expect(listed(await look('r'))?.[0]).toBe('n10');
    expect(listed(await look('r', '>'))?.slice(0, 2)).toEqual(['n1', 'n10']);
  });

  it.for([
    ['bob', ['n3']],
    ['free', ['n3', 'n2']],
    ['down', ['n5']],
    ['compute', ['n6', 'n10', 'n1']],
    ['lost', ['n6']],
    ['ALICE straggler', ['n10']],
  ])('finds %s', async ([search, names]) => {
    expect(listed(await open().look('/', ...search, 'enter'))).toEqual(names);
  });

  it('lists jobs across hosts, and follows one to its host', async () => {
    const { look } = open();
    const screen = await look();
    expect(screen).toMatch(/alice +1 +50 +n1 \+2 +5 GPUs +200G .* straggler 24% /);
    expect(screen).toMatch(/bob +2 +50 +n3 +0 +40\.0G .* held idle /);
    expect(await look('3', 'end')).toMatch(/▸n3 .* 2 n3 GPU 0 .* HELD IDLE /s);
  });

  /** Beside a healthy host, one whose last second differs from those before. */
  function withLast(before, last, more = {}) {
    const frames = framesOf('n9', before).with(-1, framesOf('n9', last)[11]);
    return openScreen([FLEET[1], { ...hostWith(frames, 'n9'), ...more }], { width: 120 });
  }

  it("does not credit a new job with its forerunner's work", async () => {
    const bob = { ...HELD, processes: [{ ...HELD.processes[0], pid: 51 }] };
    expect(await withLast([BUSY], [bob]).look()).toMatch(/bob +2 .* starting /);
  });

  it('counts only like faults as alike', async () => {
    const gpus = [LOST, gpu({ rowRemapPending: true })];
    expect(await withLast(gpus, gpus).look()).toContain('GPU 0 !lost');
  });

  it("still counts a GPU after a program's error, and finds it by that", async () => {
    const event = { name: 'Xid 31', timeMs: 1.8e12 + 11_000, isDeviceFault: false };
    const erring = [FREE, HELD].map((each) => ({ ...each, events: [event] }));
    const { look } = withLast([FREE, HELD], erring);
    expect(await look()).toContain('1 held idle  3 free');
    expect(listed(await look('/', ...'xid'))).toEqual(['n9']);
  });

  it('names no straggler for one slow second, whatever the span', async () => {
    const { look } = withLast([BUSY, BUSY, BUSY], [BUSY, BUSY, gpu({ mhz: 1700 })]);
    expect(await look('w', 'w')).toMatch(/n9 +90 +90 +90 .*mean of 1 s/s);
  });

  it("puts a host with a failing driver first, though another vendor's answers", async () => {
    const screen = await withLast([BUSY], [BUSY], { warnings: ['Intel is away'] }).look();
    expect(screen).toMatch(/▸n9 .*! Intel is away/);
  });

  it('can be paused, and stays so while a host is opened and closed', async () => {
    const { look, dispatch, feed, effects } = open();
    await look(' ');
    dispatch({ type: 'feed', feed: { ...feed, isPaused: true } });
    expect(await look('enter', 'escape')).toMatch(/1 Hosts.*Space go on/s);
    expect(effects).toEqual([{ type: 'toggle-pause' }]);
  });
});

it('follows only the open one of many hosts in full, and keeps its past', async () => {
  const sources = ['a', 'b', 'c', 'd', 'e'].map((name) => ({
    name,
    setDetail: vi.fn(),
    stop: vi.fn(),
    async *events() {
      for (const frame of framesOf(name, [BUSY], 30)) yield { frame };
    },
  }));
  const feed = new LiveFeed(new Map(sources.map((source) => [source.name, source])), 1000);
  await feed.start();
  const inFull = () => sources.filter(({ setDetail }) => setDetail.mock.lastCall[0]);
  const { timeline, frame } = feed.state.hosts[1];
  const bytes = () => timeline.tracks[0].bytes;
  const roughBytes = bytes();
  expect([inFull(), feed.state.pace]).toEqual([[], 'every 3 s']);

  feed.watch('b');
  expect([inFull(), feed.state.pace]).toEqual([[sources[1]], 'every 1 s']);
  expect(bytes()).toBeGreaterThan(10 * roughBytes);
  const span = { fromMs: 0, toMs: 30_000 };
  const [past] = timeline.query({ device: frame.devices[0] }, getMetric('SM_UTIL_CORRECTED'), span);
  expect([past.mean, past.weight]).toEqual([90, 30_000]);

  feed.watch(undefined);
  expect(bytes()).toBe(roughBytes);
  feed.stop();
});

it('takes every host back in time together, as far as any has a past', async () => {
  const sources = [30, 20].map((count, n) => [
    `n${n}`,
    {
      stop: vi.fn(),
      async *events() {
        for (const frame of framesOf(`n${n}`, [BUSY], count)) yield { frame };
      },
    },
  ]);
  const feed = new LiveFeed(new Map(sources), 1000);
  void feed.start();
  await vi.waitUntil(() => feed.state.hosts[0].endMs === 30_000);
  const moments = () => feed.state.hosts.map(({ atMs }) => atMs);
  feed.step(-5000);
  expect([feed.state.isPaused, moments()]).toEqual([true, [25_000, 15_000]]);
  feed.jump(-Infinity);
  expect(moments()).toEqual([100, 100]);
  feed.stop();
});
