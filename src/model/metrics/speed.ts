import { weightedMean } from '../../base/numbers.ts';
import { computeOfPeak } from '../cards.ts';
import { processesOn, type Device, type Gpm, type Target } from '../frame.ts';
import { GPM_METRICS } from '../gpm-metrics.ts';
import { isKnown, mapReading, valueOf, type Reading } from '../reading.ts';
import { combineSlices, measuredParts } from '../slices.ts';
import { isSpin, SPIN_METRICS } from '../spin.ts';
import { findSpeedLost } from '../throttle.ts';
import { fromGpm, shapedBy } from './gpm.ts';
import { BY_COUNTED_TIME, BY_WINDOW, getGpm, type Metric, type Weigh } from './metric.ts';

/** The share of its speed, in percent, that a GPU must lose to count as throttled. */
export const THROTTLED_FROM = 5;

/** A GPU that is busy for less of the time than this, in percent, is idle. */
export const IDLE_BELOW = 2;

/** A sliced GPU is as busy as its slices, by their SMs. */
export function busyPercent(target: Target): Reading | undefined {
  const gpm = valueOf(getGpm(target));
  const [any, sms] = [valueOf(gpm?.raw.GRAPHICS_UTIL), valueOf(gpm?.corrected.SM_UTIL)];
  if (any !== undefined || sms !== undefined) return Math.min(100, Math.max(any ?? 0, sms ?? 0));
  const { slice } = target;
  if (slice) return slice.utilizationPercent ?? mapReading(slice.gpm, () => 'failed' as const);

  const slices = measuredParts(target).filter(({ slice }) => slice);
  const mean = combineSlices(slices, (part) => valueOf(busyPercent(part)));
  return Number.isNaN(mean) ? target.device.utilizationPercent : mean;
}

/** A window that is less busy than this, in percent, is not one long wait. */
const SPINS_FROM = 95;

/** The share of a window in which the GPU only spun. Without GPM it cannot be told from work. */
export const waitingPercent = fromGpm((gpm, target) => {
  const busy = valueOf(busyPercent(target)) ?? 0;
  if (busy >= SPINS_FROM && isSpin((name) => gpm.raw[name])) return busy;
  return Math.min(busy, gpm.waitingPercent ?? 0);
});

/** How much of a window the SMs worked, and their clock while they did. */
function measureWork(target: Target): { percent: number; mhz: number } {
  const { clockPoints, smClockMhz, maxSmClockMhz, utilizationPercent } = target.device;
  const parts = measuredParts(target).filter((part) => isKnown(getGpm(part)));
  if (parts.length === 0) {
    const mhz = weightedMean(
      clockPoints,
      (point) => point.smClockMhz,
      () => 1,
    );
    const percent = target.slice ? undefined : valueOf(utilizationPercent);
    return { percent: percent ?? 0, mhz: mhz || (valueOf(smClockMhz) ?? NaN) };
  }
  const mean = (read: (gpm: Gpm) => Reading | undefined) =>
    combineSlices(parts, (part) => valueOf(fromGpm(read)(part)));
  const percent = mean((gpm) => gpm.corrected.SM_UTIL);
  const kept = mean((gpm) => gpm.ofPeakPercent) / percent;
  return { percent: percent || 0, mhz: kept * (valueOf(maxSmClockMhz) ?? NaN) };
}

/** Under this much activity, a GPU has no busy clock to speak of. */
export const MIN_WORK_PERCENT = 1;

export function busyMhz(target: Target): number | undefined {
  const { percent, mhz } = measureWork(target);
  return percent >= MIN_WORK_PERCENT && Number.isFinite(mhz) ? mhz : undefined;
}

function throttledPercent(device: Device): Reading | undefined {
  const { throttleReasons: reasons } = device;
  if (!isKnown(reasons)) return reasons;
  if (reasons.length === 0) return 0;
  const [busy, mhz] = [busyPercent({ device }), busyMhz({ device })];
  if (!isKnown(busy) || mhz === undefined) return mapReading(busy ?? 'unsupported', () => 0);
  const meanMhz = valueOf(effectiveClock({ device }));
  const seen = {
    busyPercent: busy,
    busyMhz: mhz,
    meanMhz,
    maxWatts: valueOf(device.powerWatts),
    reasons,
  };
  return findSpeedLost(device, seen).percent >= THROTTLED_FROM ? busy : 0;
}

const VIDEO_ENGINES = GPM_METRICS.flatMap(({ name }) =>
  /^NV(DEC|ENC|JPG|OFA)_/.test(name) ? name : [],
);

/** The busiest one. AMD and Intel give only each process's busiest engine, of any kind. */
function videoPercent(target: Target): Reading {
  const { device, slice } = target;
  const { raw } = valueOf(getGpm(target)) ?? {};
  const busy = valueOf(device.utilizationPercent) ?? 0;
  const readings = [
    ...(raw ? VIDEO_ENGINES.map((name) => raw[name]) : []),
    ...(slice ? [] : [device.sensors?.ENCODER_UTIL, device.sensors?.DECODER_UTIL]),
    ...processesOn(device, slice).flatMap(({ types, smPercent }) =>
      types.includes('media') && Number(smPercent) > busy ? smPercent : [],
    ),
  ].filter((reading) => typeof reading === 'number');
  return readings.length > 0 ? Math.max(...readings) : 'not-collected';
}

const activityOfPeak = fromGpm((gpm) => gpm.ofPeakPercent);
const effectiveClock = fromGpm((gpm) => gpm.effectiveSmClockMhz);
const topClock = ({ device }: Target) => device.maxSmClockMhz;

const weighByWork: Weigh = (target, frame) => measureWork(target).percent * frame.durationMs;

const OF_CYCLES = {
  group: 'Speed',
  gpmMetrics: [],
  weigh: BY_COUNTED_TIME,
  ofSlices: 'mean',
  followsClock: true,
} as const;

const OF_ANY_GPU = { group: 'Speed', gpmMetrics: [], needsSensors: 'always' } as const;

/** How near to its top speed a GPU ran, and for how much of the time. */
export const SPEED: Metric[] = [
  {
    ...OF_CYCLES,
    id: 2002,
    name: 'SM_UTIL_OF_PEAK',
    label: 'SM cycles used, of max',
    unit: '%',
    meaning: 'Active SM cycles, against all that the maximum clock allows',
    read: activityOfPeak,
    points: shapedBy(activityOfPeak, (at) => (at.rawPercent * at.megacycles) / at.durationMs),
  },
  {
    ...OF_CYCLES,
    id: 3000,
    name: 'SM_CLOCK_EFFECTIVE',
    label: 'Effective clock',
    unit: 'MHz',
    meaning: 'Elapsed SM cycles over time, which is the true clock',
    top: topClock,
    read: effectiveClock,
    points: shapedBy(effectiveClock, (at) => at.megacycles / at.durationMs),
  },
  {
    ...OF_CYCLES,
    id: 2005,
    name: 'ANY_TENSOR_UTIL_OF_PEAK',
    label: 'Tensor cores, of peak',
    unit: '%',
    meaning: 'Active tensor cycles, against all that the maximum clock allows',
    gpmMetrics: ['ANY_TENSOR_UTIL'],
    followsWork: true,
    needsSensors: 'always',
    companions: ['CLOCK_IS_UPPER_BOUND'],
    read: fromGpm(({ raw, effectiveSmClockMhz }, target) =>
      mapReading(raw.ANY_TENSOR_UTIL ?? 'unsupported', (percent) =>
        mapReading(effectiveSmClockMhz, (mhz) =>
          mapReading(topClock(target), (max) =>
            max > 0 ? computeOfPeak(percent, percent, mhz, max) : 'failed',
          ),
        ),
      ),
    ),
  },
  {
    ...OF_CYCLES,
    id: 3001,
    name: 'CLOCK_IS_UPPER_BOUND',
    label: 'Clock is a bound',
    unit: '#',
    meaning: '1 while the effective clock, and all that is made from it, is an upper bound',
    followsClock: false,
    isMinor: true,
    // The clock of an idle GPU is its reading, and a bound matters only for as much work as it is of.
    read: fromGpm(({ isClockUpperBound: is, raw }) =>
      is === undefined ? 'not-collected' : Number(is && raw.SM_UTIL !== 0),
    ),
    weigh: weighByWork,
  },
  {
    ...OF_ANY_GPU,
    id: 3002,
    name: 'SM_CLOCK_BUSY',
    label: 'Clock while busy',
    unit: 'MHz',
    meaning: 'The SM clock while there was work',
    followsClock: true,
    top: topClock,
    read: busyMhz,
    weigh: weighByWork,
  },
  {
    ...OF_ANY_GPU,
    id: 3003,
    name: 'BUSY',
    label: 'Busy',
    unit: '%',
    meaning: 'The share of time with any work: from GPM, or else from utilization',
    followsUtilization: true,
    followsWork: true,
    read: busyPercent,
    weigh: BY_COUNTED_TIME,
  },
  {
    ...OF_ANY_GPU,
    id: 3004,
    name: 'THROTTLED',
    label: 'Throttled',
    unit: '%',
    meaning: 'The share of time spent busy and held below top speed, for a flagged reason',
    followsUtilization: true,
    read: ({ device }) => throttledPercent(device),
    weigh: BY_WINDOW,
  },
  {
    ...OF_ANY_GPU,
    id: 3005,
    name: 'VIDEO_UTIL',
    label: 'Video engines',
    unit: '%',
    meaning: 'Activity of the busiest video encoder or decoder',
    gpmMetrics: VIDEO_ENGINES,
    needsSensors: 'without-gpm',
    followsClock: false,
    read: videoPercent,
    weigh: BY_WINDOW,
  },
  {
    ...OF_ANY_GPU,
    id: 3006,
    name: 'WAITING',
    label: 'Waiting for a peer',
    unit: '%',
    meaning: 'The share of time spent only spinning, as in a collective. A lower bound',
    gpmMetrics: SPIN_METRICS,
    followsWork: true,
    read: waitingPercent,
    weigh: BY_COUNTED_TIME,
    ofSlices: 'mean',
  },
];
