import type { FeedState } from '../../feeds/feed.ts';
import { moveCursor, select, type Binding } from '../../state/binding.ts';
import { changeTable } from '../../state/table.ts';
import type { Change } from '../../state/ui-state.ts';
import type { ViewModel } from '../../state/view-model.ts';
import { findWorst } from './columns.ts';

/** The overview is never paused, since too little of most hosts' past is kept to hold it still. */
export const closeHost = ({ isPaused }: FeedState): Change => ({
  openHost: undefined,
  focus: 'hosts',
  ...(isPaused && { effect: { type: 'toggle-pause' } }),
});

function open(model: ViewModel): Change {
  const { fleet, ui } = model;
  if (ui.focus === 'jobs') {
    const onlyJob = fleet?.jobs.rows[fleet.jobs.cursor]?.key;
    const all = changeTable(ui, 'hosts', { filter: '', cursor: undefined });
    return onlyJob ? { ...all, onlyJob, focus: 'hosts', isZoomed: false } : {};
  }
  const row = fleet?.hosts.rows[fleet.hosts.cursor];
  if (!row) return {};
  return {
    ...moveCursor(model, 0),
    ...select(findWorst(row)?.gpu),
    openHost: row.key,
    focus: 'gpus',
    isZoomed: false,
  };
}

// prettier-ignore
export const FLEET_BINDINGS: readonly Binding[] = [
  { keys: ['enter'], label: 'Enter', on: 'fleet', help: "open a host, or list a job's hosts",
    hint: { rank: 3, text: ({ table }) => (table === 'jobs' ? 'its hosts' : 'open') },
    act: (_, model) => open(model) },
];
