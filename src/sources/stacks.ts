// Samples the Python stacks of jobs whose GPUs lose time, with py-spy. It reads no variable, and pauses nothing.
import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { groupBy, sumBy } from '../base/numbers.ts';
import { truncate } from '../base/text.ts';
import { MAX_POINTS } from '../model/frame-limits.ts';
import {
  isLeaf,
  listTargets,
  processesOn,
  type Frame,
  type Process,
  type StackLine,
  type Target,
} from '../model/frame.ts';
import { listLosingProcesses, lostPercent } from '../model/losing.ts';
import { activityPoints } from '../model/metrics/metric.ts';
import { IDLE_BELOW, waitingPercent } from '../model/metrics/speed.ts';
import { COUNTER_LAG_MS } from '../model/points.ts';
import { isKnown, valueOf } from '../model/reading.ts';
import { readSystemFile } from '../os/proc.ts';

/** The part of `py-spy dump --json` that is used. Frames come innermost first. */
export interface PythonThread {
  thread_name: string | null;
  active?: boolean;
  frames: { name: string; filename: string; short_filename: string | null; line: number }[];
}

const STANDARD_LIBRARY =
  /^<(?!ipython|stdin)|\/lib(64)?\/python\d[^/]*\/(?!(site|dist)-packages\/)/;
/** Installed packages, their entry scripts, and code that a compiler wrote. */
const PACKAGE = /\/((site|dist)-packages|torchinductor_[^/]*)\/|\/bin\/[^/.]+$/;
const QUEUE =
  /\/(queue\.py|multiprocessing\/(?!process|spawn|popen|fork)|concurrent\/futures\/_base)/;
const MAX_NAME_LENGTH = 120;

type Place = Omit<StackLine, 'lostMs'>;

/** The innermost line of the user's own code, or else of a package, in the thread that most likely drives the GPU. */
export function findPlace(threads: readonly PythonThread[]): Place | undefined {
  const isJoining = ({ frames }: PythonThread) =>
    frames.some(
      ({ name, filename }) => /^(join|_shutdown)$/.test(name) && filename.endsWith('/threading.py'),
    );
  const rank = (thread: PythonThread) =>
    thread.thread_name === 'MainThread' ? (isJoining(thread) ? -1 : 2) : Number(thread.active ?? 0);
  const ordered = threads.toSorted((a, b) => rank(b) - rank(a));
  for (const others of [[STANDARD_LIBRARY, PACKAGE], [STANDARD_LIBRARY]]) {
    for (const { frames } of ordered) {
      const own = frames.find(({ filename }) => !others.some((other) => other.test(filename)));
      if (!own) continue;
      return {
        file: truncate(own.short_filename ?? own.filename.replace(/.*\//, ''), MAX_NAME_LENGTH),
        line: Math.max(0, own.line),
        function: truncate(own.name, MAX_NAME_LENGTH),
        isFetching: frames.some(({ name }) => name === '__next__'),
        isOnQueue: frames.some(({ filename }) => QUEUE.test(filename)),
      };
    }
  }
  return undefined;
}

export const PY_SPY_PROBLEMS = {
  missing: 'pip install py-spy',
  denied:
    "let py-spy attach: install gpmtop's wheel in the job's Python and use `gpmtop run`; or as root, sysctl kernel.yama.ptrace_scope=0; or in a container, --cap-add SYS_PTRACE",
};

/** Under Yama's scope 1 a job must name the process whose children may attach. python/gpmtop.pth does, given this. */
export const listPtracerVariables = (scope = readSystemFile('sys/kernel/yama/ptrace_scope')) =>
  scope?.trim() === '1' ? [`GPMTOP_PTRACER=${process.pid}`] : [];

const TIMEOUT_MS = 5000;

/** Undefined where this one try failed, as a few do because the job does not pause. */
export async function dumpStacks(
  pid: number,
): Promise<PythonThread[] | keyof typeof PY_SPY_PROBLEMS | undefined> {
  try {
    const { stdout } = await promisify(execFile)(
      process.env.GPMTOP_PY_SPY ?? 'py-spy',
      ['dump', '--json', '--nonblocking', '--pid', String(pid)],
      { timeout: TIMEOUT_MS, killSignal: 'SIGKILL', maxBuffer: 2 ** 24 },
    );
    return JSON.parse(stdout) as PythonThread[];
  } catch (error) {
    const { code, stderr = '' } = error as { code?: unknown; stderr?: string };
    if (code === 'ENOENT' || code === 'EACCES') return 'missing';
    return /permission|not permitted/i.test(stderr) ? 'denied' : undefined;
  }
}

/** The share of time that a GPU lost around a moment of its window. */
function lostShareAt(target: Target, atMs: number): number {
  const lost = (lostPercent(target) ?? 0) / 100;
  const points = activityPoints(target);
  const point = points.find((each) => each.atMs >= atMs) ?? points.at(-1);
  const mean = sumBy(points, ({ correctedPercent }) => correctedPercent) / points.length;
  if (!point || !(mean > 0) || valueOf(waitingPercent(target))) return lost;
  return Math.max(0, 1 - ((1 - lost) * point.correctedPercent) / mean);
}

/** The time between samples starts short, and doubles with so many of them, since few more are then needed. */
const PACE = { minMs: 60, maxMs: 1000, doublesAfter: 300 };
/** Sampling goes on for this long after a loss, so that the next one is seen from its start. */
const LINGER_MS = 10_000;
/** A process that fails so often in a row is not Python. */
const MAX_FAILURES = 20;

interface Watched {
  /** It has worked, so its start-up is over. */
  hasWorked: boolean;
  lostAtMs: number;
  failures: number;
  samples: { timeMs: number; place: Place }[];
}

export class StackSampler {
  /** Why there are no stacks, as what to do about it. */
  problem: string | undefined;
  readonly #isWanted: (process: Process) => boolean;
  #watched = new Map<number, Watched>();
  #count = 0;
  #isSampling = false;
  #isStopped = false;

  /** The frames must be this machine's. */
  constructor(isWanted: (process: Process) => boolean) {
    this.#isWanted = isWanted;
  }

  /** Gives the frame's processes their `stacks`, and samples those that lose time from now on. */
  addTo(frame: Frame): void {
    const before = this.#watched;
    this.#watched = new Map();
    const losing = new Set(listLosingProcesses(frame).map(({ process }) => process));
    const startMs = frame.endTimeMs - frame.durationMs - COUNTER_LAG_MS;
    for (const target of frame.devices.flatMap(listTargets).filter(isLeaf)) {
      for (const process of processesOn(target.device, target.slice)) {
        if (!this.#isWanted(process) || !isKnown(process.startTicks)) continue;
        const fresh = { hasWorked: false, lostAtMs: -Infinity, failures: 0, samples: [] };
        const watched = this.#watched.get(process.pid) ?? before.get(process.pid) ?? fresh;
        this.#watched.set(process.pid, watched);
        // A job that was there long before the first look is past its start-up.
        watched.hasWorked ||= before.size === 0 && Number(process.runTimeMs) > 60_000;
        if (watched.hasWorked && losing.has(process)) watched.lostAtMs = Date.now();
        watched.hasWorked ||= 100 - (lostPercent(target) ?? 100) >= IDLE_BELOW;

        const own = watched.samples.filter(
          ({ timeMs }) => timeMs <= frame.endTimeMs - COUNTER_LAG_MS,
        );
        const lines = groupBy(own, ({ place }) => JSON.stringify(place)).map((alike) => {
          const lost = sumBy(alike, ({ timeMs }) => lostShareAt(target, timeMs - startMs));
          return { ...alike[0].place, lostMs: Math.round((frame.durationMs * lost) / own.length) };
        });
        const stacks = lines.filter(({ lostMs }) => lostMs > 0).slice(0, MAX_POINTS);
        if (stacks.length > 0) process.stacks = stacks;
      }
    }
    for (const watched of this.#watched.values())
      watched.samples = watched.samples.filter(
        ({ timeMs }) => timeMs > frame.endTimeMs - COUNTER_LAG_MS,
      );
    if (!this.#isSampling) void this.#sample();
  }

  stop(): void {
    this.#isStopped = true;
  }

  /** One process at a time, in turn. */
  async #sample(): Promise<void> {
    this.#isSampling = true;
    while (!this.#isStopped && !this.problem) {
      const due = [...this.#watched].filter(
        ([, { lostAtMs, failures }]) =>
          Date.now() - lostAtMs < LINGER_MS && failures < MAX_FAILURES,
      );
      const [pid, watched] = due[this.#count % due.length] ?? [];
      if (!pid || !watched) break;
      this.#count++;
      const threads = await dumpStacks(pid);
      const place = Array.isArray(threads) ? findPlace(threads) : undefined;
      if (typeof threads === 'string') this.problem = PY_SPY_PROBLEMS[threads];
      if (place) watched.samples.push({ timeMs: Date.now(), place });
      watched.failures = threads ? 0 : watched.failures + 1;
      const paceMs = Math.min(PACE.maxMs, PACE.minMs * 2 ** (this.#count / PACE.doublesAfter));
      // At a fixed pace, samples could keep step with the job's own loop.
      await sleep(paceMs * (0.5 + Math.random()), undefined, { ref: false });
    }
    this.#isSampling = false;
  }
}
