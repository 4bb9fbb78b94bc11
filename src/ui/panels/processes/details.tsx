import { sumBy } from '../../../base/numbers.ts';
import { formatBytes, formatDuration, MIB } from '../../../base/units.ts';
import { GAP } from '../../../history/track.ts';
import type { Process } from '../../../model/frame.ts';
import { userName } from '../../../model/job.ts';
import { isKnown, valueOf } from '../../../model/reading.ts';
import { drawRows, plotArea } from '../../chart/plot.ts';
import { timeAxis } from '../../chart/time-axis.ts';
import { chartColumns } from '../../chart/window.ts';
import type { Host } from '../../feeds/feed.ts';
import type { Area, Size } from '../../layout.ts';
import type { ModeOf } from '../../state/ui-state.ts';
import type { ViewModel } from '../../state/view-model.ts';
import { dim, fit, styled, type Rich } from '../../text/spans.ts';
import { sanitizeForScreen, textWithin } from '../../text/width.ts';
import { Panel } from '../../widgets/panel.tsx';
import { labelPlace, listProcesses, type GpuProcess } from './rows.ts';

/** The command has up to this share of the lines, and scrolls within them. */
const commandRoom = (area: Area) => Math.max(1, Math.floor(area.height / 3));

/** A whole command, broken at the edge of an area. */
function commandLines({ command }: Process, area: Area): string[] {
  const width = Math.max(2, area.width - 2);
  const lines = [];
  for (let rest = sanitizeForScreen(command ?? '–'); rest; rest = rest.slice(lines.at(-1)?.length))
    lines.push(textWithin(rest, width) || rest.charAt(0));
  return lines;
}

export const lastCommandRow = (process: Process, area: Area) =>
  Math.max(0, commandLines(process, area).length - commandRoom(area));

const MIN_CHART_MS = 10_000;

function factLines(process: Process, own: readonly GpuProcess[], { frame }: Host): Rich[] {
  const { uid, parentPid, runTimeMs, cpuPercent, hostMemoryBytes } = process;
  const parent = frame?.ancestors?.find(({ pid }) => pid === parentPid);
  const places = own.map((each) => {
    const bytes = each.process.gpuMemoryBytes;
    return `${labelPlace(each)}${isKnown(bytes) ? ` (${formatBytes(bytes)})` : ''}`;
  });
  const facts = {
    User: process.user && isKnown(uid) ? `${process.user} (uid ${uid})` : userName(process),
    'Slurm job': process.slurmJob,
    Pod: process.podId,
    Container: process.containerId,
    Parent: isKnown(parentPid) && `${parentPid}  ${parent?.command ?? ''}`,
    GPUs: places.join(', '),
    Running: isKnown(runTimeMs) && formatDuration(runTimeMs),
    CPU: isKnown(cpuPercent) && `${cpuPercent.toFixed(0)}%`,
    'Host memory': isKnown(hostMemoryBytes) && formatBytes(hostMemoryBytes),
  };
  return Object.entries(facts).flatMap(([label, text]) =>
    text ? [[' ', fit(dim(label), 13), text]] : [],
  );
}

/** Its memory on all its GPUs, for as long as it has been seen. */
function memoryLines({ pid }: Process, { timeline, atMs }: Host, { width, height }: Size): Rich[] {
  const lives = timeline.tracks
    .flatMap((track) => track.processes.within(atMs - 86_400_000, atMs))
    .filter(({ value }) => value.process.pid === pid);
  const columns = chartColumns(width);
  if (lives.length === 0 || height < 3 || columns < 5) return [];
  const lengthMs = Math.max(MIN_CHART_MS, atMs - Math.min(...lives.map(({ fromMs }) => fromMs)));
  const series = Array.from({ length: columns }, (_, n) => {
    const timeMs = atMs - (lengthMs * (columns - 1 - n)) / columns;
    const alive = lives.filter(({ fromMs, toMs }) => fromMs < timeMs && timeMs <= toMs);
    const mean = sumBy(alive, ({ value }) => value.bytesAt(timeMs)) / MIB;
    return alive.length > 0 && mean >= 0 ? { mean, min: mean, max: mean, weight: 1 } : GAP;
  });
  const peak = Math.max(...lives.map(({ value }) => valueOf(value.peakBytes) ?? NaN));
  const top = Math.max(1, peak || 0, ...series.map(({ max }) => MIB * max || 0));
  const window = { timeline, atMs, fromMs: atMs - lengthMs, toMs: atMs };
  return [
    [
      ' ',
      styled('strong', 'GPU memory'),
      peak >= 0 && dim(`  at most ${formatBytes(peak)}${lives.length > 1 ? ' on one GPU' : ''}`),
    ],
    ...drawRows(
      plotArea(series, { top: top / MIB, topLabel: formatBytes(top), hue: 'purple' }, height - 2),
    ),
    ...timeAxis(window, [], { columns, height: 1, isLive: false }),
  ];
}

/** One process: its whole command, whose it is, and its memory over time. */
export function ProcessDetails({
  area,
  mode,
  model,
}: {
  area: Area;
  mode: ModeOf<'process'>;
  model: ViewModel;
}) {
  const host = model.feed.hosts.find(({ name }) => name === mode.host) ?? model.host;
  const { pid, startTicks } = mode.process;
  const own = listProcesses(host).filter(
    ({ process }) => process.pid === pid && process.startTicks === startTicks,
  );
  const process = own[0]?.process ?? mode.process;
  const last = lastCommandRow(process, area);
  const first = Math.min(mode.row, last);
  const command = commandLines(process, area).slice(first, first + commandRoom(area));
  const lines = [
    ...command.map((line) => styled('strong', ` ${line}`)),
    '',
    ...factLines(process, own, host),
    '',
  ];
  const [width, height] = [area.width, area.height - 1];
  return (
    <Panel
      area={area}
      title={[styled('accent', `Process ${pid}`), own.length === 0 && dim(' · on no GPU now')]}
      note={first < last && dim('↓ more of its command')}
      lines={[
        ...lines,
        ...memoryLines(process, host, { width, height: Math.min(16, height - lines.length) }),
      ]}
    />
  );
}
