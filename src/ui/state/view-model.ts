import { memoize } from '../../base/memoize.ts';
import { Timeline } from '../../history/timeline.ts';
import { missingGpmNotes } from '../../insight/missing.ts';
import { hasGpm, type Metric } from '../../model/metrics.ts';
import { toHost, type Host } from '../feeds/feed.ts';
import { findMoment, listEvents, type EventRow } from '../panels/events/rows.ts';
import { listJobs, listTargetRows, type TargetRow } from '../panels/gpus/rows.ts';
import { findWorstGpu } from '../panels/gpus/state-words.ts';
import { buildFleet, type Fleet } from '../panels/hosts/rows.ts';
import { listJobRows } from '../panels/jobs/rows.ts';
import { listMetrics } from '../panels/metrics/rows.ts';
import { toList, type List } from './table.ts';
import type { State, TableName } from './ui-state.ts';

/** What is on screen: the feed's frames, as the user's choices select and order them. */
export interface ViewModel extends State {
  /** Present while several hosts are in overview. */
  fleet: Fleet | undefined;
  /** The table whose filter is in force. */
  filtered: TableName;
  /** The open host, or the one that is chosen in the overview. */
  host: Host;
  gpus: TargetRow[];
  slices: TargetRow[];
  /** The GPUs, each followed by those of its slices that are listed. */
  targets: List<TargetRow>;
  /** The chosen GPU or slice: what the answer, the charts and the metrics are about. */
  subject: TargetRow | undefined;
  /** Those that it is compared with, and itself. */
  peers: TargetRow[];
  metrics: Metric[];
  jobs: ReturnType<typeof listJobRows>;
  /** They are found only if a panel asks. */
  listEvents: () => EventRow[];
  /** Whether any GPU has GPM, even if it gives no figures now. */
  hasGpm: boolean;
  notes: string[];
}

const NO_HOST = toHost('', new Timeline());

/** Where GPUs and slices would take more of the height than this, only the chosen GPU's slices are listed. */
const MAX_LISTED_SHARE = 1 / 3;
/** A verdict of these kinds is an event too. */
const EVENT_KINDS = ['hung', 'leaking', 'holding', 'throttled'];

export const buildViewModel = memoize((state: State): ViewModel => {
  const { feed, ui, size } = state;
  const jobs = listJobs(feed.hosts, ui.spanMs);
  const open =
    feed.hosts.length > 1 ? feed.hosts.find(({ name }) => name === ui.openHost) : feed.hosts[0];
  const fleet = open ? undefined : buildFleet(feed.hosts, jobs, ui);
  const host = open ?? fleet?.hosts.rows[fleet.hosts.cursor]?.host ?? NO_HOST;
  const { gpus, slices } = listTargetRows(host, jobs, ui.spanMs);
  const subject = [...gpus, ...slices].find(({ key }) => key === ui.target) ?? findWorstGpu(gpus);
  const slicesOn = (gpu: TargetRow | undefined) =>
    slices.filter(({ target }) => target.device === gpu?.target.device);
  const listsAll =
    (ui.isZoomed && ui.focus === 'gpus') ||
    gpus.length + slices.length <= MAX_LISTED_SHARE * size.height;
  const listed = gpus.flatMap((gpu) => [
    gpu,
    ...(listsAll || gpu.target.device === subject?.target.device ? slicesOn(gpu) : []),
  ]);
  const listUrgent = () =>
    gpus
      .map(({ verdicts }) =>
        EVENT_KINDS.filter((name) => verdicts.some(({ kind }) => kind === name)),
      )
      .join(' ');
  return {
    ...{ feed, ui, size, fleet, host, gpus, slices, subject },
    filtered: open ? 'jobs' : 'hosts',
    targets: toList(listed, subject?.key),
    peers: subject?.target.slice || gpus.length === 1 ? slicesOn(subject) : gpus,
    metrics: listMetrics(ui, subject?.target),
    jobs: listJobRows(feed.hosts, open, jobs, ui),
    listEvents: memoize(() => listEvents(host, listUrgent())),
    hasGpm: gpus.some(({ target: { device } }) => device.status === 'ok' && hasGpm(device)),
    notes: [...(host.warnings ?? []), ...(host.frame ? missingGpmNotes(host.frame) : [])],
  };
});

/** Until one is chosen, the cursor is on the latest event up to the moment on screen. */
export function listEventRows(model: ViewModel): List<EventRow> {
  const [rows, atMs] = [model.listEvents(), findMoment(model.host)];
  const latest = rows.findIndex(({ fromMs }) => fromMs <= atMs);
  return toList(
    rows,
    model.ui.focus === 'events' ? model.ui.event : undefined,
    latest < 0 ? rows.length : latest,
  );
}
