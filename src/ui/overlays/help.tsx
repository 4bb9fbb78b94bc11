import { innerSize, type Area } from '../layout.ts';
import { dim, styled } from '../text/spans.ts';
import { Panel } from '../widgets/panel.tsx';
import { HELP_LINES } from './help-lines.ts';

/** What the figures mean, and every key. */
export function Help({ area, row }: { area: Area; row: number }) {
  const { height } = innerSize(area);
  const first = Math.min(row, Math.max(0, HELP_LINES.length - height));
  return (
    <Panel
      area={area}
      title={styled('accent', 'Help')}
      note={first + height < HELP_LINES.length && dim('↓ more')}
      lines={HELP_LINES.slice(first)}
    />
  );
}
