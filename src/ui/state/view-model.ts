import { memoize } from '../../base/memoize.ts';
import { Timeline } from '../../history/timeline.ts';
import { missingGpmNotes } from '../../insight/missing.ts';
import type { Frame } from '../../model/frame.ts';
import { hasGpm, type Metric } from '../../model/metrics.ts';
import { toHost, type Host } from '../feeds/feed.ts';
import { FLEET_PANELS, HOST_PANELS, type PanelName } from '../layout.ts';
import { listJobs, listTargetRows, type TargetRow } from '../panels/gpus/rows.ts';
import { buildFleet, type Fleet } from '../panels/hosts/rows.ts';
import { listMetrics } from '../panels/metrics/rows.ts';
import { listProcesses } from '../panels/processes/rows.ts';
import { toList, type List } from './table.ts';
import type { State, TableName } from './ui-state.ts';

/** What is on screen: the feed's frames, as the user's choices select and order them. */
export interface ViewModel extends State {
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
  metrics: Metric[];
  processes: ReturnType<typeof listProcesses>;
  /** Whether any GPU has GPM, even if it gives no figures now. */
  hasGpm: boolean;
  notes: string[];
}

const NO_HOST = toHost('', new Timeline());

export const buildViewModel = memoize((state: State): ViewModel => {
  const { feed, ui } = state;
  const jobs = listJobs(feed.hosts, ui.spanMs);
  const open =
    feed.hosts.length > 1 ? feed.hosts.find(({ name }) => name === ui.openHost) : feed.hosts[0];
  const host = open ?? NO_HOST;
  const targets = listTargetRows(host, jobs, ui.spanMs);
  const [gpus, slices] = [toList(targets.gpus, ui.gpu), toList(targets.slices, ui.slice, -1)];
  const subject = slices.rows[slices.cursor] ?? gpus.rows[gpus.cursor];
  return {
    feed,
    ui,
    size: state.size,
    fleet: open ? undefined : buildFleet(feed.hosts, jobs, ui),
    panels: open
      ? HOST_PANELS.filter((panel) => panel !== 'slices' || slices.rows.length > 0)
      : FLEET_PANELS,
    table: open ? 'processes' : ui.focus === 'jobs' ? 'jobs' : 'hosts',
    host,
    frame: host.frame,
    gpus,
    slices,
    subject,
    metrics: listMetrics(ui, subject?.target),
    processes: listProcesses(host, ui),
    hasGpm: (open ? [open] : feed.hosts).some(({ frame }) =>
      frame?.devices.some((device) => device.status === 'ok' && hasGpm(device)),
    ),
    notes: [...(host.warnings ?? []), ...(host.frame ? missingGpmNotes(host.frame) : [])],
  };
});
