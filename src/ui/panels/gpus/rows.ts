import { memoize, memoizeEach } from '../../../base/memoize.ts';
import {
  findJobGpus,
  judgeDevice,
  measureNow,
  NOW_MS,
  summarizeJobs,
  type JobSummary,
} from '../../../insight/jobs.ts';
import { takeLast, type Subject } from '../../../insight/subject.ts';
import type { Verdict } from '../../../insight/verdicts.ts';
import { targetLabel, type Target } from '../../../model/frame.ts';
import { speedMetrics } from '../../../model/metrics.ts';
import type { Host } from '../../feeds/feed.ts';

/** A GPU or slice on the screen, over the span. */
export interface TargetRow extends Subject {
  key: string;
  host: Host;
  verdicts: Verdict[];
}

export const targetKeyOn = (host: Host, { device, slice }: Target) =>
  `${host.name}/${targetLabel(device.index, slice)}`;

const measureHost = memoizeEach((host: Host, spanMs: number) =>
  host.trouble ? [] : measureNow(host, speedMetrics(undefined), spanMs),
);

/** The jobs of all hosts that answer. One may reach across hosts. */
export const listJobs = memoize((hosts: readonly Host[], spanMs: number) =>
  summarizeJobs(hosts.flatMap((host) => measureHost(host, spanMs))),
);

/** A host's GPUs and slices, with their verdicts. */
export const listTargetRows = memoizeEach(
  (host: Host, jobs: readonly JobSummary[], spanMs: number) => {
    const { timeline, atMs, frame } = host;
    const makeRow = (target: Target): TargetRow => {
      const subject = { timeline, target, fromMs: atMs - spanMs, toMs: atMs };
      const { verdicts } = judgeDevice(
        takeLast(subject, Math.max(NOW_MS, spanMs)),
        findJobGpus(jobs, subject),
      );
      return { key: targetKeyOn(host, target), host, verdicts, ...subject };
    };
    const devices = frame?.devices ?? [];
    return {
      gpus: devices.map((device) => makeRow({ device })),
      slices: devices.flatMap((device) => device.slices.map((slice) => makeRow({ device, slice }))),
    };
  },
);
