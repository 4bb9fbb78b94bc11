import { clamp } from '../../../base/numbers.ts';
import type { Process } from '../../../model/frame.ts';
import { isKnown } from '../../../model/reading.ts';
import {
  cycled,
  focusOn,
  moveCursor,
  movedIndex,
  MOVES,
  type Binding,
} from '../../state/binding.ts';
import { SIGNALS, TO_PANELS, type Change, type ModeOf } from '../../state/ui-state.ts';
import type { ViewModel } from '../../state/view-model.ts';
import { identifyProcess, type ProcessRow } from './rows.ts';

const SHIFT_COLUMNS = 8;

const chosenRow = ({ processes }: ViewModel) => processes.rows[processes.cursor];

export function shiftCommands({ ui, processes }: ViewModel, direction: 1 | -1): Change {
  const longest = processes.rows.reduce(
    (max, row) => Math.max(max, row.process.command?.length ?? 0),
    0,
  );
  const last = Math.max(0, longest - SHIFT_COLUMNS);
  return { commandShift: clamp(ui.commandShift + direction * SHIFT_COLUMNS, 0, last) };
}

export function openProcess(model: ViewModel): Change {
  const row = chosenRow(model);
  return row
    ? {
        ...moveCursor(model, 0, 'processes'),
        mode: { kind: 'process', process: row.process, row: 0 },
      }
    : {};
}

/** Marks them all, unless all are marked already. */
function toggleMarks({ ui }: ViewModel, processes: readonly Process[]): Change {
  const chosen = new Set(processes.map(identifyProcess));
  const others = ui.marked.filter((identity) => !chosen.has(identity));
  const areMarked = ui.marked.length - others.length === chosen.size;
  return { focus: 'processes', marked: areMarked ? others : [...others, ...chosen] };
}

function markProcess(model: ViewModel): Change {
  const row = chosenRow(model);
  return {
    ...toggleMarks(model, row?.device ? [row.process] : []),
    ...moveCursor(model, 1, 'processes'),
  };
}

/** On an ancestor in the tree, the job is all that descends from it. */
function markJob(model: ViewModel): Change {
  const { rows, cursor, all } = model.processes;
  const row = rows[cursor];
  if (!row) return {};
  const after = rows.slice(cursor + 1);
  const end = after.findIndex(({ branch = '' }) => branch.length <= (row.branch?.length ?? 0));
  // A part of a desktop is in no job, and stands alone.
  const findJob = ({ process }: ProcessRow) =>
    model.host.timeline.jobs.getJob(process) ?? process.pid;
  const job = row.device
    ? all.filter((other) => findJob(other) === findJob(row))
    : after.slice(0, end < 0 ? undefined : end).filter(({ device }) => device);
  return toggleMarks(
    model,
    job.map(({ process }) => process),
  );
}

/** Marks never give way to the chosen row, even where all that were marked have ended. */
function whomToSignal(model: ViewModel): Process[] {
  const { ui, processes } = model;
  if (ui.marked.length === 0) return [chosenRow(model)?.process ?? []].flat();
  const present = new Map(processes.all.map(({ process }) => [identifyProcess(process), process]));
  return ui.marked.flatMap((identity) => present.get(identity) ?? []);
}

export function askToSignal(model: ViewModel, processes = whomToSignal(model)): Change {
  if (model.ui.isReadonly) return { message: 'Nothing can be signalled under --readonly.' };
  if (!model.feed.canSignal)
    return { message: 'Only a live process on this machine can be signalled.' };
  if (processes.length === 0) return { marked: [], message: 'There is no process to signal.' };
  const unseen = processes.find(({ startTicks }) => !isKnown(startTicks));
  if (unseen) {
    const isOnGpu = model.processes.all.some(({ process }) => process.pid === unseen.pid);
    const why = isOnGpu
      ? 'a process that can be seen from here'
      : 'on a GPU; a marks all that it started';
    return { message: `PID ${unseen.pid} is not ${why}.` };
  }
  return {
    ...focusOn(model, 'processes'),
    mode: { kind: 'signal', processes, signal: 'SIGTERM', row: 0, isSeen: false },
  };
}

export const NOT_SENT = { ...TO_PANELS, message: 'Nothing was sent.' };

/** Only `y` sends anything, and only in answer to a question that has been on the screen. */
export function inSignal(key: string, mode: ModeOf<'signal'>): Change {
  const { processes, signal, row, isSeen } = mode;
  const by = { left: -1, right: 1, tab: 1 }[key];
  if (by) return { mode: { ...mode, signal: cycled(SIGNALS, signal, by), isSeen: false } };
  const down = processes.length > 1 && MOVES[key];
  if (down) return { mode: { ...mode, row: movedIndex(row, down, processes.length) } };
  if (key.toLowerCase() !== 'y') return NOT_SENT;
  return isSeen ? { ...TO_PANELS, marked: [], effect: { type: 'signal', processes, signal } } : {};
}

const maySignal =
  (text: string) =>
  ({ feed, ui }: ViewModel) =>
    ui.focus === 'processes' && feed.canSignal && !ui.isReadonly && text;

// prettier-ignore
export const PROCESS_BINDINGS: readonly Binding[] = [
  { keys: ['t'], label: 't', help: 'show processes as a tree, with their ancestors',
    hint: { rank: 5, text: ({ ui }) => ui.focus === 'processes' && 'tree' },
    act: (_, { ui }) => ({ isTree: !ui.isTree, focus: 'processes' }) },
  { keys: ['s', 'a'], label: 's a', help: 'mark a process, or all of its job', hint: { rank: 7, text: maySignal('mark') },
    act: (key, model) => (key === 's' ? markProcess(model) : markJob(model)) },
  { keys: ['x', 'f9'], label: 'x F9', help: 'signal the marked processes, or the chosen one, after asking',
    hint: { rank: 8, keys: 'x', text: maySignal('signal') },
    act: (_, model) => askToSignal(model) },
];
