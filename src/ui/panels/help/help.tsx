import { FAULTS } from '../../../model/health.ts';
import { innerSize, type Area } from '../../layout.ts';
import { bindingsOn } from '../../state/keys.ts';
import type { ViewModel } from '../../state/view-model.ts';
import { dim, fit, styled, type Rich } from '../../text/spans.ts';
import type { Style } from '../../text/theme.ts';
import { Panel } from '../../widgets/panel.tsx';
import { GPU_STATUSES } from '../hosts/gpu-summary.ts';

const entry = (style: Style, term: string, meaning: string): Rich => [
  ' ',
  fit(styled(style, term), 15),
  meaning,
];

const CHART_SIGNS = [
  entry('corrected', '░', "on a chart, each column's min to max"),
  entry('strong', '▲ ▼ ! ═', 'on its axis: a process starts or ends, a fault, throttling'),
];

const FLEET_SIGNS = [
  entry('strong', '~', 'a sum of upper bounds that also lacks some GPUs'),
  ...Object.values(GPU_STATUSES).map(({ style, sign, meaning }) =>
    entry(style, sign || '0 to 100', `a GPU that ${meaning}`),
  ),
];

const helpLines = (model: ViewModel): Rich[] => [
  entry('raw', 'raw', "the driver's SM activity: a share of cycles, not of time"),
  entry('correctedFigure', 'corrected', 'the share of time that the SMs were active'),
  entry('strong', 'SM cycles', 'active SM cycles, of all that the max clock allows'),
  entry('strong', 'TENSOR, BW', "the share of the tensor cores' peak, and of memory bandwidth"),
  entry('warning', '▲ ▼', 'points by which raw is too high or too low'),
  entry('strong', '≤ ≥', 'a bound, as TENSOR is until the GPU has been seen idle'),
  ...(model.fleet ? FLEET_SIGNS : CHART_SIGNS),
  '',
  ...bindingsOn(model).map(({ label, help }) => entry('accent', label, help)),
  '',
  ...FAULTS.map(({ name, meaning }) => entry('danger', `!${name}`, meaning)),
  entry('dim', '–', 'not known, which is never shown as 0'),
  entry('strong', 'TYPE', 'Compute, Graphics, MPS, Video, DMA, Render, Other'),
];

/** The first line in view, once the help is scrolled to its end. */
export const lastHelpRow = (area: Area, model: ViewModel) =>
  Math.max(0, helpLines(model).length - innerSize(area).height);

/** What the figures mean, and every key. */
export function Help({ area, row, model }: { area: Area; row: number; model: ViewModel }) {
  const last = lastHelpRow(area, model);
  return (
    <Panel
      area={area}
      title={styled('accent', 'Help')}
      note={row < last && dim('↓ more')}
      lines={helpLines(model).slice(Math.min(row, last))}
    />
  );
}
