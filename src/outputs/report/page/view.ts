import type uPlot from 'uplot';
import type { Chart, PageData } from './data.ts';
import { buildSeries, drawChart, timeText } from './plot.ts';

/** In seconds, on the charts' axis. */
export interface Range {
  min: number;
  max: number;
}

const MIN_COLUMNS = 4;

/** Narrower columns are merged. Many lines get wider ones, or their noise would be one blot. */
const minPixels = ({ lines }: Chart) => (lines.length > 2 ? 2.5 : 0.5);

/** What all charts show together: a range of time, the moment that is read, and which lines. */
export class View {
  readonly data: PageData;
  readonly whole: Range;
  shown: Range;
  /** The moment that every legend reads, wherever the pointer goes. */
  pinnedS: number | undefined;
  plots: uPlot[] = [];
  readonly #hidden = new Set<string>();
  readonly #onChange: () => void;

  constructor(data: PageData, onChange: () => void) {
    const startS = data.clock?.startS ?? 0;
    this.data = data;
    this.whole = this.shown = { min: startS, max: startS + data.stepS * data.columns };
    this.#onChange = onChange;
  }

  get isZoomed(): boolean {
    return this.shown.min > this.whole.min || this.shown.max < this.whole.max;
  }

  get pinnedText(): string | undefined {
    return this.pinnedS === undefined ? undefined : timeText(this.data, this.pinnedS);
  }

  draw(area: HTMLElement, width: number): void {
    for (const plot of this.plots) plot.destroy();
    this.plots = this.data.charts.map((chart) =>
      drawChart(chart, {
        data: this.data,
        area,
        width,
        getPin: () => this.pinnedS,
        toggle: this.#toggle.bind(this),
      }),
    );
    for (const label of this.#hidden) this.#toggle(label, false);
    this.zoom(this.shown);
  }

  resize(width: number): void {
    for (const plot of this.plots) plot.setSize({ width, height: plot.height });
    this.zoom(this.shown);
  }

  /** A range that reaches past an end is moved back, and keeps its length. */
  zoom({ min, max }: Range): void {
    const { data, whole } = this;
    const length = Math.max(max - min, MIN_COLUMNS * data.stepS);
    const from = Math.max(whole.min, Math.min(min, whole.max - length));
    this.shown = { min: from, max: Math.min(whole.max, from + length) };
    const columns = (this.shown.max - this.shown.min) / data.stepS;
    data.charts.forEach((chart, n) => {
      const plot = this.plots[n];
      // A batch is drawn at once, which printing needs.
      plot?.batch(() => {
        const merged = Math.ceil((columns * minPixels(chart)) / (plot.width || 1));
        plot.setData(buildSeries(chart, data, merged), false);
        plot.setScale('x', this.shown);
      });
    });
    this.hover(undefined);
    this.#onChange();
  }

  /** A factor below 1 zooms in. The pinned moment, or else the middle, keeps its place. */
  scale(factor: number): void {
    const { min, max } = this.shown;
    if (factor < 1 && max - min < (MIN_COLUMNS + 0.5) * this.data.stepS) return;
    const { pinnedS = NaN } = this;
    const at = pinnedS >= min && pinnedS <= max ? pinnedS : (min + max) / 2;
    this.zoom({ min: at - factor * (at - min), max: at + factor * (max - at) });
  }

  /** A moment outside the range brings the range along. */
  pin(timeS: number | undefined): void {
    const { min, max } = this.shown;
    this.pinnedS = timeS;
    const isOutside = timeS !== undefined && (timeS < min || timeS > max);
    const shift = isOutside ? timeS - (min + max) / 2 : 0;
    this.zoom({ min: min + shift, max: max + shift });
  }

  hover(timeS: number | undefined): void {
    const at = this.pinnedS ?? timeS ?? NaN;
    const isShown = at >= this.shown.min && at <= this.shown.max;
    for (const plot of this.plots)
      plot.setCursor({ left: isShown ? plot.valToPos(at, 'x') : -10, top: 0 });
  }

  #toggle(label: string, show: boolean): void {
    this.#hidden[show ? 'delete' : 'add'](label);
    for (const plot of this.plots) {
      const at = plot.series.findIndex((series) => series.label === label && series.show !== show);
      if (at > 0) plot.setSeries(at, { show });
    }
  }
}
