import { setImmediate as painted } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { createElement } from 'react';
import { onTestFinished, vi } from 'vitest';
import { Screen } from '../../src/ui/screen.tsx';
import { Store } from '../../src/ui/state/store.ts';
import { initialUiState } from '../../src/ui/state/ui-state.ts';
import { mounted } from './render.ts';

/** The screen on some hosts, with no terminal. Effects are listed, and not performed. */
export function openScreen(hosts, { width = 120, height = 50, flags = {}, saved = {} } = {}) {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const effects = [];
  const feed = { hosts, isPaused: false, pace: '', canSignal: true };
  const ui = initialUiState(flags, saved, feed, []);
  const store = new Store({ feed, ui, size: { width, height } }, (effect) => effects.push(effect));
  const { screen, unmount } = mounted(createElement(Screen), width, store);
  onTestFinished(() => {
    unmount();
    vi.useRealTimers();
  });
  const press = (...keys) => keys.forEach((key) => store.dispatch({ type: 'key', key }));

  /** The text on the screen after some keys, and time for the user to look. */
  async function look(...keys) {
    press(...keys);
    await painted();
    vi.advanceTimersByTime(1000);
    await painted();
    // Ink trims a line, unless it ends in a style.
    const lines = stripVTControlCharacters(screen()).split('\n');
    return lines.map((line) => line.padEnd(width)).join('\n');
  }

  /** Uses the mouse where a text first appears, or some columns right of that. */
  async function point(text: string, button = 'left', right = 0) {
    const lines = (await look()).split('\n');
    const y = lines.findIndex((line) => line.includes(text));
    if (y < 0) throw new Error(`no ${text} on this screen:\n${lines.join('\n')}`);
    store.dispatch({
      type: 'mouse',
      action: 'press',
      button,
      x: lines[y].indexOf(text) + right,
      y,
    });
    return look();
  }

  return { ...store, feed, effects, press, look, point, ui: () => store.getState().ui };
}
