// Runs in the browser: draws a report's charts, and ties the page's buttons and rows to them.
import 'uplot/dist/uPlot.min.css';
import './page.css';
import './narrow.css';
import './print.css';
import type { PageData } from './data.ts';
import { bindKeys, makeClickable } from './keys.ts';
import { bindPointer } from './pointer.ts';
import { View } from './view.ts';

/** An interval that is zoomed to has this share of its length around it, and at least so many columns. */
const AROUND = { share: 0.25, columns: 20 };
/** The paper's width is not known until after the charts are drawn. print.css scales them to it. */
const PRINT_WIDTH = 800;

const byId = (id: string) => document.getElementById(id) as HTMLElement;
const area = byId('charts');
const data = JSON.parse(byId('data').textContent) as PageData;
let isPrinting = false;

const view = new View(data, () => {
  for (const id of ['zoom-out', 'whole']) byId(id).toggleAttribute('disabled', !view.isZoomed);
  byId('unpin').hidden = view.pinnedS === undefined;
  byId('unpin').textContent = `Unpin ${view.pinnedText ?? ''}`;
});

/** A canvas does not follow the style sheet, so a change of colours draws it anew. */
function draw(): void {
  document.documentElement.classList.toggle('printing', isPrinting);
  view.draw(area, isPrinting ? PRINT_WIDTH : area.clientWidth);
  for (const plot of view.plots) {
    bindPointer(plot, view);
    bindKeys(plot, view);
  }
  // A name hides its line in every chart, so the keyboard stops at it only once.
  const names = [...area.querySelectorAll<HTMLElement>('.u-series:not(:first-child, .edge) th')];
  new Map(names.reverse().map((name) => [name.textContent, name])).forEach(makeClickable);
}

draw();
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', draw);
for (const name of ['beforeprint', 'afterprint'])
  addEventListener(name, () => {
    isPrinting = name === 'beforeprint';
    draw();
  });
new ResizeObserver(() => {
  if (!isPrinting && view.plots[0]?.width !== area.clientWidth) view.resize(area.clientWidth);
}).observe(area);

/** Shows one job's card, or none. */
function showJob(id?: string): void {
  document.querySelectorAll<HTMLElement>('.job').forEach((card) => (card.hidden = card.id !== id));
}

byId('zoom-in').addEventListener('click', () => {
  view.scale(0.5);
});
byId('zoom-out').addEventListener('click', () => {
  view.scale(2);
});
byId('unpin').addEventListener('click', () => {
  view.pin(undefined);
});
byId('whole').addEventListener('click', () => {
  showJob();
  view.zoom(view.whole);
});

document.querySelectorAll<HTMLElement>('[data-from]').forEach((row) => {
  const [fromS, lengthS] = [view.whole.min + Number(row.dataset.from), Number(row.dataset.length)];
  const { shows } = row.dataset;
  // A job's neighbours would only distract.
  const marginS = shows
    ? data.stepS
    : Math.max(AROUND.share * lengthS, AROUND.columns * data.stepS);
  makeClickable(row);
  row.addEventListener('click', () => {
    showJob(shows);
    view.pin(undefined);
    view.zoom({ min: fromS - marginS, max: fromS + lengthS + marginS });
    area.closest('section')?.scrollIntoView();
    view.plots[0]?.over.focus({ preventScroll: true });
  });
});
