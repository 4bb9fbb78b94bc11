import { describe, expect, it } from 'vitest';
import { whyNotFree } from '../../../src/insight/free.ts';
import { listFindings } from '../../../src/insight/report/findings.ts';
import { splitTime } from '../../../src/insight/usage.ts';
import { verdictLine } from '../../../src/insight/verdict-text.ts';
import {
  fixtureFrames,
  framesOf,
  gpu,
  jobsAfter,
  processWith,
  reportOn,
  verdictsAfter,
} from '../../support/runs.ts';

const MIB = 2 ** 20;
const kinds = (verdicts) => verdicts.map(({ kind }) => kind);
const parent = (pid: number, command: string, parentPid = 1) => ({
  pid,
  parentPid,
  command,
  user: 'train',
});

describe('a job', () => {
  /** Each process has a GPU of its own. Gives the GPUs of each job. */
  function group(ancestors, ...processes) {
    const at = () =>
      processes.map((fields, index) =>
        gpu(90, { index, processes: [processWith({ pid: 50 + index, ...fields })] }),
      );
    return jobsAfter(framesOf(3, at, { ancestors })).map(({ gpus }) =>
      gpus.map(({ label }) => label).join(''),
    );
  }
  const commands = (...all: string[]) => all.map((command) => ({ command }));
  const RANKS = commands(...[0, 1, 2].map((n) => `python train.py --rank ${n}`));
  const UNRELATED = commands('python a.py', 'python b.py', './render');

  it.each([
    ['torchrun', [parent(40, 'python /opt/bin/torchrun --nproc 3')]],
    ["a launcher of the user's own", [parent(40, 'python launch.py')]],
    ['a shell script', [parent(40, 'bash start.sh')]],
  ])('is the ranks under %s, whatever their arguments', (_, ancestors) => {
    expect(group(ancestors, ...RANKS)).toEqual(['012']);
  });

  it('is all under a torchrun that Python runs, whatever each runs', () => {
    expect(group([parent(40, 'python /opt/bin/torchrun')], ...UNRELATED)).toEqual(['012']);
  });

  it('is all that mpirun started, through shells too', () => {
    const ancestors = [
      parent(30, 'mpirun -n 2'),
      parent(40, 'sh wrap', 30),
      parent(41, 'sh wrap', 30),
    ];
    expect(group(ancestors, { command: 'solver' }, { command: 'viewer', parentPid: 41 })).toEqual([
      '01',
    ]);
  });

  it.each([{ slurmJob: '7' }, { podId: 'p' }, { runId: 'r' }])('is all that has %j', (owner) => {
    expect(group([], ...UNRELATED.map((fields) => ({ ...fields, ...owner })))).toEqual(['012']);
  });

  it('takes in its descendants', () => {
    expect(group([parent(40, '-bash')], {}, { command: 'worker', parentPid: 50 })).toEqual(['01']);
  });

  it.each([
    ['one shell', [parent(40, '-bash')], UNRELATED],
    [
      'one script, run by hand with other settings',
      [parent(40, 'zsh')],
      commands('python a.py --lr 1', 'python a.py --lr 2', 'python a.py --lr 3'),
    ],
    [
      'one notebook server',
      [parent(40, 'python jupyter-lab')],
      commands(...Array(3).fill('python -m ipykernel_launcher -f k.json')),
    ],
    [
      'one container',
      [parent(40, 'bash')],
      UNRELATED.map((fields) => ({ ...fields, containerId: 'c' })),
    ],
    [
      'a queue that starts them hours apart',
      [parent(40, 'python queue.py')],
      [1, 2, 3].map((hours) => ({ runTimeMs: hours * 3_600_000 })),
    ],
  ])('is not the commands of %s', (_, ancestors, processes) => {
    expect(group(ancestors, ...processes)).toEqual(['0', '1', '2']);
  });

  it('reaches across hosts by its Slurm id, and by no PID', () => {
    const on = (host: string, fields, mhz = [1980, 1980]) =>
      framesOf(
        12,
        () =>
          mhz.map((each, index) =>
            gpu(100, { index, mhz: each, processes: [processWith(fields)] }),
          ),
        { host },
      );
    expect(jobsAfter([...on('a', {}), ...on('b', {})]).map(({ hosts }) => hosts)).toEqual([
      ['a'],
      ['b'],
    ]);
    const [job, ...others] = jobsAfter([
      ...on('a', { slurmJob: '7' }),
      ...on('b', { slurmJob: '7' }, [1980, 990]),
    ]);
    expect(others).toEqual([]);
    expect(job).toMatchObject({ id: '7', user: 'train', hosts: ['a', 'b'] });
    expect(verdictLine(job.verdicts)).toMatch(/^straggler: GPU 1 of b is 50% slower/);
  });

  it.each([
    ['has just begun to work', (second) => second >= 285, 'compute-bound'],
    ['has stopped working', (second) => second < 100, 'holding'],
  ])('that shares a GPU and %s is judged by its own activity', (_, works, kind) => {
    const at = (second) =>
      gpu(100, {
        processes: [
          processWith({ smPercent: works(second) ? 50 : 0 }),
          processWith({ pid: 60, command: 'other', smPercent: 50 }),
        ],
      });
    expect(jobsAfter(framesOf(300, at)).map(({ verdicts }) => kinds(verdicts))).toEqual([
      [kind],
      ['compute-bound'],
    ]);
    expect(kinds(verdictsAfter(framesOf(300, at)))).toEqual(['compute-bound']);
  });

  it('with a straggler still has its other losses, and no more than all of its time', () => {
    const lossesAt = (percent: number, ...clocks: number[]) =>
      jobsAfter(
        framesOf(12, () =>
          clocks.map((mhz, index) => {
            const { gpm } = gpu(percent, { mhz });
            return gpu(100, {
              index,
              mhz,
              gpm: { ...gpm, raw: { ...gpm.raw, GRAPHICS_UTIL: 100 } },
            });
          }),
        ),
      )[0].verdicts.map(({ kind, lossPercent }) => `${kind} ${lossPercent.toFixed(0)}`);
    expect(lossesAt(100, 1200, 1200, 1200, 1060)).toEqual([
      'throttled 35',
      'straggler 12',
      'compute-bound 0',
    ]);
    expect(lossesAt(20, 1980, 1980, 1980, 990)).toEqual(['straggler 50', 'under-filled 40']);
  });

  it('on a slice is judged by that slice', () => {
    const slices = [100, 0].map((percent, gpuInstanceId) => {
      const { gpm, memory } = gpu(percent, { usedGib: 1 });
      return { gpuInstanceId, computeInstanceId: 0, smCount: 16, memory, gpm };
    });
    const processes = slices.map((slice, n) =>
      processWith({ pid: 50 + n, command: `job${'ab'[n]}`, slice }),
    );
    const jobs = jobsAfter(framesOf(12, () => gpu(0, { gpm: 'unsupported', slices, processes })));
    expect(jobs.map(({ verdicts }) => kinds(verdicts))).toEqual([['compute-bound'], ['holding']]);
  });
});

describe('a desktop', () => {
  const drawing = (command: string, mib: number, fields = {}) =>
    processWith({
      pid: command.length,
      command,
      gpuMemoryBytes: mib * MIB,
      types: ['graphics'],
      parentPid: 1,
      ...fields,
    });
  const XORG = drawing('/usr/lib/xorg/Xorg', 4);
  const idleWith = (processes, usedGib: number) =>
    framesOf(36, () => gpu(0, { processes, usedGib }));

  it('is no job, and leaves its GPU free, even with a compute context and programs of any name', () => {
    const frames = idleWith(
      [
        drawing('/usr/bin/kwin_wayland', 300, { types: ['compute', 'graphics'] }),
        drawing('/usr/bin/plasma-keyboard', 96),
        drawing('/usr/bin/xwaylandvideobridge', 200, { types: ['compute', 'graphics'] }),
      ],
      596 / 1024,
    );
    expect(jobsAfter(frames)).toEqual([]);
    expect(kinds(verdictsAfter(frames))).toEqual(['idle']);
    expect(whyNotFree({ device: frames[0].devices[0] })).toBeUndefined();
  });

  it.each([
    ['a renderer', [XORG, drawing('blender -b scene', 45 * 1024)], 'train'],
    ['a hidden process', [XORG], null],
  ])('does not cover for %s with 45 GB', (_, processes, user) => {
    const frames = idleWith(processes, 45);
    expect(verdictLine(verdictsAfter(frames))).toBe('holding 45.0G, idle for ≥0:36');
    expect(whyNotFree({ device: frames[0].devices[0] })).toBeDefined();
    expect(reportOn(frames).users).toMatchObject([{ user, held: expect.closeTo(0.01) }]);
  });
});

describe('start-up', () => {
  const young = (second: number, percent: number) =>
    gpu(percent, { processes: [processWith({ runTimeMs: 1000 * (second + 1) })] });

  it('is called that while it lasts, but not for ever', () => {
    const after = (seconds: number) =>
      kinds(verdictsAfter(framesOf(seconds, (second) => young(second, 0))));
    expect([after(20), after(90)]).toEqual([['starting'], ['holding']]);
  });

  it('takes in the loading of a model', () => {
    const [job] = reportOn(
      framesOf(60, (second) => young(second, second === 5 ? 40 : second < 20 ? 0 : 100)),
    ).jobs;
    expect([job.startupMs, kinds(job.verdicts)]).toEqual([20_000, ['compute-bound']]);
  });

  it('is not held against a real ResNet', () => {
    const [job] = reportOn(fixtureFrames('resnet-bf16')).jobs;
    expect(job.startupMs / 1000).toBeCloseTo(9, 0);
    expect(splitTime(job.usage).working).toBeGreaterThan(95);
    expect(job.verdicts).toMatchObject([{ lossPercent: 0 }]);
  });
});

describe('thirteen real jobs', () => {
  const report = reportOn(fixtureFrames('thirteen-jobs'));
  const jobs = report.jobs.filter(({ command }) => command.includes('jobs.py'));

  it('each have their own verdict', () => {
    const first = Object.fromEntries(
      jobs.map(({ command, verdicts }) => [command.split(' ')[2], verdicts[0].kind]),
    );
    expect(jobs).toHaveLength(13);
    expect(first).toMatchObject({
      'few-workers': 'starved',
      'slow-storage': 'starved',
      checkpoint: 'stalled',
      fed: 'mixed',
      tf32: 'memory-bound',
    });
  });

  it('have losses that fit into the time that did no work at full speed', () => {
    for (const { verdicts, usage } of jobs) {
      const lost = verdicts
        .filter(({ kind }) => kind !== 'under-filled')
        .reduce((sum, { lossPercent }) => sum + lossPercent, 0);
      expect(lost).toBeLessThan(100.01 - splitTime(usage).working);
    }
  });

  it('have a worst and a best', () => {
    const texts = listFindings(report).map(({ text }) => text);
    expect(texts[0]).toMatch(/^Worst: .* generate .*starved/);
    expect(texts).toContainEqual(expect.stringMatching(/^Best: .* fed /));
  });
});
