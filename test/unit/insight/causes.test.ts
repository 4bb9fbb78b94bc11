// The host's figures here are those that were measured on an H100 with 16 cores.
import { describe, expect, it } from 'vitest';
import { describeVerdict, verdictLine } from '../../../src/insight/verdict-text.ts';
import { findPlace, listPtracerVariables } from '../../../src/sources/stacks.ts';
import { steadyGpm } from '../../support/frames.ts';
import {
  fixtureFrames,
  framesOf,
  GIB,
  gpu,
  jobsAfter,
  processWith,
  readRecording,
  reportOn,
  verdictsAfter,
} from '../../support/runs.ts';

const tasks = (count: number, cpu: number, fields = {}) => ({
  ...{ count, cpuPercent: count * cpu, queuedPercent: 0, inDisk: 0, inPoll: 0, inCall: 0 },
  ...fields,
});
/** As another user sees them. */
const HIDDEN = { inPoll: undefined, inCall: undefined };

function doing(cpuPercent: number, activity = {}, fields = {}) {
  return processWith({
    cpuPercent,
    activity: {
      ...{ main: tasks(1, cpuPercent), workers: tasks(0, 0), isLoader: false },
      ...{ allowedCores: 16, freeCores: 15, majorFaultsPerSec: 0 },
      ...activity,
    },
    ...fields,
  });
}

const at = (line: number, isFetching: boolean, lostMs = 800) => ({
  stacks: [{ file: 'train.py', line, function: 'step', isFetching, lostMs }],
});

function busyWith(percent: number, process, pcie = 0) {
  const device = gpu(percent, { processes: [process] });
  Object.assign(device.gpm.raw, { PCIE_RX_PER_SEC: pcie, PCIE_TX_PER_SEC: 0 });
  return device;
}

const firstVerdict = (frames) => reportOn(frames).jobs[0].verdicts[0];
const causeOf = (percent: number, process, pcie = 0) =>
  firstVerdict(framesOf(20, () => busyWith(percent, process, pcie))).cause;

const FEW_WORKERS = { main: tasks(1, 13), workers: tasks(2, 100), freeCores: 13.7 };

describe('a starved job', () => {
  it('is told the cause, the line, what to try and the most that it can gain', () => {
    const process = doing(20, FEW_WORKERS, at(32, true));
    const verdict = firstVerdict(framesOf(20, () => busyWith(15, process)));
    expect(describeVerdict(verdict)).toMatchObject({
      text: 'starved 85% of the time: 2 data-loader workers are at full CPU, and 13 cores are free',
      where: '100% of the waiting is at train.py:32, in step',
      advice: 'Try num_workers=14. Fully fed, it would run up to 6.7 times as fast.',
    });
  });

  const asleep = { main: tasks(1, 5) };
  const onQueue = { stacks: [{ ...at(32, false).stacks[0], isOnQueue: true }] };
  // prettier-ignore
  it.each([
    ['loader-cpu', "another user's workers", 15, doing(20, { ...FEW_WORKERS, main: tasks(1, 13, HIDDEN) })],
    ['loader-cpu', "tf.data's threads", 30, doing(410, { ...asleep, threads: tasks(4, 100), freeCores: 11 })],
    ['cpu-limit', 'workers on all cores', 84, doing(90, { main: tasks(1, 59), workers: tasks(14, 97), freeCores: 0.6 })],
    ['cpu-limit', 'two allowed cores', 15, doing(5, { ...asleep, workers: tasks(12, 16, { queuedPercent: 972 }), allowedCores: 2, freeCores: 0 })],
    ['cpu-limit', 'a quota', 15, doing(5, { ...asleep, workers: tasks(8, 24), quotaCores: 2, quotaHitPercent: 98 })],
    ['loader-io', 'workers that sleep in calls', 7, doing(8, { ...asleep, workers: tasks(4, 28, { inCall: 3 }) })],
    ['loader-io', 'workers on sockets, and a stack', 7, doing(8, { ...asleep, workers: tasks(4, 28, { inPoll: 3 }) }, at(32, true))],
    ['loader-io', 'an iterator that nothing computes for', 20, doing(21, asleep, at(32, true))],
    ['blocked', 'a server that waits for requests', 20, doing(21, asleep, onQueue)],
    ['unknown', 'environments that take turns', 20, doing(21, { ...asleep, workers: tasks(3, 32, { inPoll: 2 }) }, onQueue)],
    ['unknown', 'a main thread that only joins another', 20, doing(99, { main: tasks(1, 0) }, at(9, false))],
    ['loader-cpu', 'a loader that nearly keeps up', 60, doing(95, { main: tasks(1, 40), workers: tasks(4, 100), isLoader: true, freeCores: 11 })],
    ['loader-io', 'sleeping workers on a loaded host', 7, doing(8, { ...asleep, workers: tasks(4, 3, { inCall: 3, queuedPercent: 40 }), freeCores: 0 })],
    ['unknown', 'those workers, and no stack', 7, doing(8, { ...asleep, workers: tasks(4, 28, { inPoll: 3 }) })],
    ['blocked', 'those workers, and a stack elsewhere', 7, doing(8, { ...asleep, workers: tasks(4, 28, { inPoll: 3 }) }, at(50, false))],
    ['main-thread', 'no workers', 7, doing(100, { main: tasks(1, 99) })],
    ['main-thread', 'forward and backward taking turns', 24, doing(101, { main: tasks(1, 45) })],
    ['main-thread', 'JAX, which does not spin', 30, doing(72, { main: tasks(1, 70, HIDDEN) })],
    ['unknown', 'CPU time that fits a spin and work alike', 50, doing(50, { main: tasks(1, 50, HIDDEN) })],
    ['blocked', 'CPU time that fits only a spin', 70, doing(70, { main: tasks(1, 40, HIDDEN) })],
    ['disk', 'writes', 27, doing(66, { writeBytesPerSec: 422e6 })],
    ['unknown', 'nothing read', 50, processWith()],
  ])('has the cause %s for %s', (kind, _, percent, process) => {
    expect(causeOf(percent, process).kind).toBe(kind);
  });

  it('that spins in transfers has the cause copies', () => {
    expect(causeOf(23, doing(100), 5900)).toMatchObject({ kind: 'copies' });
  });

  it.each([
    ['copies', 'copies to the host', { PCIE_RX_PER_SEC: 4, PCIE_TX_PER_SEC: 1390 }],
    ['main-thread', 'collectives', { PCIE_RX_PER_SEC: 800, PCIE_TX_PER_SEC: 1100 }],
  ])('has the cause %s beside the light traffic of %s', (kind, _, traffic) => {
    const device = busyWith(10, doing(100));
    Object.assign(device.gpm.raw, traffic);
    expect(firstVerdict(framesOf(20, () => device)).cause.kind).toBe(kind);
  });

  it.each([
    [4, 'share the cores', () => 0],
    [14, 'have cores of their own', (index) => 16 * index],
  ])('is told to try %i workers where its ranks %s', (suggestedWorkers, _, firstCoreOf) => {
    const rank = (index) => {
      const activity = { ...FEW_WORKERS, firstCore: firstCoreOf(index) };
      return gpu(15, {
        index,
        processes: [doing(20, activity, { pid: 50 + index, slurmJob: '7' })],
      });
    };
    const { cause } = firstVerdict(framesOf(20, () => [0, 1, 2, 3].map(rank)));
    expect(cause.figures).toMatchObject({ workers: 2, suggestedWorkers });
  });

  it('has one gain for its stalls and its short pauses, if they have one cause', () => {
    const pinned = {
      workers: tasks(12, 16, { queuedPercent: 972 }),
      allowedCores: 2,
      freeCores: 0,
    };
    const frames = fixtureFrames('thirteen-jobs');
    for (const process of frames.flatMap(({ devices }) => devices[0].processes))
      Object.assign(process, { cpuPercent: 5, activity: doing(5, pinned).activity });
    const { verdicts } = reportOn(frames).jobs.find(({ command }) => command.includes('few-cores'));
    expect(verdicts.slice(0, 2).map(({ cause }) => cause.maxSpeedup)).toEqual(
      Array(2).fill(expect.closeTo(6.3, 0)),
    );
  });
});

it('gives each stall of a long job its own cause, and a healthy job none', () => {
  const frames = framesOf(3000, (second) => {
    if (second % 100 < 90) return gpu(100, { processes: [processWith()] });
    const isCheckpoint = second % 400 > 100;
    return busyWith(0, isCheckpoint ? doing(60, { writeBytesPerSec: 4e8 }) : doing(0));
  }).slice(0, -20);
  const { jobs, events } = reportOn(frames);
  expect(jobs[0].verdicts.map(({ kind, cause }) => [kind, cause?.kind])).toEqual([
    ['stalled', 'disk'],
    ['compute-bound', undefined],
  ]);
  const kinds = events.filter(({ kind }) => kind === 'stall').map(({ cause }) => cause.kind);
  expect(kinds).toEqual(Array.from({ length: 29 }, (_, n) => (n % 4 ? 'disk' : 'blocked')));
});

describe('a GPU that is fully busy', () => {
  const NO_FLOATS = { ANY_TENSOR_UTIL: 0, FP64_UTIL: 0, FP32_UTIL: 0, FP16_UTIL: 0 };
  const ALL_REDUCE = { ...NO_FLOATS, INTEGER_UTIL: 0.03, DRAM_BW_UTIL: 0.0006 };
  const TINY = { ...ALL_REDUCE, ANY_TENSOR_UTIL: 0.03, FP32_UTIL: 0.13, INTEGER_UTIL: 0.11 };
  const counting = (sm: number, metrics, fields = {}) =>
    gpu(100, { gpm: steadyGpm(sm, 1980, { ...metrics, GRAPHICS_UTIL: 100 }), ...fields });
  const rank = (index: number, process = doing(100)) => ({
    index,
    processes: [{ ...process, pid: 50 + index, rank: index, slurmJob: '7' }],
  });
  const hangFor = (seconds: number, late = [2]) =>
    framesOf(20 + seconds, (second) =>
      [0, 1, 2, 3].map((index) => {
        if (second < 20) return gpu(100, rank(index));
        if (!late.includes(index)) return counting(18.18, ALL_REDUCE, rank(index));
        return gpu(0, rank(index, doing(0, { main: tasks(1, 0, { inCall: 1 }) }, at(24, false))));
      }),
    );

  it('is waiting at once, and hung after 30 s, for the rank that does not spin', () => {
    expect(describeVerdict(jobsAfter(hangFor(4))[0].verdicts[0]).text).toMatch(
      /^waiting .* for rank 2, on GPU 2/,
    );
    expect(jobsAfter(hangFor(29))[0].verdicts[0].kind).toBe('waiting');
    expect(describeVerdict(jobsAfter(hangFor(30))[0].verdicts[0])).toMatchObject({
      text: 'hung for 30 s, waiting for rank 2, on GPU 2: that rank sleeps in a call',
      where: '100% of the waiting is at train.py:24, in step',
    });
  });

  it.each([
    ['evaluates', () => gpu(100, rank(2))],
    ['saves', () => gpu(0, rank(2, doing(60, { writeBytesPerSec: 5e8 })))],
  ])('only waits, however long, for a rank that %s', (_, device) => {
    const frames = hangFor(45).map((frame, second) =>
      second < 20 ? frame : { ...frame, devices: frame.devices.with(2, device()) },
    );
    expect(jobsAfter(frames)[0].verdicts[0].kind).toBe('waiting');
    expect(verdictsAfter(frames, 0)[0].kind).toBe('waiting');
    // As the exporter and the screen's tables judge it.
    expect(jobsAfter(frames, { wantsCauses: false })[0].verdicts[0].kind).toBe('waiting');
  });

  it('has only waited, once it works again', () => {
    const frames = framesOf(100, (second) =>
      second >= 20 && second < 60 ? counting(18.18, ALL_REDUCE) : gpu(100),
    );
    expect(firstVerdict(frames).kind).toBe('waiting');
  });

  it('names no rank where all of them spin', () => {
    expect(jobsAfter(hangFor(40, []))[0].verdicts[0].figures).toMatchObject({ awaited: undefined });
  });

  it('has its wait counted as lost, in the totals and in GPU-hours', () => {
    const { jobs, usage, events } = reportOn(hangFor(60, []));
    expect(usage.busyMs / usage.totalMs).toBeCloseTo(0.25);
    expect(jobs[0].hours.used / jobs[0].hours.held).toBeCloseTo(0.25);
    expect(jobs[0].verdicts[0]).toMatchObject({ kind: 'hung', lossPercent: expect.closeTo(75) });
    expect(events.filter(({ kind }) => kind === 'hang')).toHaveLength(4);
  });

  it('with a tiny model is never hung', () => {
    const { verdicts } = reportOn(framesOf(100, () => counting(1, TINY))).jobs[0];
    expect(verdicts.map(({ kind }) => kind)).toEqual(['under-filled']);
  });

  it('without GPM may be hung only if it drew far more before', () => {
    const drawing = (powerWatts: number) =>
      gpu(100, {
        ...{ gpm: 'unsupported', utilizationPercent: 100, powerLimitWatts: 400, powerWatts },
        memoryUtilizationPercent: powerWatts > 100 ? 40 : 0,
      });
    const lineAfter = (firstWatts: number) =>
      verdictLine(
        jobsAfter(framesOf(60, (second) => drawing(second < 20 ? firstWatts : 80)))[0].verdicts,
      );
    expect(lineAfter(380)).toMatch(/^maybe hung for 40 s/);
    expect(lineAfter(80)).toBe('busy');
  });

  it('is waiting in the recording of a real all-reduce whose peer never came', () => {
    expect(firstVerdict(fixtureFrames('nccl-hang'))).toMatchObject({
      kind: 'waiting',
      lossPercent: expect.closeTo(79, -1),
    });
  });
});

it.each([
  ['hung', 'uses no CPU either', doing(0)],
  ['holding', 'computes on the host', doing(100)],
  ['holding', 'is a notebook', doing(0, {}, { command: 'python -m ipykernel_launcher' })],
  ['holding', 'could not be read', processWith()],
])('says %s of a job that stops working and %s', (kind, _, process) => {
  const frames = framesOf(60, (second) => busyWith(second < 20 ? 100 : 0, process));
  expect(jobsAfter(frames)[0].verdicts[0].kind).toBe(kind);
});

describe('memory', () => {
  const findLeak = (frames) => jobsAfter(frames)[0].verdicts.find(({ kind }) => kind === 'leaking');
  const onGpu = (seconds: number, gib: (second: number) => number) =>
    framesOf(seconds, (second) =>
      gpu(100, {
        usedGib: gib(second),
        processes: [processWith({ gpuMemoryBytes: gib(second) * GIB })],
      }),
    );

  it('that keeps growing has the time until it is full', () => {
    expect(firstVerdict(fixtureFrames('leak')).figures.fullInMs).toBeCloseTo(15_000, -3.6);
    expect(findLeak(onGpu(3600, (second) => 20 + second / 360)).figures).toMatchObject({
      memory: 'gpu',
      fullInMs: expect.closeTo(5 * 3_600_000, -6),
    });
  });

  it.each([
    ['settles', 100, (second) => 20 + Math.min(second, 80) / 4],
    ['grows ever more slowly', 300, (second) => 50 + 2 * Math.log1p(second)],
    ['does so for an hour', 3600, (second) => 50 + 2 * Math.log1p(second)],
    ['warms up gently', 20, (second) => 20 + second / 10],
    ['swings', 300, (second) => 20 + (second % 7) * 3],
  ])('that %s is no leak', (_, seconds, gib) => {
    expect(findLeak(onGpu(seconds, gib))).toBeUndefined();
  });

  it.each([
    [30, 'starting'],
    [120, 'starved'],
  ])('that a job fills with its model for %i s is no leak', (seconds, kind) => {
    const frames = framesOf(seconds, (second) => {
      const usedGib = second && 1 + (60 * second) / seconds;
      const process = processWith({ gpuMemoryBytes: usedGib * GIB, runTimeMs: 1000 * second });
      return gpu(second % 2 ? 4 : 0, { usedGib, processes: second ? [process] : [] });
    });
    const kinds = [0.4, 0.7, 1].flatMap((share) =>
      jobsAfter(frames.slice(0, share * seconds))[0].verdicts.map((verdict) => verdict.kind),
    );
    expect(kinds).not.toContain('leaking');
    expect(kinds).toContain(kind);
  });

  it('that keeps growing is found in windows of 5 s too', () => {
    const frames = onGpu(30, (second) => 40 + second)
      .filter((_, second) => second % 5 === 4)
      .map((frame, sequence) => ({ ...frame, sequence, durationMs: 5000 }));
    expect(findLeak(frames).figures.bytesPerSec / GIB).toBeCloseTo(1, 0);
  });

  it("on the host is held against the job's limit", () => {
    const frames = framesOf(301, (second) => {
      const usedBytes = (4 + second / 50) * GIB;
      const jobMemory = second % 10 ? undefined : { usedBytes, freeBytes: 16 * GIB - usedBytes };
      return gpu(100, { processes: [processWith({ jobMemory })] });
    });
    expect(findLeak(frames).figures).toMatchObject({
      memory: 'host',
      fullInMs: expect.closeTo(300_000, -4.8),
    });
  });
});

describe('a stack', () => {
  const thread = (name: string, ...places: string[]) => ({
    thread_name: name,
    frames: places.map((place, line) => {
      const [filename, function_] = place.split(' ');
      return { filename, name: function_, short_filename: null, line };
    }),
  });
  const LIB = '/env/lib/python3.12';

  it("is named by the innermost line of the user's own code", () => {
    const main = thread(
      'MainThread',
      ...[`${LIB}/threading.py wait`, `${LIB}/site-packages/torch/dataloader.py __next__`],
      ...['/home/train.py step', '/home/train.py <module>'],
    );
    expect(findPlace([thread('Thread-1', '/home/log.py flush'), main])).toEqual({
      file: 'train.py',
      line: 2,
      function: 'step',
      isFetching: true,
      isOnQueue: false,
    });
  });

  it("with none is named by a package's", () => {
    const main = thread(
      'MainThread',
      ...[
        `${LIB}/socket.py recv`,
        `${LIB}/site-packages/requests/api.py get`,
        '/env/bin/serve <module>',
      ],
    );
    expect(findPlace([main])).toMatchObject({ file: 'api.py', isFetching: false });
  });
});

it("asks a job to let py-spy attach under Yama's scope 1 alone", () => {
  expect(['0\n', '1\n', '2\n'].map((scope) => listPtracerVariables(scope))).toEqual([
    [],
    [`GPMTOP_PTRACER=${process.pid}`],
    [],
  ]);
});

describe('on a real H100', () => {
  const jobs = [
    ...reportOn(fixtureFrames('causes')).jobs,
    ...reportOn(fixtureFrames('styles')).jobs,
    ...reportOn(readRecording('assets/demo.jsonl.gz')).jobs,
  ];
  const findJob = (name: string) => jobs.findLast(({ command }) => command.split(' ')[2] === name);

  it.each([
    ['leak', /^leaking: GPU memory grew/],
    ['blas', /: the job computes on 15 cores while/],
    ['tiny', /^under-filled .*under 1% of the SMs/],
  ])('the job %s is told %s', (name, text) => {
    expect(verdictLine(findJob(name).verdicts)).toMatch(text);
  });

  it('a badly starved job has its cause within seconds, and a healthy one never has one', () => {
    const listCauses = (name: string) => {
      const frames = fixtureFrames('styles').filter(({ run }) => run.command.includes(` ${name} `));
      const first = frames.findIndex(({ devices }) => devices[0].gpm.corrected.SM_UTIL > 5);
      return [1, 2, 3, 4, 5, 6].map(
        (seconds) => jobsAfter(frames.slice(0, first + seconds))[0].verdicts[0].cause?.kind,
      );
    };
    expect(listCauses('offload').at(-1)).toBe('copies');
    expect(listCauses('logger').at(-1)).toBe('blocked');
    expect(['fed', 'tf32', 'train'].flatMap(listCauses).filter(Boolean)).toEqual([]);
  });

  it('a healthy job is not starved by its exit, which `record` has in a window of 5 s', () => {
    const [{ verdicts, usage }] = reportOn(fixtureFrames('adaptive')).jobs;
    expect(verdictLine(verdicts)).toMatch(/^healthy: .*tensor cores 37%, bandwidth 53%/);
    expect(usage.busyMs / usage.totalMs).toBeGreaterThan(0.9);
  });

  it.each([
    ['few-workers', 'loader-cpu', 32],
    ['many-workers', 'cpu-limit', 32],
    ['few-cores', 'cpu-limit', 32],
    ['slow-storage', 'loader-io', 32],
    ['no-workers', 'main-thread', 24],
    ['generate', 'main-thread', 99],
    ['copies', 'copies', 104],
    ['checkpoint', 'disk', 81],
    ['blocking-call', 'blocked', 86],
    ['hang', 'blocked', 25],
    ['late', 'blocked', 25],
    ['pool', 'loader-cpu', 48],
    ['logger', 'blocked', 76],
    ['metrics', 'main-thread', 14],
    ['offload', 'copies', 90],
    ['snapshots', 'disk', 101],
    ['jax-metrics', 'main-thread', 14],
    ['hf', 'main-thread', 15],
    ['light', 'loader-cpu', 34],
    ['jax_pool', 'loader-cpu', 51],
    ['blas', 'main-thread', 66],
    ['shell', 'blocked', 73],
    ['rnn', 'main-thread', 82],
    ...['few-workers-fixed', 'blocking-call-fixed', 'fed', 'tf32', 'train', 'tiny', 'jax_fed'].map(
      (name) => [name, undefined, undefined],
    ),
  ])('the job %s has the cause %s, at line %s', (name, kind, line) => {
    const { verdicts } = findJob(name);
    const found = verdicts.flatMap(({ cause }) =>
      cause ? `${cause.kind} ${cause.lines[0].line}` : [],
    );
    expect([...new Set(found)]).toEqual(kind ? [`${kind} ${line}`] : []);
  });

  it.each([
    'few-workers',
    'few-cores',
    'slow-storage',
    'no-workers',
    'copies',
    'checkpoint',
    'blocking-call',
  ])('the job %s has the same cause without stacks', (name) => {
    const frames = [...fixtureFrames('causes'), ...readRecording('assets/demo.jsonl.gz')].filter(
      ({ run }) => run.command.includes(` ${name} `),
    );
    const { kind } = firstVerdict(frames).cause;
    for (const process of frames.flatMap(({ devices }) => devices[0].processes))
      delete process.stacks;
    expect(firstVerdict(frames).cause.kind).toBe(kind);
  });

  it("another user's job has its right cause, or none", () => {
    const frames = fixtureFrames('causes');
    for (const process of frames.flatMap(({ devices }) => devices[0].processes)) {
      const { main, workers, threads } = process.activity ?? {};
      for (const group of [main, workers, threads]) if (group) Object.assign(group, HIDDEN);
      Object.assign(process.activity ?? {}, {
        readBytesPerSec: undefined,
        writeBytesPerSec: undefined,
      });
      delete process.stacks;
    }
    const kinds = reportOn(frames).jobs.map(({ command, verdicts }) => [
      command.split(' ')[2],
      verdicts[0].cause?.kind,
    ]);
    expect(Object.fromEntries(kinds)).toEqual({
      ...{
        'few-cores': 'cpu-limit',
        'many-workers': 'cpu-limit',
        copies: 'copies',
        checkpoint: 'disk',
      },
      ...{
        generate: 'main-thread',
        'no-workers': 'main-thread',
        'blocking-call': 'blocked',
        threads: 'blocked',
      },
      ...{ late: 'unknown', 'slow-storage': 'unknown', 'blocking-call-fixed': undefined },
    });
  });
});
