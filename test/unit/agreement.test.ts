// The same frames must get the same answer from every command.
import { describe, expect, it } from 'vitest';
import { History } from '../../src/history/timeline.ts';
import { describeVerdict } from '../../src/insight/verdict-text.ts';
import { Exporter } from '../../src/outputs/prometheus/exporter.ts';
import { jobsJson, reportJson } from '../../src/outputs/report/json.ts';
import { runSummary } from '../../src/outputs/report/run-summary.ts';
import { summarizeHosts } from '../../src/outputs/text/summary.ts';
import { hostWith } from '../support/frames.ts';
import { framesOf, gpu, jobsAfter, processWith, reportOn, START_MS } from '../support/runs.ts';
import { openScreen } from '../support/screen.ts';

const SECONDS = 30;
const RUN = { id: 'r', command: 'train.py', startTimeMs: START_MS, settings: {} };
const EXIT = { timeMs: START_MS + 1000 * SECONDS, status: 0, signal: null };
const own = (percent: number, fields = {}) =>
  gpu(percent, {
    processes: [processWith({ runId: RUN.id, pid: 50 + (fields.index ?? 0) })],
    ...fields,
  });

/** GPU 0 has the verdicts of the job. */
describe.each([
  ['a healthy job', () => own(100), ['compute-bound']],
  ['a slow loader', (second) => own(second % 2 ? 10 : 70), ['starved', 'compute-bound']],
  ['a power cap', () => own(100, { mhz: 1485 }), ['throttled', 'compute-bound']],
  [
    'a straggler',
    () => [0, 1, 2].map((index) => own(100, { index, mhz: index ? 1980 : 1485 })),
    ['straggler', 'compute-bound'],
  ],
  ['a card without GPM', () => own(0, { gpm: 'unsupported', utilizationPercent: 40 }), ['starved']],
])('%s', (_, at, kinds) => {
  const frames = framesOf(SECONDS, at, { run: RUN });
  const [job] = jobsAfter(frames);
  const { text, short } = describeVerdict(job.verdicts[0]);
  const words = (written: string) => written.replace(/\s+/g, ' ').toLowerCase();

  it('has the same verdicts in `jobs` and `report`', () => {
    const [now] = JSON.parse(jobsJson([job])).jobs;
    const [recorded, ...others] = JSON.parse(reportJson(reportOn(frames))).jobs;
    expect(now.verdicts.map(({ kind }) => kind)).toEqual(kinds);
    expect(others).toEqual([]);
    expect(recorded).toMatchObject({
      id: now.id,
      gpus: now.gpus,
      verdicts: now.verdicts,
      time: now.time,
    });
  });

  it('has them in the summary of `run`, and in `--once`', () => {
    const [run, history] = [{ ...RUN, exit: EXIT }, new History()];
    const report = reportOn(frames.with(-1, { ...frames.at(-1), run }));
    expect(words(runSummary(run, report, { notes: [], assumedPids: 0 }))).toContain(words(text));
    for (const frame of frames) history.add(frame);
    expect(summarizeHosts(history, new Map(), {})).toContain(text);
  });

  it('has them on the screen', async () => {
    const screen = await openScreen([hostWith(frames)], { width: 200 }).look();
    const explained = await openScreen([hostWith(frames)], { width: 200 }).look('e');
    expect(words(explained)).toContain(words(text));
    expect(screen).toMatch(
      new RegExp(`0 +Simulated H100 .* ${short === 'compute-bound' ? 'healthy' : short} `),
    );
  });

  it('has them in the exporter', async () => {
    const exporter = new Exporter();
    for (const frame of frames) exporter.add({ frame }, frame.endTimeMs);
    const metrics = await exporter.scrape(EXIT.timeMs);
    const holding = metrics
      .match(/^gpmtop_verdict.*gpu="0".* 1$/gm)
      .map((line) => /kind="(.*?)"/.exec(line)[1]);
    expect(holding.sort()).toEqual(kinds.toSorted());
  });
});

it('tells the time between the steps of a script, which no verdict is about', () => {
  const step = (second: number) =>
    second % 20 < 5
      ? gpu(100, { processes: [processWith({ runId: RUN.id, pid: 50 + Math.floor(second / 20) })] })
      : gpu(0, { processes: [], usedGib: 0 });
  const frames = framesOf(46, (second) => step(second + 19), { run: RUN });
  // A first step that only looks at the GPU is part of the start-up.
  const looks = frames.map((frame, second) =>
    second >= 1 && second < 6
      ? { ...frame, devices: [gpu(0, { processes: frame.devices[0].processes })] }
      : frame,
  );
  const summarize = (all) => {
    const run = { ...RUN, exit: { ...EXIT, timeMs: START_MS + 46_000 } };
    const report = reportOn(all.with(-1, { ...all.at(-1), run }));
    return runSummary(run, report, { notes: [], assumedPids: 0 });
  };
  expect(summarize(looks)).toContain('Start-up took 21 s, and for 15 s between');
  expect(summarize(frames)).toMatch(
    /for 30 s between its steps the job had no work for a GPU\. In the rest:\n +- Healthy/,
  );
});
