import { EventEmitter } from 'node:events';
import { Box, Text } from 'ink';
import { createElement } from 'react';
import { mount } from '../../src/ui/app.tsx';
import { Screen } from '../../src/ui/screen.tsx';
import { Store } from '../../src/ui/state/store.ts';
import { DEFAULT_UI_STATE } from '../../src/ui/state/ui-state.ts';
import { hostWith } from './frames.ts';

/** Mounts an element, and keeps the latest screen that Ink hands to the terminal. */
export function mounted(element, columns: number, store?: Store, theme = {}) {
  let screen = '';
  const write = (text: string) => (screen = text);
  const ink = mount(element, store, theme, Object.assign(new EventEmitter(), { columns, write }));
  return { screen: () => screen, unmount: () => ink.unmount() };
}

function drawOnce(...args: Parameters<typeof mounted>): string {
  const { screen, unmount } = mounted(...args);
  const first = screen();
  unmount();
  // Ink draws an error that a component throws.
  if (first.includes(' ERROR ')) throw new Error(first);
  return first;
}

const elementOf = ({ props, text, children }) =>
  children
    ? createElement(Box, props, ...children.map(elementOf))
    : createElement(Text, props, text);

/** A tree of boxes and texts, as plain data. */
export function renderTree(tree): string {
  return drawOnce(elementOf(tree), tree.props.width);
}

/** The screen after some keys. Hosts come as frames, since a bundle of this has its own metrics. */
export function renderScreen({ state, keys, size, theme }): string {
  const hosts = state.hosts.map(({ name, frames, trouble }) => ({
    ...hostWith(frames, name),
    trouble,
  }));
  const store = new Store({ feed: { ...state, hosts }, ui: DEFAULT_UI_STATE, size });
  for (const key of keys) store.dispatch({ type: 'key', key });
  return drawOnce(createElement(Screen), size.width, store, theme);
}
