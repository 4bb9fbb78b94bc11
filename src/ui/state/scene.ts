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
import {
  arranged,
  processRows,
  type ProcessField,
  type ProcessRow,
} from '../panels/processes/rows.ts';
import type { State } from './store.ts';
import { listOf, type List } from './table.ts';

/** What is on screen: the feed's frames, as the user's choices select and order them. */
export interface Scene extends State {
  /** Those that there are, in the order of their numbers. */
  panels: readonly PanelName[];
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
  processes: List<ProcessRow> & { all: ProcessRow[]; fields: ProcessField[] };
  /** Whether any GPU has GPM, even if it gives no figures now. */
  hasGpm: boolean;
  notes: string[];
}

const NO_HOST = hostOf('', new Timeline());

// A list that is made from the same things is the same list, so its panel is not drawn again.
const processesOf = memoize(processRows);
const arrangedProcesses = memoize(arranged);

export const sceneOf = memoize((state: State): Scene => {
  const { feed, view } = state;
  const jobs = listJobs(feed.hosts, view.spanMs, view.precision);
  const open =
    feed.hosts.length > 1 ? feed.hosts.findIndex(({ name }) => name === view.openHost) : 0;
  const fleet = open < 0 ? fleetOf(feed.hosts, jobs, view) : undefined;
  const host = feed.hosts[open] ?? NO_HOST;
  const targets = listTargets(host, jobs, view.spanMs, view.precision);
  const gpus = listOf(targets.gpus, view.gpu);
  const gpu = gpus.rows[gpus.cursor];
  const { frame } = host;
  const slices = listOf(targets.slices, view.slice, -1);
  const subject = slices.rows[slices.cursor] ?? gpu;
  const found = processesOf(host, view.only);
  const processes = arrangedProcesses(found, view.filter, view.sort, view.isReversed, view.isTree);
  return {
    feed,
    view,
    size: state.size,
    fleet,
    panels: fleet
      ? FLEET_PANELS
      : HOST_PANELS.filter((panel) => panel !== 'slices' || slices.rows.length > 0),
    host,
    frame,
    gpus,
    slices,
    subject,
    metrics: metricsOf(view.metrics, subject?.target),
    processes: { all: found.all, fields: found.fields, ...listOf(processes, view.process) },
    hasGpm: (fleet ? feed.hosts : [host]).some((each) =>
      each.frame?.devices.some((device) => device.status === 'ok' && hasGpm(device)),
    ),
    notes: [...(host.warnings ?? []), ...(frame ? missingGpmNotes(frame) : [])],
  };
});
