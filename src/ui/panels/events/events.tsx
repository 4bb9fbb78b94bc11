import { clockFor } from '../../../base/units.ts';
import { wallTimeFrom } from '../../../insight/report/events.ts';
import type { Area } from '../../layout.ts';
import { goToEvent } from '../../state/binding.ts';
import { useViewModel } from '../../state/hooks.ts';
import type { List } from '../../state/table.ts';
import { listEventRows } from '../../state/view-model.ts';
import { dim, styled, wrapRich, type Rich } from '../../text/spans.ts';
import { panelTitle } from '../../widgets/panel.tsx';
import { TablePanel } from '../../widgets/table-panel.tsx';
import { measureTable, type Column } from '../../widgets/table.ts';
import { describeEvent, findMoment, getEventTimeline, getLook, type EventRow } from './rows.ts';

/** An event, or a further line of its text. */
interface Line {
  event: EventRow;
  /** Undefined where it has just one line, which is worded only once it is in view. */
  text?: Rich;
  isContinued: boolean;
}

/** The selected event is shown whole, and the others as far as there are lines to spare. */
function wrapEvents(
  { rows, cursor }: List<EventRow>,
  { height, isFocused }: Area,
  wrap: (event: EventRow) => Rich[],
): Line[] {
  const selected = isFocused ? rows[cursor] : undefined;
  let spare = height - 1 - rows.length - (selected ? wrap(selected).length - 1 : 0);
  return rows.flatMap((event): Line | Line[] => {
    const texts = event === selected || spare > 0 ? wrap(event) : [];
    if (event !== selected) {
      if (texts.length === 0 || texts.length - 1 > spare) return { event, isContinued: false };
      spare -= texts.length - 1;
    }
    return texts.map((text, n) => ({ event, text, isContinued: n > 0 }));
  });
}

/** What happened, the latest first. Each leads to its moment. */
export function EventsPanel({ area }: { area: Area }) {
  const model = useViewModel();
  const { host, gpus, slices } = model;
  const [timeline, atMs] = [getEventTimeline(host), findMoment(host)];
  const writeTime = clockFor(timeline.endMs);
  const describe = (event: EventRow) => describeEvent(event, gpus.length + slices.length > 1);
  const columns: Column<Line>[] = [
    {
      header: '',
      width: writeTime(0).length,
      cell: ({ event, isContinued }) =>
        !isContinued && dim(writeTime(wallTimeFrom(timeline, event.fromMs))),
    },
    {
      header: '',
      width: 1,
      upTo: 4096,
      cell({ event, text, isContinued }) {
        const { sign = '·', style } = getLook(event);
        return [styled(style, `${isContinued ? ' ' : sign} `), text ?? describe(event)];
      },
    },
  ];
  const textWidth = measureTable({ columns, width: area.width }).columns.at(-1)?.width ?? 1;
  const list = listEventRows(model);
  const lines = wrapEvents(list, area, (event) => wrapRich(describe(event), textWidth - 2));
  const selected = list.rows[list.cursor];
  return (
    <TablePanel
      area={area}
      title={panelTitle('events', 'Events')}
      columns={columns}
      rows={lines}
      cursor={lines.findIndex(({ event }) => event === selected)}
      hasHeader={false}
      mark={area.isFocused ? 'bar' : undefined}
      isContinued={({ isContinued }) => isContinued}
      isFaded={({ event }) => event.fromMs > atMs}
      empty={dim(' No starts, stalls or faults so far.')}
      onSelect={({ event }) => goToEvent(event, host)}
      onScroll={({ event }) => ({ focus: 'events', event: event.key })}
    />
  );
}
