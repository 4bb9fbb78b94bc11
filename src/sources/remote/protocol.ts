// What `gpmtop agent` and `gpmtop --host` say to each other. docs/internals/remote.md describes it.
import * as z from 'zod';
import { Failure } from '../../base/errors.ts';
import { sumBy } from '../../base/numbers.ts';
import { sanitizeJson } from '../../base/text.ts';
import type { ClockPoint, Device, Frame } from '../../model/frame.ts';
import { joinPoints } from '../../model/join-points.ts';
import { findMetric, METRICS } from '../../model/metrics.ts';
import { mapReading } from '../../model/reading.ts';
import { INTERVAL_MS } from '../../model/sampler-protocol.ts';
import { withNameOnly } from '../../model/secrets.ts';
import { LEAN_INTERVAL_MS } from '../source.ts';

const VERSION = 1;
const OPENING = '{"gpmtopAgent":';

export const STATUS_EVERY_MS = 1000;
/** Lean frames are signs of life enough, until one is late. */
export const LEAN_SILENCE_MS = LEAN_INTERVAL_MS + 200;

const statusSchema = z.object({
  gpmtopAgent: z.int(),
  trouble: z.string().optional(),
  warnings: z.array(z.string()).max(16).optional(),
});
type Status = z.infer<typeof statusSchema>;

const names = z.array(z.string()).max(1024);
const controlSchema = z.object({
  intervalMs: z.number().min(INTERVAL_MS.min).max(INTERVAL_MS.max).optional(),
  sensors: names.optional(),
  /** The GPM metrics of lean frames, or null for whole frames. */
  lean: names.nullable().optional(),
});
/** What the viewer asks of the agent. Whatever it leaves out stays as it is. */
export type AgentControl = z.infer<typeof controlSchema>;

function parseLine<T>(schema: z.ZodType<T>, line: string): T | undefined {
  try {
    return schema.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}

/** The agent's first line, and then its sign of life. Its other lines are frames. */
export const statusLine = (news?: Omit<Status, 'gpmtopAgent'>) =>
  `${sanitizeJson({ gpmtopAgent: VERSION, ...news })}\n`;

/** Undefined for any other kind of line. A login script may have left text before it. */
export function parseStatus(line: Buffer): Status | undefined {
  const at = line.indexOf(OPENING);
  const status = at < 0 ? undefined : parseLine(statusSchema, line.toString('utf8', at));
  if (status && status.gpmtopAgent > VERSION)
    throw new Failure('its gpmtop is newer than this one can follow; upgrade gpmtop here');
  return status;
}

export const controlLine = (control: AgentControl) => `${JSON.stringify(control)}\n`;

/** Undefined for a line that only a later version understands. */
export const parseControl = (line: string) => parseLine(controlSchema, line);

// The frames of a host that is one row among many, which are a fraction of the size.

/** What the verdicts and the rates of work are made from. */
export const LEAN_METRICS = [
  ...new Set(METRICS.flatMap(({ isMinor, gpmMetrics }) => (isMinor ? [] : gpmMetrics))),
];

function asOneClock(points: ClockPoint[]): ClockPoint[] {
  const smClockMhz = Math.round(sumBy(points, (each) => each.smClockMhz) / points.length);
  return points.slice(-1).map(({ atMs }) => ({ atMs, smClockMhz }));
}

/** With these GPM metrics alone, nothing finer than the window, and ancestors by name. */
export function leanFrame(frame: Frame, metrics: readonly string[]): Frame {
  const chosen = <T>(all: Record<string, T>) =>
    Object.fromEntries(
      Object.entries(all).filter(
        ([name, value]) => metrics.includes(name) && (value !== 0 || !findMetric(name)?.isMinor),
      ),
    );
  const lean = <T extends Pick<Device, 'gpm'>>(target: T): T => ({
    ...target,
    gpm: mapReading(target.gpm, (gpm) => ({
      ...gpm,
      raw: chosen(gpm.raw),
      corrected: chosen(gpm.corrected),
      // One point stays, because it holds the weights of the window's figures.
      points: gpm.points.length > 0 ? [joinPoints(gpm.points)] : [],
    })),
  });
  const devices = frame.devices.map((device) => ({
    ...lean(device),
    clockPoints: asOneClock(device.clockPoints),
    slices: device.slices.map(lean),
  }));
  return { ...frame, devices, ancestors: frame.ancestors?.map(withNameOnly) };
}
