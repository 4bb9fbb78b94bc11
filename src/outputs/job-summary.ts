import { plural, printable } from '../base/text.ts';
import { stragglersAmong, type Lag } from '../insight/stragglers.ts';
import { meanOver, type Subject } from '../insight/subject.ts';
import { verdictsOf } from '../insight/verdicts.ts';
import { isLeaf, targetLabel } from '../model/frame.ts';
import { quantity } from '../model/quantities.ts';
import { LEAST_PERCENT, nameOf, rowLines, rowsOf, time, type Row } from './report/rows.ts';

/** A GPU or slice while the job ran, and who was on it. */
export interface Use extends Subject {
  /** `assumed` ones came during the job, and their PIDs tell nothing here. */
  pids: Record<'own' | 'assumed' | 'other', Set<number>>;
  peakOwnBytes: number | undefined;
}

export interface Job {
  command: string;
  status: number;
  signal: string | null;
  wallMs: number;
  uses: readonly Use[];
  notes: readonly string[];
}

const [ACTIVITY, UTILIZATION] = [quantity('SM_UTIL_CORRECTED'), quantity('UTILIZATION')];

function companyRows({ other, assumed }: Use['pids']): Row[] {
  const shared = `with ${plural(other.size, 'other process', 'other processes')}, whose work is in these figures`;
  const guessed = `that the job owns ${plural(assumed.size, 'process', 'processes')} that came while it ran; the driver's PIDs match none here`;
  return [
    ['shared', other.size > 0 ? shared : undefined],
    ['assumed', assumed.size > 0 ? guessed : undefined],
  ];
}

function section(use: Use, lag: Lag | undefined): string[] {
  const { target, peakOwnBytes, pids } = use;
  const rows = rowsOf(use, { verdicts: verdictsOf(use, lag), peakOwnBytes });
  return [
    '',
    `GPU ${targetLabel(target.device.index, target.slice)}: ${nameOf(target)}`,
    ...rowLines([...rows, ...companyRows(pids)]),
  ];
}

/** The job's GPUs; or, where its processes were too brief or hidden, all that did any work. */
function chooseUses(all: readonly Use[]): { shown: Use[]; notes: string[] } {
  const leaves = all.filter(({ target }) => isLeaf(target));
  const used = leaves.filter(({ pids }) => pids.own.size + pids.assumed.size > 0);
  if (used.length > 0 || all.length === 0) return { shown: used, notes: [] };

  const active = leaves.filter(
    (use) => (meanOver(use, ACTIVITY) ?? meanOver(use, UTILIZATION) ?? 0) >= LEAST_PERCENT,
  );
  const rest = active.length > 0 ? 'so these are all that were active' : 'nor any activity';
  return { shown: active, notes: [`No process of the job was seen on a GPU, ${rest}.`] };
}

/** The summary of a job that has ended. */
export function jobSummary({ command, wallMs, status, signal, uses, notes }: Job): string {
  const chosen = chooseUses(uses);
  const lags = stragglersAmong(chosen.shown);
  const ending = signal ? `ended by ${signal}` : `exit status ${status}`;
  return [
    '',
    `gpmtop: ${command}: ${time(wallMs)} wall time, ${ending}`,
    ...notes,
    ...chosen.notes,
    ...chosen.shown.flatMap((use) => section(use, lags.get(use))),
  ]
    .map((line) => `${printable(line)}\n`)
    .join('');
}
