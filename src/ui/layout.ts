// Who gets which rows and columns. Tables take what they can fill, and the charts the rest.
import { clamp, sumBy } from '../base/numbers.ts';

/** The panels that keys act on. */
export type Focus = 'hosts' | 'gpus' | 'charts' | 'jobs' | 'metrics' | 'events';
/** The answer and the meters go with the charts. */
export type PanelName = Focus | 'answer' | 'meters';

export interface Size {
  width: number;
  height: number;
}

/** The place of one panel, with its title. */
export interface Area extends Size {
  x: number;
  y: number;
  isFocused: boolean;
}

export type Layout = Partial<Record<PanelName, Area>>;

/** How many lines each panel has to show, under its title. */
export interface Content {
  top: 'hosts' | 'gpus';
  topLines: number;
  answerLines: number;
  jobLines: number;
  meterLines: number;
  metrics: number;
  /** The GPUs that are compared, each of which needs a row. */
  compared: number;
}

/** The meters are counted at their usual length, so that panels do not move as a job comes and goes. */
const SIDEBAR = { fromWidth: 110, minWidth: 40, maxWidth: 52, meterLines: 13, eventLines: 5 };
const METRIC_LANE_WIDTH = 48;
/** A title, a header and a row. */
const MIN_TABLE = 3;
const CHARTS = { min: 3, fair: 6, good: 14, beforeMetrics: 18 };

/** How many lanes the metrics need to be all in view, of those that fit. */
export function countMetricLanes(count: number, { width, height }: Size): number {
  const needed = Math.ceil(count / Math.max(1, height - 2));
  return Math.max(1, Math.min(needed, Math.floor((width + 2) / (METRIC_LANE_WIDTH + 2))));
}

/** A panel asks for so many lines in all. It takes fewer, unless it needs them all. */
type Claim = [panel: PanelName, lines: number, needsAll?: boolean];

/** The claims on the height, the strongest first. `lower` is the panel under the jobs. */
function listClaims(size: Size, content: Content, focus: Focus, lower: Claim | undefined): Claim[] {
  const { top, topLines, answerLines, jobLines, compared } = content;
  const upTo = (panel: PanelName, lines: number, max: number): Claim => [
    panel,
    Math.min(1 + lines, Math.floor(max)),
  ];
  const share = (panel: Focus, normal: number) => size.height * (focus === panel ? 0.5 : normal);
  const claims: (Claim | false | undefined)[] = [
    upTo(top, topLines, MIN_TABLE),
    focus === 'jobs' && upTo('jobs', jobLines, Math.max(MIN_TABLE, size.height / 4)),
    lower?.[0] === focus && upTo(focus, lower[1] - 1, Math.max(MIN_TABLE, size.height / 3)),
    ['answer', 1 + answerLines],
    compared > 0 && ['charts', compared + 2],
    focus === 'charts' && ['charts', CHARTS.fair],
    upTo(top, topLines, top === 'hosts' ? size.height / 2 : 10),
    ['jobs', Math.min(1 + jobLines, MIN_TABLE), true],
    top === 'hosts' && upTo('jobs', jobLines, size.height / 4),
    top === 'hosts' && focus !== 'jobs' && upTo(top, topLines, Infinity),
    ['charts', CHARTS.min, true],
    upTo('jobs', jobLines, share('jobs', 0.23)),
    ['charts', CHARTS.fair],
    upTo(top, topLines, size.height / 2),
    ['charts', CHARTS.good],
    upTo('jobs', jobLines, share('jobs', 0.3)),
    ['charts', CHARTS.beforeMetrics],
    lower,
  ];
  return claims.filter((claim) => claim !== false && claim !== undefined);
}

function shareHeight(claims: readonly Claim[], height: number): Map<PanelName, number> {
  const heights = new Map<PanelName, number>();
  let left = height;
  for (const [panel, lines, needsAll] of claims) {
    const had = heights.get(panel) ?? 0;
    const more = clamp(lines - had, 0, left);
    // A title alone says nothing.
    if ((needsAll && had + more < lines) || had + more < 2) continue;
    heights.set(panel, had + more);
    left -= more;
  }
  return heights;
}

/** A zoomed panel has all the room but for one GPU's figures, and the charts keep their answer. */
function listZoomedClaims({ top, topLines, answerLines }: Content, focus: Focus): Claim[] {
  const answer: Claim[] = focus === 'charts' ? [['answer', 1 + answerLines]] : [];
  return [[top, Math.min(1 + topLines, MIN_TABLE)], ...answer, [focus, Infinity]];
}

function stack(panels: PanelName[], heights: Map<PanelName, number>, area: Area, focus: Focus) {
  const layout: Layout = {};
  let { y } = area;
  for (const name of panels) {
    const height = heights.get(name);
    if (!height) continue;
    const isFocused = focus === (name === 'answer' ? 'charts' : name);
    layout[name] = { ...area, y, height, isFocused };
    y += height;
  }
  return layout;
}

/** The panels one above the other. `lower` is the one under the jobs, if any. */
function shareBody(
  body: Area,
  content: Content,
  focus: Focus,
  lower?: Claim,
): Map<PanelName, number> {
  const heights = shareHeight(listClaims(body, content, focus, lower), body.height);
  const charts = body.height - sumBy([...heights.values()], Number) + (heights.get('charts') ?? 0);
  if (charts >= CHARTS.min) return heights.set('charts', charts);
  // Too few rows for a chart still serve the tables.
  heights.delete('charts');
  const tables: Claim[] = [
    ['jobs', 1 + content.jobLines],
    [content.top, 1 + content.topLines],
  ];
  return shareHeight([...heights, ...tables], body.height);
}

export function layOut(body: Area, content: Content, focus: Focus, isZoomed: boolean): Layout {
  const { top, meterLines, metrics } = content;
  const order: PanelName[] = [top, 'answer', 'charts', 'jobs', 'metrics', 'events'];
  if (isZoomed)
    return stack(order, shareHeight(listZoomedClaims(content, focus), body.height), body, focus);

  // The metrics and the events go under the meters where they fit there, and else at the bottom.
  const isWide = body.width >= SIDEBAR.fromWidth;
  const fitsBeside = (lines: number) =>
    isWide && (heights.get('charts') ?? 0) >= Math.max(meterLines, SIDEBAR.meterLines) + lines;
  let heights = shareBody(body, content, focus);
  const areMetricsBeside = fitsBeside(metrics + 2 + SIDEBAR.eventLines);
  const metricRows = Math.ceil(metrics / countMetricLanes(metrics, { ...body, height: 0 }));
  if (!areMetricsBeside && (metrics > 0 || focus === 'metrics'))
    heights = shareBody(body, content, focus, ['metrics', 2 + metricRows, true]);
  if (focus === 'events' && !fitsBeside(SIDEBAR.eventLines))
    heights = shareBody(body, content, focus, ['events', Math.floor(body.height / 3)]);

  const layout = stack(order, heights, body, focus);
  const { charts } = layout;
  if (!isWide || !charts || charts.height < CHARTS.fair) return layout;
  const width = clamp(Math.round(body.width / 4), SIDEBAR.minWidth, SIDEBAR.maxWidth);
  const claims: Claim[] = [
    ['meters', meterLines],
    ['metrics', areMetricsBeside ? metrics + 2 : 0],
    ['events', layout.events ? 0 : Infinity],
  ];
  const sidebar = { ...charts, x: body.width - width, width };
  return {
    ...layout,
    charts: { ...charts, width: body.width - width - 1 },
    ...stack(['meters', 'metrics', 'events'], shareHeight(claims, charts.height), sidebar, focus),
  };
}
