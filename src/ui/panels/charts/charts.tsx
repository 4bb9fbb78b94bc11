import { sumBy } from '../../../base/numbers.ts';
import { formatDuration } from '../../../base/units.ts';
import { isMig, targetLabel } from '../../../model/frame.ts';
import type { Metric } from '../../../model/metrics.ts';
import { chartLines } from '../../chart/chart.ts';
import { columnAt, timeAxis } from '../../chart/time-axis.ts';
import { AXIS_WIDTH, chartColumns, findWindow, rangeAfter } from '../../chart/window.ts';
import { innerSize } from '../../layout.ts';
import { useMouse, useViewModel } from '../../state/hooks.ts';
import type { ViewModel } from '../../state/view-model.ts';
import { formatRange } from '../../text/meters.ts';
import { dim, type Rich } from '../../text/spans.ts';
import { Panel, panelTitle, type PanelPlace } from '../../widgets/panel.tsx';
import type { TargetRow } from '../gpus/rows.ts';
import { stateLine } from '../gpus/state-words.ts';
import { listCharts } from '../metrics/rows.ts';
import { across, buildChart, buildOverlay, type Canvas } from './traces.ts';

const MIN_ROWS = 2;
const MIN_FIRST_ROWS = 4;
/** With this many lines, the times have one of their own. */
const TALL_FROM = 16;

/** The first chart has twice the rows of the others. Those that would get too few are left out. */
function shareLines(charts: readonly Metric[], lines: number): number[] {
  const count = Math.min(
    charts.length,
    1 + Math.max(0, Math.floor((lines - MIN_FIRST_ROWS) / MIN_ROWS)),
  );
  const weights = charts.slice(1, count).map(({ points }) => (points ? 1.4 : 1));
  const unit = lines / (2 + sumBy(weights, Number));
  const rest = weights.map((weight) => Math.max(MIN_ROWS, Math.floor(weight * unit)));
  return count > 0 ? [lines - sumBy(rest, Number), ...rest] : [];
}

function bodyLines(
  { gpus, host, feed, ui }: ViewModel,
  subject: TargetRow,
  canvas: Canvas,
  height: number,
): Rich[] {
  const { window, width, columns, cursor } = canvas;
  const charts = listCharts(ui, subject.target);
  const axisLines = height >= TALL_FROM ? 2 : 1;
  const lines = height - axisLines;
  if (lines < MIN_ROWS || columns < 5) return [];
  if (!charts[0]) return [dim(' Press c to pick what is charted.')];

  const rows = ui.overlay ? gpus.rows : undefined;
  const drawn = rows
    ? chartLines(
        buildOverlay(
          rows,
          rows.findIndex(({ target }) => target.device === subject.target.device),
          charts[0],
          canvas,
        ),
        width,
        lines,
        cursor,
      )
    : shareLines(charts, lines).flatMap((rowsOfOne, n) => {
        const of = charts[n];
        return of
          ? chartLines(buildChart(subject, of, canvas, rowsOfOne), width, rowsOfOne, cursor)
          : [];
      });
  const marked = (rows ?? [subject]).map((row) => across(row, window));
  const isLive = !host.whole && !feed.isPaused;
  return [...drawn, ...timeAxis(window, marked, { columns, height: axisLines, isLive })];
}

function namePanel({ subject, ui }: ViewModel): string {
  if (!subject) return 'Charts';
  const { device, slice } = subject.target;
  if (ui.overlay) return `All GPUs: ${listCharts(ui, subject.target)[0]?.label ?? ''}`;
  if (slice) return `Slice ${targetLabel(device.index, slice)}`;
  return `GPU ${device.index}${device.slices.some(isMig) ? ', over its slices' : ''}`;
}

/** Why the chosen GPU or slice is not faster, and when that changed. */
export function ChartsPanel(place: PanelPlace) {
  const model = useViewModel();
  const { host, subject, feed, ui } = model;
  const [{ area }, { rangeMs }, { isPaused }] = [place, ui, feed];
  const { width, height } = innerSize(area);
  const columns = chartColumns(width);
  const window = findWindow(host, rangeMs, columns);
  const hasCursor = isPaused || window.timeline !== host.timeline;
  const cursor = hasCursor ? Math.max(0, columnAt(window, columns, window.atMs)) : undefined;

  useMouse(area, {
    wheel: (direction) => rangeAfter(host, rangeMs, direction),
    click(x, y) {
      const share = (x - AXIS_WIDTH + 1) / columns;
      if (y < 1 || share <= 0 || share > 1) return { focus: 'charts' };
      const byMs = window.fromMs + share * (window.toMs - window.fromMs) - window.atMs;
      return { focus: 'charts', effect: { type: 'point-at', byMs } };
    },
  });

  const range = Number.isFinite(rangeMs)
    ? `${hasCursor ? '' : 'last '}${formatRange(rangeMs)}`
    : `all ${formatDuration(window.toMs - window.fromMs + 500)}`;
  const body = subject
    ? bodyLines(model, subject, { window, width, columns, cursor }, height - 1)
    : [];
  return (
    <Panel
      area={area}
      title={panelTitle(place, namePanel(model))}
      note={[host.trouble && 'stale ', body.length > 0 && dim(range)]}
      lines={subject ? [[' ', stateLine(subject)], ...body] : []}
    />
  );
}
