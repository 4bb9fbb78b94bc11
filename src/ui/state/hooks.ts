import { createContext, use, useEffect, useEffectEvent, useSyncExternalStore } from 'react';
import type { Area } from '../layout.ts';
import type { Mouse } from '../terminal/input.ts';
import type { Store } from './store.ts';
import type { Change } from './ui-state.ts';
import { buildViewModel, type ViewModel } from './view-model.ts';

export const StoreContext = createContext<Store | undefined>(undefined);

/** The store, to dispatch to. */
export function useStore(): Store {
  const store = use(StoreContext);
  if (!store) throw new Error('the screen has no store');
  return store;
}

/** What is on the screen. The component is drawn again after each action. */
export function useViewModel(): ViewModel {
  const { subscribe, getState } = useStore();
  return buildViewModel(useSyncExternalStore(subscribe, getState));
}

export interface MouseActions {
  /** From the panel's first cell under its title. The title is at a `y` of -1. */
  click?: (x: number, y: number) => Change | undefined;
  /** -1 is up. */
  wheel?: (direction: 1 | -1) => Change | undefined;
}

/** Says what a click and the wheel do over a panel. */
export function useMouse(area: Area, { click, wheel }: MouseActions): void {
  const { mouseHandlers } = useStore();
  const handle = useEffectEvent(({ action, button, x, y }: Mouse) => {
    const [left, top] = [x - area.x, y - area.y];
    const isInside = left >= 0 && left < area.width && top >= 0 && top < area.height;
    if (action !== 'press' || !isInside) return undefined;
    if (button === 'left') return click?.(left, top - 1);
    return button === 'wheel-up' ? wheel?.(-1) : button === 'wheel-down' ? wheel?.(1) : undefined;
  });
  useEffect(() => {
    const handler = (mouse: Mouse) => handle(mouse);
    mouseHandlers.add(handler);
    return () => void mouseHandlers.delete(handler);
  }, [mouseHandlers]);
}
