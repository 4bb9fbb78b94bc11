import { FAULTS } from '../../../model/health.ts';
import type { Area } from '../../layout.ts';
import { BINDINGS } from '../../state/keys.ts';
import type { ModeOf } from '../../state/ui-state.ts';
import type { ViewModel } from '../../state/view-model.ts';
import { fit, styled, wrapRich, type Rich } from '../../text/spans.ts';
import type { Style } from '../../text/theme.ts';
import { explanationLines } from '../answer/explanation.ts';
import { GPU_STATUSES } from '../hosts/gpu-summary.ts';

type Entry = [style: Style, term: string, meaning: string];

const TERM_WIDTH = 15;

const SIGNS: Entry[] = [
  ['good', '█', "a column's mean; the shade or dashes above it reach its max"],
  ['amber', '━', 'in the clock: throttled'],
  ['strong', '▲ ▼ ═ !', 'on the time axis: a job starts, ends, or stalls; a fault'],
  ['strong', '≤ ≥ ~', 'at most, at least, about'],
  ['dim', '–', 'not known, which is never shown as 0'],
  ['strong', 'TYPE', 'Compute, Graphics, MPS, Video, DMA, Render, Other'],
];

const FLEET_SIGNS = Object.values(GPU_STATUSES).map(({ style, sign, meaning }): Entry => [
  style,
  sign || '0 to 100',
  `a GPU that ${meaning}`,
]);

/** Every key, and every sign. */
function helpLines({ fleet, size }: ViewModel): Rich[] {
  const groups: Entry[][] = [
    BINDINGS.map(({ label, help }) => ['accent', label, help]),
    [...SIGNS, ...(fleet ? FLEET_SIGNS : [])],
    FAULTS.map(({ name, meaning }) => ['danger', `!${name}`, meaning]),
  ];
  const draw = ([style, term, meaning]: Entry) =>
    wrapRich(meaning, size.width - TERM_WIDTH - 2).map((line, n) => [
      ' ',
      fit(n === 0 && styled(style, term), TERM_WIDTH),
      line,
    ]);
  return groups.flatMap((entries) => ['', ...entries.flatMap(draw)]).slice(1);
}

export type PageMode = ModeOf<'help' | 'explain'>;

export const PAGES = { help: helpLines, explain: explanationLines };

/** The first line in view, once a page is scrolled to its end. */
export const lastPageRow = ({ kind }: PageMode, area: Area, model: ViewModel) =>
  Math.max(0, PAGES[kind](model).length - (area.height - 1));
