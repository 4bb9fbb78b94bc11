import type { Area } from '../../layout.ts';
import { useViewModel } from '../../state/hooks.ts';
import { restyled } from '../../text/spans.ts';
import { Lines } from '../../widgets/panel.tsx';
import { meterLines } from './lines.ts';

export function MetersPanel({ area: { width, height } }: { area: Area }) {
  const { subject, host, ui } = useViewModel();
  const all = subject ? meterLines(subject, ui.precision) : [];
  const lines = all.slice(0, height).map((draw) => [' ', draw(width - 2)]);
  return (
    <Lines
      width={width}
      lines={host.trouble ? lines.map((line) => restyled('dim', line)) : lines}
    />
  );
}
