import { clamp } from '../../base/numbers.ts';
import type { PanelName } from '../layout.ts';
import { targetKeyOn, type TargetRow } from '../panels/gpus/rows.ts';
import type { Scene } from './scene.ts';
import type { List } from './table.ts';
import type { View } from './view.ts';

/** The item some places after this one, round and round. */
export function cycled<T>(items: readonly T[], item: T, by: number): T {
  return items.length > 0 ? (items.at((items.indexOf(item) + by) % items.length) as T) : item;
}

export const movedIndex = (index: number, by: number, length: number) =>
  clamp(index + by, 0, Math.max(0, length - 1));

const moved = <Row>({ rows, cursor }: List<Row>, by: number) =>
  rows[movedIndex(cursor, by, rows.length)];

/** Makes a GPU or slice the one that the charts and metrics are about. */
export function select(row: TargetRow | undefined): Partial<View> {
  if (!row) return {};
  const { device, slice } = row.target;
  return { gpu: targetKeyOn(row.host, { device }), slice: slice && row.key };
}

/** Moves the cursor of the panel in focus. The charts have no rows, so there it moves between GPUs. */
export function moveCursor(scene: Scene, by: number): Partial<View> {
  switch (scene.view.focus) {
    case 'hosts':
      return { host: scene.fleet && moved(scene.fleet.hosts, by)?.key };
    case 'jobs':
      return { job: scene.fleet && moved(scene.fleet.jobs, by)?.key };
    case 'gpus':
    case 'charts':
      return select(moved(scene.gpus, by));
    case 'slices':
      return select(moved(scene.slices, by));
    case 'metrics':
      return { metricRow: movedIndex(scene.view.metricRow, by, scene.metrics.length) };
    case 'processes':
      return { process: moved(scene.processes, by)?.key };
  }
}

/** The row that is highlighted on arrival is then held on to, whatever the order does. */
export function focusOn(scene: Scene, focus: PanelName | undefined): Partial<View> {
  if (!focus) return {};
  const { slices, processes, subject } = scene;
  const own = slices.rows.find(({ target }) => target.device === subject?.target.device);
  return {
    focus,
    process: focus === 'processes' ? processes.rows[processes.cursor]?.key : scene.view.process,
    ...(focus === 'slices' && slices.cursor < 0 && select(own ?? slices.rows[0])),
  };
}
