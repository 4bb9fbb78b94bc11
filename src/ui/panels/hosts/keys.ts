import type { FeedState } from '../../feeds/feed.ts';
import { cycled, select } from '../../state/binding.ts';
import type { Binding } from '../../state/keys.ts';
import type { Scene } from '../../state/scene.ts';
import type { Change, Order } from '../../state/view.ts';
import { JOB_FIELDS } from '../jobs/rows.ts';
import { HOST_FIELDS, worstOf } from './columns.ts';

/** The overview is never paused, since too little of most hosts' past is kept to hold it still. */
export const closeHost = ({ isPaused }: FeedState): Change => ({
  openHost: undefined,
  focus: 'hosts',
  ...(isPaused && { effect: { type: 'toggle-pause' } }),
});

function open({ fleet, view }: Scene): Change {
  if (view.focus === 'jobs') {
    const job = fleet?.jobs.rows[fleet.jobs.cursor]?.key;
    return job
      ? { job, onlyJob: job, search: '', host: undefined, focus: 'hosts', isZoomed: false }
      : {};
  }
  const row = fleet?.hosts.rows[fleet.hosts.cursor];
  if (!row) return {};
  return {
    openHost: row.key,
    host: row.key,
    focus: 'gpus',
    isZoomed: false,
    ...select(worstOf(row)?.gpu),
  };
}

function reordered(
  { view }: Scene,
  change: (order: Order, headers: string[]) => Partial<Order>,
): Change {
  const [name, fields] =
    view.focus === 'jobs'
      ? (['jobOrder', JOB_FIELDS] as const)
      : (['hostOrder', HOST_FIELDS] as const);
  return {
    [name]: {
      ...view[name],
      ...change(
        view[name],
        fields.map(({ header }) => header),
      ),
    },
  };
}

function stepBack({ view, fleet }: Scene): Change {
  if (view.isZoomed) return { isZoomed: false };
  return { onlyJob: undefined, search: fleet?.onlyJob ? view.search : '' };
}

// prettier-ignore
export const FLEET_BINDINGS: readonly Binding[] = [
  { keys: ['enter'], label: 'Enter', on: 'fleet', help: "open a host, or list a job's hosts", act: (_, scene) => open(scene) },
  { keys: ['/'], label: '/', on: 'fleet', help: 'search hosts, users, jobs, commands, cards and states',
    act: () => ({ mode: { kind: 'filter', text: 'search' } }) },
  { keys: ['<', '>'], label: '< >', on: 'fleet', help: 'sort by another column',
    act: (key, scene) => reordered(scene, ({ sort }, headers) => ({ sort: cycled(headers, sort, key === '<' ? -1 : 1) })) },
  { keys: ['r'], label: 'r', on: 'fleet', help: 'reverse that order',
    act: (_, scene) => reordered(scene, ({ isReversed }) => ({ isReversed: !isReversed })) },
  { keys: ['escape'], label: 'Esc', on: 'fleet', help: 'undo the full screen, the choice of a job, or the search',
    act: (_, scene) => stepBack(scene) },
];
