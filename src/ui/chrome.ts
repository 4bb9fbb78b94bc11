import { footerLines, showsQuestion } from './footer.ts';
import { headerLines } from './header.ts';
import { isRoomy, layOut, layOutFleet, type Area, type Layout } from './layout.ts';
import type { TargetRow } from './panels/gpus/rows.ts';
import type { ViewModel } from './state/view-model.ts';

/** The GPUs panel needs this many lines to show one GPU, and has the first claim on them. */
const MIN_BODY_LINES = 3;

/** The lines above and below the panels, and the area between them. */
export function buildChrome(model: ViewModel) {
  const { width, height } = model.size;
  // On a tiny terminal the title goes first, then the keys, and a banner last.
  const spare = Math.max(height - MIN_BODY_LINES, height < 2 ? 1 : 0);
  const [title, ...banners] = headerLines(model, width);
  const kept = banners.slice(0, Math.max(1, spare));
  const footer = footerLines(model, width).slice(0, Math.max(0, spare - kept.length));
  const header = spare > kept.length + footer.length ? [title, ...kept] : kept;
  const body: Area = {
    x: 0,
    y: header.length,
    width,
    height: height - header.length - footer.length,
    isBoxed: isRoomy(model.size),
    isFocused: true,
  };
  return { header, body, footer, hasQuestion: showsQuestion(model, footer.length) };
}

/** With more than this, only the chosen GPU's slices are listed at once. */
const MAX_SLICE_LINES = 8;

const MAX_PROCESS_LINES = 8;

/** Room is kept for a process on each such GPU, so that nothing moves as they come and go. */
const hasBeenUsed = ({ timeline, target }: TargetRow) =>
  timeline.getTrack(target)?.processes.isEmpty === false;

/** Where each panel goes. */
export function placePanels(model: ViewModel, body: Area): Layout {
  const { gpus, slices, notes, metrics, panels, ui, feed } = model;
  if (model.fleet)
    return layOutFleet(
      body,
      1 + feed.hosts.length,
      ui.focus === 'jobs' ? 'jobs' : 'hosts',
      ui.isZoomed,
    );
  const content = {
    deviceLines: 1 + Math.max(1, gpus.rows.length) + notes.length,
    slices: Math.min(
      slices.rows.length,
      Math.max(MAX_SLICE_LINES - 1, Math.floor(body.height / 4)),
    ),
    metrics: metrics.length,
    processes: Math.min(gpus.rows.filter(hasBeenUsed).length, MAX_PROCESS_LINES),
    hasGpm: model.hasGpm,
  };
  return layOut(body, content, panels.includes(ui.focus) ? ui.focus : 'gpus', ui.isZoomed);
}
