import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parse } from 'csv-parse/sync';

export type Row = Record<string, number>;

export const tracePath = (name: string) =>
  fileURLToPath(new URL(`../fixtures/traces/${name}.csv`, import.meta.url));

export function readTrace(path: string): Row[] {
  return parse(readFileSync(path), {
    columns: true,
    cast: (value, { header }) => (header ? value : value === '' ? NaN : Number(value)),
  });
}

/** Each load of a trace: its name, `start_s`, `end_s`, and its true figures. */
export function readLoads(trace: string) {
  return parse(readFileSync(tracePath(`${trace}-truth`)), { columns: true, cast: true }) as (Row & {
    load: string;
  })[];
}

export const total = <T>(items: T[], value: (item: T) => number) =>
  items.reduce((sum, item) => sum + value(item), 0);

export const mean = (values: number[]) => total(values, (value) => value) / values.length;

export const percentile = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];

/** A column's mean over some rows, weighted by another. Zero where there is no weight. */
export const weighted = (rows: Row[], column: string, weight: string) =>
  total(rows, (row) => row[column] * row[weight]) / total(rows, (row) => row[weight]) || 0;

/** True SM activity over some rows; NaN where the trace does not know it. */
export const truthOf = (rows: Row[]) =>
  total(rows, (row) => (row.latches ? row.true_sm * row.latches : 0)) /
  total(rows, (row) => row.latches);

export const computeOfPeak = (rows: Row[], maxMhz: number) =>
  total(rows, (row) => row.sm * row.sm_mcycles) / total(rows, (row) => row.latches * 0.1 * maxMhz);

type Interval = [latches: number, activity: number, mhz: number, readingMhz?: number];

/** A trace of plain intervals. Its utilization is unknown, and so never ends a rest. */
export function traceOf(intervals: Interval[]) {
  return intervals
    .flatMap(([latches, sm, mhz, reading = mhz]) =>
      Array.from({ length: latches }, () => ({
        latches: 1,
        sm,
        true_sm: sm,
        occupancy: sm / 2,
        tensor: sm / 2,
        graphics: sm > 0 ? 100 : 0,
        sm_mcycles: mhz / 10,
        sys_cycles: 1,
        sm_mhz: reading,
      })),
    )
    .map((row, n) => ({ ...row, visible_s: n / 10 }));
}

/** The trace with 7 s more in each pause, which is long enough for the card to be left to rest. */
export function withLongPauses(rows: Row[]): Row[] {
  let addedS = 0;
  let stillRows = 0;
  return rows.flatMap((row, n) => {
    const isStill = row.latches === 1 && row.sm === 0 && row.sm_mhz === rows[n - 1]?.sm_mhz;
    stillRows = isStill ? stillRows + 1 : 0;
    const copies = Array.from({ length: stillRows === 5 ? 71 : 1 }, (_, copy) => ({
      ...row,
      visible_s: row.visible_s + addedS + copy / 10,
    }));
    addedS += (copies.length - 1) / 10;
    return copies;
  });
}
