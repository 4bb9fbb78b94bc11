import { footerLines, showsQuestion } from './footer.ts';
import { headerLines } from './header.ts';
import { layOut, type Area, type Layout } from './layout.ts';
import { answerLines } from './panels/answer/lines.ts';
import { meterLines } from './panels/meters/lines.ts';
import type { ViewModel } from './state/view-model.ts';

/** The GPUs panel needs this many lines to show one GPU, and has the first claim on them. */
const MIN_BODY_LINES = 3;

/** The lines above and below the panels, and the area between them. */
export function buildChrome(model: ViewModel) {
  const { width, height } = model.size;
  // On a tiny terminal the title goes first, then the keys, and last what says that this is not the present.
  const spare = Math.max(height - MIN_BODY_LINES, height < 2 ? 1 : 0);
  const all = headerLines(model, width);
  const [title, banners] = model.feed.banner ? [[], all] : [all.slice(0, 1), all.slice(1)];
  const kept = banners.slice(0, Math.max(1, spare));
  const footer = footerLines(model, width).slice(0, Math.max(0, spare - kept.length));
  const header = spare > kept.length + footer.length ? [...title, ...kept] : kept;
  const body: Area = {
    x: 0,
    y: header.length,
    width,
    height: height - header.length - footer.length,
    isFocused: true,
  };
  return { header, body, footer, hasQuestion: showsQuestion(model, footer.length) };
}

/** Where each panel goes. */
export function placePanels(model: ViewModel, body: Area): Layout {
  const { fleet, targets, notes, jobs, metrics, subject, ui } = model;
  const content = {
    top: fleet ? ('hosts' as const) : ('gpus' as const),
    topLines: 1 + (fleet ? fleet.hosts.rows.length : targets.rows.length + notes.length),
    answerLines: answerLines(model).length,
    jobLines: 1 + jobs.rows.length,
    meterLines: subject ? meterLines(subject, ui.precision).length : 0,
    metrics: subject ? metrics.length : 0,
    compared: ui.compared ? model.peers.length : 0,
  };
  return layOut(body, content, ui.focus, ui.isZoomed);
}
