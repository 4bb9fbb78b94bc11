import { EventEmitter } from 'node:events';
import { render } from 'ink';
import { createElement } from 'react';
import { App } from '../../src/ui/app.tsx';
import { press } from '../../src/ui/state/press.ts';
import { sceneOf } from '../../src/ui/state/scene.ts';
import { FIRST_VIEW } from '../../src/ui/state/view.ts';

const nothing = () => undefined;
const feed = { togglePause: nothing, step: nothing, jump: nothing, changePace: nothing };

/** The screen after some keys, as Ink hands it to the terminal. */
export function renderScreen({ state, keys, size, theme }): string {
  const controls = { feed, quit: nothing, saveMetrics: nothing, signal: () => 'Sent.' };
  const view = keys.reduce(
    (before, key) => press(key, sceneOf(state, before), controls),
    FIRST_VIEW,
  );
  let screen = '';
  const stdout = Object.assign(new EventEmitter(), {
    columns: size.width,
    write: (text: string, done?: () => void) => {
      screen ||= text;
      done?.();
    },
  });
  const ink = render(createElement(App, { scene: sceneOf(state, view), size, theme }), {
    stdout,
    debug: true,
    patchConsole: false,
  });
  const first = screen;
  ink.unmount();
  // Ink draws an error that a component throws.
  if (first.includes('ERROR')) throw new Error(first);
  return first;
}
