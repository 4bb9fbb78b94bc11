import type { Process } from '../../../model/frame.ts';
import { isKnown } from '../../../model/reading.ts';
import {
  cycled,
  focusOn,
  movedIndex,
  MOVES,
  type Binding,
  type KeyContext,
} from '../../state/binding.ts';
import { SIGNALS, TO_PANELS, type Change, type ModeOf } from '../../state/ui-state.ts';
import type { ViewModel } from '../../state/view-model.ts';
import { nameJobBriefly } from '../gpus/state-words.ts';
import { listDistinct } from '../processes/rows.ts';

/** A job opens into its processes, or closes again. A process opens as a page. */
export function openJobRow({ jobs, ui }: ViewModel): Change {
  const row = jobs.rows[jobs.cursor];
  if (row?.kind === 'job') {
    const others = ui.openJobs.filter((key) => key !== row.key);
    return { openJobs: row.isOpen ? others : [...others, row.key] };
  }
  const [first] = row?.processes ?? [];
  return first
    ? { mode: { kind: 'process', process: first.process, host: first.host.name, row: 0 } }
    : {};
}

function refuseSignal({ ui, feed }: ViewModel): Change | undefined {
  if (ui.isReadonly) return { message: 'Nothing can be signalled under --readonly.' };
  return feed.canSignal
    ? undefined
    : { message: 'Only a live process on this machine can be signalled.' };
}

export function askToSignal(model: ViewModel, processes: Process[]): Change {
  const unseen = processes.find(({ startTicks }) => !isKnown(startTicks));
  const refusal = refuseSignal(model);
  if (refusal) return refusal;
  if (processes.length === 0) return { message: 'This row has no process to signal.' };
  if (unseen) return { message: `PID ${unseen.pid} is not a process that can be seen from here.` };
  return { mode: { kind: 'signal', processes, signal: 'SIGTERM', row: 0, isSeen: false } };
}

/** Only a row that is highlighted on the screen is offered. With none, the key highlights one. */
function signalSelected(model: KeyContext): Change {
  const { jobs, layout } = model;
  const row = layout.jobs?.isFocused ? jobs.rows[jobs.cursor] : undefined;
  if (row)
    return askToSignal(
      model,
      listDistinct(row.processes).map(({ process }) => process),
    );
  if (jobs.rows.length === 0)
    return refuseSignal(model) ?? { message: 'There is no job to signal.' };
  return (
    refuseSignal(model) ?? {
      ...focusOn(model, 'jobs'),
      message: 'Choose a row, and press x again to signal it.',
    }
  );
}

/** For the highlighted job, or else those of the GPU on screen. */
export function sampleStacks({ feed, ui, jobs, subject }: ViewModel): Change {
  if (!feed.canSignal) return { message: 'Only a live job on this machine can be sampled.' };
  const selected = ui.focus === 'jobs' ? jobs.rows[jobs.cursor]?.job : undefined;
  const chosen = selected ? [selected] : (subject?.jobs ?? []);
  if (chosen.length === 0) return { message: 'This GPU has no job to sample.' };
  const own = chosen.flatMap(({ gpus }) => gpus.flatMap(({ uses }) => uses.map(({ job }) => job)));
  return {
    message: `Sampling ${chosen.map(nameJobBriefly).join(', ')} with py-spy whenever its GPU loses time. Its lines join the verdict.`,
    effect: { type: 'sample-stacks', jobs: own },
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
  return isSeen ? { ...TO_PANELS, effect: { type: 'signal', processes, signal } } : {};
}

// prettier-ignore
export const JOB_BINDINGS: readonly Binding[] = [
  { keys: ['x', 'f9'], label: 'x F9', help: 'signal the highlighted job or process, after asking',
    hint: { rank: 8, keys: 'x', text: (model) => model.ui.focus === 'jobs' && !refuseSignal(model) && 'signal' },
    act: (_, model) => signalSelected(model) },
];
