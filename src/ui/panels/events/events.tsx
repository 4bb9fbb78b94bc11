import { clockFor } from '../../../base/units.ts';
import { wallTimeFrom } from '../../../insight/report/events.ts';
import type { Area } from '../../layout.ts';
import { goToEvent } from '../../state/binding.ts';
import { useViewModel } from '../../state/hooks.ts';
import { listEventRows } from '../../state/view-model.ts';
import { dim, styled } from '../../text/spans.ts';
import { panelTitle } from '../../widgets/panel.tsx';
import { TablePanel } from '../../widgets/table-panel.tsx';
import type { Column } from '../../widgets/table.ts';
import { describeEvent, findMoment, getEventTimeline, getLook, type EventRow } from './rows.ts';

/** What happened, the latest first. Each leads to its moment. */
export function EventsPanel({ area }: { area: Area }) {
  const model = useViewModel();
  const { host, gpus, slices } = model;
  const [timeline, atMs] = [getEventTimeline(host), findMoment(host)];
  const writeTime = clockFor(timeline.endMs);
  const columns: Column<EventRow>[] = [
    {
      header: '',
      width: writeTime(0).length,
      cell: ({ fromMs }) => dim(writeTime(wallTimeFrom(timeline, fromMs))),
    },
    {
      header: '',
      width: 1,
      upTo: 4096,
      cell(row) {
        const { sign = '·', style } = getLook(row);
        return [styled(style, `${sign} `), describeEvent(row, gpus.length + slices.length > 1)];
      },
    },
  ];
  return (
    <TablePanel
      area={area}
      title={panelTitle('events', 'Events')}
      columns={columns}
      hasHeader={false}
      mark={area.isFocused ? 'bar' : undefined}
      isFaded={({ fromMs }) => fromMs > atMs}
      empty={dim(' No starts, stalls or faults so far.')}
      onSelect={(row) => goToEvent(row, host)}
      onScroll={({ key }) => ({ focus: 'events', event: key })}
      {...listEventRows(model)}
    />
  );
}
