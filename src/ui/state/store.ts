import type { FeedState } from '../feeds/feed.ts';
import type { Size } from '../layout.ts';
import type { Input, Mouse } from '../terminal/input.ts';
import { inputsOfBurst, paste, press } from './press.ts';
import type { Change, Effect, Mode, State } from './ui-state.ts';
import { buildViewModel } from './view-model.ts';

export type Action =
  | Exclude<Input, { type: 'burst' | 'mouse' }>
  /** What a click or the wheel does where it fell. */
  | { type: 'point'; change: Change }
  | { type: 'feed'; feed: FeedState }
  | { type: 'resize'; size: Size }
  | { type: 'notice'; message: string }
  /** The question that this mode asks has been on the screen. */
  | { type: 'seen'; mode: Mode };

function changed(state: State, { effect, ...change }: Change): [State, Effect?] {
  return [{ ...state, ui: { ...state.ui, ...change } }, effect];
}

const withSeen = (mode: Mode, isSeen: boolean): Change =>
  mode.kind === 'signal' ? { mode: { ...mode, isSeen } } : {};

/** The state after an action, and anything to be done about it. It does nothing itself. */
export function reduce(state: State, action: Action): [State, Effect?] {
  const { mode } = state.ui;
  switch (action.type) {
    case 'feed':
      return [{ ...state, feed: action.feed }];
    case 'resize':
      return changed({ ...state, size: action.size }, withSeen(mode, false));
    case 'background':
      return [{ ...state, background: action.rgb }];
    case 'seen':
      return action.mode === mode ? changed(state, withSeen(mode, true)) : [state];
    case 'notice':
      return changed(state, { message: action.message });
    case 'paste':
      return changed(state, paste(action.text, buildViewModel(state)));
    case 'key': {
      const [cleared] = changed(state, { message: undefined });
      return changed(cleared, press(action.key, buildViewModel(cleared)));
    }
    case 'point':
      return mode.kind === 'signal'
        ? [state]
        : changed(state, { message: undefined, ...action.change });
  }
}

/** Holds the state, which changes only by the reducer. */
export class Store {
  readonly #listeners = new Set<() => void>();
  /** Each says what the mouse does over its part of the screen, and nothing elsewhere. */
  readonly mouseHandlers = new Set<(mouse: Mouse) => Change | undefined>();
  readonly #perform: (effect: Effect) => void;
  #state: State;

  constructor(state: State, perform: (effect: Effect) => void = () => undefined) {
    this.#state = state;
    this.#perform = perform;
  }

  readonly getState = (): State => this.#state;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  readonly dispatch = (action: Action | Input): void => {
    if (action.type === 'burst') {
      inputsOfBurst(action.text, this.#state.ui.mode).forEach(this.dispatch);
      return;
    }
    if (action.type === 'mouse') {
      const change = [...this.mouseHandlers].map((handle) => handle(action)).find(Boolean);
      if (change) this.dispatch({ type: 'point', change });
      return;
    }
    const [state, effect] = reduce(this.#state, action);
    this.#state = state;
    if (effect) this.#perform(effect);
    for (const listener of this.#listeners) listener();
  };
}
