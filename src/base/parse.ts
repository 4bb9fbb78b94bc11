// Sizes, durations and times, as people type them.
import { DAY_MS, HOUR_MS } from './units.ts';

const SIZE = /^(\d+\.?\d*|\.\d+)\s*([kmgt])(?:i?b?)$/;

/** `20G`, `20 GiB` or `512mb` in bytes. All are powers of two, as on a GPU's box. */
export function parseSize(typed: string): number | undefined {
  const [, count, unit] = SIZE.exec(typed.trim().toLowerCase()) ?? [];
  return unit ? Number(count) * 1024 ** ('kmgt'.indexOf(unit) + 1) : undefined;
}

const UNITS: [name: RegExp, ms: number][] = [
  [/^(ms|msecs?|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
  [/^(d|days?)$/, 86_400_000],
  [/^(w|weeks?)$/, 7 * 86_400_000],
];

const NUMBER = String.raw`\d+(?:\.\d*)?|\.\d+`;
const BARE = new RegExp(`^(?:${NUMBER})$`);
const PART = new RegExp(String.raw`(${NUMBER})\s*([a-z]+)\s*`, 'gy');

/**
 * `500ms`, `0.5s` or `1h30m` in milliseconds, or undefined for anything else.
 * A number alone counts in `bareUnitMs`, where that is given.
 */
export function parseDuration(typed: string, bareUnitMs = NaN): number | undefined {
  const text = typed.trim().toLowerCase();
  let ms = NaN;
  if (BARE.test(text)) ms = Number(text) * bareUnitMs;
  else if (text && !text.replace(PART, '')) {
    ms = 0;
    for (const [, count, unit = ''] of text.matchAll(PART))
      ms += Number(count) * (UNITS.find(([name]) => name.test(unit))?.[1] ?? NaN);
  }
  // 1.1 x 1000 is not quite 1100.
  return Number.isFinite(ms) ? Number(ms.toPrecision(15)) : undefined;
}

/** A place in a recording, as it was typed and as it is meant. */
export type Moment = { text: string } & (
  { offsetMs: number } | { timeOfDayMs: number; positionMs: number } | { unixMs: number }
);

const TIME_OF_DAY = /^(\d\d?)(?::([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?)?\s*(?:([ap])\.?m\.?)?$/i;
const ISO =
  /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)\s*(Z|[+-]\d\d(?::?\d\d)?)?)?$/i;

function timeOfDayMs(text: string): number {
  const [, hour, minute = 0, second = 0, half] = TIME_OF_DAY.exec(text) ?? [];
  if (!(Number(hour) <= (half ? 12 : 23))) return NaN;
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
  return Math.round(hours * HOUR_MS + Number(minute) * 60_000 + Number(second) * 1000);
}

/** `0:30` or `1:02:03`, as gpmtop prints a position. */
const positionMs = (text: string) =>
  /^\d+(:[0-5]\d){1,2}$/.test(text)
    ? 1000 * text.split(':').reduce((sum, part) => 60 * sum + Number(part), 0)
    : NaN;

function unixMs(text: string): number {
  const [, date = '', time = '00:00', zone = ''] = ISO.exec(text) ?? [];
  // JavaScript would take 30 February for a day in March.
  if (!date || new Date(date).getUTCDate() !== Number(date.slice(-2))) return NaN;
  return Date.parse(`${date}T${time}${zone}${zone.length === 3 ? ':00' : ''}`);
}

/** `40m`, `03:00`, `3am` or `2026-03-02T03:00`. A bare number is in seconds. */
export function parseMoment(typed: string): Moment | undefined {
  const text = typed.trim();
  const offsetMs = parseDuration(text.replace(/^\+/, ''), 1000);
  if (offsetMs !== undefined) return { text, offsetMs };
  if (timeOfDayMs(text) >= 0)
    return { text, timeOfDayMs: timeOfDayMs(text), positionMs: positionMs(text) };
  if (positionMs(text) >= 0) return { text, offsetMs: positionMs(text) };
  return Number.isNaN(unixMs(text)) ? undefined : { text, unixMs: unixMs(text) };
}

/** Each time that the local clock shows a time of day, from the day before a moment on. */
export function* occurrences(timeOfDayMs: number, afterMs: number): Generator<number, never> {
  const day = new Date(afterMs - DAY_MS);
  for (let date = day.getDate(); ; date++) {
    const time = new Date(day.getFullYear(), day.getMonth(), date, 0, 0, 0, timeOfDayMs);
    yield time.getTime();
    // The hour that repeats in autumn.
    const later = new Date(time.getTime() + HOUR_MS);
    if (later.getHours() === time.getHours()) yield later.getTime();
  }
}

/** `8h` or `2 days ago`, `yesterday`, the last time that the clock showed `03:00`, or an ISO time. In Unix time. */
export function parsePastTime(typed: string, nowMs: number): number | undefined {
  const text = typed.trim().replace(/^(now ?)?- ?|\s+ago$/gi, '');
  // To journalctl, that is months.
  if (/\d\s*M$/.test(text)) return undefined;
  const backMs = /^now$/i.test(text) ? 0 : parseDuration(text);
  if (backMs !== undefined) return nowMs - backMs;
  const daysBack = ['today', 'yesterday'].indexOf(text.toLowerCase());
  const today = new Date(nowMs);
  if (daysBack >= 0)
    return new Date(today.getFullYear(), today.getMonth(), today.getDate() - daysBack).getTime();
  if (BARE.test(text) || !(timeOfDayMs(text) >= 0))
    return unixMs(text) >= 0 ? unixMs(text) : undefined;
  let latestMs: number | undefined;
  for (const timeMs of occurrences(timeOfDayMs(text), nowMs)) {
    if (timeMs > nowMs) break;
    latestMs = timeMs;
  }
  return latestMs;
}
