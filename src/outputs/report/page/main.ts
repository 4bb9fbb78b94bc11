// Runs in the browser: draws a report's charts, and zooms them together.
import 'uplot/dist/uPlot.min.css';
import './page.css';
import type uPlot from 'uplot';
import type { Chart, PageData } from './data.ts';
import { buildSeries, drawChart, type Stage } from './plot.ts';

/** An interval that is zoomed to has this share of its length around it, and at least so many columns. */
const AROUND = { share: 0.25, columns: 20 };

/** Narrower columns are merged. Many lines get wider ones, or their noise would be one blot. */
const minPixels = ({ lines }: Chart) => (lines.length > 2 ? 2.5 : 0.5);

const byId = (id: string) => document.getElementById(id) as HTMLElement;
const [area, wholeButton] = [byId('charts'), byId('whole')];
const data = JSON.parse(byId('data').textContent) as PageData;

const startS = data.clock?.startS ?? 0;
const whole = { min: startS, max: startS + data.stepS * data.columns };
let shown = whole;
let plots: uPlot[] = [];

function zoom(min: number, max: number): void {
  shown = { min: Math.max(min, whole.min), max: Math.min(max, whole.max) };
  const columns = (shown.max - shown.min) / data.stepS;
  data.charts.forEach((chart, n) => {
    const width = Math.ceil((columns * minPixels(chart)) / (area.clientWidth || 1));
    plots[n]?.setData(buildSeries(chart, data, width), false);
    plots[n]?.setScale('x', shown);
  });
  wholeButton.toggleAttribute('disabled', shown.min === whole.min && shown.max === whole.max);
}

/** The same GPU or run is shown or hidden in every chart. */
function toggle(label: string, show: boolean): void {
  for (const plot of plots) {
    const at = plot.series.findIndex((series) => series.label === label && series.show !== show);
    if (at > 0) plot.setSeries(at, { show });
  }
}

/** A canvas does not follow the style sheet, so a change of colours draws it anew. */
function draw(): void {
  for (const plot of plots) plot.destroy();
  const stage: Stage = { data, area, zoom, toggle };
  plots = data.charts.map((chart) => drawChart(chart, stage));
  zoom(shown.min, shown.max);
}

draw();
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', draw);
new ResizeObserver(() => {
  for (const plot of plots) plot.setSize({ width: area.clientWidth, height: plot.height });
}).observe(area);

/** Shows one job's card, or none. */
function showJob(id?: string): void {
  document.querySelectorAll<HTMLElement>('.job').forEach((card) => (card.hidden = card.id !== id));
}

wholeButton.addEventListener('click', () => {
  showJob();
  zoom(-Infinity, Infinity);
});

document.querySelectorAll<HTMLElement>('[data-from]').forEach((row) => {
  const [fromS, lengthS] = [startS + Number(row.dataset.from), Number(row.dataset.length)];
  const { shows } = row.dataset;
  // A job's neighbours would only distract.
  const marginS = shows
    ? data.stepS
    : Math.max(AROUND.share * lengthS, AROUND.columns * data.stepS);
  row.addEventListener('click', () => {
    showJob(shows);
    zoom(fromS - marginS, fromS + lengthS + marginS);
    area.parentElement?.scrollIntoView();
  });
  row.addEventListener('keydown', ({ key }) => {
    if (key === 'Enter') row.click();
  });
});
