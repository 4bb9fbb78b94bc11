import { readFileSync } from 'node:fs';
import { errorCode } from '../base/errors.ts';
import { round } from '../base/numbers.ts';
import { isKnown, mapReading, within, type Reading, type Reason } from '../model/reading.ts';

/** A driver may list a file for all of its chips, and refuse it on those that lack the sensor. */
const REASON_BY_CODE: Record<string, Reason> = {
  ENOENT: 'unsupported',
  ENOTSUP: 'unsupported',
  EINVAL: 'unsupported',
  ENODATA: 'unsupported',
  EACCES: 'needs-root',
};

export function readBytes(path: string): Reading<Buffer> {
  try {
    return readFileSync(path);
  } catch (error) {
    return REASON_BY_CODE[errorCode(error) ?? ''] ?? 'failed';
  }
}

/** A file's whole number, in units of `per`. */
export function readNumber(path: string, per = 1, min = 0): Reading {
  return mapReading(readBytes(path), (bytes): Reading => {
    const text = bytes.toString().trim();
    if (!/^-?\d+$/.test(text)) return 'failed';
    return within(round(Number(text) / per, 3), min, Number.MAX_SAFE_INTEGER);
  });
}

export const readCelsius = (path: string) => within(readNumber(path, 1000, -273), -273, 1000);

/** The first that is known; or else the first reason that says more than `unsupported`. */
export function firstKnown<T>(...readings: Reading<T>[]): Reading<T> {
  return (
    readings.find((reading) => isKnown<T>(reading)) ??
    readings.find((reading) => reading !== 'unsupported') ??
    'unsupported'
  );
}

export const both = (a: Reading, b: Reading, combine: (a: number, b: number) => number): Reading =>
  mapReading(a, (first) => mapReading(b, (second) => combine(first, second)));

export const sum = (readings: Reading[]): Reading =>
  readings.length === 0 ? 'unsupported' : readings.reduce((a, b) => both(a, b, (x, y) => x + y));

/** The entries that the card has. */
export const toSensors = (all: Record<string, Reading>) =>
  Object.fromEntries(Object.entries(all).filter(([, reading]) => reading !== 'unsupported'));

const GIGATRANSFERS = [2.5, 5, 8, 16, 32, 64];

export const pcieGeneration = (gigatransfers: Reading): Reading =>
  mapReading(gigatransfers, (speed) => GIGATRANSFERS.indexOf(speed) + 1 || 'unsupported');
