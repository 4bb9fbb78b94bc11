import { randomUUID } from 'node:crypto';
import { errorText, UsageError } from '../../base/errors.ts';
import { withTimeout } from '../../base/timeout.ts';
import {
  isSameProcess,
  mapProcesses,
  listProcesses,
  type Frame,
  type Process,
  type Run,
} from '../../model/frame.ts';
import { isKnown } from '../../model/reading.ts';
import { INTERVAL_MS } from '../../model/sampler-protocol.ts';
import { isInHostPidNamespace, readProcFile, readStat } from '../../os/proc.ts';
import type { FrameSource } from '../../sources/source.ts';

/** Gives the processes of `run`'s command its id, by which they are one job. */
export class RunMembers {
  readonly id = randomUUID();
  /** The PIDs that came during the job and tell nothing here, and so are taken for the job's. */
  readonly assumed = new Set<number>();
  readonly #hasHostPids: boolean;
  #known = new Map<number, { process: Process; isMember: boolean }>();

  constructor(hasHostPids = isInHostPidNamespace()) {
    this.#hasHostPids = hasHostPids;
  }

  /** An orphan loses its ancestry and keeps this variable. Ids add up where runs are nested. */
  markEnvironment(env: readonly string[]): string[] {
    const outer = env.find((entry) => entry.startsWith('GPMTOP_RUN='));
    if (!outer) return [...env, `GPMTOP_RUN=${this.id}`];
    return env.map((entry) => (entry === outer ? `${outer},${this.id}` : entry));
  }

  /** Looks at a frame's processes while they live. Those from before the job are not its own. */
  markFrame(frame: Frame, hasStarted: boolean): Frame {
    const before = this.#known;
    this.#known = new Map();
    for (const process of listProcesses(frame)) {
      const known = before.get(process.pid);
      const isSame = known && isSameProcess(known.process, process);
      this.#known.set(
        process.pid,
        isSame ? known : { process, isMember: hasStarted && this.#isMember(process) },
      );
    }
    return mapProcesses(frame, (all) =>
      all.map((process) =>
        this.#known.get(process.pid)?.isMember ? { ...process, runId: this.id } : process,
      ),
    );
  }

  #isMember({ pid, startTicks }: Process): boolean {
    if (!isKnown(startTicks) && this.#hasHostPids) return false;
    if (readStat(pid)?.startTicks !== startTicks) return Boolean(this.assumed.add(pid));
    for (let at = pid; at > 0; at = readStat(at)?.parentPid ?? 0) {
      if (at === process.pid || readProcFile(at, 'environ')?.includes(this.id)) return true;
    }
    return false;
  }
}

/** A driver that is slow or stuck may hold up the job's start, and its summary, for this long. */
const TIMEOUT_MS = { start: 5000, end: 3000 };
/** The job's last work is in the counters by this long after its end. */
const SETTLE_MS = 150;

/** Watches the GPUs around one job. Whatever goes wrong here becomes a note, and no more. */
export class Monitor {
  readonly notes = new Set<string>();
  /** Frames are passed on, with this in them, from when it is set. */
  run: Run | undefined;
  readonly #source: FrameSource;
  readonly #members: RunMembers;
  readonly #onFrame: (frame: Frame) => void;
  #following: Promise<void> | undefined;

  constructor(source: FrameSource, members: RunMembers, onFrame: (frame: Frame) => void) {
    this.#source = source;
    this.#members = members;
    this.#onFrame = onFrame;
  }

  /** Resolves when the job should start, which is once the counters are being read. */
  async begin(): Promise<void> {
    const isReading = new Promise<void>((ready, refuse) => {
      this.#following = this.#follow(ready).catch((error: unknown) => {
        if (error instanceof UsageError) refuse(error);
        this.notes.add(`Not monitored: ${errorText(error)}`);
        ready();
      });
    });
    await withTimeout(TIMEOUT_MS.start, isReading);
  }

  /** Cuts the window in progress short, so that it counts too. */
  async end(run: Run): Promise<void> {
    this.run = run;
    this.#source.setInterval(INTERVAL_MS.min);
    await withTimeout(TIMEOUT_MS.end, this.#following);
    this.#source.stop();
  }

  async #follow(onReading: () => void): Promise<void> {
    for await (const event of this.#source.events()) {
      if ('trouble' in event) {
        this.notes.add(`Monitoring was interrupted: ${event.trouble}.`);
        continue;
      }
      const { run } = this;
      for (const warning of event.warnings ?? [])
        this.notes.add(`Not monitored in full: ${warning}`);
      const frame = this.#members.markFrame(event.frame, run !== undefined);
      if (run && frame.durationMs > 0) this.#onFrame(Object.assign(frame, { run }));
      onReading();
      if (frame.endTimeMs >= (run?.exit?.timeMs ?? Infinity) + SETTLE_MS) return;
    }
  }
}
