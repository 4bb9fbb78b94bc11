// The recorded hosts and the range of time that a command reads.
import { hostname } from 'node:os';
import { Failure, UsageError } from '../base/errors.ts';
import { localTime } from '../base/units.ts';
import type { Interval } from '../history/intervals.ts';
import { notice } from '../os/output.ts';
import { joinJobs, type JobQuery } from '../store/jobs.ts';
import { findStores } from '../store/layout.ts';
import { StoreReader, type HostPast } from '../store/reader.ts';
import type { Flags } from './flags.ts';

export function chooseRange({ since, until }: Flags, defaultFromMs = 0): Interval {
  const range = { fromMs: Math.max(0, since ?? defaultFromMs), toMs: until ?? Date.now() };
  if (range.fromMs < range.toMs) return range;
  throw new UsageError(
    `--since (${localTime(range.fromMs)}) is not before ${until ? `--until (${localTime(until)})` : 'now'}`,
  );
}

/** Those of `--host`, or else every host in this machine's stores. */
export async function openPast(flags: Flags) {
  const failed = new Set<string>();
  let hosts: HostPast[];
  if (flags.host) {
    const { RemotePast } = await import('../store/remote.ts');
    hosts = flags.host.map(
      (host) =>
        new RemotePast(host, flags['remote-path'] ?? 'gpmtop', (message, isFailure) => {
          if (!failed.has(host)) notice(`${host}: ${message}`);
          if (isFailure) failed.add(host);
        }),
    );
  } else {
    const readers = (hosts = StoreReader.ofAllHosts(findStores(), notice));
    if (readers.length === 0)
      throw new Failure(
        `nothing is recorded in ${findStores().join(' or ')}; \`gpmtop record\` keeps the history`,
      );
    if (readers.some((reader) => reader.host === hostname() && !reader.isRecording()))
      notice('no recorder runs on this machine now; `gpmtop record` starts one');
  }
  const readJobs = (query: JobQuery) =>
    joinJobs(
      hosts.flatMap((host) => host.readRecords(query)),
      query,
    );
  return { hosts, failed, readJobs };
}

export type Past = Awaited<ReturnType<typeof openPast>>;
