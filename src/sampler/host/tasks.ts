import { round, sumBy } from '../../base/numbers.ts';
import type { Tasks } from '../../model/frame.ts';
import { MS_PER_TICK, readProcFile, readStat } from '../../os/proc.ts';

/** A process, or with `tid` one of its threads. */
interface TaskId {
  pid: number;
  tid?: number;
}

interface Counters {
  startTicks: number;
  state: string;
  cpuMs: number;
  ranMs: number;
  queuedMs: number;
  majorFaults: number;
  /** The share of a core that it has wanted lately, in percent. */
  demand?: number;
}

/** What one task did in a window. */
interface Task extends TaskId {
  name: string;
  state: string;
  cpuPercent: number;
  queuedPercent: number;
  majorFaults: number;
  demand: number;
}

/** A loader delivers in bursts, so who its workers are is judged over about this long. */
const DEMAND_MS = 5000;
/** A task works if it wants this much of a core, and this share of what the busiest one wants. */
const WORKS_FROM = { percent: 0.1, ofBusiest: 0.2 };

/** From PyTorch 2.5 on. */
export const LOADER_NAME = 'pt_data_worker';

const toPath = ({ tid }: TaskId, name: string) => (tid ? `task/${tid}/${name}` : name);

/** By the kernel function that it sleeps in, which reads 0 for anybody but its owner. */
function findWait(task: Task): 'disk' | 'lock' | 'poll' | 'call' | undefined {
  if (task.state === 'D') return 'disk';
  if (task.state !== 'S') return undefined;
  const place = readProcFile(task.pid, toPath(task, 'wchan')) ?? '0';
  if (place === '0') return undefined;
  if (place.includes('futex')) return 'lock';
  return /poll|select|pipe|unix_/.test(place) ? 'poll' : 'call';
}

/** Measures a changing set of tasks from one window to the next. */
export class TaskMeter {
  #before = new Map<number, Counters>();

  /** A task is left out of the window in which it is first seen. */
  measure(ids: readonly TaskId[], elapsedMs: number): Task[] {
    const before = this.#before;
    this.#before = new Map();
    return ids.flatMap((id) => {
      const stat = readStat(id.pid, toPath(id, 'stat'));
      if (!stat) return [];
      const { name, state, startTicks, majorFaults } = stat;
      const known = before.get(id.tid ?? id.pid);
      const last = known?.startTicks === startTicks ? known : undefined;
      const cpuMs = stat.cpuTicks * MS_PER_TICK;
      // These are far finer than ticks, but only of a process's main thread.
      const [ranMs = 0, queuedMs = 0] =
        readProcFile(id.pid, toPath(id, 'schedstat'))
          ?.split(' ')
          .map((ns) => Number(ns) / 1e6) ?? [];
      const now: Counters = { startTicks, state, cpuMs, ranMs, queuedMs, majorFaults };
      this.#before.set(id.tid ?? id.pid, now);
      if (!last) return [];

      const [allMs, mainMs] = [cpuMs - last.cpuMs, ranMs - last.ranMs];
      const cpuPercent =
        (100 * Math.max(0, allMs > mainMs + MS_PER_TICK ? allMs : mainMs)) / elapsedMs;
      // The kernel counts a wait for a core only once it is over.
      const isStillQueued = last.state === 'R' && state === 'R' && cpuPercent === 0;
      now.queuedMs = Math.max(queuedMs, last.queuedMs + (isStillQueued ? elapsedMs : 0));
      const queuedPercent = (100 * (now.queuedMs - last.queuedMs)) / elapsedMs;
      const wanted = cpuPercent + queuedPercent;
      const demand = wanted + ((last.demand ?? wanted) - wanted) * Math.exp(-elapsedMs / DEMAND_MS);
      now.demand = demand;
      const faults = Math.max(0, majorFaults - last.majorFaults);
      return { name, state, cpuPercent, queuedPercent, majorFaults: faults, demand, ...id };
    });
  }
}

/** Leaves out the helpers that most jobs have, such as a logger or a compiler's idle pool. */
export function findWorking(tasks: readonly Task[]): Task[] {
  const busiest = tasks.reduce((max, { demand }) => Math.max(max, demand), 0);
  const min = Math.max(WORKS_FROM.percent, WORKS_FROM.ofBusiest * busiest);
  return tasks.filter(
    ({ demand, state, name }) =>
      demand >= min || state === 'D' || (name === LOADER_NAME && busiest < WORKS_FROM.percent),
  );
}

export function sumTasks(tasks: readonly Task[], isOwner: boolean): Tasks {
  const waits = tasks.filter(({ state }) => isOwner || state === 'D').map(findWait);
  const count = (wait: (typeof waits)[number]) => waits.filter((each) => each === wait).length;
  return {
    count: tasks.length,
    cpuPercent: round(
      sumBy(tasks, ({ cpuPercent }) => cpuPercent),
      0,
    ),
    queuedPercent: round(
      sumBy(tasks, ({ queuedPercent }) => queuedPercent),
      0,
    ),
    inDisk: count('disk'),
    ...(isOwner && { inPoll: count('poll'), inCall: count('call') }),
  };
}
