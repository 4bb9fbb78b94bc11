// The file that says whether a recorder runs, and which jobs do.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { errorCode } from '../base/errors.ts';
import { STATE_FILE, type OnDamage } from './layout.ts';
import type { RunningJob } from './summaries.ts';

/** A recorder that gets no frames still writes its state this often. */
export const HEARTBEAT_MS = 10_000;
const SILENT_FROM_MS = 3 * HEARTBEAT_MS;

export interface State {
  savedMs: number;
  /** The recorder ended in order, and left nothing unmerged. */
  isStopped: boolean;
  jobs: RunningJob[];
}

export const describeDamage = (path: string) => `left out what is damaged in ${path}`;

/** Undefined where there is none, or it is damaged. Its jobs have not been checked. */
export function readState(folder: string, onDamage?: OnDamage): State | undefined {
  const path = join(folder, STATE_FILE);
  try {
    const text = new TextDecoder().decode(readFileSync(path));
    const { savedMs, isStopped, jobs } = JSON.parse(text) as State;
    return { savedMs, isStopped, jobs: jobs.filter(({ members }) => Array.isArray(members)) };
  } catch (error) {
    if (!errorCode(error)) onDamage?.(path);
    return undefined;
  }
}

/** By the time of its last write, since a reader that tried the lock could keep a recorder from starting. */
export const isAlive = (state: State | undefined, nowMs = Date.now()) =>
  state !== undefined && !state.isStopped && Math.abs(nowMs - state.savedMs) < SILENT_FROM_MS;
