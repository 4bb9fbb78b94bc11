import type { Area } from '../../layout.ts';
import { useViewModel } from '../../state/hooks.ts';
import { restyled } from '../../text/spans.ts';
import { Lines } from '../../widgets/panel.tsx';
import { meterLines } from './lines.ts';

export function MetersPanel({ area: { width, height } }: { area: Area }) {
  const { subject, host, ui } = useViewModel();
  const all = subject ? meterLines(subject, ui.precision) : [];
  const drawn = all.slice(0, height).map((draw) => draw(width - 2));
  // A heading follows a blank line, and is no use as the last one.
  const lines = drawn.slice(0, drawn.at(-2) === '' ? -1 : undefined).map((line) => [' ', line]);
  return (
    <Lines
      width={width}
      lines={host.trouble ? lines.map((line) => restyled('dim', line)) : lines}
    />
  );
}
