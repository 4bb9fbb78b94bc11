import { formatBytes, formatDuration } from '../../../base/units.ts';
import { targetLabel, type Device, type Frame, type Process } from '../../../model/frame.ts';
import { describeOwner, userName } from '../../../model/job.ts';
import { isKnown, valueOf, type Reading } from '../../../model/reading.ts';
import { isChosen } from '../../../sources/select.ts';
import { processesAt, type Host } from '../../feeds/feed.ts';
import { arrangeRows, toList, type Field } from '../../state/table.ts';
import type { UiState } from '../../state/ui-state.ts';
import { reading, unknown } from '../../text/meters.ts';
import { styled, type Rich } from '../../text/spans.ts';

export interface ProcessRow {
  key: string;
  /** An ancestor in the tree has none. */
  device: Device | undefined;
  process: Process;
  /** The lines that lead to it in the tree. */
  branch?: string;
}

/** What tells a process from a later one with its PID. */
export const identifyProcess = ({ pid, startTicks }: Process) => `${pid} ${startTicks}`;

export interface ProcessField extends Field<ProcessRow> {
  /** Whether any row has something to put in it. */
  isUsed?: (row: ProcessRow) => boolean;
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

const getType = ({ types }: Process) =>
  types.map((type) => TYPE_LETTERS[type]).join(types.length > 2 ? '' : '+');
const locate = ({ device, process }: ProcessRow) =>
  device && targetLabel(device.index, process.slice);

function amount(
  header: string,
  width: number,
  rank: number,
  value: (process: Process) => Reading,
  show: (value: number) => Rich,
): ProcessField {
  return {
    header,
    width,
    rank,
    align: 'right',
    cell: ({ device, process }, room) => device && reading(value(process), show, room),
    order: ({ process }) => valueOf(value(process)),
    isDescending: true,
    // One that was merely not read this time keeps its place.
    isUsed: ({ process }) => value(process) !== 'unsupported',
  };
}

function words(
  header: string,
  size: Pick<ProcessField, 'width' | 'upTo' | 'rank'>,
  value: (process: Process) => string | null | undefined,
): ProcessField {
  return {
    header,
    ...size,
    cell: ({ process }) => value(process) ?? unknown(undefined),
    order: ({ process }) => value(process) ?? undefined,
  };
}

const whole = (value: number) => value.toFixed(0);

export const PROCESS_FIELDS: readonly ProcessField[] = [
  {
    header: 'GPU',
    width: 3,
    cell: locate,
    order: ({ device, process }) =>
      (device?.index ?? 0) * 1000 + (process.slice?.gpuInstanceId ?? 0),
  },
  {
    header: 'PID',
    width: 7,
    align: 'right',
    cell: ({ process }) => String(process.pid),
    order: ({ process }) => process.pid,
  },
  words('USER', { width: 8, upTo: 12, rank: 2 }, userName),
  words('TYPE', { width: 4, rank: 7 }, getType),
  amount(
    'GPU MEM',
    8,
    0,
    (process) => process.gpuMemoryBytes,
    (bytes) => styled('memory', formatBytes(bytes)),
  ),
  {
    ...amount('SHARED', 7, 8, (process) => process.sharedMemoryBytes, formatBytes),
    isUsed: ({ process }) => isKnown(process.sharedMemoryBytes),
  },
  amount('SM%', 4, 1, (process) => process.smPercent, whole),
  amount('CPU%', 5, 3, (process) => process.cpuPercent, whole),
  amount('HOST MEM', 8, 6, (process) => process.hostMemoryBytes, formatBytes),
  amount('TIME', 8, 4, (process) => process.runTimeMs, formatDuration),
  {
    ...words('OWNER', { width: 12, upTo: 22, rank: 5 }, describeOwner),
    isUsed: ({ process }) => describeOwner(process) !== undefined,
  },
  words('COMMAND', { width: 30, upTo: 4096 }, (process) => process.command ?? undefined),
];

const listTexts = ({ process }: ProcessRow) => [
  process.pid,
  userName(process),
  process.command,
  describeOwner(process),
  process.containerId,
  process.podId,
];

/** An ancestor is on no GPU, and has no figures. */
const NO_FIGURES: Omit<Process, 'pid' | 'user' | 'command'> = {
  slice: null,
  types: [],
  gpuMemoryBytes: 'not-collected',
  sharedMemoryBytes: 'not-collected',
  smPercent: 'not-collected',
  uid: 'not-collected',
  cpuPercent: 'not-collected',
  hostMemoryBytes: 'not-collected',
  runTimeMs: 'not-collected',
  startTicks: 'not-collected',
  slurmJob: null,
  containerId: null,
  podId: null,
};

/** The rows under their ancestors. Siblings keep their order, and a process has a row for each GPU. */
function asTree(rows: readonly ProcessRow[], ancestors: Frame['ancestors'] = []): ProcessRow[] {
  const elders = new Map(ancestors.map((ancestor) => [ancestor.pid, ancestor]));
  const rowsByPid = new Map<number, ProcessRow[]>();
  for (const row of rows)
    rowsByPid.set(row.process.pid, [...(rowsByPid.get(row.process.pid) ?? []), row]);

  // Those with no parent here are the children of -1.
  const children = new Map<number, number[]>();
  const placed = new Set<number>();
  const place = (pid: number, parentPid: number | undefined, path: number[]) => {
    if (placed.has(pid)) return;
    placed.add(pid);
    const parent =
      parentPid === undefined || path.includes(parentPid) ? undefined : elders.get(parentPid);
    const under = parent?.pid ?? -1;
    children.set(under, [...(children.get(under) ?? []), pid]);
    if (!parent) return;
    if (!rowsByPid.has(under))
      rowsByPid.set(under, [
        { key: `/${under}`, device: undefined, process: { ...NO_FIGURES, ...parent } },
      ]);
    place(under, parent.parentPid, [...path, under]);
  };
  for (const { process } of rows) place(process.pid, valueOf(process.parentPid), [process.pid]);

  const walk = (parent: number, indent: string): ProcessRow[] =>
    (children.get(parent) ?? []).flatMap((pid, n, all) => {
      const isLast = n === all.length - 1;
      const [branch, below] = parent < 0 ? ['', ''] : isLast ? ['└─', '  '] : ['├─', '│ '];
      const own = (rowsByPid.get(pid) ?? []).map((row) => ({ ...row, branch: indent + branch }));
      return [...own, ...walk(pid, indent + below)];
    });
  return walk(-1, '');
}

/** Every process on a host's GPUs that the flags allow, and the columns that any of them fills. */
export function listProcesses(host: Host, { only, isTree, tables: { processes: state } }: UiState) {
  const all: ProcessRow[] = (host.frame?.devices ?? []).flatMap((device) =>
    processesAt(host, device)
      .filter((process) => isChosen(process, only))
      .map((process) => ({
        key: `${targetLabel(device.index, process.slice)}/${process.pid}`,
        device,
        process,
      })),
  );
  const fields = PROCESS_FIELDS.filter(({ isUsed, rank }) => !isUsed || !rank || all.some(isUsed));
  const byPid = all.toSorted((a, b) => a.process.pid - b.process.pid);
  const rows = arrangeRows(byPid, PROCESS_FIELDS, state, listTexts);
  return {
    all,
    fields,
    ...toList(isTree ? asTree(rows, host.frame?.ancestors) : rows, state.cursor),
  };
}
