import { errorCode, errorText } from '../base/errors.ts';
import type { RangeRequest } from '../insight/report/range.ts';
import type { Process } from '../model/frame.ts';
import { readStat } from '../os/proc.ts';
import { keepChoices } from './config.ts';
import type { Feed } from './feeds/feed.ts';
import type { Effect } from './state/ui-state.ts';

/** Signals a local process, if its PID still names the one that was seen. Says why if not. */
function send({ pid, startTicks }: Process, signal: NodeJS.Signals): string | undefined {
  if (pid <= 0 || readStat(pid)?.startTicks !== startTicks) {
    return `Process ${pid} has ended; nothing was sent.`;
  }
  try {
    process.kill(pid, signal);
    return undefined;
  } catch (error) {
    const cause = errorCode(error) === 'EPERM' ? 'it belongs to another user' : errorText(error);
    return `Could not signal ${pid}: ${cause}.`;
  }
}

/** Says what happened. */
export function signalProcesses(processes: readonly Process[], signal: NodeJS.Signals): string {
  const failures = processes.map((each) => send(each, signal));
  const sent = processes.filter((_, n) => !failures[n]).map(({ pid }) => pid);
  const success = sent.length > 0 && `Sent ${signal} to ${sent.join(', ')}.`;
  return [...failures, success].filter(Boolean).join(' ');
}

/** Writes a report on a range, and resolves with the file's path. */
export type SaveReport = (request: RangeRequest) => Promise<string>;

/** Does what a key asked for, and returns anything to tell the user. */
export function perform(
  effect: Effect,
  { feed, quit, saveReport }: { feed: Feed; quit: () => void; saveReport: SaveReport },
): string | Promise<string> | undefined {
  switch (effect.type) {
    case 'save-report':
      return saveReport(effect.request).then(
        (path) => `Saved the range in view as ${path}`,
        (error: unknown) => `No report was saved: ${errorText(error)}.`,
      );
    case 'signal':
      return signalProcesses(effect.processes, effect.signal);
    case 'save':
      return keepChoices(effect.config);
    case 'sample-stacks':
      feed.sampleStacks?.(effect.jobs);
      break;
    case 'quit':
      quit();
      break;
    case 'toggle-pause':
      feed.togglePause();
      break;
    case 'step':
      feed.step(effect.byMs);
      break;
    case 'change-pace':
      feed.changePace(effect.direction);
      break;
    case 'point-at':
      if (!feed.state.isPaused) feed.togglePause();
      feed.jump(effect.byMs);
      break;
    case 'jump':
      feed.jump(effect.byMs);
  }
  return undefined;
}
