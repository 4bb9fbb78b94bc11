import uPlot from 'uplot';
import type { Chart, Line, PageData, Values } from './data.ts';

/** One value for every so many columns, from those of them that are no gap. */
function merged(values: Values, width: number, merge: (columns: number[]) => number): Values {
  return Array.from({ length: Math.ceil(values.length / width) }, (_, n) => {
    const columns = Array.from({ length: width }, (__, within) => n * width + within);
    const known = columns.filter((column) => typeof values[column] === 'number');
    return known.length > 0 ? merge(known) : null;
  });
}

function computeMeans({ mean, weights }: Line, width: number): Values {
  return merged(mean, width, (columns) => {
    let [sum, total] = [0, 0];
    for (const column of columns) {
      const weight = weights?.[column] || 1;
      sum += weight * (mean[column] ?? NaN);
      total += weight;
    }
    return sum / total;
  });
}

const findEdge = (values: Values, width: number, pick: typeof Math.min) =>
  merged(values, width, (columns) => pick(...columns.map((column) => values[column] ?? NaN)));

/** A chart's times, its lines and the edges of its band, with so many columns as one. */
export function buildSeries({ lines }: Chart, data: PageData, width: number): uPlot.AlignedData {
  const times = Array.from({ length: Math.ceil(data.columns / width) }, (_, n) => {
    const middle = (n * width + Math.min(data.columns, (n + 1) * width)) / 2;
    return (data.clock?.startS ?? 0) + middle * data.stepS;
  });
  const range = lines.find((line) => line.range)?.range;
  const edges = range
    ? [findEdge(range.max, width, Math.max), findEdge(range.min, width, Math.min)]
    : [];
  return [times, ...lines.map((line) => computeMeans(line, width)), ...edges];
}

/** What the charts of a page share. */
export interface Stage {
  data: PageData;
  area: HTMLElement;
  width: number;
  getPin: () => number | undefined;
  toggle: (label: string, show: boolean) => void;
}

const HEIGHT = 150;
const COLORS = 8;
const FONT = '11px system-ui, sans-serif';
/** Steps of the time axis, in seconds. */
const STEPS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30]
  .concat([1, 2, 5, 10, 15, 30].map((minutes) => 60 * minutes))
  .concat([1, 2, 3, 6, 12, 24, 48, 168, 720, 8760].map((hours) => 3600 * hours));
const DAY_S = 86_400;

const style = (name: string) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
const getColor = ({ color }: Line) => style(`line-${color % COLORS}`);

const spansDays = ({ stepS, columns }: PageData) => stepS * columns > DAY_S;

/** The time of day, or else the time since the start, as finely as a step of the axis needs. */
export function timeText(data: PageData, timeS: number, stepS = data.stepS): string {
  const { clock } = data;
  const time = new Date(Math.round(timeS * 10) * 100);
  const text = time.toLocaleString('en-GB', {
    timeZone: clock?.zone ?? 'UTC',
    ...(clock && spansDays(data) && { month: 'short', day: 'numeric' }),
    hour: '2-digit',
    minute: '2-digit',
    ...((stepS < 60 || !clock) && { second: '2-digit' }),
    ...(stepS < 1 && { fractionalSecondDigits: 1 }),
  });
  if (clock) return text;
  return timeS >= DAY_S ? `${Math.floor(timeS / DAY_S)}d ${text}` : text.replace(/^(00:)?0?/, '');
}

function shade(plot: uPlot, { clock, shades, marks }: PageData): void {
  const { ctx, bbox } = plot;
  const locate = (offsetS: number) => plot.valToPos((clock?.startS ?? 0) + offsetS, 'x', true);
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
  ctx.clip();
  ctx.beginPath();
  for (const { fromS, toS } of shades)
    ctx.rect(locate(fromS), bbox.top, Math.max(1, locate(toS) - locate(fromS)), bbox.height);
  ctx.fillStyle = style('shade');
  ctx.fill();
  ctx.fillStyle = style('faint');
  ctx.font = `${11 * devicePixelRatio}px system-ui`;
  [ctx.textAlign, ctx.textBaseline] = ['left', 'bottom'];
  const padding = 3 * devicePixelRatio;
  for (const { fromS, toS, name } of marks) {
    const left = Math.max(bbox.left, locate(fromS));
    if (locate(toS) <= left) continue;
    ctx.fillRect(left, bbox.top, 1, bbox.height);
    if (ctx.measureText(name).width + 2 * padding < locate(toS) - left)
      ctx.fillText(name, left + padding, bbox.top + bbox.height - padding);
  }
  ctx.restore();
}

/** On the canvas, so that it is printed too. */
function markPin(plot: uPlot, timeS: number | undefined): void {
  const { ctx, bbox } = plot;
  const x = plot.valToPos(timeS ?? NaN, 'x', true);
  if (!(x >= bbox.left && x <= bbox.left + bbox.width)) return;
  ctx.save();
  ctx.fillStyle = style('ink');
  ctx.fillRect(Math.round(x), bbox.top, devicePixelRatio, bbox.height);
  ctx.restore();
}

const ignore = () => null;

/** An empty chart. A zoom gives it its data. */
export function drawChart({ title, unit, top, lines }: Chart, stage: Stage): uPlot {
  const { data, area, width, getPin, toggle } = stage;
  const axis = {
    stroke: style('faint'),
    font: FONT,
    grid: { stroke: style('rule'), width: 1 },
    ticks: { show: false },
  };
  const banded = lines.find(({ range }) => range);
  const edges = banded?.range ? [banded.range.max, banded.range.min] : [];
  const options: uPlot.Options = {
    title: !unit || title.includes(unit) ? title : `${title} (${unit})`,
    width,
    height: HEIGHT,
    padding: [8, 24, 0, 0],
    cursor: {
      y: false,
      // These know only a mouse. pointer.ts takes their place.
      bind: {
        mousedown: ignore,
        mousemove: ignore,
        mouseleave: ignore,
        dblclick: ignore,
      },
    },
    scales: {
      x: { time: false },
      y: { range: (_, __, max) => [0, top ?? (1.05 * max || 1)] },
    },
    axes: [
      {
        ...axis,
        size: 26,
        space: spansDays(data) ? 120 : 70,
        incrs: STEPS,
        values: (_, splits, __, ___, stepS) => splits.map((at) => timeText(data, at, stepS)),
      },
      { ...axis, size: 48, space: 24 },
    ],
    series: [
      {
        label: 'at',
        value: (_, at: number | null) => (at === null ? '' : timeText(data, at)),
      },
      ...lines.map((line): uPlot.Series => ({
        label: line.label,
        stroke: getColor(line),
        width: lines.length > 2 ? 1 : 1.5,
        points: { show: data.columns < 3 },
        value: (_, value: number | null, __, index: number | null) =>
          index === null ? '' : (value?.toFixed(value < 1000 ? 1 : 0) ?? 'unknown'),
      })),
      ...edges.map(() => ({ class: 'edge', width: 0, points: { show: false } })),
    ],
    bands: banded ? [{ series: [lines.length + 1, lines.length + 2], fill: style('band') }] : [],
    hooks: {
      drawClear: [
        (plot) => {
          shade(plot, data);
        },
      ],
      draw: [
        (plot) => {
          markPin(plot, getPin());
        },
      ],
      setSeries: [
        (_, at, { show }) => {
          const line = lines[(at ?? 0) - 1];
          if (line && show !== undefined) toggle(line.label, show);
        },
      ],
    },
  };
  return new uPlot(options, [[]], area);
}
