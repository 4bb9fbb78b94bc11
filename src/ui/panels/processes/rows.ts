// The processes on a host's GPUs, and the columns that add them up.
import { memoize, memoizeEach } from '../../../base/memoize.ts';
import { groupBy, maxBy, sumKnown } from '../../../base/numbers.ts';
import { formatBytes, formatDuration } from '../../../base/units.ts';
import { targetLabel, type Device, type Process } from '../../../model/frame.ts';
import { isKnown, valueOf, type Reading } from '../../../model/reading.ts';
import { processesAt, type Host } from '../../feeds/feed.ts';
import { unknown } from '../../text/meters.ts';
import type { Field } from '../../widgets/table.ts';

/** A process on one of its GPUs. */
export interface GpuProcess {
  host: Host;
  device: Device;
  process: Process;
}

export const listProcesses = memoizeEach((host: Host): GpuProcess[] =>
  (host.frame?.devices ?? []).flatMap((device) =>
    processesAt(host, device).map((process) => ({ host, device, process })),
  ),
);

export const labelPlace = ({ device, process }: GpuProcess) =>
  targetLabel(device.index, process.slice);

/** A process that is on several GPUs is listed on each. */
export const groupByProcess = (all: readonly GpuProcess[]) =>
  groupBy(all, ({ host, process }) => `${process.pid} ${host.name}`);

export const listDistinct = memoize((all: readonly GpuProcess[]) =>
  groupByProcess(all).map(([first]) => first),
);

/** A job, or one of its processes. */
export interface ProcessGroup {
  processes: readonly GpuProcess[];
}

export interface ProcessField<Row = ProcessGroup> extends Field<Row> {
  /** Whether a row has something to put in it. A column that none fills is left out. */
  isUsed?: (row: Row) => boolean;
}

const TYPE_LETTERS = {
  compute: 'C',
  graphics: 'G',
  mps: 'M',
  media: 'V',
  copy: 'D',
  render: 'R',
  other: 'O',
};

function listTypes({ processes }: ProcessGroup): string {
  const types = [...new Set(processes.flatMap(({ process }) => process.types))];
  return types.map((type) => TYPE_LETTERS[type]).join(types.length > 2 ? '' : '+');
}

const countPlaces = (all: readonly GpuProcess[]) =>
  new Set(all.map((each) => (each.process.slice ? each.host.name + labelPlace(each) : each.device)))
    .size;

/** How a figure of several processes becomes one: as the GPUs' sum or their mean, or as the host's sum or max. */
type Combining = 'sum' | 'mean' | 'host-sum' | 'max';

function figure(
  [id, header = id]: [string, string?],
  [width, rank]: [number, number],
  read: (process: Process) => Reading,
  how: Combining,
  write: (value: number) => string,
): ProcessField {
  // A job may have thousands of processes, and a key must not wait for their sums.
  const combine = memoizeEach(({ processes }: ProcessGroup) => {
    const counted = how === 'host-sum' ? listDistinct(processes) : processes;
    const values = counted.map(({ process }) => valueOf(read(process)));
    if (how === 'max') return sumKnown([maxBy(values, (value) => value ?? -1)]);
    const sum = sumKnown(values);
    const places = how === 'mean' ? countPlaces(processes) : 1;
    return sum && { value: sum.value / places, sign: sum.sign };
  });
  return {
    ...{ id, header, width, rank, align: 'right', isDescending: true },
    cell(row, room) {
      const [total, [first]] = [combine(row), row.processes];
      if (total) return total.sign + write(total.value);
      const reason = first && read(first.process);
      return unknown(isKnown(reason) ? undefined : reason, room);
    },
    order: (row) => combine(row)?.value,
    // One that was merely not read this time keeps its place.
    isUsed: ({ processes }) => processes.some(({ process }) => read(process) !== 'unsupported'),
  };
}

const percent = (value: number) => `${value.toFixed(0)}%`;

// prettier-ignore
export const PROCESS_FIELDS: readonly ProcessField[] = [
  { id: 'TYPE', header: 'TYPE', width: 4, rank: 9, cell: listTypes, order: listTypes,
    isUsed: ({ processes }) => processes.some(({ process }) => process.types.some((type) => type !== 'compute')) },
  figure(['GPU MEM', 'GPU MEMORY'], [10, 0], (process) => process.gpuMemoryBytes, 'sum', formatBytes),
  { ...figure(['SHARED'], [7, 10], (process) => process.sharedMemoryBytes, 'sum', formatBytes),
    isUsed: ({ processes }) => processes.some(({ process }) => valueOf(process.sharedMemoryBytes)) },
  figure(['SM%', 'SM'], [4, 8], (process) => process.smPercent, 'mean', percent),
  figure(['CPU%', 'CPU'], [5, 4], (process) => process.cpuPercent, 'host-sum', percent),
  figure(['HOST MEM', 'RAM'], [6, 7], (process) => process.hostMemoryBytes, 'host-sum', formatBytes),
  figure(['TIME'], [8, 3], (process) => process.runTimeMs, 'max', formatDuration),
];
