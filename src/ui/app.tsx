import { render, type Instance } from 'ink';
import { use, useEffect, useMemo, useSyncExternalStore, type ReactNode } from 'react';
import { findMetrics } from '../model/metrics.ts';
import type { Feed } from './feeds/feed.ts';
import { Screen } from './screen.tsx';
import { StoreContext, useStore } from './state/hooks.ts';
import type { Store } from './state/store.ts';
import type { Canvas } from './terminal/canvas.ts';
import type { Terminal } from './terminal/terminal.ts';
import type { Theme } from './text/theme.ts';
import { ThemeContext } from './widgets/panel.tsx';

/** Frames from many hosts, or from a fast replay, share a repaint. */
const MIN_FRAME_GAP_MS = 100;

/** Hands the store the feed's frames and notices. */
export function useFeed(feed: Feed): void {
  const { dispatch } = useStore();
  useEffect(() => {
    let pending: NodeJS.Timeout | undefined;
    let takenMs = 0;
    const take = () => {
      [pending, takenMs] = [undefined, performance.now()];
      dispatch({ type: 'feed', feed: feed.state });
    };
    const takeSoon = () => {
      pending ??= setTimeout(take, Math.max(0, takenMs + MIN_FRAME_GAP_MS - performance.now()));
    };
    const notify = (message: string) => {
      dispatch({ type: 'notice', message });
    };
    feed.on('change', takeSoon).on('notice', notify);
    return () => {
      clearTimeout(pending);
      feed.off('change', takeSoon).off('notice', notify);
    };
  }, [feed, dispatch]);
}

/** Tells the feed what is on screen, since some sensors, and a host's detail, are expensive. */
export function useAttention(feed: Feed): void {
  const { subscribe, getState } = useStore();
  const metrics = useSyncExternalStore(subscribe, () => getState().ui.metrics);
  const charts = useSyncExternalStore(subscribe, () => getState().ui.charts);
  useEffect(() => {
    feed.want?.(findMetrics([...metrics, ...charts]));
  }, [feed, metrics, charts]);
  const openHost = useSyncExternalStore(subscribe, () => getState().ui.openHost);
  useEffect(() => {
    feed.watch?.(openHost);
  }, [feed, openHost]);
}

/** Hands the store each key, paste and mouse report. */
export function useKeys(terminal: Terminal): void {
  const { dispatch } = useStore();
  useEffect(() => {
    terminal.on('input', dispatch);
    return () => void terminal.off('input', dispatch);
  }, [terminal, dispatch]);
}

/** Keeps the store's size that of the terminal. */
export function useResize(terminal: Terminal): void {
  const { dispatch } = useStore();
  useEffect(() => {
    const resize = () => {
      dispatch({ type: 'resize', size: terminal.size });
    };
    terminal.on('redraw', resize);
    return () => void terminal.off('redraw', resize);
  }, [terminal, dispatch]);
}

/** The theme, with the terminal's background once that is known. */
export function useTheme(): Theme {
  const [theme, { subscribe, getState }] = [use(ThemeContext), useStore()];
  const background = useSyncExternalStore(subscribe, () => getState().background);
  return useMemo(() => ({ ...theme, background }), [theme, background]);
}

/** The screen, joined to a feed and a terminal. */
export function App({ feed, terminal }: { feed: Feed; terminal: Terminal }) {
  useFeed(feed);
  useAttention(feed);
  useKeys(terminal);
  useResize(terminal);
  return (
    <ThemeContext value={useTheme()}>
      <Screen />
    </ThemeContext>
  );
}

/** Draws an element on a canvas, and again whenever the store changes. */
export function mount(element: ReactNode, store: Store, theme: Theme, canvas: Canvas): Instance {
  const stdout = canvas as unknown as NodeJS.WriteStream;
  return render(
    <StoreContext value={store}>
      <ThemeContext value={theme}>{element}</ThemeContext>
    </StoreContext>,
    // In debug mode Ink writes each whole screen at once, and leaves the terminal to us.
    { stdout, debug: true, patchConsole: false, isScreenReaderEnabled: false },
  );
}
