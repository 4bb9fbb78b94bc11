import { describe, expect, it } from 'vitest';
import { splitTime } from '../../../src/insight/usage.ts';
import { findMetrics } from '../../../src/model/metrics.ts';
import { reportJson } from '../../../src/outputs/report/json.ts';
import {
  fixtureFrames,
  framesOf,
  GIB,
  gpu,
  processWith,
  reportOn,
  threePhases,
} from '../../support/runs.ts';

const jsonOf = (frames, options?) => JSON.parse(reportJson(reportOn(frames, options)));
const near = (value: number, digits = 3) => expect.closeTo(value, digits);
/** 132 SMs do 4096 operations a cycle each, for 80% of the busy time. */
const teraflopsAt = (mhz: number) => (0.8 * 132 * 4096 * mhz) / 1e6;

describe('a run of three phases', () => {
  const frames = framesOf(100, threePhases);
  const [device] = jsonOf(frames).devices;

  it('has its time in three parts', () => {
    expect(device.time).toEqual({
      ...{ workingPercent: near(70), throttledPercent: near(10), idlePercent: near(20) },
      waitingPercent: 0,
      ...{ throttledIs: 'exact', idleIs: 'exact' },
    });
  });

  it('has corrected activity weighed by time, and raw by cycles', () => {
    expect(device.quantities.SM_UTIL_CORRECTED).toMatchObject({ mean: 80, min: 0, max: 100 });
    expect(device.quantities.SM_UTIL.mean).toBeCloseTo((100 * 70) / 90, 3);
  });

  it('has its arithmetic, at the precision asked for', () => {
    const mean = 0.4 * (teraflopsAt(1980) + teraflopsAt(1485));
    expect(device.quantities).not.toHaveProperty('TENSOR_TFLOPS');
    expect(device.quantities.TENSOR_TFLOPS_TF32).toMatchObject({
      mean: near(mean / 2),
      precision: 'tf32',
    });
    expect(device.quantities.TENSOR_TFLOPS_BF16).toMatchObject({
      mean: near(mean),
      max: near(teraflopsAt(1980)),
    });
    const { quantities } = jsonOf(frames, { precision: 'fp8' }).devices[0];
    expect(quantities.TENSOR_TFLOPS.mean).toBeCloseTo(2 * mean, 2);
  });

  it('has its energy, as an estimate, and its peak memory', () => {
    expect(device).toMatchObject({
      energyKwh: near((80 * 600 + 20 * 100) / 3.6e6, 7),
      isEnergyEstimate: true,
      peakMemoryBytes: 40 * GIB,
    });
  });

  it('is cut where the load changes', () => {
    const phases = device.phases.map(({ offsetMs, durationMs, verdicts }) => [
      offsetMs / 1000,
      durationMs / 1000,
      verdicts[0].kind,
    ]);
    expect(phases).toEqual([
      [0, 40, 'compute-bound'],
      [40, 20, 'holding'],
      [60, 40, 'throttled'],
    ]);
  });

  it('has the chosen metrics in place of the main ones', () => {
    const metrics = findMetrics(['POWER', 'SM_OCCUPANCY']);
    expect(Object.keys(jsonOf(frames, { metrics }).devices[0].quantities)).toEqual([
      'POWER',
      'SM_OCCUPANCY',
      'SM_OCCUPANCY_CORRECTED',
    ]);
  });
});

it('takes a load with a rhythm as one phase', () => {
  const [device] = jsonOf(framesOf(120, (second) => gpu(second % 2 ? 90 : 10))).devices;
  expect(device.phases).toHaveLength(1);
  expect(device.verdicts[0].kind).toBe('starved');
});

it("keeps a neighbour's work out of a phase's figures", () => {
  const frames = framesOf(30, (second) => gpu(second < 20 ? 100 : second === 20 ? 30 : 0));
  const means = jsonOf(frames).devices[0].phases.map(({ quantities }) => quantities.BUSY.mean);
  expect(means).toEqual([100, 0]);
});

it('takes energy from the counter where there is one', () => {
  const frames = framesOf(36, (second) => gpu(100, { energyJoules: 600 * second }));
  expect(jsonOf(frames)).toMatchObject({ energyKwh: near(0.006, 6), isEnergyEstimate: false });
});

describe('readings that others contradict', () => {
  const deviceOf = (seconds, at) =>
    jsonOf(framesOf(seconds, (second) => gpu(50, { powerWatts: 65, ...at(second) }))).devices[0];

  it.each([
    ['a stuck energy counter', 30, () => 500],
    ['one in a short run', 3, () => 500],
    ['a slow one', 10, (second) => 37 * second],
    ['a fast one', 10, (second) => 650 * second],
  ])('such as %s give way to the power', (_, seconds, joules) => {
    const device = deviceOf(seconds, (second) => ({ energyJoules: joules(second) }));
    expect(device).toMatchObject({
      energyKwh: near((65 * seconds) / 3.6e6, 8),
      isEnergyEstimate: true,
    });
  });

  it('such as 753 W on a card of 60 W, or 0 °C, are unknown', () => {
    const at = (second) => ({
      powerWatts: second === 3 ? 753 : 9,
      powerLimitWatts: 60,
      temperatureCelsius: 0,
    });
    const { quantities } = deviceOf(7, at);
    expect(quantities.POWER).toMatchObject({ mean: 9, max: 9 });
    expect(quantities).not.toHaveProperty('TEMPERATURE');
  });
});

it('has exact figures for a real job whose recording begins while the clock falls', () => {
  const { devices, jobs } = jsonOf(fixtureFrames('resnet-bf16'));
  for (const { quantities } of [devices[0], jobs[0]])
    expect(quantities.ANY_TENSOR_UTIL_OF_PEAK.isUpperBound).toBe(false);
  expect(devices[0].isEnergyEstimate).toBe(false);
});

it('keeps a spike and the mean in a run that outgrows its buckets', () => {
  const frames = framesOf(5000, (second) => gpu(50, { powerWatts: second === 777 ? 5300 : 300 }));
  expect(jsonOf(frames).devices[0].quantities.POWER).toMatchObject({
    mean: near(301),
    min: 300,
    max: 5300,
  });
});

it('counts a gap as neither idle nor held', () => {
  const report = jsonOf(framesOf(100, (second) => (second < 20 || second >= 84) && gpu(100)));
  expect(report).toMatchObject({ durationMs: 100_000, time: { idlePercent: 0 } });
  expect(report.devices[0].recordedMs).toBe(36_000);
  expect(report.users[0].heldHours).toBeCloseTo(0.01, 6);
});

it('gives no figure that it does not know', () => {
  const unknown = { gpm: 'unsupported', powerWatts: 'unsupported' };
  const [device] = jsonOf(framesOf(5, () => gpu(50, unknown))).devices;
  expect(device).toMatchObject({ time: null, energyKwh: null, verdicts: [] });
  expect(Object.keys(device.quantities)).toEqual(['SM_CLOCK', 'MEMORY_USED']);
});

describe('GPU-hours', () => {
  /** Of 36 s, which is a hundredth of an hour. */
  const hoursOf = (at, list = 'jobs') =>
    jsonOf(framesOf(36, at))[list].map((account) => [
      account.job ?? account.user,
      ...['held', 'used', 'idle'].map((part) => +(100 * account[`${part}Hours`]).toFixed(4)),
    ]);
  const of = (user: string, slurmJob: string, more = {}) =>
    processWith({ user, slurmJob, pid: Number(slurmJob), uid: user.length, ...more });

  it('go to each job, and add up for each user', () => {
    const at = () => [
      gpu(75, { processes: [of('train', '1'), of('train', '1', { pid: 9 })] }),
      gpu(75, { index: 1, processes: [of('train', '1')] }),
      gpu(0, { index: 2, processes: [of('train', '2')] }),
      gpu(0, { index: 3, processes: [], usedGib: 0 }),
    ];
    expect(hoursOf(at)).toEqual([
      ['job 1', 2, 1.5, 0.5],
      ['job 2', 1, 0, 1],
    ]);
    expect(hoursOf(at, 'users')).toEqual([['train', 3, 1.5, 1.5]]);
  });

  it('of a shared GPU are counted once, its work going to who did it', () => {
    const processes = [of('train', '1', { smPercent: 60 }), of('eval', '2', { smPercent: 0 })];
    expect(hoursOf(() => gpu(60, { processes }))).toEqual([
      ['job 1', 0.8, 0.6, 0.2],
      ['job 2', 0.2, 0, 0.2],
    ]);
  });

  it('of a slice are its share of the SMs', () => {
    const id = { gpuInstanceId: 1, computeInstanceId: 0 };
    const { gpm, memory } = gpu(50);
    const slices = [{ ...id, name: null, uuid: null, profile: '2g', smCount: 33, memory, gpm }];
    const processes = [of('train', '1', { slice: id })];
    expect(hoursOf(() => gpu(0, { gpm: 'unsupported', slices, processes }))).toEqual([
      ['job 1', 0.25, 0.125, 0.125],
    ]);
  });

  it('are not lost among very many jobs', () => {
    const frames = framesOf(3600, (second) => gpu(50, { processes: [of('ci', `${second + 1}`)] }));
    const { users, jobs } = jsonOf(frames);
    expect(jobs.length).toBeLessThanOrEqual(2000);
    expect(users).toEqual([{ user: 'ci', heldHours: 1, usedHours: 0.5, idleHours: 0.5 }]);
  });
});

describe('a report of very many GPUs', () => {
  const fleet = (hosts: number, seconds: number) =>
    Array.from({ length: hosts }, (_, n) =>
      framesOf(seconds, (second) => gpu(second < seconds / 2 ? 100 : 50), { host: `n${n}` }),
    ).flat();

  it('keeps each more coarsely, and its means exact', () => {
    const [few, many] = [1, 70].map((hosts) => reportOn(fleet(hosts, 300)));
    const bytes = ({ hosts }) => hosts[0].tracks[0].bytes;
    expect(bytes(many)).toBeLessThan(bytes(few) / 3);
    for (const { whole } of many.devices) expect(splitTime(whole).idle).toBeCloseTo(25, 3);
  });

  it('is refused past the limit', () => {
    expect(() => reportOn(fleet(1025, 1))).toThrow('at most 1024 GPUs');
  });
});
