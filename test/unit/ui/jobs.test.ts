import { expect, it } from 'vitest';
import { deviceWith, frameWith, hostWith } from '../../support/frames.ts';
import { processWith } from '../../support/runs.ts';
import { openScreen } from '../../support/screen.ts';

const LONG = `/opt/${'env/'.repeat(20)}python /home/${'code/'.repeat(20)}train.py --lr 3e-4`;

const processOf = (pid: number, parentPid: number, user: string, command: string) => ({
  ...processWith({ pid, parentPid, user, command, rank: pid < 20 ? pid - 11 : undefined }),
  ...{ gpuMemoryBytes: 2 ** 30 * (30 - pid), cpuPercent: pid ** 3 / 100 },
});
const PROCESSES = [
  processOf(11, 5, 'train', LONG),
  processOf(12, 5, 'train', 'python rank1.py'),
  processOf(20, 4, 'infer', 'vllm serve'),
];
const frameAt = (second: number, processes = PROCESSES) => ({
  ...frameWith(
    processes.map((process, index) => deviceWith({ index, processes: [process] })),
    second,
  ),
  ancestors: [
    { pid: 5, parentPid: 4, user: 'train', command: 'torchrun' },
    { pid: 4, parentPid: 1, user: 'root', command: 'tmux' },
  ],
});
const open = (options?) => openScreen([hostWith([0, 1, 2].map((n) => frameAt(n)))], options);
const pidsOn = (screen: string) =>
  Array.from(
    screen.split('3 Jobs')[1].matchAll(/^.(?:[▸▾] \w+| {2}└) +(\d+) /gm),
    ([, pid]) => +pid,
  );

it('has a row for each job, which opens into its ranks and workers', async () => {
  const tasks = { count: 4, cpuPercent: 300, queuedPercent: 0, inDisk: 0 };
  const activity = { main: tasks, workers: tasks, allowedCores: 8, majorFaultsPerSec: 0 };
  const processes = PROCESSES.map((each) => ({ ...each, activity }));
  const { look } = openScreen([hostWith([frameAt(0, processes)])], { width: 150 });
  expect(await look()).toMatch(/▸ train +11 +0–1 +37\.0G .*\n ▸ infer +20 +2 +10\.0G /);
  expect(await look('3', 'enter')).toMatch(
    /▾ train .*\n +└ +11 +0 +19\.0G .*rank 0 .*\n +└ +12 +1 .*rank 1 .*\n +└ +8 workers on the host, at 75% CPU each.*\n ▸ infer/,
  );
  expect(pidsOn(await look('enter'))).toEqual([11, 20]);
});

it('keeps the telling part of a long command, and opens it whole', async () => {
  const { look } = open({ width: 150 });
  expect(await look()).toContain('python …/train.py --lr 3e-4');
  const details = await look('3', 'enter', 'down', 'enter');
  expect(details.replace(/\s/g, '')).toContain(LONG.replaceAll(' ', ''));
  expect(details).toMatch(/Parent +5 {2}torchrun.*GPU memory {2}at most 19\.0G/s);
});

it('signals a job after one question that lists its processes', async () => {
  const { look, effects } = open();
  const question = await look('3', 'x');
  expect(question).toContain('Send SIGTERM to these 2 processes?');
  expect(Array.from(question.matchAll(/(\d+) +(train|infer) /g), ([, pid]) => +pid)).toEqual([
    11, 12,
  ]);
  await look('y');
  expect(effects).toMatchObject([{ type: 'signal', processes: [{ pid: 11 }, { pid: 12 }] }]);
});

it('offers one rank alone, where that is the highlighted row', async () => {
  expect(await open().look('3', 'enter', 'down', 'down', 'x')).toContain('Send SIGTERM to 12?');
});

it('asks nothing while no row is highlighted, and highlights the job of the chosen GPU', async () => {
  const { look, effects } = open();
  const screen = await look('end', 'x');
  expect(screen).toMatch(/>▸ infer.*press x again/s);
  await look('y');
  expect(effects).toEqual([]);
  expect(await look('x')).toContain('Send SIGTERM to 20?');
});

it('offers no other row once the highlighted one has gone, or is filtered out', async () => {
  const frames = [0, 1].map((n) => frameAt(n));
  const { look, dispatch, feed } = openScreen([hostWith(frames)]);
  await look('3', 'end');
  const later = [...frames, frameAt(2, PROCESSES.slice(0, 2))];
  dispatch({ type: 'feed', feed: { ...feed, hosts: [hostWith(later)] } });
  expect(await look()).not.toContain('>▸');
  expect(await look('x')).not.toContain('Send');
  expect(await look('/', ...'nobody', 'enter', 'x')).toContain('There is no job to signal.');
});

it('signals nothing under --readonly', async () => {
  const { look, effects } = open({ flags: { readonly: true } });
  expect(await look('3', 'x')).toContain('Nothing can be signalled under --readonly.');
  await look('y');
  expect(effects).toEqual([]);
});

it.each([
  [{ user: ['infer'] }, 20],
  [{ pid: [12] }, 12],
])('lists and offers only the processes of %j', async (flags, pid) => {
  const { look } = open({ flags });
  expect(pidsOn(await look())).toHaveLength(1);
  expect(await look('3', 'x')).toContain(`Send SIGTERM to ${pid}?`);
});

it('sorts by a clicked header, and starts with the order that this saved', async () => {
  const { point, effects } = open();
  expect(pidsOn(await point('  CPU  ', 'left', 3))).toEqual([20, 11]);
  expect(effects[0].config).toEqual({ sort: 'CPU%', sortReversed: false });
  expect(pidsOn(await open({ saved: effects[0].config }).look())).toEqual([20, 11]);
  expect(pidsOn(await point('CPU▼'))).toEqual([11, 20]);
});

it('selects a clicked row, moves with the wheel, and takes the answer along', async () => {
  const { point } = open();
  expect(await point('▸ infer')).toMatch(/2 GPU 2 .*>▸ infer/s);
  expect(await point('▸ infer', 'wheel-up')).toMatch(/2 GPU 0 .*>▸ train/s);
});

it('asks for the stacks of the job on screen, and only of a live one here', async () => {
  const { look, effects, dispatch, feed } = open();
  expect(await look('end', 'e', 'p')).toContain('Sampling vllm with py-spy');
  expect(effects).toMatchObject([{ type: 'sample-stacks', jobs: [{ process: { pid: 20 } }] }]);
  dispatch({ type: 'feed', feed: { ...feed, canSignal: false } });
  expect(await look('p')).toContain('Only a live job on this machine');
  expect(effects).toHaveLength(1);
});
