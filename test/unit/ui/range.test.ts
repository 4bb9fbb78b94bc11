import { expect, it } from 'vitest';
import { reportOnRange } from '../../../src/insight/report/range.ts';
import { ReportBuilder, totalEnergy } from '../../../src/insight/report/report.ts';
import { buildTimeline } from '../../support/frames.ts';
import { framesOf, gpu, START_MS } from '../../support/runs.ts';

/** Starved, a gap, and then fed with one stall. */
const FRAMES = framesOf(120, (second) => {
  if (second < 60) return second !== 30 && gpu(20);
  return gpu(second >= 80 && second < 86 ? 0 : 99);
});

const reportOn = (from: number, to: number) =>
  reportOnRange({
    timelines: [buildTimeline(FRAMES)],
    fromTimeMs: START_MS + 1000 * from,
    toTimeMs: START_MS + 1000 * to,
  });

const summarize = ({ startTimeMs, lengthMs, jobs, gpus, events, hosts }) => ({
  ...{ startTimeMs, lengthMs },
  verdicts: jobs[0].verdicts.map(({ kind, lossPercent }) => [kind, Math.round(lossPercent)]),
  seconds: Object.values(jobs[0].hours).map((hours) => Math.round(3600 * hours)),
  joules: Math.round(3.6e6 * totalEnergy(gpus).kilowattHours),
  events: events.map(({ kind, offsetMs, timeMs }) => [kind, offsetMs, timeMs]),
  gaps: hosts[0].gaps.total().count,
});

it('says of a range what a report on its frames says', () => {
  const builder = new ReportBuilder({});
  for (const frame of FRAMES.slice(-60, -10)) builder.add(frame);
  const expected = summarize(builder.build('frames'));
  expect(expected.events).toHaveLength(1);
  expect(summarize(reportOn(60, 110))).toEqual(expected);
});

it('has only the part of a range that was recorded, if any was', () => {
  expect(reportOn(-40, 20)).toMatchObject({ startTimeMs: START_MS, lengthMs: 20_000 });
  expect(reportOn(-40, -20)).toBeUndefined();
});
