import { memoize, memoizeEach } from '../../../base/memoize.ts';
import { lengthOf } from '../../../history/intervals.ts';
import { isFree } from '../../../insight/free.ts';
import {
  explainJob,
  findJobGpus,
  judgeDevice,
  measureNow,
  NOW_MS,
  summarizeJobs,
  type JobGpu,
  type JobSummary,
} from '../../../insight/jobs.ts';
import { takeLast, type Subject } from '../../../insight/subject.ts';
import type { Usage } from '../../../insight/usage.ts';
import type { Verdict } from '../../../insight/verdicts.ts';
import { targetLabel, type Target } from '../../../model/frame.ts';
import { speedMetrics } from '../../../model/metrics.ts';
import { faultsAt, isLatest, type Host } from '../../feeds/feed.ts';

/** A GPU or slice on the screen, over the span. */
export interface TargetRow extends Subject {
  key: string;
  host: Host;
  jobs: JobSummary[];
  jobGpus: JobGpu[];
  /** What the verdicts are about. */
  usage: Usage | undefined;
  /** Without their causes, which `explainRow` adds. */
  verdicts: Verdict[];
  /** How many of its job's GPUs wait for it. */
  holdsUp: number;
}

export const targetKeyOn = (host: Host, { device, slice }: Target) =>
  `${host.name}/${targetLabel(device.index, slice)}`;

const measureHost = memoizeEach((host: Host, spanMs: number) =>
  host.trouble
    ? []
    : measureNow(host, { metrics: speedMetrics(undefined), spanMs, wantsCauses: false }),
);

/** The jobs of all hosts that answer. One may reach across hosts. */
export const listJobs = memoize((hosts: readonly Host[], spanMs: number) =>
  summarizeJobs(hosts.flatMap((host) => measureHost(host, spanMs))),
);

const indexJobs = memoize(
  (jobs: readonly JobSummary[]) =>
    new Map(jobs.flatMap((job) => job.gpus.map((gpu) => [gpu, job]))),
);

const isWait = (verdict: Verdict) => verdict.kind === 'hung' || verdict.kind === 'waiting';

/**
 * Only a job's verdicts know which rank the others wait for, and that its ranks share the host's
 * cores. So its GPUs take its wait and its causes.
 */
function withPeers(verdicts: Verdict[], jobs: readonly JobSummary[], own: readonly JobGpu[]) {
  const job = jobs.find(({ gpus }) => gpus.length > 1);
  if (!job) return { verdicts, holdsUp: 0 };
  const wait = job.verdicts.find(isWait);
  const awaited = wait?.figures.awaited?.gpu;
  const isAwaited = ({ label, timeline }: JobGpu) =>
    awaited === label || awaited === `${label} of ${timeline.host}`;
  if (wait && own.some(isAwaited))
    return {
      verdicts: [wait, ...verdicts.filter((each) => !isWait(each))],
      holdsUp: job.gpus.length - 1,
    };
  const share = (verdict: Verdict): Verdict => {
    if (wait && awaited !== undefined && verdict.kind === wait.kind) return wait;
    const cause = job.verdicts.find(({ kind }) => kind === verdict.kind)?.cause;
    return verdict.cause && cause && cause.kind !== 'unknown' && jobs.length === 1
      ? { ...verdict, cause }
      : verdict;
  };
  return { verdicts: verdicts.map(share), holdsUp: 0 };
}

function judgeTarget(subject: Subject, jobs: readonly JobSummary[], own: readonly JobGpu[]) {
  const { usage, verdicts } = judgeDevice(
    takeLast(subject, Math.max(NOW_MS, lengthOf(subject))),
    own,
  );
  return { usage, ...withPeers(verdicts, jobs, own) };
}

/** A row's verdicts with their causes. */
export const explainRow = memoize((row: TargetRow): Verdict[] => {
  const jobs = row.jobs.map(explainJob);
  const [job, another] = jobs;
  if (job?.usage && job.gpus.length === 1 && !another) return job.verdicts;
  return judgeTarget(row, jobs, findJobGpus(jobs, row)).verdicts;
});

/** By the rule of `gpmtop free`. Of the past, it is only known that it was idle and had no job. */
export const isFreeAt = ({ host, target, jobs, verdicts }: TargetRow) =>
  isLatest(host)
    ? isFree(target)
    : jobs.length === 0 &&
      verdicts[0]?.kind === 'idle' &&
      faultsAt(host, target.device).length === 0;

/** A host's GPUs and slices, with their verdicts. */
export const listTargetRows = memoizeEach(
  (host: Host, jobs: readonly JobSummary[], spanMs: number) => {
    const { timeline, atMs, frame } = host;
    const makeRow = (target: Target): TargetRow => {
      const subject = { timeline, target, fromMs: atMs - spanMs, toMs: atMs };
      const own = findJobGpus(jobs, subject);
      const held = [...new Set(own.flatMap((gpu) => indexJobs(jobs).get(gpu) ?? []))];
      const seen = judgeTarget(subject, held, own);
      return {
        key: targetKeyOn(host, target),
        host,
        jobs: held,
        jobGpus: own,
        ...seen,
        ...subject,
      };
    };
    const devices = frame?.devices ?? [];
    return {
      gpus: devices.map((device) => makeRow({ device })),
      slices: devices.flatMap((device) => device.slices.map((slice) => makeRow({ device, slice }))),
    };
  },
);
