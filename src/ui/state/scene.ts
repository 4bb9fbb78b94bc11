import { memoize } from '../../base/memoize.ts';
import { missingGpmNotes } from '../../insight/missing.ts';
import type { Frame } from '../../model/frame.ts';
import { hasGpm, type Quantity } from '../../model/quantities.ts';
import { Timeline } from '../../timeline/timeline.ts';
import { hostOf, type Host } from '../feeds/feed.ts';
import { FLEET_PANELS, HOST_PANELS, type PanelName } from '../layout.ts';
import { listJobs, listTargets, type TargetRow } from '../panels/gpus/rows.ts';
import { fleetOf, type Fleet } from '../panels/hosts/rows.ts';
import { metricsOf } from '../panels/metrics/rows.ts';
import { listProcesses } from '../panels/processes/rows.ts';
import { listOf, type List } from './table.ts';
import type { State, TableName } from './view.ts';

/** What is on screen: the feed's frames, as the user's choices select and order them. */
export interface Scene extends State {
  /** Those that there are, in the order of their numbers. */
  panels: readonly PanelName[];
  /** The table that is sorted and filtered by keys. */
  table: TableName;
  /** Present while several hosts are in overview. No host is then open, and its lists are empty. */
  fleet: Fleet | undefined;
  /** The open host, and its latest frame. */
  host: Host;
  frame: Frame | undefined;
  gpus: List<TargetRow>;
  slices: List<TargetRow>;
  /** The chosen slice, or else the chosen GPU: what the charts and metrics are about. */
  subject: TargetRow | undefined;
  metrics: Quantity[];
  processes: ReturnType<typeof listProcesses>;
  /** Whether any GPU has GPM, even if it gives no figures now. */
  hasGpm: boolean;
  notes: string[];
}

const NO_HOST = hostOf('', new Timeline());

export const sceneOf = memoize((state: State): Scene => {
  const { feed, view } = state;
  const jobs = listJobs(feed.hosts, view.spanMs, view.precision);
  const open =
    feed.hosts.length > 1 ? feed.hosts.find(({ name }) => name === view.openHost) : feed.hosts[0];
  const host = open ?? NO_HOST;
  const targets = listTargets(host, jobs, view.spanMs, view.precision);
  const [gpus, slices] = [listOf(targets.gpus, view.gpu), listOf(targets.slices, view.slice, -1)];
  const subject = slices.rows[slices.cursor] ?? gpus.rows[gpus.cursor];
  return {
    feed,
    view,
    size: state.size,
    fleet: open ? undefined : fleetOf(feed.hosts, jobs, view),
    panels: open
      ? HOST_PANELS.filter((panel) => panel !== 'slices' || slices.rows.length > 0)
      : FLEET_PANELS,
    table: open ? 'processes' : view.focus === 'jobs' ? 'jobs' : 'hosts',
    host,
    frame: host.frame,
    gpus,
    slices,
    subject,
    metrics: metricsOf(view.metrics, subject?.target),
    processes: listProcesses(host, view),
    hasGpm: (open ? [open] : feed.hosts).some(({ frame }) =>
      frame?.devices.some((device) => device.status === 'ok' && hasGpm(device)),
    ),
    notes: [...(host.warnings ?? []), ...(host.frame ? missingGpmNotes(host.frame) : [])],
  };
});
