import { use } from 'react';
import { plural } from '../../../base/text.ts';
import { findCorrected, type Metric } from '../../../model/metrics.ts';
import { AXIS_WIDTH, drawRows } from '../../chart/plot.ts';
import { columnAt, timeAxis } from '../../chart/time-axis.ts';
import { chartColumns, findWindow, rangeAfter } from '../../chart/window.ts';
import type { Area } from '../../layout.ts';
import { useMouse, useViewModel } from '../../state/hooks.ts';
import type { ViewModel } from '../../state/view-model.ts';
import { blank, dim, fit, measureWidth, spread, styled, type Rich } from '../../text/spans.ts';
import { Lines, paintLines, ThemeContext } from '../../widgets/panel.tsx';
import { findMoment, listMarks } from '../events/rows.ts';
import type { TargetRow } from '../gpus/rows.ts';
import { meterStrip } from '../meters/lines.ts';
import { listCharts } from '../metrics/rows.ts';
import { comparePeers, listLanes, shareRows, type Grid } from './lanes.ts';

/** With this many lines there is a time axis, then a line of meters, and then the times have their own. */
const FROM_LINES = { axis: 4, meters: 12, times: 20 };
/** A compared GPU's name and figure. */
const PEER_WIDTH = 14;

interface Place extends Grid {
  width: number;
  height: number;
  cursor: number | undefined;
}

function drawLanes(
  subject: TargetRow,
  metrics: readonly Metric[],
  place: Place,
  hasMore: boolean,
): Rich[] {
  const lanes = listLanes(subject, metrics, place);
  const heights = shareRows(lanes, place.height);
  const hidden = lanes.length - heights.length;
  return heights.flatMap((height, n) => {
    const rows = drawRows(lanes[n]?.plot(height) ?? [], place.cursor);
    const title = [blank(AXIS_WIDTH), lanes[n]?.title()];
    const isLast = n === heights.length - 1;
    const note =
      isLast && hidden > 0 && hasMore
        ? dim(`  ${plural(hidden, 'more chart')}: press 2, then f `)
        : dim(`  ${lanes[n]?.legend ?? ''} `);
    return [
      measureWidth([title, note]) <= place.width ? spread(title, note, place.width) : title,
      ...rows,
    ];
  });
}

/** Those around the chosen one, where not all fit. */
function drawPeers({ peers, subject }: ViewModel, of: Metric, place: Place): Rich[] {
  const count = Math.min(peers.length, place.height - 1);
  const chosen = peers.findIndex(({ key }) => key === subject?.key);
  const first = Math.max(0, Math.min(chosen - Math.floor(count / 2), peers.length - count));
  const height = Math.floor((place.height - 1) / count);
  const lanes = comparePeers(peers.slice(first, first + count), of, place, height);
  const title = styled(
    'strong',
    `${(findCorrected(of) ?? of).label}, by ${peers[0]?.target.slice ? 'slice' : 'GPU'}`,
  );
  return [
    [blank(AXIS_WIDTH), title, count < peers.length && dim(`  ${count} of ${peers.length}`)],
    ...lanes.flatMap(({ name, figure, rows }, n) => {
      const label = spread(
        styled(first + n === chosen ? 'accent' : undefined, ` ${name}`),
        figure,
        PEER_WIDTH,
      );
      return drawRows(rows, place.cursor).map((row, level) => [
        row,
        level === 0 && fit(label, PEER_WIDTH),
      ]);
    }),
  ];
}

/** How the chosen GPU or slice has fared over the range. */
export function ChartsPanel({ area }: { area: Area }) {
  const model = useViewModel();
  const { host, subject, feed, ui, size } = model;
  const { width } = area;
  const columns = chartColumns(width - (ui.compared ? PEER_WIDTH : 0));
  const window = findWindow(host, ui.rangeMs, columns);
  const hasCursor = feed.isPaused || window.timeline !== host.timeline;
  const cursor = hasCursor ? Math.max(0, columnAt(window, columns, window.atMs)) : undefined;

  useMouse(area, {
    wheel: (direction) => rangeAfter(host, ui.rangeMs, direction),
    click(x) {
      const share = (x - AXIS_WIDTH + 1) / columns;
      if (share <= 0 || share > 1) return { focus: 'charts' };
      const byMs = window.fromMs + share * (window.toMs - window.fromMs) - window.atMs;
      return { focus: 'charts', effect: { type: 'point-at', byMs } };
    },
  });
  if (!subject || columns < 5) return null;

  const hasStrip = width === size.width && area.height >= FROM_LINES.meters && !ui.compared;
  const strip = hasStrip ? [meterStrip(subject, ui.precision, width)] : [];
  const axisLines =
    Number(area.height >= FROM_LINES.axis) + Number(area.height >= FROM_LINES.times);
  const place = { window, columns, cursor, width, height: area.height - strip.length - axisLines };
  const metrics = listCharts(ui, subject.target);
  if (!metrics[0])
    return <Lines width={width} lines={[dim(' Press c to pick what is charted.')]} />;
  // A replay's events are on the timeline of its whole, and a close range is on another.
  const shiftMs = window.atMs - findMoment(host);
  const marks = listMarks(model.listEvents(), ui.compared ? undefined : subject.target, shiftMs);
  const isLive = !host.whole && !feed.isPaused;
  const lines = [
    ...strip,
    ...(ui.compared
      ? drawPeers(model, metrics[0], place)
      : drawLanes(subject, metrics, place, !ui.isZoomed)),
    ...timeAxis(window, marks, { columns, height: axisLines, isLive }),
  ];
  return paintLines(lines.slice(0, area.height), width, use(ThemeContext));
}
