import type { Area } from '../../layout.ts';
import { useMouse, useViewModel } from '../../state/hooks.ts';
import { dim, styled } from '../../text/spans.ts';
import { Panel } from '../../widgets/panel.tsx';
import { nameSubject } from '../answer/answer.tsx';
import { lastPageRow, PAGES, type PageMode } from './help.ts';

/** The help or the explanation, as text that scrolls. */
export function Page({ area, mode }: { area: Area; mode: PageMode }) {
  const model = useViewModel();
  const last = lastPageRow(mode, area, model);
  const row = Math.min(mode.row, last);
  useMouse(area, { wheel: (by) => ({ mode: { ...mode, row: Math.max(0, row + by) } }) });
  return (
    <Panel
      area={area}
      title={styled('strong', mode.kind === 'help' ? 'Help' : `${nameSubject(model)}, explained`)}
      note={row < last && dim('↓ more')}
      lines={PAGES[mode.kind](model).slice(row)}
    />
  );
}
