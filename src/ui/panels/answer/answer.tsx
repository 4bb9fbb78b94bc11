import { formatDuration } from '../../../base/units.ts';
import { targetLabel } from '../../../model/frame.ts';
import type { Area } from '../../layout.ts';
import { useMouse, useViewModel } from '../../state/hooks.ts';
import type { ViewModel } from '../../state/view-model.ts';
import { formatRange } from '../../text/meters.ts';
import { dim, styled } from '../../text/spans.ts';
import { Panel, panelTitle } from '../../widgets/panel.tsx';
import { jobCell } from '../gpus/state-words.ts';
import { answerLines } from './lines.ts';

/** Such as `GPU 0`, or `node7 slice 0:3.0` among several hosts. */
export function nameSubject({ subject, fleet, host }: ViewModel): string {
  const { device, slice } = subject?.target ?? {};
  const name = device ? `${slice ? 'Slice' : 'GPU'} ${targetLabel(device.index, slice)}` : 'GPU';
  return fleet ? `${host.name} ${name}` : name;
}

/** Why the chosen GPU or slice is not faster. Its title serves the charts under it too. */
export function AnswerPanel({ area }: { area: Area }) {
  const model = useViewModel();
  const { host, subject, ui } = model;
  useMouse(area, { click: () => ({ focus: 'charts' }) });
  const range = Number.isFinite(ui.rangeMs)
    ? formatRange(ui.rangeMs)
    : `all ${formatDuration((host.whole?.lengthMs ?? host.endMs) + 500)}`;
  return (
    <Panel
      area={area}
      title={[
        panelTitle('charts', nameSubject(model)),
        Boolean(subject?.jobs.length) && subject && ['  ', jobCell(subject)],
      ]}
      note={[host.trouble && styled('danger', 'stale  '), dim(range)]}
      lines={answerLines(model)}
    />
  );
}
