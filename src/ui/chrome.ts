import { footerLines, showsQuestion } from './footer.ts';
import { headerLines } from './header.ts';
import { isRoomy, layOut, layOutFleet, type Area, type Layout } from './layout.ts';
import type { TargetRow } from './panels/gpus/rows.ts';
import type { Scene } from './state/scene.ts';

/** The GPUs panel needs this many lines to show one GPU, and has the first claim on them. */
const LEAST_BODY_LINES = 3;

/** The lines above and below the panels, and the area between them. */
export function chromeOf(scene: Scene) {
  const { width, height } = scene.size;
  // On a tiny terminal the title goes first, then the keys, and a banner last.
  const spare = Math.max(height - LEAST_BODY_LINES, height < 2 ? 1 : 0);
  const [title, ...banners] = headerLines(scene, width);
  const kept = banners.slice(0, Math.max(1, spare));
  const footer = footerLines(scene, width).slice(0, Math.max(0, spare - kept.length));
  const header = spare > kept.length + footer.length ? [title, ...kept] : kept;
  const body: Area = {
    x: 0,
    y: header.length,
    width,
    height: height - header.length - footer.length,
    isBoxed: isRoomy(scene.size),
    isFocused: true,
  };
  return { header, body, footer, hasQuestion: showsQuestion(scene, footer.length) };
}

/** With more than this, only the chosen GPU's slices are listed at once. */
const MOST_SLICE_LINES = 8;

const MOST_PROCESS_LINES = 8;

/** Room is kept for a process on each such GPU, so that nothing moves as they come and go. */
const hasBeenUsed = ({ timeline, target }: TargetRow) =>
  timeline.trackOf(target)?.processes.isEmpty === false;

/** Where each panel goes. */
export function layoutOf(scene: Scene, body: Area): Layout {
  const { gpus, slices, notes, metrics, panels, view, feed } = scene;
  if (scene.fleet)
    return layOutFleet(
      body,
      1 + feed.hosts.length,
      view.focus === 'jobs' ? 'jobs' : 'hosts',
      view.isZoomed,
    );
  const content = {
    deviceLines: 1 + Math.max(1, gpus.rows.length) + notes.length,
    slices: Math.min(
      slices.rows.length,
      Math.max(MOST_SLICE_LINES - 1, Math.floor(body.height / 4)),
    ),
    metrics: metrics.length,
    processes: Math.min(gpus.rows.filter(hasBeenUsed).length, MOST_PROCESS_LINES),
    hasGpm: scene.hasGpm,
  };
  return layOut(body, content, panels.includes(view.focus) ? view.focus : 'gpus', view.isZoomed);
}
