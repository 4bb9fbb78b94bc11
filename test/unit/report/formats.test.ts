import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { compare } from '../../../src/insight/report/compare.ts';
import { findMetrics } from '../../../src/model/metrics.ts';
import { comparisonJson, reportJson } from '../../../src/outputs/report/json.ts';
import { comparisonText, reportText } from '../../../src/outputs/report/text.ts';
import { anyFrame } from '../../support/frames.ts';
import {
  fixtureFrames,
  framesOf,
  gpu,
  reportOn,
  START_MS,
  threePhases,
} from '../../support/runs.ts';

const steady = (seconds: number, at, fields?) =>
  reportOn(framesOf(seconds, at, fields), { precision: 'bf16' });

describe('a comparison', () => {
  const spare = gpu(0, { index: 2, processes: [], usedGib: 0 });
  const a = steady(30, () => gpu(40));
  const b = steady(60, () => [gpu(100), gpu(100, { index: 1 }), spare], { host: 'other' });
  const { differences, findings } = JSON.parse(comparisonJson(compare(a, b)));
  const row = (wanted: string) => differences.find(({ name }) => name === wanted);

  it('takes rates for one GPU that worked, and amounts for all', () => {
    expect(row('SM_UTIL_CORRECTED')).toMatchObject({ a: 40, b: 100, changePercent: 150 });
    expect(row('TENSOR_TFLOPS').changePercent).toBeCloseTo(150, 3);
    expect(row('TFLOPS_IN_ALL').changePercent).toBeCloseTo(400, 3);
    expect(row('TFLOPS_WHILE_BUSY').changePercent).toBeCloseTo(0, 3);
    expect(row('LENGTH')).toMatchObject({ a: 30, b: 60 });
    expect(row('GPUS')).toMatchObject({ a: 1, b: 2 });
    expect(row('ENERGY')).toMatchObject({ a: 0.0025, aIs: 'estimate' });
  });

  it('has no sum over GPUs where each run has one', () => {
    expect(comparisonText(compare(a, b))).toContain('of all GPUs');
    expect(comparisonText(compare(a, a))).not.toContain('of all GPUs');
  });

  it('has the largest differences first', () => {
    const sizes = differences
      .filter(({ isSlight }) => !isSlight)
      .map(({ changePercent }) => Math.abs(changePercent));
    expect(sizes.length).toBeGreaterThan(15);
    expect(sizes).toEqual(sizes.toSorted((one, other) => other - one));
  });

  it('lists a difference once, and keeps its other forms in JSON', () => {
    const labels = comparisonText(compare(a, b)).match(
      /^ {2}(Busy|Time idle|Time working|Utilization) /gm,
    );
    expect(labels).toEqual(['  Time working ']);
    expect(row('BUSY')).toMatchObject({ a: 40, b: 100, sameAs: 'TIME_WORKING' });
    expect(row('TIME_WORKING').sameAs).toBeNull();
  });

  it('lists related figures that part, and those that were asked for', () => {
    const throttled = steady(30, () => gpu(40, { mhz: 1485 }));
    expect(comparisonText(compare(a, throttled))).toMatch(/SM cycles used, of max .* −25%/);
    const metrics = findMetrics(['BUSY']);
    const [one, other] = [40, 80].map((percent) =>
      reportOn(
        framesOf(30, () => gpu(percent)),
        { metrics },
      ),
    );
    expect(comparisonText(compare(one, other))).toMatch(/^ {2}Busy /m);
  });

  it('sets each of several runs against the first', () => {
    const three = compare(
      a,
      b,
      steady(30, () => gpu(20)),
    );
    const json = JSON.parse(comparisonJson(three));
    expect(json.runs).toHaveLength(3);
    expect(json.differences.find(({ name }) => name === 'SM_UTIL_CORRECTED')).toMatchObject({
      ...{ a: 40, b: 100, changePercent: 150 },
      values: [
        { value: 40, changePercent: null },
        { value: 100, changePercent: 150 },
        { value: 20, changePercent: -50 },
      ],
    });
    expect(json.findings[1].text).toMatch(/^Compared with A, run C did 50% less arithmetic/);
    expect(comparisonText(three)).toMatch(
      /SM activity, corrected +40.0 +100.0 +20.0 +\+150% +−50%/,
    );
  });

  it('says once what holds of several runs', () => {
    const texts = compare(a, b, a).findings.map(({ text }) => text);
    expect(texts).toContainEqual(expect.stringMatching(/^In A and C: /));
    expect(texts).not.toContainEqual(expect.stringMatching(/^In C: /));
  });

  it('says which run did more, and why', () => {
    expect(findings[0].text).toMatch(/^B did 2\.5 times as much arithmetic/);
    expect(findings[0].advice).toContain('down to idle time');
    const slower = steady(30, () => gpu(40, { mhz: 1485 }));
    expect(comparisonText(compare(a, slower))).toMatch(/25% less.*the speed while busy/s);
  });

  it('gives no change for a figure that one run lacks', () => {
    const old = steady(30, () => gpu(40, { smCount: undefined }));
    expect(comparisonText(compare(old, b))).toMatch(/^ +TFLOP\/s in bf16 +- +856\.4 +- /m);
  });
});

describe('a real ResNet in tf32, against one in bf16 that is 57% faster', () => {
  const compared = (...precisions) =>
    compare(
      ...['tf32', 'bf16'].map((name, n) =>
        reportOn(fixtureFrames(`resnet-${name}`), { precision: precisions[n] }),
      ),
    );

  it('is not ranked by a precision that nobody declared', () => {
    for (const comparison of [compared(), compared('tf32')]) {
      expect(comparison.findings[0].advice).toContain('--precision tf32,bf16');
      expect(comparisonText(comparison)).not.toMatch(
        /Tensor TFLOP|TFLOP\/s i[fn] [bt]f|less arithmetic/,
      );
    }
  });

  it('is the slower once both are declared', () => {
    expect(compared('tf32', 'bf16').findings[0].text).toMatch(
      /^B did \d+% more .* TFLOP\/s in bf16 against 6\d\.\d TFLOP\/s in tf32/,
    );
  });
});

it('speaks of the precision only where it gives TFLOP/s', () => {
  const readText = (fields) => reportText(reportOn(framesOf(30, () => gpu(40, fields))));
  expect(readText({})).toContain('--precision');
  expect(readText({ smCount: undefined })).not.toContain('--precision');
});

it('has every field of its JSON in the manual', () => {
  const manual = readFileSync(
    new URL('../../../docs/internals/reports.md', import.meta.url),
    'utf8',
  );
  const words = new Set(manual.match(/`[^`\n]+`/g).flatMap((code) => code.match(/\w+/g)));
  const report = steady(100, threePhases);
  const fields = new Set<string>();
  JSON.parse(comparisonJson(compare(report, report)), (key) => void fields.add(key));
  expect(fields).toContain('peakMemoryBytes');
  expect([...fields].filter((key) => /^[a-z]/.test(key) && !words.has(key))).toEqual([]);
});

it('writes any frames as plain text with no NaN, and as JSON whose shares add up', () => {
  const reports = fc
    .array(anyFrame, { minLength: 1, maxLength: 6 })
    .filter((frames) => frames.some(({ durationMs, devices }) => durationMs && devices.length))
    .map((frames) => reportOn(frames));
  fc.assert(
    fc.property(reports, reports, (a, b) => {
      const text = reportText(a) + comparisonText(compare(a, b));
      expect(text.replaceAll('\n', '')).not.toMatch(/\p{Cc}|NaN|Infinity|undefined/u);
      for (const { time } of JSON.parse(reportJson(a)).devices.filter((device) => device.time))
        expect(time.workingPercent + time.throttledPercent + time.idlePercent).toBeCloseTo(100, 3);
    }),
    { seed: 1, numRuns: 25 },
  );
});

it('does not end before it starts, where recordings were joined out of order', () => {
  const frames = framesOf(60, () => gpu(100));
  const { startTimeMs, endTimeMs } = reportOn([...frames.slice(40), ...frames.slice(0, 10)]);
  expect([startTimeMs, endTimeMs]).toEqual([START_MS, START_MS + 60_000]);
});
