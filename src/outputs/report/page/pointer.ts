import type uPlot from 'uplot';
import type { View } from './view.ts';

/** A press that moves by fewer pixels than this is a click or a tap. */
const MIN_DRAG = 6;

/** For a mouse, a pen and fingers alike: a click pins, a drag zooms, and so does a pinch. */
export function bindPointer(plot: uPlot, view: View): void {
  const { over } = plot;
  /** Each pointer that is down: where it began, in pixels and in time, and where it is. */
  const presses = new Map<number, { fromX: number; fromS: number; x: number }>();
  let isPinch = false;

  const locate = ({ clientX }: PointerEvent) =>
    Math.max(0, Math.min(over.clientWidth, clientX - over.getBoundingClientRect().left));
  const select = (a: number, b: number) => {
    const [left, width] = [Math.min(a, b), Math.abs(a - b)];
    plot.setSelect({ left, width, top: 0, height: over.clientHeight }, false);
  };

  over.addEventListener('pointerdown', (event) => {
    if (event.button !== 0) return;
    const x = locate(event);
    over.setPointerCapture(event.pointerId);
    presses.set(event.pointerId, { fromX: x, fromS: plot.posToVal(x, 'x'), x });
    isPinch = presses.size > 1;
    select(0, 0);
  });

  over.addEventListener('pointermove', (event) => {
    const [press, x] = [presses.get(event.pointerId), locate(event)];
    if (press) press.x = x;
    const [a, b] = presses.values();
    if (a && b) {
      // Each finger keeps the moment that it came down on.
      const pixelS = (b.fromS - a.fromS) / (b.x - a.x);
      const min = a.fromS - a.x * pixelS;
      if (pixelS > 0 && pixelS < Infinity) view.zoom({ min, max: min + over.clientWidth * pixelS });
    } else if (!isPinch) {
      if (press) select(press.fromX, x);
      view.hover(plot.posToVal(x, 'x'));
    }
  });

  over.addEventListener('pointerup', (event) => {
    const press = presses.get(event.pointerId);
    if (!press || isPinch) return;
    const x = locate(event);
    const timeS = plot.posToVal(x, 'x');
    if (Math.abs(x - press.fromX) < MIN_DRAG) view.pin(timeS);
    else view.zoom({ min: Math.min(press.fromS, timeS), max: Math.max(press.fromS, timeS) });
  });

  // This follows a release, and also a touch that turns into scrolling.
  over.addEventListener('lostpointercapture', ({ pointerId }) => {
    presses.delete(pointerId);
    isPinch &&= presses.size > 0;
    select(0, 0);
  });
  over.addEventListener('pointerleave', () => {
    view.hover(undefined);
  });
  over.addEventListener('dblclick', () => {
    view.pin(undefined);
    view.zoom(view.whole);
  });
}
