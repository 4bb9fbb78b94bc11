import * as z from 'zod';
import { FRAME_VERSION, MAX_GPUS, MAX_MARK_NAMES, MAX_POINTS } from './frame-limits.ts';
import { REASONS, type Reason } from './reading.ts';
import { THROTTLE_REASONS, type ThrottleReason } from './throttle.ts';

/** How many were read so far, which tells whether a check changed anything. */
const laterWords = { met: 0 };

/** One of these words, or one that a later release added, which is read as `instead`. */
export function word<const Word extends string>(words: readonly Word[], instead: Word) {
  return z
    .string()
    .meta({ examples: words.filter((known) => known !== 'unknown') })
    .transform((text) => {
      if (words.includes(text as Word)) return text as Word;
      laterWords.met++;
      return instead;
    });
}

const reason = word(Object.keys(REASONS) as Reason[], 'unknown').meta({
  id: 'Reason',
  description: 'Stands in place of a value that is not known.',
});
const orReason = <T extends z.ZodType>(value: T) => z.union([value, reason]);

const amount = z.number().min(0).max(Number.MAX_SAFE_INTEGER);
const count = z.int().min(0);
const reading = orReason(amount).meta({ id: 'Reading', description: 'A number, or why not.' });
const percent = orReason(z.number().min(0).max(100)).meta({ id: 'Percent' });
const celsius = orReason(z.number().min(-273).max(1000)).meta({ id: 'Celsius' });
const flag = orReason(z.boolean()).meta({ id: 'Flag' });
const text = z.string().nullable();

const memory = z
  .object({
    totalBytes: reading,
    usedBytes: reading.describe("Without the driver's own reserve, as in nvidia-smi."),
    freeBytes: reading,
  })
  .meta({ id: 'Memory' });

const pointTime = z
  .number()
  .describe('When the point ended, from the start of the window. Take a negative one as 0.');

const activityPoint = z
  .object({
    atMs: pointTime,
    durationMs: amount.describe('The time that the counters cover: a whole number of latches.'),
    megacycles: amount.describe('SM cycles elapsed, active or not.'),
    rawPercent: z.number().min(0).max(100),
    correctedPercent: z.number().min(0).max(100),
  })
  .describe('SM_UTIL over one step of about 100 ms.');

const gpm = z
  .object({
    // A record would be copied to be checked, which takes eight times as long.
    raw: z
      .object({})
      .catchall(reading)
      .describe("The driver's answers for the window, by metric name. Absent: the card lacks it."),
    corrected: z.record(z.string(), percent).describe('The SM metrics as shares of time.'),
    ofPeakPercent: percent.describe('Active SM cycles / (time x maximum clock).'),
    effectiveSmClockMhz: reading.describe('Elapsed SM cycles / time.'),
    isClockUpperBound: z
      .boolean()
      .optional()
      .describe('The cycles have not yet been scaled on a clock reading that can be trusted.'),
    isEstimate: z.boolean().optional().describe('The corrected figures are an estimate.'),
    waitingPercent: amount
      .optional()
      .describe('The share of the window in steps that only spun, as for a peer. A lower bound.'),
    points: z.array(activityPoint).max(MAX_POINTS),
  })
  .meta({ id: 'Gpm' });

const facts = z.array(z.object({ label: z.string(), value: text })).meta({ id: 'Facts' });

const deviceEvent = z
  .object({
    timeMs: amount.describe('When it was noticed, in Unix time: within about a second of it.'),
    count: count.describe('How often it came in its window.'),
    code: count.describe("The vendor's number for it."),
    name: z.string().describe('Such as Xid 79.'),
    meaning: z.string(),
    remedy: z.string(),
    isDeviceFault: z.boolean().describe('The GPU needs a reset or a repair.'),
  })
  .meta({ id: 'Event' });

const details = z
  .object({
    library: text.describe('The path of the driver library in use.'),
    driverVersion: text,
    apiVersion: text,
    gpmStreaming: orReason(z.boolean()),
    migEnabled: orReason(z.boolean()),
    earlierEvents: orReason(z.array(deviceEvent)).optional().describe("From the kernel's log."),
    summary: facts.describe('The few facts that size the GPU.'),
    facts,
  })
  .describe('Present only where the command asks for it.');

const sliceId = z.object({ gpuInstanceId: count, computeInstanceId: count.nullable() });

const slice = sliceId
  .extend({
    name: text,
    uuid: text,
    profile: text.describe('Such as 1g.10gb.'),
    smCount: reading,
    utilizationPercent: percent.optional().describe('Of an AMD partition.'),
    memory: memory.describe('That of the GPU instance, which its compute instances share.'),
    gpm: orReason(gpm),
    facts: facts.optional(),
  })
  .meta({ id: 'Slice' });

const tasks = z
  .object({
    count,
    cpuPercent: amount.describe('Of all together. 100 is one core.'),
    queuedPercent: amount.describe('Ready to run, and waiting for a core.'),
    inDisk: count.describe('How many were waiting for storage as the window ended.'),
    inPoll: count.optional().describe('Likewise for a pipe or a socket. Only their owner may see.'),
    inCall: count.optional().describe('Likewise in any other call, but for a lock.'),
  })
  .meta({ id: 'Tasks' });

const activity = z
  .object({
    main: tasks.describe('Its main thread.'),
    threads: tasks.optional().describe('Its other threads that work, where they do much.'),
    workers: tasks.describe('Its descendants that work, and use no GPU.'),
    isLoader: z.boolean().describe("The workers have the name of PyTorch's data loader."),
    allowedCores: count,
    firstCore: count
      .optional()
      .describe('Which tells ranks that are pinned to cores of their own.'),
    freeCores: amount.optional().describe('Of those that it is allowed.'),
    quotaCores: amount.optional().describe("Its cgroup's CPU quota."),
    quotaHitPercent: amount.optional().describe('The share of periods in which that ran out.'),
    readBytesPerSec: amount.optional().describe('From storage, by the process itself.'),
    writeBytesPerSec: amount.optional(),
    majorFaultsPerSec: amount.describe('Of the process and its workers.'),
  })
  .describe('What it did on the host. Read only while its GPU loses time.');

const stackLine = z.object({
  file: z.string(),
  line: count,
  function: z.string(),
  lostMs: amount.describe("The GPU's lost time that the samples at this line stand for."),
  isFetching: z.boolean().describe('It was asking an iterator for its next item.'),
  isOnQueue: z.boolean().optional().describe('It was waiting on a queue, a pipe or a future.'),
});

const gpuProcess = z
  .object({
    pid: count.describe('As the driver reports it, which may be in another PID namespace.'),
    slice: sliceId.nullable(),
    types: z.array(
      word(['compute', 'graphics', 'mps', 'media', 'copy', 'render', 'other'], 'other'),
    ),
    gpuMemoryBytes: reading,
    sharedMemoryBytes: reading.describe('Device memory that it shares with other processes.'),
    smPercent: percent,
    uid: reading,
    user: text,
    command: text,
    cpuPercent: reading.describe('100 is one core.'),
    hostMemoryBytes: reading,
    runTimeMs: reading,
    slurmJob: text,
    containerId: text,
    podId: text.describe('The UID of its Kubernetes pod.'),
    pod: z.object({ name: z.string(), namespace: z.string(), container: z.string() }).optional(),
    rank: count.optional().describe('In its distributed job.'),
    activity: activity.optional(),
    stacks: z.array(stackLine).max(MAX_POINTS).optional().describe('From py-spy.'),
    jobMemory: z
      .object({ usedBytes: amount, freeBytes: amount })
      .optional()
      .describe('Host memory: that of its process tree, and what is left. Read every 10 s.'),
    runId: z
      .string()
      .optional()
      .describe("That of the frame's run, if it is one of its processes."),
    parentPid: reading.optional(),
    startTicks: reading.describe('The start time in /proc/PID/stat, which tells a reused PID.'),
  })
  .meta({ id: 'Process' });

const device = z
  .object({
    index: count,
    vendor: z.string(),
    name: text,
    uuid: text,
    pciBusId: text,
    // Of the three, only no-access says nothing of the GPU's health.
    status: word(['ok', 'lost', 'no-access'], 'no-access'),
    isAsleep: z
      .boolean()
      .optional()
      .describe('It is powered down, and is not read. Absent for a GPU that cannot sleep.'),
    isLeftToSleep: z
      .boolean()
      .optional()
      .describe('It is idle, and is not read so that it can fall asleep.'),
    utilizationPercent: percent.describe('The share of the window in which any kernel ran.'),
    isUtilizationUpperBound: z
      .boolean()
      .optional()
      .describe('The utilization is the share of time awake, which is at least that of work.'),
    memoryUtilizationPercent: percent,
    memory,
    smClockMhz: reading,
    maxSmClockMhz: reading,
    topSmClockMhz: amount
      .optional()
      .describe('The highest clock that it has been seen to reach with nothing holding it back.'),
    memoryClockMhz: reading,
    clockPoints: z.array(z.object({ atMs: pointTime, smClockMhz: amount })).max(MAX_POINTS),
    pstate: reading,
    throttleReasons: orReason(
      z.array(word(Object.keys(THROTTLE_REASONS) as ThrottleReason[], 'unknown')),
    ),
    clockEventMask: reading.describe("NVML's bit mask behind throttleReasons."),
    powerWatts: reading,
    powerLimitWatts: reading,
    energyJoules: reading.describe(
      'A running total. Expensive, so collected by `run` and `serve` alone.',
    ),
    temperatureCelsius: celsius,
    memoryTemperatureCelsius: celsius,
    fanPercent: reading,
    eccErrors: z.object({
      uncorrectedVolatile: reading.describe('Since the driver was loaded.'),
      uncorrectedAggregate: reading.describe("Over the card's life."),
      correctedAggregate: reading,
    }),
    rowRemapPending: orReason(z.boolean()),
    rowRemapFailed: orReason(z.boolean()).optional(),
    pageRetirementPending: orReason(z.boolean()).optional(),
    recoveryAction: reading
      .optional()
      .describe(
        '0 none, 1 reset, 2 reboot, 3 drain peer traffic, 4 drain and reset, 5 recover the IMEX domain.',
      ),
    repairPending: flag.optional().describe('A memory channel or an SM waits to be replaced.'),
    isFabricDown: flag.optional().describe('It has not joined the NVSwitch fabric of its host.'),
    isComputeProhibited: flag.optional(),
    isMigEnabled: flag.optional(),
    events: z
      .array(deviceEvent)
      .optional()
      .describe('The errors that the driver reported in this window. Absent if there were none.'),
    faultEvent: orReason(deviceEvent.nullable())
      .optional()
      .describe('The latest event that is a device fault, or null.'),
    linkFaults: z
      .object({
        pcieNarrow: flag.describe('Fewer lanes than it should have, while it works.'),
        pcieReplays: flag.describe('Many replays, lately.'),
        nvlinkDown: flag.describe('A link that should be up is not.'),
        nvlinkErrors: flag.describe('A recovery or many replays, lately.'),
      })
      .optional(),
    sensors: z
      .record(z.string(), reading)
      .optional()
      .describe('Further readings, by the name and in the unit of their metric.'),
    smCount: reading.optional(),
    computeCapability: text.optional().describe('Such as 9.0.'),
    memoryBusBits: reading.optional(),
    gpm: orReason(gpm),
    slices: z.array(slice).max(64),
    processes: orReason(z.array(gpuProcess)),
    details: details.optional(),
  })
  .meta({ id: 'Device' });

const hostLoad = z.object({
  cpuPercent: percent.describe('Over the window. 100 is every core.'),
  memoryUsedBytes: reading.describe('The total less what is available, as in `free`.'),
  memoryTotalBytes: reading,
});

const ancestor = z.object({ pid: count, parentPid: count, user: text, command: text });

const run = z
  .object({
    id: z.string(),
    command: z.string(),
    startTimeMs: amount,
    settings: z
      .record(z.string(), z.string())
      .describe("gpmtop's flags, and the command's variables that bear on its speed."),
    exit: z
      .object({ timeMs: amount, status: count.describe('As a shell gives it.'), signal: text })
      .optional()
      .describe('In the frames after the command has ended.'),
  })
  .describe('The command, in a recording by `gpmtop run`.');

const mark = z
  .object({
    name: z.string(),
    count: count.describe('How often it was set in the window.'),
    durationMs: amount.describe('For how much of the window it was the latest mark.'),
    lastTimeMs: amount.optional().describe('When it was last set, in Unix time.'),
  })
  .describe("A name that `run`'s command gave to a phase, or to each step.");

/** The one definition of a frame. Types, validation and the JSON Schema all come from it. */
export const frameSchema = z
  .object({
    gpmtopFrame: z.literal(FRAME_VERSION).describe('The version of this format.'),
    endTimeMs: z.number().min(0).max(8e15).describe('The end of the window, in Unix time.'),
    durationMs: amount.describe('The length of the window; 0 for an instant reading.'),
    sequence: count.describe('One more than the frame before, unless a gap lies between them.'),
    host: z.string(),
    driverVersion: text,
    cudaVersion: reading.describe('1000 x major + 10 x minor.'),
    devices: z.array(device).max(MAX_GPUS),
    precision: z
      .string()
      .optional()
      .describe('What --precision declared the tensor work to be, such as bf16.'),
    run: run.optional(),
    marks: z.array(mark).max(MAX_MARK_NAMES).optional(),
    hostLoad: hostLoad.optional(),
    ancestors: z
      .array(ancestor)
      .optional()
      .describe("The processes' parents, theirs, and so on, each once. Some may use a GPU too."),
  })
  .meta({ title: 'gpmtop frame', description: 'Everything known about a host over one window.' });

/** Checks about three times as fast. It is made on first use. */
let compiled: typeof frameSchema | undefined;

/** The value as a frame that holds only words which this release knows, or why it is none. */
export function checkFrame(value: unknown) {
  const metBefore = laterWords.met;
  // zod's copy takes time, and twice the memory of the original.
  if ((compiled ??= z.compile(frameSchema)).validate(value) && laterWords.met === metBefore)
    return { frame: value as z.output<typeof frameSchema> };
  const { data, error } = frameSchema.safeParse(value);
  return error ? { error } : { frame: data };
}
