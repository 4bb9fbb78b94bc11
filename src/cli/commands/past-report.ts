// `gpmtop report` with --job, --user or --since: the frames come from the store.
import { Failure } from '../../base/errors.ts';
import { maxBy } from '../../base/numbers.ts';
import { DAY_MS, formatLength, localTime, MINUTE_MS } from '../../base/units.ts';
import { lengthOf, type Interval } from '../../history/intervals.ts';
import { TICK_MS } from '../../history/series.ts';
import { findWork } from '../../history/work.ts';
import { listVerdicts, type PastJob } from '../../insight/past-jobs.ts';
import { ReportBuilder, type Report } from '../../insight/report/report.ts';
import { checkPrecision } from '../../model/cards.ts';
import { processesOn, unknownDevice, type Device, type Frame } from '../../model/frame.ts';
import { isHeld } from '../../model/job.ts';
import { busyPercent } from '../../model/metrics/speed.ts';
import { valueOf } from '../../model/reading.ts';
import { LONG_WINDOW_MS } from '../../model/sampler-protocol.ts';
import { notice, progress } from '../../os/output.ts';
import { isChosen, matches } from '../../sources/select.ts';
import { findMiddle, findStart } from '../../store/levels.ts';
import { refuseFlags, type Flags } from '../flags.ts';
import { chooseRange, openPast, type Past } from '../past.ts';

/** So many windows of one GPU take about three seconds. Past that, a report is by the minute. */
const MAX_GPU_WINDOWS = 15_000;
/** Windows may be long even at full detail. */
const MERGED_FROM_MS = 1.1 * LONG_WINDOW_MS.unused;
const PROGRESS_EVERY_MS = 250;

/** What a report is about on one host. */
interface Scope extends Interval {
  /** Undefined for all of its GPUs. */
  indices?: Set<number>;
}

interface Subject {
  name: string;
  scopes: Map<string, Scope>;
  /** Where the report is of all of one job. */
  job?: PastJob | undefined;
  /** Whether a GPU is at work for the subject, in a window. */
  isOwn?: (device: Device, frame: Frame) => boolean;
}

/** Each host's range grows to hold its jobs, and the window before and after, which show how they began and ended. */
function addToScopes(scopes: Map<string, Scope>, job: PastJob, within: Interval): void {
  job.gpuHosts.forEach((host, n) => {
    const known = scopes.get(host);
    const [fromMs, toMs] = [job.seenFromMs - MINUTE_MS, job.endTimeMs + MINUTE_MS];
    scopes.set(host, {
      fromMs: Math.max(within.fromMs, Math.min(fromMs, known?.fromMs ?? Infinity)),
      toMs: Math.min(within.toMs, Math.max(toMs, known?.toMs ?? 0)),
      indices: (known?.indices ?? new Set<number>()).add(parseInt(job.gpus[n] ?? '')),
    });
  });
}

/** A job began in the second half of a long window, in which nothing had worked before it. */
function beginsLate({ seenFromMs }: PastJob, device: Device, frame: Frame): boolean {
  const window = { fromMs: findStart(frame), toMs: frame.endTimeMs };
  if (window.toMs - seenFromMs <= 2 * TICK_MS) return false;
  const [work] = findWork({ device }, window, valueOf(busyPercent({ device })) ?? 100);
  return (work?.fromMs ?? Infinity) >= seenFromMs;
}

async function findJob(past: Past, id: string, range: Interval, { gpu }: Flags): Promise<Subject> {
  const found: PastJob[] = [];
  for await (const job of past.readJobs({ ...range, id, metrics: [] })) found.push(job);
  const job = maxBy(found, ({ endTimeMs }) => endTimeMs);
  if (!job) throw new Failure(`no job ${id} was recorded; \`gpmtop jobs --since 7d\` lists some`);
  if (found.length > 1)
    notice(
      `${found.length} jobs had the id ${id}; this is the latest, and --until chooses another`,
    );
  const scopes = new Map<string, Scope>();
  addToScopes(scopes, job, range);
  const toMs = job.isRunning ? Infinity : job.endTimeMs;
  return {
    name: `job ${id}`,
    job: !gpu && job.seenFromMs >= range.fromMs && job.endTimeMs <= range.toMs ? job : undefined,
    scopes,
    isOwn: (device, frame) =>
      findMiddle(frame) < toMs &&
      (findMiddle(frame) > job.seenFromMs || beginsLate(job, device, frame)),
  };
}

async function findUsers(past: Past, user: string[], range: Interval): Promise<Subject> {
  const scopes = new Map<string, Scope>();
  for await (const job of past.readJobs({ ...range, metrics: [] }))
    if (user.some((name) => name === job.user || name === String(job.uid)))
      addToScopes(scopes, job, range);
  if (scopes.size === 0)
    throw new Failure(`no job of ${user.join(', ')} was recorded since ${localTime(range.fromMs)}`);
  return {
    name: `the jobs of ${user.join(', ')}`,
    scopes,
    isOwn: (device) => processesOn(device).some((process) => isChosen(process, { user })),
  };
}

/** A GPU in another job's time: which card it is, and nothing of that job's work. */
function withoutWork(device: Device): Device {
  const { gpm, utilizationPercent, memoryUtilizationPercent, powerWatts, energyJoules, memory } =
    unknownDevice(device, 'not-collected');
  const unknown = { gpm, utilizationPercent, memoryUtilizationPercent, powerWatts, energyJoules };
  return {
    ...device,
    ...unknown,
    memory: { ...memory, totalBytes: device.memory.totalBytes },
    ...{ smClockMhz: 'not-collected', clockPoints: [], throttleReasons: 'not-collected' },
    ...{ slices: [], processes: [], sensors: {} },
  };
}

/** From the frame before the subject's first to the one after its last. */
async function* trim(frames: AsyncIterable<Frame>, { isOwn }: Subject): AsyncGenerator<Frame> {
  let before: Frame | undefined;
  let wasOwn = false;
  for await (const frame of frames) {
    const own = frame.devices.filter((device) => isOwn?.(device, frame) ?? true);
    const devices = frame.devices.map((device) =>
      own.includes(device) || !isHeld({ device }) ? device : withoutWork(device),
    );
    const kept = { ...frame, devices };
    if (own.length > 0 && before) yield before;
    if (own.length > 0 || wasOwn) yield kept;
    before = own.length > 0 || wasOwn ? undefined : kept;
    wasOwn = own.length > 0;
  }
}

async function* narrow(frames: AsyncIterable<Frame>, { indices }: Scope, { gpu }: Flags) {
  const isWanted = (device: Device) =>
    (indices?.has(device.index) ?? true) && (gpu?.some((name) => matches(device, name)) ?? true);
  for await (const frame of frames) yield { ...frame, devices: frame.devices.filter(isWanted) };
}

/** The report, and whether every host answered. */
export async function readPastReport(flags: Flags): Promise<[Report, boolean]> {
  refuseFlags(flags, ['from', 'to'], 'on the store; give --since or --until');
  refuseFlags(flags, ['full-commands'], 'on the store, which keeps no arguments');
  const range = chooseRange(flags, flags.job ? 0 : (flags.until ?? Date.now()) - DAY_MS);
  const past = await openPast(flags);
  let subject: Subject = {
    name: 'the history',
    scopes: new Map(past.hosts.map(({ host }) => [host, range])),
  };
  if (flags.job) subject = await findJob(past, flags.job, range, flags);
  else if (flags.user) subject = await findUsers(past, flags.user, range);

  const builder = new ReportBuilder(flags);
  let [longestMs, reportedMs] = [0, performance.now()];
  for (const source of past.hosts) {
    const scope = subject.scopes.get(source.host);
    if (!scope) continue;
    const { fromMs, toMs } = scope;
    const frames = source.readFinely({ fromMs, toMs }, MAX_GPU_WINDOWS / subject.scopes.size);
    for await (const frame of trim(narrow(frames, scope, flags), subject)) {
      checkPrecision(frame, flags.precision);
      builder.add(frame);
      longestMs = Math.max(longestMs, frame.durationMs);
      if (performance.now() - reportedMs < PROGRESS_EVERY_MS) continue;
      reportedMs = performance.now();
      progress(`reading ${source.host} at ${localTime(findStart(frame))}`);
    }
  }
  progress('');
  if (builder.history.hosts.size === 0)
    throw new Failure(
      flags.job
        ? `no frames of ${subject.name} are kept${flags.gpu ? ' for that --gpu' : ''}; \`gpmtop jobs --job ${flags.job}\` has its summary`
        : `nothing${flags.gpu ? ' of that --gpu' : ''} was recorded from ${localTime(range.fromMs)} to ${localTime(range.toMs)}`,
    );
  const isMerged = longestMs >= MERGED_FROM_MS;
  const report = builder.build(
    subject.name + (isMerged ? `, in windows of up to ${formatLength(longestMs)}` : ''),
  );
  if (isMerged) allowForMerging(report, longestMs, subject.job);
  return [report, past.failed.size === 0];
}

/** Merged windows cannot show a short phase, and a job's own summary was made at full detail. */
function allowForMerging(report: Report, windowMs: number, stored: PastJob | undefined): void {
  for (const device of report.devices)
    device.phases = device.phases.filter(({ span }) => lengthOf(span) >= 2 * windowMs);
  const [job, another] = report.jobs.filter(({ id }) => id === stored?.id);
  // Only a report compares the GPUs of different hosts.
  if (stored && job && !another && !job.verdicts.some(({ kind }) => kind === 'straggler'))
    job.verdicts = listVerdicts(stored);
}
