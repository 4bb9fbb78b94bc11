import { meanOf, sumOf } from '../../base/numbers.ts';
import { USUAL_PRECISION, type Precision } from '../../model/cards.ts';
import { isLeaf, targetLabel } from '../../model/frame.ts';
import { withCompanions, type Quantity } from '../../model/quantities.ts';
import { stragglersAmong } from '../stragglers.ts';
import type { Subject } from '../subject.ts';
import { verdictsOf, type Verdict } from '../verdicts.ts';
import { eventsOfDevice, eventsOfHost, straggling, type Event } from './events.ts';
import { energyOf, figureOf, MAIN_QUANTITIES, recordedMsOf, timeSpentOf } from './figures.ts';
import type { Figure, TimeSpent } from './figures.ts';
import type { Account } from './ledger.ts';
import { phasesOf, type Phase } from './phases.ts';
import type { Host, Survey } from './survey.ts';
import type { Watch } from './watch.ts';
import { naturally, type Named } from './words.ts';

export interface DeviceReport extends Named {
  host: Host;
  watch: Watch;
  /** From when it was first seen to when it was last. */
  subject: Subject;
  /** Where its host's timeline begins in the run. */
  startMs: number;
  recordedMs: number;
  verdicts: Verdict[];
  time: TimeSpent | undefined;
  figures: Figure[];
  phases: Phase[];
}

/** An event, with its place in the run and by the wall clock. */
export interface RunEvent extends Event {
  host: Host;
  device: DeviceReport | undefined;
  offsetMs: number;
  timeMs: number;
}

export interface Report {
  name: string;
  hosts: Host[];
  /** The earliest and latest Unix time. Where the clock jumped, they are not the length apart. */
  startTimeMs: number;
  endTimeMs: number;
  lengthMs: number;
  precision: Precision;
  /** Those of `--metrics`, if it was given. */
  chosen: readonly Quantity[] | undefined;
  /** Each GPU, followed by its slices. */
  devices: DeviceReport[];
  /** The whole GPUs alone, which is what totals are made of. */
  gpus: DeviceReport[];
  events: RunEvent[];
  byUser: Account[];
  byJob: Account[];
  /** What the reader had to say, such as of damage. */
  notes: readonly string[];
}

interface Options {
  name: string;
  metrics?: readonly Quantity[] | undefined;
  precision?: Precision | undefined;
  notes?: readonly string[];
}

/** Of a survey that has had all its frames, and at least one. */
export function reportOf(survey: Survey, options: Options): Report {
  const { name, metrics, precision = USUAL_PRECISION, notes = [] } = options;
  const hosts = [...survey.hosts.values()].sort((a, b) => naturally(a.name, b.name));
  const firstMs = Math.min(...hosts.map(({ originMs }) => originMs));
  const startOf = ({ originMs }: Host) => originMs - firstMs;
  const lengthMs = Math.max(...hosts.map((host) => startOf(host) + host.timeline.endMs));

  const watched = hosts.flatMap((host) =>
    labelled([...host.watches.values()]).map(({ watch, label }) => {
      watch.finish();
      const subject = { timeline: host.timeline, target: watch.target, ...watch.seen, precision };
      const hostLabel = hosts.length > 1 ? host.name : '';
      return { host, watch, label, hostLabel, subject, startMs: startOf(host) };
    }),
  );
  const rivals = watched.filter(({ subject: { target } }) => !target.slice && isLeaf(target));
  const lags = stragglersAmong(rivals.map(({ subject }) => subject));
  const quantities = metrics ? withCompanions(metrics) : MAIN_QUANTITIES;
  const devices = watched.map((device): DeviceReport => {
    const { subject } = device;
    // From 0, so that no part of its first bucket is left out.
    const whole = { ...subject, fromMs: 0 };
    return {
      ...device,
      recordedMs: recordedMsOf(whole),
      verdicts: verdictsOf(subject, lags.get(subject)),
      time: timeSpentOf(whole),
      figures: quantities.flatMap((each) => figureOf(whole, each) ?? []),
      phases: phasesOf(subject),
    };
  });

  const placed = (events: Event[], host: Host, device?: DeviceReport) =>
    events.map((event) => {
      const [offsetMs, timeMs] = [startOf(host) + event.fromMs, host.timeFrom(event.fromMs)];
      return { ...event, host, device, offsetMs, timeMs };
    });
  const straggles = straggling(rivals, lengthMs);
  const events = [
    ...hosts.flatMap((host) => placed(eventsOfHost(host), host)),
    ...devices.flatMap((device) => {
      const own = straggles[rivals.findIndex(({ watch }) => watch === device.watch)] ?? [];
      return placed([...eventsOfDevice(device), ...own], device.host, device);
    }),
  ].sort((a, b) => a.offsetMs - b.offsetMs);

  const { byUser, byJob } = survey.ledger;
  return {
    ...{ name, hosts, lengthMs, precision, chosen: metrics },
    startTimeMs: Math.min(...hosts.map(({ extent }) => extent.fromMs)),
    endTimeMs: Math.max(...hosts.map(({ extent }) => extent.toMs)),
    gpus: devices.filter(({ subject }) => !subject.target.slice),
    ...{ devices, events, byUser, byJob, notes },
  };
}

/** In order. A later GPU or slice that took the place of another is `0 (2)`. */
function labelled(watches: Watch[]): { watch: Watch; label: string }[] {
  const counts = new Map<string, number>();
  return watches
    .map((watch) => ({ watch, label: targetLabel(watch.target.device.index, watch.target.slice) }))
    .sort((a, b) => naturally(a.label, b.label))
    .map(({ watch, label }) => {
      const count = (counts.get(label) ?? 0) + 1;
      counts.set(label, count);
      return { watch, label: count > 1 ? `${label} (${count})` : label };
    });
}

/** Over the GPUs that have the figure, each for as long as it was recorded. */
export function meanOfGpus(
  gpus: readonly DeviceReport[],
  read: (gpu: DeviceReport) => number | undefined,
): number | undefined {
  const known = gpus.filter((gpu) => read(gpu) !== undefined);
  const mean = meanOf(
    known,
    (gpu) => read(gpu) ?? NaN,
    ({ recordedMs }) => recordedMs,
  );
  return Number.isNaN(mean) ? undefined : mean;
}

export function timeOfGpus(gpus: readonly DeviceReport[]): TimeSpent | undefined {
  const [working, throttled = 0, idle = 0] = (['working', 'throttled', 'idle'] as const).map(
    (part) => meanOfGpus(gpus, ({ time }) => time?.[part]),
  );
  if (working === undefined) return undefined;
  const sign = gpus.find(({ time }) => time?.sign)?.time?.sign ?? '';
  return {
    working,
    throttled,
    idle,
    sign,
    isUpperBound: gpus.some(({ time }) => time?.isUpperBound),
  };
}

export function energyOfGpus(gpus: readonly DeviceReport[]) {
  const known = gpus.flatMap(({ subject }) => energyOf({ ...subject, fromMs: 0 }) ?? []);
  if (known.length === 0) return undefined;
  const isEstimate = known.length < gpus.length || known.some((each) => each.isEstimate);
  return { kilowattHours: sumOf(known, ({ joules }) => joules) / 3.6e6, isEstimate };
}
