import { createElement } from 'react';
import type { Recording } from '../sources/recording/recording.ts';
import { App, mount } from './app.tsx';
import { savedChoices } from './config.ts';
import type { Feed } from './feeds/feed.ts';
import { ReplayFeed, type ReplayOptions } from './feeds/replay-feed.ts';
import { perform, type SaveReport } from './perform.ts';
import { Store } from './state/store.ts';
import { initialUiState, type ScreenOptions } from './state/ui-state.ts';
import { findColours, wantsAscii } from './terminal/capabilities.ts';
import { Terminal } from './terminal/terminal.ts';

/** Shows a feed on the terminal until the user quits, or the feed fails. */
export async function show(
  feed: Feed,
  flags: ScreenOptions,
  saveReport: SaveReport,
  ...notices: (string | undefined)[]
): Promise<void> {
  const theme = { ...findColours(), isAscii: Boolean(flags.ascii) || wantsAscii() };
  const ui = initialUiState(flags, savedChoices(), feed.state, notices);
  const terminal = new Terminal({
    hasMouse: !flags['no-mouse'],
    // The 16 colours are the terminal's own, and so suit its background already.
    asksBackground: theme.hasColour && theme.depth > 4,
  });
  try {
    await new Promise<void>((quit, fail) => {
      const store = new Store({ feed: feed.state, ui, size: terminal.size }, (effect) => {
        const notify = (message: string) => {
          store.dispatch({ type: 'notice', message });
        };
        const outcome = perform(effect, { feed, quit, saveReport });
        if (typeof outcome === 'string') notify(outcome);
        else void outcome?.then(notify);
        // What a key does to the feed does not wait for the next frame's repaint.
        store.dispatch({ type: 'feed', feed: feed.state });
      });
      terminal.on('quit', quit);
      void feed.failure.then(fail);
      const ink = mount(createElement(App, { feed, terminal }), store, theme, terminal.canvas);
      ink.waitUntilExit().catch(fail);
    });
  } finally {
    feed.stop();
    terminal.giveBack();
  }
}

export async function showReplay(
  recording: Recording,
  options: ReplayOptions,
  flags: ScreenOptions,
  saveReport: SaveReport,
): Promise<void> {
  const feed = new ReplayFeed(recording, options);
  const notices = [options.fallbackReason];
  await new Promise((resolve, reject) => {
    feed.once('notice', (message) => notices.push(message)).once('error', reject);
    void feed.start().then(resolve);
  });
  await show(feed, flags, saveReport, ...notices);
}
