import { clamp, sumBy } from '../base/numbers.ts';

export const FLEET_PANELS = ['hosts', 'jobs'] as const;
export const HOST_PANELS = ['gpus', 'slices', 'charts', 'processes', 'metrics'] as const;
export type PanelName = (typeof FLEET_PANELS | typeof HOST_PANELS)[number];

export interface Size {
  width: number;
  height: number;
}

/** The place of one panel, with its title and border. */
export interface Area extends Size {
  x: number;
  y: number;
  isBoxed: boolean;
  isFocused: boolean;
}

/** How many lines each panel has to show. */
export interface Content {
  deviceLines: number;
  slices: number;
  metrics: number;
  /** How many processes to keep room for. */
  processes: number;
  hasGpm: boolean;
}

/** Panels side by side, and the lines inside them: at least, ideally, and with room to spare. */
interface Band {
  panels: PanelName[];
  heights: [min: number, ideal: number, max: number];
  /** The lowest is the last to be hidden. */
  rank: number;
}

const BOXED_FROM: Size = { width: 96, height: 36 };
const SIDE_BY_SIDE_FROM = 140;
const IDEAL_CHART_LINES = 20;
const MAX_CHART_LINES = 30;
/** With less room than this beside the lists, the charts take the metrics' place. */
const METRICS_FROM_LINES = 22;
const SENSORS_FROM_LINES = 14;
const METRICS_WIDTH = 46;
/** The panel in focus has this many lines, if it can use them, before the others have any. */
const FOCUSED_LINES = 8;
export const METRIC_LANE_WIDTH = 38;

/** Asked of the whole terminal, so that a passing message does not change the panels' style. */
export const isRoomy = ({ width, height }: Size) =>
  width >= BOXED_FROM.width && height >= BOXED_FROM.height;

export function innerSize({ width, height, isBoxed }: Area): Size {
  return isBoxed ? { width: width - 3, height: height - 2 } : { width, height: height - 1 };
}

/** How many lanes a list needs to be all in view, of those that fit. */
export function lanesFor(count: number, { width, height }: Size, laneWidth: number): number {
  const needed = Math.ceil(count / Math.max(1, height - 1));
  return Math.max(1, Math.min(needed, Math.floor((width + 2) / (laneWidth + 2))));
}

function bandsFor(size: Area, content: Content, isSideBySide: boolean): Band[] {
  const { deviceLines, slices, metrics, processes, hasGpm } = content;
  const lanes = lanesFor(metrics, { ...innerSize(size), height: 0 }, METRIC_LANE_WIDTH);
  const metricLines = 1 + Math.max(1, Math.ceil(metrics / lanes));
  const processLines = 1 + Math.max(processes, 2, Math.round(size.height / 10));

  const bands: (Band | false)[] = [
    { panels: ['gpus'], heights: [Math.min(deviceLines, 10), deviceLines, deviceLines], rank: 0 },
    slices > 0 && {
      panels: ['slices'],
      heights: [Math.min(slices + 1, 3), slices + 1, slices + 1],
      rank: 3,
    },
    {
      panels: isSideBySide ? ['charts', 'metrics'] : ['charts'],
      heights: [1, IDEAL_CHART_LINES, MAX_CHART_LINES],
      rank: 4,
    },
    {
      panels: ['processes'],
      heights: [slices > 0 ? 2 : Math.min(processLines, 9), processLines, Infinity],
      rank: 2,
    },
    !isSideBySide &&
      size.height >=
        (hasGpm ? METRICS_FROM_LINES : SENSORS_FROM_LINES) +
          deviceLines +
          slices +
          processLines && {
        panels: ['metrics'],
        heights: [Math.min(4, metricLines), metricLines, metricLines],
        rank: 6,
      },
  ];
  return bands.filter((band) => band !== false);
}

/** Hands out lines: first each band's least, by rank; then more, from the top down. */
function share(bands: Band[], height: number, chrome: number, focus: PanelName): Map<Band, number> {
  const rank = (band: Band) => Math.min(band.rank, band.panels.includes(focus) ? 1 : Infinity);
  const heights = new Map<Band, number>();
  const left = () => height - sumBy([...heights.values()], (lines) => lines);
  for (const band of bands.toSorted((a, b) => rank(a) - rank(b))) {
    const [lines, ideal] = band.heights;
    const min =
      chrome + (rank(band) === 1 ? clamp(ideal, lines, Math.max(lines, FOCUSED_LINES)) : lines);
    if (min <= left() || (rank(band) <= 1 && left() > chrome))
      heights.set(band, Math.min(min, left()));
  }
  for (const limit of [1, 2] as const) {
    for (const band of bands) {
      const lines = heights.get(band);
      if (lines) heights.set(band, clamp(chrome + band.heights[limit], lines, lines + left()));
    }
  }
  return heights;
}

export type Layout = { name: PanelName; area: Area }[][];

/** The rows of panels that fit. A zoomed panel has all the room that the GPUs leave. */
export function layOut(size: Area, content: Content, focus: PanelName, isZoomed: boolean): Layout {
  const { isBoxed } = size;
  const chrome = isBoxed ? 2 : 1;
  // Stacked, the charts are wider and so show more; side by side saves lines.
  const stacked = bandsFor(size, content, false);
  const isShort =
    stacked.every(({ panels }) => panels[0] !== 'metrics') ||
    sumBy(stacked, ({ heights }) => chrome + heights[1]) > size.height;
  const all = isShort && size.width >= SIDE_BY_SIDE_FROM ? bandsFor(size, content, true) : stacked;
  const zoomed: Band = { panels: [focus], heights: [8, Infinity, Infinity], rank: 1 };
  const gpus = all.slice(0, 1).map((band): Band => ({ ...band, heights: [band.heights[0], 0, 0] }));
  const isShown = !isZoomed && all.some(({ panels }) => panels.includes(focus));
  const bands = isShown ? all : focus === 'gpus' ? [zoomed] : [...gpus, zoomed];
  const heights = share(bands, size.height, chrome, focus);

  const metricsWidth = Math.max(METRICS_WIDTH, Math.round(size.width / 4));
  let nextY = size.y;
  return bands.flatMap((band) => {
    const height = heights.get(band);
    if (height === undefined) return [];
    const y = (nextY += height) - height;
    const firstWidth = size.width - (band.panels.length > 1 ? metricsWidth : 0);
    return [
      band.panels.map((name, n) => {
        const [x, width] = n === 0 ? [0, firstWidth] : [firstWidth, metricsWidth];
        return { name, area: { x, y, width, height, isBoxed, isFocused: name === focus } };
      }),
    ];
  });
}

/** Jobs have a third of the overview, or what the hosts leave, or half once they are in focus. */
export function layOutFleet(
  size: Area,
  hostLines: number,
  focus: PanelName,
  isZoomed: boolean,
): Layout {
  const chrome = size.isBoxed ? 2 : 1;
  const jobLines = Math.floor(size.height / (focus === 'jobs' ? 2 : 3));
  if (isZoomed || jobLines < chrome + 2) return [[{ name: focus, area: size }]];
  const height = Math.min(size.height - jobLines, chrome + hostLines);
  const below = { y: size.y + height, height: size.height - height };
  return [
    [{ name: 'hosts', area: { ...size, height, isFocused: focus === 'hosts' } }],
    [{ name: 'jobs', area: { ...size, ...below, isFocused: focus === 'jobs' } }],
  ];
}
