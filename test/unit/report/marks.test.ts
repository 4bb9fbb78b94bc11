import { expect, it } from 'vitest';
import { MarkCounter } from '../../../src/cli/job/marks.ts';
import { compare } from '../../../src/insight/report/compare.ts';
import { describeMarks } from '../../../src/insight/report/findings.ts';
import { checkFrame } from '../../../src/model/frame-schema.ts';
import { framesOf, gpu, processWith, reportOn, START_MS } from '../../support/runs.ts';

const run = { id: 'a', command: 'train.py', startTimeMs: START_MS, settings: {} };
const processes = [processWith({ runId: 'a' })];

/** `marksIn` gives the names that are set in a second, evenly from its start. */
function framesWith(
  marksIn: (second: number) => string[],
  busy: (second: number) => number = () => 100,
) {
  const counter = new MarkCounter();
  return framesOf(100, (second) => gpu(busy(second), { processes }), { run }).map(
    (frame, second) => {
      marksIn(second).forEach((name, n, all) => {
        const seconds = START_MS / 1000 + second + (n + 0.001) / all.length;
        counter.addLine(`${seconds}\t${name}`, Infinity);
      });
      return { ...frame, marks: counter.takeWindow(frame) };
    },
  );
}

const textsOf = (frames) => describeMarks(reportOn(frames)).map(({ text }) => text);
const steps = (count: number) => () => Array(count).fill('step');

it('sums the phases of one name, with their SM activity', () => {
  const frames = framesWith(
    (second) => ({ 0: ['train'], 35: ['eval'] })[second % 50] ?? [],
    (second) => (second % 50 < 35 ? 90 : 12),
  );
  expect(textsOf(frames)).toEqual([
    '"train" took 70% of the run, at 90% SM activity.',
    '"eval" took 30% of the run, at 12% SM activity.',
  ]);
  expect(reportOn(frames).events.filter(({ kind }) => kind === 'mark')).toHaveLength(4);
});

it('counts 1,000 steps a second, and the energy of each', () => {
  expect(textsOf(framesWith(steps(1000)))).toEqual(['1000 steps a second, at ~0.6 J each.']);
});

it('gives no SM activity for phases that share their windows', () => {
  expect(textsOf(framesWith(() => ['step', 'forward', 'step', 'forward']))).toEqual([
    '2 steps a second, at ~300 J each.',
    expect.stringMatching(/^"\w+" took 50% of the run\.$/),
    expect.stringMatching(/^"\w+" took 50% of the run\.$/),
  ]);
});

it('leads a comparison with the steps', () => {
  const [a, b] = [4, 10].map((count) => reportOn(framesWith(steps(count))));
  expect(compare(a, b).findings[0]).toMatchObject({
    text: 'B did 2.5 times as many steps a second: 10 against 4.',
    advice: 'A step took about 60% less energy: ~60 J against ~150 J.',
  });
});

it('takes any number of names, and masks secrets in them', () => {
  const [frame] = framesWith((second) =>
    Array.from({ length: 500 }, (_, n) => `${second} ${n} --token=abcdefgh`),
  );
  expect(checkFrame(frame).error).toBeUndefined();
  expect(frame.marks.at(-1)).toMatchObject({ name: 'other', count: 301 });
  expect(JSON.stringify(frame)).not.toContain('abcdefgh');
});
