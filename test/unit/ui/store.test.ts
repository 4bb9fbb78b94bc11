import { setImmediate as painted } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { Recording } from '../../../src/sources/recording/recording.ts';
import { DEFAULT_UI_STATE } from '../../../src/ui/state/ui-state.ts';
import { hostWith } from '../../support/frames.ts';
import { processWith } from '../../support/runs.ts';
import { openScreen } from '../../support/screen.ts';

const recording = await Recording.open('assets/demo.jsonl.gz');
const { value: frame } = await recording.frames({ onNotice: expect.unreachable }).next();
frame.devices[0].processes = [processWith({ pid: 4242, command: 'job' })];

const open = (width = 120, height = 50) => openScreen([hostWith([frame])], { width, height });

it('takes a yes only after the question that it answers was on the screen', async () => {
  const { press, look, effects } = open();
  press('3', 'x', 'y');
  await painted();
  press('y');
  expect(await look()).toContain('Send SIGTERM to 4242?');
  press('right', 'y');
  expect(effects).toEqual([]);
  await look();
  press('y');
  expect(effects).toMatchObject([{ type: 'signal', signal: 'SIGINT', processes: [{ pid: 4242 }] }]);
});

it.each([
  [80, 3],
  [18, 24],
])('takes no yes at %i by %i, where the question does not fit', async (width, height) => {
  const { press, look, effects } = open(width, height);
  press('3', 'x');
  expect(await look()).not.toContain('4242?');
  press('y');
  expect(effects).toEqual([]);
});

it.each([
  ...['q', 'x', 'jj'].map((text) => ['paste', text]),
  ...['proxy', 'xy', 'rm -rf x\r', 'squeue', '/tmp/q'].map((text) => ['burst', text]),
])('takes no keys from a %s of %j', (type, text) => {
  const { dispatch, ui, effects } = open();
  dispatch({ type, text });
  expect(ui()).toEqual({ ...DEFAULT_UI_STATE, message: expect.stringContaining('Pasted text') });
  expect(effects).toEqual([]);
});

it.each(['paste', 'burst'])('takes a %s as no answer, and as text in a prompt', async (type) => {
  const { dispatch, press, look, ui, effects } = open();
  press('3', 'x');
  await look();
  dispatch({ type, text: 'y' });
  press('/');
  dispatch({ type, text: 'train.py\r--lr q\r' });
  expect(ui()).toMatchObject({
    tables: { jobs: { filter: 'train.py --lr q' } },
    mode: { kind: 'filter' },
  });
  press('enter', 'm');
  dispatch({ type, text: 'tensor cores' });
  expect(ui().mode.query).toBe('tensor cores');
  expect(effects).toEqual([]);
});

it('takes held keys, and keys that a slow link gathered', () => {
  const { dispatch, ui, effects } = open();
  for (const text of ['rw', '/train\r', ']'.repeat(30)]) dispatch({ type: 'burst', text });
  expect(ui()).toMatchObject({
    spanMs: 60_000,
    tables: { jobs: { isReversed: true, filter: 'train' } },
  });
  expect(effects.filter(({ type }) => type === 'jump')).toHaveLength(30);
});

it('scrolls the help back at the first key, from its end', async () => {
  const { press, look } = open(80, 12);
  press('?', 'end', 'down');
  expect(await look()).not.toContain('↓ more');
  press('up');
  expect(await look()).toContain('↓ more');
});

it('takes a space in the filter of a picker, and its first match at Enter', async () => {
  const { look, ui } = open();
  expect(await look('m', ...'tensor floats')).toMatch(
    /Filter: tensor floats.*>\[ \] +Tensor, floats/s,
  );
  await look('enter');
  expect([ui().mode.kind, ui().metrics.at(-1)]).toEqual(['panels', 'HMMA_TENSOR_UTIL']);
  await look('m', ...'fp32 pipe', 'tab', 'enter');
  expect(ui().metrics).not.toContain('FP32_UTIL');
});
