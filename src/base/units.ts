const pad = (value: number, digits = 2) => String(value).padStart(digits, '0');

export const MIB = 2 ** 20;
export const GIB = 2 ** 30;

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** Local time with milliseconds and no offset, as in 2025-11-21T10:30:45.123. */
export function localTimestamp(timeMs: number): string {
  const offsetMs = new Date(timeMs).getTimezoneOffset() * 60_000;
  return new Date(timeMs - offsetMs).toISOString().slice(0, -1);
}

/** Local time to the second, as in 2025-11-21 10:30:45. */
export function localTime(timeMs: number): string {
  return localTimestamp(timeMs).slice(0, -4).replace('T', ' ');
}

/** 4:05, 3:04:05 or 2d 03:04. */
export function formatDuration(durationMs: number): string {
  const total = Math.floor(Math.max(0, durationMs) / 1000);
  const [days, hours] = [Math.floor(total / 86_400), Math.floor(total / 3600) % 24];
  const [minutes, seconds] = [Math.floor(total / 60) % 60, total % 60];
  if (days > 0) return `${days}d ${pad(hours)}:${pad(minutes)}`;
  return hours > 0 ? `${hours}:${pad(minutes)}:${pad(seconds)}` : `${minutes}:${pad(seconds)}`;
}

/** 512M or 12.3G, in powers of two. */
export function formatBytes(bytes: number): string {
  if (bytes < 999.5 * MIB) return `${Math.round(bytes / MIB)}M`;
  return `${(bytes / GIB).toFixed(bytes < 99.95 * GIB ? 1 : 0)}G`;
}

/** 0.2 s or 10 s. */
export function formatSeconds(durationMs: number): string {
  return `${Number((durationMs / 1000).toFixed(2))} s`;
}

/** 2.5 s, 4 min 10 s or 3 h 5 min. Beside times of day, 4:10 would read as one. */
export function formatLength(ms: number): string {
  if (ms < 59_500) return `${Number((ms / 1000).toFixed(ms < 10_000 ? 1 : 0))} s`;
  const [small, units] = ms < 3_599_500 ? [1000, ['min', 's']] : [60_000, ['h', 'min']];
  const count = Math.round(ms / small);
  const parts = [Math.floor(count / 60), count % 60];
  return parts.flatMap((part, n) => (part ? `${part} ${units[n] ?? ''}` : [])).join(' ');
}

/** Three figures, or all that come before the point. */
export function formatNumber(value: number): string {
  if (Math.abs(value) >= 100) return value.toFixed(0);
  return Math.abs(value) < 1e-5 ? '0' : String(Number(value.toPrecision(3)));
}

/** Writes the times of a span: with the date, only where it is long enough to need one. */
export const clockFor = (lengthMs: number) => (timeMs: number) =>
  localTime(timeMs).slice(lengthMs < 86_400_000 ? 11 : 0);

/** 840 J, 4.28 Wh or 12.3 kWh. */
export function formatEnergy(joules: number): string {
  if (joules < 10_000) return `${joules.toFixed(0)} J`;
  return joules < 3.6e6
    ? `${formatNumber(joules / 3600)} Wh`
    : `${formatNumber(joules / 3.6e6)} kWh`;
}
