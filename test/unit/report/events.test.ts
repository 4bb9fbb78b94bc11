import { expect, it } from 'vitest';
import { listFindings } from '../../../src/insight/report/findings.ts';
import { framesOf, gpu, processWith, reportOn, START_MS, threePhases } from '../../support/runs.ts';

/** Each event of a kind: its GPU, its start and length in seconds, and its words. */
const eventsIn = (frames, wanted: string) =>
  reportOn(frames)
    .events.filter(({ kind }) => kind === wanted)
    .map((event) => [
      event.device?.label,
      (event.timeMs - START_MS) / 1000,
      (event.toMs - event.fromMs) / 1000,
      event.text,
    ]);
const FREE = { processes: [], usedGib: 0 };

it('has none for a steady run', () => {
  expect(reportOn(framesOf(60, () => gpu(95))).events).toEqual([]);
});

it('times a stall and throttling', () => {
  const frames = framesOf(100, threePhases);
  expect(eventsIn(frames, 'stall')).toEqual([['0', 40, 20, 'stalled']]);
  expect(eventsIn(frames, 'throttling')).toEqual([
    ['0', 60, 40, 'throttled to 1485 of 1980 MHz (power cap)'],
  ]);
});

it.each([
  ['a pause of a minute', 60, gpu(0), [100]],
  ['a pause of ten minutes', 600, gpu(0), [20, 20]],
  ['15 s at top speed', 15, gpu(100), [20, 20]],
])('tells whether throttling goes on after %s', (_, seconds, between, lengths) => {
  const frames = framesOf(seconds + 40, (second) =>
    second >= 20 && second < 20 + seconds ? between : gpu(100, { mhz: 1485 }),
  );
  expect(eventsIn(frames, 'throttling').map(([, , length]) => length)).toEqual(lengths);
});

it('does not say that a job never worked again where only the report ends', () => {
  const lastStall = (last) =>
    eventsIn(
      framesOf(60, (second) => (second < 50 ? gpu(second < 20 ? 100 : 0) : last)),
      'stall',
    );
  expect(lastStall(gpu(0))).toEqual([
    ['0', 20, 40, 'stopped working, and was still held idle when last measured'],
  ]);
  expect(lastStall(gpu(0, FREE))).toEqual([
    ['0', 20, 30, 'stopped working, and was held idle until its job left'],
  ]);
});

it('finds a stall of 3 s in a long run', () => {
  const isStalled = (second) =>
    (second >= 1001 && second < 1004) || (second >= 4000 && second < 4009);
  const frames = framesOf(4500, (second) => gpu(isStalled(second) ? 0 : 100));
  expect(eventsIn(frames, 'stall')).toEqual([
    ['0', 1001, 3, 'stalled'],
    ['0', 4000, 9, 'stalled'],
  ]);
});

it.each([
  ['the time between two jobs', (second) => (second % 40 < 20 ? gpu(100) : gpu(0, FREE))],
  [
    'a start-up',
    (second) =>
      gpu(second < 30 ? 0 : 100, { processes: [processWith({ runTimeMs: 1000 * second })] }),
  ],
  ['a gap', (second) => second % 40 < 20 && gpu(100)],
])('does not take %s for a stall', (_, at) => {
  expect(eventsIn(framesOf(100, at), 'stall')).toEqual([]);
});

it('says of a job that stopped working that it may have hung', () => {
  const findings = listFindings(reportOn(framesOf(100, (second) => gpu(second < 70 ? 100 : 0))));
  expect(findings).toContainEqual({
    level: 'loss',
    text: 'Holding 1.0G, idle for 0:30 (30% of the time).',
    where: '',
    advice: expect.stringContaining('hung'),
  });
});

it('tells processes coming and going, but not those that were there at the start', () => {
  const late = processWith({ pid: 60, command: 'eval.py', user: 'eval' });
  const at = (second) =>
    gpu(90, { processes: [processWith(), ...(second % 20 < 10 ? [] : [late])] });
  expect(eventsIn(framesOf(30, at), 'process')).toEqual([
    ['0', 10, 0, 'started: eval.py (eval)'],
    ['0', 20, 0, 'ended: eval.py (eval)'],
  ]);
});

it('tells memory that keeps growing from memory that steps up or swings', () => {
  const growths = (usedGib: (second: number) => number) =>
    eventsIn(
      framesOf(400, (second) =>
        gpu(90, {
          usedGib: usedGib(second),
          processes: [processWith({ gpuMemoryBytes: 'unsupported' })],
        }),
      ),
      'memory-growth',
    );
  expect(growths((second) => 20 + second / 20)).toEqual([
    [
      '0',
      expect.any(Number),
      expect.any(Number),
      expect.stringMatching(/from 20\.\dG to (40\.0|39\.9)G/),
    ],
  ]);
  expect(growths((second) => (second < 150 ? 20 : 60))).toEqual([]);
  expect(growths((second) => 20 + (second % 10))).toEqual([]);
});

it('says when a GPU straggled', () => {
  const at = (second) =>
    [0, 1, 2, 3].map((index) =>
      gpu(95, { index, mhz: index === 2 && second >= 100 && second < 130 ? 1584 : 1980 }),
    );
  expect(eventsIn(framesOf(200, at), 'straggler')).toEqual([
    ['2', 100, 30, expect.stringContaining('20% slower')],
  ]);
});

it('puts a fault and an Xid error before all else', () => {
  const xid = { timeMs: START_MS + 70_500, count: 1, code: 48, name: 'Xid 48' };
  const events = [{ ...xid, meaning: 'a double-bit error', remedy: 'reset', isDeviceFault: true }];
  const frames = framesOf(100, (second) =>
    threePhases(second, { rowRemapPending: second >= 71, ...(second === 70 && { events }) }),
  );
  expect(eventsIn(frames, 'error')).toEqual([['0', 70.5, 0, 'Xid 48: a double-bit error']]);
  expect(eventsIn(frames, 'fault')).toEqual([['0', 71, 29, expect.stringMatching(/remap/)]]);
  const levels = listFindings(reportOn(frames)).map(({ level }) => level);
  expect(levels.slice(0, 3)).toEqual(['fault', 'fault', 'loss']);
});

it("does not take a program's own Xid for a fault of the GPU", () => {
  const events = [
    {
      timeMs: START_MS + 5500,
      count: 1,
      code: 13,
      name: 'Xid 13',
      meaning: 'a bad access',
      remedy: 'debug it',
      isDeviceFault: false,
    },
  ];
  const [first] = listFindings(
    reportOn(framesOf(10, (second) => gpu(100, second === 5 ? { events } : {}))),
  );
  expect(first).toMatchObject({
    level: 'error',
    advice: expect.stringContaining('GPU is healthy'),
  });
});

it('keeps a GPU that is lost as one GPU', () => {
  const lost = { status: 'lost', uuid: null, gpm: 'lost', processes: 'lost' };
  const frames = framesOf(20, (second) => gpu(90, second < 12 ? {} : lost));
  expect(reportOn(frames).devices).toHaveLength(1);
  expect(eventsIn(frames, 'fault')).toEqual([['0', 12, 8, expect.any(String)]]);
});

it('tells a gap, and a clock that was set back', () => {
  const gapped = framesOf(60, (second) => (second < 20 || second >= 45) && gpu(90));
  expect(eventsIn(gapped, 'gap')).toEqual([[undefined, 20, 25, 'a gap: nothing was recorded']]);
  const setBack = framesOf(60, () => gpu(90)).map((frame, n) => ({
    ...frame,
    endTimeMs: frame.endTimeMs - (n < 30 ? 0 : 3_600_000),
  }));
  expect(eventsIn(setBack, 'clock')).toEqual([[undefined, -3570, 0, 'the time jumps back by 1 h']]);
  expect(reportOn(setBack).lengthMs).toBe(60_000);
});

it('keeps interleaved hosts apart', () => {
  const frames = [
    ...framesOf(100, () => gpu(100), { host: 'a' }),
    ...framesOf(100, threePhases, { host: 'b' }),
  ].sort((one, other) => one.endTimeMs - other.endTimeMs);
  const { events, lengthMs } = reportOn(frames);
  expect(lengthMs).toBe(100_000);
  expect(events.map(({ host, kind }) => `${host.host} ${kind}`)).toEqual([
    'b stall',
    'b throttling',
  ]);
});
