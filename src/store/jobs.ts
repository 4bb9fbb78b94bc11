// Reads the summaries of jobs, and joins those of one job. Memory holds about a day of them.
import { join } from 'node:path';
import { maxBy } from '../base/numbers.ts';
import { DAY_MS } from '../base/units.ts';
import type { Interval } from '../history/intervals.ts';
import { checkPastJob } from '../insight/past-job-schema.ts';
import { joinRecords, type PastJob } from '../insight/past-jobs.ts';
import { readSegment } from './frames.ts';
import { JOBS, listSegments, STATE_FILE, type OnDamage } from './layout.ts';
import { isAlive, readState } from './state.ts';

/** The jobs that were seen in a range of Unix time, or those of them that have an id. */
export interface JobQuery extends Interval {
  id?: string | undefined;
  /** The only quantities that are wanted, since all of them are most of a summary. */
  metrics?: string[] | undefined;
}

/** A Slurm job may leave the GPUs of all its hosts for so long, and still be joined. */
const RETURNS_WITHIN_MS = DAY_MS;
const SWEEP_EVERY = 256;

const decoder = new TextDecoder();

/** A pod's UID is shown by its first eight digits. */
const hasId = (job: PastJob, id: string | undefined) =>
  id === undefined || job.id === id || job.job === `pod ${id}` || job.id.startsWith(`${id}-`);

function withMetrics(job: PastJob, metrics: string[] | undefined): PastJob {
  if (!metrics) return job;
  const kept = Object.entries(job.quantities).filter(([name]) => metrics.includes(name));
  return { ...job, quantities: Object.fromEntries(kept) };
}

/** Undefined for a line that is damaged, or is something else. */
export function parseRecord(line: Buffer): PastJob | undefined {
  try {
    return checkPastJob(JSON.parse(decoder.decode(line)));
  } catch {
    return undefined;
  }
}

/** One host's records in one store, the last saved first. */
export async function* readRecords(
  folder: string,
  query: JobQuery,
  onDamage: OnDamage,
): AsyncGenerator<PastJob> {
  // The state is read first, since a job that ends moves from there to a segment.
  const state = readState(folder, onDamage);
  for (const { job } of state?.jobs ?? []) {
    if (!checkPastJob(job)) onDamage(join(folder, STATE_FILE));
    else if (hasId(job, query.id)) yield { ...job, isRunning: isAlive(state) };
  }

  const fromMs = query.fromMs - RETURNS_WITHIN_MS - JOBS.spanMs;
  for (const segment of listSegments(folder).reverse()) {
    if (segment.kind !== JOBS || segment.startMs < fromMs) continue;
    const lines: Buffer[] = [];
    for await (const { bytes } of readSegment(segment))
      if (bytes.includes(query.id ?? '')) lines.push(bytes);
    for (let line; (line = lines.pop());) {
      const job = parseRecord(line);
      if (!job && line.toString().trim()) onDamage(segment.path);
      if (job && hasId(job, query.id)) yield withMetrics(job, query.metrics);
    }
  }
}

export async function* mergeByTime(streams: AsyncIterable<PastJob>[]): AsyncGenerator<PastJob> {
  const iterators = streams.map((stream) => stream[Symbol.asyncIterator]());
  const heads = await Promise.all(
    iterators.map(async (rest) => ({ rest, next: await rest.next() })),
  );
  try {
    for (;;) {
      const head = maxBy(heads, ({ next }) => (next.done ? -1 : next.value.savedMs));
      if (!head || head.next.done) return;
      yield head.next.value;
      head.next = await head.rest.next();
    }
  } finally {
    for (const iterator of iterators) await iterator.return?.();
  }
}

/** Each job once, in no exact order. A record is saved after its job starts, so older ones are other jobs'. */
export async function* joinJobs(
  streams: AsyncIterable<PastJob>[],
  { fromMs, toMs }: Interval,
): AsyncGenerator<PastJob> {
  const open = new Map<string, [PastJob, ...PastJob[]]>();
  function* sweep(savedMs: number) {
    for (const [key, records] of open) {
      if (records.some(({ startTimeMs }) => startTimeMs - RETURNS_WITHIN_MS <= savedMs)) continue;
      open.delete(key);
      const job = joinRecords(records);
      if (job.endTimeMs >= fromMs && job.seenFromMs <= toMs) yield job;
    }
  }
  let count = 0;
  for await (const record of mergeByTime(streams)) {
    if (!open.get(record.key)?.push(record)) open.set(record.key, [record]);
    if (++count % SWEEP_EVERY === 0) yield* sweep(record.savedMs);
  }
  yield* sweep(-Infinity);
}
