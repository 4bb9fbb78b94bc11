import type { Device, Frame, Process } from './frame.ts';
import type { Reading } from './reading.ts';

/** What a driver knows of a process. The host adds the rest. */
export type DriverProcess = Pick<
  Process,
  'pid' | 'slice' | 'types' | 'gpuMemoryBytes' | 'sharedMemoryBytes' | 'smPercent'
>;

export type DriverDevice = Omit<Device, 'processes'> & { processes: Reading<DriverProcess[]> };

/** What costs enough to be read only for a command that uses it. */
export interface CollectOptions {
  details?: boolean;
  /** For what runs all the time: samples fast only while the load or the clock moves. */
  adaptive?: boolean | undefined;
  /** Leaves the secrets in command lines unmasked. */
  fullCommands?: boolean | undefined;
  /** With `cached`, a total that is expensive to read is repeated for a few seconds. */
  energy?: boolean | 'cached';
  /** The names of the GPM metrics that are used, where not all are. */
  metrics?: string[] | undefined;
  /** The names of the sensors that are used. The expensive ones are read only if they are here. */
  sensors?: string[] | undefined;
  /** More of them, for a GPU that has no GPM. */
  sensorsWithoutGpm?: string[] | undefined;
  /** The names of some GPM metrics, where nothing is wanted but those and the sensors above. */
  onlyMetrics?: string[] | undefined;
}

/** What the sampler needs to know to leave a card asleep. None of it touches the card. */
export interface RuntimePm {
  /** The PCI device's, in /sys. */
  folder: string;
  /** For how long it must go unread to fall asleep, where the kernel's files do not say. */
  delayMs?: number;
  /** A compute job holds it awake even while idle, so nothing is gained by leaving it unread. */
  isKeptAwakeByJobs: boolean;
  /** Where the kernel's permission is not enough. Asked only of a card that is awake. */
  driverAllows?: () => boolean;
  /** Gives up whatever holds it awake, until the probe's next step. */
  letGo?: () => void;
  /** The card without its readings. */
  unread: (collect: CollectOptions) => DriverDevice;
}

/** One GPU, as the sampler drives it. Times are monotonic milliseconds. */
export interface Probe {
  /** Undefined where its PCI address is not known. */
  readonly runtimePm?: RuntimePm | undefined;
  /** Under `adaptive`: its load has held still, so it steps slowly and its window may go on. */
  readonly isSteady?: boolean | undefined;
  /** Takes the cheap readings, about every 100 ms, and says how long to wait for the next. */
  step(nowMs: number, endsWindow: boolean): number;
  /** Reads everything else, for the window that ended. Steps of the next may have come since. */
  read(collect: CollectOptions): DriverDevice;
  /** Forgets the window so far, because time or the counters cannot be trusted across it. */
  restart(): void;
}

/** One vendor's driver. */
export interface Source extends Pick<Frame, 'driverVersion' | 'cudaVersion'> {
  deviceCount: number;
  /** The paths through which a program talks to it. Absent where it lists no processes. */
  driverFiles?: RegExp;
  /** Never fails: a GPU that cannot be reached reads as lost, or as not accessible. */
  open(index: number): Probe;
}
