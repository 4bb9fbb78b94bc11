// Apart from its users, so that a recorder need not load the validator.
import * as z from 'zod';

const time = z.number().min(0).max(8e15);
const hours = z.number().min(0);

/** What readers rely on. The other fields of a report's job are passed on as they are. */
export const pastJobSchema = z.object({
  gpmtopJob: z.literal(1),
  /** The same for all parts of a job, on any host. */
  key: z.string(),
  savedMs: time,
  id: z.string(),
  user: z.string().nullable(),
  uid: z.number().nullable(),
  job: z.string().nullable(),
  command: z.string().nullable(),
  hosts: z.array(z.string()),
  gpus: z.array(z.string()),
  gpuHosts: z.array(z.string()),
  startTimeMs: time,
  /** When it was first seen on a GPU. */
  seenFromMs: time,
  endTimeMs: time,
  durationMs: z.number(),
  isRunning: z.boolean(),
  /** False while it runs, and where the recorder stopped before the job did. */
  isEndSeen: z.boolean(),
  isShared: z.boolean(),
  verdicts: z.array(
    z.object({
      kind: z.string(),
      lossPercent: z.number(),
      lossIs: z.string(),
      figures: z.looseObject({}),
      text: z.string(),
      cause: z.object({ kind: z.string() }).nullish(),
    }),
  ),
  time: z.looseObject({}).nullable(),
  peakMemoryBytes: z.number().nullable(),
  heldHours: hours,
  usedHours: hours,
  idleHours: hours,
  /** The GPU time after start-up, which its verdicts and figures are of. */
  judgedHours: hours,
  energyKwh: z.number().nullable(),
  isEnergyEstimate: z.boolean(),
  quantities: z.object({}).catchall(z.looseObject({})),
});

const compiled = z.compile(pastJobSchema);

/** Undefined for anything else. It is not copied, so that it keeps the fields that are not listed. */
export const checkPastJob = (value: unknown) => (compiled.validate(value) ? value : undefined);
