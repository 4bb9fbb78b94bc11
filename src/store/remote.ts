// Another machine's past, through `gpmtop agent --stored`: one query in, and its lines out.
import * as z from 'zod';
import { errorText, Failure } from '../base/errors.ts';
import { sanitizeJson, truncate } from '../base/text.ts';
import { withTimeout } from '../base/timeout.ts';
import type { Interval } from '../history/intervals.ts';
import type { PastJob } from '../insight/past-jobs.ts';
import type { Frame } from '../model/frame.ts';
import { readLines, type Line } from '../os/lines.ts';
import { parseLine } from '../sources/recording/parse.ts';
import { parseStatus, statusLine } from '../sources/remote/protocol.ts';
import { ConnectLimiter, startSsh } from '../sources/remote/ssh.ts';
import { mergeByTime, parseRecord, type JobQuery } from './jobs.ts';
import { findStores } from './layout.ts';
import { StoreReader, type HostPast } from './reader.ts';

/** With `maxGpuWindows` it asks for frames, and without it for jobs. */
const querySchema = z.object({
  fromMs: z.number(),
  toMs: z.number(),
  id: z.string().optional(),
  metrics: z.array(z.string()).optional(),
  maxGpuWindows: z.number().optional(),
});

const MAX_WARNINGS = 5;

/** The lines that answer a query. Only this host's, since others may share its home folder. */
export async function* answerQuery(text: string): AsyncGenerator<string> {
  const warnings: string[] = [];
  const reader = new StoreReader(undefined, undefined, (text) => warnings.push(text));
  if (!reader.hasHistory())
    throw new Failure(`nothing is recorded in ${findStores().join(' or ')}`);
  let query;
  try {
    query = querySchema.parse(JSON.parse(text));
  } catch {
    throw new Failure('--stored reads a query from `gpmtop --host` on its input');
  }
  const answers = query.maxGpuWindows
    ? reader.readFinely(query, query.maxGpuWindows)
    : mergeByTime(reader.readRecords(query));
  for await (const answer of answers) yield `${sanitizeJson(answer)}\n`;
  yield statusLine({ warnings: warnings.slice(0, MAX_WARNINGS) });
}

const SILENCE_MS = 30_000;
const MAX_MESSAGE_LENGTH = 300;
const limiter = new ConnectLimiter();

type Notify = (message: string, isFailure: boolean) => void;

export class RemotePast implements HostPast {
  readonly host: string;
  readonly #program: string;
  readonly #notify: Notify;

  /** A host that fails ends only its own part. */
  constructor(host: string, program: string, notify: Notify) {
    this.host = host;
    this.#program = program;
    this.#notify = notify;
  }

  readRecords(query: JobQuery): AsyncIterable<PastJob>[] {
    return [this.#readRecords(query)];
  }

  async *readFinely(range: Interval, maxGpuWindows: number): AsyncGenerator<Frame> {
    for await (const line of this.#ask({ ...range, maxGpuWindows }))
      for (const frame of parseLine(line).frames) yield { ...frame, host: this.host };
  }

  /** Machines may all call themselves the same, so a job gets our name for its host. */
  async *#readRecords(query: JobQuery): AsyncGenerator<PastJob> {
    const { host } = this;
    for await (const { bytes } of this.#ask(query)) {
      const job = parseRecord(bytes);
      if (!job) continue;
      const key = job.key.startsWith('slurm ') ? job.key : `${host} ${job.key}`;
      yield { ...job, key, hosts: [host], gpuHosts: job.gpus.map(() => host) };
    }
  }

  /** The agent's status line comes before the answer, and again after it. */
  async *#ask(query: z.infer<typeof querySchema>): AsyncGenerator<Line> {
    const leave = await limiter.enter(0);
    const ssh = startSsh(this.host, [this.#program, 'agent', '--stored']);
    ssh.stdin.end(`${JSON.stringify(query)}\n`);
    const lines = readLines(ssh.stdout);
    try {
      for (let isGreeted = false; ;) {
        const line = await withTimeout(SILENCE_MS, lines.next());
        leave();
        if (!line) throw new Error('the host is not answering');
        if (line.done) throw new Error(await ssh.ended);
        const status = parseStatus(line.value.bytes);
        if (status?.trouble) throw new Error(status.trouble);
        for (const text of status?.warnings ?? [])
          this.#notify(truncate(text, MAX_MESSAGE_LENGTH), false);
        if (status && isGreeted) return;
        if (status) isGreeted = true;
        else if (isGreeted) yield line.value;
      }
    } catch (error) {
      const cause = errorText(error);
      const isOld = cause.includes('unknown flag --stored');
      this.#notify(
        isOld ? 'its gpmtop keeps no history; upgrade it' : truncate(cause, MAX_MESSAGE_LENGTH),
        true,
      );
    } finally {
      leave();
      ssh.kill();
    }
  }
}
