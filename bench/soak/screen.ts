// The monitor without its terminal and its limit on repaints: it draws every frame, at once.
import { createElement } from 'react';
import { sumBy } from '../../src/base/numbers.ts';
import { tuneForScreen } from '../../src/os/v8-tuning.ts';
import { Sampler } from '../../src/sources/live/sampler.ts';
import { mount } from '../../src/ui/app.tsx';
import { LiveFeed } from '../../src/ui/feeds/live-feed.ts';
import { Screen } from '../../src/ui/screen.tsx';
import { Store } from '../../src/ui/state/store.ts';
import { DEFAULT_UI_STATE } from '../../src/ui/state/ui-state.ts';
import { Canvas } from '../../src/ui/terminal/canvas.ts';
import { noteMemory } from './memory.ts';
import { readPlan } from './plan.ts';

const size = { width: 100, height: 32 };
const theme = { hasColour: true, isAscii: false };
const { frames, intervalMs, framesPerReading, memoryFiles, pollerEnv } = readPlan();
Object.assign(process.env, pollerEnv);
tuneForScreen();

let repaints = 0;
const canvas = new Canvas(() => repaints++);
canvas.reset(size);
const feed = new LiveFeed(new Map([['', new Sampler({ intervalMs })]]), intervalMs);
const store = new Store({ feed: feed.state, ui: DEFAULT_UI_STATE, size });
const ink = mount(createElement(Screen), store, theme, canvas);
// Ink catches what a component throws, and would leave the soak with nothing to draw.
void ink.waitUntilExit();

feed.on('change', () => {
  const { hosts } = feed.state;
  const frame = hosts[0]?.frame;
  if (!frame || hosts[0]?.trouble) return;
  if (frame.sequence > frames) {
    if (frame.devices.every(({ status }) => status === 'lost')) process.exit();
    return;
  }
  store.dispatch({ type: 'feed', feed: feed.state });
  if (frame.sequence > 0 && frame.sequence % framesPerReading === 0) {
    const bucketBytes = sumBy(hosts[0]?.timeline.tracks ?? [], ({ bytes }) => bytes);
    noteMemory(memoryFiles.screen, bucketBytes);
  }
  if (frame.sequence === frames) setImmediate(() => process.send?.(repaints));
});
process.on('disconnect', () => process.exit(1));
await feed.start();
// Until then it keeps every frame, to put them after the stored ones.
await feed.addPast();
