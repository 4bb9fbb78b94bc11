import { sumBy } from '../../base/numbers.ts';
import { MIB } from '../../base/units.ts';
import { processesOn, type Activity } from '../frame.ts';
import { BY_WINDOW, type Metric, type Unit } from './metric.ts';

type Row = [
  id: number,
  name: string,
  unit: Unit,
  label: string,
  meaning: string,
  read: (activity: Activity) => number,
];

// prettier-ignore
const ROWS: Row[] = [
  [5000, 'JOB_MAIN_CORES', '#', 'Main thread, cores', "The cores that the jobs' main threads use", ({ main }) => main.cpuPercent / 100],
  [5001, 'JOB_WORKER_CORES', '#', 'Workers, cores', "The cores that the jobs' worker processes use", ({ workers }) => workers.cpuPercent / 100],
  [5002, 'JOB_QUEUED_TASKS', '#', 'Queued for a core', "How many of the jobs' tasks are ready to run, and wait for a core", ({ main, workers, threads }) => (main.queuedPercent + workers.queuedPercent + (threads?.queuedPercent ?? 0)) / 100],
  [5003, 'JOB_READ_PER_SEC', 'MiB/s', 'Job reads', "What the jobs' GPU processes read from storage", ({ readBytesPerSec = NaN }) => readBytesPerSec / MIB],
  [5004, 'JOB_WRITE_PER_SEC', 'MiB/s', 'Job writes', "What the jobs' GPU processes write", ({ writeBytesPerSec = NaN }) => writeBytesPerSec / MIB],
];

/** What the jobs on a GPU or slice do on the host. They are read only while it loses time. */
export const OF_JOBS = ROWS.map(([id, name, unit, label, meaning, read]): Metric => ({
  ...{ id, name, label, unit, meaning },
  group: 'Jobs on the host',
  gpmMetrics: [],
  needsSensors: 'always',
  weigh: BY_WINDOW,
  read({ device, slice }) {
    const all = processesOn(device, slice).flatMap(({ activity }) => activity ?? []);
    const sum = sumBy(all, read);
    return all.length > 0 && !Number.isNaN(sum) ? sum : undefined;
  },
}));
