// Runs the user's --on-event command. gpmtop itself never ends a job.
import { spawn } from 'node:child_process';
import { sanitizeJson } from '../base/text.ts';
import type { Timeline } from '../history/timeline.ts';
import { explainJob, measureNow, summarizeJobs, type JobSummary } from '../insight/jobs.ts';
import { describeVerdict } from '../insight/verdict-text.ts';
import type { Verdict } from '../insight/verdicts.ts';
import type { Device } from '../model/frame.ts';
import { findFaults } from '../model/health.ts';
import { verdictsJson } from '../outputs/report/json.ts';

/** Memory that will be full within this time is about to run out. */
const IMMINENT_MS = 600_000;
/** An event that has been absent for this long is over, and is a new one if it comes again. */
const OVER_AFTER_MS = 60_000;
/** Jobs are judged this often. */
const CHECK_MS = 2000;
/** While so many commands have not ended, no more are started. */
const MAX_RUNNING = 16;

interface HookEvent {
  kind: 'hung' | 'maybe-hung' | 'leaking' | 'fault';
  text: string;
  gpus: string[];
  job?: Pick<JobSummary, 'id' | 'user' | 'command'>;
  verdict?: unknown;
}

function nameKind(verdict: Verdict): HookEvent['kind'] | undefined {
  if (verdict.kind === 'hung') return verdict.figures.by === 'spin' ? 'hung' : 'maybe-hung';
  return verdict.kind === 'leaking' && verdict.figures.fullInMs <= IMMINENT_MS
    ? 'leaking'
    : undefined;
}

export class EventHook {
  readonly #command: string;
  readonly #notify: (text: string) => void;
  readonly #runId: string | undefined;
  /** When each event was last seen. */
  readonly #seenMs = new Map<string, number>();
  #checkedMs = -Infinity;
  #running = 0;

  /** `notify` is told when the command fails. With `runId`, only that run's job and its GPUs count. */
  constructor(command: string, notify: (text: string) => void, runId?: string) {
    this.#command = command;
    this.#notify = notify;
    this.#runId = runId;
  }

  /** Call it after each frame. */
  check(timeline: Timeline): void {
    const { frame, endMs, host } = timeline;
    if (!frame) return;
    const events = new Map<string, HookEvent>();
    const isWanted = ({ run }: Pick<JobSummary, 'run'>) => !this.#runId || run?.id === this.#runId;
    // A GPU that is lost lists no process any more.
    const isUsed = ({ index }: Device) =>
      !this.#runId ||
      timeline.jobs.all.some(
        (job) => isWanted(job) && job.uses.some(({ track }) => track.target.device.index === index),
      );
    for (const device of frame.devices.filter(isUsed)) {
      for (const { name, meaning } of findFaults(device)) {
        const text = `GPU ${device.index}: ${meaning}`;
        events.set(`${device.index} ${name}`, { kind: 'fault', text, gpus: [`${device.index}`] });
      }
    }
    if (endMs - this.#checkedMs >= CHECK_MS) {
      this.#checkedMs = endMs;
      const jobs = summarizeJobs(measureNow({ timeline, atMs: endMs }, { wantsCauses: false }));
      for (const job of jobs.filter((each) => isWanted(each) && each.verdicts.some(nameKind))) {
        const { key, id, user, command, gpus, verdicts } = explainJob(job);
        for (const verdict of verdicts) {
          const kind = nameKind(verdict);
          if (!kind) continue;
          events.set(`${key} ${kind}`, {
            kind,
            text: describeVerdict(verdict).text,
            gpus: gpus.map(({ label }) => label),
            job: { id, user, command },
            verdict: verdictsJson([verdict])[0],
          });
        }
      }
    }
    for (const [key, event] of events) {
      if (!this.#seenMs.has(key)) this.#run({ ...event, host, timeMs: frame.endTimeMs });
      this.#seenMs.set(key, endMs);
    }
    for (const [key, seenMs] of this.#seenMs)
      if (endMs - seenMs > OVER_AFTER_MS) this.#seenMs.delete(key);
  }

  /** It shares no descriptor with the job, whose reader would otherwise wait for a slow command. */
  #run(event: object): void {
    const fail = (why: string) => {
      this.#notify(`The --on-event command ${why}.`);
    };
    if (this.#running >= MAX_RUNNING) {
      fail(`was left out, since ${MAX_RUNNING} earlier ones still run`);
      return;
    }
    const child = spawn('/bin/sh', ['-c', this.#command], {
      stdio: ['pipe', 'ignore', 'ignore'],
      detached: true,
    });
    this.#running++;
    child.on('error', (error) => {
      fail(`could not start: ${error.message}`);
    });
    child.on('close', (status, signal) => {
      this.#running--;
      if (status !== 0) fail(signal ? `was ended by ${signal}` : `exited with status ${status}`);
    });
    // A command need not read its input.
    child.stdin
      .on('error', () => undefined)
      .end(`${sanitizeJson(event, undefined, (_, value) => value ?? null)}\n`);
    child.unref();
  }
}
